from holodepth.files.outputs import WRITERS, read_depth
from holodepth.jobs import Job


def run(job: Job) -> None:
    WRITERS[job.outputs[0].suffix](job.outputs[0], *read_depth(job.inputs[0]))
