"""Outputs appear whole or not at all."""

import glob
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


def _draft_prefix(path: Path) -> str:
    return f".{path.name[:100]}.draft-"


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A path of the same name to write a file or folder at; it replaces `path` on success."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=_draft_prefix(path), dir=path.parent) as folder:
        draft, old = Path(folder) / path.name, Path(folder) / "replaced"
        yield draft
        if draft.is_dir() and path.is_dir():  # a rename cannot replace a folder with content
            path.rename(old)
        try:
            draft.replace(path)
        except BaseException:
            if old.exists():
                old.rename(path)
            raise


def write_text(path: Path, text: str) -> None:
    with replacing(path) as draft:
        draft.write_text(text, encoding="utf-8")


def remove_drafts(path: Path) -> None:
    """Clear away what a killed writer of `path` left."""
    for draft in path.parent.glob(f"{glob.escape(_draft_prefix(path))}*"):
        shutil.rmtree(draft, ignore_errors=True)
