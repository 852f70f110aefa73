"""A record of each hologram: its errors, and what settings, code and hardware made them."""

import json
from pathlib import Path
from typing import Any

from holodepth import __version__
from holodepth.errors import InputError
from holodepth.files.atomic import write_text
from holodepth.results.metrics import COLUMNS

FORMAT = 1

Record = dict[str, Any]


def write_record(
    path: Path, settings: Record, code: Record, jobs: Record, errors: list[dict[str, Any]]
) -> None:
    """`settings`, `code` and `jobs` are by stage. This replaces the hologram's earlier record."""

    def short(value: Any) -> Any:
        if not isinstance(value, float):
            return value
        return float(f"{value:.6g}") if value == value else None  # JSON has no NaN

    record = {
        "format": FORMAT,
        "holodepth": __version__,
        "settings": settings,
        "code": code,
        "jobs": jobs,
        "columns": COLUMNS,
        "errors": [[short(row.get(column)) for column in COLUMNS] for row in errors],
    }
    lines = (f"{json.dumps(key)}: {json.dumps(value)}" for key, value in record.items())
    write_text(path, "{\n" + ",\n".join(lines) + "\n}\n")
    for earlier in set(path.parent.glob(f"{path.name.partition('.')[0]}.*.json")) - {path}:
        earlier.unlink()


def read_record(path: Path) -> Record:
    try:
        record: Record = json.loads(path.read_bytes())
    except ValueError as error:
        raise InputError(f"{path}: is damaged ({error})") from error
    if record["format"] > FORMAT:
        raise InputError(f"{path}: is in format {record['format']}, which needs a newer holodepth")
    return record
