import functools

import numpy as np
import pytest

from helpers import BACK_ENDS, OPTICS, PITCH, WAVELENGTH, hologram, propagate, speckle
from holodepth.hologram.resample import resampled
from holodepth.learned.coarse import coarsened
from holodepth.learned.estimate import learned_depth
from holodepth.optics import Hologram, Optics, Planes

SHAPE = (384, 450)
LIMITING = SHAPE[0] * OPTICS.depth_of_focus  # the distance from which the aperture limits detail
FAR = Planes(6 * LIMITING, 14 * LIMITING, 100)
DISCS = {(120, 130): 20, (260, 320): 75}  # places and planes


@functools.cache
def inline_discs():
    y, x = np.indices((1536, 1536)) - 512
    field = np.ones(y.shape, complex)
    for (row, column), plane in DISCS.items():
        z = FAR.distance(plane)
        field -= propagate(np.hypot(y - row, x - column) < 9, -z) * np.exp(
            2j * np.pi * z / WAVELENGTH
        )
    noise = np.random.default_rng(0).normal(0, 0.02, SHAPE)
    return abs(field[512:896, 512:962]) + noise


@BACK_ENDS
def test_very_far_discs_come_back_at_full_size_and_in_place(placed):
    colours = 3 if placed is np.asarray else 1
    field = np.repeat(5 * hologram(inline_discs()).field, colours, 0)
    optics = Optics((WAVELENGTH,) * colours, (PITCH, PITCH))
    result = learned_depth(Hologram(placed(field), optics), FAR)
    image = np.atleast_3d(result.all_in_focus)
    assert (result.depth.shape, result.confidence.shape, image.shape) == (
        SHAPE,
        SHAPE,
        (*SHAPE, colours),
    )
    assert np.median(image) == pytest.approx(5, rel=0.02)
    for (y, x), plane in DISCS.items():
        assert FAR.index(result.depth[y, x]) == pytest.approx(plane, abs=3)
        shadow = np.nonzero(image[y - 20 : y + 21, x - 20 : x + 21, 0] < 3)
        assert np.mean(shadow, 1) == pytest.approx([20, 20], abs=1)


def test_pixels_grow_only_if_all_of_the_range_is_far():
    source = hologram(inline_discs())
    assert coarsened(source, FAR).optics.pitch == pytest.approx((2.5 * PITCH,) * 2, rel=0.02)
    assert coarsened(source, Planes(LIMITING, 19 * LIMITING, 100)) is source
    assert coarsened(source, Planes(3 * LIMITING, 4 * LIMITING, 100)) is source


@pytest.mark.parametrize("padding", [True, False])
@pytest.mark.parametrize(
    ("smooth", "band", "factor"),
    [(True, 0.2, 3.25), (True, 2, 1), (False, 0.1, 2.5), (False, 0.2, 1)],
)
def test_pixels_grow_if_the_spectrum_is_narrow(smooth, band, factor, padding):
    field = np.pad(np.ones((90, 120)), 150) if smooth else speckle(SHAPE)
    radius = 2 * np.hypot(*np.ix_(*map(np.fft.fftfreq, field.shape)))
    source = hologram(np.fft.ifft2(np.fft.fft2(field) * (radius < band)))
    found = coarsened(source, Planes(1e-3, 9e-3, 100), padding)
    assert found.optics.pitch == pytest.approx((factor * PITCH,) * 2, rel=0.05)


def test_a_resampled_wave_is_the_same_wave_at_the_new_pixels():
    def wave(shape):
        y, x = np.indices(shape) / np.reshape(shape, (2, 1, 1))
        return 2 + np.cos(2 * np.pi * (3 * y - 7 * x) + 1)

    coarse = resampled(hologram(wave((40, 64))), (11, 15))
    np.testing.assert_allclose(coarse.field[0], wave((11, 15)), atol=1e-5)
    assert coarse.optics.pitch == pytest.approx((40 / 11 * PITCH, 64 / 15 * PITCH))
