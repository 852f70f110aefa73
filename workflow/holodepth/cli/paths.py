"""Which files a command reads and writes, settled before any work is done."""

import os
from collections.abc import Collection, Sequence
from pathlib import Path

from holodepth.errors import InputError
from holodepth.files.formats import FORMATS
from holodepth.files.pairs import paired_files


def _is_folder(path: Path) -> bool:
    return path.is_dir() and path.suffix.lower() != ".zarr"


def holograms_in(paths: Sequence[Path], kind: str | None, background: Path | None) -> list[Path]:
    """Folders opened, and only the first file of each pair."""
    files: list[Path] = []
    for path in paths:
        if not _is_folder(path):
            files.append(path)
            continue
        known = [
            one
            for one in sorted(path.iterdir())
            if one.suffix.lower() in FORMATS and not one.name.startswith(".")
        ]
        if not known:
            raise InputError(f"{path}: holds no file of a known format")
        files += [
            one for one in known if not (background and one.resolve() == background.resolve())
        ]
    firsts: dict[frozenset[Path], Path] = {}
    for file in files:
        pair = paired_files(file).values() if kind in (None, "complex") else ()
        firsts.setdefault(frozenset(one.resolve() for one in (file, *pair)), file)
    return list(firsts.values())


def outputs_for(
    files: Sequence[Path], output: Path, formats: str, known: Collection[str]
) -> list[list[Path]]:
    if output.suffix.lower() in known and not _is_folder(output):
        if len(files) > 1:
            raise InputError(f"-o {output}: {len(files)} holograms need a folder, not one file")
        return [[output]]
    if output.suffix and not output.is_dir() and len(files) == 1:
        raise InputError(f"-o {output}: the suffix is not one of {' '.join(known)}")
    suffixes = [f".{name.strip(' .').lower()}" for name in formats.split(",")]
    if unknown := [suffix for suffix in suffixes if suffix not in known]:
        raise InputError(f"--format: {unknown[0]} is not one of {' '.join(known)}")
    owners: dict[str, Path] = {}
    for file in files:
        if (other := owners.setdefault(file.stem.casefold(), file)) != file:
            raise InputError(f"{other} and {file} would write the same output: run them apart")
    return [[output / f"{file.stem}{suffix}" for suffix in suffixes] for file in files]


def _identity(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_dev, status.st_ino


def check_outputs(outputs: Sequence[Path], inputs: Sequence[Path]) -> None:
    """No output may be, hold or lie within an input, or replace a folder that is not a result."""
    inputs = [
        one.resolve()
        for file in inputs
        for one in (file, *paired_files(file).values())
        if one.exists()
    ]
    read = {_identity(path) for path in inputs}
    holding = {_identity(folder) for path in inputs for folder in path.parents}
    for output in outputs:
        existing = [one for one in (output.resolve(), *output.resolve().parents) if one.exists()]
        if read & set(map(_identity, existing)) or (
            output.exists() and _identity(output) in holding
        ):
            raise InputError(f"{output}: would overwrite an input")
        if output.is_dir() and any(output.iterdir()):
            header = output / "zarr.json"
            if not (header.is_file() and b'"holodepth"' in header.read_bytes()):
                raise InputError(f"{output}: is a folder that holodepth did not write")
        folder = existing[1] if output.exists() else existing[0]
        if not (folder.is_dir() and os.access(folder, os.W_OK)):
            raise InputError(f"{output}: cannot write in {folder}")
