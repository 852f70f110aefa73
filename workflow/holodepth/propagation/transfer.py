"""The transfer function, exp(+j 2π z √(n²/λ² − fx² − fy²)), and its band limit."""

import math
from collections.abc import Callable
from functools import cached_property

import numpy as np

from holodepth.compute.arrays import Array

TAPER = 0.35  # the band limit sets in gradually, or its edge would ring
_VAST = 1e30


def axial_frequency(wavelength: Array, fy: Array, fx: Array) -> Array:
    """Zero where the wave is evanescent."""
    squared = 1 / wavelength**2 - fy**2 - fx**2
    return (squared * (squared > 0)) ** 0.5


def turns(fz: Array, distance: Array, carrier: Array, rounded: Callable[[Array], Array]) -> Array:
    """The phase, within half a turn. Needs float64: whole turns would swamp float32."""
    whole = (fz - carrier) * distance
    return whole - rounded(whole)


def passing(reach: Array, distance: Array) -> Array:
    """The share of a wave that is kept, once clipped to between 0 and 1."""
    return reach * (1 / (TAPER * (abs(distance) + 1 / _VAST))) - 1 / TAPER


class Transfer:
    """The transfer function on one FFT grid, at any distance.

    Given the `window` that was padded to `shape`, it drops the rays that would cross the padding:
    the band limit of Matsushima and Shimobaba (2009), doi 10.1364/OE.17.019662. A ray's reach is
    its axial frequency times the lesser of its `leeway` down and across.
    """

    def __init__(
        self,
        shape: tuple[int, int],
        wavelength: float,
        pitch: tuple[float, float],
        window: tuple[int, int] | None = None,
    ) -> None:
        self._shape, self.wavelength = shape, wavelength
        self.frequencies = [abs(np.fft.fftfreq(*axis)) for axis in zip(shape, pitch, strict=True)]
        self.leeway = [np.full(size, _VAST) for size in shape]
        for axis, lateral in enumerate(self.frequencies):
            if window is not None and shape[axis] >= 2 * window[axis]:
                margin = (shape[axis] - window[axis]) * pitch[axis]
                self.leeway[axis] = margin / np.maximum(lateral, 1 / _VAST)
        fz, reach = self._quadrant()
        self.fz_range = float(fz[fz > 0].min()), float(fz.max())
        self.carrier = sum(self.fz_range) / 2
        self.unlimited_within = float(reach[fz > 0].min()) / (1 + TAPER)
        self._drops_beyond = float(reach.min()) / (1 + TAPER)

    def _quadrant(self) -> tuple[np.ndarray, np.ndarray]:
        """Axial frequency and reach, which are even in both frequencies."""
        (fy, fx), (down, across) = (
            [axis[: len(axis) // 2 + 1] for axis in axes]
            for axes in (self.frequencies, self.leeway)
        )
        fz = axial_frequency(self.wavelength, fy[:, None], fx)
        return fz, fz * np.minimum(down[:, None], across)

    @cached_property
    def _tables(self) -> tuple[np.ndarray, np.ndarray]:
        return self._quadrant()

    def multiply(
        self, spectrum: np.ndarray, distance: float, carrier: float, out: np.ndarray
    ) -> np.ndarray:
        """out = spectrum × the transfer function, less a plane wave of frequency `carrier`."""
        (fz, reach), (rows, columns) = self._tables, self._shape
        angle = turns(fz, distance, carrier, np.round).astype(np.float32) * (2 * math.pi)
        quadrant = np.stack([np.cos(angle), np.sin(angle)], -1).view(np.complex64)[..., 0]
        if abs(distance) >= self._drops_beyond:
            quadrant *= np.clip(passing(reach, distance), 0, 1).astype(np.float32)
        upper = np.concatenate([quadrant, np.flip(quadrant[:, 1 : (columns + 1) // 2], 1)], 1)
        split = len(upper)
        np.multiply(spectrum[:split], upper, out=out[:split])
        np.multiply(spectrum[split:], np.flip(upper[1 : rows - split + 1], 0), out=out[split:])
        return out
