"""Settings for a process that holodepth owns: a command or a job, never a user's program."""

import atexit
import gc
import os
import sys


def _skip_last_collection() -> None:
    if "triton" not in sys.modules:  # it would report each of its objects as a leak
        gc.freeze()


def tune_process() -> None:
    # Imports and planning make many objects and little garbage, and none needs collecting at exit.
    gc.set_threshold(500_000)
    atexit.register(_skip_last_collection)
    # Torch maps each large tensor afresh, and small pages then cost a fifth of `learned`'s time.
    os.environ.setdefault("THP_MEM_ALLOC_ENABLE", "1")
