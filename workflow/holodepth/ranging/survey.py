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

SURE, LIKELY = 0.8, 0.3
OVER_MEDIAN = 2.0  # times the usual peak; speckle seldom reaches it
BRIGHT = 0.4  # of the highest peak
FEW = 0.05  # of the image
# Points fill under this share of the cells, or their peaks are so many times their pixels' means.
POINTS_COVER, PROMINENT = 0.015, 3.3


class Findings(NamedTuple):
    distances: np.ndarray
    strengths: np.ndarray

    def over(self, least: float) -> np.ndarray:
        return self.distances[self.strengths > least]


class Survey(NamedTuple):
    surfaces: Findings  # of cells, by probability
    peaks: Findings  # of pixels, by amplitude
    has_few_surfaces: bool = True
    has_points: bool = False  # and no large shapes, whose blur is as bright as they are
    bright: float | None = None  # an amplitude that points reach, if speckle does not


_NONE = Findings(np.empty(0), np.empty(0))
NOTHING = Survey(_NONE, _NONE)


def _of(looks: Looks, sign: int) -> Survey:
    def within_range(plane: torch.Tensor, strength: torch.Tensor) -> Findings:
        distances = looks.planes.distance(to_numpy(plane).astype(np.float64))
        inside = (distances >= looks.wanted.z_min) & (distances <= looks.wanted.z_max)
        return Findings(sign * distances[inside], to_numpy(strength)[inside])

    candidates, peaks = looks.first(load_model(WEIGHTS, str(looks.hologram.field.device)).scorer)
    (plane, _), (probability, _) = Surfaces.of(candidates)
    surfaces, (_, height, _, mean) = within_range(plane, probability), peaks
    sure, likely = (len(surfaces.over(least)) / plane.numel() for least in (SURE, LIKELY))
    bright = BRIGHT * float(height.max())
    prominence = (height / mean)[height > bright]
    return Survey(
        surfaces,
        within_range(*peaks[:2, height > OVER_MEDIAN * height[::2, ::2].median()]),
        has_few_surfaces=sure < FEW,
        has_points=likely < POINTS_COVER or bool(prominence.median() > PROMINENT),
        bright=bright if len(prominence) < FEW * height.numel() else None,
    )


@torch.inference_mode()
def survey(hologram: Hologram, planes: Planes) -> Survey:
    """A zero order hides peaks, and may hide surfaces too."""
    forward, searched, sign = facing_forward(hologram, planes)
    found = _of(looks := Looks(forward, searched, True), sign)
    if not looks.detail.zero_order:
        return found
    dark = _of(Looks(dark_field(forward), searched, True), sign)
    surer = max(found, dark, key=lambda one: len(one.surfaces.over(SURE)))
    return dark._replace(surfaces=surer.surfaces, has_few_surfaces=surer.has_few_surfaces)
