"""The CPU's inner loop: finish the bands, sum every window, score it and keep the extremes.

Sums only ever add, so a bright region leaves no rounding error in a dark one beside it, as it
would in a running sum. Each window trails its position: the one at (y, x) ends there.
"""

import itertools
from collections.abc import Callable
from dataclasses import dataclass

from holodepth.compute import lanes
from holodepth.compute.arrays import round_up
from holodepth.compute.lanes import WIDTH, Delay, Memory, Traced
from holodepth.focus.bands import Band
from holodepth.focus.measures import Measure

QUAD = 4  # rows are summed in fours once, for all patch sizes
PREFETCH_VECTORS = 16
LOWEST, HIGHEST, TOTAL = range(3)
HALF_WORD = 1 << 16  # one integer holds two planes: lowest + HALF_WORD × highest


@dataclass(frozen=True)
class Layout:
    """What is fixed when the kernel is compiled."""

    measure: Measure
    patches: tuple[int, ...]  # ascending
    taps: tuple[int, ...]  # of each band's vertical filter

    @property
    def quad_rows(self) -> int:
        """Rows of history that the sums of four need."""
        return round_up(self.patches[-1] - 1, QUAD) + QUAD

    @property
    def single_rows(self) -> int:
        return 2 * QUAD if all(patch % QUAD == 1 for patch in self.patches) else self.quad_rows


def lead(patches: tuple[int, ...], multiple: int) -> int:
    """Rows or columns before a tile that its first windows cover."""
    return round_up(max(patches) - 1, multiple)


def _trailing_sum(size: int) -> Callable[[Traced], Traced]:
    """Fed a row one vector at a time, gives the sum of the last `size` values, by doubling."""
    spans = [1 << bit for bit in range(size.bit_length())]
    doublings = [Delay(span) for span in spans[:-1]]
    joins = {span: Delay(size % span) for span in spans[1:] if size & span}

    def feed(value: Traced) -> Traced:
        total = value  # sizes are odd
        for span, doubling in zip(spans[1:], doublings, strict=True):
            value = value + doubling(value)
            if span in joins:
                total = total + joins[span](value)
        return total

    return feed


def scan_tile(
    layout: Layout,
    bands: list[list[Memory]],
    singles: Memory,
    quads: Memory,
    columns: Memory,
    scores: Memory,
    planes: Memory,
    left: Traced,
    first_plane: Traced,
    count: Traced,
) -> None:
    """Fold `count` planes into one tile's `scores` (row, patch, vector, 3, lane) and `planes`.

    Each of `bands` is (starts, weights, image): the vertical filter still to be applied, and the
    planes already filtered across. `singles`, `quads` and `columns` are scratch space.
    """
    measure, patches = layout.measure, layout.patches
    channels, unused = range(measure.means), lanes.vector(1.0)
    lead_rows, lead_vectors = lead(patches, QUAD), lead(patches, WIDTH) // WIDTH
    vectors = scores.shape[2] + lead_vectors

    def single(y: Traced, vector: Traced, channel: int) -> tuple[Traced, Traced, int]:
        return (y + layout.single_rows) % layout.single_rows, vector, channel * WIDTH

    def quad(y: Traced, vector: Traced, channel: int) -> tuple[Traced, Traced, int]:
        return y % layout.quad_rows, vector, channel * WIDTH

    def add_rows(plane: Traced, block: Traced) -> None:
        top = block * QUAD
        for vector in lanes.loop(0, vectors):
            x = left + vector * WIDTH
            rows: list[dict[Band, Traced]] = [{} for _ in range(QUAD)]
            for band, taps, (starts, weights, image) in zip(
                measure.bands, layout.taps, bands, strict=True
            ):
                source = [image[plane, starts.item(block) + tap, x] for tap in range(taps)]
                for i, row in enumerate(rows):
                    parts = [
                        value * weights.item(block, tap, i) for tap, value in enumerate(source)
                    ]
                    row[band] = sum(parts[1:], parts[0])
                    image.prefetch(plane, starts.item(block) + taps + i, x)
            terms = [measure.terms(row.__getitem__, unused) for row in rows]
            for channel, new in enumerate(zip(*terms, strict=True)):
                column = [singles[single(top - i, vector, channel)] for i in (3, 2, 1)] + list(new)
                pairs = [above + below for above, below in itertools.pairwise(column)]
                for i in range(QUAD):
                    singles[single(top + i, vector, channel)] = new[i]
                    quads[quad(top + i, vector, channel)] = pairs[i] + pairs[i + 2]

    def taller(y: Traced, vector: Traced, channel: int, have: int, want: int) -> Traced:
        """A column's sum over `want` rows, from its sum over `have`."""
        total = columns[vector, channel * WIDTH] if have else singles[single(y, vector, channel)]
        have = max(have, 1)
        while have + QUAD <= want:
            total, have = total + quads[quad(y - have, vector, channel)], have + QUAD
        for row in range(have, want):
            total += singles[single(y - row, vector, channel)]
        if want != patches[-1]:
            columns[vector, channel * WIDTH] = total
        return total

    def keep_extremes(score: Traced, plane: Traced, *pixel: Traced | int) -> None:
        lowest, highest = scores[*pixel, LOWEST, 0], scores[*pixel, HIGHEST, 0]
        both = planes[*pixel, 0]
        both = lanes.where(score < lowest, (both & -HALF_WORD) | plane, both)
        both = lanes.where(score > highest, (both & (HALF_WORD - 1)) | (plane * HALF_WORD), both)
        planes[*pixel, 0] = both
        scores[*pixel, LOWEST, 0] = lanes.where(score < lowest, score, lowest)
        scores[*pixel, HIGHEST, 0] = lanes.where(score > highest, score, highest)
        scores[*pixel, TOTAL, 0] += score

    def score_row(plane: Traced, y: Traced) -> None:
        for index, (smaller, patch) in enumerate(itertools.pairwise((0, *patches))):
            windows = [_trailing_sum(patch) for _ in channels]
            for vector in lanes.loop(0, vectors):
                means = [
                    window(taller(y, vector, channel, smaller, patch)) * patch**-2
                    for channel, window in enumerate(windows)
                ]
                with lanes.only_if(vector >= lead_vectors):
                    pixel = y - lead_rows, index, vector - lead_vectors
                    keep_extremes(measure.score(means, unused), first_plane + plane, *pixel)
                    ahead = y - lead_rows, index, vector - lead_vectors + PREFETCH_VECTORS
                    for part in range(3):
                        scores.prefetch(*ahead, part, 0)
                    planes.prefetch(*ahead, 0)

    for plane in lanes.loop(0, count):
        for block in lanes.loop(0, bands[0][0].shape[0]):
            add_rows(plane, block)
            with lanes.only_if(block * QUAD >= lead_rows):
                for y in lanes.loop(block * QUAD, (block + 1) * QUAD):
                    score_row(plane, y)
