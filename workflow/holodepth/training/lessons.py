"""Which examples the networks see, and how much each counts."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor

from holodepth.training.holograms import (
    RECORDING,
    Example,
    draw_traits,
    moved_away,
    narrowed,
    record,
    reorient,
)

SPARSE_COVER = 0.12  # a scene is sparse if fewer of its pixels than this have a depth


class Round(NamedTuple):
    """How much of a round goes to the holograms that say least."""

    blurred: float  # share of lessons that are narrowed or moved away
    sparse: float  # share of the others, besides those that chance brings
    most_weight: float  # of a pixel in a sparse scene
    cool_down: float = 0.5  # share of the steps over which the rate falls to nothing


ROUNDS = {
    "scorer": Round(blurred=0, sparse=0, most_weight=1),
    "hard": Round(blurred=0.3, sparse=0.17, most_weight=100),
    "final": Round(blurred=0.14, sparse=0.08, most_weight=6, cool_down=1),
}


class Lessons:
    def __init__(self, pool: list[Example], mix: Round) -> None:
        self.mix = mix
        self._pool = pool
        self._sparse = [one for one in pool if np.isfinite(one.depth).mean() < SPARSE_COVER] or pool

    def draw(self, rng: Generator, blurred: bool) -> Example:
        pool = self._sparse if not blurred and rng.random() < self.mix.sparse else self._pool
        example = reorient(rng, pool[rng.integers(len(pool))])
        if blurred:
            example = (moved_away if rng.random() < 0.45 else narrowed)(rng, example)
        example = record(rng, example, draw_traits(rng, RECORDING))
        if rng.random() < 0.15:  # some conventions put the viewer beyond the scene
            hologram = replace(example.hologram, field=example.hologram.field.conj())
            return replace(example, hologram=hologram, depth=-example.depth)
        return example


def scarcity(truth: Tensor) -> float:
    """A pixel's weight. Errors are averaged by hologram, so a few points count like a wall."""
    return max(0.35 / max(float(truth.isfinite().float().mean()), 0.0035), 1.0)


def mosaic(images: list[Tensor]) -> Tensor:
    """Four examples as one image, so that the coarsest level also trains away from borders."""
    return torch.cat([torch.cat(images[:2], -1), torch.cat(images[2:], -1)], -2)
