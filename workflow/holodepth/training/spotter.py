"""Teach the spotter how far off the peaks are, and how far off the trained refiner is."""

from collections.abc import Iterable
from pathlib import Path

import torch
from numpy.random import Generator
from torch import Tensor

from holodepth.learned.candidates import Candidates, describe
from holodepth.learned.estimate import settle
from holodepth.learned.networks import Refiner, Spotter
from holodepth.learned.spots import describe_spots, standing_out, surroundings
from holodepth.training.fit import fit
from holodepth.training.lessons import scarcity
from holodepth.training.refiner import Proposal, confidence_loss

MOST_PIXELS = 1000  # of one proposal
BATCH = 4096
RATE = 5e-3
ERRORS = (0.05, 60.0)  # planes: the least and the most that count


@torch.no_grad()
def _examples(refiner: Refiner, proposal: Proposal, device: str) -> tuple[Tensor, ...]:
    cells, amplitudes, peaks, truth = (part.to(device).float() for part in proposal)
    candidates = Candidates(*cells.split(2))
    settled = settle(refiner, candidates, describe(candidates), amplitudes)
    every = standing_out(peaks, settled)
    pixels = every[torch.randperm(len(every))[:MOST_PIXELS]]
    options, inputs = describe_spots(peaks, settled, surroundings(peaks, settled), pixels)
    true = truth.take(pixels)
    favour = torch.where(true.isfinite(), scarcity(truth), 1.0)
    return inputs, (options - true).abs().T, favour, favour * max(len(every) / MOST_PIXELS, 1)


def _loss(output: Tensor, errors: Tensor, favour: Tensor) -> Tensor:
    """Each error's mean, by a deviance that lets a tenth of a plane count beside fifty.

    Sparse scenes are drawn `favour` times too often, which confidence must not learn.
    """
    log_errors, right = output.float().chunk(2, 1)
    known, errors = errors.isfinite(), errors.nan_to_num(1e3)
    root = (log_errors / 2).exp()
    deviance = (root + errors.clamp(*ERRORS) / root) * known
    return deviance.mean() + (2 / favour[:, None] * confidence_loss(right, errors, known)).mean()


def train_spotter(
    refiner: Refiner, proposals: Iterable[Proposal], steps: int, checkpoint: Path, device: str
) -> Spotter:
    torch.manual_seed(0)
    spotter = Spotter()
    parts = zip(*(_examples(refiner, one, device) for one in proposals), strict=True)
    *columns, shares = (torch.cat(part).cpu() for part in parts)
    cumulative = shares.double().cumsum(0)

    def draw(rng: Generator) -> tuple[Tensor, ...]:
        drawn = torch.searchsorted(cumulative, torch.from_numpy(rng.random(BATCH)) * cumulative[-1])
        return tuple(column[drawn] for column in columns)

    def loss_of(inputs: Tensor, errors: Tensor, favour: Tensor) -> Tensor:
        return _loss(spotter(inputs), errors, favour)

    fit(spotter, draw, loss_of, steps, checkpoint, device, rate=RATE)
    return spotter
