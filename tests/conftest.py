import os
from typing import NamedTuple

import pytest
from hypothesis import settings

from holodepth.cli import main

settings.register_profile("quick", max_examples=15, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")
# Test processes share the cores, and torch's threads would spin waiting for each other.
os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")

LONGEST = ("through_sbatch", "train_target", "twenty_kills", "same_copy", "cluster_without_gpus")


def pytest_collection_modifyitems(items):
    """The longest go first, or one worker would end the run alone."""
    items.sort(key=lambda item: not any(part in item.name for part in LONGEST))


class Outcome(NamedTuple):
    code: int
    out: str
    err: str


@pytest.fixture
def cli(capfd, tmp_path, monkeypatch):
    """Run the command line in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        return Outcome(main([str(argument) for argument in arguments]), *capfd.readouterr())

    return run
