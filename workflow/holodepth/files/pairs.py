"""A field saved as two real arrays, told apart by a word in their names."""

import re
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


def _readings(name: str) -> list[tuple[str, str]]:
    """Each (part, rest of the name) that a name can be read as."""
    return [
        (_PARTS[word[0].lower()], f"{name[: word.start()]}*{name[word.end() :]}".lower())
        for word in _WORDS.finditer(name)
        if word[0].lower() in _PARTS
    ]


def find_pair(name: str, others: Iterable[str]) -> dict[str, str]:
    """Part → name for `name` and its partner among `others`; empty if it has none."""
    for other in others if _readings(name) else ():
        for part, rest in _readings(name):
            if (OTHER_PART[part], rest) in _readings(other):
                return {part: name, OTHER_PART[part]: other}
    return {}


def missing_part(name: str) -> str | None:
    """What a name that ends in a part's word says that there should be beside it."""
    ending = [part for part, rest in _readings(name) if rest.endswith("*")]
    return OTHER_PART[ending[0]] if ending else None


def paired_files(path: Path) -> dict[str, Path]:
    if not path.exists() or not _readings(path.stem):
        return {}
    # The same format is the likeliest partner.
    beside = sorted(path.parent.iterdir(), key=lambda other: other.suffix != path.suffix)
    by_stem = {other.stem: other for other in reversed(beside)} | {path.stem: path}
    stems = (other.stem for other in beside)
    return {part: by_stem[stem] for part, stem in find_pair(path.stem, stems).items()}
