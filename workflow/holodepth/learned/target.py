"""What a sparse scene is fitted to: a hologram's brightest channel, at unit power."""

from dataclasses import replace

from holodepth.compute.arrays import Array, to_numpy
from holodepth.optics import Hologram

ROUNDING = 1e-2
TOLERANCE = 0.1  # of the fields between nodes, in a fit


class Target:
    def __init__(self, hologram: Hologram) -> None:
        fields, optics = hologram.field / hologram.rms, hologram.optics
        powers = to_numpy((abs(fields) ** 2).mean((1, 2)))
        self.channel = int(powers.argmax())
        self.field = fields[self.channel] / float(powers[self.channel]) ** 0.5
        self.optics = replace(optics, wavelengths=(optics.wavelengths[self.channel],))
        self.has_twin = bool(abs(self.field.imag).max() < ROUNDING)
        self._phase_only = bool(abs(abs(self.field) - 1).max() < ROUNDING)

    def less(self, light: Array) -> Array:
        """What is left unexplained, if the scene sent this light to the hologram."""
        if self._phase_only:  # the lost amplitude is taken to be that of the light
            return self.field * abs(light) / (mean_power(light) ** 0.5 or 1) - light
        return self.field - (2 * light.real if self.has_twin else light)


def mean_power(field: Array) -> float:
    return float((abs(field) ** 2).mean())
