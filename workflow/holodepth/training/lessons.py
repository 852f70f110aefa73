"""Which examples the networks see, and how much each counts."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor

from holodepth.learned.evidence import working_planes
from holodepth.optics import Planes
from holodepth.training.holograms import (
    RECORDING,
    Example,
    draw_traits,
    moved_away,
    narrowed,
    record,
    reorient,
)
from holodepth.volume.reconstruction import Reconstruction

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
    "second look": Round(blurred=0.12, sparse=0.04, most_weight=6, cool_down=0.8),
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


def searched_volume(rng: Generator, drawn: Example) -> tuple[Reconstruction, float]:
    """Over a range such as a user would give, and the level that amplitudes are measured by."""
    known, unit = drawn.depth[np.isfinite(drawn.depth)], drawn.hologram.optics.depth_of_focus
    low, high = (float(known.min()), float(known.max())) if known.size else (0, 100 * unit)
    middle, span = (low + high) / 2, high - low + 8 * unit
    if rng.random() < 0.06:  # a range that misses much of the scene, or all of it
        middle += span * rng.uniform(0.5, 1.5) * rng.choice([-1, 1])
    below, above = span * rng.uniform(0.5, 0.7, 2)
    planes = working_planes(drawn.hologram, Planes(float(middle - below), float(middle + above), 2))
    volume = Reconstruction(
        drawn.hologram, planes, padding="far" in drawn.traits or rng.random() < 0.1
    )
    return volume, drawn.hologram.rms * float(np.exp(rng.normal(0, 0.4)))


def scarcity(truth: Tensor) -> float:
    """A pixel's weight. Errors are averaged by hologram, so a few points count like a wall."""
    return max(0.35 / max(float(truth.isfinite().float().mean()), 0.0035), 1.0)


def mosaic(images: list[Tensor]) -> Tensor:
    """Four examples as one image, so that the coarsest level also trains away from borders."""
    return torch.cat([torch.cat(images[:2], -1), torch.cat(images[2:], -1)], -2)
