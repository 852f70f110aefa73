"""Code that serves both NumPy arrays and torch tensors, without importing torch for the former."""

import importlib
import math
from collections.abc import Callable
from typing import Any

import numpy as np

type Array = Any  # numpy.ndarray or torch.Tensor

CACHE_LINE = 64  # bytes
LINE = CACHE_LINE // 4  # floats in one; no vector holds more


def is_tensor(array: Array) -> bool:
    return type(array).__module__.startswith("torch")


def namespace(array: Array) -> Any:
    """The module whose functions take this array."""
    return importlib.import_module("torch") if is_tensor(array) else np


def beside(array: Array, values: np.ndarray) -> Array:
    """`values`, in the library and on the device of `array`. It does not wait for a GPU."""
    if is_tensor(array):
        return namespace(array).asarray(values).to(array.device, non_blocking=array.is_cuda)
    return np.asarray(values)


def to_numpy(array: Array) -> np.ndarray:
    if is_tensor(array):
        return array.detach().resolve_conj().cpu().numpy()
    return np.asarray(array)


def round_up(value: int, multiple: int) -> int:
    return -(-value // multiple) * multiple


def _aligned(allocate: Callable[..., np.ndarray], size: int) -> np.ndarray:
    """Bytes that start on a cache line, so that no vector load straddles two."""
    memory = allocate(size + CACHE_LINE, np.uint8)
    start = -memory.ctypes.data % CACHE_LINE
    return memory[start : start + size]


def aligned_zeros(shape: tuple[int, ...], dtype: type = np.float32) -> np.ndarray:
    size = math.prod(shape) * np.dtype(dtype).itemsize
    return _aligned(np.zeros, size).view(dtype).reshape(shape)


def large_tensor(like: Array, *shape: int) -> Array:
    """As `like.new_empty`, but from NumPy, which asks for huge pages. Small ones fault slowly."""
    if not like.is_cpu:
        return like.new_empty(shape)
    memory = _aligned(np.empty, math.prod(shape) * like.element_size())
    return namespace(like).from_numpy(memory).view(like.dtype).view(shape)


def staggered_zeros(shape: tuple[int, ...]) -> np.ndarray:
    """Float32 images whose rows and planes lie an odd number of cache lines apart.

    At a power of two apart they would all compete for the same few places in the cache.
    """
    *leading, rows, columns = shape
    return aligned_zeros((*leading, rows | 1, (-(-columns // LINE) | 1) * LINE))[
        ..., :rows, :columns
    ]


def pad_to_multiples(images: Array, rows: int, columns: int) -> Array:
    """Repeat the last row and column until the last two axes are multiples of these sizes."""
    *leading, height, width = images.shape
    if height % rows == 0 and width % columns == 0:
        return images
    shape = (*leading, round_up(height, rows), round_up(width, columns))
    padded = namespace(images).empty(shape, dtype=images.dtype, device=images.device)
    padded[..., :height, :width] = images
    padded[..., :height, width:] = images[..., -1:]
    padded[..., height:, :] = padded[..., height - 1 : height, :]
    return padded
