"""Teach the scorer where each cell's surface lies in a short run of planes, if anywhere."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor

from holodepth.learned.evidence import CELL, TRAINED_STEPS, bandwidth, evidence
from holodepth.learned.networks import Scorer
from holodepth.optics import Planes
from holodepth.training.fit import fit
from holodepth.training.holograms import RECORDING, Example, draw_traits, record, reorient
from holodepth.volume.reconstruction import Reconstruction

RUN_LENGTHS = (64, 64, 96, 160)
DISTANCE_WEIGHT = 0.08


def draw_example(rng: Generator, pool: list[Example]) -> Example:
    example = reorient(rng, pool[rng.integers(len(pool))])
    example = record(rng, example, draw_traits(rng, RECORDING))
    if rng.random() < 0.15:  # some conventions put the viewer beyond the scene
        hologram = replace(example.hologram, field=example.hologram.field.conj())
        return replace(example, hologram=hologram, depth=-example.depth)
    return example


def mosaic(images: list[Tensor]) -> Tensor:
    """Four examples as one image, so that the coarsest level also trains away from borders."""
    return torch.cat([torch.cat(images[:2], -1), torch.cat(images[2:], -1)], -2)


def _run_of_planes(rng: Generator, pool: list[Example], count: int) -> tuple[Tensor, Tensor]:
    example = draw_example(rng, pool)
    hologram, known = example.hologram, example.depth[np.isfinite(example.depth)]
    step = (
        rng.uniform(*TRAINED_STEPS) * hologram.optics.depth_of_focus / bandwidth(hologram, 0) ** 2
    )
    some = (
        float(rng.choice(known, 3).mean() if rng.random() < 0.5 else rng.choice(known))
        if known.size
        else 0
    )
    start = some - rng.uniform(-0.02, 1.02) * count * step
    planes = Planes(start, start + count * step, count)
    volume = Reconstruction(hologram, planes, padding=rng.random() < 0.12)
    # A patch of a large hologram may be far brighter or darker than the whole.
    rms = hologram.rms * float(np.exp(rng.normal(0, 0.6)))
    features = torch.cat([part.bfloat16() for part in evidence(volume, rms)])
    return features, torch.from_numpy(planes.index(example.depth))


def _loss(scores: Tensor, truth: Tensor) -> Tensor:
    """Against the depths of each cell's pixels, each shared between its two nearest planes.

    Cross-entropy cannot tell a near miss from a far one, so the ranked probability score is added.
    """
    last = len(scores) - 1
    index = torch.nn.functional.pixel_unshuffle(truth[None], CELL)
    inside = ((index > -0.5) & (index < last + 0.5)) / CELL**2
    index = index.nan_to_num().clamp(0, last)
    below = index.floor().clamp(max=last - 1)
    target = torch.zeros_like(scores)
    target.scatter_add_(0, below.long(), inside * (below + 1 - index))
    target.scatter_add_(0, below.long() + 1, inside * (index - below))
    present, total = inside.sum(0), scores.logsumexp(0)
    entropy = torch.nn.functional.softplus(total) - (target * scores).sum(0)
    excess = (scores - total).exp() - target / present.clamp(min=1e-3)
    running = torch.tensordot(
        scores.new_ones(last + 1, last + 1).tril(), excess, 1
    )  # a fast cumsum
    return (entropy + DISTANCE_WEIGHT * present * running.float().square().sum(0)).mean()


def train_scorer(pool: list[Example], steps: int, checkpoint: Path, device: str) -> Scorer:
    torch.manual_seed(0)
    scorer = Scorer()

    def draw(rng: Generator) -> tuple[Tensor, ...]:
        count = int(rng.choice(RUN_LENGTHS))
        runs = [_run_of_planes(rng, pool, count) for _ in range(4)]
        return tuple(mosaic(list(images)) for images in zip(*runs, strict=True))

    def loss_of(features: Tensor, truth: Tensor) -> Tensor:
        return _loss(scorer(scorer.embed(features)[None])[0], truth)

    fit(scorer, draw, loss_of, steps, checkpoint, device)
    return scorer
