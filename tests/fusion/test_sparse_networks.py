import shutil

import numpy as np
import pytest
import torch

import holodepth
from helpers import BACK_ENDS, OPTICS, PITCH, WAVELENGTH, hologram, propagate, speckle
from holodepth.learned import SPARSE_WEIGHTS, WEIGHTS
from holodepth.learned.estimate import learned_depth
from holodepth.learned.looks import Looks
from holodepth.learned.model import load_model
from holodepth.optics import Hologram, Planes

SIDE, FOCUS = 192, OPTICS.depth_of_focus
FAR = Planes(2 * SIDE * FOCUS, (2 * SIDE + 200) * FOCUS, 50)  # a step is about a depth of focus


def wires():
    rng, planes = np.random.default_rng(0), np.full((SIDE, SIDE), np.nan)
    for start, end in rng.uniform((10, 10, 3), (SIDE - 10, SIDE - 10, 46), (7, 2, 3)):
        y, x, plane = np.rint(np.linspace(start, end, 300)).astype(int).T
        planes[y, x] = plane
    return planes


def points():
    rng = np.random.default_rng(0)
    return np.where(rng.random((SIDE, SIDE)) < 0.004, rng.integers(3, 46, (SIDE, SIDE)), np.nan)


def card(width):
    return np.pad(np.full((width, width), 20.0), (SIDE - width) // 2, constant_values=np.nan)


def far_away(planes):
    surface = np.exp(1j * np.angle(speckle(planes.shape)))
    field = sum(
        propagate(np.pad(surface * (planes == plane), SIDE // 2), -FAR.distance(plane))
        for plane in np.unique(planes[np.isfinite(planes)])
    )
    return field[SIDE // 2 : -SIDE // 2, SIDE // 2 : -SIDE // 2].astype(np.complex64)


@BACK_ENDS
@pytest.mark.parametrize("scene", [wires, points])
def test_they_place_far_wires_and_points_better_than_earlier_weights(placed, scene, tmp_path):
    truth = scene()
    source = Hologram(placed(far_away(truth))[None], OPTICS)
    shutil.copy(WEIGHTS, tmp_path / "earlier")
    now, before = (
        np.nanmean(abs(FAR.index(learned_depth(source, FAR, True, weights).depth) - truth))
        for weights in (None, tmp_path / "earlier")
    )
    assert now < 0.7 * before


@pytest.mark.parametrize(
    "field",
    [lambda: far_away(card(60)), lambda: far_away(card(SIDE)), lambda: speckle((SIDE, SIDE))],
    ids=["card", "wall", "noise"],
)
@torch.inference_mode()
def test_they_leave_other_far_scenes_alone(field):
    model = load_model(WEIGHTS, "cpu")
    assert Looks(hologram(field()), FAR, True).suited(model) is model


@pytest.mark.parametrize("scene", [wires, lambda: card(60)], ids=["wires", "card"])
def test_a_range_that_misses_a_far_scene_gets_no_confidence(scene):
    lengths = {"wavelength": WAVELENGTH, "pitch": PITCH, "z_min": 60e-3, "z_max": 80e-3}
    assert holodepth.estimate_depth(far_away(scene()), **lengths).confidence.max() <= 0.1


def test_only_the_weights_that_differ_are_stored():
    from safetensors.torch import load_file

    shipped = load_file(WEIGHTS) | load_file(SPARSE_WEIGHTS)
    assert load_model(WEIGHTS, "cpu").stored().keys() == shipped.keys()
