import os
import subprocess
import sys

import pytest

from helpers import ROOT
from holodepth.compute.lanes import WIDTH


@pytest.mark.skipif(WIDTH == 8, reason="on this CPU, every test has narrow vectors")
def test_the_kernels_are_right_on_a_cpu_without_wide_vectors():
    chosen = "((48_maps or colour_is_the_rms) and cpu) or (compiled_and_tensor and not gpu)"
    chosen += " or as_float64_does or winograd or strided or (own_plane and 256 and cpu)"
    command = [sys.executable, "-m", "pytest", "-p", "no:cacheprovider", "-k", chosen]
    plainest = os.environ | {"NUMBA_CPU_NAME": "generic"}
    done = subprocess.run(command, cwd=ROOT, env=plainest, capture_output=True, text=True)
    assert "9 passed" in done.stdout, done.stdout[-3000:]
