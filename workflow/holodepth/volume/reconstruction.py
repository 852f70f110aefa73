"""A volume computed from a hologram as it is read."""

import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from holodepth.compute.arrays import LINE, Array, is_tensor, namespace, round_up, staggered_zeros
from holodepth.compute.threads import in_parallel, spans
from holodepth.optics import Hologram, Planes
from holodepth.progress import tracked
from holodepth.propagation import Propagator
from holodepth.volume import batch_size, nodes_held
from holodepth.volume.interpolation import EXACT, nodes_and_weights, run_length

FFT_PIXELS_AT_ONCE = 40_000_000


class Run(NamedTuple):
    """Consecutive planes, as sums of the fields at `distances` with `weights` (planes, nodes)."""

    planes: slice
    distances: np.ndarray
    weights: np.ndarray

    def over_all(self, count: int) -> np.ndarray:
        """The weights of all `count` planes: zero outside the run."""
        return np.pad(self.weights, ((self.planes.start, count - self.planes.stop), (0, 0)))


def _blender(field: Array) -> Callable[[np.ndarray, Array, float, Array], None]:
    """Numba and torch are both slow to load."""
    if is_tensor(field):
        from holodepth.gpu.blend import blend_tensors

        return blend_tensors
    from holodepth.volume.blend import blend

    return blend


class Reconstruction:
    """The amplitude at each plane; for colour, the root mean square over the channels.

    Without `padding` this is the paper's equation 1 as printed, and light wraps round the edges.
    A wider `tolerance` saves transforms for whole planes. Single pixels are always sampled exactly.
    """

    longest_run = 512

    def __init__(
        self, hologram: Hologram, planes: Planes, padding: bool = True, tolerance: float = EXACT
    ) -> None:
        self.shape = (planes.count, *hologram.shape)
        self.planes, self._tolerance = planes, tolerance
        self.scale = hologram.rms or 1.0  # taken out, so that squares stay within float32
        self.channels = [
            Propagator(field / self.scale, hologram.optics, channel, planes.farthest, padding)
            for channel, field in enumerate(hologram.field)
        ]
        self._field, self._batch = hologram.field, batch_size(math.prod(hologram.shape))

    def __iter__(self) -> Iterator[Array]:
        count = -(-self.shape[0] // self._batch)
        return iter(tracked(self._batches(self._batch), "refocusing", "batch", count))

    def _batches(self, batch: int) -> Iterator[Array]:
        blend, gain = _blender(self._field), self.scale / math.sqrt(len(self.channels))
        _, rows, columns = self.shape
        runs = self.runs(nodes_held(rows * columns), self._tolerance)
        width = round_up(columns, LINE)
        most = max(len(run.distances) for run in runs)
        fields = self.zeros((len(self.channels), most, rows, 2 * width))
        amplitude = self.zeros((batch, rows, width))
        for run in runs:
            _, distances, weights = run
            self.prepare(run)
            self.refocus(self.channels, distances, fields)
            for part in spans(len(weights), batch):
                blend(weights[part], fields[:, : len(distances)], gain, amplitude)
                yield amplitude[: part.stop - part.start, :, :columns]

    def prepare(self, run: Run) -> None:
        """A subclass may change the hologram here, before these planes are computed."""

    def runs(self, most_nodes: int, tolerance: float = EXACT) -> list[Run]:
        count, half_band, runs = self.planes.count, self._half_band(), []
        longest = min(count, self.longest_run)
        length = run_length(longest, half_band, self._batch, most_nodes, tolerance)
        for planes in spans(count, length):
            nodes, weights = nodes_and_weights(planes.stop - planes.start, half_band, tolerance)
            runs.append(Run(planes, self.planes.distance(planes.start + nodes), weights))
        return runs

    def _half_band(self) -> float:
        transfers = [channel.transfer for channel in self.channels]
        if self.planes.farthest > min(transfer.unlimited_within for transfer in transfers):
            return math.inf  # the band limit changes from plane to plane: compute each
        band = max(high - low for low, high in (transfer.fz_range for transfer in transfers))
        return math.ceil(math.pi * band * self.planes.step * 64) / 64  # rounded, to reuse weights

    def zeros(self, shape: tuple[int, ...]) -> Array:
        """Float32 room on the hologram's device."""
        if is_tensor(self._field):
            return self._field.real.new_zeros(shape)
        return staggered_zeros(shape)

    def refocus(self, channels: list[Propagator], distances: np.ndarray, fields: Array) -> None:
        """Fill `fields` (channel, node, row, real and imaginary in turn)."""
        target = fields.view(namespace(fields).complex64)[:, : len(distances), :, : self.shape[2]]
        if is_tensor(fields):
            for channel, out in zip(channels, target, strict=True):
                channel.fields_at(distances, channel.transfer.carrier, out)
            return
        at_once = max(FFT_PIXELS_AT_ONCE // math.prod(channels[0].shape), 1)

        def refocus(index: tuple[int, ...]) -> None:
            channel, distance = channels[index[0]], float(distances[index[1]])
            channel.field_at(distance, channel.transfer.carrier, target[index])

        in_parallel(refocus, np.ndindex(len(channels), len(distances)), at_once)
