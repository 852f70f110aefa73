import re
import subprocess
import sys

import pytest

from helpers import ROOT, configure

# From a small process of its own: a child's peak memory is never less than its parent's.
MEASURED = (
    "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True);"
    "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
)
# As on a cluster, each job holds its own libraries.
UNFORKED = [sys.executable, "-m", "snakemake", "--snakefile", ROOT / "Snakefile", "--cores=1"]


@pytest.mark.parametrize("method", ["dip", "learned"])
def test_a_job_with_torch_stays_within_the_memory_that_it_asks_for(method, tmp_path):
    configure(tmp_path, scenes={"categories": ["Cars"]}, methods=[method], jobs={"device": "cpu"})
    command = [sys.executable, "-c", MEASURED, *UNFORKED, "depths"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    (asked,) = re.findall(rf"rule {method}:.*?mem_mb=(\d+)", done.stderr, re.DOTALL)
    assert int(done.stdout.split()[-1]) * 1024 < int(asked) * 1e6
