"""The focus measures in float64, on PyWavelets and SciPy, sharing no code with the package."""

import numpy as np
import pywt
from scipy import ndimage


def _filtered(image, kernel):
    return ndimage.correlate(image, np.atleast_2d(np.array(kernel, float)), mode="nearest")


def _rebuilt(image, level, detail=None):
    coefficients = pywt.wavedec2(image, "db6", "symmetric", level)
    alone = [coefficients[0] * (detail is None)]
    alone += [
        tuple(band * (i == detail) for i, band in enumerate(bands)) for bands in coefficients[1:]
    ]
    return abs(pywt.waverec2(alone, "db6", "symmetric")[: image.shape[0], : image.shape[1]])


def scores(amplitude, patch):
    """Measure → its score at every pixel of one plane."""
    a = amplitude.astype(np.float64)

    def mean(image):
        return _filtered(_filtered(image, np.ones(patch)).T, np.ones(patch)).T / patch**2

    def variance(image):
        return mean(image**2) - mean(image) ** 2

    def both_axes(weights):
        return _filtered(a, weights), _filtered(a.T, weights).T

    h, v, d = (_rebuilt(a, 1, detail) for detail in range(3))
    laplacian = _filtered(a, [[1, 4, 1], [4, -20, 4], [1, 4, 1]]) / 6
    sobel = sum(ndimage.sobel(a, axis, mode="nearest") ** 2 for axis in (0, 1))
    neighbours = [_filtered(a, one.reshape(3, 3)) for one in np.eye(9)]
    steps = sum(one**2 for one in both_axes([0, -1, 1]))
    return {
        "LAPV": variance(laplacian),
        "WAVV": variance(h) + variance(v) + variance(d),
        "WAVR": mean(h**2 + v**2 + d**2)
        / mean(sum(_rebuilt(a, level) for level in (1, 2, 3)) ** 2),
        "GLVN": variance(a) / mean(a),
        "GLVA": variance(a),
        "CONT": mean(sum(abs(one - a) for one in neighbours)),
        "TENG": mean(sobel),
        "TENV": variance(sobel),
        "TAMURA": (variance(a) ** 0.5 / mean(a)) ** 0.5,
        "TAMG": (variance(sobel**0.5) ** 0.5 / mean(sobel**0.5)) ** 0.5,
        "LAPE": mean(laplacian**2),
        "LAPM": mean(sum(map(abs, both_axes([-1, 2, -1])))),
        "BREN": mean(sum(one**2 for one in both_axes([-1, 0, 1]))),
        "GRAE": mean(steps),
        "SFRQ": mean(steps**0.5),
        "VOLA": mean(a * _filtered(a.T, [0, 0, 0, 1, -1]).T),
        "WAVS": mean(h + v + d),
    }


def maps(volume, patch):
    """Measure → its arg-min, arg-max and auto-switch maps."""
    by_plane = [scores(plane, patch) for plane in volume]
    found = {}
    for measure in by_plane[0]:
        curves = np.array([plane[measure] for plane in by_plane])
        peaked = curves.max(0) - curves.mean(0) > curves.mean(0) - curves.min(0)
        lowest, highest = curves.argmin(0), curves.argmax(0)
        found[measure] = np.array([lowest, highest, np.where(peaked, highest, lowest)])
    return found
