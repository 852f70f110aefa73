"""After a failure: name the holograms that failed, tabulate the rest, and clear away remains."""

import shutil
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from holodepth.jobs.costs import DONE
from holodepth.plan.layout import Plan

MOST_NAMED = 20


def _last_words(job: Any) -> str:
    """Why a job failed. One that never started has no log, or an old one ending in `done`."""
    logs = [Path(log) for log in job.log if Path(log).is_file()]
    lines = [line for log in logs for line in log.read_text(errors="replace").splitlines() if line]
    return "" if not lines or lines[-1].startswith(DONE) else f"{job.rule.name}: {lines[-1]}"


def _remove(paths: Iterable[Path]) -> None:
    for path in paths:
        if path.is_dir():
            shutil.rmtree(path)
        else:
            path.unlink(missing_ok=True)


def remove_half_deleted(folder: Path) -> None:
    """Of temporary volumes, which a kill may leave without some files or Snakemake's stamp."""
    for store in list(folder.glob("[!.]*.zarr")):
        from holodepth.files.volumes import is_whole  # Zarr is slow to load

        if not ((store / ".snakemake_timestamp").exists() and is_whole(store)):
            shutil.rmtree(store)


def report_failures(plan: Plan, unfinished: Iterable[Any]) -> None:
    """`unfinished` are Snakemake's jobs that were due but did not end well."""
    jobs = list(unfinished)
    failures: dict[str, str] = {}
    for job in jobs:
        if hologram := job.wildcards.get("hologram"):
            failures[hologram] = failures.get(hologram) or _last_words(job)
    for job in jobs:  # an earlier run's results must not pass for this one's
        if failures.get(job.wildcards.get("hologram")) or job.rule.name in (
            "gallery",
            "report_page",
        ):
            _remove(map(Path, job.output))
    failures = {hologram: reason or "did not finish" for hologram, reason in failures.items()}
    if not failures:
        return
    print(f"holodepth: {len(failures)} of {len(plan.samples)} holograms failed:", file=sys.stderr)
    for hologram in sorted(failures)[:MOST_NAMED]:
        print(f"  {plan.samples[hologram].name}: {failures[hologram]}", file=sys.stderr)
    if any(job.rule.name == "tables" for job in jobs):
        from holodepth.results.evaluation import Evaluation
        from holodepth.results.tables import write_tables

        Path(plan.tables_complete).unlink(missing_ok=True)  # so that the next run redoes them
        write_tables(Evaluation(plan, failures))
        print(
            f"The tables cover the others; {plan.results}/holograms.csv lists all.", file=sys.stderr
        )
