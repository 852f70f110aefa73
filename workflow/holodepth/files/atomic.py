"""Outputs appear whole or not at all."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

DRAFT_PREFIX = ".draft-"


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A path of the same name to write a file or folder at; it replaces `path` on success."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=DRAFT_PREFIX, dir=path.parent) as folder:
        draft = Path(folder) / path.name
        yield draft
        if draft.is_dir() and path.is_dir():  # a rename cannot replace a folder with content
            path.rename(draft.with_name(f"old-{path.name}"))
        draft.replace(path)
