"""A hologram, its sampling, and the distances it is reconstructed at. Lengths are metres."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from holodepth.compute.arrays import Array
from holodepth.compute.device import on_device
from holodepth.errors import InputError

# Hard X-rays to far infrared. The upper ends catch a slip of the unit, such as 532 mm.
WAVELENGTHS = (1e-12, 3e-4)
PITCHES = (1e-11, 9e-4)
MEDIUM_INDICES = (0.5, 5.0)
MAX_DISTANCE = 100.0
MAX_PLANES = 16_384
MIN_SIDE, MAX_SIDE = 8, 16_384
DEFAULT_LAYERS = 251  # prime, so that a simulation's layers never keep step with the planes


def _require_within(name: str, value: float, limits: tuple[float, float], unit: str = " m") -> None:
    low, high = limits
    if not low <= value <= high:
        raise InputError(f"{name} of {value:g}{unit} is not between {low:g} and {high:g}{unit}")


@dataclass(frozen=True)
class Optics:
    """Vacuum wavelength of each colour channel, pixel pitch as (y, x), and the medium's index."""

    wavelengths: tuple[float, ...]
    pitch: tuple[float, float]
    medium_index: float = 1.0

    def checked(self) -> Self:
        for wavelength in self.wavelengths:
            _require_within("a wavelength", wavelength, WAVELENGTHS)
        for pitch in self.pitch:
            _require_within("a pitch", pitch, PITCHES)
        _require_within("a medium index", self.medium_index, MEDIUM_INDICES, unit="")
        return self

    @property
    def wavelengths_in_medium(self) -> tuple[float, ...]:
        return tuple(wavelength / self.medium_index for wavelength in self.wavelengths)

    @property
    def depth_of_focus(self) -> float:
        """pitch² / wavelength: the distance over which a one-pixel detail stays sharp."""
        return math.prod(self.pitch) / float(np.mean(self.wavelengths_in_medium))


@dataclass(frozen=True)
class Planes:
    """The paper's equation 2: `count` equal steps from `z_min`, the last on `z_max`."""

    z_min: float
    z_max: float
    count: int

    def __post_init__(self) -> None:
        _require_within("z-min", self.z_min, (-MAX_DISTANCE, MAX_DISTANCE))
        _require_within("z-max", self.z_max, (-MAX_DISTANCE, MAX_DISTANCE))
        _require_within("a count", self.count, (2, MAX_PLANES), unit=" planes")
        if self.z_min >= self.z_max:
            raise InputError(f"z-min ({self.z_min:g} m) must be below z-max ({self.z_max:g} m)")

    @property
    def step(self) -> float:
        return (self.z_max - self.z_min) / self.count

    @property
    def middle(self) -> float:
        return (self.z_min + self.z_max) / 2

    @property
    def farthest(self) -> float:
        return max(abs(self.z_min), abs(self.z_max))

    def distance(self, index: Array) -> Array:
        """Distance of a plane. Indices start at 0 and may be fractional."""
        return self.z_min + (index + 1.0) * self.step

    def index(self, distance: Array) -> Array:
        return (distance - self.z_min) / self.step - 1.0


@dataclass(frozen=True)
class Hologram:
    """A complex64 field of shape (channels, rows, columns), one channel per wavelength."""

    field: Array
    optics: Optics

    @property
    def shape(self) -> tuple[int, int]:
        return self.field.shape[1], self.field.shape[2]

    @property
    def full_detail_within(self) -> float:
        """Beyond this distance, the aperture resolves less than the pixels could."""
        return min(self.shape) * self.optics.depth_of_focus

    def on(self, device: str) -> Self:
        return replace(self, field=on_device(self.field, device))

    @cached_property
    def rms(self) -> float:
        magnitude = abs(self.field)
        peak = float(magnitude.max()) or 1.0  # dividing first keeps the squares within float32
        return peak * math.sqrt(float(((magnitude / peak) ** 2).mean()))


@dataclass(frozen=True)
class DepthMap:
    """Float32 images of the hologram's shape, the range searched, and whether it was padded.

    `depth` is in metres and `confidence` from 0 to 1. `all_in_focus` is amplitude, with a last
    axis of channels if the hologram has several.
    """

    depth: Array
    confidence: Array
    all_in_focus: Array
    planes: Planes
    padded: bool
