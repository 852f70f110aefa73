import numpy as np
import pytest
import torch

from helpers import BACK_ENDS, OPTICS, hologram, propagate, speckle, weights_without
from holodepth.learned.blurred import ranged_evidence
from holodepth.learned.detail import Detail
from holodepth.learned.estimate import learned_depth
from holodepth.optics import Hologram, Planes
from holodepth.volume.reconstruction import Reconstruction

SIDE, FOCUS = 192, OPTICS.depth_of_focus
FAR = Planes(2 * SIDE * FOCUS, (2 * SIDE + 120) * FOCUS, 100)
TILES = np.kron(np.random.default_rng(0).choice([0.2, 1], (24, 24)), np.ones((8, 8)))


def far_wall(amplitude, plane, seed):
    """Most of its light misses the hologram."""
    surface = amplitude * np.exp(1j * np.angle(speckle((SIDE, SIDE), seed)))
    field = propagate(np.pad(surface, SIDE), -FAR.distance(plane))
    return hologram(field[SIDE:-SIDE, SIDE:-SIDE])


def error(amplitude, plane, weights=None):
    depths = [
        learned_depth(far_wall(amplitude, plane, i), FAR, True, weights).depth for i in range(3)
    ]
    lit = np.broadcast_to(amplitude, (SIDE, SIDE)) > 0
    return abs(FAR.index(np.array(depths)) - plane)[:, lit].mean()


def is_blurred(source, planes):
    return Detail.of(source, planes.middle).blurred


def test_only_a_hologram_that_lacks_fine_detail_is_blurred():
    source = hologram(speckle((SIDE, SIDE)))
    assert is_blurred(source, FAR)
    assert not is_blurred(source, Planes(0, 120 * FOCUS, 100))


def test_a_mildly_smooth_phase_is_not_taken_for_a_band_limit():
    frequency = np.fft.fftfreq(SIDE)
    spectrum = np.exp(-np.hypot(frequency[:, None], frequency) / 0.15)
    detail = Detail.of(hologram(np.fft.ifft2(speckle((SIDE, SIDE)) * spectrum)), 0)
    assert detail.focal_depth > 1.5 * FOCUS
    assert not detail.blurred


def test_a_smooth_phase_is_not_taken_for_a_band_limit():
    near, frequency = Planes(0, 120 * FOCUS, 100), np.fft.fftfreq(SIDE)
    radius = np.hypot(frequency[:, None], frequency)
    limited, smooth = (
        hologram(np.fft.ifft2(speckle((SIDE, SIDE)) * spectrum))
        for spectrum in (radius < 0.2, 1 / (radius + 0.01) ** 2)
    )
    assert min(Detail.of(one, 0).focal_depth for one in (limited, smooth)) > 2 * FOCUS
    assert is_blurred(limited, near)
    assert not is_blurred(smooth, near)
    assert is_blurred(smooth, FAR)


@BACK_ENDS
def test_each_plane_is_marked_with_its_place_in_the_range(placed):
    source = Hologram(placed(speckle((1, 64, 64))), OPTICS)
    planes = Planes(0, 48 * FOCUS, 48)
    wanted = Planes(planes.distance(8), planes.distance(40), 2)
    features = torch.cat(list(ranged_evidence(Reconstruction(source, planes), 1, wanted)))
    place, outside = features[[0, 8, 24, 32, 40, 47], -2:, 3, 5].float().cpu().T
    np.testing.assert_allclose(place, [-2, -2, 0, 1, 2, 2], atol=1e-6)
    np.testing.assert_allclose(outside, [2, 0, 0, 0, 0, 2], atol=1e-6)


def test_a_plain_far_backdrop_takes_the_blurred_look(tmp_path):
    assert error(1, 80) < error(1, 80, weights_without("blurred_look", tmp_path)) / 2


def test_so_do_far_tiles_on_black_though_the_first_look_is_sure_of_half(tmp_path):
    tiles = TILES > 0.5
    assert error(tiles, 70) < 0.85 * error(tiles, 70, weights_without("blurred_look", tmp_path))


@pytest.mark.parametrize("amplitude", [1, TILES], ids=["outline", "texture"])
@pytest.mark.parametrize("plane", [15, 50, 85])
def test_what_is_seen_outweighs_the_place_in_the_range(amplitude, plane):
    assert error(amplitude, plane) < 8


def blurred_coins(*coins):
    """Each has a row, a column, a radius and a distance. A sideband would pass as little."""
    (y, x), frequency = np.mgrid[:320, :320], np.fft.fftfreq(320)
    rough, field, truth = np.exp(1j * np.angle(speckle(y.shape))), 0, np.full(y.shape, np.nan)
    for row, column, radius, distance in coins:
        coin = np.hypot(y - row, x - column) < radius
        field += np.fft.fft2(propagate(coin * rough, -distance))
        truth[coin] = distance
    return hologram(np.fft.ifft2(field * (np.hypot(frequency[:, None], frequency) < 0.13))), truth


def test_a_generous_range_does_as_well_as_a_close_one():
    source, truth = blurred_coins((160, 160, 90, 25e-3))
    close, generous = (
        np.nanmean(abs(learned_depth(source, Planes(*ends, 256)).depth - truth))
        for ends in ((15e-3, 35e-3), (5e-3, 150e-3))
    )
    assert generous < 1.5 * close


def test_a_small_object_far_from_the_rest_stays_in_a_generous_range():
    source, truth = blurred_coins((120, 120, 80, 20e-3), (255, 255, 14, 55e-3))
    depth = learned_depth(source, Planes(5e-3, 150e-3, 256)).depth
    assert np.median(depth[truth > 50e-3]) == pytest.approx(55e-3, abs=2e-3)


def test_soft_points_are_not_taken_for_blurred_speckle():
    (y, x), planes = np.mgrid[:256, :256], Planes(0, 120 * FOCUS, 121)
    field, truth = np.zeros(y.shape, complex), np.full(y.shape, np.nan)
    for row, column, plane in np.random.default_rng(5).integers(10, (246, 246, 115), (5, 3)):
        point = np.exp(-((y - row) ** 2 + (x - column) ** 2) / 3)
        field += propagate(point, -plane * FOCUS)
        truth[point > 0.1] = plane
    assert is_blurred(hologram(field), planes)
    assert np.nanmean(abs(planes.index(learned_depth(hologram(field), planes).depth) - truth)) < 2


def test_a_guess_gets_less_confidence_than_a_sighting():
    assert learned_depth(hologram(speckle((SIDE, SIDE))), FAR).confidence.mean() < 0.3
    assert learned_depth(far_wall(TILES, 50, 0), FAR).confidence.mean() > 0.6


def test_a_far_scene_of_smooth_phase_gains_from_both_later_looks(tmp_path):
    y, x = np.mgrid[:SIDE, :SIDE]
    disc, near, far = np.hypot(y - 90, x - 100) < 50, FAR.distance(20), FAR.distance(80)
    behind = propagate(np.pad(np.ones(disc.shape), SIDE), near - far)
    field = propagate(np.where(np.pad(disc, SIDE), 0.7, behind), -near)
    source, errors = hologram(field[SIDE:-SIDE, SIDE:-SIDE]), []
    for lacking in ("nothing", "second_look", "blurred_look"):
        (folder := tmp_path / lacking).mkdir()
        depth = learned_depth(source, FAR, True, weights_without(lacking, folder)).depth
        errors.append(abs(FAR.index(depth) - np.where(disc, 20, 80)).mean())
    assert errors[0] < 0.8 * min(errors[1:])
