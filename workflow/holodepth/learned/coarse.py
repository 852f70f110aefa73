"""Read a hologram with larger pixels, if its aperture or its spectrum holds nothing finer.

That is several times as fast, leaves out most noise, and is more like what the networks know.
"""

from dataclasses import replace

import numpy as np
from scipy import ndimage

from holodepth.hologram.resample import resampled
from holodepth.learned.detail import Detail, aperture
from holodepth.optics import DepthMap, Hologram, Planes

# Shares of the new pixels' finest detail that the aperture may resolve.
AT_THE_MIDDLE, AT_THE_FRONT = 0.25, 0.7
SMOOTH_BAND = 0.65  # the share that a smooth field's spectrum may fill; speckle's is AT_THE_MIDDLE
WORTHWHILE = 1.5  # times as large
LEAST_SIDE = 96


def coarsened(hologram: Hologram, planes: Planes, padding: bool = True) -> Hologram:
    """The same hologram, unless it is very far from these planes or as narrow as a sideband."""
    detail = Detail.of(hologram, planes.middle)
    by_band = (SMOOTH_BAND if detail.smooth else AT_THE_MIDDLE) / detail.band
    front = max(planes.z_min, -planes.z_max, 0)
    by_aperture = min(AT_THE_MIDDLE / detail.aperture, AT_THE_FRONT / aperture(hologram, front))
    factor = min(max(by_band, by_aperture * padding), min(hologram.shape) / LEAST_SIDE)
    if factor < WORTHWHILE:
        return hologram
    return resampled(hologram, tuple(round(size / factor) | 1 for size in hologram.shape))


def enlarged(result: DepthMap, shape: tuple[int, int]) -> DepthMap:
    """To the shape before it was `coarsened`. Depths are not blended across an edge."""
    if result.depth.shape == shape:
        return result

    def stretched(image: np.ndarray, order: int) -> np.ndarray:
        size = (*shape, *image.shape[2:])
        scale = np.diag(np.divide(image.shape, size))
        return ndimage.affine_transform(image, scale, 0, size, order=order, mode="nearest")

    depth, confidence = stretched(result.depth, 0), stretched(result.confidence, 0)
    image = stretched(result.all_in_focus, 1)
    return replace(result, depth=depth, confidence=confidence, all_in_focus=image)
