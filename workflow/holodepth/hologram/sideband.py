"""Off-axis holograms: the field is one sideband of the image's spectrum."""

import numpy as np
import scipy.fft
from scipy import ndimage

GRID = 128  # the spectrum is searched in this many bins a side
NEAREST = 0.04  # cycles a pixel: closer to zero, a sideband cannot be told from the image
PROMINENCE = 12  # over the usual power at the same distance from zero


def _frequencies(shape: tuple[int, ...]) -> np.ndarray:
    """fy + j fx, in cycles a pixel."""
    return np.fft.fftfreq(shape[0])[:, None] + 1j * np.fft.fftfreq(shape[1])


def _offsets(frequencies: np.ndarray, centre: complex | np.ndarray) -> np.ndarray:
    difference = frequencies - centre
    return difference - np.round(difference)


def find_sideband(intensity: np.ndarray) -> tuple[complex, float]:
    """The carrier as fy + j fx, and its sideband's share of the image's fine structure."""
    rows, columns = intensity.shape
    window = np.outer(np.hanning(rows), np.hanning(columns))
    power = abs(scipy.fft.fft2((intensity - intensity.mean()) * window)) ** 2
    frequencies, grid = _frequencies(power.shape), min(GRID, rows, columns)
    y, x = (np.rint(np.fft.fftfreq(size) * grid).astype(int) % grid for size in power.shape)
    binned = np.bincount((y[:, None] * grid + x).ravel(), power.ravel()).reshape(grid, grid)
    binned = ndimage.gaussian_filter(binned, 1, mode="wrap")

    coarse = _frequencies(binned.shape)
    rings = np.rint(np.minimum(abs(coarse), 0.5) * grid).astype(int)
    usual = np.array([np.quantile(binned[rings == ring], 0.25) for ring in range(rings.max() + 1)])
    standing_out = (binned > PROMINENCE * usual[rings]) & (abs(coarse) > NEAREST)
    peaks = binned == ndimage.maximum_filter(binned, 5, mode="wrap")
    apart = abs(_offsets(coarse, -coarse)) > NEAREST  # from its twin, unlike a sensor's pattern
    strength = binned * standing_out * peaks * apart
    if not strength.any():
        return 0j, 0.0
    carrier = complex(coarse.flat[strength.argmax()])
    for _ in range(3):  # moves to a sharp carrier's peak, or to the middle of a diffuse band
        offsets = _offsets(frequencies, carrier)
        inside = abs(offsets) < _radius(carrier)
        if not power[inside].any():  # it has met its twin
            return 0j, 0.0
        carrier += np.average(offsets[inside], weights=power[inside] ** 2)
    return complex(carrier), float(
        2 * power[inside].sum() / power[abs(frequencies) > NEAREST / 2].sum()
    )


def _radius(carrier: complex) -> float:
    """The zero order is twice as wide as a sideband; and the twin may lie across the edge."""
    return min(abs(carrier) * 0.4, float(abs(_offsets(np.array(carrier), -carrier))) / 2)


def demodulate(intensity: np.ndarray, carrier: complex) -> np.ndarray:
    rows, columns = intensity.shape
    tilt = np.outer(
        *(
            np.exp(-2j * np.pi * f * np.arange(n))
            for f, n in ((carrier.real, rows), (carrier.imag, columns))
        )
    )
    spectrum = scipy.fft.fft2((intensity - intensity.mean()) * tilt)
    # A soft rim: a hard one would ring round every edge.
    rim = np.clip((1.1 - abs(_frequencies(intensity.shape)) / _radius(carrier)) / 0.3, 0, 1)
    return scipy.fft.ifft2(spectrum * np.sin(rim * np.pi / 2) ** 2)
