"""How sharp a whole hologram is at each distance.

Nothing is padded. Padding darkens the window's rim as light leaves it, and on a noisy hologram that
would look like a focus far away.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from scipy import ndimage

from holodepth.compute.threads import in_parallel
from holodepth.optics import Hologram
from holodepth.propagation import Propagator

RIM = 0.03  # of each side: left out, and as much again faded in
USUAL, AROUND = 0.9, 9  # a quantile of the fringes' power, over so many pixels
SURROUNDINGS, DIMMEST = 0.25, 0.05  # of each side, and of the mean
PIXELS_AT_ONCE = 20_000_000

Curve = Callable[[np.ndarray], np.ndarray]  # distances → scores, which are highest in focus


def middle_channel(hologram: Hologram) -> Hologram:
    channel, optics = len(hologram.field) // 2, hologram.optics
    optics = replace(optics, wavelengths=(optics.wavelengths[channel],))
    return Hologram(hologram.field[channel][None] / hologram.rms, optics)


def _gradient(image: np.ndarray) -> np.ndarray:
    """Along the two diagonals, as the real and imaginary parts."""
    return image[1:, 1:] - image[:-1, :-1] + 1j * (image[1:, :-1] - image[:-1, 1:])


def _levelled(fringes: np.ndarray) -> np.ndarray:
    """A hot pixel, an aperture's edge or a scale bar would outweigh the scene."""
    power = abs(fringes) ** 2
    local = np.maximum(ndimage.uniform_filter(power, AROUND), power / AROUND)
    usual = np.quantile(local[::2, ::2], USUAL)
    return fringes / np.sqrt(np.maximum(local / usual, 1)) if usual > 1e-12 else fringes


def edges_of(hologram: Hologram, twin: bool) -> Hologram:
    """The hologram of the scene's gradient. With a `twin`, nothing in its own plane is a focus."""
    edges = np.pad(_gradient(hologram.field[0]), (0, 1))
    inwards = (np.minimum(np.arange(size), np.arange(size)[::-1]) / size for size in edges.shape)
    edges *= np.outer(*(np.clip(share / RIM - 1, 0, 1) for share in inwards))
    return replace(hologram, field=(_levelled(edges) if twin else edges)[None])


def _curve(hologram: Hologram, score: Callable[[np.ndarray], float]) -> Curve:
    propagator = Propagator(hologram.field[0], hologram.optics, 0, 0, padding=False)
    inner = tuple(slice(int(2 * RIM * size), size - int(2 * RIM * size)) for size in hologram.shape)

    def at(distance: float) -> float:
        return score(abs(propagator.field_at(distance)[inner]))

    at_once = max(PIXELS_AT_ONCE // hologram.field.size, 1)
    return lambda distances: np.array(in_parallel(at, distances.tolist(), at_once))


def sparsity(edges: Hologram, /) -> Curve:
    """The log of their mean fourth power, which even a few particles raise.

    Each is relative to its surroundings: a far scene that fills the view has a waist half-way.
    """

    def score(size: np.ndarray) -> float:
        around = ndimage.uniform_filter(size, [int(SURROUNDINGS * side) for side in size.shape])
        size /= around + (DIMMEST * size.mean() + 1e-20)
        return np.log(np.square(np.square(size / (size.mean() + 1e-20))).mean() + 1e-20)

    return _curve(edges, score)


def smoothness(hologram: Hologram, /) -> Curve:
    """Of the amplitude."""
    return _curve(hologram, lambda size: 1 / (np.square(abs(_gradient(size))).mean() + 1e-20))
