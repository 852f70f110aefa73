import zlib

from holodepth.files.checkpoints import checkpoint_for
from holodepth.fusion.dip import fuse
from holodepth.fusion.finish import finish
from holodepth.fusion.settings import DipSettings
from holodepth.jobs import Job
from holodepth.jobs.fusing import Fusing


def run(job: Job) -> None:
    task, chosen = Fusing(job), job.settings["maps"]
    maps = extremes = task.maps("arg_min", "arg_max")
    if chosen == "auto-switch":
        maps = task.maps("auto_switch")
    elif chosen != "extremes":
        maps = [task.read_maps(*one.split("/"))[0] for one in chosen]
    with checkpoint_for(
        job.outputs[0], [job.settings, [zlib.crc32(one.data) for one in maps]]
    ) as checkpoint:
        index = fuse(
            maps, task.planes.count, DipSettings(**job.settings["network"]), task.device, checkpoint
        )
        task.save(finish(index, extremes, task.hologram, task.planes, task.padding))
