"""The look at a blurred hologram, in which much never comes into focus.

Its scorer is also told where each plane lies in the user's range: a plain area that fills the view
is more often the back of a scene than its front.
"""

from collections.abc import Iterator

import torch
from torch import Tensor

from holodepth.learned.evidence import evidence, extended
from holodepth.optics import Planes
from holodepth.volume.reconstruction import Reconstruction


def ranged_evidence(volume: Reconstruction, rms: float, wanted: Planes) -> Iterator[Tensor]:
    """The evidence, how far back in the range each plane is, and how far outside it."""
    distances = volume.planes.distance(torch.arange(volume.planes.count, dtype=torch.float64))
    place = (2 * distances - wanted.z_min - wanted.z_max) / (wanted.z_max - wanted.z_min)
    inside = place.clamp(-1, 1)
    marks = torch.stack([2 * inside, (10 * (place - inside).abs()).clamp(max=2)], 1)
    for features in evidence(volume, rms):
        here, marks = marks[: len(features), :, None, None], marks[len(features) :]
        yield extended(features, *here.to(features).unbind(1))
