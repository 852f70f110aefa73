"""Depth maps from holograms."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from holodepth.api import estimate_depth, find_focus
    from holodepth.errors import InputError
    from holodepth.optics import DepthMap

__version__ = "0.16.0"
__all__ = ["DepthMap", "InputError", "estimate_depth", "find_focus"]

_HOMES = {
    "DepthMap": "optics",
    "InputError": "errors",
    "estimate_depth": "api",
    "find_focus": "api",
}


def __getattr__(name: str) -> Any:
    """Imports on first use, so that the Snakefile and small jobs start quickly."""
    if name not in _HOMES:
        raise AttributeError(f"module 'holodepth' has no attribute {name!r}")
    return getattr(importlib.import_module(f"holodepth.{_HOMES[name]}"), name)
