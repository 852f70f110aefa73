"""How far a depth map is from the truth, over every pixel whose true depth is known."""

import math

import numpy as np

from holodepth.optics import Planes

GROSS_PLANES = 3  # an error, or a step between neighbours, above this is gross
EDGE_REACH = 4  # pixels

COLUMNS = (
    *("method", "measure", "patch", "l1_planes", "l1_um", "median_planes", "share_over_3_planes"),
    *("l1_edge_planes", "l1_confident_planes"),
)


def near_edges(truth: np.ndarray) -> np.ndarray:
    """Pixels within EDGE_REACH of a gross step between two known depths, given in planes."""
    near = np.zeros(truth.shape, bool)
    for marks, depths in ((near, truth), (near.T, truth.T)):
        step = abs(np.diff(depths, axis=0)) > GROSS_PLANES
        marks[1:] |= step
        marks[:-1] |= step
    for marks in (near, near.T):
        for _ in range(EDGE_REACH - 1):
            marks[1:] |= marks[:-1]
            marks[:-1] |= marks[1:]
    return near


def occluded(truth: np.ndarray, spread: float) -> np.ndarray:
    """Pixels that a nearer surface hides from part of the hologram.

    `truth` is in planes from the hologram outwards, and light spreads `spread` pixels a plane.
    """
    from scipy.ndimage import minimum_filter

    shadow = np.nan_to_num(truth, nan=np.inf)  # where each pixel passes into another's shadow
    for _ in range(math.ceil((np.nanmax(truth) - np.nanmin(truth)) * spread)):
        shadow = np.minimum(shadow, minimum_filter(shadow, 3, mode="nearest") + 1 / spread)
    return truth > shadow + GROSS_PLANES


class Truth:
    def __init__(self, depth: np.ndarray, planes: Planes) -> None:
        index = planes.index(depth)
        self._known = np.isfinite(index)
        self._index, self._edges = index[self._known], near_edges(index)[self._known]
        self._step = planes.step

    def errors(self, index: np.ndarray, confidence: np.ndarray | None = None) -> dict[str, float]:
        error = abs(index[self._known] - self._index)
        mean = float(error.mean(dtype=np.float64))
        figures = {
            "l1_planes": mean,
            "l1_um": mean * self._step * 1e6,
            "median_planes": float(np.median(error)),
            "share_over_3_planes": float(np.mean(error > GROSS_PLANES)),
            "l1_edge_planes": float(error[self._edges].mean()) if self._edges.any() else np.nan,
        }
        if confidence is not None:
            doubtful = len(error) // 10
            trusted = np.argpartition(confidence[self._known], doubtful)[doubtful:]
            figures["l1_confident_planes"] = float(error[trusted].mean())
        return figures
