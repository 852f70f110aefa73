from holodepth.files.stores import write_store
from holodepth.jobs import Job
from holodepth.scene.render import render


def run(job: Job) -> None:
    view = {key: job.settings[key] for key in ("category", "view", "size", "z_min", "z_max")}
    amplitude, depth = render(**view)
    write_store(job.outputs[0], {"amplitude": amplitude, "depth": depth}, view)
