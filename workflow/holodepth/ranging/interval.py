"""The depth interval that the paper sets by hand."""

import functools
import logging
from collections.abc import Callable

import numpy as np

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
WELL_INSIDE = 0.6  # of the first slab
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


def _scene_ends(
    slab: Callable[[int], Survey], focus: float, reach: float, blurred: bool
) -> list[float]:
    """Distances that the range must hold. Slab 0 goes `reach` each way from `focus`."""
    middle, ends = slab(0), [focus]
    if middle.has_few_surfaces or blurred:  # a slab without the scene would make likely ones up
        ends += _ends(middle.surfaces.over(LIKELY), 5 * STRAY_SHARE)
    points = middle.has_few_surfaces and middle.has_points
    if blurred and (points or max(abs(end - focus) for end in ends) < WELL_INSIDE * reach):
        return ends + _ends(middle.surfaces.over(SURE))  # farther blur may pass for a surface
    if not points:
        return ends + _ends(_outwards(lambda number: slab(number).surfaces.over(SURE)))
    if bright := middle.bright:
        ends += _ends(_outwards(lambda number: slab(number).peaks.over(bright)))
    return [*ends, focus - reach, focus + reach]


def find_interval(hologram: Hologram, count: int, twin: bool, device: str) -> Planes:
    """Start at the best focus, and go on outwards for as long as the scene does."""
    focus = best_focus(hologram, twin=twin).distance
    detail = Detail.of(hologram, focus)
    step = USUAL_STEP * detail.focal_depth
    # An inline hologram has its own fringes at zero, and its twin beyond.
    lowest, highest = (focus / 8, 4 * focus + step) if twin else (-MAX_DISTANCE, MAX_DISTANCE)
    reach = SLAB_PLANES * step / 2
    middle = Planes(max(focus - reach, lowest), min(focus + reach, highest), count)
    placed = coarsened(hologram, middle).on(device)

    @functools.cache
    def slab(number: int) -> Survey:
        low, high = (focus + (2 * number + end) * reach for end in (-1, 1))
        low, high = max(low, lowest), min(high, highest)
        return survey(placed, Planes(low, high, count)) if low < high else NOTHING

    ends = _scene_ends(slab, focus, reach, detail.blurred)
    low, high = min(ends), max(ends)
    margin = max(MARGIN * (high - low), MIN_MARGIN_PLANES * step)
    planes = Planes(float(max(low - margin, lowest)), float(min(high + margin, highest)), count)
    log.info(
        "found the scene between %s and %s",
        format_length(planes.z_min),
        format_length(planes.z_max),
    )
    return planes
