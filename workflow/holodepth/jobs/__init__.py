"""The work of each rule, from files to files: a module a rule, each with a `run(job)`."""

import argparse
import importlib
import json
import logging
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from holodepth.compute.process import tune_process
from holodepth.errors import InputError
from holodepth.files.atomic import remove_drafts
from holodepth.jobs.costs import closing_line


@dataclass(frozen=True)
class Job:
    settings: dict[str, Any]
    inputs: list[Path]
    outputs: list[Path]
    gpus: int

    @property
    def device(self) -> str:
        return "auto" if self.gpus else "cpu"


def main() -> int:
    started = time.monotonic()
    tune_process()
    parser = argparse.ArgumentParser()
    parser.add_argument("settings", type=json.loads)
    parser.add_argument("-i", dest="inputs", type=Path, nargs="*", default=[])
    parser.add_argument("-o", dest="outputs", type=Path, nargs="*")
    parser.add_argument("--gpus", type=int, default=0)
    job = Job(**vars(parser.parse_args()))
    logging.basicConfig(format="%(asctime)s %(message)s")
    log = logging.getLogger("holodepth")
    log.setLevel(logging.INFO)
    log.info("%s", json.dumps(job.settings))
    for output in job.outputs:
        remove_drafts(output)
    try:
        importlib.import_module(f"holodepth.jobs.{job.settings['job']}").run(job)
    except (InputError, OSError) as error:
        print(error, file=sys.stderr)
        return 1
    print(closing_line(started), file=sys.stderr)
    return 0
