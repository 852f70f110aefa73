"""Whole planes of amplitude from the fields at a few nodes, as tensors."""

from typing import Any

import numpy as np
from torch import Tensor

from holodepth.gpu.pointwise import pointwise
from holodepth.gpu.propagation import upload


def _magnitude(gain: Any, first: Any, *others: Any) -> list[Any]:
    return [sum((part**2 for part in others), first**2) ** 0.5 * gain]


def blend_tensors(weights: np.ndarray, fields: Tensor, gain: float, amplitude: Tensor) -> None:
    """As `volume.blend.blend`."""
    placed, parts = upload(weights, fields), []
    for nodes in fields:
        planes = (placed @ nodes.flatten(1)).view(len(weights), nodes.shape[1], -1, 2)
        parts += planes.unbind(-1)
    pointwise(_magnitude, [fields.new_full((), gain), *parts], [amplitude[: len(weights)]])
