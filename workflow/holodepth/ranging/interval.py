"""The depth interval that the paper sets by hand."""

import functools
import logging
from collections.abc import Callable

import numpy as np

from holodepth.compute.device import on_device
from holodepth.learned.detail import Detail
from holodepth.learned.evidence import CELL
from holodepth.learned.planes import USUAL_STEP
from holodepth.optics import MAX_DISTANCE, Hologram, Planes
from holodepth.ranging.autofocus import best_focus
from holodepth.ranging.survey import NOTHING, SURE, Survey, survey
from holodepth.units import format_length

SLAB_PLANES = 192
MAX_SLABS = 8  # on each side
STRAY_SHARE = 0.002  # of the cells found: fewer than this in a slab, or beyond an end, are mistakes
FEW_SURFACES = 0.05  # of the image: so little may not show the scene's extent
LIKELY = 0.3
BRIGHT = 0.4  # of the highest peak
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
    placed = Hologram(on_device(hologram.field, device), hologram.optics)

    @functools.cache
    def slab(number: int) -> Survey:
        low, high = (focus + (number + end) * SLAB_PLANES * step for end in (-0.5, 0.5))
        low, high = max(low, lowest), min(high, highest)
        return survey(placed, Planes(low, high, count)) if low < high else NOTHING

    sure = _outwards(lambda number: slab(number).surfaces.over(SURE))
    ends = [focus, *_ends(sure)]
    if detail.blurred:  # only a slab without the scene makes up likely surfaces
        ends += _ends(slab(0).surfaces.over(LIKELY), 5 * STRAY_SHARE)
    elif len(sure) * CELL**2 < FEW_SURFACES * hologram.field[0].size:
        least = BRIGHT * (slab(0).peaks.strengths.max(initial=0) or np.inf)
        ends += _ends(_outwards(lambda number: slab(number).peaks.over(least)))
        ends += [focus - SLAB_PLANES * step / 2, focus + SLAB_PLANES * step / 2]
    low, high = min(ends), max(ends)
    margin = max(MARGIN * (high - low), MIN_MARGIN_PLANES * step)
    planes = Planes(float(max(low - margin, lowest)), float(min(high + margin, highest)), count)
    log.info(
        "found the scene between %s and %s",
        format_length(planes.z_min),
        format_length(planes.z_max),
    )
    return planes
