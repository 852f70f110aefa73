import numpy as np
import pytest

import holodepth
from helpers import BACK_ENDS, LENGTHS, OPTICS, hologram, propagate, speckle
from holodepth.learned.estimate import learned_depth
from holodepth.optics import Hologram, Planes
from holodepth.ranging.wrapping import wraps_round

FOCUS = OPTICS.depth_of_focus
SHAPE = (128, 160)


def wall(shape, distance, seed=0):
    return propagate(np.exp(1j * np.angle(speckle(shape, seed))), -distance * FOCUS)


def around(distance):
    return Planes((distance - 30) * FOCUS, (distance + 50) * FOCUS, 80)


@pytest.mark.parametrize("distance", [60, 400, 1500])
def test_wrap_around_is_told_from_a_crop_and_from_noise(distance):
    planes = around(distance)
    for seed in range(3):
        assert wraps_round(hologram(wall(SHAPE, distance, seed)), planes)
        assert not wraps_round(hologram(wall((512, 512), distance, seed)[:128, :160]), planes)
        assert not wraps_round(hologram(speckle(SHAPE, seed)), planes)


def test_a_band_limited_field_shows_at_its_seams_whether_it_wraps_round():
    def blurred(side):
        """With a pattern, as a plain one never comes into focus."""
        tiles = np.kron(
            np.random.default_rng(0).choice([0.2, 1], (side // 8,) * 2), np.ones((8, 8))
        )
        field = propagate(tiles * speckle(tiles.shape), -400 * FOCUS)
        radius = np.hypot(*np.ix_(*map(np.fft.fftfreq, tiles.shape)))
        return np.fft.ifft2(np.fft.fft2(field) * (radius < 0.3))

    assert wraps_round(hologram(blurred(256)), around(400))
    assert not wraps_round(hologram(blurred(512)[:256, :256]), around(400))


@pytest.mark.parametrize("turned", [False, True])
def test_it_is_found_at_whichever_edge_the_light_crosses(turned):
    card = np.zeros((320, 512))
    card[190:290, :60] = 1
    field = propagate(card * np.exp(1j * np.angle(speckle(card.shape))), -60 * FOCUS)
    assert wraps_round(hologram(field.T if turned else field), around(60))


@BACK_ENDS
@pytest.mark.parametrize("side", [1, -1])
def test_it_is_found_on_either_side_by_every_back_end(placed, side):
    field = placed(hologram(wall(SHAPE, 400 * side)).field)
    assert wraps_round(Hologram(field, OPTICS), around(400 * side))


@pytest.mark.parametrize("method", ["auto-switch", "median", "learned"])
def test_a_far_wall_that_wraps_round_keeps_its_whole_aperture_unless_padding_is_asked_for(method):
    planes, field = around(400), wall(SHAPE, 400)
    given = LENGTHS | {"z_min": planes.z_min, "z_max": planes.z_max, "planes": 80, "method": method}
    found, padded = (
        holodepth.estimate_depth(field, **given, **more) for more in ({}, {"padding": True})
    )
    assert (found.padded, padded.padded) == (False, True)
    assert abs(found.depth - 400 * FOCUS).mean() < abs(padded.depth - 400 * FOCUS).mean() / 2


@BACK_ENDS
def test_far_points_that_wrap_round_keep_their_whole_aperture(placed):
    rng, planes = np.random.default_rng(0), around(400)
    truth, field = np.full(SHAPE, np.nan), np.zeros(SHAPE, complex)
    for distance in rng.uniform(380, 440, 10) * FOCUS:
        points = rng.random(SHAPE) < 3e-4
        truth[points] = distance
        field += propagate(points, -distance)
    source = Hologram(placed(hologram(field).field), OPTICS)
    assert wraps_round(source, planes)
    result = learned_depth(source, planes, padding=False)
    # This aperture alone would have ten times the depth of focus.
    assert np.nanmean(abs(result.depth - truth)) < 0.3 * FOCUS
