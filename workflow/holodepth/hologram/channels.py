"""An array as it was stored, checked and laid out as (channels, rows, columns)."""

import numpy as np

from holodepth.errors import InputError
from holodepth.optics import MAX_SIDE, MIN_SIDE

COLOUR_BORDERS = (585e-9, 490e-9)  # between red, green and blue


def check_shape(shape: tuple[int, ...]) -> None:
    sides = sorted(size for size in shape if size != 1)
    if len(sides) not in (2, 3) or (len(sides) == 3 and sides[0] > 4):
        raise InputError(f"has shape {shape}, not rows × columns or rows × columns × 3")
    if sides[-2] < MIN_SIDE or sides[-1] > MAX_SIDE:
        raise InputError(f"has shape {shape}; sides must be {MIN_SIDE} to {MAX_SIDE} pixels")


def as_channels(data: np.ndarray) -> np.ndarray:
    """(channels, rows, columns), without alpha, and with one channel for grey saved as colour."""
    if data.dtype.kind not in "biufc":
        raise InputError(f"holds {data.dtype} values, not numbers")
    check_shape(data.shape)
    data = data.squeeze()
    if data.ndim == 2:
        return data[None]
    if data.shape[1] <= 4:
        raise InputError(f"has shape {data.shape}; colour must be the first or the last axis")
    channels = np.moveaxis(data, -1, 0) if data.shape[-1] <= 4 else data
    if len(channels) != 3:
        if channels[-1].min() != channels[-1].max() or not channels[-1, 0, 0]:
            raise InputError(f"has shape {data.shape}: {len(channels)} channels, not grey or RGB")
        channels = channels[:-1]
    grey = all(np.array_equal(channels[0], other, equal_nan=True) for other in channels[1:])
    return channels[:1] if grey else channels


def lit_by(channels: np.ndarray, wavelengths: tuple[float, ...]) -> slice:
    """A colour camera's picture of one laser is the channel of that colour. Otherwise, all."""
    if len(channels) < 3 or len(wavelengths) > 1 or channels.dtype.kind == "c":
        return slice(None)
    own = sum(wavelengths[0] < border for border in COLOUR_BORDERS)
    means = channels.mean((1, 2))
    return slice(own, own + 1) if means[own] > 1.5 * np.delete(means, own).max() else slice(None)


def check_values(data: np.ndarray) -> None:
    if not np.isfinite(data).all():
        raise InputError(f"holds {np.sum(~np.isfinite(data))} NaN or infinite values")
    if not data.any():
        raise InputError("is all zeros")
    if (data == data.flat[0]).all():
        raise InputError("has the same value at every pixel")
