"""Feeds the window kernel: cuts planes into tiles, and filters each band across once."""

import functools
from collections.abc import Iterator

import numpy as np

from holodepth.compute import lanes
from holodepth.compute.arrays import aligned_zeros, pad_to_multiples, round_up, staggered_zeros
from holodepth.compute.lanes import WIDTH
from holodepth.compute.threads import in_parallel, shares, spans, thread_count
from holodepth.focus.banded import (
    COLUMNS_AT_ONCE,
    ROWS_AT_ONCE,
    Banded,
    banded,
    diagonals,
    filter_across,
    filter_down,
)
from holodepth.focus.bands import Band, Filter, Taps, filter_matrix
from holodepth.focus.extremes_kernel import PARTS, QUAD, no_extremes, read_out
from holodepth.focus.measures import Measure
from holodepth.focus.window_kernel import Layout, lead, scan_tile

SLAB_PIXELS = 600_000  # rows whose bands are held at once
TILE_ROWS, TILE_COLUMNS = 264, 1056  # taller repeats fewer rows, but its scores leave the cache
NARROWEST_TILE = 128  # when many threads need more tiles

# A band up to its last vertical filter: its vertical analysis, if any, and its filter across.
HalfBand = tuple[Filter | None, Filter]


def _analysis(down: Filter) -> Filter | None:
    return None if isinstance(down, Taps) else down


def _half(band: Band) -> HalfBand:
    return _analysis(band.down), band.across


def _even_spans(length: int, most: int, multiple: int) -> list[slice]:
    pieces = -(-length // most)
    return spans(length, round_up(-(-length // pieces), multiple))


class _Slab:
    """The vertical filters for some rows of the result, borders included."""

    def __init__(self, rows: slice, lead_rows: int, height: int, bands: set[Band]) -> None:
        self.rows = rows
        covered = np.arange(rows.start - lead_rows, rows.stop).clip(0, height - 1)
        self.analyses: dict[Filter, Banded] = {}
        self.syntheses: dict[Filter, Banded] = {}
        self.sources: dict[Filter | None, slice] = {}
        factors = {band.down: band.down.factors(height) for band in bands}
        for down, (synthesis, _) in factors.items():
            key, used = _analysis(down), banded(synthesis[covered], 1)
            low, high = int(used.starts.min()), int(used.starts.max()) + used.weights.shape[1]
            known = self.sources.get(key, slice(low, high))
            self.sources[key] = slice(min(known.start, low), max(known.stop, high))
        for down, (synthesis, analysis) in factors.items():
            source = self.sources[_analysis(down)]
            self.syntheses[down] = banded(synthesis[covered][:, source], QUAD)
            if not isinstance(down, Taps):
                self.analyses[down] = banded(analysis[source], ROWS_AT_ONCE)

    def height(self, down: Filter | None) -> int:
        return self.sources[down].stop - self.sources[down].start


class CpuScan:
    def __init__(
        self, shape: tuple[int, int], measures: list[Measure], patches: tuple[int, ...]
    ) -> None:
        self._shape, self._measures, self._patches = shape, measures, patches
        height = round_up(shape[0] + patches[-1] // 2, QUAD)
        width = round_up(shape[1] + patches[-1] // 2, WIDTH)
        widest = min(TILE_COLUMNS, max(2 * width // thread_count(), NARROWEST_TILE))
        self._tiles = _even_spans(width // WIDTH, widest // WIDTH, 1)  # in strips
        bands = {band for measure in measures for band in measure.bands}
        covered = np.arange(-lead(patches, WIDTH), width)
        self._strips = len(covered) // WIDTH
        self._across = {}
        for across in {band.across for band in bands}:
            matrix = banded(filter_matrix(across, shape[1])[covered.clip(0, shape[1] - 1)], WIDTH)
            self._across[across] = *matrix, diagonals(matrix)
        slabs = _even_spans(height, max(SLAB_PIXELS // width, TILE_ROWS), QUAD)
        self._slabs = [_Slab(rows, lead(patches, QUAD), shape[0], bands) for rows in slabs]
        self._wanted = {_half(band) for band in bands}
        self._halves: dict[HalfBand, np.ndarray] = {}
        states = in_parallel(lambda _: no_extremes(width // WIDTH, height * len(patches)), measures)
        self._states = dict(zip(measures, states, strict=True))
        self._seen = 0

    def add(self, batch: np.ndarray, gain: float) -> None:
        if batch.shape[2] < COLUMNS_AT_ONCE:
            batch = pad_to_multiples(batch, 1, COLUMNS_AT_ONCE)
        for half in self._wanted:
            if half not in self._halves or self._halves[half].shape[1] < len(batch):
                height = max(slab.height(half[0]) for slab in self._slabs)
                self._halves[half] = aligned_zeros((self._strips, len(batch), height * WIDTH))
        for slab in self._slabs:
            in_parallel(functools.partial(self._filter, slab, batch), shares(len(batch)))
            height = slab.rows.stop - slab.rows.start
            tasks = [
                (measure, rows, tile)
                for measure in sorted(self._measures, key=lambda measure: -measure.means)
                for rows in _even_spans(height, TILE_ROWS, QUAD)
                for tile in self._tiles
            ]
            in_parallel(functools.partial(self._scan, slab, len(batch), gain), tasks)
        self._seen += len(batch)

    def _filter(self, slab: _Slab, batch: np.ndarray, planes: slice) -> None:
        analysed = {
            down: staggered_zeros((round_up(slab.height(down), ROWS_AT_ONCE), batch.shape[2]))
            for down in slab.analyses
        }
        for plane in range(planes.start, planes.stop):
            for down, analysis in slab.analyses.items():
                lanes.kernel(filter_down)(*analysis, batch[plane], analysed[down])
            for (first, across), out in self._halves.items():
                source = analysed[first] if first else batch[plane, slab.sources[None]]
                rows = slab.height(first)
                lanes.kernel(filter_across)(*self._across[across], source, rows, out[:, plane])

    def _scan(
        self, slab: _Slab, count: int, gain: float, task: tuple[Measure, slice, slice]
    ) -> None:
        measure, rows, strips = task
        blocks = slice(rows.start // QUAD, (rows.stop + lead(self._patches, QUAD)) // QUAD)
        filters = [slab.syntheses[band.down] for band in measure.bands]
        layout = Layout(measure, self._patches, tuple(one.weights.shape[1] for one in filters))
        bands = tuple(
            (
                one.starts[blocks],
                one.weights[blocks].ravel() * np.float32(gain),
                self._halves[_half(band)][strips.start :],
            )
            for band, one in zip(measure.bands, filters, strict=True)
        )
        column = (blocks.stop - blocks.start) * layout.block_size
        row = len(self._patches) * PARTS * WIDTH
        top, bottom = (row * (slab.rows.start + y) for y in (rows.start, rows.stop))
        state = self._states[measure][strips, top:bottom]
        lanes.kernel(scan_tile, layout)(
            bands,
            *(aligned_zeros((kept, count, column)) for kept in layout.strips_kept),
            aligned_zeros((sum(layout.blocks_kept) * layout.block_size,)),
            staggered_zeros((count, state.shape[1] // PARTS)),
            state,
            state.view(np.int32),
            self._seen,
        )

    def results(self) -> Iterator[list[np.ndarray]]:
        """Each measure's maps, one (3, rows, columns) array a patch. Frees the scan as it goes."""
        self._halves.clear()
        for measure in self._measures:
            finish = functools.partial(self._maps, self._states.pop(measure))
            yield in_parallel(finish, range(len(self._patches)))

    def _maps(self, state: np.ndarray, index: int) -> np.ndarray:
        (height, width), radius = self._shape, self._patches[index] // 2
        shape = 3, self._slabs[-1].rows.stop, len(state) * WIDTH
        maps = np.empty(shape, np.min_scalar_type(self._seen - 1))
        lanes.kernel(read_out)(
            state, state.view(np.int32), len(self._patches), index, np.float32(2 / self._seen), maps
        )
        return maps[:, radius : radius + height, radius : radius + width]
