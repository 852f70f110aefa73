"""Which examples the networks see, and how much each counts."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor

from holodepth.learned.looks import Looks
from holodepth.optics import Planes
from holodepth.training.fit import RATE
from holodepth.training.holograms import (
    BLURRED_MAKING,
    POOR_RECORDING,
    RECORDING,
    SHADOWED_MAKING,
    SPARSE_MAKING,
    THIN_MAKING,
    UNUSUAL_MAKING,
    WIDER_MAKING,
    Example,
    Making,
    draw_traits,
    make_example,
    moved_away,
    narrowed,
    record,
)
from holodepth.training.pool import Stock, one_of

SPARSE_COVER = 0.12  # a scene is sparse if fewer of its pixels than this have a depth


class Round(NamedTuple):
    """How much of a round goes to the holograms that say least."""

    blurred: float  # share of lessons that are narrowed or moved away
    sparse: float  # share of the others, besides those that chance brings
    most_weight: float = math.inf  # of a pixel in a sparse scene
    cool_down: float = 0.5  # share of the steps over which the rate falls to nothing
    fresh: float = 0  # share of the blurred lessons that are simulated as such
    making: Making = WIDER_MAKING  # where lessons are made as the round goes
    sparse_making: Making = SPARSE_MAKING
    blurred_making: Making = BLURRED_MAKING
    recording: Making = RECORDING
    rate: float = RATE
    kept: float = 1  # share of what the round changes
    frozen: tuple[str, ...] = ()  # how the names start of the weights that it leaves alone


ROUNDS = {
    "scorer": Round(blurred=0, sparse=0, most_weight=1),
    "hard": Round(blurred=0.3, sparse=0.17, most_weight=100),
    "final": Round(blurred=0.14, sparse=0.08, most_weight=6, cool_down=1),
    "second look": Round(blurred=0.12, sparse=0.04, most_weight=6, cool_down=0.8),
    "blurred look": Round(blurred=1, sparse=0, most_weight=2, cool_down=0.8, fresh=0.55),
    "broad": Round(
        blurred=0.1,
        sparse=0.3,
        most_weight=6,
        cool_down=1,
        fresh=0.55,
        sparse_making=UNUSUAL_MAKING,
        rate=4e-4,
        kept=0.75,  # the rest only costs ordinary scenes
    ),
    "sparse": Round(
        blurred=1,
        sparse=0,
        most_weight=30,
        cool_down=1,
        fresh=0.8,
        making=THIN_MAKING,
        blurred_making=(*THIN_MAKING, {"band-limited": 0.5, "far": 0.5}),
        frozen=("body.2.path.2.",),  # the two coarsest levels, which then need not ship twice
    ),
    # More weight lets a few pixels shake the whole fit, and edges suffer.
    "refiner": Round(blurred=0.15, sparse=0.12, most_weight=4, fresh=0.55),
    "spotter": Round(
        blurred=0.12,
        sparse=0.55,
        fresh=0.55,
        making=(*WIDER_MAKING, {"inked": 0.15}),
        sparse_making=(*SPARSE_MAKING, {"soft": 0.25}),
    ),
    "filler": Round(
        blurred=0.1,
        sparse=0.07,
        most_weight=4,
        fresh=0.55,
        making=SHADOWED_MAKING,
        sparse_making=UNUSUAL_MAKING,
        recording=POOR_RECORDING,
        rate=2e-3,
    ),
}

Source = Callable[[Generator], Example]


@dataclass(frozen=True)
class Lessons:
    mix: Round
    plain: Source
    sparse: Source
    blurred: Source

    @classmethod
    def from_pool(cls, pool: list[Example], mix: Round) -> "Lessons":
        sparse = [one for one in pool if np.isfinite(one.depth).mean() < SPARSE_COVER] or pool
        return cls(
            mix,
            lambda rng: one_of(rng, pool),
            lambda rng: one_of(rng, sparse),
            lambda rng: make_example(rng, draw_traits(rng, mix.blurred_making)),
        )

    @classmethod
    def endless(cls, mix: Round) -> "Lessons":
        return cls(mix, Stock(mix.making), Stock(mix.sparse_making), Stock(mix.blurred_making))

    def draw(self, rng: Generator, blurred: bool) -> Example:
        if blurred and self.mix.fresh and rng.random() < self.mix.fresh:
            example = self.blurred(rng)
        else:
            sparse = not blurred and rng.random() < self.mix.sparse
            example = self.sparse(rng) if sparse else self.plain(rng)
            if blurred:
                example = (moved_away if rng.random() < 0.45 else narrowed)(rng, example)
        example = record(rng, example, draw_traits(rng, self.mix.recording))
        if rng.random() < 0.15:  # some conventions put the viewer beyond the scene
            hologram = replace(example.hologram, field=example.hologram.field.conj())
            return replace(example, hologram=hologram, depth=-example.depth)
        return example

    def draw_looks(self, rng: Generator) -> tuple[Looks, Tensor]:
        """At a lesson as in use, with the true plane of each pixel that lies in their range."""
        drawn = self.draw(rng, blurred=rng.random() < self.mix.blurred)
        looks = looks_at(rng, drawn)
        in_range = (drawn.depth > looks.planes.z_min) & (drawn.depth < looks.planes.z_max)
        return looks, torch.from_numpy(looks.planes.index(np.where(in_range, drawn.depth, np.nan)))


def searched_range(rng: Generator, drawn: Example) -> Planes:
    """One such as a user would give: mostly close about the scene."""
    known, unit = drawn.depth[np.isfinite(drawn.depth)], drawn.hologram.optics.depth_of_focus
    low, high = (float(known.min()), float(known.max())) if known.size else (0, 100 * unit)
    middle, span = (low + high) / 2, high - low + 8 * unit
    if rng.random() < 0.06:  # a range that misses much of the scene, or all of it
        middle += span * rng.uniform(0.5, 1.5) * rng.choice([-1, 1])
    below, above = span * rng.uniform(0.5, 0.7 if rng.random() < 0.8 else 1.5, 2)
    return Planes(float(middle - below), float(middle + above), 2)


def looks_at(rng: Generator, drawn: Example) -> Looks:
    wanted, padding = searched_range(rng, drawn), not drawn.repeats or rng.random() < 0.1
    return Looks(drawn.hologram, wanted, padding, gain=float(np.exp(rng.normal(0, 0.4))))


def scarcity(truth: Tensor) -> float:
    """A pixel's weight. Errors are averaged by hologram, so a few points count like a wall."""
    return max(0.35 / max(float(truth.isfinite().float().mean()), 0.0035), 1.0)


def turned(rng: Generator, *images: Tensor) -> list[Tensor]:
    """All turned and mirrored in the same random way."""
    turns, flips = int(rng.integers(4)), [-1] if rng.random() < 0.5 else []
    return [image.flip(flips).rot90(turns, (-2, -1)).contiguous() for image in images]


def mosaic(images: list[Tensor]) -> Tensor:
    """Four examples as one image, so that the coarsest level also trains away from borders."""
    return torch.cat([torch.cat(images[:2], -1), torch.cat(images[2:], -1)], -2)
