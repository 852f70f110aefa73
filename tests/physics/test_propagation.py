import os
from unittest import mock

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from holodepth import propagation
from holodepth.optics import Optics
from holodepth.propagation import Pixels, Propagator
from holodepth.propagation.compiled import CompiledSteps
from holodepth.propagation.fourier import RADICES, factors

SIDES = st.sampled_from([size for size in range(8, 300) if factors(size)])
# Visible light, with oblong pixels, with evanescent waves, and X-rays.
OPTICS = st.sampled_from(
    [
        Optics((532e-9,), (6e-6, 6e-6)),
        Optics((633e-9,), (3e-6, 8e-6)),
        Optics((633e-9,), (0.31e-6, 0.31e-6), 1.33),
        Optics((1e-10,), (5e-8, 5e-8)),
    ]
)


def noise(*shape):
    return np.random.default_rng(shape).standard_normal((*shape, 2), np.float32).view("c8")[..., 0]


def compiled(*arguments):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(propagation, "COMPILED_FROM", 0)
        propagator = Propagator(*arguments)
    assert isinstance(propagator._steps, CompiledSteps)
    return propagator


def exact(field, optics, distance):
    fy, fx = map(np.fft.fftfreq, field.shape, optics.pitch)
    squared = optics.wavelengths_in_medium[0] ** -2 - fy[:, None] ** 2 - fx**2
    transfer = np.exp(2j * np.pi * distance * np.sqrt(abs(squared))) * (squared > 0)
    return np.fft.ifft2(np.fft.fft2(field.astype(complex)) * transfer)


@settings(max_examples=40, deadline=None, derandomize=True)
@given(SIDES, SIDES, OPTICS, st.floats(-400, 400))
def test_the_kernels_refocus_as_float64_does(rows, columns, optics, depths_of_focus):
    field, distance = noise(rows, columns), depths_of_focus * optics.depth_of_focus
    with mock.patch.dict(os.environ, OMP_NUM_THREADS="2"):
        found = compiled(field, optics, 0, distance, False).field_at(distance)
    assert abs(found - exact(field, optics, distance)).max() < 4e-6


@pytest.mark.parametrize("radix", RADICES)
def test_each_radix_works_first_and_last(radix):
    field, optics = noise(radix * radix, 16 * radix), Optics((532e-9,), (6e-6, 6e-6))
    found = compiled(field, optics, 0, 0.01, False).field_at(0.01)
    assert abs(found - exact(field, optics, 0.01)).max() < 4e-6


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.integers(8, 150), st.integers(8, 150), OPTICS, st.floats(-400, 400), st.integers(1, 9))
def test_kernels_scipy_and_torch_agree_on_padding_and_added_light(
    rows, columns, optics, depths_of_focus, every
):
    field, distance = noise(rows, columns), depths_of_focus * optics.depth_of_focus
    chosen, rest = (np.arange(rows)[:, None] % every == 0) & (field.real > 0), (optics, 0, distance)
    some, results = Pixels.at(*np.nonzero(chosen)), []
    for propagator, light in (
        (compiled(field, *rest), field[chosen]),
        (Propagator(field, *rest), field[chosen]),
        (Propagator(torch.from_numpy(field), *rest), torch.from_numpy(field[chosen])),
    ):
        propagator.add(distance / 2, some, light)
        found = propagator.light_at(distance, some), propagator.field_at(0).flatten()
        results.append(np.concatenate(found))
    assert np.ptp(abs(np.array(results) - results[1]), axis=0).max() < 5e-6


def test_added_light_refocuses_to_itself():
    optics, light, rows = Optics((532e-9,), (6e-6, 6e-6)), noise(3, 90), np.array([0, 7, 63])
    propagator = compiled(np.zeros((64, 90), np.complex64), optics, 0, 0.004, False)
    for mask in (light.real > 0, light.real <= 0):  # the second must not see the first's leavings
        propagator.add(0.004, Pixels(rows, mask), light[mask])
    expected = np.zeros((64, 90), complex)
    expected[rows] = light
    assert abs(propagator.field_at(0.004) - expected).max() < 2e-6
    assert abs(propagator.light_at(0.004, Pixels(rows, mask)) - light[mask]).max() < 2e-6


def test_a_large_grid_with_a_prime_side_refocuses_too():
    field, optics = noise(509, 512), Optics((532e-9,), (6e-6, 6e-6))
    found = Propagator(field, optics, 0, 0.01, False).field_at(0.01)
    assert abs(found - exact(field, optics, 0.01)).max() < 1e-5
