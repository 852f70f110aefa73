"""Many lessons side by side, each refocused to planes of its own, in few tensor operations.

Nothing here waits for a result, so a GPU is kept busy.
"""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.fft import fft2, ifft2

from holodepth.compute.threads import spans
from holodepth.gpu.blend import magnitude
from holodepth.gpu.pointwise import pointwise
from holodepth.gpu.propagation import Waves, parts
from holodepth.learned.peeling import STAGE, Surfaces, slabs_passed
from holodepth.optics import Hologram, Planes
from holodepth.propagation.grid import pad
from holodepth.propagation.transfer import Transfer


def _in_squares(images: Tensor, side: int) -> Tensor:
    """A view of (..., row, column) as (..., square down, square across, row, column)."""
    return images.unflatten(-1, (side, -1)).unflatten(-3, (side, -1)).transpose(-3, -2)


def joined(squares: Tensor) -> Tensor:
    """The reverse of `_in_squares`."""
    return squares.transpose(-3, -2).flatten(-2).flatten(-3, -2)


class Mosaic(NamedTuple):
    """Of square holograms. Every field starts with two axes, for the squares down and across."""

    fields: Tensor  # channel, row, column
    wavelengths: Tensor  # channel
    axes: Tensor  # one for all channels, the four that `Waves` takes, frequency
    distances: Tensor  # plane

    @staticmethod
    def square(hologram: Hologram, planes: Planes, padding: bool) -> tuple[np.ndarray, ...]:
        """One hologram's part of each field."""
        (rows, columns), optics = hologram.shape, hologram.optics
        grid = (2 * rows, 2 * columns) if padding else hologram.shape
        transfer = Transfer(grid, optics.wavelengths_in_medium[0], optics.pitch, hologram.shape)
        return (
            hologram.field,
            np.array(optics.wavelengths_in_medium),
            np.array([[*transfer.frequencies, *transfer.leeway]]),
            planes.distance(np.arange(planes.count)),
        )

    def volume(self, surfaces: Surfaces | None = None) -> Tensor:
        """What `Reconstruction` gives of each hologram, or `Peeled` if there are `surfaces`."""
        (side, _, channels, size, _), grid = self.fields.shape, (self.axes.shape[-1],) * 2
        padded = torch.stack([pad(field, grid) for field in self.fields.flatten(0, 2)])
        spectra = fft2(padded, norm="forward").unflatten(0, self.fields.shape[:3])
        waves = Waves.of(self.wavelengths[..., None, None], *self.axes.unbind(-2))
        distances = self.distances.movedim(-1, 0)[..., None, None, None]

        def light_at(distance: Tensor) -> Tensor:
            return ifft2(waves.moved(spectra, distance), norm="forward")[..., :size, :size]

        def block(middle: float, outline: Tensor) -> None:
            distance = distances[0].lerp(distances[1], middle)
            light = light_at(distance) * _in_squares(outline, side)[:, :, None]
            spectra.sub_(waves.moved(fft2(light, grid, norm="forward"), -distance))

        volume = spectra.real.new_empty(len(distances), side * size, side * size)
        gain, blocked = volume.new_full((), channels**-0.5), 0
        for stage in spans(len(volume), STAGE):
            if surfaces:
                for middle in slabs_passed(stage.start)[blocked:]:
                    block(middle, surfaces.outline(middle))
                    blocked += 1
            light = [part for one in light_at(distances[stage]).unbind(-3) for part in parts(one)]
            pointwise(magnitude, [gain, *light], [_in_squares(volume[stage], side)])
        return volume
