"""Cut the networks' work into overlapping pieces."""

from collections.abc import Callable

import torch
from torch import Tensor

from holodepth.compute.threads import spans


def pieces(length: int, size: int, overlap: int) -> list[tuple[slice, slice]]:
    """Overlapping spans of at most `size`, each with the core that it answers for."""
    if length <= size:
        return [(slice(0, length), slice(0, length))]
    cores = spans(length, size - 2 * overlap)
    return [(slice(max(c.start - overlap, 0), min(c.stop + overlap, length)), c) for c in cores]


def scaled(span: slice, factor: int, origin: int = 0) -> slice:
    return slice(factor * (span.start - origin), factor * (span.stop - origin))


def in_tiles(
    work: Callable[[slice, slice], Tensor], shape: torch.Size, size: int, overlap: int, factor: int
) -> Tensor:
    """Join the images that `work` makes of tiles of a grid, on one `factor` times as fine."""
    joined = None
    for down, rows in pieces(shape[0], size, overlap):
        for across, columns in pieces(shape[1], size, overlap):
            tile = work(down, across)
            if joined is None:
                joined = tile.new_empty(len(tile), factor * shape[0], factor * shape[1])
            core = tile[:, scaled(rows, factor, down.start), scaled(columns, factor, across.start)]
            joined[:, scaled(rows, factor), scaled(columns, factor)] = core
    assert joined is not None
    return joined
