"""The reconstruction volume: a hologram's amplitude at every plane, a few planes at a time."""

from collections.abc import Iterator
from typing import Protocol

from holodepth.compute.arrays import Array


class Volume(Protocol):
    """Iterating gives float32 batches of consecutive planes, each valid until the next."""

    @property
    def shape(self) -> tuple[int, int, int]: ...

    def __iter__(self) -> Iterator[Array]: ...


def batch_size(rows: int, columns: int) -> int:
    """Planes per batch: enough to spread the cost of a pass over running state, within memory."""
    return 16 if rows * columns <= 12_000_000 else 8
