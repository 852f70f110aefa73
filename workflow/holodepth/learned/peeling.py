"""The second look: refocus again, taking away each surface found as soon as it is passed.

An occluder's light is all within its outline at its own plane, and can be blocked there. What lies
behind it is then free of its blur.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import max_pool2d, softplus

from holodepth.compute.arrays import namespace
from holodepth.learned.candidates import Candidates
from holodepth.learned.evidence import CELL, evidence, extended
from holodepth.optics import Hologram, Planes
from holodepth.propagation import Pixels
from holodepth.volume.interpolation import EXACT
from holodepth.volume.reconstruction import Reconstruction, Run

STAGE = 32  # planes that see the same hologram
SLAB = 8  # planes whose surfaces are blocked together
SLAB_OVERLAP = 2  # or light would slip between the slabs of a slanted surface
SURE, AT_ITS_EDGE = 0.85, 0.12  # probabilities
PEAK_WIDTH = 2.5  # planes


class Surfaces(NamedTuple):
    """What the first look found: each field is (2, rows, columns) over cells."""

    plane: Tensor
    probability: Tensor

    @classmethod
    def of(cls, candidates: Candidates) -> "Surfaces":
        probability = (candidates.log_mass - softplus(candidates.total)).exp()
        probability[1] *= candidates.plane[1] != candidates.plane[0]
        return cls(candidates.plane, probability)

    def sure_of_over(self, share: float) -> bool:
        return bool((self.probability > SURE).sum() > share * self.probability.sum())

    def outline(self, middle: float) -> Tensor | None:
        """The pixels, with one to spare all round, that surely lie in the slab about this plane."""
        inside = (self.plane - middle).abs() < SLAB / 2 + SLAB_OVERLAP
        probability = (self.probability * inside).sum(0, keepdim=True)
        if probability.max() <= SURE:
            return None
        cells = (probability > AT_ITS_EDGE) & (max_pool2d(probability, 3, 1, 1) > SURE)
        pixels = cells[0].repeat_interleave(CELL, 1).repeat_interleave(CELL, 0)
        for rows in (pixels, pixels.T):
            before = rows.clone()
            rows[1:] |= before[:-1]
            rows[:-1] |= before[1:]
        return pixels


class Peeled(Reconstruction):
    """A volume to be read once."""

    longest_run = STAGE

    def __init__(
        self,
        hologram: Hologram,
        planes: Planes,
        padding: bool,
        surfaces: Surfaces,
        tolerance: float = EXACT,
    ) -> None:
        super().__init__(hologram, planes, padding, tolerance)
        self.surfaces = surfaces
        self._peeled = math.floor(float(surfaces.plane.min()) / SLAB) * SLAB

    def prepare(self, run: Run) -> None:
        _, rows, columns = self.shape
        # The last slab stays: a surface is recognised by the planes on both sides of it.
        for first in range(self._peeled, run.planes.start // STAGE * STAGE - SLAB, SLAB):
            self._peeled, middle = first + SLAB, first + (SLAB - 1) / 2
            if (outline := self.surfaces.outline(middle)) is not None:
                self._block(self.planes.distance(middle), outline[:rows, :columns])

    def _block(self, distance: float, outline: Tensor) -> None:
        touched = outline.any(1).nonzero()[:, 0]
        mask = namespace(self._field).asarray(outline[touched])
        pixels = Pixels(touched.cpu().numpy(), mask)
        for channel in self.channels if len(touched) else ():
            channel.add(distance, pixels, -channel.light_at(distance, pixels))


def second_evidence(volume: Peeled, rms: float) -> Iterator[Tensor]:
    """The evidence, and where the first look put surfaces: here, and before rather than beyond."""
    (plane, probability), first = volume.surfaces, 0
    for features in evidence(volume, rms):
        here = first + torch.arange(len(features), device=plane.device)
        first += len(features)
        past = (here[:, None, None, None] - plane).div_(PEAK_WIDTH).clamp_(-1, 1)
        side = (past * probability).sum(1)
        peak = past.abs_().sub_(1).mul_(-4 * probability.sqrt()).sum(1)
        yield extended(features, peak, side)
