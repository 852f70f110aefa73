"""How much detail a hologram really holds of a scene at some distance."""

import math
from typing import NamedTuple

import numpy as np

from holodepth.compute.arrays import to_numpy
from holodepth.learned.zero_order import has_zero_order
from holodepth.optics import Hologram
from holodepth.propagation.grid import fft2

MIN_BANDWIDTH = 0.08
BLURRED_FROM = 1.5  # times the depth of focus that the pixels allow
SMOOTH_FROM = 3.5  # kurtosis: blurred speckle stays below 3
BEYOND_BAND = 1e-3  # of the gradient's power


def aperture(hologram: Hologram, distance: float) -> float:
    """The finest detail that it resolves there, as a share of what the pixels could."""
    return hologram.full_detail_within / max(abs(distance), 1e-30)


def _band(frequency: np.ndarray, power: np.ndarray) -> float:
    order = np.argsort(abs(frequency))
    within = np.cumsum((power * frequency**2)[order])
    return float(abs(frequency[order[np.searchsorted(within, (1 - BEYOND_BAND) * within[-1])]]))


class Detail(NamedTuple):
    """The finest that the spectrum and the aperture hold, as shares of what the pixels could."""

    spectral: float
    band: float  # beyond it the spectrum is empty
    aperture: float
    kurtosis: float  # of the spectrum: 1.8 if it is flat up to a limit, 3 if it is Gaussian
    sharpest: float  # the depth of focus that the pixels allow
    zero_order: bool

    @classmethod
    def of(cls, hologram: Hologram, distance: float) -> "Detail":
        spectrum = fft2(hologram.field / hologram.rms)
        power = to_numpy((abs(spectrum) ** 2).sum(0)).astype(np.float64)
        second = fourth = band = 1e-30
        for axis, size in enumerate(power.shape):
            frequency, profile = 2 * np.fft.fftfreq(size), power.sum(1 - axis)
            offset = frequency - profile @ frequency / (profile.sum() + 1e-30)
            second += float(profile @ offset**2)
            fourth += float(profile @ offset**4)
            band = max(band, _band(frequency, profile))
        return cls(
            math.sqrt(fourth / second * 5 / 3),
            band,
            aperture(hologram, distance),
            2 * fourth * float(power.sum()) / second**2,
            hologram.optics.depth_of_focus,
            has_zero_order(hologram.field, power),
        )

    @property
    def focal_depth(self) -> float:
        return self.sharpest / max(min(self.spectral, self.aperture, 1.0), MIN_BANDWIDTH) ** 2

    @property
    def smooth(self) -> bool:
        return self.kurtosis >= SMOOTH_FROM

    @property
    def blurred(self) -> bool:
        """A smooth phase narrows the spectrum too, but its edges stay sharp."""
        finest = self.aperture if self.smooth else min(self.aperture, self.spectral)
        return finest < BLURRED_FROM**-0.5
