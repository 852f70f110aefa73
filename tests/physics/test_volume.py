import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from helpers import (
    BACK_ENDS,
    OPTICS,
    PITCH,
    TENSORS,
    WAVELENGTH,
    hologram,
    propagate,
    speckle,
    whole,
)
from holodepth.compute.arrays import to_numpy
from holodepth.optics import Hologram, Optics, Planes
from holodepth.propagation import Propagator
from holodepth.volume.interpolation import EXACT, nodes_and_weights
from holodepth.volume.reconstruction import Reconstruction
from holodepth.volume.sampling import amplitudes_at


def distances(planes):
    return planes.distance(np.arange(planes.count))


def test_planes_follow_the_papers_equation_2():
    planes = Planes(1.0, 3.0, 4)
    assert distances(planes).tolist() == [1.5, 2.0, 2.5, 3.0]
    assert planes.index(2.0) == 1


@given(
    shape=st.tuples(st.integers(8, 70), st.integers(8, 70)),
    count=st.integers(2, 150),
    z_min=st.floats(-5e-3, 5e-3),
    step=st.floats(1e-6, 2e-4),
    aspect=st.floats(0.6, 1.6),
)
def test_any_shape_and_sampling_matches_float64(shape, count, z_min, step, aspect):
    field, planes = speckle(shape), Planes(z_min, z_min + count * step, count)
    optics = Optics((WAVELENGTH,), (PITCH, PITCH * aspect))
    expected = [abs(propagate(field, z, pitch=optics.pitch)) for z in distances(planes)]
    found = whole(Reconstruction(hologram(field, optics), planes, padding=False))
    np.testing.assert_allclose(found, expected, atol=1e-5)


@pytest.mark.filterwarnings("ignore:Interface")
def test_agrees_with_nrefocus():
    import nrefocus

    field, planes = speckle((48, 61)), Planes(-2e-3, 12e-3, 5)
    peer = nrefocus.RefocusNumpy(
        field.astype(complex), WAVELENGTH, PITCH, medium_index=1, padding=False
    )
    expected = [abs(peer.propagate(z)) for z in distances(planes)]
    np.testing.assert_allclose(
        whole(Reconstruction(hologram(field), planes, False)), expected, atol=1e-5
    )


@pytest.mark.parametrize("index", [1.0, 1.33])
def test_a_gaussian_beam_spreads_as_theory_says(index):
    waist, planes = 4 * PITCH, Planes(0, 12e-3, 6)
    y, x = (np.mgrid[:161, :190] - np.array([80, 95])[:, None, None]) * PITCH
    beam = hologram(np.exp(-(x**2 + y**2) / waist**2), Optics((WAVELENGTH,), OPTICS.pitch, index))
    width = (
        waist
        * np.hypot(1, distances(planes) * WAVELENGTH / index / (np.pi * waist**2))[:, None, None]
    )
    expected = waist / width * np.exp(-(x**2 + y**2) / width**2)
    np.testing.assert_allclose(whole(Reconstruction(beam, planes)), expected, atol=2e-4)


@pytest.mark.parametrize("shape", [(65, 91), (64, 90), (91, 64)])
def test_a_converging_wave_focuses_on_its_own_pixel_at_positive_z(shape):
    """Pins the sign of z and the order of the axes, and catches a shift on odd sizes."""
    target, planes = (20, 37), Planes(0, 8e-3, 8)
    y, x = (np.indices(shape) - np.array(target)[:, None, None]) * PITCH
    wave = np.exp(-2j * np.pi * np.sqrt(x**2 + y**2 + 6e-3**2) / WAVELENGTH)
    volume = whole(Reconstruction(hologram(wave), planes))
    assert np.unravel_index(volume.argmax(), volume.shape) == (5, *target)


@pytest.mark.parametrize("padding", [False, True])
def test_evanescent_frequencies_are_dropped(padding):
    chequers = (-1.0) ** np.indices((32, 32)).sum(0) * np.outer(np.hanning(32), np.hanning(32))
    fine = Optics((647e-9,), (0.139e-6, 0.139e-6), 1.333)
    assert (
        whole(Reconstruction(hologram(chequers, fine), Planes(-2e-6, 2e-6, 4), padding)).max()
        < 1e-2
    )


@pytest.mark.parametrize("distance", [0.02, 0.05, 0.3])
def test_light_that_leaves_the_window_does_not_come_back(distance):
    y, x = np.mgrid[:96, :96] - 48
    beam = np.exp(-(x**2 + y**2) / 12**2 + 2j * np.pi * 0.35 * x)
    planes = Planes(0.99 * distance, distance, 2)
    assert whole(Reconstruction(hologram(beam), planes, padding=False)).max() > 0.1
    assert whole(Reconstruction(hologram(beam), planes)).max() < 2e-3


def test_long_distances_match_a_far_larger_grid():
    y, x = np.mgrid[:64, :80] - np.array([32, 40])[:, None, None]
    spot = np.exp(-(x**2 + y**2) / 1.5**2)
    expected = propagate(np.pad(spot, 400), 0.03)[400:-400, 400:-400]
    found = Propagator(spot.astype(np.complex64), OPTICS, 0, 0.03).field_at(0.03)
    assert abs(found - expected).max() < 0.06 * abs(expected).max()


def test_a_plane_wave_stays_plain_up_to_the_edges():
    np.testing.assert_allclose(
        whole(Reconstruction(hologram(np.ones((20, 30))), Planes(0, 0.1, 3))), 1, atol=1e-5
    )


@BACK_ENDS
def test_colour_is_the_rms_of_its_channels(placed):
    fields, planes = speckle((3, 20, 24)), Planes(0, 3e-3, 40)
    optics = Optics((640e-9, 532e-9, 473e-9), OPTICS.pitch)
    power = [
        [abs(propagate(one, z, w)) ** 2 for z in distances(planes)]
        for one, w in zip(fields, optics.wavelengths, strict=True)
    ]
    found = whole(Reconstruction(Hologram(placed(fields), optics), planes, False))
    np.testing.assert_allclose(found, np.mean(power, 0) ** 0.5, atol=1e-5)


@TENSORS
@pytest.mark.parametrize("z_max", [1e-3, 0.2])
def test_tensors_give_what_arrays_give(placed, z_max):
    field, planes = speckle((1, 33, 50)), Planes(0, z_max, 37)
    found = whole(Reconstruction(Hologram(placed(field), OPTICS), planes))
    np.testing.assert_allclose(
        found, whole(Reconstruction(Hologram(field, OPTICS), planes)), atol=1e-5
    )


def test_the_papers_geometry_needs_few_transforms():
    nodes, weights = nodes_and_weights(64, 0.5625)
    assert len(nodes) <= 24
    assert abs(weights).sum(1).max() < 10  # or rounding errors would grow


@BACK_ENDS
@pytest.mark.parametrize(
    ("z_max", "count"), [(0.3e-3, 40), (30e-3, 40), (12e-3, 256), (20e-3, 600)]
)
def test_each_pixel_is_read_at_its_own_plane(placed, z_max, count):
    field, planes = speckle((12, 17)), Planes(0, z_max, count)
    volume = Reconstruction(Hologram(placed(field[None]), OPTICS), planes, padding=False)
    index = np.random.default_rng(0).integers(1, count - 1, (2, 12, 17))
    exact = np.array([abs(propagate(field, distance)) for distance in distances(planes)])
    expected = [np.take_along_axis(exact, index + offset, 0) for offset in (-1, 0, 1)]
    (found,) = amplitudes_at(volume, index, reach=1)
    np.testing.assert_allclose(to_numpy(found) * volume.scale, expected, atol=2e-5)


@pytest.mark.parametrize("tolerance", [1e-3, 1e-5])
def test_a_wider_tolerance_holds_for_whole_planes_and_saves_transforms(tolerance):
    field, planes = speckle((48, 64)), Planes(0, 3e-3, 64)
    volume = Reconstruction(hologram(field), planes, False, tolerance)
    exact = np.array([abs(propagate(field, distance)) for distance in distances(planes)])
    assert abs(whole(volume) - exact).max() < 3 * tolerance * field.std()
    rough, fine = (nodes_and_weights(32, 0.5625, one)[0] for one in (tolerance, EXACT))
    assert len(rough) < len(fine)
