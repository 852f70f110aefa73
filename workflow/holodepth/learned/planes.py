"""The planes that the networks look at, spaced by the detail that a hologram holds."""

import math
from dataclasses import replace

from holodepth.optics import Hologram, Planes

PLANE_BLOCK = 16  # the network's coarsest grid along z

# Plane spacing in depths of focus: what the network gets if it can, and what it was trained on.
USUAL_STEP = 0.75
TRAINED_STEPS = (0.4, 0.95)
MAX_PLANES = 2048


def working_planes(planes: Planes, focal_depth: float) -> Planes:
    """Planes over the user's range, spaced by the depth of focus: one model serves all optics."""
    middle, span = planes.middle, planes.z_max - planes.z_min
    blocks = max(math.ceil(span / (USUAL_STEP * focal_depth * PLANE_BLOCK)), 3)
    count = min(blocks * PLANE_BLOCK, MAX_PLANES)
    span = max(span, count * TRAINED_STEPS[0] * focal_depth)
    return Planes(middle - span / 2, middle + span / 2, count)


def facing_forward(hologram: Hologram, planes: Planes) -> tuple[Hologram, Planes, int]:
    """The networks expect occluders at the lower planes, so a scene at negative z is mirrored."""
    if planes.z_min + planes.z_max >= 0:
        return hologram, planes, 1
    mirrored = replace(hologram, field=hologram.field.conj())
    return mirrored, Planes(-planes.z_max, -planes.z_min, planes.count), -1
