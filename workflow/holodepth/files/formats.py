"""File formats, each opened as named variables. Libraries load only when their format is met."""

import io
import os
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from holodepth.errors import InputError
from holodepth.files.text import read_numbers


@dataclass(frozen=True)
class Variable:
    """An array whose shape is known before it is read, so that a vast one can be refused."""

    shape: tuple[int, ...]
    read: Callable[[], np.ndarray]


Variables = dict[str, Variable]


def _held(value: Any) -> Variable:
    array = np.asarray(value)
    return Variable(array.shape, lambda: array)


def _attributes(attributes: Any, prefix: str = "") -> Variables:
    plain = (int, float, str, bytes, np.generic, np.ndarray)
    return {
        prefix + name: _held(value)
        for name, value in attributes.items()
        if isinstance(value, plain)
        or (isinstance(value, list) and all(isinstance(item, plain) for item in value))
    }


def _npy(path: Path) -> Variables:
    mapped = np.lib.format.open_memmap(path, "r")
    return {path.stem: Variable(mapped.shape, lambda: np.array(mapped))}


def _zip(path: Path) -> Variables:
    """NumPy's .npz, or an archive of text arrays."""

    def read(name: str) -> np.ndarray:
        with zipfile.ZipFile(path) as archive, archive.open(name) as member:
            return np.lib.format.read_array(member, allow_pickle=False)

    variables = {}
    with zipfile.ZipFile(path) as archive:
        for name in archive.namelist():
            stem, _, suffix = name.rpartition(".")
            with archive.open(name) as member:
                if suffix == "npy":
                    old = np.lib.format.read_magic(member) == (1, 0)
                    header = (
                        np.lib.format.read_array_header_1_0
                        if old
                        else np.lib.format.read_array_header_2_0
                    )
                    variables[stem] = Variable(header(member)[0], partial(read, name))
                elif FORMATS.get(f".{suffix.lower()}") is _text and not name.startswith("__MACOSX"):
                    variables[stem] = _held(read_numbers(member))
    return variables


def _zarr(path: Path) -> Variables:
    import zarr

    from holodepth.files.stores import open_checked, read_checked

    root = open_checked(path)
    nodes = [(path.stem, root)] if isinstance(root, zarr.Array) else root.members(max_depth=None)
    variables = _attributes(root.attrs)
    for name, node in nodes:
        variables |= _attributes(node.attrs, f"{name}/")
        if isinstance(node, zarr.Array):
            variables[name] = Variable(node.shape, partial(read_checked, path, node))
    return variables


def _hdf5(path: Path, matlab: bool = False) -> Variables:
    import h5py

    def read(name: str) -> np.ndarray:
        with h5py.File(path) as file:
            array = np.asarray(file[name][()])
            if file[name].attrs.get("MATLAB_class") == b"char":
                return np.array("".join(map(chr, array.ravel())))
        if array.dtype.names in (("real", "imag"), ("re", "im"), ("r", "i")):
            array = array[array.dtype.names[0]] + 1j * array[array.dtype.names[1]]
        return array.T if matlab else array

    def visit(name: str, node: Any) -> None:
        variables.update(_attributes(node.attrs, f"{name}/"))
        if isinstance(node, h5py.Dataset) and node.shape is not None and not name.startswith("#"):
            variables[name] = Variable(
                node.shape[::-1] if matlab else node.shape, partial(read, name)
            )

    with h5py.File(path) as file:
        variables = _attributes(file.attrs)
        file.visititems(visit)
    return variables


def _matlab(path: Path) -> Variables:
    from scipy.io import matlab

    if matlab.matfile_version(path)[0] == 2:
        return _hdf5(path, matlab=True)

    def flattened(struct: dict[str, Any], prefix: str) -> Iterator[tuple[str, Variable]]:
        for name, value in struct.items():
            if isinstance(value, dict):
                yield from flattened(value, f"{prefix}{name}/")
            elif not name.startswith("__") and not isinstance(value, list):
                yield prefix + name, _held(value)

    return dict(flattened(matlab.loadmat(path, simplify_cells=True), ""))


def _tiff(path: Path) -> Variables:
    import tifffile

    with tifffile.TiffFile(path) as file:
        shape = file.series[0].shape
    return {path.stem: Variable(shape, partial(tifffile.imread, path))}


def _png(path: Path) -> Variables:
    from imagecodecs import png_decode  # Pillow would cut 16-bit colour to 8 bits

    data = path.read_bytes()
    width, height = (
        np.frombuffer(data, ">u4", 2, offset=16).tolist()
        if data[1:4] == b"PNG"
        else png_decode(data).shape[:2]
    )
    return {path.stem: Variable((height, width), partial(png_decode, data))}


def _eight_bit_image(path: Path) -> Variables:
    from PIL import Image

    with Image.open(io.BytesIO(path.read_bytes())) as image:
        return {path.stem: _held(image.convert("RGB"))}


@contextmanager
def _silenced() -> Iterator[None]:
    """Both Python's standard output and the C library's standard error."""
    with Path(os.devnull).open("w") as nowhere, os.fdopen(os.dup(2), "w") as saved:
        os.dup2(nowhere.fileno(), 2)
        try:
            with redirect_stdout(nowhere):
                yield
        finally:
            os.dup2(saved.fileno(), 2)


@_silenced()  # of a damaged file, the library prints a page before it raises its error
def _exr(path: Path) -> Variables:
    import OpenEXR

    with OpenEXR.File(str(path)) as file:
        return {
            name: _held(channel.pixels.astype(np.float32))
            for name, channel in file.channels().items()
        }


def _text(path: Path) -> Variables:
    with path.open("rb") as file:
        return {path.stem: _held(read_numbers(file))}


FORMATS: dict[str, Callable[[Path], Variables]] = {
    ".npy": _npy,
    **dict.fromkeys((".npz", ".zip"), _zip),
    ".zarr": _zarr,
    ".mat": _matlab,
    **dict.fromkeys((".h5", ".hdf5", ".hdf"), _hdf5),
    **dict.fromkeys((".tif", ".tiff"), _tiff),
    ".png": _png,
    **dict.fromkeys((".bmp", ".jpg", ".jpeg"), _eight_bit_image),
    ".exr": _exr,
    **dict.fromkeys((".txt", ".csv", ".tsv", ".dat"), _text),
}


@contextmanager
def _as_input_error() -> Iterator[None]:
    try:
        yield
    except (InputError, MemoryError, ImportError):
        raise
    except Exception as error:  # each library has its own errors for a damaged file
        reason = str(error).partition("\n")[0] or type(error).__name__
        raise InputError(f"cannot be read; it may be truncated or damaged ({reason})") from error


def open_variables(path: Path) -> Variables:
    if not path.exists():
        raise InputError("no such file")
    if path.suffix.lower() not in FORMATS:
        raise InputError(f"is not of a known format: {' '.join(FORMATS)}")
    with _as_input_error():
        variables = FORMATS[path.suffix.lower()](path)
    return {
        name: Variable(variable.shape, _as_input_error()(variable.read))
        for name, variable in variables.items()
    }
