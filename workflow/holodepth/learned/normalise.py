"""Layer norm and ReLU in one pass on a CPU. Torch's own is slow on rows as short as these."""

from torch import Tensor

from holodepth.compute import lanes
from holodepth.compute.lanes import WIDTH, Memory, Traced
from holodepth.compute.threads import in_parallel, shares

EPSILON = 1e-5  # torch's


def normalise_and_rectify(x: Tensor) -> Tensor:
    """In place, over the last axis, which must fill whole vectors."""
    rows, kernel = x.view(-1, x.shape[-1]).numpy(), lanes.kernel(_each_row, x.shape[-1])
    in_parallel(lambda some: kernel(rows[some]), shares(len(rows)))
    return x


def _mean(vectors: list[Traced]) -> Traced:
    """Of all their lanes, in every lane."""
    total = lanes.summed(vectors)
    for _ in range((WIDTH - 1).bit_length()):
        total = lanes.pair_sums(total, total)
    return total * (1 / (len(vectors) * WIDTH))


def _each_row(channels: int, rows: Memory) -> None:
    starts = range(0, channels, WIDTH)
    for y in lanes.loop(0, rows.shape[0]):
        values = [rows[y, start] for start in starts]
        mean = _mean(values)
        centred = [value - mean for value in values]
        gain = 1 / (_mean([value**2 for value in centred]) + EPSILON) ** 0.5
        for start, value in zip(starts, centred, strict=True):
            rows[y, start] = lanes.where(value > 0, value, 0.0) * gain
