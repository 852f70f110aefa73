"""Progress bars, drawn only inside `showing_progress`."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_showing = ContextVar("showing", default=False)


@contextmanager
def showing_progress(show: bool = True) -> Iterator[None]:
    token = _showing.set(show)
    try:
        yield
    finally:
        _showing.reset(token)


def tracked[Item](
    items: Iterable[Item], label: str, unit: str, total: int | None = None
) -> Iterable[Item]:
    if not _showing.get():
        return items
    from tqdm import tqdm

    return tqdm(items, label, total, leave=False, unit=unit, delay=0.2)
