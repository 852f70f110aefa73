"""Tell whether a hologram was computed with wrap-around, as the paper's equation has it.

Padding would cut such a hologram's surfaces off from their rays that came back in at the far edge.
So it is joined to its own far edge twice: as it is, and with the sign of that side turned. Only if
the two sides belong together does the first come into better focus.
"""

import logging
import math
from dataclasses import replace

import numpy as np
from scipy.fft import next_fast_len

from holodepth.compute.arrays import Array, beside, namespace, to_numpy
from holodepth.compute.threads import in_parallel
from holodepth.learned.detail import Detail
from holodepth.learned.planes import MAX_PLANES, facing_forward, working_planes
from holodepth.learned.zero_order import high_passed
from holodepth.optics import Hologram, Planes
from holodepth.propagation import Propagator
from holodepth.volume.reconstruction import Reconstruction

LEAST_FROM_OUTSIDE = 0.03  # of the light; with less, padding loses little
PATCH, SQUARE, CELL = 128, 16, 4  # pixels that get all their rays, are judged, and give a contrast
MOST_PIXELS, MOST_VALUES = 1 << 22, 1 << 30  # of a window, and those × planes
TOLERANCE = 1e-3  # of the volume
SPECKLE, FLATTEST, DIM = 0.19, 3e-4, 0.2  # two variances over the squared mean, and a power
# Standard deviations of the gain in focus. A field that runs on across its seams needs fewer.
SIGNIFICANT, SUGGESTIVE = 3.5, 1.0
BROKEN, SMOOTH = 1.5, 2.2  # times the change between neighbours: at the seams, and 4 pixels apart

log = logging.getLogger("holodepth")


def _has_light_from_outside(hologram: Hologram, planes: Planes) -> bool:
    """Noise and a crop bring some too. Traced too far back, even the scene's own would leave."""
    distance = min(max(hologram.full_detail_within / 2, planes.z_min), planes.middle)
    inside = sum(
        Propagator(field, hologram.optics, channel, planes.farthest).field_at(distance).var()
        for channel, field in enumerate(hologram.field)
    )
    return bool(inside < (1 - LEAST_FROM_OUTSIDE) * sum(field.var() for field in hologram.field))


def _change(field: Array, *pairs: tuple[int, int]) -> float:
    """The mean power of the differences between these rows, and between these columns."""
    sides = field, field.swapaxes(1, 2)
    powers = ((abs(side[:, i] - side[:, j]) ** 2).sum() for side in sides for i, j in pairs)
    return float(sum(powers)) / len(pairs)


def _brightest_seam(field: Array) -> tuple[int, int]:
    """Whether it runs down (0) or across (1), and the brightest place along it."""
    profiles = []
    for edges in field[:, :, [0, -1]], field[:, [0, -1]].swapaxes(1, 2):
        power = (abs(to_numpy(edges)) ** 2).sum(0).min(1)
        profiles.append(np.convolve(power, np.ones(min(PATCH, len(power))), "same"))
    axis = int(profiles[1].max() > profiles[0].max())
    return axis, int(profiles[axis].argmax())


def _joined(field: Array, side: int) -> list[Array]:
    """A window over a seam, as it is and with one side's sign turned."""
    axis, middle = _brightest_seam(field)
    field = field.swapaxes(1, 1 + axis)
    _, length, width = field.shape
    along, across = (
        np.arange(-size // 2, size // 2) for size in np.minimum(side, [length, 2 * width])
    )
    window = field[:, (middle + along) % length][:, :, across % width]
    turned = window * beside(window, np.where(across < 0, -1, 1).astype(np.float32))
    return [one.swapaxes(1, 1 + axis) for one in (window, turned)]


def _pooled(images: Array, side: int) -> Array:
    """The mean of each square of (image, rows, columns)."""
    rows = images.reshape(len(images), -1, side, images.shape[2]).sum(2)
    return sum(rows[..., i::side] for i in range(side)) / side**2


def _calm(amplitude: Array) -> Array:
    """How far below that of speckle each SQUARE's contrast is. The dark counts for little."""
    xp, lifted = namespace(amplitude), amplitude + 0.01
    power = _pooled(lifted, CELL) ** 2
    contrast = abs(_pooled(lifted * lifted, CELL) / power - 1) + FLATTEST
    contrast, power = (_pooled(xp.log(one), SQUARE // CELL) for one in (contrast, power))
    return (math.log(SPECKLE) - contrast) / (1 + DIM * xp.exp(-power))


def _focus(window: Hologram, planes: Planes, rms: float) -> np.ndarray:
    """For each SQUARE: how far its speckle vanishes at some plane, and how high it peaks."""
    xp, (rows, columns) = namespace(window.field), (size // SQUARE for size in window.shape)
    by_batch = []
    for batch in Reconstruction(window, planes, False, TOLERANCE):
        amplitude = batch[:, : rows * SQUARE, : columns * SQUARE] / rms
        peaks = xp.amax(xp.amax(amplitude, 0).reshape(rows, SQUARE, columns, SQUARE), (1, 3))
        by_batch.append(xp.stack([xp.amax(_calm(amplitude), 0), peaks**4]))
    return to_numpy(xp.stack(by_batch)).max(0).astype(np.float64)


def wraps_round(hologram: Hologram, wanted: Planes) -> bool:
    hologram, wanted, _ = facing_forward(hologram, wanted)
    unit = replace(hologram, field=hologram.field / (hologram.rms or 1))
    usual = _change(unit.field, (0, 1), (-1, -2))
    if min(unit.shape) < SQUARE or _change(unit.field, (0, -1)) > BROKEN * usual:
        return False
    if not _has_light_from_outside(unit, wanted):
        return False
    planes = working_planes(wanted, Detail.of(hologram, 0).focal_depth)
    side = next_fast_len(PATCH + math.ceil(planes.farthest / hologram.optics.depth_of_focus))
    pixels = min(side**2, 2 * math.prod(hologram.shape))
    if planes.count == MAX_PLANES or pixels > min(MOST_PIXELS, MOST_VALUES / planes.count):
        return False
    dark = replace(unit, field=high_passed(unit.field))  # two plain sides may match by chance
    windows, rms = [replace(dark, field=one) for one in _joined(dark.field, side)], dark.rms or 1
    at_once = max(MOST_PIXELS // 2 // pixels, 1)
    as_it_is, turned = in_parallel(lambda window: _focus(window, planes, rms), windows, at_once)
    enough = SUGGESTIVE if _change(unit.field, (0, 4), (-1, -5)) > SMOOTH * usual else SIGNIFICANT
    wraps = any(gain.sum() > enough * np.linalg.norm(gain) for gain in as_it_is - turned)
    if wraps:
        log.info("its light wraps round the edges")
    return wraps
