"""Where a particle is sharpest, and which pixels are its own there."""

import numpy as np
from scipy import ndimage

from holodepth.learned.vignettes import RADII, SIDE, Lens, Vignettes
from holodepth.propagation.grid import fft2, ifft2

LARGEST = 11  # radius, in pixels
# Sharpness counts within a margin of the radius. It grows as the neighbours' light is taken away.
NEW_RADIUS, MARGIN, GROWTH = 3.0, 3.5, 0.6
WIDE, NARROW = [(3.0, 8)], [(1.0, 2), (0.25, 2)]  # planes a step, and steps each way
YOUNG = 2  # rounds with a WIDE search: a disc is brightest far from its own plane
BRIGHTNESS = 0.5  # its weight, beside that of the edges
NEIGHBOURS = np.pad(np.ones((1, 3, 3), bool), ((1, 1), (0, 0), (0, 0)))  # within one square
_MIDDLE = slice(SIDE // 2 - LARGEST + 1, SIDE // 2 + LARGEST)


def _sharpness(squares: np.ndarray, level: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """The power of what exceeds `level`, which is greatest where it fills the fewest pixels."""
    light = squares[:, _MIDDLE, _MIDDLE]
    here = light[:, :-1, :-1]
    down, across = abs(light[:, 1:, :-1] - here), abs(light[:, :-1, 1:] - here)
    power = (down**2 + across**2 + BRIGHTNESS * abs(here) ** 2) / level**2
    return ((power - np.log1p(power)) * weight).sum((1, 2))


def _weight(light: np.ndarray, ages: np.ndarray) -> np.ndarray:
    power = abs(light) ** 2
    radius = np.sqrt(2 * (power * RADII**2).sum((1, 2)) / (power.sum((1, 2)) + 1e-30))
    reach = np.where(ages > 0, radius, NEW_RADIUS) + MARGIN + GROWTH * ages
    radii = RADII[_MIDDLE, _MIDDLE][:-1, :-1]
    return np.exp(-((radii / reach[:, None, None]) ** 4), dtype=np.float32)


def sharpest(
    lens: Lens, particles: Vignettes, rest: np.ndarray, level: np.ndarray, ages: np.ndarray
) -> np.ndarray:
    """How many planes farther on each particle lies, given the `rest` of its square's light."""
    spectra, weight = fft2(particles.light + rest), _weight(particles.light, ages)
    moves = np.zeros(len(rest))
    for step, most in WIDE + NARROW if ages.min() < YOUNG else NARROW:
        tried, start = step * np.arange(-most, most + 1), spectra * lens.transfer(moves)
        views = (ifft2(start * transfer) for transfer in lens.transfer(tried))
        found = np.array([_sharpness(view, level, weight) for view in views])
        best = found.argmax(0).clip(1, len(tried) - 2)
        before, top, after = np.take_along_axis(found, best + np.c_[-1:2], 0)
        between = (after - before) / (2 * np.maximum(2 * top - before - after, 1e-9))
        moves += tried[best] + step * between.clip(-1, 1)
    return moves


def outlined(amplitude: np.ndarray, level: np.ndarray, pixels: np.ndarray) -> np.ndarray:
    """The pixels above `level` that join each square's middle. The stronger gets a shared one."""
    labels, _ = ndimage.label((amplitude > level) & (pixels >= 0) & (RADII <= LARGEST), NEIGHBOURS)
    core = RADII <= 2.5
    middle = np.take_along_axis(labels[:, core], amplitude[:, core].argmax(1)[:, None], 1)
    wanted = (labels == middle[..., None]) & (labels > 0)
    power = amplitude**2 * wanted
    rank = (power - level**2 * wanted).sum((1, 2)).argsort().argsort()
    claims = rank[wanted.nonzero()[0]]
    claimed, which = np.unique(pixels[wanted], return_inverse=True)
    winner, won = np.zeros_like(claimed), wanted.copy()
    np.maximum.at(winner, which, claims)
    won[wanted] = winner[which] == claims
    # One that lost most of its light was a second view of the winner.
    return won & ((power * won).sum((1, 2)) > power.sum((1, 2)) / 2)[:, None, None]
