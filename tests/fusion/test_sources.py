import numpy as np
import pytest

from helpers import (
    BACK_ENDS,
    OPTICS,
    PLANES,
    hologram,
    propagate,
    speckle,
    two_cards,
)
from holodepth.learned import sources
from holodepth.learned.estimate import learned_depth
from holodepth.learned.pursuit import CAUTION, DEPTH, FINE, response
from holodepth.optics import Hologram, Optics, Planes


def wires(wavelength=OPTICS.wavelengths[0], side=1):
    """Three that cross, with a random phase. Their depths step between planes."""
    truth, along = np.full((128, 144), np.nan), np.arange(20, 108)
    for rows, columns, ends in (
        (30 + along // 3, along, (0.5e-3, 1.1e-3)),
        (along, 60 + along // 5, (2.1e-3, 1.3e-3)),
        (along, 130 - along, (0.8e-3, 1.9e-3)),
    ):
        truth[rows, columns] = side * np.repeat(np.linspace(*ends, 11), 8)
    surface, layers = np.exp(1j * np.angle(speckle(truth.shape))), np.unique(truth)[:-1]
    return sum(propagate(surface * (truth == z), -z, wavelength) for z in layers), truth


@pytest.fixture
def with_and_without(monkeypatch):
    """Errors in planes at the pixels of a scene, with the fit and with the networks alone."""

    def errors(source, planes, truth):
        fitted = learned_depth(source, planes).depth
        monkeypatch.setattr(sources, "ROUNDS", (0, 0))
        both = np.stack([fitted, learned_depth(source, planes).depth])
        return abs(both - truth)[:, np.isfinite(truth)] / planes.step

    return errors


@BACK_ENDS
def test_the_fit_places_wires_far_better_than_the_networks_alone(placed, with_and_without):
    field, truth = wires()
    source = Hologram(placed(field.astype(np.complex64))[None], OPTICS)
    fitted, alone = with_and_without(source, PLANES, truth)
    assert fitted.mean() < 0.6 * alone.mean()
    assert np.median(fitted) < np.median(alone) / 3


def test_it_settles_on_steep_wires_in_a_deep_range(with_and_without):
    rng, planes = np.random.default_rng(0), Planes(1e-3, 21e-3, 256)
    truth, along = np.full((256, 256), np.nan), np.linspace(0, 1, 256)
    for start, end in rng.uniform([0, 0, 0], [255, 255, 60], (8, 2, 3)):
        y, x, layer = np.rint(start + np.outer(along, end - start)).astype(int).T
        truth[y, x] = planes.distance(2 + 4.1 * layer)
    surface = np.exp(1j * np.angle(speckle(truth.shape)))
    field = sum(propagate(surface * (truth == z), -z) for z in np.unique(truth)[:-1])
    fitted, alone = with_and_without(hologram(field), planes, truth)
    assert np.median(fitted) < np.median(alone) / 2


def test_it_fits_the_brightest_colour_at_any_scale_and_negative_distances(with_and_without):
    levels = {640e-9: 0, 532e-9: 3e8, 470e-9: 1e8}
    fields = np.stack([level * wires(colour, -1)[0] for colour, level in levels.items()])
    source = Hologram(fields.astype(np.complex64), Optics(tuple(levels), OPTICS.pitch))
    behind = Planes(-PLANES.z_max, -PLANES.z_min, PLANES.count)
    fitted, alone = with_and_without(source, behind, wires(side=-1)[1])
    assert np.median(fitted) < np.median(alone) / 2


@pytest.mark.parametrize("field", [two_cards()[0], speckle((128, 128))], ids=["cards", "noise"])
def test_surfaces_and_noise_are_not_fitted(field, monkeypatch):
    monkeypatch.setattr(sources, "_rounds", lambda *_: pytest.fail("fitted"))
    learned_depth(hologram(field), PLANES)


def test_the_response_is_a_propagated_point_that_fades():
    point, (wavelength,), step = np.zeros((64, 64)), OPTICS.wavelengths, 50e-6
    point[32, 32], planes = 1, 2 + 5 / FINE
    found = response(wavelength, OPTICS.pitch, step, carrier=0)[:2, :2, 5, DEPTH + 2]
    found[0, 0] /= CAUTION
    share = found / propagate(point, planes * step)[32:34, 32:34]
    np.testing.assert_allclose(np.angle(share), 0, atol=0.01)
    assert 0.85 < abs(share).min() < abs(share).max() < 1
