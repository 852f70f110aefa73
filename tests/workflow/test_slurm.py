import os
import re
import shlex
import shutil
import subprocess

import pytest

from helpers import ROOT, WORKFLOW, configure, run_workflow
from holodepth.cli import main

pytestmark = pytest.mark.skipif(
    not os.environ.get("CI") and (os.geteuid() != 0 or not shutil.which("slurmctld")),
    reason="needs root, and Debian's slurm-wlm and munge",
)
# This cluster has no accounting, and its jobs are too short for the usual patience.
QUICK_POLLS = (
    "--slurm-status-command squeue --slurm-init-seconds-before-status-checks 1 "
    "--seconds-between-status-checks 1 --slurm-status-attempts 1"
)


def through_slurm(folder, options="", meanwhile=":"):
    """The scheduler's own record of each job."""
    run = f"{shlex.join(WORKFLOW)} --profile profiles/slurm {QUICK_POLLS} {options}"
    script = f"({meanwhile}) & {run} && scontrol --oneliner show jobs > jobs.txt"
    done = subprocess.run(
        [ROOT / "tests/slurm.sh", "bash", "-c", script],
        cwd=folder,
        capture_output=True,
        text=True,
        timeout=600,
    )
    assert done.returncode == 0, done.stderr[-5000:]
    return [
        dict(re.findall(r"(\S+?)=(\S*)", line))
        for line in (folder / "jobs.txt").read_text().splitlines()
    ]


def test_the_demo_gives_the_same_errors_through_sbatch_even_if_a_job_is_cancelled(tmp_path):
    local, cluster, demo = tmp_path / "local", tmp_path / "cluster", ROOT / "workflow/demo.yaml"
    local.mkdir()
    options = ["--configfile", str(demo), "--config", "scenes={categories: [Table], size: 256}"]
    run_workflow(local, "tables", *options)
    assert main(["init", str(cluster)]) == 0
    running = "squeue --noheader --states running --format %i"
    cancel = f"until {running} | grep -q .; do sleep 0.2; done; scancel $({running} | head -1)"
    jobs = through_slurm(cluster, shlex.join(options), cancel)
    here, there = (
        [(folder / f"demo/results/{name}.csv").read_bytes() for name in ("metrics", "table1")]
        for folder in (local, cluster)
    )
    assert here == there
    assert all(b"learned" in table for table in here)

    (cancelled,) = [job for job in jobs if job["JobState"] != "COMPLETED"]
    assert cancelled["JobState"] == "CANCELLED"
    assert len(jobs) == 4 + 1
    for job in jobs:
        fuses = bool(re.search("rule_(dip|learned)", job["Comment"]))
        assert (job["Partition"], "gpu" in job.get("TresPerJob", "")) == (
            "gpu" if fuses else "cpu",
            fuses,
        )
    memories = {int(job["MinMemoryNode"].rstrip("M")) for job in jobs}
    assert {2 * int(cancelled["MinMemoryNode"].rstrip("M")) - less for less in (0, 1)} & memories


def test_a_cluster_without_gpus_takes_one_setting(tmp_path):
    configure(
        tmp_path, scenes={"categories": ["Cars"]}, methods=["learned"], jobs={"fan_out": "measure"}
    )
    assert main(["init", str(tmp_path)]) == 0
    profile = tmp_path / "profiles/slurm/profile.yaml"
    profile.write_text(profile.read_text().replace("{ slurm_partition: gpu }", "{ gpu: 0 }"))
    assert {
        (job["Partition"], job.get("TresPerJob")) for job in through_slurm(tmp_path, "--retries 0")
    } == {("cpu", None)}
