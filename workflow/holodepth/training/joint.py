"""The last round: the later looks and the refiner learn together, on whole ranges as in use.

Everything but the drawing of lessons runs on the device, so a GPU sees many times more of them.
"""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor

from holodepth.compute.device import channels_last, mixed_precision
from holodepth.learned.blurred import range_marks
from holodepth.learned.candidates import describe, near_and_far, two_modes
from holodepth.learned.estimate import refiner_pixels
from holodepth.learned.evidence import CELL, evidence, extended, focal_depth
from holodepth.learned.networks import REACH, Model, Refiner, Scorer, log_odds
from holodepth.learned.peeling import Surfaces, second_evidence
from holodepth.learned.search import find_candidates
from holodepth.optics import Planes
from holodepth.training.fit import Task, fit
from holodepth.training.holograms import Example
from holodepth.training.lessons import ROUNDS, Lessons, covering, scarcity, searched_range
from holodepth.training.mosaic import Mosaic, joined
from holodepth.training.refiner import refiner_loss
from holodepth.training.scenes import SIZE
from holodepth.training.scorer import scorer_loss

MIX = ROUNDS["joint"]
PLANE_COUNTS = (48, 96, 160, 256)  # few, as lessons of one count go together
LONGEST_STEP = 0.9  # depths of focus
PADDED = 0.15  # share of the lessons that need no padding, but get it
BLURRED_ROWS = 0.25  # share of a blurred mosaic that the refiner learns from


def _square(rng: Generator, example: Example, wanted: Planes) -> tuple[np.ndarray, ...]:
    """A lesson's true planes, weight and marks, then its part of a `Mosaic`."""
    hologram, span = example.hologram, wanted.z_max - wanted.z_min
    unit = focal_depth(hologram, wanted.z_min + span / 2)
    count = next((n for n in PLANE_COUNTS if span < n * LONGEST_STEP * unit), PLANE_COUNTS[-1])
    planes = covering(rng, wanted, count, unit)
    truth = planes.index(example.depth).astype(np.float32)
    truth[abs(truth - (count - 1) / 2) > count / 2] = np.nan
    weight = np.full((1, 1), min(scarcity(torch.from_numpy(truth)), MIX.most_weight), np.float32)
    level = np.float32(hologram.rms * np.exp(rng.normal(0, 0.4)))
    scaled = replace(hologram, field=hologram.field / level)
    padding = "far" in example.traits or rng.random() < PADDED
    marks = range_marks(planes, wanted).numpy()
    return truth, weight, marks, *Mosaic.square(scaled, planes, padding)


def _in_mosaics(
    draw: Callable[[Generator], tuple[Example, Planes]], side: int
) -> Callable[[Generator], tuple[Tensor, ...]]:
    """Lessons wait until enough of one shape have been drawn."""
    waiting: dict[object, list[tuple[np.ndarray, ...]]] = defaultdict(list)

    def draw_mosaic(rng: Generator) -> tuple[Tensor, ...]:
        while True:
            square = _square(rng, *draw(rng))
            alike = waiting[shapes := tuple(part.shape for part in square)]
            alike.append(square)
            if len(alike) == side**2:
                stacks = map(np.stack, zip(*waiting.pop(shapes), strict=True))
                return tuple(torch.from_numpy(one).unflatten(0, (side, side)) for one in stacks)

    return draw_mosaic


def _over_cells(squares: Tensor) -> Tensor:
    """One value a square, (..., down, across, 1, 1), at each of its cells."""
    return joined(squares.expand(*squares.shape[:-2], SIZE // CELL, SIZE // CELL))


def _refining(
    refiner: Refiner, scores: Tensor, volume: Tensor, truth: Tensor, weight: Tensor
) -> Tensor:
    with mixed_precision(str(scores.device), False):
        planes, cells = describe(near_and_far(two_modes(scores.clone(), slice(0, None), 0)))
    centres = planes[:2].round().long().clamp(REACH, len(volume) - 1 - REACH)
    amplitudes = torch.stack([volume.gather(0, centres + i) for i in range(-REACH, REACH + 1)])
    by_pixel = weight.repeat_interleave(CELL, 0).repeat_interleave(CELL, 1) * truth.isfinite()
    output = refiner(refiner_pixels(amplitudes, planes), cells)
    return refiner_loss(output, truth - planes, by_pixel)


def train_jointly(
    model: Model, lessons: Lessons, side: int, steps: int, checkpoint: Path, device: str
) -> None:
    """On mosaics of `side`² lessons. The first look and the spotter stay as they are."""
    second_look, blurred_look = model.second_look, model.blurred_look
    assert second_look
    assert blurred_look
    channels_last(model.to(device))

    def loss(
        look: Scorer, features: Tensor, volume: Tensor, truth: Tensor, weight: Tensor, share: float
    ) -> Tensor:
        scores = log_odds(look(look.embed(features).unbind()))
        truth, weight = joined(truth), _over_cells(weight)
        cells = int(share * len(weight))
        pixels = volume[:, : CELL * cells], truth[: CELL * cells]
        refining = _refining(model.refiner, scores.detach()[:, :cells], *pixels, weight[:cells])
        return scorer_loss(scores, truth, weight) + share * refining

    def second_loss(truth: Tensor, weight: Tensor, _marks: Tensor, *fields: Tensor) -> Tensor:
        mosaic = Mosaic(*fields)
        with torch.no_grad(), mixed_precision(device, False):
            volume = mosaic.volume()
            found = Surfaces.of(find_candidates(model.scorer, evidence([volume], 1), len(volume)))
            features = torch.cat(list(second_evidence([mosaic.volume(found)], found, 1)))
        return loss(second_look, features, volume, truth, weight, 1)

    def blurred_loss(truth: Tensor, weight: Tensor, marks: Tensor, *fields: Tensor) -> Tensor:
        volume = Mosaic(*fields).volume()
        further = _over_cells(marks.permute(3, 2, 0, 1)[..., None, None])
        features = extended(torch.cat(list(evidence([volume], 1))), *further)
        return loss(blurred_look, features, volume, truth, weight, BLURRED_ROWS)

    def any_lesson(rng: Generator) -> tuple[Example, Planes]:
        example = lessons.draw(rng, blurred=rng.random() < MIX.blurred)
        return example, searched_range(rng, example)

    tasks = [
        Task(_in_mosaics(any_lesson, side), second_loss),
        Task(_in_mosaics(lessons.draw_blurred, side), blurred_loss),
    ]
    fit([second_look, blurred_look, model.refiner], tasks, steps, checkpoint, device, MIX.cool_down)
