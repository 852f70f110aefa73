"""Refocus each pixel to a plane of its own.

A pixel needs one weighted sum of the nodes, not one for every plane. So long runs cost nothing
more, and they take fewer transforms: at the paper's geometry, 62 for all 256 planes.
"""

import functools
from collections.abc import Iterator

import numpy as np

from holodepth.compute.arrays import Array, beside, is_tensor, namespace, to_numpy
from holodepth.compute.threads import in_parallel, spans
from holodepth.progress import tracked
from holodepth.volume.reconstruction import Reconstruction, Run

MAX_NODES = 72
NODES_AT_ONCE = 8
SUMS_IN_CACHE = 40_000


def _weights(run: Run, nodes: slice, count: int, reach: int) -> np.ndarray:
    """By offset, node and the pixel's plane."""
    weights = np.zeros((nodes.stop - nodes.start, count), np.complex64)
    weights[:, run.planes] = run.weights[:, nodes].T
    return np.stack([np.roll(weights, -offset, 1) for offset in range(-reach, reach + 1)])


def _add(sums: Array, centres: Array, fields: Array, weights: Array, rows: slice) -> None:
    xp = namespace(sums)
    planes = xp.asarray(centres[..., rows, :], dtype=xp.int64)
    for total, by_node in zip(sums[..., rows, :], weights, strict=True):
        for field, by_plane in zip(fields[:, rows], by_node, strict=False):
            term = by_plane.take(planes)
            term *= field
            total += term


def amplitudes_at(volume: Reconstruction, index: np.ndarray, reach: int = 0) -> Iterator[Array]:
    """Each channel's amplitude at plane `index` (..., rows, columns) and `reach` either side.

    The results gain a first axis of 2 × reach + 1, and are relative to `volume.scale`.
    """
    count, rows, columns = volume.shape
    room = volume.zeros((1, NODES_AT_ONCE, rows, 2 * columns))
    xp = namespace(room)
    fields = room.view(xp.complex64)[0]
    centres = beside(room, np.clip(np.rint(index), reach, count - 1 - reach).astype(np.int16))
    strips = spans(rows, rows if is_tensor(room) else max(SUMS_IN_CACHE * rows // index.size, 1))
    groups = [
        (run, nodes)
        for run in volume.runs(MAX_NODES)
        for nodes in spans(len(run.distances), NODES_AT_ONCE)
    ]
    for channel in volume.channels:
        sums = xp.zeros((2 * reach + 1, *index.shape), dtype=xp.complex64, device=room.device)
        for run, nodes in tracked(groups, "sampling", "batch"):
            volume.refocus([channel], run.distances[nodes], room)
            weights = beside(room, _weights(run, nodes, count, reach))
            in_parallel(functools.partial(_add, sums, centres, fields, weights), strips)
        yield abs(sums)


def all_in_focus(volume: Reconstruction, index: np.ndarray) -> np.ndarray:
    """Each pixel's amplitude at its own plane: (rows, columns), and a last axis for colour."""
    images = [to_numpy(one[0]) * np.float32(volume.scale) for one in amplitudes_at(volume, index)]
    return images[0] if len(images) == 1 else np.stack(images, -1)
