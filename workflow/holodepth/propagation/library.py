"""A propagator's steps by SciPy or torch: for a GPU, small grids and awkward sizes."""

import numpy as np

from holodepth.compute.arrays import Array, beside, is_tensor
from holodepth.propagation.grid import fft_module
from holodepth.propagation.transfer import Transfer


def _transform(name: str, array: Array, axis: int, threads: int) -> Array:
    """May overwrite `array`."""
    options = {} if is_tensor(array) else {"workers": threads, "overwrite_x": True}
    return getattr(fft_module(array), name)(array, None, axis, "forward", **options)


class LibrarySteps:
    def __init__(self, spectrum: Array, transfer: Transfer) -> None:
        self._spectrum, self._transfer = spectrum, transfer

    def refocus(
        self,
        distance: float,
        carrier: float,
        rows: np.ndarray,
        out: Array,
        room: Array,
        threads: int,
    ) -> None:
        self._transfer.multiply(self._spectrum, distance, carrier, room)
        leading = rows[-1] == len(rows) - 1  # then they need no copy
        wanted = slice(len(rows)) if leading else beside(room, rows)
        half_way = _transform("ifft", room, 0, threads)[wanted]
        out[...] = _transform("ifft", half_way, 1, threads)[:, : out.shape[1]]

    def add(
        self, distance: float, rows: np.ndarray, light: Array, room: Array, threads: int
    ) -> None:
        room[...] = 0
        room[beside(room, rows)] = _transform("fft", light, 1, threads)
        added = _transform("fft", room, 0, threads)
        self._spectrum += self._transfer.multiply(added, -distance, 0.0, added)
