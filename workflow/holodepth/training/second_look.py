"""Teach a copy of the scorer to look again, given what the scorer made of each hologram."""

from pathlib import Path
from typing import NamedTuple

import torch
from numpy.random import Generator
from torch import Tensor

from holodepth.compute.device import mixed_precision
from holodepth.learned.evidence import FEATURES, evidence
from holodepth.learned.networks import SECOND_FEATURES, Scorer
from holodepth.learned.peeling import Peeled, Surfaces, second_evidence
from holodepth.learned.search import find_candidates
from holodepth.optics import Hologram, Optics
from holodepth.training.holograms import Example
from holodepth.training.lessons import ROUNDS, Lessons, searched_volume
from holodepth.training.scorer import fit_to_runs, run_of_planes

MIX = ROUNDS["second look"]


class FirstLook(NamedTuple):
    """A lesson as tensors, with the distances and probabilities of the surfaces found in it."""

    field: Tensor
    optics: Tensor  # the pitch, then the wavelengths
    depth: Tensor
    found: Tensor
    blurred_and_far: Tensor


@torch.no_grad()
def look_once(scorer: Scorer, lessons: Lessons, rng: Generator) -> FirstLook:
    blurred = rng.random() < MIX.blurred
    drawn = lessons.draw(rng, blurred)
    volume, rms = searched_volume(rng, drawn)
    with mixed_precision("cpu"):
        candidates = find_candidates(scorer, evidence(volume, rms), volume.planes.count)
    plane, probability = Surfaces.of(candidates)
    optics = drawn.hologram.optics
    return FirstLook(
        torch.view_as_real(torch.from_numpy(drawn.hologram.field)),
        torch.tensor([optics.pitch[0], *optics.wavelengths], dtype=torch.float64),
        torch.from_numpy(drawn.depth),
        torch.stack([volume.planes.distance(plane), probability]),
        torch.tensor([blurred, "far" in drawn.traits]),
    )


def _run(rng: Generator, look: FirstLook, count: int) -> tuple[Tensor, Tensor]:
    turns, flips = int(rng.integers(4)), [-1] if rng.random() < 0.5 else []
    field, depth, (distance, probability) = (
        part.flip(flips).rot90(turns, (-2, -1)).contiguous()
        for part in (torch.view_as_complex(look.field), look.depth, look.found)
    )
    pitch, *wavelengths = look.optics.tolist()
    hologram = Hologram(field.numpy(), Optics(tuple(wavelengths), (pitch, pitch)))
    example = Example(
        hologram, depth.numpy(), frozenset({"far"} if look.blurred_and_far[1] else ())
    )
    planes, padding, rms = run_of_planes(rng, example, count)
    volume = Peeled(hologram, planes, padding, Surfaces(planes.index(distance), probability))
    return torch.cat(list(second_evidence(volume, rms))), planes.index(depth)


def _widened(scorer: Scorer) -> Scorer:
    """A copy that takes the further features, and as yet ignores them."""
    weights, second = scorer.state_dict(), Scorer(SECOND_FEATURES)
    by_plane = weights["stem.weight"].unflatten(1, (2, FEATURES))
    room = (0, 0, 0, 0, 0, SECOND_FEATURES - FEATURES)
    weights["stem.weight"] = torch.nn.functional.pad(by_plane, room).flatten(1, 2)
    second.load_state_dict(weights)
    return second


def train_second_look(
    scorer: Scorer, looks: list[FirstLook], steps: int, checkpoint: Path, device: str
) -> Scorer:
    second = _widened(scorer)
    kinds = [
        [look for look in looks if look.blurred_and_far[0] == blurred] or looks
        for blurred in (False, True)
    ]

    def draw_run(rng: Generator, blurred: bool, count: int) -> tuple[Tensor, Tensor]:
        return _run(rng, kinds[blurred][rng.integers(len(kinds[blurred]))], count)

    fit_to_runs(second, draw_run, MIX, steps, checkpoint, device)
    return second
