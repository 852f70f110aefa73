"""3 × 3 convolutions in a quarter of the products, for CPUs that run the networks in float32.

This is F(4 × 4, 3 × 3) of Lavin and Gray (2016), doi 10.1109/CVPR.2016.435: in the right basis, a
tile of 4 × 4 outputs takes one product for each of its 6 × 6 inputs.
"""

import functools
import itertools
from collections.abc import Iterator, Sequence

import numpy as np
import torch
from torch import Tensor, nn

from holodepth.compute import lanes
from holodepth.compute.arrays import aligned_zeros
from holodepth.compute.lanes import WIDTH, Memory, Register, Traced
from holodepth.compute.threads import in_parallel, shares

TILE, SEEN = 4, 6
TILES_AT_ONCE = WIDTH // 2  # their sums fill the registers

_OF_INPUTS = (
    (4, 0, -5, 0, 1, 0),
    (0, -4, -4, 1, 1, 0),
    (0, 4, -4, -1, 1, 0),
    (0, -2, -1, 2, 1, 0),
    (0, 2, -1, -2, 1, 0),
    (0, 4, 0, -5, 0, 1),
)
_OF_WEIGHTS = np.array([(6, 0, 0), (-4, -4, -4), (-4, 4, -4), (1, 2, 4), (1, -2, 4), (0, 0, 24)])
_OF_TAPS = (np.kron(_OF_WEIGHTS, _OF_WEIGHTS) / 24**2).astype(np.float32)
_TO_OUTPUTS = ((1, 1, 1, 1, 1, 0), (0, 1, -1, 2, -2, 0), (0, 1, 1, 4, 4, 0), (0, 1, -1, 8, -8, 1))


@functools.lru_cache(maxsize=64)
def _corners(rows: int, columns: int) -> np.ndarray:
    """Of the tiles, as (group, tile, top and left)."""
    corners = np.mgrid[:rows:TILE, :columns:TILE].reshape(2, -1)
    corners = np.pad(corners, ((0, 0), (0, -corners.shape[1] % TILES_AT_ONCE)), "edge")
    return corners.T.copy().reshape(-1, TILES_AT_ONCE, 2)


class Winograd:
    """Stands in for a layer on bordered slabs. Its channels must fill whole vectors."""

    def __init__(self, layer: nn.Conv2d | nn.Conv3d, leak: float = 1) -> None:
        assert layer.bias is not None
        taps = layer.weight.reshape(layer.out_channels, layer.in_channels, -1, 3 * 3)
        self._weights = torch.tensordot(
            torch.from_numpy(_OF_TAPS), taps.permute(3, 2, 1, 0), 1
        ).numpy()
        self._bias, whole = layer.bias.detach().numpy(), layer.out_channels // WIDTH
        self._border = layer.kernel_size[0] - 1
        self._kernel = lanes.kernel(_convolve, next(n for n in (3, 2, 1) if whole % n == 0), leak)

    def __call__(self, slab: Tensor) -> Tensor:
        result = slab.new_empty(len(slab) - self._border, *slab.shape[1:-1], len(self._bias))
        source, out = (
            np.array(x.numpy(), copy=False, ndmin=4) for x in (slab.contiguous(), result)
        )
        margin = int(slab.dim() == 4)  # rows of zeros: an image's border is already in its rows
        groups = _corners(*out.shape[1:3])

        def convolve(some: slice) -> None:
            seen, products = (
                aligned_zeros((SEEN**2, len(x) | 1, TILES_AT_ONCE + 1, x.shape[3]))
                for x in (source, out)
            )
            self._kernel(
                groups[some], source, margin, self._weights, self._bias, seen, products, out
            )

        in_parallel(convolve, shares(len(groups)))
        return result


def _mixed(matrix: Sequence[Sequence[int]], values: Sequence[Traced]) -> list[Traced]:
    terms = (
        [value if k == 1 else value * k for k, value in zip(row, values, strict=True) if k]
        for row in matrix
    )
    return [sum(others, last) for *others, last in terms]


def _both_ways(matrix: Sequence[Sequence[int]], rows: list[list[Traced]]) -> list[Traced]:
    """matrix @ rows @ matrix.T, row after row."""
    columns = zip(*(_mixed(matrix, row) for row in rows), strict=True)
    return [*itertools.chain(*zip(*(_mixed(matrix, column) for column in columns), strict=True))]


def _vectors(corners: Memory, group: Traced, volume: Memory) -> Iterator[tuple[Traced, ...]]:
    """Plane, tile, its top and left, and channel."""
    for z in lanes.loop(0, volume.shape[0]):
        for tile in lanes.loop(0, TILES_AT_ONCE):
            top, left = (corners.item(group, tile, axis) for axis in (0, 1))
            for channel in lanes.loop(0, volume.shape[3], WIDTH):
                yield z, tile, top, left, channel


def _within(first: Traced, count: int, size: Traced) -> list[tuple[Traced, Traced]]:
    """Indices that are safe to read, and whether each was inside."""
    inside = [(first + i >= 0) & (first + i < size) for i in range(count)]
    return [(lanes.where(one, first + i, 0), one) for i, one in enumerate(inside)]


def _multiply(vectors: int, seen: Memory, weights: Memory, planes: Traced, out: Memory) -> None:
    offsets, tiles = range(0, vectors * WIDTH, WIDTH), range(TILES_AT_ONCE)
    for term in lanes.loop(0, SEEN**2):
        for first in lanes.loop(0, weights.shape[3], offsets.stop):
            for z in lanes.loop(0, planes):
                sums = {place: Register() for place in itertools.product(tiles, offsets)}
                for dz in lanes.loop(0, weights.shape[1]):
                    for channel in lanes.loop(0, weights.shape[2]):
                        for (tile, offset), total in sums.items():
                            weight = weights[term, dz, channel, first + offset]
                            total.value += weight * seen.item(term, z + dz, tile, channel)
                for (tile, offset), total in sums.items():
                    out[term, z, tile, first + offset] = total.value


def _convolve(
    vectors: int,
    leak: float,
    corners: Memory,
    source: Memory,
    margin: Traced,
    weights: Memory,
    bias: Memory,
    seen: Memory,
    products: Memory,
    out: Memory,
) -> None:
    """`seen` and `products` are scratch space."""
    for group in lanes.loop(0, corners.shape[0]):
        for z, tile, top, left, channel in _vectors(corners, group, source):
            across = _within(left - 1, SEEN, source.shape[2])
            rows = [
                [lanes.where(down & there, source[z, y, x, channel], 0.0) for x, there in across]
                for y, down in _within(top - margin, SEEN, source.shape[1])
            ]
            for term, value in enumerate(_both_ways(_OF_INPUTS, rows)):
                seen[term, z, tile, channel] = value
        _multiply(vectors, seen, weights, out.shape[0], products)
        for z, tile, top, left, channel in _vectors(corners, group, out):
            terms = [products[term, z, tile, channel] for term in range(SEEN**2)]
            values = _both_ways(_TO_OUTPUTS, [terms[i : i + SEEN] for i in range(0, SEEN**2, SEEN)])
            for i, value in enumerate(values):
                y, x = top + i // TILE, left + i % TILE
                with lanes.only_if((y < out.shape[1]) & (x < out.shape[2])):
                    out[z, y, x, channel] = lanes.leaky(value + bias[(channel,)], leak)
