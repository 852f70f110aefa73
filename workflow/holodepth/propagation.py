"""The angular spectrum method: a spectrum times exp(+j 2π z √(n²/λ² − fx² − fy²))."""

import math
import threading

import numpy as np
import scipy.fft

from holodepth.compute.arrays import Array, beside, is_tensor, namespace
from holodepth.compute.threads import thread_count
from holodepth.optics import Optics

# Diffraction carries a little light past the steepest ray.
GUARD_PIXELS = 4
TAPER = 0.35  # the band limit sets in gradually, or its edge would ring


def fft2(field: Array, threads: int = 1) -> Array:
    """Scaled so that the inverse, which runs far more often, needs no scaling."""
    if is_tensor(field):
        return namespace(field).fft.fft2(field, norm="forward")
    return scipy.fft.fft2(field, norm="forward", workers=threads)


def ifft2(spectrum: Array, threads: int = 1, rows: int | None = None) -> Array:
    """The first `rows` rows of the field. May overwrite `spectrum`."""
    if is_tensor(spectrum):
        return namespace(spectrum).fft.ifft2(spectrum, norm="forward")[:rows]
    options = {"norm": "forward", "workers": threads, "overwrite_x": True}
    return scipy.fft.ifft(scipy.fft.ifft(spectrum, axis=-2, **options)[:rows], **options)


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


class Transfer:
    """The transfer function on one FFT grid, at any distance.

    It is even in both frequencies, so only a quadrant is computed. Given the `window` that was
    padded to `shape`, it drops the rays that would cross the padding: the band limit of
    Matsushima and Shimobaba (2009), doi 10.1364/OE.17.019662.
    """

    def __init__(
        self,
        like: Array,
        shape: tuple[int, int],
        wavelength: float,
        pitch: tuple[float, float],
        window: tuple[int, int] | None = None,
    ) -> None:
        fy = np.fft.rfftfreq(shape[0], pitch[0])[:, None]
        fx = np.fft.rfftfreq(shape[1], pitch[1])[None, :]
        fz = np.sqrt(np.maximum(wavelength**-2 - fy**2 - fx**2, 0))
        reach = np.where(fz > 0, np.inf, -1.0)  # evanescent frequencies reach nowhere
        for axis, lateral in enumerate((fy, fx)):
            if window is not None and shape[axis] >= 2 * window[axis]:
                margin = (shape[axis] - window[axis]) * pitch[axis]
                reach = np.minimum(reach, fz * (margin / np.maximum(lateral, 1e-30)))
        self.fz_range = float(fz[fz > 0].min()), float(fz.max())
        self.unlimited_within = float(reach[fz > 0].min()) / (1 + TAPER)
        self._drops_beyond = float(reach.min()) / (1 + TAPER)
        self._fz, self._reach = beside(like, fz), beside(like, reach)
        self._columns = shape[1]

    def at(self, distance: float, carrier: float = 0.0) -> Array:
        """The transfer function's upper half, less a plane wave of axial frequency `carrier`."""
        xp = namespace(self._fz)
        turns = self._fz - carrier
        turns *= distance  # float64: whole turns would swamp float32
        turns -= xp.round(turns)
        angle = xp.asarray(turns, dtype=xp.float32) * (2 * math.pi)
        quadrant = xp.stack([xp.cos(angle), xp.sin(angle)], -1).view(xp.complex64)[..., 0]
        if abs(distance) > self._drops_beyond:
            spare = self._reach / (abs(distance) + 1e-30) - 1
            quadrant *= xp.asarray(xp.clip(spare / TAPER, 0, 1), dtype=xp.float32)
        negative = xp.flip(quadrant[:, 1 : (self._columns + 1) // 2], (1,))
        return xp.concatenate([quadrant, negative], 1)


def transfer_into(out: Array, spectrum: Array, upper_half: Array) -> Array:
    """out = spectrum × the transfer function, whose lower half mirrors its upper."""
    xp, split = namespace(out), len(upper_half)
    xp.multiply(spectrum[:split], upper_half, out=out[:split])
    xp.multiply(
        spectrum[split:], xp.flip(upper_half[1 : len(out) - split + 1], (0,)), out=out[split:]
    )
    return out


def workspace(like: Array) -> Array:
    """Room for a transform. Rows an odd number of cache lines apart make it much faster."""
    rows, columns = like.shape
    lines = -(-columns // 8) | 1
    return namespace(like).empty((rows, 8 * lines), dtype=like.dtype, device=like.device)[
        :, :columns
    ]


class Propagator:
    """One channel of a hologram, transformed once and then refocused to any distance."""

    def __init__(
        self, field: Array, optics: Optics, channel: int, farthest: float, padding: bool = True
    ) -> None:
        self._window = field.shape[0], field.shape[1]
        self.shape = padded_shape(self._window, optics, farthest) if padding else self._window
        wavelength = optics.wavelengths_in_medium[channel]
        window = self._window if padding else None
        self.transfer = Transfer(field, self.shape, wavelength, optics.pitch, window)
        self._spectrum = fft2(pad(field, self.shape), thread_count())
        self._per_thread = threading.local()

    def field_at(self, distance: float, carrier: float = 0.0, threads: int = 1) -> Array:
        """Valid until this thread's next call."""
        if not hasattr(self._per_thread, "room"):
            self._per_thread.room = workspace(self._spectrum)
        room = transfer_into(
            self._per_thread.room, self._spectrum, self.transfer.at(distance, carrier)
        )
        return ifft2(room, threads, self._window[0])[:, : self._window[1]]
