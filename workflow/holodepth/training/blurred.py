"""Teach a scorer what is left to see in band-limited and far holograms."""

from pathlib import Path

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor

from holodepth.learned.blurred import ranged_evidence
from holodepth.learned.detail import Detail
from holodepth.learned.networks import Scorer
from holodepth.learned.planes import TRAINED_STEPS
from holodepth.optics import Planes
from holodepth.training.holograms import Example
from holodepth.training.lessons import Lessons, searched_range
from holodepth.training.scorer import fit_to_runs
from holodepth.volume.reconstruction import Reconstruction


def _run(
    rng: Generator, example: Example, wanted: Planes, count: int, focal_depth: float
) -> tuple[Tensor, Tensor]:
    """The whole range if `count` planes can span it, else a part."""
    hologram, span = example.hologram, wanted.z_max - wanted.z_min
    shortest, longest = (count * step * focal_depth for step in TRAINED_STEPS)
    length = min(max(span, shortest), longest)
    start = wanted.z_min + (span - length) * (rng.random() if span > length else 0.5)
    volume = Reconstruction(hologram, Planes(start, start + length, count), not example.repeats)
    features = ranged_evidence(volume, hologram.rms * float(np.exp(rng.normal(0, 0.4))), wanted)
    return torch.cat(list(features)), torch.from_numpy(volume.planes.index(example.depth))


def train_blurred_look(
    look: Scorer, lessons: Lessons, steps: int, checkpoint: Path, device: str
) -> None:
    def draw_run(rng: Generator, blurred: bool, count: int) -> tuple[Tensor, Tensor]:
        while True:
            example = lessons.draw(rng, blurred)
            wanted = searched_range(rng, example)
            detail = Detail.of(example.hologram, wanted.middle)
            if detail.blurred:
                return _run(rng, example, wanted, count, detail.focal_depth)

    fit_to_runs(look, draw_run, lessons.mix, steps, checkpoint, device)
