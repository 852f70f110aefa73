"""Small squares of a refocused field. They move along z at a tiny share of the whole one's cost."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from holodepth.compute.arrays import Array, beside, to_numpy
from holodepth.learned.target import Target
from holodepth.propagation import Pixels
from holodepth.propagation.grid import fft2, ifft2
from holodepth.propagation.transfer import axial_frequency, turns

SIDE, FADE = 40, 6  # pixels
STRIDE = 16  # planes, between those at which the whole field is refocused
OFFSETS = np.arange(SIDE) - SIDE // 2
RADII = np.hypot(OFFSETS[:, None], OFFSETS)
_FADING = np.clip((SIDE // 2 - abs(OFFSETS)) / FADE, 0, 1, dtype=np.float32)


class Vignettes(NamedTuple):
    """Each has a middle pixel, a plane, and a square of complex light."""

    y: np.ndarray
    x: np.ndarray
    plane: np.ndarray
    light: np.ndarray

    @classmethod
    def dark(cls, y: np.ndarray, x: np.ndarray, plane: np.ndarray) -> "Vignettes":
        return cls(y, x, plane.astype(float), np.zeros((len(y), SIDE, SIDE), np.complex64))

    def only(self, chosen: np.ndarray | slice) -> "Vignettes":
        return Vignettes(*(part[chosen] for part in self))

    def pixels(self, shape: tuple[int, ...]) -> np.ndarray:
        """Flat indices (vignette, row, column), and -1 outside an image of this shape."""
        y, x = self.y[:, None, None] + OFFSETS[:, None], self.x[:, None, None] + OFFSETS
        inside = (y >= 0) & (y < shape[0]) & (x >= 0) & (x < shape[1])
        return np.where(inside, y * shape[1] + x, -1)

    def centred(self) -> "Vignettes":
        power = abs(self.light) ** 2
        middles = (power.sum(axis) @ OFFSETS / power.sum((1, 2)) for axis in (2, 1))
        down, across = (np.rint(middle).astype(int) for middle in middles)
        rows, columns = ((np.arange(SIDE) + shift[:, None]) % SIDE for shift in (down, across))
        light = self.light[np.arange(len(down))[:, None, None], rows[..., None], columns[:, None]]
        return Vignettes(self.y + down, self.x + across, self.plane, light)


class Lens:
    """Between vignettes and whole fields like the target's."""

    def __init__(self, target: Target) -> None:
        self._like, self._planes, self._padding = target.field, target.planes, target.padding
        self._propagator = target.propagator
        (self._wavelength,), self._pitch = target.optics.wavelengths_in_medium, target.optics.pitch
        frequencies = np.ix_(*(np.fft.fftfreq(SIDE, pitch) for pitch in self._pitch))
        self._fz = axial_frequency(self._wavelength, *frequencies)

    def transfer(self, planes: np.ndarray) -> np.ndarray:
        """What moves a square's spectrum by each of these numbers of planes."""
        phase = turns(self._fz, planes[:, None, None] * self._planes.step, 0.0, np.round)
        angle = 2 * np.pi * phase.astype(np.float32)
        return np.cos(angle) + 1j * np.sin(angle)

    def moved(self, squares: np.ndarray, planes: np.ndarray) -> np.ndarray:
        return ifft2(fft2(squares) * self.transfer(planes))

    def seen(self, vignettes: Vignettes) -> Vignettes:
        """Less the rays that miss the hologram. Nothing corrects those, so they must not count."""
        if not self._padding:
            return vignettes
        spread, shares = self._wavelength * self._planes.distance(vignettes.plane)[:, None], []
        for middle, size, pitch in zip(vignettes[:2], self._like.shape, self._pitch, strict=True):
            landing = middle[:, None] - spread * np.fft.fftfreq(SIDE, pitch) / pitch
            zones = np.minimum(landing, size - 1 - landing) * pitch / (abs(spread) + 1e-30) ** 0.5
            shares.append(np.clip(0.5 + zones, 0, 1, dtype=np.float32))  # an edge's soft shadow
        spectra = fft2(vignettes.light) * shares[0][..., None] * shares[1][:, None]
        return vignettes._replace(light=ifft2(spectra))

    def _by_stop(
        self, vignettes: Vignettes
    ) -> Iterator[tuple[float, Pixels, tuple[np.ndarray, ...], np.ndarray]]:
        """A distance, the pixels needed there, their places in the squares, and which each is."""
        stops = vignettes.plane - _past_stop(vignettes)
        for stop in np.unique(stops.round()):
            (chosen,) = np.nonzero(stops.round() == stop)
            pixels = vignettes.only(chosen).pixels(self._like.shape)
            square, *within = inside = np.nonzero(pixels >= 0)
            flat, which = np.unique(pixels[inside], return_inverse=True)
            at = Pixels.at(*np.unravel_index(flat, self._like.shape))
            yield float(self._planes.distance(stop)), at, (chosen[square], *within), which

    def cut(self, field: Array, vignettes: Vignettes) -> np.ndarray:
        """The squares that `field` refocuses to, where these vignettes are."""
        propagator, squares = self._propagator(field), np.zeros_like(vignettes.light)
        for distance, pixels, places, which in self._by_stop(vignettes):
            squares[places] = to_numpy(propagator.light_at(distance, pixels))[which]
        return self.moved(squares * np.outer(_FADING, _FADING), _past_stop(vignettes))

    def field(self, vignettes: Vignettes) -> Array:
        """The one that refocuses to their light."""
        propagator = self._propagator()
        squares = self.moved(vignettes.light, -_past_stop(vignettes))
        for distance, pixels, places, which in self._by_stop(vignettes):
            light = np.zeros(which.max() + 1, np.complex64)
            np.add.at(light, which, squares[places])
            propagator.add(distance, pixels, beside(self._like, light))
        return propagator.field_at(0.0)


def _past_stop(vignettes: Vignettes) -> np.ndarray:
    return (vignettes.plane + STRIDE / 2) % STRIDE - STRIDE / 2
