"""Fit a scene of particles: small, flat shapes of any brightness and phase, each at one distance.

A particle's pixels come into focus together. So once the others' light is taken away, its outline
places it far better than any one pixel's peak does.
"""

import numpy as np
from scipy import ndimage
from scipy.spatial import KDTree
from torch import Tensor

from holodepth.compute.arrays import to_numpy
from holodepth.compute.threads import in_parallel, spans
from holodepth.learned.looks import Looks
from holodepth.learned.outlines import LARGEST, NEIGHBOURS, outlined, sharpest
from holodepth.learned.peaks import peaks_of
from holodepth.learned.target import TOLERANCE, Target, mean_power
from holodepth.learned.vignettes import RADII, Lens, Vignettes
from holodepth.optics import Hologram
from holodepth.volume.reconstruction import Reconstruction

BRIGHT, FAINTEST = 0.3, 0.1  # of the brightest pixel
# The bright pixels are few. Small groups of them hold much of all light, and most of theirs.
MOST_COVER, LEAST_LIGHT, LEAST_GROUPED = 0.05, 0.3, 0.7
GAP = 2  # pixels around each bright one, which join its group
MOST = 2048
ROUNDS, SEARCHES = 8, (1, 2, 4)
APART, CROWD = 7, 20  # pixels between new particles, and between those that share light
FIRST_LEVEL, FALL, LAST_LEVEL = 0.5, 0.6, 0.09  # of its peak, at which a particle is outlined
OVER_NOISE = 3.0
AT_ONCE = 32
STILL, FEW = 0.1, 0.05  # planes, and the share of particles that may still move farther
MOST_LEFT = 0.5  # of the hologram's power
CONFIDENCE = 0.85  # that of a mean error of half a depth of focus


def _looks_like_particles(amplitude: Tensor, aperture: float) -> bool:
    """A point, however much the aperture blurs it, has no outline and does not count."""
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
    resolved = np.bincount(islands)[islands] * min(aperture, 1) ** 2 >= 2
    return count < MOST and power[small & resolved].sum() > enough


def _seeds(plane: np.ndarray, height: np.ndarray, faintest: float) -> Vignettes:
    """At the peaks that stand out, from the brightest."""
    least = max(faintest, BRIGHT * height.max(), 2.5 * np.median(height[::2, ::2]))
    y, x = np.nonzero((height > least) & (height == ndimage.maximum_filter(height, APART)))
    y, x = np.stack([y, x])[:, np.argsort(-height[y, x])[:MOST]]
    return Vignettes.dark(y, x, plane[y, x])


class _Fit:
    def __init__(
        self, looks: Looks, target: Target, plane: np.ndarray, amplitude: np.ndarray
    ) -> None:
        self._looks, self._target = looks, target
        self._lens = Lens(self._target, looks.planes, looks.padding)
        self._faintest = FAINTEST * float(amplitude.max())
        self.particles, self.rest = _seeds(plane, amplitude, self._faintest), self._target.field
        self._ages = np.zeros(len(self.particles.y), int)  # in rounds
        self._since_search = 0

    def search(self) -> None:
        """For more, in the light that is left, unless the last search gave none that lasted."""
        if self._ages.min() > self._since_search:
            return
        self._since_search = 0
        left, looks = Hologram(self.rest[None], self._target.optics), self._looks
        peaks = peaks_of(Reconstruction(left, looks.planes, looks.padding, TOLERANCE))
        plane, height = to_numpy(peaks[:2])
        new = _seeds(plane, height, self._faintest).only(slice(MOST - len(self._ages)))
        self.particles = Vignettes(*map(np.concatenate, zip(self.particles, new, strict=True)))
        self._ages = np.pad(self._ages, (0, len(new.y)))

    def _caution(self, particles: Vignettes) -> np.ndarray:
        """Neighbours and twins take their steps towards the same light, so these are shortened."""
        places = np.c_[particles.y, particles.x]
        crowd = KDTree(places).query_ball_point(places, CROWD, return_length=True)
        return np.divide(2.5, 1.5 + crowd + 0.7 * self._target.has_twin, dtype=np.float32)

    def improve(self) -> bool:
        """Move each to where it is sharpest, and outline it there. False once they are at rest."""
        old, ages, lens = self.particles, self._ages, self._lens
        rest, pixels = lens.cut(self.rest, old), old.pixels(self.rest.shape)
        noise = np.nanmedian(np.where(pixels < 0, np.nan, abs(rest))[:, RADII < 16], 1)
        peak = abs(old.light + rest)[:, RADII < 2].max(1)
        share = np.maximum(FIRST_LEVEL * FALL**ages, LAST_LEVEL)
        level = np.maximum(OVER_NOISE * noise, share * peak, dtype=np.float32)[:, None, None]

        def move(some: slice) -> np.ndarray:
            return sharpest(lens, lens.seen(old.only(some)), rest[some], level[some], ages[some])

        moves = np.concatenate(in_parallel(move, spans(len(rest), AT_ONCE)))
        light, rest = lens.moved(np.stack([old.light, rest]), moves)
        amplitude, plane = abs(light + rest), old.plane + moves
        inside = outlined(amplitude, level, pixels)
        least = np.maximum(self._faintest, 1.5 * OVER_NOISE * noise * (ages > 2))
        kept = (amplitude * inside).max((1, 2)) > least
        kept &= (plane > -2) & (plane < self._looks.planes.count + 1)
        light[kept] += self._caution(old.only(kept))[:, None, None] * rest[kept]
        self.particles = old._replace(plane=plane, light=light * inside).only(kept).centred()
        self._ages, self._since_search = ages[kept] + 1, self._since_search + 1
        self.rest = self._target.less(lens.field(self.particles))
        restless = (abs(moves) > STILL) | (share > LAST_LEVEL / FALL)
        return bool(kept.any() and restless[kept].mean() > FEW)


def find_particles(looks: Looks, settled: Tensor, lit: Hologram | None = None) -> Vignettes | None:
    """From the networks' plane, confidence and amplitude. None, if the scene is something else.

    Give `lit` if the `looks` were at its dark field.
    """
    if not _looks_like_particles(settled[2], looks.detail.aperture):
        return None
    fit = _Fit(looks, Target(looks.hologram, lit), *to_numpy(settled[::2]))
    for number in range(ROUNDS):
        if not len(fit.particles.y):
            return None
        if number in SEARCHES:
            fit.search()
        if not fit.improve():
            break
    small = ~fit.particles.light[:, RADII > LARGEST - 1.5].any(1)
    return fit.particles.only(small) if small.any() and mean_power(fit.rest) < MOST_LEFT else None


def with_particles(settled: Tensor, particles: Vignettes) -> np.ndarray:
    """Plane and confidence, with each particle's within it, and its plane in its faint skirt."""
    plane, confidence, amplitude = result = to_numpy(settled).reshape(3, -1).copy()
    pixels, light = particles.pixels(settled.shape[1:]), abs(particles.light)
    planes = np.broadcast_to(particles.plane[:, None, None], pixels.shape)
    surely_another = (abs(plane[pixels] - planes) > 6) & (confidence[pixels] > 0.5)
    outshone = amplitude[pixels] > np.maximum(light, light.max((1, 2), keepdims=True) / 2)
    inside = (light > 0) & ~(surely_another & outshone)
    skirt = ndimage.binary_dilation(inside, NEIGHBOURS) & (pixels >= 0) & ~surely_another
    for chosen in skirt, inside:
        plane[pixels[chosen]] = planes[chosen]
    confidence[pixels[inside]] = np.maximum(confidence[pixels[inside]], CONFIDENCE)
    return result.reshape(settled.shape)[:2]
