"""What lies in one stretch of z: surfaces that the first scorer sees, and bright peaks."""

from typing import NamedTuple

import numpy as np
import torch

from holodepth.compute.arrays import to_numpy
from holodepth.learned import WEIGHTS
from holodepth.learned.looks import Looks
from holodepth.learned.model import load_model
from holodepth.learned.peeling import Surfaces
from holodepth.learned.planes import facing_forward
from holodepth.learned.zero_order import dark_field
from holodepth.optics import Hologram, Planes

SURE = 0.8
OVER_MEDIAN = 2.0  # times the usual peak; speckle seldom reaches it


class Findings(NamedTuple):
    distances: np.ndarray
    strengths: np.ndarray

    def over(self, least: float) -> np.ndarray:
        return self.distances[self.strengths > least]


class Survey(NamedTuple):
    surfaces: Findings  # of cells, by probability
    peaks: Findings  # of pixels, by amplitude


NOTHING = Survey(*[Findings(np.empty(0), np.empty(0))] * 2)


def _of(looks: Looks, sign: int) -> Survey:
    def within_range(plane: torch.Tensor, strength: torch.Tensor) -> Findings:
        distances = looks.planes.distance(to_numpy(plane).astype(np.float64))
        inside = (distances >= looks.wanted.z_min) & (distances <= looks.wanted.z_max)
        return Findings(sign * distances[inside], to_numpy(strength)[inside])

    candidates, peaks = looks.first(load_model(WEIGHTS, str(looks.hologram.field.device)).scorer)
    plane, probability = Surfaces.of(candidates)
    standing_out = peaks[:2, peaks[1] > OVER_MEDIAN * peaks[1, ::2, ::2].median()]
    return Survey(within_range(plane[0], probability[0]), within_range(*standing_out))


@torch.inference_mode()
def survey(hologram: Hologram, planes: Planes) -> Survey:
    """A zero order hides peaks, and may hide surfaces too."""
    forward, searched, sign = facing_forward(hologram, planes)
    found = _of(looks := Looks(forward, searched, True), sign)
    if not looks.detail.zero_order:
        return found
    dark = _of(Looks(dark_field(forward), searched, True), sign)
    surfaces = max(found.surfaces, dark.surfaces, key=lambda one: len(one.over(SURE)))
    return Survey(surfaces, dark.peaks)
