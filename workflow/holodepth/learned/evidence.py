"""What the network sees of a volume: eight statistics of each 4×4 cell of each plane."""

import math
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
import torch

from holodepth.compute import lanes
from holodepth.compute.arrays import (
    Array,
    is_tensor,
    pad_to_multiples,
    round_up,
    to_numpy,
)
from holodepth.compute.lanes import WIDTH, Memory, Register, Traced
from holodepth.compute.threads import in_parallel, shares
from holodepth.gpu.pointwise import pointwise
from holodepth.optics import Hologram, Planes
from holodepth.propagation.grid import fft2

CELL = 4
FEATURES = 8
BLOCK = 64  # pixels: the network's coarsest grid
PLANE_BLOCK = 16  # the same along z

# Plane spacing in depths of focus: what the network gets if it can, and what it was trained on.
USUAL_STEP = 0.75
TRAINED_STEPS = (0.4, 0.95)
MIN_BANDWIDTH = 0.08
MAX_PLANES = 2048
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


class Detail(NamedTuple):
    """The finest that the spectrum and the aperture hold, as shares of what the pixels could."""

    spectral: float
    aperture: float
    kurtosis: float  # of the spectrum: 1.8 if it is flat up to a limit, 3 if it is Gaussian

    @classmethod
    def of(cls, hologram: Hologram, distance: float) -> "Detail":
        spectrum = fft2(hologram.field / hologram.rms)
        power = to_numpy((abs(spectrum) ** 2).sum(0)).astype(np.float64)
        second = fourth = 1e-30
        for axis, size in enumerate(power.shape):
            frequency, profile = 2 * np.fft.fftfreq(size), power.sum(1 - axis)
            offset = frequency - profile @ frequency / (profile.sum() + 1e-30)
            second += float(profile @ offset**2)
            fourth += float(profile @ offset**4)
        return cls(
            math.sqrt(fourth / second * 5 / 3),
            min(hologram.shape) * hologram.optics.depth_of_focus / max(abs(distance), 1e-30),
            2 * fourth * power.sum() / second**2,
        )


def focal_depth(hologram: Hologram, distance: float) -> float:
    """The depth of focus for the detail that the hologram really holds of a scene this far away."""
    spectral, aperture, _ = Detail.of(hologram, distance)
    return hologram.optics.depth_of_focus / max(min(spectral, aperture, 1.0), MIN_BANDWIDTH) ** 2


def working_planes(hologram: Hologram, planes: Planes) -> Planes:
    """Planes over the user's range, spaced by the depth of focus: one model serves all optics."""
    middle, span = (planes.z_min + planes.z_max) / 2, planes.z_max - planes.z_min
    unit = focal_depth(hologram, middle)
    blocks = max(math.ceil(span / (USUAL_STEP * unit * PLANE_BLOCK)), 3)
    count = min(blocks * PLANE_BLOCK, MAX_PLANES)
    span = max(span, count * TRAINED_STEPS[0] * unit)
    return Planes(middle - span / 2, middle + span / 2, count)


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
        yield from features.split(2 * in_cache(features[0], len(features), 2))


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
    plane: Memory, parts: list[Memory], parts_before: list[Memory], gain: Traced, means: Memory
) -> None:
    last, starts = plane.shape[0] - 1, (0, parts[0].shape[1])
    for cell_y in lanes.loop(0, means.shape[1]):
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
                    means[index, cell_y, (start + x) >> 2] = feature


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
