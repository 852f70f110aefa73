"""The distance at which a whole hologram is best in focus.

Edges are sparsest in focus, whether of amplitude or of phase: Tamura's coefficient of the
complex gradient peaks there. A thick phase object blurs that peak, but in focus it all but
vanishes from the amplitude, and such a dip takes precedence.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from scipy import ndimage

from holodepth.compute.threads import in_parallel
from holodepth.errors import InputError
from holodepth.hologram.resample import resampled
from holodepth.optics import MAX_DISTANCE, Hologram, Planes
from holodepth.propagation import Propagator
from holodepth.units import format_length

COARSE_SIDE = 300  # pixels, for the wide sweep
FARTHEST = 32  # times the distance at which the aperture begins to limit the detail
RELATIVE_STEP = 0.04
MIN_SAMPLES = 40
DIP = 0.85  # of the amplitude's gradient on either side, for a phase object
FAINT_PEAK = 0.1  # of the strongest peak anywhere
SPARSITY, SMOOTHNESS = range(2)


def _reduced(hologram: Hologram) -> Hologram:
    """The middle channel, with its spectrum cut to about COARSE_SIDE² frequencies."""
    channel, optics = len(hologram.field) // 2, hologram.optics
    factor = max(np.prod(hologram.shape) ** 0.5 / COARSE_SIDE, 1)
    shape = tuple(min(max(round(size / factor), 8), size) for size in hologram.shape)
    optics = replace(optics, wavelengths=(optics.wavelengths[channel],))
    return resampled(Hologram(hologram.field[channel][None] / hologram.rms, optics), shape)


def _gradient(image: np.ndarray) -> np.ndarray:
    rim = min(image.shape) // 40  # the window's own edge diffracts
    inner = image[rim : len(image) - rim, rim : image.shape[1] - rim]
    return np.sqrt(
        abs(inner[1:, 1:] - inner[:-1, 1:]) ** 2 + abs(inner[1:, 1:] - inner[1:, :-1]) ** 2
    )


def _scorer(hologram: Hologram, farthest: float) -> Callable[[np.ndarray], np.ndarray]:
    """Distances → their SPARSITY and SMOOTHNESS, both highest in focus."""
    channel = len(hologram.field) // 2
    propagator = Propagator(
        hologram.field[channel] / hologram.rms, hologram.optics, channel, farthest
    )

    def score(distance: float) -> tuple[float, float]:
        field = propagator.field_at(distance)
        edges, amplitude = _gradient(field), abs(field)
        return edges.std() / (edges.mean() + 1e-20), amplitude.mean() / (
            _gradient(amplitude).mean() + 1e-20
        )

    at_once = max(20_000_000 // int(np.prod(propagator.shape)), 1)
    return lambda distances: np.array(in_parallel(score, distances.tolist(), at_once)).T


def _grid(low: float, high: float, depth_of_focus: float) -> np.ndarray:
    """Even steps near the hologram, growing with distance as the depth of focus does."""
    scale = depth_of_focus / RELATIVE_STEP
    first, last = np.arcsinh(low / scale), np.arcsinh(high / scale)
    return scale * np.sinh(
        np.linspace(first, last, max(int((last - first) / RELATIVE_STEP), MIN_SAMPLES))
    )


def _rise(curve: np.ndarray, at: int) -> float:
    """The higher of the valleys on either side of a peak."""
    return float(max(curve[: at + 1].min(), curve[at:].min()))


def _pick(distances: np.ndarray, scores: np.ndarray, reach: float, twin: bool) -> tuple[int, int]:
    """Which sample is best, and by which score."""
    sparsity = scores[SPARSITY].copy()
    if twin and abs(distances).min() < 0.05 * reach:
        # At zero an inline hologram and its twin coincide, in a peak that is no focus.
        outwards = np.argsort(abs(distances))
        valley = int(np.argmax(np.diff(sparsity[outwards]) > 0))
        sparsity[outwards[:valley]] = sparsity[outwards[valley]]
    best = int(np.argmax(2 * sparsity - ndimage.median_filter(sparsity, 21, mode="nearest")))
    close = np.flatnonzero(abs(distances - distances[best]) <= reach)
    smoothness = scores[SMOOTHNESS, close]
    smoothest = int(smoothness.argmax())
    if not twin and _rise(smoothness, smoothest) < DIP * smoothness[smoothest]:
        return int(close[smoothest]), SMOOTHNESS
    return best, SPARSITY


def _narrow(
    score: Callable[[np.ndarray], np.ndarray], which: int, low: float, high: float
) -> float:
    for _ in range(2):
        distances = np.linspace(low, high, 9)
        best = int(score(distances)[which].argmax())
        low, high = distances[max(best - 1, 0)], distances[min(best + 1, 8)]
    return float(distances[best])


def best_distance(
    hologram: Hologram, within: Planes | None = None, twin: bool = False, refine: bool = True
) -> float:
    """`twin` says that the hologram is inline, and so focuses alike on both sides."""
    coarse = _reduced(hologram)
    blur = coarse.optics.depth_of_focus
    aperture = hologram.full_detail_within
    farthest = max(min(FARTHEST * aperture, MAX_DISTANCE / 2), within.farthest if within else 0)
    score = _scorer(coarse, farthest)
    behind = within is not None and within.z_min + within.z_max < 0
    distances = _grid(
        0 if twin and not behind else -farthest, 0 if twin and behind else farthest, blur
    )
    scores = score(distances)
    best, which = _pick(distances, scores, aperture / 2, twin)

    if within is not None and not within.z_min <= distances[best] <= within.z_max:
        elsewhere, strongest = distances[best], np.ptp(scores[SPARSITY])
        distances = _grid(within.z_min, within.z_max, blur)
        scores = score(distances)
        best, which = _pick(distances, scores, aperture / 2, twin)
        faint = scores[which, best] - _rise(scores[which], best) < FAINT_PEAK * strongest
        if faint and not within.z_min - 2 * blur <= elsewhere <= within.z_max + 2 * blur:
            raise RangeMissesError(within, elsewhere)

    low, high = distances[max(best - 1, 0)], distances[min(best + 1, len(distances) - 1)]
    found = _narrow(score, which, low, high)
    if refine and coarse.shape != hologram.shape:
        found = _narrow(_scorer(hologram, abs(found) + blur), which, found - blur, found + blur)
    return found if within is None else min(max(found, within.z_min), within.z_max)


class RangeMissesError(InputError):
    def __init__(self, given: Planes, focus: float) -> None:
        problem = (
            "has the wrong sign" if given.z_min <= -focus <= given.z_max else "misses the scene"
        )
        super().__init__(
            f"the range {format_length(given.z_min)} to {format_length(given.z_max)} {problem}: "
            f"the hologram focuses near {format_length(focus)}"
        )


def upright_sideband(hologram: Hologram, within: Planes | None) -> Hologram:
    """Of two off-axis sidebands, the one that focuses on the side of `within`, or else at +z."""
    side = 1 if within is None else within.z_min + within.z_max
    if best_distance(hologram, refine=False) * side >= 0:
        return hologram
    return replace(hologram, field=hologram.field.conj())
