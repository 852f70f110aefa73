"""Arrays of numbers in text files."""

import re
from typing import IO

import numpy as np

from holodepth.errors import InputError

MAX_BYTES = 1 << 30

_NUMBER = re.compile(r"[-+(]*(?:[\d.][-+\d.eij)]*|nan|inf)", re.IGNORECASE)


def decode(data: bytes) -> str:
    from charset_normalizer import from_bytes

    best = from_bytes(data, cp_isolation=["utf_8", "utf_16", "cp1252"]).best()
    if best is None:
        raise InputError("is not text in UTF-8, UTF-16 or Windows-1252")
    return str(best)


def _cells(line: str) -> list[str]:
    line = line.replace('"', "").replace("\N{MINUS SIGN}", "-").strip(",; \t")
    if ";" in line or re.search(r"[\dij]\s+[-+\d]", line):  # commas are then decimal marks
        line = line.replace(",", ".")
    return re.split(r"\s*[,;]\s*|\s+", re.sub(r"(?<=\d)i\b", "j", line))


def read_numbers(file: IO[bytes]) -> np.ndarray:
    """Rows of real or complex numbers. Titles above them, comments and empty rows are skipped."""
    data = file.read(MAX_BYTES + 1)
    if len(data) > MAX_BYTES:
        raise InputError("is over 1 GiB of text: save it in a binary format")
    rows: list[np.ndarray] = []
    for number, line in enumerate(decode(data).splitlines(), 1):
        cells = _cells(line)
        # A data row with one bad cell is an error, not a title to be dropped.
        is_data = sum(bool(_NUMBER.fullmatch(cell)) for cell in cells) > max(len(cells) * 3 // 4, 4)
        if not is_data and (not rows or line.startswith("#") or cells == [""]):
            continue
        try:
            rows.append(np.array(cells, complex if "j" in "".join(cells) else float))
        except ValueError as error:
            raise InputError(f"line {number}: {error}") from error
        if len(rows[-1]) != len(rows[0]):
            raise InputError(
                f"line {number} has {len(rows[-1])} numbers, the first row {len(rows[0])}"
            )
    if not rows:
        return np.empty(0)
    if np.array_equal(rows[0], np.arange(len(rows[0])) + rows[0][0]) and len(rows[0]) > 2:
        raise InputError("its first row counts the columns: save it without a header or an index")
    return np.array(rows)
