from holodepth.fusion.finish import finish
from holodepth.fusion.median import median
from holodepth.jobs import Job
from holodepth.jobs.fusing import Fusing


def run(job: Job) -> None:
    task = Fusing(job)
    maps = task.maps("arg_min", "arg_max")
    task.save(finish(median(maps, task.device), maps, task.hologram, task.planes, task.padding))
