import os
import shutil
import signal
import subprocess
import time

import numpy as np
import psutil
import pytest

from helpers import PLANES, WORKFLOW, configure, hologram, run_workflow, speckle
from holodepth.files.volumes import write_volume
from holodepth.plan.failures import remove_half_deleted
from holodepth.volume.reconstruction import Reconstruction

STAMP = ".snakemake_timestamp"
TWO_VIEWS = {"scenes": {"views": 2}, "jobs": {"fan_out": "measure"}}


@pytest.fixture(scope="session")  # a worker may come back to this module
def expected(tmp_path_factory):
    folder = configure(tmp_path_factory.mktemp("undisturbed"), **TWO_VIEWS)
    run_workflow(folder, "tables")
    return (folder / "results/metrics.csv").read_text()


def start(folder):
    return subprocess.Popen(
        WORKFLOW, cwd=folder, stderr=subprocess.PIPE, text=True, start_new_session=True
    )


def test_twenty_kills_lose_nothing(expected, tmp_path):
    configure(tmp_path, **TWO_VIEWS)
    finished, kills = [], 0
    for delay in np.random.default_rng(0).uniform(0, 0.5, 20):
        run = start(tmp_path)
        # Every other run lives to finish a job, so that the kills fall on all stages.
        awaited = "Finished jobid" if kills % 2 else "Execute"
        next((line for line in run.stderr if awaited in line), None)
        time.sleep(delay)
        if run.poll() is None:
            jobs = psutil.Process(run.pid).children(recursive=True)
            os.killpg(run.pid, signal.SIGKILL)
            psutil.wait_procs(jobs, 0)
            kills += 1
        run.communicate()
        finished.append(
            {path: path.stat().st_mtime_ns for path in tmp_path.glob("work/scenes/[!.]*/zarr.json")}
        )
    run_workflow(tmp_path)
    assert kills == 20
    assert (tmp_path / "results/metrics.csv").read_text() == expected
    assert not list(tmp_path.rglob("*.draft-*"))
    assert any(path.stat().st_mtime_ns == written for path, written in finished[5].items())


def test_a_half_deleted_volume_does_not_pass_for_a_new_one(tmp_path):
    configure(tmp_path, scenes={"categories": ["Dices"]}, jobs={"fan_out": "measure"})
    run_workflow(tmp_path, "maps")
    remains = tmp_path / "work/volumes/Dices-000.zarr/amplitude"
    remains.mkdir(parents=True)
    run_workflow(tmp_path, "maps", "--dry-run")
    assert remains.exists()
    assert "Nothing to be done" in run_workflow(tmp_path, "maps")
    assert not remains.exists()


@pytest.mark.parametrize("lost", ["zarr.json", "amplitude/zarr.json", "amplitude/c.1.0.0", STAMP])
def test_a_volume_that_lacks_any_file_is_cleared_away(tmp_path, lost):
    volume = Reconstruction(hologram(speckle((8, 8))), PLANES)
    for name in ("whole.zarr", "half.zarr"):
        write_volume(tmp_path / name, volume, PLANES)
        (tmp_path / name / STAMP).touch()
    (tmp_path / "half.zarr" / lost).unlink()
    remove_half_deleted(tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["whole.zarr"]


def test_a_second_run_in_the_same_folder_is_refused(tmp_path):
    first = start(configure(tmp_path))
    next(line for line in first.stderr if "Execute" in line)
    os.killpg(first.pid, signal.SIGSTOP)
    try:
        assert "another run" in run_workflow(tmp_path, succeeds=False)
    finally:
        os.killpg(first.pid, signal.SIGKILL)
        first.communicate()


def test_a_full_disk_fails_cleanly_and_the_same_command_then_finishes(expected, tmp_path):
    mount = ["mount", "-t", "tmpfs", "-o", "size=700k", "tmpfs", tmp_path]
    if not shutil.which("mount") or subprocess.run(mount, capture_output=True).returncode:
        pytest.skip("mounting a small disk needs root")
    try:
        configure(tmp_path, **TWO_VIEWS)
        assert "No space left" in run_workflow(tmp_path, "tables", succeeds=False)
        subprocess.run(["mount", "-o", "remount,size=200m", tmp_path], check=True)
        run_workflow(tmp_path, "tables")
        assert (tmp_path / "results/metrics.csv").read_text() == expected
    finally:
        subprocess.run(["umount", "--lazy", tmp_path], check=True)
