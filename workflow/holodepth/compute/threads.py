"""Spread work that releases the GIL over the cores this process was given."""

import contextlib
import ctypes
import functools
import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait

MOST_HELPERS = 1024  # one is started only when none is idle
_OMP_PAUSE_SOFT = 1

_worker = threading.local()


def thread_count() -> int:
    """OMP_NUM_THREADS, which Snakemake sets to a job's threads; else every core we may use.

    Within `in_parallel`, this thread's share of them.
    """
    if share := getattr(_worker, "share", 0):
        return share
    given = os.environ.get("OMP_NUM_THREADS", "")
    if given.isdigit() and int(given) > 0:
        return int(given)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@functools.cache
def _loaded_libraries() -> ctypes.CDLL:
    return ctypes.CDLL(None)


def _rest_torch_threads() -> None:
    """Or they spin for milliseconds after each operation, on the cores that the work needs."""
    with contextlib.suppress(AttributeError, TypeError):  # OpenMP 5 is not in every torch
        _loaded_libraries().omp_pause_resource_all(_OMP_PAUSE_SOFT)


def set_torch_threads(count: int) -> None:
    """For this thread alone. Torch's own setting would reach the user's other threads too."""
    with contextlib.suppress(AttributeError, TypeError):
        _loaded_libraries().omp_set_num_threads(count)


@functools.cache
def _helpers(_process: int) -> ThreadPoolExecutor:
    """Kept, as much work takes less time than starting a thread. A forked child needs its own."""
    return ThreadPoolExecutor(MOST_HELPERS)


def in_parallel[Item, Result](
    work: Callable[[Item], Result], items: Iterable[Item], most: int | None = None
) -> list[Result]:
    """The calling thread takes part. After an error no item is begun, and none is left running."""
    items = list(items)
    threads = min(thread_count(), most or len(items), len(items))
    if threads <= 1:
        return [work(item) for item in items]
    share, waiting, results = thread_count() // threads, deque(enumerate(items)), {}

    def take_items() -> None:
        before, _worker.share = getattr(_worker, "share", 0), share
        try:
            for index, item in _taken(waiting):
                results[index] = work(item)
        finally:
            waiting.clear()
            _worker.share = before

    _rest_torch_threads()
    helping = [_helpers(os.getpid()).submit(take_items) for _ in range(threads - 1)]
    try:
        take_items()
    finally:
        for begun in wait([one for one in helping if not one.cancel()]).done:
            begun.result()
    return [results[index] for index in range(len(items))]


def _taken[Item](waiting: deque[Item]) -> Iterator[Item]:
    with contextlib.suppress(IndexError):
        while True:
            yield waiting.popleft()


def spans(length: int, size: int) -> list[slice]:
    """Cut range(length) into slices of `size`; the last may be shorter."""
    return [slice(start, min(start + size, length)) for start in range(0, length, size)]


def shares(length: int) -> list[slice]:
    """Cut range(length) into one slice per thread."""
    return spans(length, -(-length // thread_count()))
