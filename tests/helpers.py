"""Small holograms whose answers are known, made without holodepth's own simulator."""

import functools
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
import yaml

from holodepth.compute.arrays import to_numpy
from holodepth.learned import WEIGHTS
from holodepth.optics import Hologram, Optics, Planes

ROOT = Path(__file__).parents[1]
WAVELENGTH, PITCH = 532e-9, 6e-6
OPTICS = Optics((WAVELENGTH,), (PITCH, PITCH))
PLANES = Planes(0.1e-3, 2.4e-3, 48)
LENGTHS = {"wavelength": WAVELENGTH, "pitch": PITCH, "z_min": 0.1e-3, "z_max": 2.4e-3, "planes": 48}
OPTICS_OPTIONS = ["--wavelength", "532nm", "--pitch", "6um"]
RANGE_OPTIONS = ["--z-min", "0.1mm", "--z-max", "2.4mm", "--planes", "48"]

NEEDS_GPU = pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU")
DEVICES = pytest.mark.parametrize(
    "device", ["cpu", pytest.param("cuda", id="gpu", marks=NEEDS_GPU)]
)
_TENSORS = [
    pytest.param(torch.from_numpy, id="tensors"),
    pytest.param(functools.partial(torch.tensor, device="cuda"), id="gpu", marks=NEEDS_GPU),
]
TENSORS = pytest.mark.parametrize("placed", _TENSORS)
BACK_ENDS = pytest.mark.parametrize("placed", [pytest.param(np.asarray, id="cpu"), *_TENSORS])


def shared(name):
    path = ROOT.parent / "shared/data" / name
    if not path.exists():
        pytest.skip(f"outside data is absent: {name}")
    return path


def propagate(field, distance, wavelength=WAVELENGTH, pitch=(PITCH, PITCH)):
    """The paper's equation 1, in float64."""
    fy = np.fft.fftfreq(field.shape[0], pitch[0])[:, None]
    fx = np.fft.fftfreq(field.shape[1], pitch[1])
    squared = wavelength**-2 - fy**2 - fx**2
    kernel = np.exp(2j * np.pi * distance * np.sqrt(abs(squared))) * (squared > 0)
    return np.fft.ifft2(np.fft.fft2(field.astype(complex)) * kernel)


def speckle(shape, seed=0):
    rng = np.random.default_rng(seed)
    return (rng.normal(size=shape) + 1j * rng.normal(size=shape)).astype(np.complex64)


def hologram(field, optics=OPTICS):
    return Hologram(field.astype(np.complex64)[None], optics)


@functools.cache
def two_cards(
    shape=(96, 128), near=0.7e-3, far=1.8e-3, wavelength=WAVELENGTH, pitch=(PITCH, PITCH)
):
    """A bright card on the left and a dimmer, farther one on the right: the field and its depth."""
    rows, columns = shape
    phase = np.exp(2j * np.pi * np.random.default_rng(1).random(shape))
    depth, field = np.full(shape, np.nan, np.float32), np.zeros(shape, complex)
    for distance, level, left in ((near, 1.0, 0.14), (far, 0.7, 0.56)):
        card = np.zeros(shape, bool)
        card[rows // 5 : -rows // 4, int(left * columns) : int((left + 0.3) * columns)] = True
        depth[card] = distance
        field += propagate(level * card * phase, -distance, wavelength, pitch)
    return field.astype(np.complex64), depth


def error_in_planes(depth, truth, planes=PLANES):
    return float(np.nanmean(abs(np.asarray(depth) - truth)) / planes.step)


def whole(volume):
    return np.concatenate([to_numpy(batch).copy() for batch in volume])


class Held:
    """A volume that is already in memory."""

    def __init__(self, planes, batch=16):
        self.shape, self._planes, self._batch = tuple(planes.shape), planes, batch

    def __iter__(self):
        return (self._planes[i : i + self._batch] for i in range(0, self.shape[0], self._batch))


TINY = {
    "scenes": {
        "categories": ["Table", "Dices"],
        "views": 1,
        "size": 64,
        "z_max": "1.2mm",
        "layers": 23,
    },
    "volume": {"planes": 24},
    "focus": {"measures": ["WAVR", "GLVN"], "patches": [9, 13]},
    "methods": ["median"],
}


def configure(folder, **changes):
    """Write TINY, with each section's `changes`, as the folder's config."""
    config = dict(TINY)
    for section, value in changes.items():
        config[section] = config.get(section, {}) | value if isinstance(value, dict) else value
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "config.yaml").write_text(yaml.safe_dump(config))
    return folder


WORKFLOW = [sys.executable, "-m", "holodepth", "run"]


def run_workflow(folder, *options, succeeds=True, env=None):
    """Everything that the run printed."""
    done = subprocess.run(
        [*WORKFLOW, *map(str, options)],
        cwd=folder,
        env=os.environ | (env or {}),
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=600,
    )
    assert (done.returncode == 0) == succeeds, done.stdout[-4000:]
    return done.stdout


def weights_without(name, folder):
    """The shipped weights as an earlier version stored them, less the networks with this name."""
    from safetensors.numpy import load_file, save_file

    kept = {key: one for key, one in load_file(WEIGHTS).items() if name not in key.split(".")[0]}
    save_file(kept, folder / "earlier")
    return folder / "earlier"
