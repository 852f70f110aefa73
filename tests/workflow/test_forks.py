import json
import os
import signal
import subprocess
import sys
import time

import psutil
import pytest

from helpers import ROOT, WORKFLOW, configure
from holodepth.forks import SERVERS, serving

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks its jobs")

WAITING = "import os, time\nprint(os.getpid(), flush=True)\ntime.sleep(60)"


@pytest.fixture(scope="session")  # a worker may come back to this module
def server():
    with serving():
        yield {SERVERS: os.environ.pop(SERVERS), "OMP_NUM_THREADS": "1"}


@pytest.fixture
def start(server, tmp_path):
    """A job that runs some code of ours, as a user's measures."""

    def start(code, **environment):
        (tmp_path / "mine.py").write_text(code)
        settings = json.dumps({"job": "focus", "measures_from": "mine.py"})
        return subprocess.Popen(
            [sys.executable, "-P", ROOT / "workflow/holodepth/job.py", settings, "-o"],
            cwd=tmp_path,
            env=os.environ | server | environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )

    return start


def worker_of(job):
    return psutil.Process(int(next(line for line in job.stdout if line.strip().isdigit())))


def test_a_fork_has_the_jobs_folder_environment_log_and_exit_code(start):
    job = start("import os\nprint(os.getpid(), os.environ['WORD'])\nraise SystemExit(7)", WORD="hi")
    process, word = job.communicate()[0].split()[-2:]
    assert (word, job.returncode) == ("hi", 7)
    assert int(process) != job.pid


@pytest.mark.parametrize(
    "environment",
    [
        lambda server: {"OMP_NUM_THREADS": "2"},
        lambda server: {SERVERS: server.replace(sys.prefix, "/another/environment", 1)},
        lambda server: {SERVERS: json.dumps({sys.prefix: "gone"})},
    ],
    ids=["threads", "conda", "no server"],
)
def test_a_job_that_the_server_cannot_do_works_by_itself(start, server, environment):
    with start(WAITING, **environment(server[SERVERS])) as job:
        assert worker_of(job).pid == job.pid
        job.kill()


def test_a_killed_job_takes_its_fork_along_and_no_other(start):
    with start(WAITING) as first, start(WAITING) as second:
        doomed, spared = worker_of(first), worker_of(second)
        first.kill()
        doomed.wait(20)
        assert spared.is_running()
        second.kill()


def test_a_fork_that_is_killed_fails_its_job_by_name(start):
    with start(WAITING) as job:
        worker_of(job).kill()
        assert "killed by signal 9" in job.stdout.read()
    assert job.returncode == 1


@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGINT])
def test_nothing_outlives_a_run(tmp_path, ending):
    (tmp_path / "mine.py").write_text(
        "import os, sys, time\nif 'holodepth.jobs.focus' in sys.modules:\n"
        "    os.write(os.open('started', os.O_WRONLY | os.O_CREAT), b'%d' % os.getpid())\n"
        "    time.sleep(60)"
    )
    started = tmp_path / "started"
    configure(tmp_path, scenes={"categories": ["Dices"]}, focus={"measures_from": "mine.py"})
    with subprocess.Popen(WORKFLOW, cwd=tmp_path, start_new_session=True) as run:
        while not (started.exists() and started.read_text()):
            assert run.poll() is None
            time.sleep(0.05)
        fork = psutil.Process(int(started.read_text()))
        assert "holodepth.forks" in fork.cmdline()
        others = psutil.Process(run.pid).children(recursive=True)
        # A terminal interrupts the whole group; running out of memory kills one process.
        (os.killpg if ending == signal.SIGINT else os.kill)(run.pid, ending)
    assert not psutil.wait_procs(others, 20)[1]
