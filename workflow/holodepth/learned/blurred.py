"""The look at a blurred hologram, in which much never comes into focus.

Its scorer is also told where each plane lies in the user's range: a plain area that fills the view
is more often the back of a scene than its front.
"""

from collections.abc import Iterator

import torch
from torch import Tensor

from holodepth.learned.evidence import evidence, extended
from holodepth.learned.planes import Detail
from holodepth.optics import Hologram, Planes
from holodepth.volume.reconstruction import Reconstruction

BLURRED_FROM = 1.5  # times the depth of focus that the pixels allow
SMOOTH_FROM = 5.0  # kurtosis. A smooth phase narrows the spectrum too, but its edges stay sharp.


def is_smooth(hologram: Hologram) -> bool:
    return Detail.of(hologram, 0).kurtosis >= SMOOTH_FROM


def is_blurred(hologram: Hologram, planes: Planes) -> bool:
    spectral, aperture, kurtosis = Detail.of(hologram, (planes.z_min + planes.z_max) / 2)
    finest = min(aperture, spectral) if kurtosis < SMOOTH_FROM else aperture
    return finest < BLURRED_FROM**-0.5


def ranged_evidence(volume: Reconstruction, rms: float, wanted: Planes) -> Iterator[Tensor]:
    """The evidence, how far back in the range each plane is, and how far outside it."""
    distances = volume.planes.distance(torch.arange(volume.planes.count, dtype=torch.float64))
    place = (2 * distances - wanted.z_min - wanted.z_max) / (wanted.z_max - wanted.z_min)
    inside = place.clamp(-1, 1)
    marks = torch.stack([2 * inside, (10 * (place - inside).abs()).clamp(max=2)], 1)
    for features in evidence(volume, rms):
        here, marks = marks[: len(features), :, None, None], marks[len(features) :]
        yield extended(features, *here.to(features).unbind(1))
