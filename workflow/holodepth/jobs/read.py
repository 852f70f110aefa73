from pathlib import Path

import numpy as np

from holodepth.description import Description
from holodepth.errors import InputError, naming
from holodepth.files.holograms import write_hologram
from holodepth.files.inputs import read_image
from holodepth.files.loading import load_hologram
from holodepth.jobs import Job
from holodepth.optics import Planes
from holodepth.prepare import planes_to_search


def _true_depth(path: Path, shape: tuple[int, int], planes: Planes) -> np.ndarray:
    depth = read_image(path, usual_name="depth").squeeze()
    with naming(path):
        if depth.shape != shape or depth.dtype.kind != "f":
            raise InputError(f"is {depth.dtype} of {depth.shape}, not metres as floats of {shape}")
        unknown = ~np.isfinite(depth) | ((depth == 0) & (planes.z_min * planes.z_max > 0))
        if unknown.all():
            raise InputError("has no pixel with a depth")
        usual, span = float(np.median(depth[~unknown])), planes.z_max - planes.z_min
        if not planes.z_min - span / 4 <= usual <= planes.z_max + span / 4:
            raise InputError(
                f"its median, {usual:g} m, is outside the range: check its unit and sign"
            )
    return np.where(unknown, np.nan, depth).astype(np.float32)


def run(job: Job) -> None:
    row = job.settings["row"]
    path, background = Path(row["path"]), Path(row["background"]) if "background" in row else None
    prepared, description = load_hologram(
        path, Description.picked_from(row), row.get("variable"), background
    )
    with naming(path):
        planes = planes_to_search(prepared, description, "cpu")
    truth = (
        _true_depth(Path(row["true_depth"]), prepared.hologram.shape, planes)
        if "true_depth" in row
        else None
    )
    wraps = prepared.wraps(planes)
    write_hologram(
        job.outputs[0], prepared.hologram, planes, truth, kind=prepared.kind, wraps=wraps
    )
