"""The depth interval that the paper sets by hand."""

import logging

import numpy as np

from holodepth.compute.device import on_device
from holodepth.learned.detail import Detail
from holodepth.learned.estimate import surface_distances
from holodepth.learned.evidence import CELL
from holodepth.learned.planes import USUAL_STEP
from holodepth.optics import MAX_DISTANCE, Hologram, Planes
from holodepth.ranging.autofocus import best_distance
from holodepth.units import format_length

SLAB_PLANES = 192
MAX_SLABS = 8  # on each side
STRAY_SHARE = 0.002  # of the cells found: fewer than this in a slab, or beyond an end, are mistakes
FEW_SURFACES = 0.05  # of the image: so little may not show the scene's extent
MARGIN = 0.05
MIN_MARGIN_PLANES = 8

log = logging.getLogger("holodepth")


def find_interval(hologram: Hologram, count: int, twin: bool, device: str) -> Planes:
    """Start at the best focus, and go on outwards for as long as surfaces turn up."""
    focus = best_distance(hologram, twin=twin)
    step = USUAL_STEP * Detail.of(hologram, focus).focal_depth
    # An inline hologram has its own fringes at zero, and its twin beyond.
    lowest, highest = (focus / 2, 2 * focus + step) if twin else (-MAX_DISTANCE, MAX_DISTANCE)
    placed = Hologram(on_device(hologram.field, device), hologram.optics)

    def surfaces(slab: int) -> np.ndarray:
        low, high = (focus + (slab + end) * SLAB_PLANES * step for end in (-0.5, 0.5))
        low, high = max(low, lowest), min(high, highest)
        return surface_distances(placed, Planes(low, high, count)) if low < high else np.empty(0)

    found = surfaces(0)
    for side in (-1, 1):
        for slab in range(1, MAX_SLABS + 1):
            more = surfaces(side * slab)
            if len(more) <= STRAY_SHARE * len(found) + 2:
                break
            found = np.append(found, more)

    ends = [focus, *(np.quantile(found, [STRAY_SHARE, 1 - STRAY_SHARE]) if len(found) else [])]
    if len(found) * CELL**2 < FEW_SURFACES * hologram.field[0].size:
        ends += [focus - SLAB_PLANES * step / 2, focus + SLAB_PLANES * step / 2]
        if twin:  # particles, which no plane holds many of
            lowest, highest = lowest / 2, highest * 2
    low, high = min(ends), max(ends)
    margin = max(MARGIN * (high - low), MIN_MARGIN_PLANES * step)
    planes = Planes(float(max(low - margin, lowest)), float(min(high + margin, highest)), count)
    log.info(
        "found the scene between %s and %s",
        format_length(planes.z_min),
        format_length(planes.z_max),
    )
    return planes
