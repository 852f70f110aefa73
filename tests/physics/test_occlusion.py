import numpy as np

from holodepth.results.metrics import occluded


def test_a_shadow_is_as_wide_as_the_light_spreads_over_the_gap():
    truth = np.full((20, 100), 103.0)
    truth[:, :30], truth[:, 90:] = 20, np.nan
    hidden = occluded(truth, spread=0.25)
    # 83 planes apart, less the 3 that count as one surface, at a quarter of a pixel each.
    assert np.flatnonzero(hidden[10]).tolist() == list(range(30, 49))


def test_a_gentle_slope_hides_nothing():
    assert not occluded(np.tile(np.arange(100.0), (5, 1)), spread=0.35).any()
