"""Teach the refiner to settle each pixel, given what the trained scorers propose."""

from pathlib import Path
from typing import NamedTuple

import torch
from numpy.random import Generator
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, softplus

from holodepth.learned.candidates import Candidates, describe
from holodepth.learned.estimate import close_ups, refiner_pixels
from holodepth.learned.model import Model
from holodepth.learned.networks import Refiner
from holodepth.training.fit import fit
from holodepth.training.lessons import Lessons, Round, mosaic, scarcity, turned

CORRECTABLE = 5.0  # planes
HIGHEST_STAKE = 80.0  # planes
HALF_CONFIDENT = 4.0  # planes of expected error


class Proposal(NamedTuple):
    candidates: Tensor
    amplitudes: Tensor
    peaks: Tensor
    truth: Tensor


@torch.no_grad()
def propose(model: Model, lessons: Lessons, rng: Generator) -> Proposal:
    looks, truth = lessons.draw_looks(rng)
    candidates, peaks = looks.every(model)
    amplitudes = close_ups(looks.volume, describe(candidates)[0], looks.rms)
    return Proposal(torch.cat(candidates), amplitudes.half(), peaks.half(), truth)


def _inputs(rng: Generator, proposal: Proposal, mix: Round) -> tuple[Tensor, ...]:
    parts = proposal.candidates, proposal.amplitudes, proposal.truth
    candidates, amplitudes, truth = turned(rng, *parts)
    planes, cells = describe(Candidates(*candidates.split(2)))
    weight = torch.full_like(truth, min(scarcity(truth), mix.most_weight)) * truth.isfinite()
    return refiner_pixels(amplitudes.float(), planes), cells, truth - planes, weight


def choice_loss(log_odds: Tensor, gain: Tensor, weight: Tensor) -> Tensor:
    """Says yes where that is expected to lower the error."""
    stake = gain.abs().clamp(max=HIGHEST_STAKE) * weight
    return binary_cross_entropy_with_logits(log_odds, (gain > 0).float(), stake)


def confidence_loss(log_odds: Tensor, error: Tensor, present: Tensor) -> Tensor:
    """Least at p / (1 + p × expected error / HALF_CONFIDENT), for a surface present with chance p.

    So a small chance of a gross error counts as much as a small error that is certain.
    """
    against = torch.where(present, error.clamp(max=HIGHEST_STAKE) / HALF_CONFIDENT, 1)
    return present * softplus(-log_odds) + against * softplus(log_odds)


def _loss(output: Tensor, needed: Tensor, weight: Tensor) -> Tensor:
    """`needed` is the correction that would make each plane exact, NaN where nothing is."""
    corrections, (far, vague, right) = output[:2], output[2:]
    needed = needed.nan_to_num(1e3)
    errors = (corrections - needed[:2]).abs()
    correcting = (errors * (needed[:2].abs() < CORRECTABLE) * weight).mean()
    (of_near, of_far), of_median = errors.detach(), needed[2].abs()
    chosen = torch.where(far > 0, of_far, of_near)
    outcome = torch.where(vague > 0, of_median, chosen)
    return (
        choice_loss(far, of_near - of_far, weight)
        + 0.1 * choice_loss(vague, chosen - of_median, weight)
        + correcting
        + 2 * confidence_loss(right, outcome, weight > 0).mean()
    )


def train_refiner(
    refiner: Refiner,
    proposals: list[Proposal],
    mix: Round,
    steps: int,
    checkpoint: Path,
    device: str,
) -> None:
    def draw(rng: Generator) -> tuple[Tensor, ...]:
        examples = [_inputs(rng, proposals[i], mix) for i in rng.integers(len(proposals), size=4)]
        return tuple(mosaic(list(images)) for images in zip(*examples, strict=True))

    def loss_of(pixels: Tensor, cells: Tensor, needed: Tensor, weight: Tensor) -> Tensor:
        return _loss(refiner(pixels, cells), needed, weight)

    fit(refiner, draw, loss_of, steps, checkpoint, device, mix.cool_down, mix.rate)
