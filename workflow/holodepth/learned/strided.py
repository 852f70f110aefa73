"""A linear layer from one strided view into another, for CPUs that run the networks in float32.

A convolution is such a layer over a view of its windows, so nothing is transposed or copied first.
"""

import functools
import itertools
import math

import numpy as np
import torch
from torch import Tensor

from holodepth.compute import lanes
from holodepth.compute.lanes import WIDTH, Memory, Register, Traced
from holodepth.compute.threads import in_parallel, shares

PLACES_AT_ONCE = 6  # with two vectors each, their sums fill 12 of AVX2's 16 registers
LONGEST_RUN = 4  # of inputs that share one address calculation


@functools.lru_cache(maxsize=64)
def _offsets(shape: tuple[int, ...], strides: tuple[int, ...], multiple: int = 1) -> np.ndarray:
    """Of every element of a view, with the last repeated up to a multiple."""
    steps = (np.arange(size) * stride for size, stride in zip(shape, strides, strict=True))
    offsets = functools.reduce(np.add.outer, steps).ravel()
    return np.pad(offsets, (0, -len(offsets) % multiple), "edge")


def _addressed(view: Tensor, axes: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Its memory, where each place starts in that, and the offsets of a place's values."""
    assert view.stride(-1) == 1 and view.dtype == torch.float32
    places = _offsets(view.shape[:axes], view.stride()[:axes], PLACES_AT_ONCE)
    values = _offsets(view.shape[axes:], view.stride()[axes:])
    return view.as_strided([places[-1] + values[-1] + 1], [1]).numpy(), places, values


def linear(
    source: Tensor,
    axes: int,
    weight: Tensor,
    bias: Tensor | None,
    onto: Tensor | None = None,
    leak: float = 1,
) -> Tensor:
    """The first `axes` of `source` are places, and the rest are laid out like each of `weight`.

    The result is added to `onto` if that is given. Its last axis must fill whole vectors.
    """
    assert bias is not None
    out = source.new_empty(*source.shape[:axes], len(bias)) if onto is None else onto
    vectors = next(n for n in (2, 3, 1) if len(bias) // WIDTH % n == 0)
    weights = weight.detach().reshape(-1, vectors * WIDTH, weight[0].numel()).mT.flatten(1)
    given = _addressed(source, axes), weights.numpy(), bias.detach().numpy(), _addressed(out, axes)
    run = math.gcd(source.shape[-1], LONGEST_RUN)
    kernel = lanes.kernel(_multiply, vectors, run, onto is not None, leak)
    groups = -(-math.prod(source.shape[:axes]) // PLACES_AT_ONCE)
    in_parallel(lambda some: kernel(*given, some.start, some.stop), shares(groups))
    return out


def _multiply(
    vectors: int,
    run: int,
    adding: bool,
    leak: float,
    read: list[Memory],
    weights: Memory,
    bias: Memory,
    written: list[Memory],
    start: Traced,
    stop: Traced,
) -> None:
    (source, places, inputs), (out, targets, outputs), width = read, written, vectors * WIDTH
    cells = list(itertools.product(range(PLACES_AT_ONCE), range(0, width, WIDTH)))
    for group in lanes.loop(start * PLACES_AT_ONCE, stop * PLACES_AT_ONCE, PLACES_AT_ONCE):
        starts = [places.item(group + i) for i in range(PLACES_AT_ONCE)]
        for part in lanes.loop(0, weights.shape[0]):
            sums = [Register(bias[(part * width + lane,)]) for _, lane in cells]
            for first in lanes.loop(0, inputs.shape[0], run):
                for k in range(run):
                    for (i, lane), total in zip(cells, sums, strict=True):
                        weight = weights[part, (first + k) * width + lane]
                        total.value += weight * source.item(starts[i] + inputs.item(first) + k)
            ats = [targets.item(group + i) + outputs.item(part * width + lane) for i, lane in cells]
            # All are read before any is written, as the last place may come more than once.
            for at, total in zip(ats, sums, strict=True) if adding else ():
                total.value += out[(at,)]
            for at, total in zip(ats, sums, strict=True):
                out[(at,)] = lanes.leaky(total.value, leak)
