"""Take particles out of a hologram, round by round, until little of its light is left."""

import numpy as np
from scipy import ndimage

from holodepth.compute.arrays import to_numpy
from holodepth.compute.threads import in_parallel, spans
from holodepth.learned.outlines import YOUNG, outlined, sharpest
from holodepth.learned.peaks import peaks_of
from holodepth.learned.target import TOLERANCE, Target, mean_power
from holodepth.learned.vignettes import RADII, Lens, Vignettes
from holodepth.optics import Hologram
from holodepth.volume.reconstruction import Reconstruction

MOST, AT_ONCE = 2048, 32  # particles
ROUNDS, SEARCHES = 8, (1, 2, 4)
BRIGHT, FAINTEST = 0.3, 0.1  # of the brightest pixel
APART, CROWD = 7, 20  # pixels between new particles, and between those that share light
FIRST_LEVEL, FALL, LAST_LEVEL = 0.5, 0.6, 0.09  # of its peak, at which a particle is outlined
OVER_MEDIAN, OVER_NOISE, SURELY_OVER_NOISE = 2.5, 3.0, 4.5
STILL, FEW = 0.1, 0.05  # planes, and the share of particles that may still move farther


def _seeds(plane: np.ndarray, height: np.ndarray, faintest: float) -> Vignettes:
    """At the peaks that stand out, from the brightest."""
    least = max(faintest, BRIGHT * height.max(), OVER_MEDIAN * np.median(height[::2, ::2]))
    y, x = np.nonzero((height > least) & (height == ndimage.maximum_filter(height, APART)))
    y, x = np.stack([y, x])[:, np.argsort(-height[y, x])[:MOST]]
    return Vignettes.dark(y, x, plane[y, x])


class _Fit:
    def __init__(self, target: Target, plane: np.ndarray, amplitude: np.ndarray) -> None:
        self._target, self._lens = target, Lens(target)
        self._faintest = FAINTEST * float(amplitude.max())
        self.particles, self.rest = _seeds(plane, amplitude, self._faintest), self._target.field
        self._ages = np.zeros(len(self.particles.y), int)  # in rounds
        self._since_search = 0

    def search(self) -> None:
        """For more, in the light that is left, unless the last search gave none that lasted."""
        if self._ages.min() > self._since_search:
            return
        self._since_search = 0
        left, target = Hologram(self.rest[None], self._target.optics), self._target
        peaks = peaks_of(Reconstruction(left, target.planes, target.padding, TOLERANCE))
        plane, height = to_numpy(peaks[:2])
        new = _seeds(plane, height, self._faintest).only(slice(MOST - len(self._ages)))
        self.particles = Vignettes(*map(np.concatenate, zip(self.particles, new, strict=True)))
        self._ages = np.pad(self._ages, (0, len(new.y)))

    def _caution(self, particles: Vignettes) -> np.ndarray:
        """Neighbours and twins take their steps towards the same light, so these are shortened."""
        places = (particles.y + 1j * particles.x).astype(np.complex64)
        others = np.count_nonzero(abs(places - places[:, None]) <= CROWD, 1) - 1
        return 1 / (1 + 0.4 * others.astype(np.float32) + 0.28 * self._target.has_twin)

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
        least = np.maximum(self._faintest, SURELY_OVER_NOISE * noise * (ages > YOUNG))
        kept = (amplitude * inside).max((1, 2)) > least
        kept &= (plane > -2) & (plane < self._target.planes.count + 1)
        light[kept] += self._caution(old.only(kept))[:, None, None] * rest[kept]
        self.particles = old._replace(plane=plane, light=light * inside).only(kept).centred()
        self._ages, self._since_search = ages[kept] + 1, self._since_search + 1
        self.rest = self._target.less(lens.field(self.particles))
        restless = (abs(moves) > STILL) | (share > LAST_LEVEL / FALL)
        return bool(kept.any() and restless[kept].mean() > FEW)


def fit_particles(
    target: Target, plane: np.ndarray, amplitude: np.ndarray
) -> tuple[Vignettes, float]:
    """From each pixel's plane and its amplitude there. Also the share of the power that is left."""
    fit = _Fit(target, plane, amplitude)
    for number in range(ROUNDS if len(fit.particles.y) else 0):
        if number in SEARCHES:
            fit.search()
        if not fit.improve():
            break
    return fit.particles, mean_power(fit.rest)
