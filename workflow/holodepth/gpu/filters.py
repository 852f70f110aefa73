"""The bands of a batch of planes, as products with sparse matrices."""

import functools
from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor

from holodepth.focus.bands import AMPLITUDE, Band, Filter, Taps
from holodepth.gpu.tracing import Traced, call, has_kernels, launch, loop, store, value

DOWN, ACROSS = 1, 2
SYNTHESIS, ANALYSIS = 0, 1
TILE = 16, 64


@functools.lru_cache(maxsize=64)
def _factor(one_axis: Filter, size: int, factor: int, device: torch.device) -> tuple[Tensor, ...]:
    """Sources and weights, both (tap, output). Short rows are filled with weights of zero."""
    matrix = one_axis.factors(size)[factor]
    counts = np.diff(matrix.indptr)
    taps = np.arange(counts.max())[:, None]
    entries = np.minimum(matrix.indptr[:-1] + taps, matrix.indptr[1:] - 1)
    weights = matrix.data[entries] * (taps < counts)
    return (
        torch.tensor(matrix.indices[entries], dtype=torch.int32, device=device),
        torch.tensor(weights, dtype=torch.float32, device=device),
    )


def _product(images: Tensor, axis: int, sources: Tensor, weights: Tensor) -> Tensor:
    planes, rows, columns = shape = [
        *images.shape[:axis],
        len(sources.T),
        *images.shape[axis + 1 :],
    ]
    out = images.new_empty(shape)
    if has_kernels(images):
        grid = -(-columns // TILE[1]), -(-rows // TILE[0]), planes
        sizes = *images.stride()[:2], rows, columns, len(sources)
        launch(_filter, (axis,), grid, images, sources, weights, out, *sizes)
        return out
    out.zero_()
    for source, weight in zip(
        sources, weights[..., None] if axis == DOWN else weights, strict=True
    ):
        out.addcmul_(images.index_select(axis, source), weight)
    return out


def _filter(axis: int, *given: Traced) -> None:
    images, sources, weights, out, plane_stride, row_stride, rows, columns, taps = given
    x = call("program_id", 0) * TILE[1] + value(f"tl.arange(0, {TILE[1]})[None, :]")
    y = call("program_id", 1) * TILE[0] + value(f"tl.arange(0, {TILE[0]})[:, None]")
    plane, inside = call("program_id", 2).long(), (y < rows) & (x < columns)
    output, outputs = (y, rows) if axis == DOWN else (x, columns)
    image, total = images + plane * plane_stride, call("full", TILE, 0.0, "tl.float32")
    for tap in loop(taps):
        source, weight = (
            call("load", one + tap * outputs + output, output < outputs, 0)
            for one in (sources, weights)
        )
        at = source * row_stride + x if axis == DOWN else y * row_stride + source
        total.set(total + weight * call("load", image + at, inside, 0.0))
    store(out + plane * rows * columns + y * columns + x, total, inside)


def bands_of(planes: Tensor) -> Callable[[Band], Tensor]:
    """Both axes are analysed before either is rebuilt, so that most steps are on small images."""
    made: dict[tuple[tuple[int, Filter, int], ...], Tensor] = {(): planes}

    def filtered(band: Band) -> Tensor:
        axes = [(DOWN, band.down), (ACROSS, band.across)]
        steps = (
            *((axis, one, ANALYSIS) for axis, one in axes if not isinstance(one, Taps)),
            *((axis, one, SYNTHESIS) for axis, one in axes[::-1] if one != AMPLITUDE.down),
        )
        for done, (axis, one_axis, factor) in enumerate(steps):
            if steps[: done + 1] not in made:
                matrix = _factor(one_axis, planes.shape[axis], factor, planes.device)
                made[steps[: done + 1]] = _product(made[steps[:done]], axis, *matrix)
        return made[steps]

    return filtered
