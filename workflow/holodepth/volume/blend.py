"""Whole planes of amplitude from the fields at a few nodes."""

import numpy as np

from holodepth.compute import lanes
from holodepth.compute.arrays import round_up
from holodepth.compute.lanes import WIDTH, Memory, Register
from holodepth.compute.threads import in_parallel, shares

PLANES_IN_REGISTERS = WIDTH // 2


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
    planes = range(PLANES_IN_REGISTERS)
    for y in lanes.loop(top, bottom):
        for x in lanes.loop(0, amplitude.shape[2], WIDTH):
            for first in lanes.loop(0, weights.shape[0], len(planes)):
                powers = [lanes.vector(0.0) for _ in planes]
                for channel in range(channels):
                    sums = [(Register(), Register()) for _ in planes]
                    for node in lanes.loop(0, weights.shape[1]):
                        for half in (0, 1):
                            fields.prefetch(channel, node, y, 2 * x + (half + 4) * WIDTH)
                            values = fields[channel, node, y, 2 * x + half * WIDTH]
                            for plane in planes:
                                sums[plane][half].value += values * weights.item(
                                    first + plane, node
                                )
                    for plane, (left, right) in enumerate(sums):
                        powers[plane] += lanes.pair_sums(left.value**2, right.value**2)
                for plane in planes:
                    amplitude.stream(powers[plane] ** 0.5 * gain, first + plane, y, x)
