"""The reconstruction volume: a hologram's amplitude at every plane, a few planes at a time."""

from collections.abc import Iterator
from typing import Protocol

from holodepth.compute.arrays import Array

LARGE = 12_000_000  # pixels


class Volume(Protocol):
    """Iterating gives float32 batches of consecutive planes, each valid until the next."""

    @property
    def shape(self) -> tuple[int, int, int]: ...

    def __iter__(self) -> Iterator[Array]: ...


def batch_size(pixels: int) -> int:
    """Planes per batch: enough to spread the cost of a pass over running state, within memory."""
    return 16 if pixels <= LARGE else 8


def nodes_held(pixels: int) -> int:
    """More would save transforms, but every plane reads them all."""
    return 17 if pixels <= LARGE else 12
