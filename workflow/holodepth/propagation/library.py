"""A propagator's steps by SciPy: for small grids and awkward sizes."""

import numpy as np
import scipy.fft

from holodepth.compute.arrays import Array
from holodepth.compute.threads import thread_count
from holodepth.propagation.transfer import Transfer


def _transform(name: str, array: Array, axis: int) -> Array:
    """Unscaled. It may overwrite `array`."""
    norm = "forward" if name == "ifft" else "backward"
    return getattr(scipy.fft, name)(
        array, None, axis, norm, overwrite_x=True, workers=thread_count()
    )


class LibrarySteps:
    def __init__(self, spectrum: Array, transfer: Transfer) -> None:
        self._spectrum, self._transfer = spectrum, transfer

    def refocus(
        self, distance: float, carrier: float, rows: np.ndarray, out: Array, room: Array
    ) -> None:
        self._transfer.multiply(self._spectrum, distance, carrier, room)
        leading = rows[-1] == len(rows) - 1  # then they need no copy
        wanted = slice(len(rows)) if leading else rows
        half_way = _transform("ifft", room, 0)[wanted]
        out[...] = _transform("ifft", half_way, 1)[:, : out.shape[1]]

    def add(self, distance: float, rows: np.ndarray, light: Array, room: Array) -> None:
        room[...] = 0
        room[rows] = _transform("fft", light, 1)
        added = _transform("fft", room, 0)
        self._spectrum += self._transfer.multiply(added, -distance, 0.0, added)
