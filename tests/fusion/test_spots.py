import numpy as np
import pytest
import torch
from safetensors.torch import load_file, save_file

from helpers import OPTICS, PLANES, error_in_planes, hologram, propagate
from holodepth.learned import WEIGHTS
from holodepth.learned.estimate import learned_depth
from holodepth.learned.spots import SQUARE, surroundings


def lit(truth):
    surface = np.exp(2j * np.pi * np.random.default_rng(0).random(truth.shape))
    layers = np.unique(truth[np.isfinite(truth)])
    return hologram(sum(propagate(surface * (truth == z), -z) for z in layers))


def crossing_wires():
    truth, along = np.full((96, 96), np.nan), np.arange(12, 84)
    for start in (24, 44, 64):
        truth[start + along // 8, along] = np.linspace(0.4e-3, 1e-3, len(along)).round(5)
        truth[along, start + along // 6] = np.linspace(2.1e-3, 1.5e-3, len(along)).round(5)
    return truth


def test_crossing_wires_are_found_within_a_depth_of_focus():
    truth = crossing_wires()
    assert np.nanmean(abs(learned_depth(lit(truth), PLANES).depth - truth)) < OPTICS.depth_of_focus


def test_a_slope_sampled_on_a_lattice_is_found_within_a_plane():
    truth = np.full((96, 96), np.nan)
    truth[18:78:3, 18:78:3] = np.linspace(0.9e-3, 1.5e-3, 20)
    assert error_in_planes(learned_depth(lit(truth), PLANES).depth, truth) < 0.5


@pytest.mark.parametrize("shape", [(1, 1), (7, 30), (100, 81)])
def test_the_surroundings_of_an_even_image_are_even_up_to_its_edges(shape):
    around = surroundings(torch.full((4, *shape), 3.0), torch.full((3, *shape), 0.5))
    assert around.shape[2:] == tuple(-(-size // SQUARE) for size in shape)
    expected = torch.tensor([0.5, 4.0**-4, 9, 0.25])[:, None, None].expand_as(around)
    torch.testing.assert_close(around, expected, rtol=2e-3, atol=0)


def test_an_earlier_spotter_opens_and_ignores_the_surroundings(tmp_path, monkeypatch):
    stored, source = load_file(WEIGHTS), lit(crossing_wires())
    stored["spotter.0.weight"] = stored["spotter.0.weight"][:, :24].contiguous()
    save_file(stored, earlier := tmp_path / "earlier")
    found = learned_depth(source, PLANES, weights=earlier).depth
    assert not np.array_equal(found, learned_depth(source, PLANES).depth)
    monkeypatch.setattr("holodepth.learned.spots.surroundings", lambda *x: 2 * surroundings(*x))
    assert np.array_equal(found, learned_depth(source, PLANES, weights=earlier).depth)
