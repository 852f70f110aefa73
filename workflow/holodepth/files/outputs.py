"""A depth map in the formats that other tools open. Each records its settings and the version."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from holodepth import __version__
from holodepth.files.atomic import replacing
from holodepth.optics import DepthMap, Optics, Planes

FORMAT = 1
POINT_CONFIDENCE = 0.2  # less confident pixels, such as empty background, stay out of a cloud

Record = dict[str, Any]


def _images(result: DepthMap) -> dict[str, np.ndarray]:
    return {
        "depth": result.depth,
        "confidence": result.confidence,
        "all_in_focus": result.all_in_focus,
    }


def _npz(path: Path, result: DepthMap, record: Record) -> None:
    with replacing(path) as draft, draft.open("wb") as file:
        np.savez(file, allow_pickle=False, settings=json.dumps(record), **_images(result))


def _ome_zarr(path: Path, result: DepthMap, record: Record) -> None:
    from holodepth.files.stores import write_store

    images = {
        name: np.moveaxis(image, -1, 0) if image.ndim == 3 else image
        for name, image in _images(result).items()
    }
    axes = [{"name": "c", "type": "channel"}] + [
        {"name": name, "type": "space", "unit": "micrometer"} for name in "yx"
    ]
    scale = [1.0] + [round(pitch * 1e6, 12) for pitch in record["pitch"]]
    multiscales = [
        {
            "name": name,
            "axes": axes[-image.ndim :],
            "datasets": [
                {
                    "path": name,
                    "coordinateTransformations": [{"type": "scale", "scale": scale[-image.ndim :]}],
                }
            ],
        }
        for name, image in images.items()
    ]
    write_store(
        path, images, {"ome": {"version": "0.5", "multiscales": multiscales}, "settings": record}
    )


def _tiff(path: Path, result: DepthMap, record: Record) -> None:
    import tifffile

    per_centimetre = 0.01 / record["pitch"][1], 0.01 / record["pitch"][0]
    with replacing(path) as draft, tifffile.TiffWriter(draft) as file:
        for name, image in _images(result).items():
            file.write(
                image,
                photometric="rgb" if image.ndim == 3 else "minisblack",
                resolution=per_centimetre,
                resolutionunit="CENTIMETER",
                metadata={"name": name, "settings": record},
            )


def display_image(amplitude: np.ndarray) -> np.ndarray:
    """RGB from 0 to 1, with the few brightest pixels clipped."""
    white = max(float(np.quantile(amplitude, 0.998)), float(amplitude.max()) / 4, 1e-37)
    return np.broadcast_to(np.atleast_3d(amplitude / white).clip(0, 1), (*amplitude.shape[:2], 3))


def _ply(path: Path, result: DepthMap, record: Record) -> None:
    kept = np.nonzero(result.confidence >= POINT_CONFIDENCE)
    y, x = (
        (at - (size - 1) / 2) * pitch
        for at, size, pitch in zip(kept, result.depth.shape, record["pitch"], strict=True)
    )
    red, green, blue = np.rint(display_image(result.all_in_focus)[kept] * 255).astype(np.uint8).T
    columns = {
        "x": x,
        "y": y,
        "z": result.depth[kept],
        "red": red,
        "green": green,
        "blue": blue,
        "confidence": result.confidence[kept],
    }
    types = {
        name: ("uchar", "u1") if one.dtype == np.uint8 else ("float", "<f4")
        for name, one in columns.items()
    }
    points = np.empty(len(x), [(name, code) for name, (_, code) in types.items()])
    for name, values in columns.items():
        points[name] = values
    header = [
        "ply",
        "format binary_little_endian 1.0",
        f"comment {json.dumps(record)}",
        f"element vertex {len(points)}",
        *(f"property {kind} {name}" for name, (kind, _) in types.items()),
        "end_header\n",
    ]
    with replacing(path) as draft:
        draft.write_bytes("\n".join(header).encode() + points.tobytes())


def _png(path: Path, result: DepthMap, record: Record) -> None:
    from holodepth.results.overview import overview

    with replacing(path) as draft:
        figure = overview(result, display_image(result.all_in_focus), record["pitch"])
        figure.savefig(draft, format="png", metadata={"Description": json.dumps(record)})


WRITERS: dict[str, Callable[[Path, DepthMap, Record], None]] = {
    ".npz": _npz,
    ".zarr": _ome_zarr,
    ".tif": _tiff,
    ".tiff": _tiff,
    ".ply": _ply,
    ".png": _png,
}


def write_depth(path: Path, result: DepthMap, optics: Optics, settings: Record) -> None:
    record = {
        "holodepth": __version__,
        "format": FORMAT,
        "unit": "m",
        "wavelength": list(optics.wavelengths),
        "pitch": list(optics.pitch),
        "medium_index": optics.medium_index,
        "z_min": result.planes.z_min,
        "z_max": result.planes.z_max,
        "planes": result.planes.count,
    }
    WRITERS[path.suffix.lower()](path, result, record | settings)


def read_depth(path: Path) -> tuple[DepthMap, Record]:
    """From OME-Zarr."""
    from holodepth.files.stores import read_store

    (depth, confidence, image), attributes = read_store(path, "depth", "confidence", "all_in_focus")
    record = attributes["settings"]
    planes = Planes(record["z_min"], record["z_max"], record["planes"])
    image = np.moveaxis(image, 0, -1) if image.ndim == 3 else image
    return DepthMap(depth, confidence, image, planes, record.get("padding", True)), record
