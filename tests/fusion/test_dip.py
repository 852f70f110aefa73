from functools import partial

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

from helpers import DEVICES, NEEDS_GPU
from holodepth.fusion import dip
from holodepth.fusion.adam import Adam
from holodepth.fusion.hourglass import Enlarging, hourglass
from holodepth.fusion.median import agreement, median, middle_values
from holodepth.fusion.settings import PRESETS, dip_settings

TRUTH = np.broadcast_to(np.linspace(8, 24, 45), (38, 45))


def noisy_maps(count=12):
    """Each right at 60% of its pixels, and anywhere among 64 planes at the rest."""
    rng = np.random.default_rng(0)
    shape = (count, *TRUTH.shape)
    return list(
        np.where(rng.random(shape) < 0.6, np.rint(TRUTH), rng.integers(0, 64, shape)).astype(
            np.uint8
        )
    )


def error(index):
    return abs(index - TRUTH).mean()


@given(count=st.integers(1, 49), planes=st.sampled_from([4, 256, 3000]))
def test_the_median_is_numpys_for_arrays_and_tensors(count, planes):
    maps = np.random.default_rng(count).integers(0, planes, (count, 9, 11), np.int16)
    assert np.array_equal(median(list(maps)), np.median(maps, 0))
    assert np.array_equal(middle_values(list(torch.from_numpy(maps))).mean(0), np.median(maps, 0))


def test_agreement_is_high_for_maps_that_agree_and_low_for_chance():
    chance = list(np.random.default_rng(0).integers(0, 64, (48, *TRUTH.shape), np.uint8))
    assert agreement(noisy_maps(48), TRUTH, 64).mean() > 0.95
    assert agreement(chance, median(chance), 64).mean() < 0.1


def test_the_paper_preset_is_as_published():
    paper = PRESETS["paper"]
    network = hourglass(paper.noise_channels, paper.channels, paper.levels)
    assert sum(weight.numel() for weight in network.parameters()) == pytest.approx(2.2e6, rel=0.02)
    assert (paper.steps, paper.maps_per_step, paper.reduction, paper.leeway) == (20_000, 1, 1, None)
    assert paper.rate_at(99) == 0.1
    assert paper.rate_at(4000) == pytest.approx(1.3e-5, rel=0.03)


def test_enlarging_is_repeating_mirroring_and_convolving():
    layer, images = Enlarging(5).double(), torch.rand(1, 5, 4, 7).double()
    mirrored = np.pad(np.kron(images, np.ones((2, 2))), [(0, 0), (0, 0), (1, 1), (1, 1)], "reflect")
    torch.testing.assert_close(layer(images), torch.conv2d(torch.tensor(mirrored), layer.weight))


def test_the_loss_is_equation_10():
    estimate, target = np.random.default_rng(0).random((2, 12, 15))
    magnitude = abs(estimate - target)
    sobel = sum(abs(ndimage.sobel(magnitude, axis))[1:-1, 1:-1].sum() for axis in (0, 1))
    loss = dip.fusion_loss(
        torch.tensor(estimate)[None], torch.tensor(target)[None], PRESETS["paper"]
    )
    assert loss.item() == pytest.approx((magnitude.sum() + sobel / 8) / magnitude.size)


@DEVICES
def test_the_papers_loss_and_schedule_do_better_than_a_flat_map(device):
    settings = dip_settings("paper", channels=16, levels=3, steps=400)
    fused = dip.fuse(noisy_maps(48), 64, settings, device)
    assert error(fused) < error(TRUTH.mean())


def test_adam_steps_as_torchs_does():
    ours, theirs = (torch.arange(5.0, requires_grad=True) for _ in range(2))
    adam, reference = Adam([ours]), torch.optim.Adam([theirs], 0.1)
    for _ in range(5):
        adam.step(ours.sin().sum(), 0.1)
        reference.zero_grad()
        theirs.sin().sum().backward()
        reference.step()
    torch.testing.assert_close(ours, theirs)


@DEVICES
def test_the_fast_preset_beats_the_median(device):
    maps = noisy_maps()
    assert error(dip.fuse(maps, 64, PRESETS["fast"], device)) < 0.8 * error(median(maps))


def test_the_network_alone_finds_the_surface_and_squared_error_does_not():
    absolute, squared = (
        dip.fuse(noisy_maps(), 64, dip_settings("fast", leeway=None, loss=loss))
        for loss in ("absolute", "squared")
    )
    assert error(absolute) < 0.8
    assert error(squared) > 4


def test_a_coarse_fit_comes_back_at_full_size_and_in_place():
    ramp = np.broadcast_to(np.linspace(10, 200, 301), (270, 301))
    fused = dip.fuse(
        [np.rint(ramp).astype(np.uint8)], 256, dip_settings("fast", leeway=None, steps=60)
    )
    assert fused.shape == ramp.shape
    assert abs(fused - ramp).mean() < 3


@pytest.mark.parametrize("regulariser", ["sobel", "total-variation", "none"])
def test_a_fit_is_repeatable_and_follows_its_seed(regulariser):
    first, again, other = (
        dip.fuse(
            noisy_maps(),
            64,
            dip_settings("paper", steps=2, channels=8, regulariser=regulariser, seed=seed),
        )
        for seed in (0, 0, 1)
    )
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


@DEVICES
def test_a_compiled_fit_takes_the_same_steps(device, monkeypatch):
    monkeypatch.setattr(torch.backends.cudnn, "allow_tf32", False)  # Adam magnifies its rounding
    settings = dip_settings("paper", steps=3, channels=8, levels=2, rate=1e-3)
    expected = dip.fuse(noisy_maps(), 64, settings, device)
    backend = "aot_eager" if device == "cpu" else "inductor"  # which takes a minute on a CPU
    monkeypatch.setattr(torch, "compile", partial(torch.compile, backend=backend, fullgraph=True))
    monkeypatch.setattr(dip, "_worth_compiling", lambda *_: True)
    np.testing.assert_allclose(dip.fuse(noisy_maps(), 64, settings, device), expected, atol=0.2)


@NEEDS_GPU
def test_a_fit_begun_on_a_gpu_ends_on_the_cpu(tmp_path, monkeypatch):
    monkeypatch.setattr(dip, "CHECKPOINT_SECONDS", 0)
    maps, checkpoint = noisy_maps(), tmp_path / "fit"
    dip.fuse(maps, 64, dip_settings("fast", steps=118), "cuda", checkpoint)
    assert error(dip.fuse(maps, 64, dip_settings("fast", leeway=None), "cpu", checkpoint)) < 0.8


def test_an_interrupted_fit_resumes_to_the_same_result(tmp_path, monkeypatch):
    settings, checkpoint, steps = dip_settings("paper", steps=6), tmp_path / "fit", []
    expected, loss = dip.fuse(noisy_maps(), 64, settings), dip.fusion_loss

    def failing_once(*arguments):
        steps.append(1)
        if len(steps) == 5:
            raise KeyboardInterrupt
        return loss(*arguments)

    monkeypatch.setattr(dip, "CHECKPOINT_SECONDS", 0)
    monkeypatch.setattr(dip, "fusion_loss", failing_once)
    with pytest.raises(KeyboardInterrupt):
        dip.fuse(noisy_maps(), 64, settings, checkpoint=checkpoint)
    assert np.array_equal(dip.fuse(noisy_maps(), 64, settings, checkpoint=checkpoint), expected)
    assert len(steps) == 7
