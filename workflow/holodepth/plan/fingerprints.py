"""Digests that change when, and only when, something that a stage depends on changes."""

import functools
import hashlib
import re
from pathlib import Path

from holodepth.learned import SPARSE_WEIGHTS
from holodepth.plan import PACKAGE

_IMPORT = re.compile(r"^ *from holodepth([\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)
# No result depends on these.
_INERT = ("", ".errors", ".progress", ".limits", ".files.atomic", ".compute.process", ".jobs.costs")


def digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:16]


@functools.cache
def _source(module: str) -> str | None:
    stem = PACKAGE.joinpath(*module.split("."))
    files = (file for file in (stem.with_suffix(".py"), stem / "__init__.py") if file.is_file())
    return next((file.read_text(encoding="utf-8") for file in files), None)


@functools.cache
def code(module: str, without: tuple[str, ...] = ()) -> str:
    """Of a module, such as `.jobs.focus`, and all that it imports, at any depth.

    `without` names modules or packages that it imports but will not run.
    """
    sources: dict[str, str] = {}
    waiting = [module]
    while waiting:
        name = waiting.pop()
        skipped = name in (*sources, *_INERT) or name.startswith(without)
        if skipped or (source := _source(name)) is None:
            continue
        sources[name] = source
        for parent, members in _IMPORT.findall(source):
            waiting += [parent, *(f"{parent}.{member}" for member in re.findall(r"\w+", members))]
    if ".learned.model" in sources:  # as code, so that earlier records can still be tabulated
        sources[SPARSE_WEIGHTS.name] = content(SPARSE_WEIGHTS)
    return digest(repr(sorted(sources.items())).encode())


@functools.cache
def content(path: Path) -> str:
    return digest(path.read_bytes())


def stamp(path: Path) -> str:
    """Of sizes and times: a hologram is too large to read whenever a run is planned."""
    files = sorted(path.rglob("*")) if path.is_dir() else [path]
    statuses = [file.stat() for file in files if file.is_file()]
    return digest(repr([(status.st_size, status.st_mtime_ns) for status in statuses]).encode())
