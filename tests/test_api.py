import numpy as np
import pytest
import torch

import holodepth
from helpers import LENGTHS, NEEDS_GPU, PITCH, PLANES, error_in_planes, speckle, two_cards
from holodepth.methods import METHODS
from holodepth.results.metrics import Truth

WAVELENGTHS = (640e-9, 532e-9, 473e-9)


@pytest.mark.parametrize("method", METHODS)
def test_every_method_gives_depth_confidence_and_a_sharp_image(method):
    field, truth = two_cards((97, 131))
    result = holodepth.estimate_depth(field, **LENGTHS, method=method)
    known = np.isfinite(truth)
    for image in (result.depth, result.confidence, result.all_in_focus):
        assert (image.shape, image.dtype) == (field.shape, np.float32)
    assert np.nanmedian(abs(result.depth - truth)) < PLANES.step
    assert 0 <= result.confidence.min() <= result.confidence.max() <= 1
    assert result.confidence[known].mean() > 0.5
    assert np.median(abs(result.all_in_focus[truth < 1e-3] - 1)) < 0.1


@pytest.mark.parametrize("method", ["median", "learned"])
def test_noise_gets_low_confidence(method):
    assert (
        holodepth.estimate_depth(speckle((96, 96)), **LENGTHS, method=method).confidence.mean()
        < 0.15
    )


def test_tensors_come_back_as_tensors():
    field = two_cards()[0]
    tensor = torch.from_numpy(field.conj()).requires_grad_().conj()
    found = holodepth.estimate_depth(tensor, **LENGTHS, method="median").depth
    assert torch.equal(
        found, torch.from_numpy(holodepth.estimate_depth(field, **LENGTHS, method="median").depth)
    )


@pytest.mark.parametrize("method", ["median", "learned"])
def test_colour_uses_every_channel_at_its_own_wavelength(method):
    """One card is only red and the other only blue; exchanging the two would misplace both."""
    red, truth = two_cards(far=1.0, wavelength=WAVELENGTHS[0])[0], two_cards()[1]
    blue = two_cards(near=1.0, wavelength=WAVELENGTHS[2])[0]
    red[:, 64:], blue[:, :56] = 0, 0
    field = np.stack([red, 0 * red, blue], -1)
    result = holodepth.estimate_depth(field, **LENGTHS | {"wavelength": WAVELENGTHS}, method=method)
    for card, channel in ((truth < 1e-3, 0), (truth > 1e-3, 2)):
        assert np.median(abs(result.depth - truth)[card]) < 1.5 * PLANES.step
        assert result.all_in_focus[card].mean(0).argmax() == channel


def test_non_square_pixels_are_down_then_across():
    pitch = (PITCH, 1.3 * PITCH)
    field, truth = two_cards(pitch=pitch)
    right, swapped = (
        holodepth.estimate_depth(field, **LENGTHS | {"pitch": one}).depth
        for one in (pitch, pitch[::-1])
    )
    assert error_in_planes(right, truth) < 0.5 < error_in_planes(swapped, truth)


def test_a_medium_shortens_the_wavelength():
    field, truth = two_cards(wavelength=532e-9 / 1.33)
    assert (
        error_in_planes(holodepth.estimate_depth(field, **LENGTHS, medium_index=1.33).depth, truth)
        < 0.5
    )


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"wavelength": 532}, "wavelength of 532 m"),
        ({"pitch": "6"}, "no unit"),
        ({"z_max": None}, "both"),
        ({"method": "magic"}, "magic"),
        ({"padding": "no"}, "padding"),
        ({"planes": 10**6}, "planes"),
        ({"device": "cuda:99"}, "not available"),
    ],
)
def test_bad_settings_are_named(change, named):
    with pytest.raises(holodepth.InputError, match=named):
        holodepth.estimate_depth(two_cards()[0], **LENGTHS | change)


def test_metrics_cover_only_and_all_the_known_pixels():
    truth = np.full((1, 21), 10.0)
    truth[0, 10:], truth[0, 20] = 30, np.nan
    estimate = np.nan_to_num(truth) + 1
    estimate[0, 9] += 20
    errors = Truth(PLANES.distance(truth), PLANES).errors(
        estimate, confidence=1.0 * (np.arange(21) != 9)[None]
    )
    assert errors == pytest.approx(
        {
            "l1_planes": 2,
            "l1_um": 2e6 * PLANES.step,
            "median_planes": 1,
            "share_over_3_planes": 1 / 20,
            "l1_edge_planes": 28 / 8,
            "l1_confident_planes": 1,
        }
    )


@NEEDS_GPU
@pytest.mark.parametrize("method", METHODS)
def test_a_gpu_gives_what_the_cpu_gives(method):
    field, truth = two_cards()
    cpu, gpu = (
        holodepth.estimate_depth(field, **LENGTHS, method=method, device=one)
        for one in ("cpu", "cuda")
    )
    assert np.median(abs(gpu.depth - cpu.depth)[np.isfinite(truth)]) < 0.2 * PLANES.step
    assert error_in_planes(gpu.depth, truth) == pytest.approx(
        error_in_planes(cpu.depth, truth), rel=0.1, abs=0.05
    )
