"""The `holodepth` command."""

import importlib
import sys
from collections.abc import Sequence

from holodepth.cli.options import parse
from holodepth.cli.reporting import reporting_failure
from holodepth.compute.process import tune_process


def main(arguments: Sequence[str] | None = None) -> int:
    tune_process()
    with reporting_failure():
        options = parse(list(sys.argv[1:] if arguments is None else arguments))
        # Each command is a module, so that none pays for another's imports.
        return int(importlib.import_module(f"holodepth.cli.{options.command}").run(options))
    return 1
