from pathlib import Path
from typing import Any

from holodepth.files.holograms import StoredHologram
from holodepth.files.stores import open_store, read_checked
from holodepth.jobs import Job
from holodepth.jobs.costs import read_costs
from holodepth.optics import Planes
from holodepth.results.metrics import Truth
from holodepth.results.records import write_record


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
    truth = None if depth is None else Truth(depth, planes)
    errors = [_row(path, truth, planes) for path in job.inputs[1:]] if truth else []
    costs = read_costs(dict(job.settings["logs"]))
    write_record(job.outputs[0], **job.settings["provenance"], jobs=costs, errors=errors)
