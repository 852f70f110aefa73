"""From a fused plane index to a result in metres, with its confidence and image."""

from collections.abc import Sequence

import numpy as np

from holodepth.fusion.median import agreement
from holodepth.optics import DepthMap, Hologram, Planes
from holodepth.volume.reconstruction import Reconstruction
from holodepth.volume.sampling import all_in_focus


def finish(
    index: np.ndarray, maps: Sequence[np.ndarray], hologram: Hologram, planes: Planes, padding: bool
) -> DepthMap:
    """`maps` are the arg-min and arg-max maps whose agreement is the confidence."""
    depth = planes.distance(index.astype(np.float32))
    image = all_in_focus(Reconstruction(hologram, planes, padding), index)
    return DepthMap(depth, agreement(maps, index, planes.count), image, planes, padding)
