import numpy as np
import pytest
from scipy import ndimage

import holodepth
from helpers import (
    BACK_ENDS,
    LENGTHS,
    OPTICS,
    PITCH,
    PLANES,
    WAVELENGTH,
    error_in_planes,
    hologram,
    propagate,
    speckle,
    two_cards,
)
from holodepth.learned.detail import Detail
from holodepth.learned.estimate import learned_depth
from holodepth.optics import Hologram


@BACK_ENDS
@pytest.mark.parametrize("scale", [1e-12, 1e12])
def test_a_plane_wave_beside_the_scene_leaves_its_depth_and_stays_in_the_image(placed, scale):
    field, truth = two_cards()
    result = learned_depth(Hologram(placed((field + 3) * np.float32(scale))[None], OPTICS), PLANES)
    assert error_in_planes(result.depth, truth) < 0.5
    assert result.all_in_focus.mean() / scale == pytest.approx(3, rel=0.05)


def test_a_faint_plane_wave_is_not_taken_for_a_wall():
    field, truth = two_cards((192, 256))
    result = learned_depth(hologram(field + 0.3), PLANES)
    assert error_in_planes(result.depth, truth) < 0.3
    assert result.confidence[np.isnan(truth)].mean() < 0.05


def test_an_8_bit_amplitude_hologram_gives_depth():
    field, truth = two_cards((192, 256))
    image = np.rint((field.real - field.real.min()) / np.ptp(field.real) * 255).astype(np.uint8)
    assert error_in_planes(holodepth.estimate_depth(image, **LENGTHS).depth, truth) < 1


@pytest.mark.parametrize("waist", [300, 130])
def test_particles_in_an_uneven_beam_are_placed_and_the_beam_gets_no_confidence(waist):
    rng, (y, x) = np.random.default_rng(0), np.mgrid[:256, :256]
    truth, field = np.full(y.shape, np.nan), np.ones(y.shape, complex)
    for row, column in np.ndindex(3, 3):
        disc, z = np.hypot(y - 48 - 80 * row, x - 48 - 80 * column) < 3, rng.uniform(3e-3, 8e-3)
        truth[disc] = z
        field -= propagate(disc, -z) / propagate(np.ones(y.shape), -z)
    image = abs(field) ** 2 * np.exp(-((y - 100) ** 2 + (x - 150) ** 2) / waist**2)
    result = holodepth.estimate_depth(image, **LENGTHS | {"z_min": 2e-3, "z_max": 9e-3})
    assert np.nanmean(abs(result.depth - truth)) < 2 * OPTICS.depth_of_focus
    assert np.median(result.confidence) < 0.05


def test_an_even_wall_of_partly_smooth_phase_keeps_its_own_zero_order():
    source = hologram(propagate(np.exp(0.6j * speckle((128, 128)).real), -1.3e-3))
    assert Detail.of(source, 0).zero_order
    result = learned_depth(source, PLANES)
    assert error_in_planes(result.depth, 1.3e-3) < 0.2
    assert result.confidence.mean() > 0.8


@pytest.mark.parametrize(
    "field",
    [two_cards()[0], np.pad(np.ones((70, 70)), 20), np.ones((64, 64))],
    ids=["random phase", "smooth card", "nothing else"],
)
def test_these_have_no_zero_order_to_take_away(field):
    assert not Detail.of(hologram(field), 0).zero_order


def test_large_absorbers_far_away_are_read_against_the_zero_order():
    rng, (y, x) = np.random.default_rng(0), np.mgrid[-128:384, -128:384]
    cells = np.any([np.hypot(y - a, x - b) < 14 for a, b in rng.uniform(40, 216, (7, 2))], 0)
    field = propagate(1 - 0.8 * ndimage.gaussian_filter(cells * 1.0, 1), -33e-3)[128:384, 128:384]
    image = abs(field) ** 2 + rng.normal(0, 0.01, field.shape)
    result = holodepth.estimate_depth(image, **LENGTHS | {"z_min": 25e-3, "z_max": 45e-3})
    assert abs(result.depth - 33e-3)[cells[128:384, 128:384]].mean() < 0.3e-3


def test_the_range_is_found_beside_a_plane_wave():
    field, truth = two_cards((192, 256), 2e-3, 3e-3)
    result = holodepth.estimate_depth(field + 3, wavelength=WAVELENGTH, pitch=PITCH)
    assert result.planes.z_max - result.planes.z_min < 4e-3
    assert error_in_planes(result.depth, truth) < 0.5


def test_the_wires_of_an_amplitude_hologram_are_not_taken_for_a_wall():
    truth, along = np.full((192, 192), np.nan), np.arange(40, 152)
    for start, z in ((50, 1.2e-3), (90, 2.1e-3), (130, 1.6e-3)):
        truth[start + along // 9, along], truth[along, start + along // 7] = z, z + 1e-4
    surface = np.exp(1j * np.angle(speckle(truth.shape)))
    fringes = sum(propagate(surface * (truth == z), -z) for z in np.unique(truth)[:-1]).real
    image = np.rint((fringes - fringes.min()) / np.ptp(fringes) * 255).astype(np.uint8)
    assert error_in_planes(holodepth.estimate_depth(image, **LENGTHS).depth, truth) < 1
