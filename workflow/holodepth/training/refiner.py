"""Teach the refiner to settle each pixel, given what the trained scorer proposes."""

from pathlib import Path
from typing import NamedTuple

import torch
from numpy.random import Generator
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from holodepth.compute.device import mixed_precision
from holodepth.learned.candidates import Candidates, describe
from holodepth.learned.estimate import close_ups, refiner_pixels
from holodepth.learned.evidence import evidence
from holodepth.learned.networks import Refiner, Scorer
from holodepth.learned.peaks import Watched
from holodepth.learned.search import find_candidates
from holodepth.training.fit import fit
from holodepth.training.lessons import Lessons, mosaic, scarcity, searched_volume

CORRECTABLE = 5.0  # planes
CONFIDENCE_SCALE = 4.0  # confidence learns the mean of exp(−error / this), in planes
MOST_WEIGHT = 4.0  # more lets a few pixels shake the whole fit, and edges suffer


class Proposal(NamedTuple):
    candidates: Tensor
    amplitudes: Tensor
    peaks: Tensor
    truth: Tensor


@torch.no_grad()
def propose(scorer: Scorer, lessons: Lessons, rng: Generator) -> Proposal:
    drawn = lessons.draw(rng, blurred=rng.random() < lessons.mix.blurred)
    volume, rms = searched_volume(rng, drawn)
    watched = Watched(volume)
    with mixed_precision("cpu"):
        candidates = find_candidates(scorer, evidence(watched, rms), volume.planes.count)
    amplitudes = close_ups(volume, describe(candidates)[0], rms)
    truth = torch.from_numpy(volume.planes.index(drawn.depth))
    return Proposal(torch.cat(candidates), amplitudes.half(), watched.peaks(rms).half(), truth)


def _inputs(rng: Generator, proposal: Proposal) -> tuple[Tensor, ...]:
    turns, flips = int(rng.integers(4)), [-1] if rng.random() < 0.5 else []
    parts = proposal.candidates, proposal.amplitudes, proposal.truth
    candidates, amplitudes, truth = (part.flip(flips).rot90(turns, (-2, -1)) for part in parts)
    planes, cells = describe(Candidates(*candidates.split(2)))
    weight = torch.full_like(truth, min(scarcity(truth), MOST_WEIGHT)) * truth.isfinite()
    return refiner_pixels(amplitudes.float(), planes), cells, truth - planes, weight


def _choosing(log_odds: Tensor, gain: Tensor, weight: Tensor) -> Tensor:
    """Says yes where that is expected to lower the error."""
    stake = gain.abs().clamp(max=80) * weight
    return binary_cross_entropy_with_logits(log_odds, (gain > 0).float(), stake)


def rightness(error: Tensor) -> Tensor:
    return (-error / CONFIDENCE_SCALE).exp()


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
        _choosing(far, of_near - of_far, weight)
        + 0.1 * _choosing(vague, chosen - of_median, weight)
        + correcting
        + 2 * binary_cross_entropy_with_logits(right, rightness(outcome))
    )


def train_refiner(proposals: list[Proposal], steps: int, checkpoint: Path, device: str) -> Refiner:
    torch.manual_seed(0)
    refiner = Refiner()

    def draw(rng: Generator) -> tuple[Tensor, ...]:
        examples = [_inputs(rng, proposals[i]) for i in rng.integers(len(proposals), size=4)]
        return tuple(mosaic(list(images)) for images in zip(*examples, strict=True))

    def loss_of(pixels: Tensor, cells: Tensor, needed: Tensor, weight: Tensor) -> Tensor:
        return _loss(refiner(pixels[None], cells[None])[0], needed, weight)

    fit(refiner, draw, loss_of, steps, checkpoint, device)
    return refiner
