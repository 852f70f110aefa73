"""Fit a scene of particles: small, flat shapes of any brightness and phase, each at one distance.

A particle's pixels come into focus together. So once the others' light is taken away, its outline
places it far better than any one pixel's peak does.
"""

import numpy as np
from scipy import ndimage
from torch import Tensor

from holodepth.compute.arrays import to_numpy
from holodepth.learned.looks import Looks
from holodepth.learned.outlines import LARGEST, NEIGHBOURS
from holodepth.learned.particle_fit import BRIGHT, MOST, fit_particles
from holodepth.learned.target import Target
from holodepth.learned.vignettes import RADII, Vignettes
from holodepth.optics import Hologram

# The bright pixels are few. Small groups of them hold much of all light, and most of theirs.
MOST_COVER, LEAST_LIGHT, LEAST_GROUPED = 0.05, 0.3, 0.7
GAP = 2  # pixels around each bright one, which join its group
MOST_LEFT = 0.5  # of the hologram's power, after the fit
ANOTHER_SURFACE = 6  # planes away
CONFIDENCE = 0.85  # that of a mean error of half a depth of focus


def _looks_like_particles(amplitude: Tensor, finest: float) -> bool:
    """A point, however blurred by aperture or band limit, has no outline and does not count."""
    bright, pixels = amplitude > BRIGHT * amplitude.max(), amplitude.numel()
    if bright.count_nonzero() > MOST_COVER * pixels:
        return False
    power = to_numpy(amplitude[bright].square())
    enough = max(LEAST_LIGHT * pixels, LEAST_GROUPED * power.sum())
    if power.sum() < enough:
        return False
    mask = to_numpy(bright)
    islands = ndimage.label(mask, NEIGHBOURS[1])[0][mask]
    groups, count = ndimage.label(ndimage.maximum_filter(mask, 2 * GAP + 1))
    widths = np.array([max(groups[box].shape) for box in ndimage.find_objects(groups)])
    small = widths[groups[mask] - 1] <= 2 * (LARGEST + GAP)
    resolved = np.bincount(islands)[islands] * min(finest, 1) ** 2 >= 2
    return count < MOST and power[small & resolved].sum() > enough


def find_particles(looks: Looks, settled: Tensor, lit: Hologram | None = None) -> Vignettes | None:
    """From the networks' plane, confidence and amplitude. None, if the scene is something else.

    Give `lit` if the `looks` were at its dark field.
    """
    if not _looks_like_particles(settled[2], min(looks.detail.aperture, looks.detail.band)):
        return None
    particles, left = fit_particles(Target(looks, lit), *to_numpy(settled[::2]))
    small = ~particles.light[:, RADII > LARGEST - 1.5].any(1)
    return particles.only(small) if small.any() and left < MOST_LEFT else None


def with_particles(settled: Tensor, particles: Vignettes) -> np.ndarray:
    """Plane and confidence, with each particle's within it, and its plane in its faint skirt."""
    plane, confidence, amplitude = result = to_numpy(settled).reshape(3, -1).copy()
    pixels, light = particles.pixels(settled.shape[1:]), abs(particles.light)
    planes = np.broadcast_to(particles.plane[:, None, None], pixels.shape)
    surely_another = (abs(plane[pixels] - planes) > ANOTHER_SURFACE) & (confidence[pixels] > 0.5)
    outshone = amplitude[pixels] > np.maximum(light, light.max((1, 2), keepdims=True) / 2)
    inside = (light > 0) & ~(surely_another & outshone)
    skirt = ndimage.binary_dilation(inside, NEIGHBOURS) & (pixels >= 0) & ~surely_another
    for chosen in skirt, inside:
        plane[pixels[chosen]] = planes[chosen]
    confidence[pixels[inside]] = np.maximum(confidence[pixels[inside]], CONFIDENCE)
    return result.reshape(settled.shape)[:2]
