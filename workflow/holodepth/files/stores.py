"""Zarr stores that are never read wrong: a missing chunk, flipped bit or unfinished write is named.

Zarr by itself reads a missing chunk as zeros and passes a flipped bit.
"""

import itertools
import json
import warnings
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import zarr
from zarr.codecs import BloscCodec, Crc32cCodec

from holodepth import __version__
from holodepth.errors import InputError, naming
from holodepth.files.atomic import replacing

FORMAT = 1
SEAL = "holodepth"

warnings.filterwarnings("ignore", "Object at .snakemake_timestamp")  # which each output folder gets


def _checksum(group: zarr.Group) -> int:
    """Of what the chunks' own checksums do not cover."""
    attributes = {name: value for name, value in group.attrs.items() if name != SEAL}
    arrays = {name: array.metadata.to_dict() for name, array in group.arrays()}
    return zlib.crc32(json.dumps([attributes, arrays], sort_keys=True, default=str).encode())


@contextmanager
def new_store(path: Path, attributes: Mapping[str, Any]) -> Iterator[zarr.Group]:
    with replacing(path) as draft:
        group = zarr.create_group(draft, attributes=json.loads(json.dumps(attributes)))
        yield group
        written = zarr.open_group(draft, mode="r")
        group.attrs[SEAL] = {
            "format": FORMAT,
            "version": __version__,
            "checksum": _checksum(written),
        }


def new_array(
    group: zarr.Group,
    name: str,
    shape: tuple[int, ...],
    dtype: Any,
    axes: str,
    compress: bool = True,
) -> zarr.Array:
    """One chunk an image. `axes` has a letter for each axis."""
    squeeze = [BloscCodec(cname="zstd", clevel=1, shuffle="shuffle")] if compress else []
    return group.create_array(
        name,
        shape=shape,
        dtype=dtype,
        chunks=(*[1] * (len(shape) - 2), *shape[-2:]),
        compressors=[*squeeze, Crc32cCodec()],
        chunk_key_encoding={"name": "default", "separator": "."},
        dimension_names=tuple(axes),
        config={"write_empty_chunks": True},
    )


def write_store(
    path: Path, images: Mapping[str, np.ndarray], attributes: Mapping[str, Any]
) -> None:
    """Each image is (rows, columns) or (channels, rows, columns)."""
    with new_store(path, attributes) as group:
        for name, image in images.items():
            new_array(group, name, image.shape, image.dtype, "cyx"[-image.ndim :])[...] = image


@contextmanager
def _damage(path: Path, part: str) -> Iterator[None]:
    try:
        yield
    except (InputError, MemoryError):
        raise
    except Exception as error:  # Zarr, its codecs and JSON each raise their own
        reason = str(error).partition("\n")[0]
        raise InputError(f"{path}: {part} is damaged or unfinished ({reason})") from error


def open_checked(path: Path) -> zarr.Group | zarr.Array:
    """Any Zarr store; one of ours only if its metadata is as it was written."""
    with _damage(path, "the store"), naming(path):
        root = zarr.open(path, mode="r")
        seal: Any = root.attrs.get(SEAL)
        if seal is not None and isinstance(root, zarr.Group):
            if seal["format"] > FORMAT:
                raise InputError(f"is in format {seal['format']}, which needs a newer holodepth")
            if seal["checksum"] != _checksum(root):
                raise InputError("is damaged: its metadata is not what was written")
        return root


def open_store(path: Path) -> zarr.Group:
    root = open_checked(path)
    if not isinstance(root, zarr.Group) or SEAL not in root.attrs:
        raise InputError(f"{path}: is unfinished, or was not written by holodepth")
    return root


def check_chunks(path: Path, array: Any, planes: slice | None = None) -> None:
    files = array.shards or array.chunks
    grid = [range(-(-size // step)) for size, step in zip(array.shape, files, strict=True)]
    if planes:
        grid[0] = grid[0][planes]
    for index in itertools.product(*grid):
        chunk = Path(array.path, array.metadata.encode_chunk_key(index))
        if not (path / chunk).is_file():
            raise InputError(f"{path}: chunk {chunk} is missing")


def read_checked(path: Path, array: Any, planes: slice | None = None) -> np.ndarray:
    """`array` of the store at `path`: all of it, or some of its planes."""
    check_chunks(path, array, planes)
    with _damage(path, array.path or "the array"):
        return np.asarray(array[planes or ...])


def read_store(path: Path, *names: str) -> tuple[list[np.ndarray], dict[str, Any]]:
    """The named arrays of one of our stores, and its attributes."""
    group = open_store(path)
    return [read_checked(path, group[name]) for name in names], dict(group.attrs)
