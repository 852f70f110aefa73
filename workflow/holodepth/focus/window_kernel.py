"""The CPU's inner loop: finish the bands, sum every window, score it and keep the extremes.

It walks down a strip one vector wide, four rows at a time, so the rows that its windows cover stay
in the nearest cache. A strip goes through every plane of a batch before its extremes are touched.

Sums only ever add, so a bright region leaves no rounding error in a dark one beside it, as it
would in a running sum. Each window trails its position: the one at (y, x) ends there.
"""

import itertools
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial

from holodepth.compute import lanes
from holodepth.compute.arrays import round_up
from holodepth.compute.lanes import WIDTH, Memory, Traced, summed
from holodepth.focus.bands import Band
from holodepth.focus.extremes_kernel import QUAD, keep_extremes
from holodepth.focus.measures import Measure

TAIL = WIDTH // QUAD

Leftwards = Callable[[int], Traced]  # a row as seen so many columns to the left


def lead(patches: tuple[int, ...], multiple: int) -> int:
    """Rows or columns before a tile that its first windows cover."""
    return round_up(max(patches) - 1, multiple)


@dataclass(frozen=True)
class Layout:
    """What is fixed when the kernel is compiled."""

    measure: Measure
    patches: tuple[int, ...]  # ascending
    taps: tuple[int, ...]  # of each band's vertical filter

    @cached_property
    def widenings(self) -> list[tuple[range, range]]:
        """How far left lie the fours, and the single values, that each patch adds to the last.

        A four sums the values before its own place. So the paper's patches shift them by multiples
        of four, which is cheap.
        """
        steps = itertools.pairwise((1, *self.patches))
        splits = ((have, want - (want - have) % QUAD, want) for have, want in steps)
        return [
            (range(had - 1, split - 1, QUAD), range(split, want)) for had, split, want in splits
        ]

    @cached_property
    def reaches(self) -> list[int]:
        """The columns to the left that are needed: of fours, and of single values."""
        kinds = zip(*self.widenings, strict=True)
        return [max([QUAD, *itertools.chain(*offsets)]) for offsets in kinds]

    @cached_property
    def strips_kept(self) -> list[int]:
        return [-(-reach // WIDTH) for reach in self.reaches]

    @cached_property
    def blocks_kept(self) -> list[int]:
        """For each patch; a power of two, which makes the ring's index a mask."""
        return [1 << (-(-(patch - 1) // QUAD) - 1).bit_length() for patch in self.patches]

    @property
    def block_size(self) -> int:
        return self.measure.means * QUAD * WIDTH


def _finished_bands(
    layout: Layout, bands: list[list[Memory]], strip: Traced, plane: Traced, block: Traced
) -> list[dict[Band, Traced]]:
    rows: list[dict[Band, Traced]] = [{} for _ in range(QUAD)]
    for band, taps, (starts, weights, image) in zip(
        layout.measure.bands, layout.taps, bands, strict=True
    ):
        top = starts.item(block) * WIDTH
        source = [image[strip, plane, top + tap * WIDTH] for tap in range(taps)]
        for i, row in enumerate(rows):
            row[band] = summed(
                value * weights.item((block * taps + tap) * QUAD + i)
                for tap, value in enumerate(source)
            )
            image.prefetch(strip, plane + 1, top + i * WIDTH)
    return rows


def _leftwards(
    value: Traced, ring: Memory, size: int, strip: Traced, plane: Traced, at: Traced
) -> Leftwards:
    """Keeps `value` for the next strips."""
    earlier = [ring[(strip + size - back) % size, plane, at] for back in range(1, size + 1)]
    ring[strip % size, plane, at] = value
    return partial(lanes.shifted, [*earlier[::-1], value])


def _leftwards_by_tails(
    values: list[Traced], ring: Memory, plane: Traced, at: Traced
) -> list[Leftwards]:
    """As far as TAIL columns. The last lanes of four rows share a vector, which saves traffic."""
    earlier, tails = ring[0, plane, at], values[0]
    for value in values:
        tails = lanes.shifted([value, tails], TAIL)
    ring[0, plane, at] = tails
    return [
        partial(lanes.shifted, [lanes.shifted([earlier, earlier], i * TAIL), value])
        for i, value in enumerate(values)
    ]


def _window_means(
    rows: list[Traced], patch: int, ring: Memory, slot: Callable[[int, int], Traced]
) -> list[Traced]:
    """From the windows' widths in one block. Earlier blocks are kept as sums from each row down."""
    scale, inner = patch**-2, max((patch - 1) // QUAD - 1, 0)
    shared = [ring[(slot(-back, 0),)] for back in range(inner, 0, -1)]
    means = []
    for i, downwards in enumerate(_running_sums(rows, scale, shared)):
        block, first = divmod(i + 1 - patch, QUAD)
        if block == 0:
            means.append(summed(rows[first : i + 1]) * scale)
            continue
        whole = [ring[(slot(later, 0),)] for later in range(block + 1, -inner)]
        means.append(summed([ring[(slot(block, first),)], *whole, downwards]))
    for i, upwards in enumerate(_running_sums(rows[::-1], scale, [])[::-1]):
        ring[(slot(0, i),)] = upwards
    return means


def _running_sums(rows: list[Traced], scale: float, start: list[Traced]) -> list[Traced]:
    sums = [lanes.multiply_add(rows[0], scale, summed(start)) if start else rows[0] * scale]
    for row in rows[1:]:
        sums.append(lanes.multiply_add(row, scale, sums[-1]))
    return sums


def scan_tile(
    layout: Layout,
    bands: list[list[Memory]],
    fours: Memory,
    singles: Memory,
    above: Memory,
    scores: Memory,
    floats: Memory,
    integers: Memory,
    first_plane: Traced,
) -> None:
    """Fold a batch of planes into a tile's extremes, `floats` and `integers`.

    Each of `bands` is (starts, weights, image): the vertical filter still to be applied, and the
    planes already filtered across. `fours`, `singles`, `above` and `scores` are scratch space.
    """
    measure, patches, unused = layout.measure, layout.patches, lanes.vector(1.0)
    lead_blocks, lead_strips = lead(patches, QUAD) // QUAD, lead(patches, WIDTH) // WIDTH
    blocks, (fours_kept, singles_kept) = bands[0][0].shape[0], layout.strips_kept

    def widths(single: Leftwards, four: Leftwards) -> Iterator[Traced]:
        steps = ([*map(four, wide), *map(single, narrow)] for wide, narrow in layout.widenings)
        total = single(0)
        return (total := summed([total, *step]) for step in steps)

    def widths_of_rows(
        values: list[Traced], strip: Traced, plane: Traced, start: Traced
    ) -> Iterator[Iterator[Traced]]:
        places = [(strip, plane, start + i * WIDTH) for i in range(QUAD)]
        rows: Iterable[Leftwards] = (
            _leftwards_by_tails(values, singles, plane, start >> 2)
            if layout.reaches[1] <= TAIL
            else (_leftwards(values[i], singles, singles_kept, *places[i]) for i in range(QUAD))
        )
        for single, place in zip(rows, places, strict=True):
            four = summed(map(single, range(1, QUAD + 1)))
            yield widths(single, _leftwards(four, fours, fours_kept, *place))

    def slots(block: Traced, index: int, channel: int) -> Callable[[int, int], Traced]:
        start, size = sum(layout.blocks_kept[:index]), layout.blocks_kept[index]
        return lambda offset, row: (
            (((block + offset) & size - 1) + start) * layout.block_size
            + (channel * QUAD + row) * WIDTH
        )

    def score_patch(plane: Traced, block: Traced, index: int, channels: list[list[Traced]]) -> None:
        patch = patches[index]
        with lanes.only_if(block >= lead_blocks - lead((patch,), QUAD) // QUAD):
            means = [
                _window_means(rows, patch, above, slots(block, index, channel))
                for channel, rows in enumerate(channels)
            ]
            # The next block overwrites what is scored before the tile's first row.
            scored = lanes.where(block > lead_blocks, block - lead_blocks, 0)
            for i, row in enumerate(zip(*means, strict=True)):
                pixel = (scored * len(patches) + index) * QUAD + i
                scores[plane, pixel * WIDTH] = measure.score(row, unused)

    def scan_block(strip: Traced, plane: Traced, block: Traced) -> None:
        rows = _finished_bands(layout, bands, strip, plane, block)
        terms = zip(*(measure.terms(row.__getitem__, unused) for row in rows), strict=True)
        start = block * layout.block_size
        channels = [
            [*widths_of_rows([*values], strip, plane, start + channel * QUAD * WIDTH)]
            for channel, values in enumerate(terms)
        ]
        with lanes.only_if(strip >= lead_strips):
            for index in range(len(patches)):
                score_patch(plane, block, index, [[*map(next, one)] for one in channels])
                # Over a batch, this brings in all of the strip's extremes.
                ahead = (plane * (blocks - lead_blocks) + block) * len(patches) + index
                floats.prefetch(strip - lead_strips, ahead * WIDTH)

    for strip in lanes.loop(0, floats.shape[0] + lead_strips):
        for plane in lanes.loop(0, scores.shape[0]):
            for block in lanes.loop(0, blocks):
                scan_block(strip, plane, block)
        with lanes.only_if(strip >= lead_strips):
            keep_extremes(scores, first_plane, floats, integers, strip - lead_strips)
