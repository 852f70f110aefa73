from holodepth.jobs import Job
from holodepth.plan.layout import Plan
from holodepth.results.evaluation import Evaluation
from holodepth.results.report import write_report


def run(job: Job) -> None:
    write_report(Evaluation(Plan(job.settings["config"]), failures={}))
