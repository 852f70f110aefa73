"""The state of a long fit, so that an interrupted one carries on."""

import glob
import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch

from holodepth.files.atomic import remove_drafts, replacing


@contextmanager
def checkpoint_for(output: Path, task: object) -> Iterator[Path]:
    """Beside `output`, named after `task` so that no other fit resumes it; gone on success."""
    path = output.with_name(
        f".{output.name}.{hashlib.sha256(repr(task).encode()).hexdigest()[:16]}.checkpoint"
    )
    remove_drafts(path)
    yield path
    for used in output.parent.glob(f".{glob.escape(output.name)}.*.checkpoint"):
        used.unlink()


def save_checkpoint(path: Path, steps_done: int, parts: list[Any]) -> None:
    with replacing(path) as draft:
        torch.save((steps_done, [part.state_dict() for part in parts]), draft)


def resume(path: Path, parts: list[Any]) -> int:
    """Restore networks and optimisers if there is a checkpoint, and give the steps done."""
    if not path.exists():
        return 0
    steps_done, states = torch.load(path, weights_only=True, map_location="cpu")
    for part, state in zip(parts, states, strict=True):
        part.load_state_dict(state)
    return int(steps_done)
