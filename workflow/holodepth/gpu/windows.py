"""The GPU's inner loops: sum each window down, then across, score it and keep the extremes.

Each thread holds neighbouring values, so that their windows share their partial sums. Sums only
ever add, which keeps a dark region exact beside a bright one.
"""

import functools
from collections.abc import Callable

import torch
from torch import Tensor

from holodepth.compute.arrays import round_up
from holodepth.focus.extremes import Extremes
from holodepth.focus.measures import Measure
from holodepth.gpu.tracing import Traced, call, launch, loop, store, value, where

THREADS = 128
ROWS = 8  # that a thread sums down
QUAD = 4  # columns that a thread sums across: one load's worth


def _interval_sums(item: Callable[[int], Traced]) -> Callable[[int, int], Traced]:
    """The sum from a first to a last item. It splits at the roundest place, which others share."""

    @functools.cache
    def total(first: int, last: int) -> Traced:
        if first == last:
            return item(first)
        bits = (first ^ last).bit_length() - 1
        split = last >> bits << bits
        return total(first, split - 1) + total(split, last)

    return total


def _margin(patches: tuple[int, ...]) -> int:
    return round_up(max(patches) // 2, QUAD)


def _sum_down(patches: tuple[int, ...], *given: Traced) -> None:
    terms, sums, rows, columns, width, size = given
    x = call("program_id", 0) * THREADS + call("arange", 0, THREADS)
    top, image = call("program_id", 1) * ROWS, call("program_id", 2).long()
    margin, inside = _margin(patches), x < width
    column = terms + image * rows * columns + (x - margin).clamp(0, columns - 1)
    values = [
        call("load", column + (top + (y - margin)).clamp(0, rows - 1) * columns)
        for y in range(ROWS + 2 * margin)
    ]
    total = _interval_sums(values.__getitem__)
    for index, patch in enumerate(patches):
        start = sums + (image * len(patches) + index) * size + top * width + x
        for y in range(ROWS):
            summed = total(margin + y - patch // 2, margin + y + patch // 2)
            store(start + y * width, summed * patch**-2, inside)


def _sum_across(quads: Traced, patch: int, margin: int) -> Traced:
    @functools.cache
    def quad(index: int) -> list[Traced]:
        pairs = call("reshape", call("load", quads + index * QUAD), (THREADS, 2, 2))
        even, odd = (call("split", Traced(f"tl.split({pairs})[{i}]")) for i in (0, 1))
        return [value(f"{parity}[{i}]") for i in (0, 1) for parity in (even, odd)]

    total = _interval_sums(lambda x: quad(x // QUAD)[x % QUAD])
    sums = [total(margin + x - patch // 2, margin + x + patch // 2) for x in range(QUAD)]
    pairs = call("join", call("join", *sums[0::2]), call("join", *sums[1::2]))
    return call("reshape", pairs, (THREADS, QUAD))


def _keep_extremes(measure: Measure, patch: int, margin: int, *given: Traced) -> None:
    sums, planes, first_plane, stride, *fields = given
    within = value(f"tl.arange(0, {THREADS})[:, None] * {QUAD} + tl.arange(0, {QUAD})[None, :]")
    pixels = call("program_id", 0) * (THREADS * QUAD) + within
    unused = call("full", (THREADS, QUAD), 1.0, "tl.float32")
    lowest, highest, total, arg_min, arg_max = kept = [call("load", one + pixels) for one in fields]
    for plane in loop(planes):
        images = (stride.long() * (plane * measure.means + term) for term in range(measure.means))
        means = [_sum_across(sums + image + pixels, patch, margin) for image in images]
        score, number = measure.score(means, unused), call("cast", first_plane + plane, "tl.int16")
        lower, higher = score < lowest, score > highest
        arg_min.set(where(lower, number, arg_min))
        arg_max.set(where(higher, number, arg_max))
        lowest.set(where(lower, score, lowest))
        highest.set(where(higher, score, highest))
        total.set(total + score)
    for field, values in zip(fields, kept, strict=True):
        store(field + pixels, values)


class KernelWindows:
    """Images are flat here: their rows, each with a margin, lie end to end."""

    def __init__(self, like: Tensor, measure: Measure, patches: tuple[int, ...]) -> None:
        self._measure, self._patches, self._shape = measure, patches, like.shape
        self._width = round_up(like.shape[1] + 2 * _margin(patches), 32)
        self._size = round_up(round_up(like.shape[0], ROWS) * self._width, THREADS * QUAD)
        shape = len(patches), self._size
        self._fields = [
            *(like.new_full(shape, start) for start in (torch.inf, -torch.inf, 0)),
            *(like.new_zeros(shape, dtype=torch.int16) for _ in range(2)),
        ]

    def add(self, terms: Tensor, first_plane: int) -> None:
        """`terms` is (plane, term, row, column)."""
        planes, count, rows, columns = terms.shape
        # The last windows read past the end, for pixels that are cut off.
        sums = terms.new_empty(planes * count * len(self._patches) * self._size + self._width)
        grid = -(-self._width // THREADS), -(-rows // ROWS), planes * count
        sizes = rows, columns, self._width, self._size
        launch(_sum_down, (self._patches,), grid, terms, sums, *sizes)
        programs, stride = self._size // (THREADS * QUAD), len(self._patches) * self._size
        for index, (patch, *fields) in enumerate(zip(self._patches, *self._fields, strict=True)):
            given = sums[index * self._size :], planes, first_plane, stride, *fields
            constants = self._measure, patch, _margin(self._patches)
            launch(_keep_extremes, constants, (programs,), *given)

    def extremes(self) -> Extremes:
        rows, columns = self._shape
        flat = (field[:, : rows * self._width] for field in self._fields)
        return Extremes(*(field.unflatten(1, (rows, -1))[..., :columns] for field in flat))
