"""The simulated holograms that training draws from: shards on disk, or an ever-renewed stock."""

from collections import deque
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.random import Generator

from holodepth.files.atomic import replacing
from holodepth.optics import Hologram, Optics
from holodepth.training.holograms import (
    MAKING,
    Example,
    Making,
    draw_traits,
    make_example,
    reorient,
)

TRAINING_SEED = 41  # validation draws from another
REUSE = 4  # draws of each hologram in a stock, on average: simulating one is slow
STOCKED = 200


def one_of(rng: Generator, pool: Sequence[Example]) -> Example:
    return reorient(rng, pool[int(rng.integers(len(pool)))])


class Stock:
    """Draws from the latest holograms, and makes more as it goes. Each process has its own."""

    def __init__(self, making: Making) -> None:
        self._making = making
        self._latest: deque[Example] = deque(maxlen=STOCKED)

    def __call__(self, rng: Generator) -> Example:
        if len(self._latest) < REUSE or rng.random() < 1 / REUSE:
            self._latest.append(make_example(rng, draw_traits(rng, self._making)))
        return one_of(rng, self._latest)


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
