"""Planes or pixels from the fields at a few nodes, as tensors."""

from typing import Any

import numpy as np
from torch import Tensor

from holodepth.compute.arrays import beside
from holodepth.gpu.pointwise import pointwise


def _magnitude(gain: Any, first: Any, *others: Any) -> list[Any]:
    return [sum((part**2 for part in others), first**2) ** 0.5 * gain]


def blend_tensors(weights: np.ndarray, fields: Tensor, gain: float, amplitude: Tensor) -> None:
    """As `volume.blend.blend`."""
    placed, parts = beside(fields, weights), []
    for nodes in fields:
        planes = (placed @ nodes.flatten(1)).view(len(weights), nodes.shape[1], -1, 2)
        parts += planes.unbind(-1)
    pointwise(_magnitude, [fields.new_full((), gain), *parts], [amplitude[: len(weights)]])


def blend_tensor_pixels(weights: np.ndarray, fields: Tensor, planes: Tensor, sums: Tensor) -> None:
    """As `volume.blend_pixels.blend_pixels`."""
    by_node, planes = beside(fields, weights).T, planes.long()
    for offset, total in enumerate(sums):
        for field, by_plane in zip(fields, by_node, strict=True):
            total += by_plane[offset:].take(planes) * field
