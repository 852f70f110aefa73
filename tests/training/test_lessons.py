import numpy as np
import pytest

from helpers import propagate
from holodepth.training import pool
from holodepth.training.holograms import make_example, reorient
from holodepth.training.scenes import shadows


def test_a_stock_keeps_making_holograms_and_forgets_the_oldest(monkeypatch):
    made = iter(range(10**6))
    monkeypatch.setattr(pool, "make_example", lambda *_: next(made))
    monkeypatch.setattr(pool, "reorient", lambda _, number: number)
    stock, rng = pool.Stock(()), np.random.default_rng(0)
    drawn = [stock(rng) for _ in range(8000)]
    count = next(made)
    assert 0.9 < count * pool.REUSE / len(drawn) < 1.1
    assert len(set(drawn)) > 0.9 * count
    assert min(drawn[-100:]) > count - pool.STOCKED - 100


def test_a_framed_scene_is_turned_but_never_shifted_across_its_frame():
    rng = np.random.default_rng(3)
    framed = make_example(rng, frozenset({"framed", "sparse"}))
    turns = [np.rot90(one, k) for one in (framed.depth, framed.depth.T) for k in range(4)]
    for _ in range(4):
        moved = reorient(rng, framed)
        assert any(np.array_equal(moved.depth, one, equal_nan=True) for one in turns)


def test_a_lattice_has_its_points_at_one_spacing():
    depth = make_example(np.random.default_rng(3), frozenset({"lattice"})).depth
    places = np.concatenate(np.nonzero(np.isfinite(depth)))
    assert 2 <= np.gcd.reduce(places) <= 8


def test_shadows_darken_parts_of_a_scene_and_brighten_none():
    factors = np.stack([shadows(np.random.default_rng(seed)) for seed in range(20)])
    assert 0.04 <= factors.min() < factors.max() <= 1
    assert 0.05 < np.mean(factors < 0.3) < 0.4


def test_cards_are_flat_and_a_rough_surface_is_speckled_in_focus():
    def contrast(*traits):
        example = make_example(np.random.default_rng(0), frozenset({"cards", *traits}))
        card = np.isfinite(example.depth)
        (distance,) = np.unique(example.depth[card])
        field, optics = example.hologram.field[0], example.hologram.optics
        amplitude = abs(propagate(field, distance, optics.wavelengths[0], optics.pitch))[card]
        return amplitude.std() / amplitude.mean()

    assert contrast() < 0.01
    assert contrast("rough") == pytest.approx(np.sqrt(4 / np.pi - 1), rel=0.05)  # Rayleigh's
