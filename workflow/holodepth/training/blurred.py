"""Teach a copy of the scorer what is left to see in band-limited and far holograms."""

from pathlib import Path

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor

from holodepth.learned.blurred import ranged_evidence
from holodepth.learned.networks import Scorer
from holodepth.learned.planes import focal_depth
from holodepth.optics import Planes
from holodepth.training.holograms import Example
from holodepth.training.lessons import Lessons, covering
from holodepth.training.scorer import fit_to_runs, widened
from holodepth.volume.reconstruction import Reconstruction


def _run(rng: Generator, example: Example, wanted: Planes, count: int) -> tuple[Tensor, Tensor]:
    hologram = example.hologram
    unit = focal_depth(hologram, (wanted.z_min + wanted.z_max) / 2)
    volume = Reconstruction(hologram, covering(rng, wanted, count, unit), not example.repeats)
    features = ranged_evidence(volume, hologram.rms * float(np.exp(rng.normal(0, 0.4))), wanted)
    return torch.cat(list(features)), torch.from_numpy(volume.planes.index(example.depth))


def train_blurred_look(
    scorer: Scorer, lessons: Lessons, steps: int, checkpoint: Path, device: str
) -> Scorer:
    def draw_run(rng: Generator, _blurred: bool, count: int) -> tuple[Tensor, Tensor]:
        return _run(rng, *lessons.draw_blurred(rng), count)

    look = widened(scorer)
    fit_to_runs(look, draw_run, lessons.mix, steps, checkpoint, device)
    return look
