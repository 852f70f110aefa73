"""The focus measures, named as in Pertuz, Puig and Garcia (2013), doi 10.1016/j.patcog.2012.11.011.

A formula gets `band`, which gives a filtered plane, and `mean`, which averages over the patch.
It uses only operators and `abs`, so the same lines run in the CPU kernel and on a GPU.
"""

import hashlib
import runpy
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from holodepth.errors import InputError
from holodepth.focus.bands import AMPLITUDE, Band, WaveletPart, separable

Value = Any  # a tensor, or a vector in the CPU kernel
Bands = Callable[[Band], Value]
Mean = Callable[[Value], Value]
Formula = Callable[[Bands, Mean], Value]

TINY = 1e-30  # makes 0 / 0 zero in perfect darkness


@dataclass(frozen=True, eq=False)
class Measure:
    name: str
    bands: tuple[Band, ...]
    means: int
    fingerprint: str  # in the repr, which names compiled kernels on disk
    formula: Formula = field(repr=False)

    def terms(self, band: Bands, placeholder: Value) -> list[Value]:
        """The images that the formula averages."""
        terms: list[Value] = []

        def record(term: Value) -> Value:
            terms.append(term)
            return placeholder

        self.formula(band, record)
        return terms

    def score(self, means: Iterable[Value], placeholder: Value) -> Value:
        """The formula's value, given the averages of its terms."""
        in_order = iter(means)
        return self.formula(lambda _: placeholder, lambda _: next(in_order))


MEASURES: dict[str, Measure] = {}


def focus_measure(formula: Formula) -> Formula:
    """Register a formula as a focus measure, under its name in capitals."""
    name, samples = formula.__name__.upper(), np.random.default_rng(0)
    bands: dict[Band, np.ndarray] = {}
    probe = Measure(name, (), 0, "", formula)
    unknown = np.full(16, np.nan)
    terms = probe.terms(lambda band: bands.setdefault(band, samples.uniform(0, 2, 16)), unknown)
    with np.errstate(invalid="ignore"):
        scores = probe.score([samples.lognormal(0, 2, 16) for _ in terms], unknown)
    if not terms or np.isnan(terms).any() or np.isnan(scores).all():
        raise ValueError(f"{name}: every band must be inside exactly one mean(...)")
    # What it computes on fixed samples changes even when a helper or a constant is edited.
    behaviour = np.array([*terms, scores]).tobytes() + formula.__code__.co_code
    fingerprint = hashlib.sha256(behaviour).hexdigest()
    MEASURES[name] = Measure(name, tuple(bands), len(terms), fingerprint, formula)
    return formula


def load_measures(path: Path) -> None:
    """Run a user's Python file, whose `@focus_measure` functions register themselves."""
    try:
        runpy.run_path(str(path))
    except Exception as error:
        raise InputError(f"{path}: {type(error).__name__}: {error}") from error


def find_measure(name: str) -> Measure:
    name = "TENG" if name.upper() == "TENENGRAD" else name
    if name.upper() not in MEASURES:
        raise InputError(f"measure {name!r} is not one of {', '.join(MEASURES)}")
    return MEASURES[name.upper()]


def _variance(image: Value, mean: Mean) -> Value:
    return mean(image**2) - mean(image) ** 2


def _tamura(image: Value, mean: Mean) -> Value:
    average = mean(image)
    return (abs(mean(image**2) - average**2) ** 0.5 / (average + TINY)) ** 0.5


def _laplacian(band: Bands) -> Value:
    """The kernel [1 4 1; 4 −20 4; 1 4 1] / 6."""
    return band(separable((1 / 6, 4 / 6, 1 / 6), (1, 4, 1))) - 6 * band(AMPLITUDE)


def _each_axis(band: Bands, weights: tuple[float, ...]) -> tuple[Value, Value]:
    return band(separable(down=weights)), band(separable(across=weights))


def _neighbour(band: Bands, dy: int, dx: int) -> Value:
    return band(separable(*([float(i == step) for i in (-1, 0, 1)] for step in (dy, dx))))


def _sobel_energy(band: Bands) -> Value:
    slope, smooth = (-1, 0, 1), (1, 2, 1)
    return band(separable(slope, smooth)) ** 2 + band(separable(smooth, slope)) ** 2


def _wavelet_details(band: Bands) -> tuple[Value, Value, Value]:
    """Horizontal, vertical and diagonal. Low is all less high, which saves a long filter."""
    low, high = WaveletPart(1), WaveletPart(1, detail=True)
    diagonal = band(Band(high, high))
    return band(Band(high, AMPLITUDE.across)) - diagonal, band(Band(low, high)), diagonal


@focus_measure
def lapv(band: Bands, mean: Mean) -> Value:
    """Variance of the Laplacian."""
    return _variance(_laplacian(band), mean)


@focus_measure
def wavv(band: Bands, mean: Mean) -> Value:
    """Summed variances of the wavelet details."""
    h, v, d = _wavelet_details(band)
    return mean(h**2 + v**2 + d**2) - mean(abs(h)) ** 2 - mean(abs(v)) ** 2 - mean(abs(d)) ** 2


@focus_measure
def wavr(band: Bands, mean: Mean) -> Value:
    """Energy of the wavelet details over that of the approximations."""
    h, v, d = _wavelet_details(band)
    a1 = abs(band(AMPLITUDE) - (h + v + d))
    a2, a3 = (abs(band(Band(WaveletPart(level), WaveletPart(level)))) for level in (2, 3))
    return mean(h**2 + v**2 + d**2) / (mean((a1 + a2 + a3) ** 2) + TINY)


@focus_measure
def glvn(band: Bands, mean: Mean) -> Value:
    """Variance of the amplitude over its mean."""
    amplitude = band(AMPLITUDE)
    average = mean(amplitude)
    return mean(amplitude**2) / (average + TINY) - average


@focus_measure
def glva(band: Bands, mean: Mean) -> Value:
    """Variance of the amplitude."""
    return _variance(band(AMPLITUDE), mean)


@focus_measure
def cont(band: Bands, mean: Mean) -> Value:
    """Summed absolute differences to the 8 neighbours."""
    steps = [(dy, dx) for dy in (-1, 0, 1) for dx in (-1, 0, 1) if dy or dx]
    return mean(sum(abs(_neighbour(band, *step) - band(AMPLITUDE)) for step in steps))


@focus_measure
def teng(band: Bands, mean: Mean) -> Value:
    """Tenengrad: energy of the Sobel gradient."""
    return mean(_sobel_energy(band))


@focus_measure
def tenv(band: Bands, mean: Mean) -> Value:
    """Variance of the Sobel gradient's energy."""
    return _variance(_sobel_energy(band), mean)


@focus_measure
def tamura(band: Bands, mean: Mean) -> Value:
    """Tamura's coefficient: the root of the amplitude's standard deviation over its mean."""
    return _tamura(band(AMPLITUDE), mean)


@focus_measure
def tamg(band: Bands, mean: Mean) -> Value:
    """Tamura's coefficient of the Sobel gradient's magnitude."""
    return _tamura(_sobel_energy(band) ** 0.5, mean)


@focus_measure
def lape(band: Bands, mean: Mean) -> Value:
    """Energy of the Laplacian."""
    return mean(_laplacian(band) ** 2)


@focus_measure
def lapm(band: Bands, mean: Mean) -> Value:
    """Modified Laplacian: the two second differences' magnitudes."""
    down, across = _each_axis(band, (-1, 2, -1))
    return mean(abs(down) + abs(across))


@focus_measure
def bren(band: Bands, mean: Mean) -> Value:
    """Brenner's gradient: squared differences two pixels apart, along both axes."""
    down, across = _each_axis(band, (-1, 0, 1))
    return mean(down**2 + across**2)


@focus_measure
def grae(band: Bands, mean: Mean) -> Value:
    """Energy of the differences to the next row and column."""
    down, across = _each_axis(band, (0, -1, 1))
    return mean(down**2 + across**2)


@focus_measure
def sfrq(band: Bands, mean: Mean) -> Value:
    """Spatial frequency: magnitude of the differences to the next row and column."""
    down, across = _each_axis(band, (0, -1, 1))
    return mean((down**2 + across**2) ** 0.5)


@focus_measure
def vola(band: Bands, mean: Mean) -> Value:
    """Vollath's correlation with the next row, less that with the row after."""
    return mean(band(AMPLITUDE) * band(separable(down=(0, 0, 0, 1, -1))))


@focus_measure
def wavs(band: Bands, mean: Mean) -> Value:
    """Summed magnitudes of the wavelet details."""
    return mean(sum(abs(detail) for detail in _wavelet_details(band)))
