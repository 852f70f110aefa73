"""Whole planes of amplitude from the fields at a few nodes."""

import itertools

import numpy as np

from holodepth.compute import lanes
from holodepth.compute.arrays import LINE, round_up
from holodepth.compute.lanes import WIDTH, Memory, Register
from holodepth.compute.threads import in_parallel, shares

# A cache line of each plane at a time: streaming half lines is far slower.
PLANES_IN_REGISTERS = 8 if WIDTH == LINE else 2


def blend(weights: np.ndarray, fields: np.ndarray, gain: float, amplitude: np.ndarray) -> None:
    """Fill `amplitude` from `fields` (channel, node, row, real and imaginary in turn)."""
    channels, _, rows, _ = fields.shape
    whole = np.zeros((round_up(len(weights), PLANES_IN_REGISTERS), weights.shape[1]), np.float32)
    whole[: len(weights)] = weights
    kernel, single = lanes.kernel(_blend_rows, channels), np.float32(gain)
    in_parallel(lambda y: kernel(whole, fields, single, amplitude, y.start, y.stop), shares(rows))


def _blend_rows(
    channels: int,
    weights: Memory,
    fields: Memory,
    gain: lanes.Traced,
    amplitude: Memory,
    top: lanes.Traced,
    bottom: lanes.Traced,
) -> None:
    cells = list(itertools.product(range(PLANES_IN_REGISTERS), range(0, LINE, WIDTH)))
    for y in lanes.loop(top, bottom):
        for x in lanes.loop(0, amplitude.shape[2], LINE):
            for first in lanes.loop(0, weights.shape[0], PLANES_IN_REGISTERS):
                powers = [lanes.vector(0.0) for _ in cells]
                for channel in range(channels):
                    sums = [(Register(), Register()) for _ in cells]
                    for node in lanes.loop(0, weights.shape[1]):
                        for half in (0, 1):
                            fields.prefetch(channel, node, y, 2 * x + (half + 4) * LINE)
                            for (plane, lane), pair in zip(cells, sums, strict=True):
                                values = fields[channel, node, y, 2 * (x + lane) + half * WIDTH]
                                pair[half].value += values * weights.item(first + plane, node)
                    for i, (left, right) in enumerate(sums):
                        powers[i] += lanes.pair_sums(left.value**2, right.value**2)
                for (plane, lane), power in zip(cells, powers, strict=True):
                    amplitude.stream(power**0.5 * gain, first + plane, y, x + lane)
