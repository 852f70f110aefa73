"""`holodepth simulate`."""

import logging
from argparse import Namespace

import numpy as np

from holodepth.cli.paths import check_outputs
from holodepth.description import Description
from holodepth.errors import InputError, naming
from holodepth.files.holograms import write_hologram
from holodepth.files.inputs import read_image
from holodepth.hologram.channels import as_channels
from holodepth.hologram.layers import simulate
from holodepth.limits import require_memory, volume_bytes
from holodepth.optics import MAX_PLANES, Planes

LUMINANCE = (0.299, 0.587, 0.114)

log = logging.getLogger("holodepth")


def _amplitude(image: np.ndarray, colours: int) -> np.ndarray:
    if image.dtype.kind == "c":
        raise InputError("is complex, not an image")
    channels: np.ndarray = as_channels(image).astype(np.float32)
    if not np.isfinite(channels).all() or channels.min() < 0 or not channels.any():
        raise InputError("is all zeros, or holds negative or NaN values")
    if len(channels) > colours:
        channels = np.tensordot(LUMINANCE, channels, 1)
    full_scale = np.iinfo(image.dtype).max if image.dtype.kind == "u" else 1
    return np.broadcast_to(channels / full_scale, (colours, *channels.shape[-2:]))


def _metres(stored: np.ndarray, planes: Planes, near: str, empty: float | None) -> np.ndarray:
    levels, *colours = as_channels(stored)
    if colours or levels.dtype.kind == "c":
        raise InputError("is in colour or complex; a depth map has one value a pixel")
    levels = np.where(np.isfinite(levels) & (levels != empty), levels, np.nan)
    if np.isnan(levels).all():
        raise InputError("has no pixel with a depth")
    low, high = np.nanmin(levels), np.nanmax(levels)
    slack = 1e-6 * planes.farthest
    if stored.dtype.kind == "f" and planes.z_min - slack <= low and high <= planes.z_max + slack:
        return levels
    nearest, farthest = sorted((planes.z_min, planes.z_max), reverse=planes.z_max <= 0)
    first, last = (nearest, farthest) if near == "low" else (farthest, nearest)
    log.info("depth levels %g to %g were placed at %g m to %g m", low, high, first, last)
    return first + (last - first) * (
        (levels - low) / (high - low) if high > low else levels * 0 + 0.5
    )


def run(options: Namespace) -> int:
    description = Description.picked_from(vars(options))
    optics, planes = description.optics(), description.depth_range()
    assert planes is not None  # both ends are required options
    if options.output.suffix.lower() not in (".npz", ".zarr"):
        raise InputError(f"-o {options.output}: the suffix is not .npz or .zarr")
    if not 2 <= options.layers <= MAX_PLANES or options.seed < 0:
        raise InputError(f"--layers must be 2 to {MAX_PLANES}, and --seed 0 or more")
    check_outputs([options.output], [options.image, options.depth])
    with naming(options.image):
        amplitude = _amplitude(read_image(options.image), len(optics.wavelengths))
        require_memory(volume_bytes(amplitude[0].size, len(amplitude)), "its hologram")
    with naming(options.depth):
        depth = _metres(
            read_image(options.depth, usual_name="depth"), planes, options.near, options.empty
        )
        if depth.shape != amplitude.shape[1:]:
            raise InputError(f"is {depth.shape} pixels, but the image is {amplitude.shape[1:]}")
    hologram, truth = simulate(amplitude, depth, optics, options.layers, options.seed)
    write_hologram(
        options.output, hologram, planes, truth, layers=options.layers, seed=options.seed
    )
    return 0
