"""The grid that a field is transformed on."""

import math

import numpy as np
import scipy.fft

from holodepth.compute.arrays import Array, is_tensor, namespace, round_up, staggered_zeros
from holodepth.compute.threads import thread_count
from holodepth.optics import Optics

# Diffraction carries a little light past the steepest ray.
GUARD_PIXELS = 4


def fft2(field: Array) -> Array:
    """Scaled so that the inverse, which runs far more often, needs no scaling."""
    if is_tensor(field):
        return namespace(field).fft.fft2(field, norm="forward")
    return scipy.fft.fft2(field, norm="forward", workers=thread_count())


def ifft2(spectrum: np.ndarray) -> np.ndarray:
    return scipy.fft.ifft2(spectrum, norm="forward")


def padded_shape(shape: tuple[int, int], optics: Optics, distance: float) -> tuple[int, int]:
    """A grid on which no light wraps round within `distance`.

    At most twice the size: a ray that moves further misses the window, and the band limit drops it.
    """
    wavelength = max(optics.wavelengths_in_medium)
    sines = [wavelength / (2 * pitch) for pitch in optics.pitch]
    cosine = math.sqrt(max(1 - sines[0] ** 2 - sines[1] ** 2, 1e-12))
    rows, columns = (
        size + min(size, math.ceil(abs(distance) * sine / cosine / pitch) + GUARD_PIXELS)
        for size, sine, pitch in zip(shape, sines, optics.pitch, strict=True)
    )
    return scipy.fft.next_fast_len(rows), scipy.fft.next_fast_len(columns)


def pad(field: Array, shape: tuple[int, int]) -> Array:
    """Continue a field with the mean of its border: darkness for a scene, else the plane wave."""
    rows, columns = field.shape
    if (rows, columns) == shape:
        return field
    xp = namespace(field)
    padded = xp.empty(shape, dtype=field.dtype, device=field.device)
    padded[...] = xp.concatenate([field[0], field[-1], field[:, 0], field[:, -1]]).mean()
    padded[:rows, :columns] = field
    return padded


def workspace(like: Array, rows: int, columns: int) -> Array:
    """Complex zeros, with room to spare in each row. Staggered rows transform much faster."""
    if is_tensor(like):
        return like.new_zeros((rows, columns))
    return staggered_zeros((rows, 2 * round_up(columns, 16))).view(np.complex64)[:, :columns]
