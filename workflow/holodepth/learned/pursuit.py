"""Coordinate descent on point sources: each in turn moves to where it explains the most light."""

from typing import NamedTuple

import numba
import numpy as np

from holodepth.propagation.transfer import axial_frequency

REACH, DEPTH = 5, 12  # pixels and planes, within which a move is felt at once
FINE = 16  # places from one plane to the next
CAUTION = 1.25  # shortens every step, as far sources take theirs towards the same light
LOOSE = 16.0  # planes², beyond which a longer move costs little more
# A source this much fainter than one so many pixels away would only make up for its defocus.
OUTSHONE, BESIDE = 0.3, 2


class Sources(NamedTuple):
    """At most one a pixel, in the order that they take their turns."""

    y: np.ndarray
    x: np.ndarray
    expected: np.ndarray  # plane
    plane: np.ndarray
    amplitude: np.ndarray  # complex, and zero where there is no source


def response(
    wavelength: float, pitch: tuple[float, float], step: float, carrier: float
) -> np.ndarray:
    """A source's light by (rows away, columns away, FINE places on, planes from -DEPTH).

    It fades towards the ends of its reach. Cut off sharply, it would make the descent diverge.
    """
    cycles, pixels = (np.arange(32) + 0.5) / 64, np.arange(REACH + 1)[:, None]
    fz = axial_frequency(wavelength, cycles[:, None] / pitch[0], cycles / pitch[1])
    planes = np.arange(-DEPTH, DEPTH + 1) + np.arange(FINE)[:, None] / FINE
    across = (
        np.cos(2 * np.pi * pixels * cycles) * np.exp(-1.5 * (pixels / REACH) ** 2) / len(cycles)
    )
    turns = (fz - carrier)[..., None, None] * planes * step
    along = np.exp(2j * np.pi * turns - 0.7 * (planes / DEPTH) ** 2)
    light = np.einsum("ya,xb,abfz->yxfz", across, across, along, optimize=True)
    light[0, 0] *= CAUTION
    return light.astype(np.complex64, order="C")


@numba.njit(nogil=True, cache=True, fastmath=True)
def _between(values: np.ndarray, plane: float) -> np.ndarray:
    """By a parabola through the three nearest planes, which lie along the first axis."""
    k = min(max(int(plane + 0.5), 1), len(values) - 2)
    behind, here, ahead, shift = values[k - 1], values[k], values[k + 1], np.float32(plane - k)
    return here + shift / 2 * (ahead - behind + shift * (ahead + behind - here - here))


@numba.njit(nogil=True, cache=True, fastmath=True)
def spread(sources: Sources, weights: np.ndarray) -> np.ndarray:
    """Each source's light, shared among nodes that have these `weights` (plane, node)."""
    light = np.zeros((len(sources.plane), weights.shape[1]), np.complex64)
    for i, amplitude in enumerate(sources.amplitude):
        if amplitude:
            light[i] = amplitude * _between(weights, sources.plane[i])
    return light


@numba.njit(nogil=True, cache=True, fastmath=True)
def _shine(
    sources: Sources, i: int, sign: int, numbers: np.ndarray, light: np.ndarray, left: np.ndarray
) -> None:
    place, amplitude = int(sources.plane[i] * FINE + 0.5), np.complex64(sign * sources.amplitude[i])
    first = max(place // FINE - DEPTH + 1, 0)
    start, fine = divmod((first + DEPTH) * FINE - place, FINE)
    # Unsigned, or Numba would check every index for counting from the end.
    count = np.uint64(min(place // FINE + DEPTH + 1, left.shape[1]) - first)
    plane, offset = np.uint64(first), np.uint64(start)
    for dy in range(2 * REACH + 1):
        for dx in range(2 * REACH + 1):
            j = numbers[sources.y[i] + dy, sources.x[i] + dx]
            if j >= 0:
                down, across = abs(dy - REACH), abs(dx - REACH)
                for k in range(count):
                    left[j, plane + k] += amplitude * light[down, across, fine, offset + k]


@numba.njit(nogil=True, cache=True, fastmath=True)
def _brightest_beside(sources: Sources, i: int, numbers: np.ndarray) -> float:
    power = 0.0
    for dy in range(REACH - BESIDE, REACH + BESIDE + 1):
        for dx in range(REACH - BESIDE, REACH + BESIDE + 1):
            j = numbers[sources.y[i] + dy, sources.x[i] + dx]
            if j >= 0 and j != i:
                power = max(power, sources.amplitude[j].real ** 2 + sources.amplitude[j].imag ** 2)
    return power**0.5


@numba.njit(nogil=True, cache=True, fastmath=True)
def sweep(
    sources: Sources,
    stiffness: np.ndarray,
    faintest: np.ndarray,
    numbers: np.ndarray,
    light: np.ndarray,
    left: np.ndarray,
) -> None:
    """Give each source a turn, and keep `left` (source, plane), the unexplained light, up to date.

    `stiffness` is the power that a move of one plane from the expected one must gain. `numbers` is
    an image of each pixel's source or -1, with a border of REACH. `light` is the `response`.
    """
    gains = np.empty(left.shape[1], np.float32)
    for i, profile in enumerate(left):
        if sources.amplitude[i]:
            _shine(sources, i, 1, numbers, light, left)
        for k in range(len(gains)):
            moved = np.float32(k - sources.expected[i]) ** 2
            cost = stiffness[i] * moved / (np.float32(1) + moved / np.float32(LOOSE))
            gains[k] = profile[k].real ** 2 + profile[k].imag ** 2 - cost
        k = int(np.argmax(gains[1:-1])) + 1
        before, most, after = gains[k - 1 : k + 2]
        shift = min(max((after - before) / (2 * (2 * most - before - after) + 1e-9), -0.5), 0.5)
        found = _between(profile, k + shift)
        sources.plane[i] = k + shift
        least = max(faintest[i], OUTSHONE * _brightest_beside(sources, i, numbers))
        sources.amplitude[i] = found / CAUTION if abs(found) > least else 0
        if sources.amplitude[i]:
            _shine(sources, i, -1, numbers, light, left)
