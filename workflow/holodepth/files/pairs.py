"""A field saved as two real arrays, told apart by a word in their names."""

import functools
import re
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

_PARTS = {
    **dict.fromkeys(("ampli", "amplitude", "amp"), "amplitude"),
    **dict.fromkeys(("phase", "phs", "pha"), "phase"),
    **dict.fromkeys(("real", "re"), "real"),
    **dict.fromkeys(("imag", "imaginary", "im"), "imaginary"),
}
OTHER_PART = {"amplitude": "phase", "phase": "amplitude", "real": "imaginary", "imaginary": "real"}
_WORDS = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")


def _readings(name: str, shortest: int = 0) -> list[tuple[str, str]]:
    """Each (part, rest of the name) that a name can be read as."""
    return [
        (_PARTS[word[0].lower()], f"{name[: word.start()]}*{name[word.end() :]}".lower())
        for word in _WORDS.finditer(name)
        if word[0].lower() in _PARTS and len(word[0]) >= shortest
    ]


def find_pair(name: str, others: Iterable[str]) -> dict[str, str]:
    """Part → name for `name` and its partner among `others`; empty if it has none."""
    for other in others:
        for part, rest in _readings(name):
            if (OTHER_PART[part], rest) in _readings(other):
                return {part: name, OTHER_PART[part]: other}
    return {}


def missing_part(name: str, signed: bool) -> str | None:
    """The part that should lie beside an array, going by its name and whether it has negatives."""
    for part, rest in _readings(name, shortest=4):  # `im` alone is more likely an image
        if signed or rest.endswith("*"):
            return OTHER_PART[part]
    return None


@functools.lru_cache(maxsize=256)
def _halves_in(folder: Path, _changed: int) -> dict[tuple[str, str], list[str]]:
    halves = defaultdict(list)
    for path in sorted(folder.iterdir()):
        for reading in _readings(path.stem):
            halves[reading].append(path.name)
    return halves


def paired_files(path: Path) -> dict[str, Path]:
    """Part → file for `path` and its partner in the same folder; empty if it has none."""
    for part, rest in _readings(path.stem) if path.exists() else ():
        halves = _halves_in(path.parent.absolute(), path.parent.stat().st_mtime_ns)
        if names := halves.get((OTHER_PART[part], rest)):
            same_format = min(names, key=lambda name: not name.endswith(path.suffix))
            return {part: path, OTHER_PART[part]: path.with_name(same_format)}
    return {}
