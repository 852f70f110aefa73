"""The stock of simulated holograms that training draws from, kept in shards on disk."""

from pathlib import Path

import numpy as np

from holodepth.files.atomic import replacing
from holodepth.optics import Hologram, Optics
from holodepth.training.holograms import MAKING, Example, draw_traits, make_example

TRAINING_SEED = 41  # validation draws from another


def packed(optics: Optics) -> np.ndarray:
    return np.array([optics.pitch[0], *optics.wavelengths])


def unpacked(numbers: np.ndarray) -> Optics:
    pitch, *wavelengths = numbers.tolist()
    return Optics(tuple(wavelengths), (pitch, pitch))


def write_shard(path: Path, shard: int, size: int) -> None:
    arrays = {}
    for i in range(size):
        rng = np.random.default_rng([TRAINING_SEED, shard, i])
        example = make_example(rng, draw_traits(rng, MAKING))
        arrays[f"field{i}"], arrays[f"depth{i}"] = example.hologram.field, example.depth
        arrays[f"optics{i}"] = packed(example.hologram.optics)
    with replacing(path) as draft:
        np.savez(draft, allow_pickle=False, **arrays)


def read_shards(paths: list[Path]) -> list[Example]:
    examples = []
    for path in paths:
        with np.load(path) as shard:
            for i in range(len(shard) // 3):
                hologram = Hologram(shard[f"field{i}"], unpacked(shard[f"optics{i}"]))
                examples.append(Example(hologram, shard[f"depth{i}"], frozenset()))
    return examples
