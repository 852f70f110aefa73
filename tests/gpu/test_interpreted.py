"""The GPU's kernels, run by Triton's interpreter, against the CPU's. It is slow, so all is tiny."""

import os
import subprocess
import sys

import numpy as np
import pytest
import torch

from helpers import OPTICS, ROOT, Held, speckle, whole
from holodepth.focus.maps import focus_maps
from holodepth.gpu import tracing
from holodepth.learned.evidence import evidence
from holodepth.learned.peaks import Watched
from holodepth.optics import Hologram, Planes
from holodepth.volume.reconstruction import Reconstruction


def every_stage(placed):
    source = Hologram(placed(speckle((1, 11, 14))), OPTICS)
    volume = whole(Reconstruction(source, Planes(0, 3e-3, 4)))
    watched = Watched(Held(placed(volume), batch=2))
    features = torch.cat([part.clone() for part in evidence(watched, 1.0)])
    maps = focus_maps(Held(placed(volume), batch=3), ["WAVR", "LAPV"], [3, 9])
    return volume, features, watched.peaks(1.0), np.stack(list(maps.values()))


def test_the_interpreted_kernels_agree_with_the_cpu():
    pytest.importorskip("triton")
    env = os.environ | {"TRITON_INTERPRET": "1", "PYTHONPATH": os.pathsep.join(sys.path)}
    subprocess.run([sys.executable, __file__], cwd=ROOT, env=env, check=True)


if __name__ == "__main__":  # Triton reads its variable once, on import
    for found, expected in zip(every_stage(torch.from_numpy), every_stage(np.asarray), strict=True):
        np.testing.assert_allclose(found, expected, atol=2e-3)
    assert tracing.compiled.cache_info().currsize >= 8
