"""Light that passed the scene by, as an inline or amplitude hologram's reference wave did.

Its interference hides a speckled scene or small particles. But a large, even shape shows best
against it, so a hologram is read both with and without.
"""

import math
from dataclasses import replace

import numpy as np
from numpy.polynomial.legendre import legvander

from holodepth.compute.arrays import Array, beside, namespace
from holodepth.optics import Hologram
from holodepth.propagation.grid import fft2

# Of all power. The most leaves something beside rounding errors.
LEAST_SHARE, MOST_SHARE = 0.05, 1 - 1e-10
LONE = 25.0  # times the power of the frequencies NEAR it; a scene of smooth phase fills those too
NEAR = 4
LIT = 0.75  # of the pixels
WIDEST = 60  # pixels: slower changes are taken for uneven lighting
BEAM_DEGREE = 6


def _is_lit_frame(field: Array) -> bool:
    """A camera's image, whose beam is the zero order however uneven it is."""
    return not field.imag.any() and (field.real > 0).sum() > LIT * math.prod(field.shape)


def has_zero_order(field: Array, power: np.ndarray) -> bool:
    """`power` is the field's power spectrum."""
    near = np.ix_(*(abs(np.fft.fftfreq(size) * size) < NEAR + 0.5 for size in power.shape))
    zero, total = power[0, 0], power.sum()
    lone = zero > LONE * (power[near].sum() - zero)
    return bool(LEAST_SHARE * total < zero < MOST_SHARE * total and (lone or _is_lit_frame(field)))


def high_passed(field: Array) -> Array:
    down, across = (np.exp(-((WIDEST * np.fft.fftfreq(size)) ** 2)) for size in field.shape[-2:])
    kept = beside(field, (1 - np.outer(down, across)).astype(np.float32))
    return namespace(field).fft.ifft2(fft2(field) * kept, norm="forward")


def _polynomials(like: Array, size: int) -> Array:
    degree = min(BEAM_DEGREE, 2 * size // WIDEST)
    orthonormal, _ = np.linalg.qr(legvander(np.linspace(-1, 1, size), degree))
    return beside(like, orthonormal.astype(np.complex64))


def without_beam(field: Array) -> Array:
    """Its shape goes first, or its unlike edges would leave a seam in the spectrum."""
    field, (rows, columns) = field + 0j, (_polynomials(field, size) for size in field.shape[-2:])
    return high_passed(field - rows @ (rows.T @ field @ columns) @ columns.T)


def dark_field(hologram: Hologram) -> Hologram:
    """Without the zero order, so that what scattered light is bright and the rest dark."""
    return replace(hologram, field=without_beam(hologram.field / hologram.rms))


def is_clearer(confidence: Array, amplitude: Array, than: Array) -> bool:
    """Where the dark field has its light. Beside the scene, a bare beam passes for a wall."""
    return bool(((confidence - than) * amplitude**2).sum() > 0)
