import numpy as np
import pytest
import torch

from helpers import (
    BACK_ENDS,
    LENGTHS,
    OPTICS,
    PLANES,
    TENSORS,
    Held,
    error_in_planes,
    hologram,
    propagate,
    speckle,
    two_cards,
    weights_without,
)
from holodepth import InputError, estimate_depth
from holodepth.learned import SPARSE_WEIGHTS, WEIGHTS, estimate, search
from holodepth.learned.detail import Detail
from holodepth.learned.estimate import learned_depth
from holodepth.learned.evidence import evidence
from holodepth.learned.peaks import Watched
from holodepth.optics import Hologram, Planes


def test_it_is_the_default_and_far_better_than_the_median():
    field, truth = two_cards()
    learned = error_in_planes(estimate_depth(field, **LENGTHS).depth, truth)
    assert learned < 0.25
    assert (
        learned
        < error_in_planes(estimate_depth(field, **LENGTHS, method="median").depth, truth) / 3
    )


def test_it_estimates_between_planes():
    field, truth = two_cards()
    depth = estimate_depth(field, **LENGTHS | {"planes": 4}).depth
    assert error_in_planes(depth, truth) < 0.25  # of the 48 planes, not of these 4


@pytest.mark.parametrize(
    ("wavelength", "pitch", "side"), [(1.55e-6, 20e-6, 1), (405e-9, 1.5e-6, -1)]
)
def test_one_model_serves_other_optics_and_negative_distances(wavelength, pitch, side):
    scale = side * pitch**2 / wavelength / OPTICS.depth_of_focus
    field, truth = two_cards((91, 133), 0.7e-3 * scale, 1.8e-3 * scale, wavelength, (pitch, pitch))
    z_min, z_max = sorted((0.1e-3 * scale, 2.4e-3 * scale))
    result = estimate_depth(field, wavelength=wavelength, pitch=pitch, z_min=z_min, z_max=z_max)
    assert error_in_planes(result.depth, truth, Planes(z_min, z_max, 48)) < 0.3


def test_an_occluding_edge_is_found_to_about_a_pixel():
    y, x = np.mgrid[:128, :128]
    disc, wrong = np.hypot(y - 61, x - 66) < 30, []
    for seed in range(8):  # one speckle pattern gives twice the count of another
        phase = np.exp(1j * np.angle(speckle((128, 128), seed)))
        field = propagate(np.where(disc, phase, propagate(0.8 * phase, -1.2e-3)), -0.6e-3)
        depth = estimate_depth(field, **LENGTHS).depth
        wrong.append(np.sum(((depth < 1.2e-3) != disc)[20:-20, 20:-20]))
    assert np.mean(wrong) / (2 * np.pi * 30) < 0.85  # pixels along the edge


def test_crowded_points_each_get_their_own_depth():
    rng, field = np.random.default_rng(0), np.zeros((96, 96), complex)
    truth = np.full(field.shape, np.nan)
    for distance in np.linspace(0.3e-3, 2.2e-3, 23):
        points = np.zeros(field.shape, complex)
        at = tuple(rng.integers(20, 76, (2, 3)))
        points[at], truth[at] = np.exp(2j * np.pi * rng.random(3)), distance
        field += propagate(points, -distance)
    result = estimate_depth(field, **LENGTHS)
    assert np.nanmedian(abs(result.depth - truth)) < 0.5 * PLANES.step  # 3 without the spotter
    assert error_in_planes(result.depth, truth) < 1
    assert result.confidence[np.isfinite(truth)].mean() > 0.7


@BACK_ENDS
def test_a_peak_is_found_between_planes_and_across_batches(placed):
    centres = np.random.default_rng(0).uniform(1, 38, (9, 21))
    volume = (3000 - (np.arange(40)[:, None, None] - centres) ** 2).astype(np.float32)
    watched = Watched(Held(placed(volume)))
    assert sum(map(len, watched)) == 40
    plane, height, curvature, mean = watched.peaks(rms=2).cpu().numpy()
    np.testing.assert_allclose(plane, centres, atol=1e-3)
    np.testing.assert_allclose(curvature, 1, atol=1e-3)
    np.testing.assert_allclose([height, mean], [volume.max(0) / 2, volume.mean(0) / 2], 1e-5)


def test_confidence_is_high_on_surfaces_and_low_on_empty_background():
    field, truth = two_cards()
    confidence = estimate_depth(field, **LENGTHS).confidence
    assert confidence[np.isfinite(truth)].mean() > 0.8
    assert confidence[np.isnan(truth)].mean() < 0.05


def test_a_large_even_card_exactly_on_a_plane_is_trusted_in_its_middle():
    field, truth = two_cards((448, 448), 2.95e-3, 4.1e-3)
    confidence = learned_depth(hologram(field), Planes(0, 7.2e-3, 144)).confidence
    assert np.mean(confidence[np.isfinite(truth)] < 0.5) < 0.02


def test_noise_and_a_range_that_misses_get_low_confidence():
    assert learned_depth(hologram(speckle((128, 128))), PLANES).confidence.mean() < 0.05
    assert learned_depth(hologram(two_cards()[0]), Planes(3e-3, 6e-3, 48)).confidence.mean() < 0.05


def test_tiles_and_runs_leave_no_seams(monkeypatch):
    field, truth = two_cards((448, 448), 2.9e-3, 4.6e-3)
    planes = Planes(0, 7.2e-3, 144)
    whole = learned_depth(hologram(field), planes)
    monkeypatch.setattr(search, "RUN", 64)
    monkeypatch.setattr(search, "TILE", 40)
    monkeypatch.setattr(estimate, "TILE_CELLS", 64)
    tiled = learned_depth(hologram(field), planes)
    assert np.quantile(abs(tiled.depth - whole.depth)[np.isfinite(truth)], 0.99) < 0.3 * planes.step
    assert error_in_planes(tiled.depth, truth) < 0.1


@TENSORS
@pytest.mark.parametrize("shape", [(70, 100), (64, 128), (9, 13)])
def test_compiled_and_tensor_evidence_agree(placed, shape):
    volume = abs(speckle((32, *shape)))
    compiled, tensors = (
        torch.cat([part.clone() for part in evidence(Held(one), 1.4)])
        for one in (volume, placed(volume))
    )
    torch.testing.assert_close(compiled, tensors.cpu(), atol=2e-3, rtol=0)


@TENSORS
def test_the_tensor_path_and_float32_give_the_same_depth(placed, monkeypatch):
    field, truth = two_cards()
    expected = learned_depth(hologram(field), PLANES).depth
    monkeypatch.setenv("ONEDNN_MAX_CPU_ISA", "AVX2")
    found = learned_depth(Hologram(placed(field)[None], OPTICS), PLANES).depth
    assert abs(found - expected)[np.isfinite(truth)].mean() < 0.05 * PLANES.step


@pytest.mark.parametrize("centre", [0, 0.2])
def test_the_depth_of_focus_follows_the_spectrum_and_the_aperture(centre):
    narrow, usual = abs(np.fft.fftfreq(128) - centre) <= 0.125, OPTICS.depth_of_focus
    limited = np.fft.ifft2(speckle((128, 128)) * np.outer(narrow, narrow))
    assert Detail.of(hologram(limited), 0).focal_depth == pytest.approx(16 * usual, rel=0.2)
    far = Detail.of(hologram(speckle((128, 128))), 256 * usual)
    assert far.focal_depth == pytest.approx(4 * usual)


def test_the_weights_are_small_and_a_pickle_is_refused(tmp_path):
    assert WEIGHTS.stat().st_size + SPARSE_WEIGHTS.stat().st_size < 10_000_000
    torch.save({}, tmp_path / "pickle")
    with pytest.raises(InputError, match="not weights"):
        learned_depth(hologram(two_cards()[0]), PLANES, weights=tmp_path / "pickle")


@pytest.mark.parametrize("lacking", ["look", "blurred_look"])
def test_weights_from_before_the_later_looks_still_open(tmp_path, lacking):
    field, truth = two_cards()
    depth = learned_depth(hologram(field), PLANES, weights=weights_without(lacking, tmp_path)).depth
    assert error_in_planes(depth, truth) < 0.25


@pytest.mark.parametrize("lacking", ["spotter", "filler"])
def test_weights_from_before_the_last_networks_still_open(tmp_path, lacking):
    cards = hologram(two_cards()[0])
    found = learned_depth(cards, PLANES, weights=weights_without(lacking, tmp_path))
    assert np.array_equal(found.depth, learned_depth(cards, PLANES).depth)


def test_loading_weights_leaves_the_callers_random_numbers_alone(tmp_path):
    before = torch.get_rng_state()
    learned_depth(hologram(two_cards()[0]), PLANES, weights=weights_without("spotter", tmp_path))
    assert torch.equal(torch.get_rng_state(), before)
