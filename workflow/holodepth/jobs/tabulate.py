from pathlib import Path

from holodepth.jobs import Job
from holodepth.plan.layout import Plan
from holodepth.results.evaluation import Evaluation
from holodepth.results.report import write_report
from holodepth.results.tables import write_tables


def run(job: Job) -> None:
    evaluation = Evaluation(Plan(job.settings["config"]), failures={})
    # These tables may be partial, or of another config: the next run must not take them as its own.
    Path(evaluation.plan.tables_complete).unlink(missing_ok=True)
    write_tables(evaluation)
    write_report(evaluation)
