"""Spread work that releases the GIL over the cores this process was given."""

import os
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor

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


def in_parallel[Item, Result](
    work: Callable[[Item], Result], items: Iterable[Item], most: int | None = None
) -> list[Result]:
    items = list(items)
    threads = min(thread_count(), most or len(items), len(items))
    if threads <= 1:
        return [work(item) for item in items]
    share = thread_count() // threads
    with ThreadPoolExecutor(threads, initializer=lambda: setattr(_worker, "share", share)) as pool:
        return list(pool.map(work, items))


def spans(length: int, size: int) -> list[slice]:
    """Cut range(length) into slices of `size`; the last may be shorter."""
    return [slice(start, min(start + size, length)) for start in range(0, length, size)]


def shares(length: int) -> list[slice]:
    """Cut range(length) into one slice per thread."""
    return spans(length, -(-length // thread_count()))
