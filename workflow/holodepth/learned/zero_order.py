"""Light that passed the scene by, as an inline or amplitude hologram's reference wave did.

It has no depth, and its interference with the rest hides the cues that the networks know.
"""

from dataclasses import replace

import numpy as np

from holodepth.compute.arrays import beside, namespace
from holodepth.optics import Hologram
from holodepth.propagation.grid import fft2

# Of all power. The most leaves something beside rounding errors.
LEAST_SHARE, MOST_SHARE = 0.05, 1 - 1e-10
LONE = 25.0  # times the power of the frequencies NEAR it; a scene of smooth phase fills those too
NEAR = 4
WIDEST = 60  # pixels: slower changes are taken for uneven lighting


def has_zero_order(power: np.ndarray) -> bool:
    """Of a hologram with this power spectrum."""
    near = np.ix_(*(abs(np.fft.fftfreq(size, 1 / size)) <= NEAR for size in power.shape))
    zero, total = power[0, 0], power.sum()
    lone = zero > LONE * (power[near].sum() - zero)
    return bool(lone and LEAST_SHARE * total < zero < MOST_SHARE * total)


def dark_field(hologram: Hologram) -> Hologram:
    """Without the zero order, so that what scattered light is bright and the rest dark."""
    field = hologram.field / hologram.rms
    down, across = (np.exp(-((WIDEST * np.fft.fftfreq(size)) ** 2)) for size in hologram.shape)
    kept = beside(field, (1 - np.outer(down, across)).astype(np.float32))
    return replace(hologram, field=namespace(field).fft.ifft2(fft2(field) * kept, norm="forward"))
