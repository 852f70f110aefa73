"""A formula over many tensors, in one pass through memory."""

import math
from collections.abc import Callable, Sequence
from typing import Any

from torch import Tensor

from holodepth.gpu.tracing import Traced, call, has_kernels, launch, store

BLOCK = 512

Formula = Callable[..., Sequence[Any]]


def pointwise(formula: Formula, inputs: Sequence[Tensor], outputs: Sequence[Tensor]) -> None:
    """outputs = formula(*inputs). They have two axes or more, and the inputs broadcast to them."""
    if not has_kernels(outputs[0]):
        for output, result in zip(outputs, formula(*inputs), strict=True):
            output.copy_(result)
        return
    shape = outputs[0].shape
    tensors = [*(one if one.shape == shape else one.expand(shape) for one in inputs), *outputs]
    layouts = list(dict.fromkeys(one.stride() for one in tensors))
    used = tuple(layouts.index(one.stride()) for one in tensors)
    programs = math.prod(shape[:-2]) * -(-math.prod(shape[-2:]) // BLOCK)
    strides = (stride for layout in layouts for stride in layout)
    constants = formula, len(inputs), len(shape), used
    launch(_pointwise, constants, (programs,), *tensors, *shape, *strides)


def _pointwise(
    formula: Formula, inputs: int, axes: int, layouts: tuple[int, ...], *given: Traced
) -> None:
    tensors, numbers = given[: len(layouts)], given[len(layouts) :]
    shape, *strides = (numbers[start : start + axes] for start in range(0, len(numbers), axes))
    *leading, rows, columns = shape
    program = call("program_id", 0)
    index: list[Traced] = []
    for size in reversed(leading):  # first, so that what images share stays in the cache
        index.insert(0, (program % size).long())
        program = program // size
    pixel = program * BLOCK + call("arange", 0, BLOCK)
    index += [pixel // columns, pixel % columns]
    inside = pixel < rows * columns
    offsets = [sum(i * step for i, step in zip(index, one, strict=True)) for one in strides]
    pointers = [tensor + offsets[layout] for tensor, layout in zip(tensors, layouts, strict=True)]
    results = formula(*(call("load", one, inside, 1) for one in pointers[:inputs]))
    for pointer, result in zip(pointers[inputs:], results, strict=True):
        store(pointer, result, inside)
