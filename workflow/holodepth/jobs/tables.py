from holodepth.jobs import Job
from holodepth.plan.layout import Plan
from holodepth.results.evaluation import Evaluation
from holodepth.results.tables import write_tables


def run(job: Job) -> None:
    write_tables(Evaluation(Plan(job.settings["config"]), failures={}))
