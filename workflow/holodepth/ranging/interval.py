"""The depth interval that the paper sets by hand."""

import functools
import logging
from collections.abc import Callable

import numpy as np

from holodepth.compute.device import on_device
from holodepth.learned.coarse import coarsened
from holodepth.learned.detail import Detail
from holodepth.learned.planes import USUAL_STEP
from holodepth.optics import MAX_DISTANCE, Hologram, Planes
from holodepth.ranging.autofocus import best_focus
from holodepth.ranging.survey import LIKELY, NOTHING, SURE, Survey, survey
from holodepth.units import format_length

SLAB_PLANES = 192
MAX_SLABS = 8  # on each side
STRAY_SHARE = 0.002  # of the cells found: fewer than this in a slab, or beyond an end, are mistakes
MARGIN = 0.05
MIN_MARGIN_PLANES = 8

log = logging.getLogger("holodepth")


def _outwards(found_in: Callable[[int], np.ndarray]) -> np.ndarray:
    """The distances in slab 0, and on both sides for as long as more turn up."""
    found = found_in(0)
    for side in (-1, 1):
        for slab in range(1, MAX_SLABS + 1):
            more = found_in(side * slab)
            if len(more) <= STRAY_SHARE * len(found) + 2:
                break
            found = np.append(found, more)
    return found


def _ends(distances: np.ndarray, stray: float = STRAY_SHARE) -> list[float]:
    return np.quantile(distances, [stray, 1 - stray]).tolist() if len(distances) else []


def find_interval(hologram: Hologram, count: int, twin: bool, device: str) -> Planes:
    """Start at the best focus, and go on outwards for as long as the scene does."""
    focus = best_focus(hologram, twin=twin).distance
    detail = Detail.of(hologram, focus)
    step = USUAL_STEP * detail.focal_depth
    # An inline hologram has its own fringes at zero, and its twin beyond.
    lowest, highest = (focus / 8, 4 * focus + step) if twin else (-MAX_DISTANCE, MAX_DISTANCE)
    reach = SLAB_PLANES * step / 2
    coarse = coarsened(hologram, Planes(max(focus - reach, lowest), min(focus + reach, highest), 2))
    placed = Hologram(on_device(coarse.field, device), coarse.optics)

    @functools.cache
    def slab(number: int) -> Survey:
        low, high = (focus + (2 * number + end) * reach for end in (-1, 1))
        low, high = max(low, lowest), min(high, highest)
        return survey(placed, Planes(low, high, count)) if low < high else NOTHING

    ends, middle = [focus], slab(0)
    if not (middle.has_few_surfaces and middle.has_points):  # their blur may pass for a surface
        ends += _ends(_outwards(lambda number: slab(number).surfaces.over(SURE)))
    elif not detail.blurred:
        ends += [focus - reach, focus + reach]
        if bright := middle.bright:
            ends += _ends(_outwards(lambda number: slab(number).peaks.over(bright)))
    if middle.has_few_surfaces or detail.blurred:  # a slab without the scene would make them up
        ends += _ends(middle.surfaces.over(LIKELY), 5 * STRAY_SHARE)
    low, high = min(ends), max(ends)
    margin = max(MARGIN * (high - low), MIN_MARGIN_PLANES * step)
    planes = Planes(float(max(low - margin, lowest)), float(min(high + margin, highest)), count)
    log.info(
        "found the scene between %s and %s",
        format_length(planes.z_min),
        format_length(planes.z_max),
    )
    return planes
