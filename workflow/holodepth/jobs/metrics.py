import csv
from pathlib import Path
from typing import Any

from holodepth.files.atomic import replacing
from holodepth.files.holograms import StoredHologram
from holodepth.files.stores import open_store, read_checked
from holodepth.jobs import Job
from holodepth.optics import Planes
from holodepth.results.metrics import COLUMNS, Truth


def _row(path: Path, truth: Truth, planes: Planes) -> dict[str, Any]:
    group = open_store(path)
    if "measure" in group.attrs:
        names = {
            "method": "auto-switch",
            "measure": group.attrs["measure"],
            "patch": group.attrs["patch"],
        }
        return names | truth.errors(read_checked(path, group["auto_switch"]))
    depth, confidence = (read_checked(path, group[name]) for name in ("depth", "confidence"))
    return {"method": path.stem} | truth.errors(planes.index(depth), confidence)


def run(job: Job) -> None:
    stored = StoredHologram(job.inputs[0])
    depth, planes = stored.truth(), stored.planes(job.settings["planes"])
    with replacing(job.outputs[0]) as draft, draft.open("w", newline="") as file:
        table = csv.DictWriter(file, COLUMNS)
        table.writeheader()
        if depth is not None:
            truth = Truth(depth, planes)
            table.writerows(_row(path, truth, planes) for path in job.inputs[1:])
