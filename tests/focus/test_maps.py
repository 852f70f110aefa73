import json
import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import plain_focus
from helpers import BACK_ENDS, PLANES, Held, hologram, shared, speckle, two_cards, whole
from holodepth import limits
from holodepth.errors import InputError
from holodepth.focus import PAPER_MEASURES, PAPER_PATCHES, scan_cpu
from holodepth.focus.bands import AMPLITUDE
from holodepth.focus.maps import focus_maps
from holodepth.focus.measures import MEASURES, focus_measure
from holodepth.fusion.median import median
from holodepth.optics import Planes
from holodepth.volume.reconstruction import Reconstruction

pytestmark = pytest.mark.filterwarnings("ignore:Level value")


def assert_like_float64(volume, placed, measures, patches, share=0.998):
    found = focus_maps(Held(placed(volume)), measures, patches)
    for patch in patches:
        expected = plain_focus.maps(volume, patch)
        for measure in measures:
            assert np.mean(found[measure, patch] == expected[measure]) >= share, (measure, patch)


@BACK_ENDS
def test_the_48_maps_and_auto_switch_match_float64(placed):
    volume = whole(Reconstruction(hologram(two_cards((53, 70))[0]), Planes(0, 2e-3, 19)))
    assert_like_float64(volume, placed, PAPER_MEASURES, PAPER_PATCHES)


@BACK_ENDS
def test_every_measure_matches_float64(placed):
    measures = list(plain_focus.scores(abs(speckle((9, 9))), 3))
    assert len(measures) >= 16
    assert set(measures) >= {
        name for name, one in MEASURES.items() if one.formula.__module__.startswith("holodepth")
    }
    assert_like_float64(abs(speckle((7, 37, 45))), placed, measures, [3, 7])


@BACK_ENDS
@pytest.mark.parametrize("patches", [[3], [5, 7, 9], [11, 19, 37], [127, 129]])
def test_any_patches_match_float64(placed, patches):
    assert_like_float64(abs(speckle((18, 140, 150))), placed, ["GLVN"], patches, 0.995)


@given(rows=st.integers(20, 150), columns=st.integers(8, 150), planes=st.integers(3, 20))
def test_any_shape_matches_float64(rows, columns, planes):
    assert_like_float64(
        abs(speckle((planes, rows, columns))), np.asarray, ["WAVR", "LAPV"], [5], 0.995
    )


@BACK_ENDS
def test_a_bright_region_leaves_no_error_in_a_dark_one(placed):
    volume = abs(speckle((10, 150, 150))) * 1e-4
    volume[:, :40, :40] *= 1e7
    assert_like_float64(volume, placed, ["GLVN", "LAPV", "WAVV"], [5, 33])


@BACK_ENDS
def test_near_ties_are_told_apart(placed):
    plane = abs(speckle((40, 40)))
    volume = np.array([plane * (1 + 2e-5 * gain) for gain in (1, 3, 0, 2)], np.float32)
    for lowest, highest, _ in focus_maps(
        Held(placed(volume)), ["LAPV", "WAVV", "GLVN"], [9, 13]
    ).values():
        assert (lowest == 2).all()
        assert (highest == 1).all()


@BACK_ENDS
def test_perfect_darkness_ties_at_the_first_plane(placed):
    found = focus_maps(Held(placed(np.zeros((20, 16, 16), np.float32))))
    assert not any(maps.any() for maps in found.values())


@pytest.mark.parametrize("scale", [2.0**-70, 2.0**70])
def test_the_holograms_scale_does_not_matter(scale):
    field = two_cards()[0]
    plain, scaled = (focus_maps(Reconstruction(hologram(field * k), PLANES)) for k in (1, scale))
    assert all(np.array_equal(plain[key], scaled[key]) for key in plain)


def test_slabs_tiles_and_turns_change_nothing(monkeypatch):
    volume = Held(abs(speckle((5, 210, 190))))
    expected = focus_maps(volume)
    monkeypatch.setattr(scan_cpu, "SLAB_PIXELS", 15_000)
    monkeypatch.setattr(scan_cpu, "TILE_ROWS", 30)
    monkeypatch.setattr(scan_cpu, "TILE_COLUMNS", 70)
    monkeypatch.setattr(limits, "SCAN_BUDGET", 5_000_000)
    found = focus_maps(volume)
    assert all(np.array_equal(found[key], expected[key]) for key in expected)


def test_memory_does_not_grow_with_the_planes():
    def peak(count):
        tracemalloc.start()
        focus_maps(
            Reconstruction(hologram(speckle((128, 128))), Planes(0, count * 5e-5, count), False)
        )
        return tracemalloc.get_traced_memory()[1], tracemalloc.stop()

    peak(2)  # compiles
    assert peak(1280)[0] < 1.1 * peak(128)[0]


@BACK_ENDS
def test_plane_numbers_above_255_survive(placed):
    volume = np.ones((300, 16, 16), np.float32)
    volume[280] += abs(speckle((16, 16)))
    assert (focus_maps(Held(placed(volume)), ["GLVN"], [5])["GLVN", 5][1:] == 280).all()


@pytest.mark.parametrize(
    ("measure", "patch", "named"), [("NOPE", 5, "NOPE"), ("GLVN", 8, "patch 8")]
)
def test_unknown_measures_and_even_patches_are_refused(measure, patch, named):
    with pytest.raises(InputError, match=named):
        focus_maps(Held(np.ones((2, 8, 8), np.float32)), [measure], [patch])


@pytest.mark.parametrize(
    "formula",
    [
        lambda band, mean: mean((band(AMPLITUDE) - mean(band(AMPLITUDE))) ** 2),
        lambda band, mean: mean(band(AMPLITUDE)) - band(AMPLITUDE),
    ],
)
def test_a_formula_that_the_scan_would_get_wrong_is_refused(formula):
    with pytest.raises(ValueError, match="inside exactly one mean"):
        focus_measure(formula)


@pytest.mark.parametrize("name", ["cones", "dining"])
def test_errors_on_another_simulators_holograms_match_its_baselines(name):
    stored = np.load(shared(f"simulated/{name}.npz"))
    baselines = json.loads(shared("simulated/baselines.json").read_text())[name]
    planes = Planes(float(stored["z_min"]), float(stored["z_max"]), int(stored["planes"]))
    truth = planes.index(stored["depth"])
    found = focus_maps(Reconstruction(hologram(stored["field"]), planes, padding=False))
    errors = {
        f"{measure}-{patch}": np.nanmean(abs(maps[2] - truth))
        for (measure, patch), maps in found.items()
    }
    assert errors == pytest.approx(baselines["auto_switch"], rel=0.01)
    fused = median([one for maps in found.values() for one in maps[:2]])
    assert np.nanmean(abs(fused - truth)) == pytest.approx(baselines["median"], rel=0.01)
