"""What a user could assemble instead: PyHoloscope or nrefocus, with OpenCV and PyWavelets.

Each gets every ordinary advantage: one forward transform, single precision where it is offered,
bands and window means shared between measures, and running extremes.
"""

import multiprocessing
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from typing import Any

import cv2
import numpy as np
import pyholoscope
import pywt
import scipy.fft

with warnings.catch_warnings(action="ignore"):  # that it found no GPU
    import nrefocus

WAVELENGTH, PITCH = 532e-9, 6e-6
PATCHES = (5, 9, 13, 17, 21, 33)
LAPLACIAN = np.array([[1, 4, 1], [4, -20, 4], [1, 4, 1]], np.float32) / 6

Planes = Callable[[np.ndarray, np.ndarray, int], Iterator[np.ndarray]]


def pyholoscope_planes(
    field: np.ndarray, distances: np.ndarray, threads: int
) -> Iterator[np.ndarray]:
    with scipy.fft.set_workers(threads):
        spectrum = scipy.fft.fft2(field)
        for distance in distances:  # its z has the opposite sign
            kernel = pyholoscope.propagator(
                field.shape, WAVELENGTH, PITCH, -distance, precision="single", use_numba=True
            )
            yield np.abs(pyholoscope.refocus(spectrum, kernel, fourier_domain=True, cuda=False))


def nrefocus_planes(field: np.ndarray, distances: np.ndarray, threads: int) -> Iterator[np.ndarray]:
    import numexpr

    numexpr.set_num_threads(threads)
    refocus = nrefocus.RefocusPyFFTW(field, WAVELENGTH, PITCH, medium_index=1, padding=False)
    for distance in distances:
        yield np.abs(refocus.propagate(distance))


def _scores(plane: np.ndarray) -> Iterator[np.ndarray]:
    def rebuilt(levels: int, approximation: Any, *details: Any) -> np.ndarray:
        image = pywt.idwt2((approximation, details or (None,) * 3), "db6")
        return (
            rebuilt(levels - 1, image)
            if levels > 1
            else np.abs(image[: len(plane), : plane.shape[1]])
        )

    first, (across, down, diagonal) = pywt.dwt2(plane, "db6")
    second = pywt.dwt(pywt.dwt(first, "db6", axis=1)[0], "db6", axis=0)[0]
    third = pywt.dwt(pywt.dwt(second, "db6", axis=1)[0], "db6", axis=0)[0]
    h, v, d = (
        rebuilt(1, None, across, None, None),
        rebuilt(1, None, None, down, None),
        rebuilt(1, None, None, None, diagonal),
    )
    smooth = rebuilt(1, first) + rebuilt(2, second) + rebuilt(3, third)
    laplacian = cv2.filter2D(plane, -1, LAPLACIAN, borderType=cv2.BORDER_REPLICATE)
    terms = laplacian, laplacian**2, h, v, d, h * h + v * v + d * d, smooth**2, plane, plane**2
    for patch in PATCHES:
        means = [cv2.blur(term, (patch, patch), borderType=cv2.BORDER_REPLICATE) for term in terms]
        yield means[1] - means[0] ** 2
        yield means[5] - means[2] ** 2 - means[3] ** 2 - means[4] ** 2
        yield means[5] / means[6]
        yield means[8] / means[7] - means[7]


def _volume(
    planes: Planes, field: np.ndarray, distances: np.ndarray, _first: int, threads: int
) -> None:
    for _ in planes(field, distances, threads):
        pass


def _extremes(
    planes: Planes, field: np.ndarray, distances: np.ndarray, first: int, threads: int
) -> list[np.ndarray]:
    cv2.setNumThreads(threads)
    shape = (4 * len(PATCHES), *field.shape)
    lowest, highest, total = (np.full(shape, start, np.float32) for start in (np.inf, -np.inf, 0))
    arg_min, arg_max = np.zeros(shape, np.uint8), np.zeros(shape, np.uint8)
    for number, plane in enumerate(planes(field, distances, threads), first):
        label = np.full(field.shape, number, np.uint8)
        for i, score in enumerate(_scores(plane)):
            cv2.copyTo(label, cv2.compare(score, lowest[i], cv2.CMP_LT), arg_min[i])
            cv2.copyTo(label, cv2.compare(score, highest[i], cv2.CMP_GT), arg_max[i])
            cv2.min(score, lowest[i], lowest[i])
            cv2.max(score, highest[i], highest[i])
            cv2.add(score, total[i], total[i])
    return [lowest, highest, total, arg_min, arg_max]


def _spread(
    work: Any, planes: Planes, field: np.ndarray, distances: np.ndarray, cores: int, split: bool
) -> list[Any]:
    """With the libraries' own threads or, if `split`, a process for each share of the planes."""
    if not split:
        return [work(planes, field, distances, 0, cores)]
    with ProcessPoolExecutor(cores, multiprocessing.get_context("fork")) as pool:
        shares = np.array_split(np.arange(len(distances)), cores)
        futures = [
            pool.submit(work, planes, field, distances[share], share[0], 1) for share in shares
        ]
        return [future.result() for future in futures]


def volume(
    planes: Planes, field: np.ndarray, distances: np.ndarray, cores: int, split: bool
) -> None:
    _spread(_volume, planes, field, distances, cores, split)


def auto_switch_maps(
    field: np.ndarray, distances: np.ndarray, cores: int, split: bool
) -> np.ndarray:
    """Patch by patch, LAPV, WAVV, WAVR and GLVN."""
    (lowest, highest, total, arg_min, arg_max), *others = _spread(
        _extremes, pyholoscope_planes, field, distances, cores, split
    )
    for low, high, more, at_low, at_high in others:
        arg_min, arg_max = (
            np.where(low < lowest, at_low, arg_min),
            np.where(high > highest, at_high, arg_max),
        )
        lowest, highest, total = np.minimum(low, lowest), np.maximum(high, highest), total + more
    return np.where(lowest + highest > total * (2 / len(distances)), arg_max, arg_min)
