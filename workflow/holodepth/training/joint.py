"""The last round: the three looks and the refiner learn together, on whole ranges as in use.

Everything but the drawing of lessons runs on the device, so a GPU sees many times more of them.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn

from holodepth.compute.device import mixed_precision
from holodepth.learned.blurred import range_marks
from holodepth.learned.candidates import Candidates, describe, near_and_far, two_modes
from holodepth.learned.estimate import refiner_pixels
from holodepth.learned.evidence import CELL, evidence, extended
from holodepth.learned.networks import REACH, Model, Refiner, Scorer, log_odds
from holodepth.learned.peeling import Surfaces, second_evidence
from holodepth.learned.planes import focal_depth
from holodepth.optics import Planes
from holodepth.training.fit import fit
from holodepth.training.holograms import Example
from holodepth.training.lessons import ROUNDS, Lessons, covering, scarcity, searched_range
from holodepth.training.mosaic import Mosaic, joined
from holodepth.training.refiner import refiner_loss
from holodepth.training.scenes import SIZE
from holodepth.training.scorer import scorer_loss

MIX = ROUNDS["joint"]
RATE = 1.5e-3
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
    padding = not example.repeats or rng.random() < PADDED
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


def _scores(look: Scorer, features: Iterable[Tensor]) -> Tensor:
    return log_odds(look([pair for some in features for pair in look.embed(some).unbind()]))


def _candidates(scores: Tensor) -> Candidates:
    with mixed_precision(str(scores.device), False):
        return near_and_far(two_modes(scores.detach().clone(), slice(0, None), 0))


def _refining(
    refiner: Refiner, scores: Tensor, volume: Tensor, truth: Tensor, weight: Tensor
) -> Tensor:
    """Over as many rows as `scores` has."""
    planes, cells = describe(_candidates(scores))
    truth, weight = truth[: planes.shape[1]], weight[: scores.shape[1]]
    centres = planes[:2].round().long().clamp(REACH, len(volume) - 1 - REACH)
    amplitudes = torch.stack([volume.gather(0, centres + i) for i in range(-REACH, REACH + 1)])
    by_pixel = weight.repeat_interleave(CELL, 0).repeat_interleave(CELL, 1) * truth.isfinite()
    output = refiner(refiner_pixels(amplitudes, planes), cells)
    return refiner_loss(output, truth - planes, by_pixel)


def _two_looks(
    model: Model, truth: Tensor, weight: Tensor, _marks: Tensor, *fields: Tensor
) -> Tensor:
    assert model.second_look
    mosaic, truth, weight = Mosaic(*fields), joined(truth), _over_cells(weight)
    volume = mosaic.volume()
    first = _scores(model.scorer, evidence([volume], 1))
    found = Surfaces.of(_candidates(first))
    second = _scores(model.second_look, second_evidence([mosaic.volume(found)], found, 1))
    refining = _refining(model.refiner, second, volume, truth, weight)
    return scorer_loss(first, truth, weight) + scorer_loss(second, truth, weight) + refining


def _blurred_look(
    model: Model, truth: Tensor, weight: Tensor, marks: Tensor, *fields: Tensor
) -> Tensor:
    assert model.blurred_look
    volume, truth, weight = Mosaic(*fields).volume(), joined(truth), _over_cells(weight)
    further = _over_cells(marks.permute(3, 2, 0, 1)[..., None, None])
    features = extended(torch.cat(list(evidence([volume], 1))), *further)
    scores = _scores(model.blurred_look, [features])
    some = scores[:, : int(BLURRED_ROWS * len(weight))]
    refining = _refining(model.refiner, some, volume, truth, weight)
    return scorer_loss(scores, truth, weight) + BLURRED_ROWS * refining


def train_jointly(model: Model, side: int, steps: int, checkpoint: Path, device: str) -> None:
    """Each step takes two mosaics of `side`² lessons. The spotter stays as it is."""
    lessons = Lessons.endless(MIX)

    def any_lesson(rng: Generator) -> tuple[Example, Planes]:
        example = lessons.draw(rng, blurred=rng.random() < MIX.blurred)
        return example, searched_range(rng, example)

    of_any, of_blurred = _in_mosaics(any_lesson, side), _in_mosaics(lessons.draw_blurred, side)

    def loss_of(*both: Tensor) -> Tensor:
        half = len(both) // 2
        return _two_looks(model, *both[:half]) + _blurred_look(model, *both[half:])

    learning = nn.ModuleList(one for one in model.children() if one is not model.spotter)
    fit(
        learning,
        lambda rng: (*of_any(rng), *of_blurred(rng)),
        loss_of,
        steps,
        checkpoint,
        device,
        MIX.cool_down,
        RATE,
    )
