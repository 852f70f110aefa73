"""The angular spectrum method: a spectrum times the transfer function, transformed back."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np

from holodepth.compute.arrays import Array, is_tensor
from holodepth.optics import Optics
from holodepth.propagation.grid import fft2, pad, padded_shape, workspace
from holodepth.propagation.library import LibrarySteps
from holodepth.propagation.transfer import Transfer

COMPILED_FROM = 200_000  # pixels; below, loading Numba takes longer than it saves


def _steps(spectrum: Array, transfer: Transfer) -> Any:
    if is_tensor(spectrum):
        from holodepth.gpu.propagation import TensorSteps

        return TensorSteps(spectrum, transfer)
    if spectrum.size >= COMPILED_FROM:
        from holodepth.propagation.compiled import CompiledSteps
        from holodepth.propagation.fourier import factors

        if all(map(factors, spectrum.shape)):
            return CompiledSteps(spectrum, transfer)
    return LibrarySteps(spectrum, transfer)


class Pixels(NamedTuple):
    """Some pixels of a field. The fewer rows they lie in, the less they cost."""

    rows: np.ndarray  # in ascending order
    within: Any  # an index into those rows: a mask, or rows and columns

    @classmethod
    def at(cls, y: np.ndarray, x: np.ndarray) -> "Pixels":
        rows, row = np.unique(y, return_inverse=True)
        return cls(rows, (row, x))


class Propagator:
    """One channel of a hologram, transformed once and then refocused to any distance."""

    def __init__(
        self, field: Array, optics: Optics, channel: int, farthest: float, padding: bool = True
    ) -> None:
        self._window = field.shape[0], field.shape[1]
        self.shape = padded_shape(self._window, optics, farthest) if padding else self._window
        wavelength = optics.wavelengths_in_medium[channel]
        window = self._window if padding else None
        spectrum = fft2(pad(field, self.shape))
        self._like = spectrum[:0, :0] * 0
        self.transfer = Transfer(self.shape, wavelength, optics.pitch, window)
        self._steps = _steps(spectrum, self.transfer)
        self._rooms: list[Array] = []

    def field_at(self, distance: float, carrier: float = 0.0, out: Array = None) -> Array:
        """Less a plane wave of axial frequency `carrier`. Lay `out` out like a `workspace`."""
        out = workspace(self._like, *self._window) if out is None else out
        with self._room() as room:
            self._steps.refocus(distance, carrier, np.arange(len(out)), out, room)
        return out

    def fields_at(self, distances: np.ndarray, carrier: float, out: Array) -> None:
        """For tensors: `field_at` many distances at once, into `out` (distance, row, column)."""
        self._steps.refocus_many(distances, carrier, out)

    def light_at(self, distance: float, pixels: Pixels) -> Array:
        with self._room() as room, self._room() as spare:
            out = spare[: len(pixels.rows), : self._window[1]]
            self._steps.refocus(distance, 0.0, pixels.rows, out, room)
            return out[pixels.within]

    def add(self, distance: float, pixels: Pixels, light: Array) -> None:
        """Add what refocuses to `light` at these pixels, and to darkness at the rest."""
        with self._room() as room, self._room() as spare:
            padded = spare[: len(pixels.rows)]
            padded[...] = 0
            padded[:, : self._window[1]][pixels.within] = light * (1 / math.prod(self.shape))
            self._steps.add(distance, pixels.rows, padded, room)

    @contextmanager
    def _room(self) -> Iterator[Array]:
        """Scratch space, kept for the next call. Threads may call at once."""
        try:
            room = self._rooms.pop()
        except IndexError:
            room = workspace(self._like, *self.shape)
        yield room
        self._rooms.append(room)
