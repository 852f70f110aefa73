"""Teach the refiner to settle each pixel, given what the trained scorer proposes."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from holodepth.compute.device import mixed_precision
from holodepth.learned.candidates import Candidates, describe
from holodepth.learned.estimate import close_ups, refiner_pixels
from holodepth.learned.evidence import working_planes
from holodepth.learned.networks import Refiner, Scorer
from holodepth.learned.search import find_candidates
from holodepth.optics import Planes
from holodepth.training.fit import fit
from holodepth.training.holograms import Example
from holodepth.training.scorer import draw_example, mosaic
from holodepth.volume.reconstruction import Reconstruction

CORRECTABLE = 5.0  # planes
CONFIDENCE_SCALE = 4.0  # confidence learns the mean of exp(−error / this), in planes


class Proposal(NamedTuple):
    candidates: Tensor
    amplitudes: Tensor
    truth: Tensor


@torch.no_grad()
def propose(scorer: Scorer, example: Example, rng: Generator) -> Proposal:
    span = float(np.nanmax(example.depth) - np.nanmin(example.depth))
    span += 8 * example.hologram.optics.depth_of_focus
    drawn = draw_example(rng, [example])
    middle = float(np.nanmax(drawn.depth, initial=-np.inf)) - span / 2
    middle = middle if np.isfinite(middle) else 0.0
    if rng.random() < 0.06:  # a range that misses much of the scene, or all of it
        middle += span * rng.uniform(0.5, 1.5) * rng.choice([-1, 1])
    below, above = span * rng.uniform(0.5, 0.7, 2)
    planes = working_planes(drawn.hologram, Planes(float(middle - below), float(middle + above), 2))
    volume = Reconstruction(drawn.hologram, planes, padding=rng.random() < 0.1)
    rms = drawn.hologram.rms * float(np.exp(rng.normal(0, 0.4)))
    with mixed_precision("cpu"):
        candidates = find_candidates(scorer, volume, rms)
    amplitudes = close_ups(volume, describe(candidates)[0], rms)
    truth = torch.from_numpy(planes.index(drawn.depth))
    return Proposal(torch.cat(candidates), amplitudes.half(), truth)


def _inputs(rng: Generator, proposal: Proposal) -> tuple[Tensor, ...]:
    turns, flips = int(rng.integers(4)), [-1] if rng.random() < 0.5 else []
    candidates, amplitudes, truth = (part.flip(flips).rot90(turns, (-2, -1)) for part in proposal)
    planes, cells = describe(Candidates(*candidates.split(2)))
    return refiner_pixels(amplitudes.float()), cells, truth - planes


def _loss(output: Tensor, needed: Tensor) -> Tensor:
    """`needed` is the correction that would make each candidate exact, NaN where nothing is."""
    far, corrections, right = output[0], output[1:3], output[3]
    known = needed[0].isfinite()
    needed = needed.nan_to_num(1e3)
    errors = (corrections - needed).abs()
    gain = (errors[0] - errors[1]).detach() * known
    choosing = binary_cross_entropy_with_logits(far, (gain > 0).float(), gain.abs().clamp(max=80))
    correcting = (errors * (needed.abs() < CORRECTABLE)).mean()
    rightness = (-torch.where(far > 0, errors[1], errors[0]).detach() / CONFIDENCE_SCALE).exp()
    return choosing + correcting + 2 * binary_cross_entropy_with_logits(right, rightness)


def train_refiner(proposals: list[Proposal], steps: int, checkpoint: Path, device: str) -> Refiner:
    torch.manual_seed(0)
    refiner = Refiner()

    def draw(rng: Generator) -> tuple[Tensor, ...]:
        examples = [_inputs(rng, proposals[i]) for i in rng.integers(len(proposals), size=4)]
        return tuple(mosaic(list(images)) for images in zip(*examples, strict=True))

    def loss_of(pixels: Tensor, cells: Tensor, needed: Tensor) -> Tensor:
        return _loss(refiner(pixels[None], cells[None])[0], needed)

    fit(refiner, draw, loss_of, steps, checkpoint, device)
    return refiner
