import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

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
from holodepth.learned import particles
from holodepth.learned.estimate import learned_depth
from holodepth.learned.looks import Looks
from holodepth.learned.target import Target
from holodepth.learned.vignettes import RADII, SIDE, Lens, Vignettes
from holodepth.optics import Hologram, Optics, Planes

Y, X = np.mgrid[:192, :224]
SHAPES = {
    "soft": lambda away: np.exp(-(away**2) / 4) * (away < 3),
    "disc": lambda away: 1.0 * (away < 3),
    "rough": lambda away: (away < 2) * np.exp(1j * np.angle(speckle(away.shape))),
}


def scattered(shape="soft", near=0.4e-3, far=2.1e-3, wavelength=WAVELENGTH):
    """Twelve particles' light, in the phase of a plane wave that lit them, and their depth."""
    rng, field, truth = np.random.default_rng(0), 0, np.full(Y.shape, np.nan)
    for place in np.ndindex(3, 4):
        y, x = 50 + 42 * np.array(place) + rng.uniform(-12, 12, 2)
        particle, z = SHAPES[shape](np.hypot(Y - y, X - x)), rng.uniform(near, far)
        field += propagate(particle, -z, wavelength) * np.exp(2j * np.pi * z / wavelength)
        truth[particle != 0] = z
    return field.astype(np.complex64), truth


@pytest.mark.parametrize("shape", SHAPES)
def test_particles_are_placed_within_a_tenth_of_a_plane_and_shown_sharp(shape):
    field, truth = scattered(shape)
    result = learned_depth(hologram(field), PLANES)
    assert error_in_planes(result.depth, truth) < 0.1
    assert np.median(result.confidence[np.isfinite(truth)]) > 0.8
    assert np.median(result.confidence) < 0.05
    assert np.sum(result.all_in_focus[np.isfinite(truth)] ** 2) == pytest.approx(
        np.sum(abs(field) ** 2), rel=0.1
    )


@BACK_ENDS
def test_the_brightest_colour_is_fitted_at_any_scale_and_negative_distances(placed):
    levels = {640e-9: 0, 532e-9: 1e-9, 470e-9: 3e-9}
    scenes = [scattered("soft", -2.1e-3, -0.4e-3, colour) for colour in levels]
    fields = np.stack([level * one[0] for level, one in zip(levels.values(), scenes, strict=True)])
    source = Hologram(placed(fields), Optics(tuple(levels), OPTICS.pitch))
    result = learned_depth(source, Planes(-PLANES.z_max, -PLANES.z_min, PLANES.count))
    assert error_in_planes(result.depth, scenes[0][1]) < 0.1


def test_an_8_bit_inline_image_in_an_uneven_beam_gives_a_fraction_of_the_depth_of_focus():
    field, truth = scattered("disc", 1.8e-3, 4e-3)
    image = abs(1 - field) ** 2 * np.exp(-((Y - 80) ** 2 + (X - 130) ** 2) / 300**2)
    image = np.rint(255 * image / image.max()).astype(np.uint8)
    result = holodepth.estimate_depth(image, **LENGTHS | {"z_min": 1.5e-3, "z_max": 4.5e-3})
    assert np.nanmean(abs(result.depth - truth)) < OPTICS.depth_of_focus / 5
    assert np.median(result.confidence[np.isfinite(truth)]) > 0.8


def test_near_particles_are_not_said_to_lie_outside_their_range(caplog):
    field, truth = scattered("disc", 1.3e-3, 2.2e-3)
    image = abs(1 - field) ** 2 * np.exp(-((Y - 80) ** 2 + (X - 130) ** 2) / 300**2)
    result = holodepth.estimate_depth(image, **LENGTHS | {"z_min": 0.8e-3})
    assert np.median(result.confidence[np.isfinite(truth)]) > 0.8
    assert "misses" not in caplog.text


def test_the_range_that_is_found_holds_all_of_an_inline_images_particles():
    field, truth = scattered("disc", 1.8e-3, 8e-3)
    result = holodepth.estimate_depth(abs(1 - field) ** 2, wavelength=WAVELENGTH, pitch=PITCH)
    assert result.planes.z_min < np.nanmin(truth) < np.nanmax(truth) < result.planes.z_max


def test_a_phase_only_hologram_gains_from_the_fit(monkeypatch):
    field, truth = scattered("rough", 1.5e-3, 2.2e-3)
    source = hologram(np.exp(1j * np.angle(field)))
    fitted = error_in_planes(learned_depth(source, PLANES).depth, truth)
    monkeypatch.setattr(particles, "MOST", 0)
    assert fitted < 0.6 * error_in_planes(learned_depth(source, PLANES).depth, truth)


@pytest.mark.parametrize("shape", SHAPES)
def test_particles_just_outside_the_range_are_not_placed_in_it(shape):
    field, _ = scattered(shape, 3e-3, 3.6e-3)
    assert learned_depth(hologram(field), PLANES).confidence.max() < 0.8


@pytest.mark.parametrize(
    "field",
    [
        two_cards()[0],
        speckle((128, 128)),
        propagate(np.eye(128), -1e-3),
        propagate(abs(speckle((128, 128))) > 3.4, -1e-3),
    ],
    ids=["cards", "noise", "a wire", "points"],
)
def test_other_scenes_are_not_fitted(field, monkeypatch):
    monkeypatch.setattr(particles, "fit_particles", lambda *_: pytest.fail("fitted"))
    learned_depth(hologram(field), PLANES)


@given(st.integers(60, 130), st.integers(60, 160), st.floats(0, 47))
def test_a_vignettes_field_is_its_propagated_light_and_gives_it_back(y, x, plane):
    lens = Lens(Target(Looks(hologram(speckle(Y.shape)), PLANES, padding=False)))
    light = (np.exp(-(RADII**2) / 6) * np.exp(0.3j * np.arange(SIDE))).astype(np.complex64)
    vignettes, image = Vignettes(*map(np.array, ([y], [x], [plane], [light]))), 0j * Y
    image[y - SIDE // 2 : y + SIDE // 2, x - SIDE // 2 : x + SIDE // 2] = light
    field = lens.field(vignettes)
    np.testing.assert_allclose(field, propagate(image, -PLANES.distance(plane)), atol=1e-3)
    np.testing.assert_allclose(lens.cut(field, vignettes)[0], light, atol=1e-3)
