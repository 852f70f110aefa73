from holodepth.jobs import Job
from holodepth.results.examples import load_shown
from holodepth.results.overview import gallery, save


def run(job: Job) -> None:
    rows = [load_shown(**row) for row in job.settings["rows"]]
    save(gallery(rows), job.outputs[0])
