"""The stock of simulated holograms that training draws from, kept in shards on disk."""

from pathlib import Path

import numpy as np

from holodepth.files.atomic import replacing
from holodepth.optics import Hologram, Optics
from holodepth.training.holograms import MAKING, Example, draw_traits, make_example

TRAINING_SEED = 41  # validation draws from another


def write_shard(path: Path, shard: int, size: int) -> None:
    arrays = {}
    for i in range(size):
        rng = np.random.default_rng([TRAINING_SEED, shard, i])
        example = make_example(rng, draw_traits(rng, MAKING))
        optics = example.hologram.optics
        arrays[f"field{i}"], arrays[f"depth{i}"] = example.hologram.field, example.depth
        arrays[f"optics{i}"] = np.array([optics.pitch[0], *optics.wavelengths])
    with replacing(path) as draft:
        np.savez(draft, allow_pickle=False, **arrays)


def read_shards(paths: list[Path]) -> list[Example]:
    examples = []
    for path in paths:
        with np.load(path) as shard:
            for i in range(len(shard) // 3):
                pitch, *wavelengths = shard[f"optics{i}"].tolist()
                hologram = Hologram(shard[f"field{i}"], Optics(tuple(wavelengths), (pitch, pitch)))
                examples.append(Example(hologram, shard[f"depth{i}"], frozenset()))
    return examples
