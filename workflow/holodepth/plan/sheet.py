"""The sample sheet: a row for each of a user's holograms, as a spreadsheet saves it."""

import csv
import difflib
import io
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from holodepth.description import Description
from holodepth.errors import InputError, naming
from holodepth.files.text import decode
from holodepth.units import parse_lengths

MAX_BYTES = 20_000_000
FILES = ("path", "background", "true_depth")
LENGTHS = ("wavelength", "pitch", "z_min", "z_max")
COLUMNS = ("name", "category", "kind", "variable", "medium_index", "planes", *FILES, *LENGTHS)
_OTHER_NAMES = {
    **dict.fromkeys(("file", "filename", "filepath"), "path"),
    **dict.fromkeys(("depth", "truth", "groundtruth"), "true_depth"),
    **dict.fromkeys(("pixelpitch", "pixelsize"), "pitch"),
    **dict.fromkeys(("refractiveindex",), "medium_index"),
}
_HEADINGS = {column.replace("_", ""): column for column in COLUMNS} | _OTHER_NAMES
_EMPTY = ("", "-", "na", "n/a", "nan", "none", "null")

Row = dict[str, Any]


def _heading(cell: str) -> tuple[str, str]:
    """The column's name, and the unit if it gives one, as in `Wavelength (nm)`."""
    name, _, unit = cell.lower().replace("[", "(").partition("(")
    key = re.sub(r"[\W_]", "", name)
    return _HEADINGS.get(key, key), unit.strip(")] ")


def _records(text: str) -> Iterator[tuple[int, list[str]]]:
    """The header and the rows below it, with their line numbers. Titles above it are skipped."""
    for separator in sorted(",;\t|", key=text.count, reverse=True):
        reader = csv.reader(
            io.StringIO(text, newline=None), delimiter=separator, skipinitialspace=True
        )
        for header in reader:
            if "path" in (_heading(cell)[0] for cell in header if not set(cell) & set(",;\t|")):
                yield reader.line_num, header
                yield from ((reader.line_num, cells) for cells in reader if cells != header)
                return
    raise InputError("has no header row with a column named path")


def _columns(header: list[str]) -> list[tuple[str, str]]:
    columns = [_heading(cell) for cell in header]
    names = [name for name, _ in columns]
    for cell, name in zip(header, names, strict=True):
        if name in COLUMNS and names.count(name) > 1:
            raise InputError(f"has two columns for {name}")
        likely = [_HEADINGS[key] for key in difflib.get_close_matches(name, _HEADINGS, 1, 0.75)]
        if name not in COLUMNS and likely and likely[0] not in names:
            raise InputError(f"column {cell!r} is unknown; did you mean {likely[0]}?")
    return columns


def _value(column: str, unit: str, text: str, folder: Path) -> Any:
    text = re.sub(r"^'(?=[-+=@])", "", text)  # how a spreadsheet marks text
    if column in FILES:
        typed = folder / Path(text).expanduser()
        return str(
            typed if typed.exists() or "\\" not in text else folder / text.replace("\\", "/")
        )
    if column in LENGTHS:
        if re.search(r"(?<![\d.,])[1-9]\d{0,2},\d{3}(?!\d)", text):
            raise InputError(f"{column}: {text!r} is ambiguous; write it without the comma")
        lengths = parse_lengths(re.sub(r"(?<=\d),(?=\d)", ".", text), column, unit)
        return lengths if len(lengths) > 1 else lengths[0]
    if column in ("medium_index", "planes"):
        if not re.fullmatch(r"\d+([.,]0)?" if column == "planes" else r"\d+([.,]\d+)?", text):
            raise InputError(f"{column}: {text!r} is not a plain number")
        number = float(text.replace(",", "."))
        return int(number) if column == "planes" else number
    return re.sub(r"^(off|double)[\W_]?", r"\1-", text.lower()) if column == "kind" else text


def _row(cells: list[str], columns: list[tuple[str, str]], folder: Path) -> Row:
    if any(cells[len(columns) :]):
        raise InputError("has more cells than the header; quote a cell that holds the separator")
    row = {
        name: _value(name, unit, cell, folder)
        for (name, unit), cell in zip(columns, cells, strict=False)
        if name in COLUMNS and cell and (name in ("name", "category") or cell.lower() not in _EMPTY)
    }
    if "path" not in row:
        raise InputError("has no path")
    Description.picked_from(row).check()
    return row


def read_sheet(path: Path) -> list[Row]:
    """Each row's filled cells by column: lengths in metres, paths from the sheet's folder."""
    with naming(path):
        if not path.is_file() or path.stat().st_size > MAX_BYTES:
            raise InputError("is over 20 MB" if path.is_file() else "no such file")
        if (data := path.read_bytes()).startswith(b"PK\x03\x04"):
            raise InputError("is a workbook: save it as CSV")
        try:
            (_, header), *records = _records(decode(data))
        except csv.Error as error:
            raise InputError(f"is not a table: {error}") from error
        columns, rows = _columns(header), []
        for line, raw in records:
            cells = [cell.strip() for cell in raw]
            if any(cells) and not re.match(r"#(\s|$)", cells[0]):
                with naming(f"line {line}"):
                    rows.append(_row(cells, columns, path.parent))
        if not rows:
            raise InputError("lists no hologram")
        return rows
