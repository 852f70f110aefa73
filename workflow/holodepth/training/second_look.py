"""Teach a copy of the scorer to look again, given what the scorer made of each hologram."""

from pathlib import Path
from typing import NamedTuple

import torch
from numpy.random import Generator
from torch import Tensor

from holodepth.learned.model import Model
from holodepth.learned.networks import Scorer
from holodepth.learned.peeling import Peeled, Surfaces, second_evidence
from holodepth.optics import Hologram
from holodepth.training.holograms import Example
from holodepth.training.lessons import ROUNDS, Lessons, looks_at, turned
from holodepth.training.pool import packed, unpacked
from holodepth.training.scorer import fit_to_runs, run_of_planes, widened

MIX = ROUNDS["second look"]


class FirstLook(NamedTuple):
    """A lesson as tensors, with the distances and probabilities of the surfaces found in it."""

    field: Tensor
    optics: Tensor
    depth: Tensor
    found: Tensor
    blurred_and_far: Tensor


@torch.no_grad()
def look_once(model: Model, lessons: Lessons, rng: Generator) -> FirstLook:
    blurred = rng.random() < MIX.blurred
    drawn = lessons.draw(rng, blurred)
    looks = looks_at(rng, drawn)
    plane, probability = Surfaces.of(looks.first(model.scorer)[0])
    return FirstLook(
        torch.view_as_real(torch.from_numpy(drawn.hologram.field)),
        torch.from_numpy(packed(drawn.hologram.optics)),
        torch.from_numpy(drawn.depth),
        torch.stack([looks.planes.distance(plane), probability]),
        torch.tensor([blurred, "far" in drawn.traits]),
    )


def _run(rng: Generator, look: FirstLook, count: int) -> tuple[Tensor, Tensor]:
    parts = torch.view_as_complex(look.field), look.depth, look.found
    field, depth, (distance, probability) = turned(rng, *parts)
    hologram = Hologram(field.numpy(), unpacked(look.optics.numpy()))
    example = Example(
        hologram, depth.numpy(), frozenset({"far"} if look.blurred_and_far[1] else ())
    )
    planes, padding, rms = run_of_planes(rng, example, count)
    volume = Peeled(hologram, planes, padding, Surfaces(planes.index(distance), probability))
    return torch.cat(list(second_evidence(volume, rms))), planes.index(depth)


def train_second_look(
    scorer: Scorer, looks: list[FirstLook], steps: int, checkpoint: Path, device: str
) -> Scorer:
    second = widened(scorer)
    kinds = [
        [look for look in looks if look.blurred_and_far[0] == blurred] or looks
        for blurred in (False, True)
    ]

    def draw_run(rng: Generator, blurred: bool, count: int) -> tuple[Tensor, Tensor]:
        return _run(rng, kinds[blurred][rng.integers(len(kinds[blurred]))], count)

    fit_to_runs(second, draw_run, MIX, steps, checkpoint, device)
    return second
