"""Which holograms a run covers, by the names of their folders."""

import hashlib
import os
import re
import unicodedata
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from holodepth.errors import InputError
from holodepth.plan.config import Config
from holodepth.plan.sheet import read_sheet


@dataclass(frozen=True)
class Sample:
    name: str  # as the user wrote it
    category: str
    source: dict[str, Any]  # a view of a scene, or a row of the sheet


def _identifier(name: str) -> str:
    """A name that is safe in a path, and distinct even where letter case is not."""
    plain = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode()
    plain = re.sub(r"[^A-Za-z0-9_-]+", "_", plain).strip("_-")[:60]
    return (
        name
        if plain == name
        else f"{plain or 'hologram'}-{hashlib.sha256(name.encode()).hexdigest()[:8]}"
    )


def _generated(scenes: Config) -> dict[str, Sample]:
    samples = (
        Sample(f"{category}-{view:03}", category, {"category": category, "view": view})
        for view in range(scenes["views"])
        for category in scenes["categories"]
    )
    return {sample.name: sample for sample in samples}


def _listed(sheet: Path) -> dict[str, Sample]:
    rows = read_sheet(sheet)
    stems = Counter(Path(row["path"]).stem.casefold() for row in rows if "name" not in row)
    samples: dict[str, Sample] = {}
    names: set[str] = set()
    spellings: dict[str, str] = {}
    for row in rows:
        stem = Path(row["path"]).stem
        name = row.pop(
            "name",
            stem if stems[stem.casefold()] == 1 else os.path.relpath(row["path"], sheet.parent),
        )
        if name.casefold() in names:
            raise InputError(
                f"{sheet}: two rows are named {name!r}; tell them apart in a name column"
            )
        names.add(name.casefold())
        category = row.pop("category", "Uncategorised")
        samples[_identifier(name)] = Sample(
            name, spellings.setdefault(category.casefold(), category), row
        )
    return samples


def samples_of(config: Config) -> dict[str, Sample]:
    return _listed(Path(config["samples"])) if config["samples"] else _generated(config["scenes"])
