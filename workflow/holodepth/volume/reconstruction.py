"""A volume computed from a hologram as it is read."""

import math
from collections.abc import Iterator

import numpy as np

from holodepth.compute import lanes
from holodepth.compute.arrays import Array, beside, is_tensor, namespace, round_up, staggered_zeros
from holodepth.compute.lanes import WIDTH, Memory, Register
from holodepth.compute.threads import in_parallel, shares, spans, thread_count
from holodepth.optics import Hologram, Planes
from holodepth.progress import tracked
from holodepth.propagation import Propagator
from holodepth.volume import batch_size
from holodepth.volume.interpolation import nodes_and_weights, run_length

FFT_PIXELS_AT_ONCE = 40_000_000
PLANES_IN_REGISTERS = WIDTH // 2


class Reconstruction:
    """The amplitude at each plane; for colour, the root mean square over the channels.

    Without `padding` this is the paper's equation 1 as printed, and light wraps round the edges.
    """

    def __init__(self, hologram: Hologram, planes: Planes, padding: bool = True) -> None:
        self.shape = (planes.count, *hologram.shape)
        self.planes = planes
        self._field = hologram.field
        self._rms = hologram.rms or 1.0  # taken out, so that squares stay within float32
        self._channels = [
            Propagator(field / self._rms, hologram.optics, channel, planes.farthest, padding)
            for channel, field in enumerate(hologram.field)
        ]

    def __iter__(self) -> Iterator[Array]:
        batch = batch_size(*self.shape[1:])
        return iter(
            tracked(self._batches(batch), "refocusing", "batch", -(-self.shape[0] // batch))
        )

    def _batches(self, batch: int) -> Iterator[Array]:
        count, rows, columns = self.shape
        half_band = self._half_band()
        length = run_length(count, half_band, batch)
        runs = [
            (run, *nodes_and_weights(run.stop - run.start, half_band))
            for run in spans(count, length)
        ]
        most = max(len(nodes) for _, nodes, _ in runs)
        width = round_up(columns, WIDTH)
        fields = self._zeros((len(self._channels), most, rows, 2 * width))
        amplitude = self._zeros((batch, rows, width))
        for run, nodes, weights in runs:
            self._refocus(self.planes.distance(run.start + nodes), fields)
            for part in spans(len(weights), batch):
                _blend(weights[part], fields[:, : len(nodes)], self._rms, amplitude)
                yield amplitude[: part.stop - part.start, :, :columns]

    def _half_band(self) -> float:
        transfers = [channel.transfer for channel in self._channels]
        if self.planes.farthest > min(transfer.unlimited_within for transfer in transfers):
            return math.inf  # the band limit changes from plane to plane: compute each
        band = max(high - low for low, high in (transfer.fz_range for transfer in transfers))
        return math.ceil(math.pi * band * self.planes.step * 64) / 64  # rounded, to reuse weights

    def _zeros(self, shape: tuple[int, ...]) -> Array:
        if is_tensor(self._field):
            return self._field.real.new_zeros(shape)
        return staggered_zeros(shape)

    def _refocus(self, distances: np.ndarray, fields: Array) -> None:
        columns = self.shape[2]
        target = fields.view(namespace(fields).complex64)
        room = max(1, FFT_PIXELS_AT_ONCE // math.prod(self._channels[0].shape))
        at_once = 1 if is_tensor(fields) else min(thread_count(), room)

        def refocus(index: tuple[int, ...]) -> None:
            channel, node = self._channels[index[0]], index[1]
            carrier = sum(channel.transfer.fz_range) / 2
            field = channel.field_at(float(distances[node]), carrier, thread_count() // at_once)
            target[index[0], node, :, :columns] = field

        in_parallel(refocus, np.ndindex(len(self._channels), len(distances)), at_once)


def _blend(weights: np.ndarray, fields: Array, scale: float, amplitude: Array) -> None:
    """Fill `amplitude` from `fields` (channel, node, row, real and imaginary in turn)."""
    channels, _, rows, _ = fields.shape
    gain = np.float32(scale / math.sqrt(channels))
    if is_tensor(fields):
        parts = namespace(fields).einsum("pn,cnyx->cpyx", beside(fields, weights), fields)
        power = parts.square_().sum(0)
        amplitude[: len(weights)] = (power[..., 0::2] + power[..., 1::2]).sqrt_() * float(gain)
        return
    whole = np.zeros((round_up(len(weights), PLANES_IN_REGISTERS), weights.shape[1]), np.float32)
    whole[: len(weights)] = weights
    blend = lanes.kernel(_blend_rows, channels)
    in_parallel(lambda y: blend(whole, fields, gain, amplitude, y.start, y.stop), shares(rows))


def _blend_rows(
    channels: int,
    weights: Memory,
    fields: Memory,
    gain: lanes.Traced,
    amplitude: Memory,
    top: lanes.Traced,
    bottom: lanes.Traced,
) -> None:
    planes = range(PLANES_IN_REGISTERS)
    for y in lanes.loop(top, bottom):
        for first in lanes.loop(0, weights.shape[0], len(planes)):
            for x in lanes.loop(0, amplitude.shape[2], WIDTH):
                powers = [lanes.vector(0.0) for _ in planes]
                for channel in range(channels):
                    sums = [(Register(), Register()) for _ in planes]
                    for node in lanes.loop(0, weights.shape[1]):
                        for half in (0, 1):
                            fields.prefetch(channel, node, y, 2 * x + (half + 8) * WIDTH)
                            values = fields[channel, node, y, 2 * x + half * WIDTH]
                            for plane in planes:
                                sums[plane][half].value += values * weights.item(
                                    first + plane, node
                                )
                    for plane, (left, right) in enumerate(sums):
                        powers[plane] += lanes.pair_sums(left.value**2, right.value**2)
                for plane in planes:
                    amplitude[first + plane, y, x] = powers[plane] ** 0.5 * gain
