"""Off-axis holograms: the field is one sideband of the image's spectrum."""

import numpy as np
import scipy.fft
from scipy import ndimage

GRID = 128  # the spectrum is searched in this many bins a side
NEAREST = 0.04  # cycles a pixel: closer to zero, a sideband cannot be told from the image
LEAST_SHARE = 0.15  # of an image's fine structure, in one pair of sidebands
SLOW, LEAST_CONTRAST = 0.1, 0.2  # cycles a pixel, below which fringes need this contrast
PROMINENCE = 12  # over the usual power at the same distance from zero


def _frequencies(shape: tuple[int, ...]) -> np.ndarray:
    """fy + j fx, in cycles a pixel."""
    return np.fft.fftfreq(shape[0])[:, None] + 1j * np.fft.fftfreq(shape[1])


def _offsets(frequencies: np.ndarray, centre: complex | np.ndarray) -> np.ndarray:
    difference = frequencies - centre
    return difference - np.round(difference)


def _power(intensity: np.ndarray) -> np.ndarray:
    window = np.outer(*map(np.hanning, intensity.shape))
    return abs(scipy.fft.fft2((intensity - intensity.mean()) * window)) ** 2


def _sideband(power: np.ndarray) -> tuple[complex, float]:
    """The carrier, and its sideband's share of the image's fine structure."""
    frequencies, grid = _frequencies(power.shape), min(GRID, *power.shape)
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


def find_carrier(intensity: np.ndarray) -> complex:
    """As fy + j fx; zero if there is none."""
    return _sideband(_power(intensity))[0]


def looks_off_axis(intensity: np.ndarray) -> bool:
    """A straight fibre, or the faint fringes of a cover glass, also stand out in the spectrum."""
    carrier, share = _sideband(power := _power(intensity))
    faint = intensity.std() * (2 * share) ** 0.5 < LEAST_CONTRAST * intensity.mean()
    if share <= LEAST_SHARE or (faint and abs(carrier) < SLOW):
        return False
    places = _frequencies(power.shape) / carrier
    there, half_way = (power[abs(places - place) < 0.2].sum() for place in (1, 0.5))
    return bool(there > half_way)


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
