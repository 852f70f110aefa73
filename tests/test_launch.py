import shutil
import subprocess
import sys

import pytest

from helpers import ROOT


@pytest.fixture
def launch(tmp_path):
    """In a checkout that asks for a Python that no machine has."""
    shutil.copy(ROOT / "launch.py", tmp_path)
    (tmp_path / ".python-version").write_text("3.999\n")
    command = [sys.executable, tmp_path / "launch.py", "demo"]
    return lambda: subprocess.run(command, capture_output=True, text=True)


def test_a_missing_python_is_named(launch, tmp_path):
    done = launch()
    assert (done.returncode, "python3.999 is not on the PATH" in done.stderr) == (1, True)
    assert not (tmp_path / ".venv").exists()


def test_the_environment_of_another_python_is_left_to_the_user(launch, tmp_path):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / ".venv"], check=True)
    done = launch()
    assert (done.returncode, "was not made with python3.999" in done.stderr) == (1, True)
    assert (tmp_path / ".venv/bin/python").exists()
