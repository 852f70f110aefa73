"""A propagator's steps on tensors, many distances at a time."""

import math
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.fft import fft2, ifft2

from holodepth.compute.arrays import beside
from holodepth.compute.threads import spans
from holodepth.gpu.pointwise import pointwise
from holodepth.propagation.transfer import Transfer, axial_frequency, passing, turns

FFT_PIXELS_AT_ONCE = 40_000_000


def parts(field: Tensor) -> tuple[Tensor, ...]:
    return torch.view_as_real(field).unbind(-1)


def _moved(real: Any, imag: Any, fz: Any, reach: Any, distance: Any, carrier: Any) -> list[Any]:
    angle = turns(fz, distance, carrier, lambda whole: whole.round()).float() * (2 * math.pi)
    kept = passing(reach, distance.float()).clamp(0.0, 1.0)
    cos, sin = kept * angle.cos(), kept * angle.sin()
    return [real * cos - imag * sin, real * sin + imag * cos]


class Waves(NamedTuple):
    """Each plane wave's axial frequency in float64, and its reach, as in `Transfer`."""

    fz: Tensor
    reach: Tensor

    @classmethod
    def of(cls, wavelength: Any, fy: Tensor, fx: Tensor, down: Tensor, across: Tensor) -> "Waves":
        fz = axial_frequency(wavelength, fy[..., None], fx[..., None, :])
        return cls(fz, (fz * down[..., None].minimum(across[..., None, :])).float())

    def moved(self, spectrum: Tensor, distance: Tensor, carrier: float = 0.0) -> Tensor:
        """spectrum × the transfer function, less a plane wave. All of these broadcast."""
        out = spectrum.new_empty(np.broadcast_shapes(spectrum.shape, distance.shape))
        given = [*parts(spectrum), *self, distance, distance.new_full((), carrier)]
        pointwise(_moved, given, parts(out))
        return out


class TensorSteps:
    def __init__(self, spectrum: Tensor, transfer: Transfer) -> None:
        axes = (beside(spectrum, axis) for axis in (*transfer.frequencies, *transfer.leeway))
        self._spectrum, self._waves = spectrum, Waves.of(transfer.wavelength, *axes)

    def _moved(self, spectrum: Tensor, distances: Any, carrier: float = 0.0) -> Tensor:
        placed = beside(spectrum, np.array(distances, np.float64))
        return self._waves.moved(spectrum, placed[..., None, None], carrier)

    def refocus_many(self, distances: np.ndarray, carrier: float, out: Tensor) -> None:
        _, rows, columns = out.shape
        for some in spans(len(out), max(FFT_PIXELS_AT_ONCE // self._spectrum.numel(), 1)):
            fields = ifft2(self._moved(self._spectrum, distances[some], carrier), norm="forward")
            out[some] = fields[:, :rows, :columns]

    def refocus(
        self, distance: float, carrier: float, rows: np.ndarray, out: Tensor, _room: Tensor
    ) -> None:
        field = ifft2(self._moved(self._spectrum, distance, carrier), norm="forward")
        out[...] = field[beside(out, rows), : out.shape[1]]

    def add(self, distance: float, rows: np.ndarray, light: Tensor, room: Tensor) -> None:
        room.zero_()[beside(room, rows)] = light
        self._spectrum += self._moved(fft2(room, norm="forward"), -distance)
