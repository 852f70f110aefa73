from dataclasses import asdict
from pathlib import Path

from holodepth.files.stores import write_store
from holodepth.files.volumes import StoredVolume
from holodepth.focus.extremes import KINDS
from holodepth.focus.maps import focus_maps
from holodepth.focus.measures import load_measures
from holodepth.jobs import Job
from holodepth.jobs.volume import reconstruction


def run(job: Job) -> None:
    if job.settings["measures_from"]:
        load_measures(Path(job.settings["measures_from"]))
    source = job.inputs[0]
    volume = StoredVolume(source) if (source / "amplitude").exists() else reconstruction(job)
    names = [output.stem.split("-") for output in job.outputs]
    wanted = [(measure, int(patch)) for measure, patch in names]
    maps = focus_maps(volume, [measure for measure, _ in wanted], [patch for _, patch in wanted])
    for output, (measure, patch) in zip(job.outputs, wanted, strict=True):
        attributes = {"measure": measure, "patch": patch, "planes": asdict(volume.planes)}
        write_store(output, dict(zip(KINDS, maps[measure, patch], strict=True)), attributes)
