"""Teach the filler which pixels to mend, and from where."""

from pathlib import Path

import torch
from numpy.random import Generator
from torch import Tensor

from holodepth.learned.estimate import found_in
from holodepth.learned.fill import Draft, draft, judged
from holodepth.learned.model import Model
from holodepth.learned.networks import Filler
from holodepth.training.fit import fit
from holodepth.training.lessons import ROUNDS, Lessons, mosaic, scarcity, turned
from holodepth.training.refiner import choice_loss, confidence_loss

MIX = ROUNDS["filler"]


@torch.no_grad()
def drafted(model: Model, lessons: Lessons, rng: Generator) -> tuple[Tensor, ...]:
    """The fields of a lesson's `Draft`, then its true planes."""
    looks, truth = lessons.draw_looks(rng)
    return tuple(one.half() for one in (*draft(*found_in(looks, model), looks.planes.count), truth))


def _inputs(rng: Generator, lesson: tuple[Tensor, ...]) -> tuple[Tensor, ...]:
    top, left = rng.integers(2, size=2)
    some_pixels = (part[..., top::2, left::2] for part in lesson[2:])  # the others teach the same
    parts = turned(rng, *lesson[:2], *some_pixels)
    options, cells, pixels, truth = (part.float() for part in parts)
    # Or the few lessons that are far off would be all that counts.
    error = float((pixels[0] - truth).abs().nanmean().nan_to_num())
    weight = min(scarcity(truth), MIX.most_weight) / (error + 0.3) ** 0.5
    return options, cells, pixels, truth.nan_to_num(), weight * truth.isfinite()


def _loss(filler: Filler, found: Draft, truth: Tensor, weight: Tensor) -> Tensor:
    fill, better, right = judged(filler, found)
    plane, odds, _ = found.pixels
    before, after = (plane - truth).abs(), (fill - truth).abs()
    outcome = torch.where(better > 0, after.detach(), before)
    return (
        (after * weight * (-odds).sigmoid()).mean()  # a sure pixel will not need its fill
        + choice_loss(better, before - after.detach(), weight)
        + confidence_loss(right, outcome, weight > 0).mean()
    )


def train_filler(
    drafts: list[tuple[Tensor, ...]], steps: int, checkpoint: Path, device: str
) -> Filler:
    torch.manual_seed(0)
    filler = Filler()

    def draw(rng: Generator) -> tuple[Tensor, ...]:
        examples = [_inputs(rng, drafts[i]) for i in rng.integers(len(drafts), size=4)]
        return tuple(mosaic(list(images)) for images in zip(*examples, strict=True))

    def loss_of(*parts: Tensor) -> Tensor:
        return _loss(filler, Draft(*parts[:3]), *parts[3:])

    fit(filler, draw, loss_of, steps, checkpoint, device, MIX.cool_down, MIX.rate)
    return filler
