"""Teach the scorer where each cell's surface lies in a short run of planes, if anywhere."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor

from holodepth.learned.candidates import running_sums
from holodepth.learned.detail import Detail
from holodepth.learned.evidence import CELL, FEATURES, evidence
from holodepth.learned.networks import LATER_FEATURES, Scorer, log_odds
from holodepth.learned.planes import TRAINED_STEPS
from holodepth.optics import Planes
from holodepth.training.fit import fit
from holodepth.training.holograms import Example
from holodepth.training.lessons import Lessons, Round, mosaic, scarcity
from holodepth.volume.reconstruction import Reconstruction

RUN_LENGTHS = (64, 64, 96, 160)
# A blurred scene is fewer depths of focus deep. Below 48, torch gets bfloat16 gradients wrong.
BLURRED_RUN_LENGTHS = (48, 48, 64, 96)
DISTANCE_WEIGHT = 0.08
ON_A_PLANE = 0.4  # share of the runs


def widened(scorer: Scorer) -> Scorer:
    """A copy that takes the further features, and as yet ignores them."""
    weights, second = scorer.state_dict(), Scorer(LATER_FEATURES)
    by_plane = weights["stem.weight"].unflatten(1, (2, FEATURES))
    room = (0, 0, 0, 0, 0, LATER_FEATURES - FEATURES)
    weights["stem.weight"] = torch.nn.functional.pad(by_plane, room).flatten(1, 2)
    second.load_state_dict(weights)
    return second


def run_of_planes(rng: Generator, example: Example, count: int) -> tuple[Planes, bool, float]:
    """Planes near a surface, whether to pad, and the level that amplitudes are measured by."""
    hologram, known = example.hologram, example.depth[np.isfinite(example.depth)]
    distance = float(known.mean()) if "far" in example.traits and known.size else 0
    step = rng.uniform(*TRAINED_STEPS) * Detail.of(hologram, distance).focal_depth
    some = (
        float(rng.choice(known, 3).mean() if rng.random() < 0.5 else rng.choice(known))
        if known.size
        else 0
    )
    before = rng.uniform(-0.02, 1.02) * count
    # Simulated scenes often lie exactly on a plane, where an even card has no speckle at all.
    start = some - step * (round(before) if rng.random() < ON_A_PLANE else before)
    planes = Planes(start, start + count * step, count)
    padding = not example.repeats or rng.random() < 0.12
    # A patch of a large hologram may be far brighter or darker than the whole.
    return planes, padding, hologram.rms * float(np.exp(rng.normal(0, 0.6)))


def _loss(scores: Tensor, truth: Tensor, weight: Tensor) -> Tensor:
    """Against the depths of each cell's pixels, each shared between its two nearest planes.

    Cross-entropy cannot tell a near miss from a far one, so the ranked probability score is added.
    `weight` applies to where a cell's surface is, not to whether it has one.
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
    whether = torch.nn.functional.softplus(total) - present * total
    where = present * total - (target * scores).sum(0)
    excess = (scores - total).exp() - target / present.clamp(min=1e-3)
    distance = present * running_sums(excess).float().square().sum(0)
    return (whether + weight * (where + DISTANCE_WEIGHT * distance)).mean()


def fit_to_runs(
    scorer: Scorer,
    draw_run: Callable[[Generator, bool, int], tuple[Tensor, Tensor]],
    mix: Round,
    steps: int,
    checkpoint: Path,
    device: str,
) -> None:
    """`draw_run(rng, blurred, count)` gives the features of `count` planes, and the true planes."""

    def draw(rng: Generator) -> tuple[Tensor, ...]:
        blurred = rng.random() < mix.blurred
        count = int(rng.choice(BLURRED_RUN_LENGTHS if blurred else RUN_LENGTHS))
        runs = []
        for _ in range(4):
            features, truth = draw_run(rng, blurred, count)
            weight = min(scarcity(truth), mix.most_weight)
            runs.append((features, truth, torch.full(features.shape[-2:], weight)))
        return tuple(mosaic(list(images)) for images in zip(*runs, strict=True))

    def loss_of(features: Tensor, truth: Tensor, weight: Tensor) -> Tensor:
        scores = torch.nn.functional.pixel_shuffle(scorer(scorer.embed(features).unbind()), 2)
        return _loss(log_odds(scores.squeeze(1)), truth, weight)

    for name, one in scorer.named_parameters():
        one.requires_grad_(not name.startswith(mix.frozen))
    fit(scorer, draw, loss_of, steps, checkpoint, device, mix.cool_down, mix.rate)


def train_scorer(
    scorer: Scorer, lessons: Lessons, steps: int, checkpoint: Path, device: str
) -> None:
    def draw_run(rng: Generator, blurred: bool, count: int) -> tuple[Tensor, Tensor]:
        example = lessons.draw(rng, blurred)
        planes, padding, rms = run_of_planes(rng, example, count)
        volume = Reconstruction(example.hologram, planes, padding)
        features = torch.cat([part.bfloat16() for part in evidence(volume, rms)])
        return features, torch.from_numpy(planes.index(example.depth))

    fit_to_runs(scorer, draw_run, lessons.mix, steps, checkpoint, device)
