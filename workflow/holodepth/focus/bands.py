"""Separable linear filters of a plane, as sparse matrices with the borders built in."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pywt
from scipy.sparse import csr_array, eye_array

WAVELET = "db6"


def _matrix(columns: np.ndarray, weights: np.ndarray, width: int) -> csr_array:
    """Row i holds weights[i] at columns[i]; weights that share a column add up."""
    rows, columns, weights = np.broadcast_arrays(np.arange(len(columns))[:, None], columns, weights)
    return csr_array((weights.ravel(), (rows.ravel(), columns.ravel())), (len(rows), width))


@dataclass(frozen=True)
class Taps:
    """Weights of the neighbours along one axis, centred, with the border replicated."""

    weights: tuple[float, ...]

    def factors(self, size: int) -> tuple[csr_array, csr_array]:
        used = np.flatnonzero(self.weights)
        columns = np.arange(size)[:, None] + used - len(self.weights) // 2
        weights = np.array(self.weights, float)[used]
        return _matrix(columns.clip(0, size - 1), weights, size), eye_array(size, format="csr")


@dataclass(frozen=True)
class WaveletPart:
    """One level's approximation or detail along one axis, rebuilt alone at full size."""

    level: int
    detail: bool = False

    def factors(self, size: int) -> tuple[csr_array, csr_array]:
        """Synthesis and analysis of a decimated transform with symmetric extension."""
        synthesis = analysis = eye_array(size, format="csr")
        low, high, rebuild_low, rebuild_high = np.array(pywt.Wavelet(WAVELET).filter_bank)
        for level in range(1, self.level + 1):
            is_high = self.detail and level == self.level
            taps, rebuild = (high, rebuild_high) if is_high else (low, rebuild_low)
            coarse = (size + len(taps) - 1) // 2
            source = (2 * np.arange(coarse)[:, None] + 1 - np.arange(len(taps))) % (2 * size)
            analysis = _matrix(np.minimum(source, 2 * size - 1 - source), taps, size) @ analysis
            fine = np.arange(size)[:, None]
            used = fine // 2 + np.arange(len(taps) // 2)
            synthesis = synthesis @ _matrix(used, rebuild[fine + len(taps) - 2 - 2 * used], coarse)
            size = coarse
        return synthesis, analysis


Filter = Taps | WaveletPart


class Band(NamedTuple):
    down: Filter
    across: Filter


def filter_matrix(one_axis: Filter, size: int) -> csr_array:
    synthesis, analysis = one_axis.factors(size)
    return synthesis @ analysis


def separable(down: Sequence[float] = (1,), across: Sequence[float] = (1,)) -> Band:
    """The plane weighted by `down` over neighbouring rows, and by `across` over columns."""
    if not all(len(weights) % 2 and any(weights) for weights in (down, across)):
        raise ValueError("a filter needs an odd number of weights, not all zero")
    return Band(Taps(tuple(down)), Taps(tuple(across)))


AMPLITUDE = separable()
