import logging

import numpy as np
import pytest
from scipy import ndimage

import holodepth
from helpers import LENGTHS, PITCH, WAVELENGTH, error_in_planes, propagate, shared, two_cards
from holodepth.description import Description
from holodepth.hologram.recordings import guess_kind
from holodepth.prepare import prepare

SAMPLING = {"wavelength": WAVELENGTH, "pitch": PITCH}


def bars(shape=(200, 240)):
    """A resolution target's worth of edges."""
    rng, image = np.random.default_rng(0), np.zeros(shape)
    for y, x, height, width in rng.integers((40, 40, 3, 3), (150, 190, 16, 16), (14, 4)):
        image[y : y + height, x : x + width] = 1
    return ndimage.gaussian_filter(image, 0.7)


def camera(field, seed=0):
    intensity = abs(field) ** 2
    noise = np.random.default_rng(seed).normal(0, 1, field.shape)
    return np.clip(intensity / intensity.max() * 240 + noise, 0, 255).astype(np.uint8)


def off_axis(field, carrier=(0.21, -0.27)):
    y, x = np.indices(field.shape)
    return camera(field + 1.5 * np.exp(2j * np.pi * (carrier[0] * y + carrier[1] * x)))


@pytest.mark.parametrize("distance", [-9e-3, 0.6e-3, 30e-3])
@pytest.mark.parametrize(
    "transmission", [1 - 0.8 * bars(), np.exp(1.2j * bars())], ids=["amplitude", "phase"]
)
def test_focus_finds_amplitude_and_phase_objects_on_either_side(transmission, distance):
    padded = propagate(np.pad(transmission, 200, mode="edge"), -distance)[200:-200, 200:-200]
    assert holodepth.find_focus(padded, **SAMPLING) == pytest.approx(distance, rel=0.02, abs=5e-5)


@pytest.mark.parametrize(
    "within", [{}, {"z_min": 0, "z_max": 0.02}, {"z_min": -0.02, "z_max": -1e-3}]
)
@pytest.mark.parametrize(("record", "kind"), [(camera, "inline"), (off_axis, "off-axis")])
def test_camera_images_focus_on_the_side_that_is_asked_for(record, kind, within):
    image = record(propagate(1 - 0.8 * bars(), -8e-3))
    assert guess_kind(image[None]) == kind
    expected = -8e-3 if within.get("z_min") else 8e-3
    assert holodepth.find_focus(image, **SAMPLING, **within) == pytest.approx(expected, rel=0.04)


@pytest.mark.parametrize("carrier", [(0.25, 0.25), (0, 0.3), (-0.14, 0.1), (0.4, -0.2)])
def test_the_sideband_gives_back_the_field(carrier):
    field = propagate(1 - 0.8 * ndimage.gaussian_filter(bars(), 2.5), -15e-3)
    found = prepare(off_axis(field, carrier), Description(**SAMPLING), None).hologram.field[0]
    assert abs(np.vdot(field, found)) > 0.97 * np.linalg.norm(field) * np.linalg.norm(found)


def test_an_inline_image_is_intensity_and_its_background_is_divided_out():
    amplitude, lamp = 1 - 0.5 * bars(), np.linspace(1, 9, 240) * np.ones((200, 1))
    found = prepare(
        amplitude**2 * lamp, Description(**SAMPLING, kind="inline"), lamp
    ).hologram.field[0]
    np.testing.assert_allclose(found, amplitude, rtol=1e-6)


def test_a_phase_only_image_is_recognised_and_gives_depth():
    field, truth = two_cards((192, 256))
    dither = np.random.default_rng(0).normal(0, 1e-3, field.shape)
    image = np.rint(np.angle(field + dither) % (2 * np.pi) / (2 * np.pi) * 255).astype(np.uint8)
    assert np.nanmedian(abs(holodepth.estimate_depth(image, **LENGTHS).depth - truth)) < 5e-5


@pytest.mark.parametrize("axes", [[0], [1], [0, 1]], ids=["rows", "columns", "checkerboard"])
def test_a_double_phase_image_gives_back_the_field_that_it_encodes(axes):
    field = propagate(0.7 - 0.4 * ndimage.gaussian_filter(bars(), 2), -2e-3)
    sign = (-1.0) ** np.indices(field.shape)[axes].sum(0)
    phase = np.angle(field) + sign * np.arccos(abs(field))
    found = prepare(phase, Description(**SAMPLING, kind="double-phase"), None).hologram.field[0]
    assert np.std(found - field) < 0.1 * np.std(field)
    assert abs(found.mean() - field.mean()) < 1e-3


@pytest.mark.parametrize(("near", "far"), [(0.7e-3, 1.8e-3), (-2e-3, -9e-3), (-1e-3, 2e-3)])
def test_the_interval_is_found_and_reported(near, far, caplog):
    field, truth = two_cards((256, 320), near, far)
    with caplog.at_level(logging.INFO, "holodepth"):
        result = holodepth.estimate_depth(field, **SAMPLING)
    assert 0 < min(near, far) - result.planes.z_min < 1e-3
    assert 0 < result.planes.z_max - max(near, far) < 1e-3
    assert error_in_planes(result.depth, truth) < 0.5
    assert "found the scene between" in caplog.text


@pytest.mark.parametrize("method", ["auto-switch", "median", "learned"])
@pytest.mark.parametrize(
    ("z_min", "z_max", "said"), [(-2.4e-3, -1e-4, "wrong sign"), (4e-3, 7e-3, "misses the scene")]
)
def test_a_wrong_range_is_named_and_gets_no_confidence(z_min, z_max, said, method, caplog):
    result = holodepth.estimate_depth(
        two_cards()[0], **LENGTHS | {"z_min": z_min, "z_max": z_max}, method=method
    )
    assert said in caplog.text
    assert result.confidence.max() <= 0.1


@pytest.mark.parametrize("ranged", [False, True])
@pytest.mark.parametrize(
    ("name", "optics", "within", "expected", "tolerance"),
    [
        ("inline_example_holo.tif", "--wavelength 630nm --pitch 1um", "5mm 25mm", 13e-3, 0.1),
        ("+3cm.tif", "--wavelength 633nm --pitch 6.9um", "0mm 6cm", 29e-3, 0.06),
        (
            "HL60_field.zip",
            "--wavelength 647nm --pitch 0.139um --medium-index 1.3333",
            "-5um 5um",
            -0.878e-6,
            0.15,
        ),
    ],
)
def test_real_recordings_focus_where_their_authors_say(
    cli, name, optics, within, expected, tolerance, ranged
):
    options = "--z-min {} --z-max {}".format(*within.split()) if ranged else ""
    outcome = cli("focus", shared(f"third-party/{name}"), *f"{optics} {options}".split())
    assert float(outcome.out) == pytest.approx(expected, rel=tolerance)


@pytest.mark.parametrize("within", [[], ["--z-min=-66mm", "--z-max=-50mm"]])
def test_the_cubes_corners(cli, within):
    cube = shared("third-party/sampleComplexField.mat")
    assert (
        cli(
            "depth", cube, "--wavelength", "5.32um", "--pitch", "20um", *within, "-o", "cube.npz"
        ).code
        == 0
    )
    depth = np.load("cube.npz")["depth"]
    assert (depth[194, 252], depth[304, 246]) == pytest.approx((-55.2e-3, -60.4e-3), abs=1.5e-3)


def test_the_surest_pixels_of_a_recorded_inline_hologram_lie_at_its_sample(cli):
    options = "--wavelength 630nm --pitch 1um --z-min 6mm --z-max 25mm -o inline.npz"
    assert cli("depth", shared("third-party/inline_example_holo.tif"), *options.split()).code == 0
    found = np.load("inline.npz")
    surest = found["confidence"] > np.quantile(found["confidence"], 0.98)
    assert np.quantile(found["depth"][surest], [0.1, 0.9]) == pytest.approx(13e-3, rel=0.02)
