"""What a sparse scene is fitted to: a hologram's brightest channel, at unit power."""

from dataclasses import replace

from holodepth.compute.arrays import Array, namespace, to_numpy
from holodepth.learned.looks import Looks
from holodepth.learned.zero_order import without_beam
from holodepth.optics import Hologram
from holodepth.propagation import Propagator

ROUNDING = 1e-2
TOLERANCE = 0.1  # of the fields between nodes, in a fit


def mean_power(field: Array) -> float:
    return float((abs(field) ** 2).mean())


class Target:
    """Given `lit`, the `looks` were at that one's `dark_field`."""

    def __init__(self, looks: Looks, lit: Hologram | None = None) -> None:
        hologram, self.planes, self.padding = looks.hologram, looks.planes, looks.padding
        fields, optics = hologram.field / hologram.rms, hologram.optics
        powers = to_numpy((abs(fields) ** 2).mean((1, 2)))
        self.channel, level = int(powers.argmax()), float(powers.max()) ** 0.5
        self.field = fields[self.channel] / level
        self.optics = replace(optics, wavelengths=(optics.wavelengths[self.channel],))
        self.has_twin = bool(abs(self.field.imag).max() < ROUNDING)
        self._phase_only = bool(abs(abs(self.field) - 1).max() < ROUNDING)
        self._beam: Array = None
        if lit and self.has_twin:
            self._beam = lit.field[self.channel] / (lit.rms * hologram.rms * level) - self.field

    def propagator(self, field: Array = None) -> Propagator:
        """Of a field like this one, or else of darkness."""
        field = namespace(self.field).zeros_like(self.field) if field is None else field
        return Propagator(field, self.optics, 0, self.planes.farthest, self.padding)

    def less(self, light: Array) -> Array:
        """What is left unexplained, if the scene sent this light. A twin takes half of it."""
        if self._beam is not None:
            return self.field - without_beam(abs(self._beam + 2 * light))
        if self._phase_only:  # the lost amplitude is taken to be that of the light
            return self.field * abs(light) / (mean_power(light) ** 0.5 or 1) - light
        return self.field - (2 * light.real if self.has_twin else light)
