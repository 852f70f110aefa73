import logging

import numpy as np
import pytest
from scipy import ndimage

import holodepth
from helpers import (
    LENGTHS,
    PITCH,
    WAVELENGTH,
    error_in_planes,
    hologram,
    propagate,
    shared,
    speckle,
    two_cards,
)
from holodepth.description import Description
from holodepth.hologram.kinds import guess_kind
from holodepth.prepare import prepare
from holodepth.ranging.interval import find_interval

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


def blemished(intensity, blemish):
    """An 8-bit frame with a noise of 1.5 counts."""
    rng = np.random.default_rng(0)
    y, x = np.indices(intensity.shape)
    gain = {
        "uneven beam": np.exp(-((y - 70) ** 2 + (x - 150) ** 2) / 130**2),
        "round aperture": np.hypot(y - 100, x - 120) < 115,
        "black frame": (y > 9) & (x > 20),
        "cover glass": 1 + 0.1 * np.cos(0.3 * y + 0.2 * x),
        "raw colour": np.array([[1, 0.15], [0.15, 0.05]])[y % 2, x % 2],
        "one colour": (y + x) % 2,
        "odd columns": 1 - 0.05 * (x % 2),
    }.get(blemish, 1)
    counts = 90.0 * gain * intensity / np.median(intensity) + rng.normal(0, 1.5, y.shape)
    if blemish == "raw colour":
        counts += 16  # the black level
    if blemish == "hot pixels":
        counts[rng.random(y.shape) < 5e-4] = 255
    if blemish == "scale bar":
        counts[-30:-25, -90:-25] = 255
    return counts.clip(0, 255).round().astype(np.uint8)


MOSAICS = ["raw colour", "one colour", "odd columns"]
MARKS = ["round aperture", "black frame", "hot pixels", "scale bar"]


@pytest.mark.parametrize("blemish", ["none", "uneven beam", "cover glass", *MOSAICS, *MARKS])
def test_a_faint_inline_hologram_focuses_despite_its_cameras_blemishes(blemish):
    image = blemished(abs(propagate(1 - 0.3 * bars(), -8e-3)) ** 2, blemish)
    assert holodepth.find_focus(image, **SAMPLING) == pytest.approx(8e-3, rel=0.03)


def test_only_noise_is_said_to_have_no_focus(caplog):
    holodepth.find_focus(two_cards()[0], **SAMPLING)
    assert not caplog.text
    holodepth.find_focus(speckle((96, 128)), **SAMPLING)
    assert "nothing in it comes clearly into focus" in caplog.text


@pytest.mark.parametrize("blemish", ["none", *MOSAICS])
def test_an_off_axis_hologram_is_read_through_a_mosaic(blemish):
    image = blemished(off_axis(propagate(1 - 0.8 * bars(), -8e-3), (0.21, -0.17)), blemish)
    assert holodepth.find_focus(image, **SAMPLING) == pytest.approx(8e-3, rel=0.06)


def test_an_off_axis_hologram_stays_padded_though_its_sideband_is_periodic():
    field = ndimage.gaussian_filter(speckle((128, 128)), 2)
    given = SAMPLING | {"z_min": 20e-3, "z_max": 30e-3, "planes": 16, "method": "median"}
    assert holodepth.estimate_depth(off_axis(0.4 * field / field.std()), **given).padded


def test_a_straight_fibres_fringes_are_not_a_carrier():
    y, x = np.indices((256, 300))
    fibre = abs(0.6 * y + 0.8 * x - 200) < 3
    assert guess_kind(camera(propagate(1.0 - fibre, -10e-3))[None]) == "inline"


def test_a_colour_picture_of_one_laser_is_its_own_channel():
    green = camera(propagate(1 - 0.8 * bars(), -8e-3))
    picture = np.stack([green // 9, green, green // 4], -1)
    found, grey = (prepare(one, Description(**SAMPLING), None) for one in (picture, green))
    np.testing.assert_array_equal(found.hologram.field, grey.hologram.field)
    with pytest.raises(holodepth.InputError, match="three wavelengths"):
        prepare(picture, Description(640e-9, PITCH), None)


def test_a_far_wall_that_fills_the_view_focuses_at_itself_and_not_at_its_waist():
    pattern = np.kron(np.random.default_rng(0).choice([0.2, 1], (12, 12)), np.ones((16, 16)))
    wall = np.pad(pattern * speckle(pattern.shape), 288)
    field = propagate(wall, -25e-3)[288:-288, 288:-288]
    assert holodepth.find_focus(field, **SAMPLING) == pytest.approx(25e-3, rel=0.05)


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


@pytest.mark.parametrize("axes", [[0], [1], [0, 1], []], ids=["rows", "columns", "both", "plain"])
def test_double_phase_is_told_from_plain_phase(axes):
    field = ndimage.gaussian_filter(speckle((128, 128)), 2)
    sign = (-1.0) ** np.indices(field.shape)[axes].sum(0) * bool(axes)
    turns = (np.angle(field) + sign * np.arccos(abs(field) / abs(field).max())) / (2 * np.pi)
    image = np.rint(turns % 1 * 255).astype(np.uint8)
    assert guess_kind(image[None]) == ("double-phase" if axes else "phase")


def test_the_interval_holds_points_that_lie_far_from_the_best_focus():
    rng, field = np.random.default_rng(0), 0
    for distance, density in (1e-3, 3e-3), (5e-3, 5e-4), (9e-3, 5e-4):
        field += propagate(np.pad(rng.random((100, 100)) < density, 78), -distance)
    planes = find_interval(hologram(field), 256, False, "cpu")
    assert planes.z_min < 1e-3 < 9e-3 < planes.z_max < 16e-3


def test_the_interval_of_a_blurred_hologram_is_close():
    field = two_cards((192, 256), 2e-3, 5e-3)[0]
    radius = np.hypot(*np.ix_(*map(np.fft.fftfreq, field.shape)))
    blurred = np.fft.ifft2(np.fft.fft2(field) * (radius < 0.25))
    planes = find_interval(hologram(blurred), 256, False, "cpu")
    assert -4e-3 < planes.z_min < 2e-3 < 5e-3 < planes.z_max < 11e-3


def test_bright_bars_recorded_off_axis_get_a_close_range_and_their_depth():
    target = np.kron(bars(), np.ones((2, 2)))
    result = holodepth.estimate_depth(off_axis(propagate(target, -20e-3)), **SAMPLING)
    assert -20e-3 < result.planes.z_min < result.planes.z_max < 60e-3
    assert np.median(abs(result.depth[target > 0.5] - 20e-3)) < 1e-3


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


def test_a_recorded_off_axis_target_gets_its_depth_without_a_range(cli):
    options = "--wavelength 633nm --pitch 6.9um -o target.npz"
    assert cli("depth", shared("third-party/+3cm.tif"), *options.split()).code == 0
    found = np.load("target.npz")
    assert np.median(found["depth"][found["confidence"] > 0.5]) == pytest.approx(29e-3, rel=0.06)
