"""The planes that the networks look at, spaced by the detail that a hologram holds."""

import math
from typing import NamedTuple

import numpy as np

from holodepth.compute.arrays import to_numpy
from holodepth.optics import Hologram, Planes
from holodepth.propagation.grid import fft2

PLANE_BLOCK = 16  # the network's coarsest grid along z

# Plane spacing in depths of focus: what the network gets if it can, and what it was trained on.
USUAL_STEP = 0.75
TRAINED_STEPS = (0.4, 0.95)
MIN_BANDWIDTH = 0.08
MAX_PLANES = 2048


class Detail(NamedTuple):
    """The finest that the spectrum and the aperture hold, as shares of what the pixels could."""

    spectral: float
    aperture: float
    kurtosis: float  # of the spectrum: 1.8 if it is flat up to a limit, 3 if it is Gaussian

    @classmethod
    def of(cls, hologram: Hologram, distance: float) -> "Detail":
        spectrum = fft2(hologram.field / hologram.rms)
        power = to_numpy((abs(spectrum) ** 2).sum(0)).astype(np.float64)
        second = fourth = 1e-30
        for axis, size in enumerate(power.shape):
            frequency, profile = 2 * np.fft.fftfreq(size), power.sum(1 - axis)
            offset = frequency - profile @ frequency / (profile.sum() + 1e-30)
            second += float(profile @ offset**2)
            fourth += float(profile @ offset**4)
        return cls(
            math.sqrt(fourth / second * 5 / 3),
            min(hologram.shape) * hologram.optics.depth_of_focus / max(abs(distance), 1e-30),
            2 * fourth * power.sum() / second**2,
        )


def focal_depth(hologram: Hologram, distance: float) -> float:
    """The depth of focus for the detail that the hologram really holds of a scene this far away."""
    spectral, aperture, _ = Detail.of(hologram, distance)
    return hologram.optics.depth_of_focus / max(min(spectral, aperture, 1.0), MIN_BANDWIDTH) ** 2


def working_planes(hologram: Hologram, planes: Planes) -> Planes:
    """Planes over the user's range, spaced by the depth of focus: one model serves all optics."""
    middle, span = (planes.z_min + planes.z_max) / 2, planes.z_max - planes.z_min
    unit = focal_depth(hologram, middle)
    blocks = max(math.ceil(span / (USUAL_STEP * unit * PLANE_BLOCK)), 3)
    count = min(blocks * PLANE_BLOCK, MAX_PLANES)
    span = max(span, count * TRAINED_STEPS[0] * unit)
    return Planes(middle - span / 2, middle + span / 2, count)
