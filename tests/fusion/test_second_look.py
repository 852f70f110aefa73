import numpy as np
import torch

from helpers import BACK_ENDS, OPTICS, hologram, propagate, speckle, weights_without, whole
from holodepth.learned import evidence
from holodepth.learned.estimate import learned_depth
from holodepth.learned.peeling import Peeled, Surfaces
from holodepth.optics import Hologram, Planes

PLANES = Planes(0, 96 * 0.75 * OPTICS.depth_of_focus, 96)
NEAR, FAR = 11, 80  # planes


def wall_behind_bars(wall, seed=0):
    """Bright bars, 16 pixels wide and apart, before a wall of this amplitude."""
    bars = np.broadcast_to(np.arange(192) // 16 % 2 == 0, (192, 192))
    phase = np.exp(1j * np.angle(speckle((2, *bars.shape), seed)))
    behind = propagate(wall * phase[0] * ~bars, (NEAR - FAR) * PLANES.step)
    return propagate(np.where(bars, phase[1], behind), -PLANES.distance(NEAR)), bars


def peeled(field, bars, probability, placed=np.asarray):
    found = torch.zeros(2, 48, 48)
    found[0] = probability * torch.tensor(bars[::4, ::4])
    source, found = (
        Hologram(placed(hologram(field).field), OPTICS),
        torch.as_tensor(placed(found.numpy())),
    )
    volume = Peeled(source, PLANES, False, Surfaces(torch.full_like(found, NEAR), found))
    return whole(volume)


@BACK_ENDS
def test_an_occluder_is_seen_at_its_plane_and_its_light_is_gone_behind(placed):
    field, bars = wall_behind_bars(0)
    volume = peeled(field, bars, 0.95, placed)
    np.testing.assert_allclose(volume[NEAR], bars, atol=1e-4)
    assert np.mean(volume[FAR] ** 2) < 0.01 * np.mean(abs(field) ** 2)


def test_the_light_that_passed_between_occluders_is_kept():
    field, bars = wall_behind_bars(1)
    passed = np.mean(abs(field) ** 2) - bars.mean()
    assert 0.8 * passed < np.mean(peeled(field, bars, 0.95)[FAR] ** 2) < passed


def test_a_doubtful_surface_is_left_alone():
    field, bars = wall_behind_bars(0)
    expected = abs(propagate(field, PLANES.distance(FAR)))
    np.testing.assert_allclose(peeled(field, bars, 0.6)[FAR], expected, atol=1e-4)


def test_a_dim_wall_behind_bright_bars_takes_the_second_look(tmp_path):
    def error(weights):
        errors = []
        for seed in range(3):
            field, bars = wall_behind_bars(0.25, seed)
            depth = learned_depth(hologram(field), PLANES, False, weights).depth
            errors.append(abs(PLANES.index(depth) - FAR)[~bars].mean())
        return np.mean(errors)

    assert error(None) < error(weights_without("look", tmp_path)) / 2


def test_working_in_small_pieces_changes_nothing(monkeypatch):
    monkeypatch.setenv("ONEDNN_MAX_CPU_ISA", "AVX2")  # bfloat16 rounds differently in pieces
    source = hologram(wall_behind_bars(0.5)[0])
    at_once = learned_depth(source, PLANES).depth
    monkeypatch.setattr(evidence, "CACHED_VALUES", 1)
    assert (
        np.quantile(abs(learned_depth(source, PLANES).depth - at_once), 0.99) < 0.01 * PLANES.step
    )
