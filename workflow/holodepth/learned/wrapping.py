"""Tell whether a hologram was computed with wrap-around, as the paper's equation has it.

Padding would cut such a hologram's surfaces off from their rays that came back in at the far edge.
So it is joined to its own far edge twice: as it is, and with the sign of that side turned. Only if
the two sides belong together does the first come into better focus.
"""

import functools
import math
from dataclasses import replace

import numpy as np
import torch
from scipy.fft import next_fast_len
from torch import Tensor
from torch.nn.functional import avg_pool2d, max_pool2d

from holodepth.compute.arrays import Array, beside, to_numpy
from holodepth.learned.detail import Detail
from holodepth.learned.evidence import CELL, evidence
from holodepth.learned.looks import TOLERANCE
from holodepth.learned.peaks import Watched
from holodepth.learned.planes import MAX_PLANES, working_planes
from holodepth.learned.target import mean_power
from holodepth.learned.zero_order import dark_field
from holodepth.optics import Hologram, Planes
from holodepth.volume.reconstruction import Reconstruction

LEAST_FROM_OUTSIDE = 0.03  # of the light; with less, padding loses little
PATCH, SQUARE = 128, 16  # pixels that get all their rays, and that are judged together
MOST_VALUES = 1 << 30  # pixels × planes
# Standard deviations of the gain in focus. A field that runs on across its seams needs fewer.
SIGNIFICANT, SUGGESTIVE = 3.5, 1.0
BROKEN, SMOOTH = 1.5, 2.2  # times the change between neighbours: at the seams, and 4 pixels apart


def _variance(field: Array) -> float:
    return mean_power(field - field.mean())


def _has_light_from_outside(hologram: Hologram, planes: Planes) -> bool:
    """Noise and a crop bring some too. Traced too far back, even the scene's own would leave."""
    far_enough = min(hologram.shape) * hologram.optics.depth_of_focus / 2
    distance = min(max(far_enough, planes.z_min), planes.middle)
    volume = Reconstruction(hologram, planes)
    inside = sum(_variance(channel.field_at(distance)) for channel in volume.channels)
    return inside < (1 - LEAST_FROM_OUTSIDE) * sum(map(_variance, hologram.field / volume.scale))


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


def _calm(features: Tensor) -> Tensor:
    brightness, contrast = avg_pool2d(features[:, :2], SQUARE // CELL).unbind(1)
    return ((0.5 - contrast) * (2.6 * brightness).sigmoid()).amax(0)  # the dark counts for little


def _focus(window: Hologram, planes: Planes, rms: float) -> tuple[Tensor, Tensor]:
    """For each SQUARE: how far its speckle vanishes at some plane, and how high it peaks."""
    watched = Watched(Reconstruction(window, planes, False, TOLERANCE))
    calm = functools.reduce(torch.maximum, map(_calm, evidence(watched, rms)))
    return calm, max_pool2d(watched.peaks(rms)[1:2], SQUARE, ceil_mode=True) ** 4


def wraps_round(hologram: Hologram, wanted: Planes) -> bool:
    field = hologram.field / (hologram.rms or 1)
    usual = _change(field, (0, 1), (-1, -2))
    if _change(field, (0, -1)) > BROKEN * usual or not _has_light_from_outside(hologram, wanted):
        return False
    planes = working_planes(wanted, Detail.of(hologram, 0).focal_depth)
    side = next_fast_len(PATCH + math.ceil(planes.farthest / hologram.optics.depth_of_focus))
    pixels = min(side**2, 2 * math.prod(hologram.shape))
    if planes.count == MAX_PLANES or pixels * planes.count > MOST_VALUES:
        return False
    dark = dark_field(hologram)  # two plain sides may match by chance
    as_it_is, turned = (
        _focus(replace(dark, field=window), planes, dark.rms or 1)
        for window in _joined(dark.field, side)
    )
    gains = map(torch.sub, as_it_is, turned)
    enough = SUGGESTIVE if _change(field, (0, 4), (-1, -5)) > SMOOTH * usual else SIGNIFICANT
    return any(gain.sum() > enough * gain.norm() for gain in gains)
