"""The state of a long fit, so that an interrupted one carries on."""

from pathlib import Path
from typing import Any

import torch

from holodepth.files.atomic import replacing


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
