"""Refocus each pixel to a plane of its own.

A pixel needs one weighted sum of the nodes, not one for every plane. So long runs cost nothing
more, and they take fewer transforms: at the paper's geometry, 62 for all 256 planes.
"""

from collections.abc import Callable, Iterator

import numpy as np

from holodepth.compute.arrays import (
    LINE,
    Array,
    beside,
    is_tensor,
    namespace,
    pad_to_multiples,
    to_numpy,
)
from holodepth.compute.threads import spans
from holodepth.progress import tracked
from holodepth.volume.reconstruction import Reconstruction

MAX_NODES = 72
NODES_AT_ONCE = 8  # no more than the narrowest vector holds


def _blender(fields: Array) -> Callable[[np.ndarray, Array, Array, Array], None]:
    """Numba and torch are both slow to load."""
    if is_tensor(fields):
        from holodepth.gpu.blend import blend_tensor_pixels

        return blend_tensor_pixels
    from holodepth.volume.blend_pixels import blend_pixels

    return blend_pixels


def amplitudes_at(volume: Reconstruction, index: np.ndarray, reach: int = 0) -> Iterator[Array]:
    """Each channel's amplitude at plane `index` (image, rows, columns) and `reach` either side.

    The results gain a first axis of 2 × reach + 1, and are relative to `volume.scale`.
    """
    count, rows, columns = volume.shape
    lowest = (np.rint(index) - reach).clip(0, count - 1 - 2 * reach).astype(np.int16)
    lowest = pad_to_multiples(np.ascontiguousarray(lowest), 1, LINE)
    room = volume.zeros((1, NODES_AT_ONCE, rows, 2 * lowest.shape[2]))
    xp, blend, planes = namespace(room), _blender(room), beside(room, lowest)
    groups = [
        (run, nodes)
        for run in volume.runs(MAX_NODES)
        for nodes in spans(len(run.distances), NODES_AT_ONCE)
    ]
    for channel in volume.channels:
        sums = xp.zeros((2 * reach + 1, *planes.shape), dtype=xp.complex64, device=room.device)
        for run, nodes in tracked(groups, "sampling", "batch"):
            volume.refocus([channel], run.distances[nodes], room)
            weights = np.zeros((count, NODES_AT_ONCE), np.float32)
            weights[:, : nodes.stop - nodes.start] = run.over_all(count)[:, nodes]
            blend(weights, room.view(xp.complex64)[0], planes, sums)
        yield abs(sums[..., :columns])


def all_in_focus(volume: Reconstruction, index: np.ndarray) -> np.ndarray:
    """Each pixel's amplitude at its own plane: (rows, columns), and a last axis for colour."""
    found = amplitudes_at(volume, index[None])
    images = [to_numpy(one[0, 0]) * np.float32(volume.scale) for one in found]
    return images[0] if len(images) == 1 else np.stack(images, -1)
