"""Solid textures: reflected amplitude as a function of points (n, 3) in the scene."""

from collections.abc import Callable

import numpy as np
from scipy import ndimage

Material = Callable[[np.ndarray], np.ndarray]

_LATTICE = np.random.default_rng(2023).uniform(-1, 1, (32, 32, 32)).astype(np.float32)


def _noise(points: np.ndarray) -> np.ndarray:
    return ndimage.map_coordinates(_LATTICE, points.T, order=1, mode="grid-wrap")


def flat(level: float) -> Material:
    return lambda points: np.full(len(points), level)


def speckled(level: float, contrast: float, per_unit: float) -> Material:
    return lambda points: level * (1 + contrast * _noise(points * per_unit))


def wood(level: float, contrast: float, rings_per_unit: float) -> Material:
    def grain(points: np.ndarray) -> np.ndarray:
        across = points[:, 1] + 0.6 * points[:, 2] + 0.05 * _noise(points * (1.5, 7, 7))
        return level * (1 + contrast * np.sin(2 * np.pi * rings_per_unit * across))

    return grain


def chequered(dark: float, light: float, square: float) -> Material:
    return lambda points: np.where(np.floor(points[:, :2] / square).sum(1) % 2, dark, light)


def ruled(paper: float, ink: float, spacing: float) -> Material:
    return lambda points: np.where(points[:, 2] / spacing % 1 < 0.25, ink, paper)
