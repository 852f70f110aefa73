from pathlib import Path

from holodepth.jobs import Job
from holodepth.jobs.fusing import Fusing
from holodepth.learned.estimate import learned_depth


def run(job: Job) -> None:
    task, weights = Fusing(job), job.settings["weights"]
    task.save(learned_depth(task.hologram, task.planes, task.padding, weights and Path(weights)))
