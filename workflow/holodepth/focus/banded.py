"""Products of an image with a banded matrix, on the CPU."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from holodepth.compute import lanes
from holodepth.compute.arrays import aligned_zeros
from holodepth.compute.lanes import WIDTH, Memory, Register, Traced

ROWS_AT_ONCE = WIDTH // 4
COLUMNS_AT_ONCE = 4 * WIDTH  # `filter_down` needs images at least this wide
_ROWS_FILTERED_ACROSS = 8


class Banded(NamedTuple):
    """A matrix in blocks of rows: output i of block b is weights[b, :, i] · input[starts[b]:]."""

    starts: np.ndarray
    weights: np.ndarray


def banded(matrix: csr_array, block: int) -> Banded:
    entries = matrix.tocoo()
    blocks, within = np.divmod(entries.row, block)
    starts = np.full(-(-matrix.shape[0] // block), matrix.shape[1])
    np.minimum.at(starts, blocks, entries.col.astype(starts.dtype))
    span = int(np.max(entries.col - starts[blocks], initial=0)) + 1
    starts = np.minimum(starts, matrix.shape[1] - span)
    weights = aligned_zeros((len(starts), span, block))
    weights[blocks, entries.col - starts[blocks], within] = entries.data
    return Banded(starts, weights)


def diagonals(matrix: Banded) -> np.ndarray:
    """For each block whose outputs all weigh their neighbours alike, how many they do; else 0."""
    _, span, block = matrix.weights.shape
    count = max(span - block + 1, 0)
    alike = np.zeros_like(matrix.weights)
    for i in range(block):
        alike[:, i : i + count, i] = matrix.weights[:, :count, 0]
    return count * (alike == matrix.weights).all((1, 2))


def filter_down(starts: Memory, weights: Memory, image: Memory, out: Memory) -> None:
    """out = matrix @ image, for a matrix in blocks of ROWS_AT_ONCE."""
    offsets, last = range(0, COLUMNS_AT_ONCE, WIDTH), image.shape[1] - COLUMNS_AT_ONCE
    for block in lanes.loop(0, starts.shape[0]):
        start = starts.item(block)
        for left in lanes.loop(0, image.shape[1], COLUMNS_AT_ONCE):
            x = lanes.where(left < last, left, last)
            sums = [[Register() for _ in range(ROWS_AT_ONCE)] for _ in offsets]
            for tap in lanes.loop(0, weights.shape[1]):
                for offset, column in zip(offsets, sums, strict=True):
                    values = image[start + tap, x + offset]
                    image.prefetch(start + tap + 2 * ROWS_AT_ONCE, x + offset)
                    for row, total in enumerate(column):
                        total.value += values * weights.item(block, tap, row)
            for offset, column in zip(offsets, sums, strict=True):
                for row, total in enumerate(column):
                    out[block * ROWS_AT_ONCE + row, x + offset] = total.value


def filter_across(
    starts: Memory, weights: Memory, diagonals: Memory, image: Memory, rows: Traced, out: Memory
) -> None:
    """out = image[:rows] @ matrix.T, for a matrix in blocks of WIDTH, as (strip, row × lane)."""
    for top in lanes.loop(0, rows, _ROWS_FILTERED_ACROSS):
        ys = [lanes.where(top + i < rows, top + i, rows - 1) for i in range(_ROWS_FILTERED_ACROSS)]
        for block in lanes.loop(0, starts.shape[0]):
            start, sliding = starts.item(block), diagonals.item(block)
            sums = [Register() for _ in ys]
            for tap in lanes.loop(0, sliding):
                for y, total in zip(ys, sums, strict=True):
                    total.value += image[y, start + tap] * weights.item(block, tap, 0)
            for tap in lanes.loop(0, lanes.where(sliding > 0, 0, weights.shape[1])):
                column = weights[block, tap, 0]
                for y, total in zip(ys, sums, strict=True):
                    total.value += column * image.item(y, start + tap)
            for y, total in zip(ys, sums, strict=True):
                out.stream(total.value, block, y * WIDTH)
