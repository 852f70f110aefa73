"""Start a local run's jobs as forks of one server, which imports each library only once.

Importing takes a job one to three seconds: on a small hologram, most of its time. The process that
Snakemake starts stands in for the fork. It ends as the fork does, and if it is killed, so is that.
"""

import contextlib
import importlib
import json
import os
import signal
import socket
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from multiprocessing import get_context
from multiprocessing.connection import wait
from multiprocessing.process import BaseProcess
from pathlib import Path
from typing import NoReturn

from holodepth.compute.process import tune_process

SERVERS = "HOLODEPTH_SERVERS"  # addresses, by the Python environment that they serve


@contextlib.contextmanager
def serving() -> Iterator[None]:
    """For the jobs that start meanwhile. The server ends with this process, however that ends."""
    with contextlib.ExitStack() as stack:
        # Without a socket, as on a full disk, jobs start by themselves.
        with contextlib.suppress(OSError):
            private = stack.enter_context(tempfile.TemporaryDirectory(prefix="holodepth-"))
            with socket.create_server(f"{private}/jobs", family=socket.AF_UNIX) as listener:
                number = listener.fileno()
                command = [sys.executable, "-P", "-m", __name__, str(number)]
                stack.enter_context(
                    subprocess.Popen(command, stdin=subprocess.PIPE, pass_fds=[number])
                )
                os.environ[SERVERS] = json.dumps({sys.prefix: listener.getsockname()})
        yield


def hand_over() -> None:
    """Have a fork do this job, and exit. Returns if no server can."""
    address = json.loads(os.environ.get(SERVERS, "{}")).get(sys.prefix)
    # A library counts its threads when it is imported, and they would not survive a fork.
    if not address or os.environ.get("OMP_NUM_THREADS") != "1":
        return
    with socket.socket(socket.AF_UNIX) as server:
        if server.connect_ex(address):
            return
        socket.send_fds(server, [b"."], [sys.stderr.fileno()])
        request = [sys.argv, os.environ.copy(), str(Path.cwd())]
        server.sendall(json.dumps(request).encode() + b"\n")
        code = int(server.recv(16) or -signal.SIGKILL)
    sys.exit(f"killed by signal {-code}: {signal.strsignal(-code)}" if code < 0 else code)


def _work(log: int) -> NoReturn:
    signal.signal(signal.SIGINT, signal.default_int_handler)
    for stream in sys.stdout, sys.stderr:
        os.dup2(log, stream.fileno())
    sys.exit(importlib.import_module("holodepth.jobs").main())


def _fork_for(job: socket.socket) -> BaseProcess:
    _, (log,), *_ = socket.recv_fds(job, 1, 1)
    with job.makefile("rb") as request:
        sys.argv, environment, folder = json.loads(request.readline())
    os.environ.update(environment)
    os.chdir(folder)
    with contextlib.suppress(Exception):  # the fork meets it again, and logs it
        importlib.import_module(f"holodepth.jobs.{json.loads(sys.argv[1])['job']}")
    fork = get_context("fork").Process(target=_work, args=[log])
    fork.start()
    os.close(log)
    return fork


def _end(job: socket.socket, fork: BaseProcess) -> None:
    fork.kill()  # one that has ended keeps its exit code
    fork.join()
    with job, contextlib.suppress(OSError):
        job.sendall(str(fork.exitcode).encode())


def _serve(listener: socket.socket) -> None:
    run, forks = sys.stdin.fileno(), dict[socket.socket, BaseProcess]()
    while True:
        ready = wait([run, listener, *forks, *(fork.sentinel for fork in forks.values())])
        for job in [job for job in forks if {run, job, forks[job].sentinel} & {*ready}]:
            _end(job, forks.pop(job))
        if run in ready:
            return
        if listener in ready:
            job, _ = listener.accept()
            try:
                forks[job] = _fork_for(job)
            except (OSError, ValueError):  # it was killed as it asked, or there is no memory
                job.close()


if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the forks get their own
    os.environ.update({f"{name}_NUM_THREADS": "1" for name in ("OMP", "OPENBLAS", "MKL")})
    tune_process()
    # While Snakemake plans. Numba imports most of itself on the first call of any function.
    importlib.import_module("numba").njit(lambda: None)()
    _serve(socket.socket(fileno=int(sys.argv[1])))
