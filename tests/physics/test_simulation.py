import numpy as np
import pytest

from helpers import OPTICS, propagate
from holodepth.hologram.layers import cut_into_layers, layered_field, simulate
from holodepth.optics import Planes
from holodepth.results.metrics import near_edges
from holodepth.scene.render import CATEGORIES, render


def test_layers_block_and_add_light_from_back_to_front():
    rng = np.random.default_rng(0)
    depth = rng.choice([np.nan, 0.4e-3, 1e-3, 3e-3], (30, 41)).astype(np.float32)
    surface = rng.random(depth.shape) * np.exp(2j * np.pi * rng.random(depth.shape))
    field, at = np.zeros(depth.shape, complex), 0.0
    for layer in np.unique(depth[np.isfinite(depth)])[::-1]:
        field, at = (
            np.where(depth == layer, surface, propagate(field, float(layer) - at)),
            float(layer),
        )
    np.testing.assert_allclose(
        layered_field(surface, depth, OPTICS, padding=False), propagate(field, -at), atol=1e-5
    )


@pytest.mark.parametrize("side", [1, -1])
def test_the_nearest_surface_refocuses_without_the_light_behind_it(side):
    depth = np.full((96, 96), side * 1.5e-3, np.float32)
    depth[30:66, 30:66] = side * 0.3e-3
    amplitude = np.where(abs(depth) < 1e-3, 0.2, 1)[None]
    made, truth = simulate(amplitude, depth, OPTICS, layers=2)
    near = abs(propagate(made.field[0], float(truth[48, 48])))[30:66, 30:66]
    assert abs(near - 0.2).mean() < 0.01


def test_the_phase_is_seeded():
    scene = np.ones((1, 16, 16)), np.full((16, 16), 1e-3)
    first, again, other = (simulate(*scene, OPTICS, seed=seed)[0].field for seed in (1, 1, 2))
    assert np.array_equal(first, again)
    assert not np.allclose(first, other)


def test_layers_span_the_scene_and_leave_empty_pixels_empty():
    layered = cut_into_layers(np.append(np.linspace(2, 5, 100), np.nan), 4)
    assert np.unique(layered[:-1]).tolist() == [2, 3, 4, 5]
    assert np.isnan(layered[-1])


@pytest.mark.parametrize("category", CATEGORIES)
def test_a_view_fills_the_range_on_black_with_real_occlusion(category):
    amplitude, depth = render(category, 7, 160, 1e-3, 11e-3)
    known = np.isfinite(depth)
    assert 0.1 < known.mean() < 0.8
    assert np.array_equal(amplitude > 0, known)
    assert 1e-3 < np.nanmin(depth) < 2e-3 < 10e-3 < np.nanmax(depth) < 11e-3
    assert near_edges(Planes(1e-3, 11e-3, 16).index(depth))[known].mean() > 0.03
    assert np.array_equal(render(category, 7, 160, 1e-3, 11e-3)[0], amplitude)
    assert not np.array_equal(render(category, 8, 160, 1e-3, 11e-3)[0], amplitude)


@pytest.mark.parametrize(
    ("category", "light", "distance"),
    [
        ("Piano", 0.16559, 0.37326),
        ("Table", 0.24515, 0.45465),
        ("Woods", 0.25127, 0.39552),
        ("Cars", 0.08571, 0.41593),
        ("Dices", 0.17378, 0.41014),
    ],
)
def test_the_scenes_are_frozen(category, light, distance):
    amplitude, depth = render(category, 0, 256, 0, 1)
    assert (amplitude.mean(), np.nanmean(depth)) == pytest.approx((light, distance), rel=1e-3)
