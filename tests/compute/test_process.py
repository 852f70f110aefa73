import subprocess
import sys

import pytest


def test_a_process_that_used_triton_ends_in_silence():
    pytest.importorskip("triton")
    program = "from holodepth.compute.process import tune_process; tune_process(); import triton"
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, check=True)
    assert not done.stderr
