"""What the network sees of a volume: eight statistics of each 4×4 cell of each plane."""

from collections.abc import Iterable, Iterator

import numpy as np
import torch

from holodepth.compute import lanes
from holodepth.compute.arrays import Array, is_tensor, pad_to_multiples, round_up
from holodepth.compute.lanes import WIDTH, Memory, Register, Traced
from holodepth.compute.threads import in_parallel, shares
from holodepth.gpu.pointwise import pointwise

CELL = 4
FEATURES = 8
BLOCK = 64  # pixels: the network's coarsest grid
CACHED_VALUES = 1 << 21

# The power of amplitude that each term scales with, and its logarithm's rough centre and spread.
_DEGREES = (0, 2, 2, 2, 1, 2, 4, -1)
_CENTRES = (-0.8, -2.3, -1.9, -1.9, -1.1, -4.3, 0.8, 0.25)
_SPREADS = (1.3, 1.3, 1.5, 1.5, 1.0, 1.3, 0.6, 0.25)
_DARK = 0.01  # of the hologram's rms: nothing fainter counts
_FLATTEST = 3e-4


def _terms(here: Array, left: Array, above: Array, corner: Array, before: Array) -> list[Array]:
    """Speckle contrast, sharpness, change along z, peaks and nulls, from amplitudes near 1."""
    across, down = here - left, here - above
    lifted = here + _DARK
    return [
        lifted,
        lifted**2,
        across**2,
        down**2,
        abs(across - (above - corner)),
        (here - before) ** 2,
        (lifted**2) ** 2,
        1.0 / lifted,
    ]


def _features(sums: list[Array]) -> list[Array]:
    """From a cell's sum of each term. All but the brightness are relative to it."""
    mean, power, *others = (total * (1 / CELL**2) for total in sums)
    variance = power - mean**2
    means = [mean, variance * (variance > 0), *others]
    means[1:6] = [one + _FLATTEST * mean**2 for one in means[1:6]]
    logs = [one.log() for one in means]
    return [
        (log - degree * logs[0] - centre) * (1 / spread)
        for log, degree, centre, spread in zip(logs, _DEGREES, _CENTRES, _SPREADS, strict=True)
    ]


def in_cache(one: torch.Tensor, count: int, group: int = 1) -> int:
    """How many groups of tensors like `one` to work on at once: on a GPU, all `count`."""
    return max(CACHED_VALUES // (group * one.numel()), 1) if one.is_cpu else count


def evidence(volume: Iterable[Array], rms: float) -> Iterator[torch.Tensor]:
    """Features (planes, FEATURES, rows / CELL, columns / CELL) in even groups, in whole BLOCKs.

    Each group is valid until the next.
    """
    before, room = None, np.empty(0)
    for batch in volume:
        before = batch[1] if before is None else before
        if is_tensor(batch):
            features = _tensor_features(batch, before, rms)
            before = batch[-1].clone()
        else:
            if len(room) < len(batch):
                cells = (round_up(size, BLOCK) // CELL for size in before.shape)
                room = np.empty((len(batch), FEATURES, *cells), np.float32)
            _fill_with_features(room, batch, before, rms)
            features, before = torch.from_numpy(room[: len(batch)]), batch[-1].copy()
        yield from features.split(2 * in_cache(features[0], len(features)))


def extended(features: torch.Tensor, *further: torch.Tensor) -> torch.Tensor:
    """A copy with more features, each of which broadcasts to (planes, rows, columns)."""
    planes, _, *cells = features.shape
    joined = features.new_empty(planes, FEATURES + len(further), *cells, dtype=torch.bfloat16)
    joined[:, :FEATURES] = features
    for i, one in enumerate(further, FEATURES):
        joined[:, i] = one
    return joined


def _tensor_features(batch: torch.Tensor, before: torch.Tensor, rms: float) -> torch.Tensor:
    batch, before = (pad_to_multiples(one, BLOCK, BLOCK) for one in (batch, before))
    count, rows, columns = batch.shape
    room = batch.new_empty(count + 1, rows + 1, columns + 1)  # with what comes before on each axis
    torch.div(batch, rms, out=room[1:, 1:, 1:])
    room[0, 1:, 1:] = before / rms
    room[:, 0, 1:] = room[:, 1, 1:]
    room[:, :, 0] = room[:, :, 1]
    blocks = room.unfold(1, CELL + 1, CELL).unfold(2, CELL + 1, CELL).movedim((3, 4), (0, 1))
    here = [pixel for row in blocks[:, :, 1:] for pixel in row]
    earlier = [pixel for row in blocks[1:, 1:, :-1] for pixel in row]
    features = batch.new_empty(count, FEATURES, rows // CELL, columns // CELL)
    pointwise(_features_of_a_cell, [*here, *earlier], features.unbind(1))
    return features


def _features_of_a_cell(*pixels: Array) -> list[Array]:
    """From its pixels with a row above and a column to the left, then those of the plane before."""
    side = CELL + 1
    inside = [y * side + x for y in range(1, side) for x in range(1, side)]
    by_pixel = [
        _terms(pixels[i], pixels[i - 1], pixels[i - side], pixels[i - side - 1], before)
        for i, before in zip(inside, pixels[side**2 :], strict=True)
    ]
    return _features([sum(term[1:], term[0]) for term in zip(*by_pixel, strict=True)])


def body_and_tail(images: np.ndarray, multiple: int) -> tuple[np.ndarray, np.ndarray]:
    """The columns that fill whole multiples, and the rest padded to one: only those are copied."""
    whole = images.shape[-1] // multiple * multiple
    return images[..., :whole], pad_to_multiples(images[..., whole:], 1, multiple)


def _fill_with_features(
    room: np.ndarray, batch: np.ndarray, before: np.ndarray, rms: float
) -> None:
    average, gain = lanes.kernel(_average_cells), np.float32(1 / rms)

    def work(planes: slice) -> None:
        for i in range(planes.start, planes.stop):
            here, earlier = batch[i], batch[i - 1] if i else before
            average(here, body_and_tail(here, BLOCK), body_and_tail(earlier, BLOCK), gain, room[i])

    in_parallel(work, shares(len(batch)))


def _average_cells(
    plane: Memory, parts: list[Memory], parts_before: list[Memory], gain: Traced, out: Memory
) -> None:
    last, starts = plane.shape[0] - 1, (0, parts[0].shape[1])
    for cell_y in lanes.loop(0, out.shape[1]):
        top = cell_y * CELL
        rows = [lanes.where(top > 0, top - 1, 0)] + [top + dy for dy in range(CELL)]
        rows = [lanes.where(y < last, y, last) for y in rows]
        leftwards = [Register(plane.item(y, 0) * gain) for y in rows]
        for start, part, before in zip(starts, parts, parts_before, strict=True):
            for x in lanes.loop(0, part.shape[1], CELL * WIDTH):
                columns = [
                    _column_sums(part, before, rows, x + i * WIDTH, gain, leftwards)
                    for i in range(CELL)
                ]
                totals = [
                    lanes.pair_sums(lanes.pair_sums(*sums[:2]), lanes.pair_sums(*sums[2:]))
                    for sums in zip(*columns, strict=True)
                ]
                for index, feature in enumerate(_features(totals)):
                    out[index, cell_y, (start + x) >> 2] = feature


def _column_sums(
    plane: Memory,
    before: Memory,
    rows: list[Traced],
    x: Traced,
    gain: Traced,
    leftwards: list[Register],
) -> list[Traced]:
    """Of each term, down a cell. `leftwards` carries each row from one vector to the next."""
    here, left = [plane[y, x] * gain for y in rows], []
    for kept, row in zip(leftwards, here, strict=True):
        left.append(lanes.shifted([kept.value, row], 1))
        kept.value = row
    for y in rows[1:]:
        plane.prefetch(y + CELL, x)
        before.prefetch(y + CELL, x)
    by_row = [
        _terms(here[i], left[i], here[i - 1], left[i - 1], before[rows[i], x] * gain)
        for i in range(1, CELL + 1)
    ]
    return [sum(term[1:], term[0]) for term in zip(*by_row, strict=True)]
