"""Each pixel's field at planes of its own, from the fields at a few nodes."""

from operator import mul

import numpy as np

from holodepth.compute import lanes
from holodepth.compute.lanes import WIDTH, Memory, Traced, summed
from holodepth.compute.threads import in_parallel, shares


def blend_pixels(
    weights: np.ndarray, fields: np.ndarray, planes: np.ndarray, sums: np.ndarray
) -> None:
    """sums[offset, image] += weights[planes[image] + offset] · fields, at each pixel.

    `weights` is (plane, node) and `fields` is (node, row, column). Rows fill whole vectors.
    """
    kernel, table = lanes.kernel(_blend_rows, len(fields)), np.pad(weights.ravel(), (0, WIDTH))
    given = table, fields.view(np.float32), planes, sums.view(np.float32)
    in_parallel(lambda y: kernel(*given, y.start, y.stop), shares(fields.shape[1]))


def _blend_rows(
    nodes: int,
    weights: Memory,
    fields: Memory,
    planes: Memory,
    sums: Memory,
    top: Traced,
    bottom: Traced,
) -> None:
    for y in lanes.loop(top, bottom):
        for x in lanes.loop(0, planes.shape[2], WIDTH):
            halves = 2 * x, 2 * x + WIDTH
            by_node = [lanes.unzipped(*(fields[n, y, at] for at in halves)) for n in range(nodes)]
            for n in range(nodes):
                for at in halves:
                    fields.prefetch(n, y, at + 8 * WIDTH)
            for image in lanes.loop(0, planes.shape[0]):
                for offset in lanes.loop(0, sums.shape[0]):
                    # Loading each pixel's weights and transposing is much faster than a gather.
                    own = [offset + planes.item(image, y, x + i) for i in range(WIDTH)]
                    factors = lanes.transposed([weights[(plane * nodes,)] for plane in own])
                    parts = (summed(map(mul, part, factors)) for part in zip(*by_node, strict=True))
                    for at, values in zip(halves, lanes.zipped(*parts), strict=True):
                        sums[offset, image, y, at] += values
                        sums.prefetch(offset, image, y, at + 8 * WIDTH)
