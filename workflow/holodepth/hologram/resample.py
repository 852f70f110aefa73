"""The same hologram with fewer, larger pixels."""

from dataclasses import replace

import numpy as np

from holodepth.compute.arrays import namespace
from holodepth.optics import Hologram
from holodepth.propagation.grid import fft2


def resampled(hologram: Hologram, shape: tuple[int, ...]) -> Hologram:
    """By cutting its spectrum. The first pixel keeps its place. At odd sizes, real stays real."""
    down, across = (np.r_[: (size + 1) // 2, -(size // 2) : 0] for size in shape)
    spectrum = fft2(hologram.field)[:, down][:, :, across]
    pitch = np.multiply(hologram.optics.pitch, hologram.shape) / shape
    field = namespace(spectrum).fft.ifft2(spectrum, norm="forward")
    return Hologram(field, replace(hologram.optics, pitch=tuple(pitch.tolist())))
