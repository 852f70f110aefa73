import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from helpers import PLANES, hologram, propagate, two_cards
from holodepth.learned.estimate import learned_depth
from holodepth.learned.image import planes_to_show


def points():
    rng, amplitude, field = np.random.default_rng(0), np.zeros((128, 128)), 0
    for y, x, plane in rng.integers((30, 30, 4), (98, 98, 44), (12, 3)):
        point = np.zeros_like(amplitude)
        amplitude[y, x] = point[y, x] = 1
        field += propagate(point, -PLANES.distance(plane))
    return field, amplitude


def cards():
    field, depth = two_cards()
    return field, np.select([depth < 1e-3, depth > 1e-3], [1, 0.7])


@pytest.mark.parametrize(("scene", "most_stray"), [(cards, 0.003), (points, 0.5)])
def test_the_image_is_the_scene_with_little_light_in_its_empty_space(scene, most_stray):
    field, amplitude = scene()
    image = learned_depth(hologram(field), PLANES).all_in_focus
    assert abs(image - amplitude)[amplitude > 0].mean() < 0.1
    assert np.sum(image[amplitude == 0] ** 2) < most_stray * np.sum(amplitude**2)


@given(shape=st.tuples(st.integers(1, 30), st.integers(1, 30)), scale=st.sampled_from([0, 0.01, 1]))
def test_only_empty_pixels_borrow_a_plane_and_only_from_sure_ones(shape, scale):
    plane = np.arange(np.prod(shape), dtype=np.float32).reshape(shape)
    confidence = scale * np.random.default_rng(0).choice(np.float32([0.001, 0.2, 0.9]), shape)
    confidence[0, 0] = scale
    shown, empty = planes_to_show(plane, confidence), confidence < 0.1 * scale
    np.testing.assert_array_equal(shown[~empty], plane[~empty])
    assert (confidence.take(shown[empty].astype(int)) > 0.5 * scale).all()
