"""`holodepth run`: Snakemake on this installation's workflow, in the current folder."""

import fcntl
import os
import sys
from argparse import Namespace
from contextlib import nullcontext
from pathlib import Path

from holodepth.errors import InputError
from holodepth.forks import serving
from holodepth.limits import available_memory
from holodepth.plan import LOCAL_RUN, PROJECT


def _hold_lock(folder: Path) -> None:
    """Unlike Snakemake's lock, which a killed run leaves behind, this ends with the process."""
    (folder / ".snakemake").mkdir(parents=True, exist_ok=True)
    lock = os.open(folder / ".snakemake/holodepth.lock", os.O_CREAT | os.O_RDWR, 0o666)
    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        raise InputError(f"another run is at work in {folder.resolve()}") from None


def run(options: Namespace) -> int:
    from snakemake.cli import main, parse_args

    arguments = ["--snakefile", str(PROJECT / "Snakefile"), *options.snakemake]
    _, given = parse_args(arguments)
    # One bad hologram must not stop the others, and what a killed run began is done again.
    defaults = ["--keep-going", "--rerun-incomplete"]
    if not any(argument.partition("=")[0] == "--scheduler" for argument in arguments):
        defaults.append("--scheduler=greedy")  # the default solves an integer program for each job
    if not given.dryrun:
        try:
            _hold_lock(Path(given.directory or "."))
            defaults.append("--nolock")
        except OSError:  # a file system without locks: Snakemake's own will have to do
            pass
    local = given.executor in (None, "local")
    if local:
        os.environ[LOCAL_RUN] = "1"
        if given.cores is None and given.jobs is None:
            defaults.append("--cores=all")
        if not given.resources:
            defaults += ["--resources", f"mem_mb={available_memory() // 1_000_000}"]
    # Snakemake passes its own arguments on to the jobs that it submits.
    sys.argv = ["snakemake", *defaults, *arguments]
    # Elsewhere, system libraries do not bear being forked.
    with serving() if local and not given.dryrun and sys.platform == "linux" else nullcontext():
        main(sys.argv[1:])
    return 0
