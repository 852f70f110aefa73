"""A propagator's steps on tensors, many distances at a time."""

import math
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.fft import fft2, ifft2

from holodepth.compute.arrays import beside
from holodepth.compute.threads import spans
from holodepth.gpu.pointwise import pointwise
from holodepth.propagation.transfer import Transfer, axial_frequency, passing, turns

FFT_PIXELS_AT_ONCE = 40_000_000


def _parts(field: Tensor) -> tuple[Tensor, ...]:
    return torch.view_as_real(field).unbind(-1)


def _moved(real: Any, imag: Any, fz: Any, reach: Any, distance: Any, carrier: Any) -> list[Any]:
    angle = turns(fz, distance, carrier, lambda whole: whole.round()).float() * (2 * math.pi)
    kept = passing(reach, distance.float()).clamp(0.0, 1.0)
    cos, sin = kept * angle.cos(), kept * angle.sin()
    return [real * cos - imag * sin, real * sin + imag * cos]


class TensorSteps:
    def __init__(self, spectrum: Tensor, transfer: Transfer) -> None:
        axes = (*transfer.frequencies, *transfer.leeway)
        fy, fx, down, across = (beside(spectrum, axis) for axis in axes)
        self._spectrum, self._fz = spectrum, axial_frequency(transfer.wavelength, fy[:, None], fx)
        self._reach = (self._fz * down[:, None].minimum(across)).float()

    def _moved(self, spectrum: Tensor, distances: Any, carrier: float = 0.0) -> Tensor:
        """spectrum × the transfer function to each distance, less a plane wave."""
        placed = beside(spectrum, np.array(distances, np.float64))
        out = spectrum.new_empty(*placed.shape, *spectrum.shape)
        moving = self._fz, self._reach, placed[..., None, None], placed.new_full((), carrier)
        pointwise(_moved, [*_parts(spectrum), *moving], _parts(out))
        return out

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
        self._spectrum += self._moved(fft2(room), -distance)
