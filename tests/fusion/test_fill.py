import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from helpers import PLANES, error_in_planes, hologram, propagate, speckle
from holodepth.compute.arrays import round_up
from holodepth.learned import WEIGHTS, estimate
from holodepth.learned.candidates import two_modes
from holodepth.learned.estimate import learned_depth
from holodepth.learned.evidence import BLOCK, CELL
from holodepth.learned.fill import BINS, draft, filled
from holodepth.learned.model import load_model
from holodepth.learned.networks import FILL_QUANTILES


def any_candidates(shape, count):
    cells = (round_up(size, BLOCK) // CELL for size in shape)
    return two_modes(torch.randn(count, *cells), slice(0, count), 0)


def test_the_widest_options_are_the_quantiles_of_the_sure_pixels():
    torch.manual_seed(0)
    sure, count = torch.rand(128, 128) < 0.5, 160
    plane = torch.where(sure, 90 + 15 * torch.randn(128, 128), 10)
    settled = torch.stack([plane, 0.9 * sure, torch.ones(128, 128)])
    widest = draft(settled, any_candidates(plane.shape, count), count).options[-3:]
    expected = plane[sure].quantile(torch.tensor(FILL_QUANTILES))[:, None, None]
    assert (widest - expected).abs().max() < 0.2 * count / BINS


@given(
    shape=st.tuples(st.integers(1, 150), st.integers(1, 150)),
    confidence=st.sampled_from([0.0, 0.3, 1.0]),
    amplitude=st.sampled_from([0.0, 1.0, 300.0]),
)
def test_any_image_gives_planes_in_range_and_a_probability(shape, confidence, amplitude):
    torch.manual_seed(0)
    settled = torch.rand(3, *shape).round() * torch.tensor([47, confidence, amplitude]).view(
        3, 1, 1
    )
    with torch.no_grad():
        found = filled(load_model(WEIGHTS, "cpu").filler, settled, any_candidates(shape, 48), 48)
    assert found.shape == (2, *shape)
    assert ((found[0] > -1) & (found[0] < 49) & (found[1] >= 0) & (found[1] <= 1)).all()


@pytest.fixture
def shadowed_wall():
    """With a bright card before it, whose blur the shadow could be taken for."""
    y, x = np.mgrid[:256, :256]
    shadow, card = np.hypot(y - 150, x - 150) < 50, (abs(y - 70) < 30) & (abs(x - 80) < 40)
    phase = np.exp(1j * np.angle(speckle((256, 256))))
    wall = propagate(np.where(shadow, 0.04, 0.8) * phase, -1.4e-3)
    field = propagate(np.where(card, phase, wall), -0.6e-3)
    return hologram(field + 0.2 * speckle((256, 256), 1)), np.where(shadow, 2e-3, np.nan)


def test_a_shadow_lost_in_noise_gets_its_walls_depth_but_little_confidence(
    shadowed_wall, monkeypatch
):
    source, truth = shadowed_wall
    result = learned_depth(source, PLANES)
    monkeypatch.setattr(estimate, "filled", lambda _filler, settled, *_: settled[:2])
    unfilled = error_in_planes(learned_depth(source, PLANES).depth, truth)
    assert error_in_planes(result.depth, truth) < unfilled / 2
    assert result.confidence[np.isfinite(truth)].mean() < 0.5
