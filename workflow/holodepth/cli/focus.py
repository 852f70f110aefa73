"""`holodepth focus`."""

from argparse import Namespace

from holodepth.api import focus_of
from holodepth.cli.reporting import reporting_failure
from holodepth.description import Description
from holodepth.files.loading import load_hologram


def run(options: Namespace) -> int:
    given = Description.picked_from(vars(options))
    given.check()
    with reporting_failure(options.file):
        loaded = load_hologram(options.file, given, options.variable, options.background)
        print(f"{focus_of(*loaded):.6g}")
        return 0
    return 1
