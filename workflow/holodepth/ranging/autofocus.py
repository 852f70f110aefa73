"""The distance at which a whole hologram is best in focus.

Edges are sparsest in focus, whether of amplitude or of phase. A thick phase object blurs that peak,
but in focus it all but vanishes from the amplitude, and such a dip takes precedence.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy import ndimage
from scipy.fft import next_fast_len

from holodepth.errors import InputError
from holodepth.hologram.resample import resampled
from holodepth.optics import MAX_DISTANCE, Hologram, Planes
from holodepth.ranging.sharpness import Curve, edges_of, middle_channel, smoothness, sparsity
from holodepth.units import format_length

COARSE_SIDE = 300  # pixels, for the wide sweep
FARTHEST = 32  # times the distance at which the aperture begins to limit the detail
RELATIVE_STEP = 0.04
MIN_SAMPLES = 40
NARROW, NARROWNESS = 11, 2  # samples, and the further weight of a peak within so few
DIP = 0.6  # of the power of the amplitude's gradient
CLEAR = 12  # over the root of the pixels: noise alone reaches 10
FAINT_PEAK = 0.1  # of the strongest peak anywhere


class Focus(NamedTuple):
    distance: float
    clear: bool  # or else noise could have given it


def _reduced(hologram: Hologram) -> Hologram:
    """With its spectrum cut to about COARSE_SIDE² frequencies."""
    factor = max(np.prod(hologram.shape) ** 0.5 / COARSE_SIDE, 1)
    sizes = (min(next_fast_len(max(round(size / factor), 8)), size) for size in hologram.shape)
    return resampled(hologram, tuple(sizes))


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


def _peak(distances: np.ndarray, scores: np.ndarray, reach: float, twin: bool) -> int:
    """A narrow one counts for more: a bead also gathers light, like a lens, but less sharply."""
    scores = scores.copy()
    if twin and abs(distances).min() < 0.05 * reach:
        # At zero an inline hologram and its twin coincide, in a peak that is no focus.
        outwards = np.argsort(abs(distances))
        valley = int(np.argmax(np.diff(scores[outwards]) > 0))
        scores[outwards[:valley]] = scores[outwards[valley]]
    around = ndimage.median_filter(scores, NARROW, mode="nearest")
    return int(np.argmax(scores + NARROWNESS * (scores - around)))


def _is_phase_object(smooth: np.ndarray, at_peak: float) -> bool:
    """Where its edges are sparsest, it shows in the amplitude far less than nearby."""
    return bool(smooth.min() < DIP * at_peak and 0 < smooth.argmax() < len(smooth) - 1)


def _narrow(curve: Curve, low: float, high: float) -> float:
    for _ in range(2):
        distances = np.linspace(low, high, 9)
        best = int(curve(distances).argmax())
        low, high = distances[max(best - 1, 0)], distances[min(best + 1, 8)]
    return float(distances[best])


def _sweep(reach: float, blur: float, within: Planes | None, twin: bool) -> np.ndarray:
    """Every distance at which there might be a focus. With a twin, one side is enough."""
    farthest = max(min(2 * FARTHEST * reach, MAX_DISTANCE / 2), within.farthest if within else 0)
    behind = within is not None and within.middle < 0
    return _grid(0 if twin and not behind else -farthest, 0 if twin and behind else farthest, blur)


def best_focus(
    hologram: Hologram, within: Planes | None = None, twin: bool = False, refine: bool = True
) -> Focus:
    """`twin` says that the hologram is inline, and so focuses alike on both sides."""
    hologram = middle_channel(hologram)
    edges, reach = edges_of(hologram, twin), hologram.full_detail_within / 2
    coarse = _reduced(edges)
    blur, curve = coarse.optics.depth_of_focus, sparsity(coarse)
    distances = _sweep(reach, blur, within, twin)
    scores = curve(distances)
    best = _peak(distances, scores, reach, twin)
    clear = bool(scores[best] - np.median(scores) > CLEAR / coarse.field.size**0.5)

    if within is not None and not within.z_min <= distances[best] <= within.z_max:
        elsewhere, strongest = distances[best], np.ptp(scores)
        distances = _grid(within.z_min, within.z_max, blur)
        scores = curve(distances)
        best = _peak(distances, scores, reach, twin)
        faint = scores[best] - _rise(scores, best) < FAINT_PEAK * strongest
        if clear and faint and not within.z_min - 2 * blur <= elsewhere <= within.z_max + 2 * blur:
            raise RangeMissesError(within, elsewhere)

    measure, seen = sparsity, edges
    if not twin:
        (close,) = np.nonzero(abs(distances - distances[best]) <= reach)
        smooth_at = smoothness(_reduced(hologram))
        smooth = smooth_at(distances[close])
        if _is_phase_object(smooth, smooth[best - close[0]]):
            measure, seen, curve, best = smoothness, hologram, smooth_at, close[smooth.argmax()]
            clear = True
    found = _narrow(curve, *distances[np.clip([best - 1, best + 1], 0, len(distances) - 1)])
    if refine and coarse.shape != hologram.shape:
        found = _narrow(measure(seen), found - blur, found + blur)
    return Focus(min(max(found, within.z_min), within.z_max) if within else found, clear)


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
    if best_focus(hologram, refine=False).distance * side >= 0:
        return hologram
    return replace(hologram, field=hologram.field.conj())
