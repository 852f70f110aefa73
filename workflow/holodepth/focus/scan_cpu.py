"""Feeds the window kernel: cuts planes into tiles, and filters each band across once."""

import functools
from collections.abc import Iterator

import numpy as np

from holodepth.compute import lanes
from holodepth.compute.arrays import aligned_zeros, pad_to_multiples, round_up, staggered_zeros
from holodepth.compute.lanes import WIDTH
from holodepth.compute.threads import in_parallel, shares, spans
from holodepth.focus import window_kernel
from holodepth.focus.banded import (
    COLUMNS_AT_ONCE,
    ROWS_AT_ONCE,
    Banded,
    banded,
    filter_across,
    filter_down,
)
from holodepth.focus.bands import Band, Filter, Taps, filter_matrix
from holodepth.focus.extremes import Extremes
from holodepth.focus.measures import Measure
from holodepth.focus.window_kernel import HALF_WORD, HIGHEST, LOWEST, QUAD, TOTAL, Layout, lead

SLAB_PIXELS = 1_500_000  # rows whose bands are held at once
TILE_ROWS, TILE_COLUMNS = 132, 528  # a tile's extremes stay in cache through a batch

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
        tiles = _even_spans(width, TILE_COLUMNS, WIDTH)
        self._tiles, self._vectors = len(tiles), tiles[0].stop // WIDTH
        bands = {band for measure in measures for band in measure.bands}
        covered = np.arange(-lead(patches, WIDTH), self._tiles * self._vectors * WIDTH)
        self._width = len(covered)
        self._across = {
            across: banded(filter_matrix(across, shape[1])[covered.clip(0, shape[1] - 1)], WIDTH)
            for across in {band.across for band in bands}
        }
        slabs = _even_spans(height, max(SLAB_PIXELS // width, TILE_ROWS), QUAD)
        self._slabs = [_Slab(rows, lead(patches, QUAD), shape[0], bands) for rows in slabs]
        self._wanted = {_half(band) for band in bands}
        self._halves: dict[HalfBand, np.ndarray] = {}
        states = in_parallel(lambda _: self._empty_state(height), measures)
        self._states = dict(zip(measures, states, strict=True))
        self._seen = 0

    def _empty_state(self, height: int) -> tuple[np.ndarray, np.ndarray]:
        pixels = self._tiles, height, len(self._patches), self._vectors
        scores = aligned_zeros((*pixels, 3, WIDTH))
        scores[..., LOWEST, :], scores[..., HIGHEST, :] = np.inf, -np.inf
        return scores, aligned_zeros((*pixels, WIDTH), np.int32)

    def add(self, batch: np.ndarray, gain: float) -> None:
        batch = pad_to_multiples(batch, 1, COLUMNS_AT_ONCE)
        for half in self._wanted:
            if len(self._halves.get(half, ())) < len(batch):
                height = max(slab.height(half[0]) for slab in self._slabs)
                self._halves[half] = staggered_zeros((len(batch), height, self._width))
        for slab in self._slabs:
            in_parallel(functools.partial(self._filter, slab, batch), shares(len(batch)))
            height = slab.rows.stop - slab.rows.start
            tasks = [
                (measure, rows, tile)
                for measure in sorted(self._measures, key=lambda measure: -measure.means)
                for rows in _even_spans(height, TILE_ROWS, QUAD)
                for tile in range(self._tiles)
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
                target = out[plane, : slab.height(first)]
                lanes.kernel(filter_across)(*self._across[across], source, target)

    def _scan(self, slab: _Slab, count: int, gain: float, task: tuple[Measure, slice, int]) -> None:
        measure, rows, tile = task
        blocks = slice(rows.start // QUAD, (rows.stop + lead(self._patches, QUAD)) // QUAD)
        bands = []
        for band in measure.bands:
            starts, weights = (part[blocks] for part in slab.syntheses[band.down])
            bands.append((starts, weights * np.float32(gain), self._halves[_half(band)]))
        layout = Layout(measure, self._patches, tuple(band[1].shape[1] for band in bands))
        row = self._vectors + lead(self._patches, WIDTH) // WIDTH, measure.means * WIDTH
        scores, planes = (state[tile, slab.rows][rows] for state in self._states[measure])
        lanes.kernel(window_kernel.scan_tile, layout)(
            tuple(bands),
            aligned_zeros((layout.single_rows, *row)),
            aligned_zeros((layout.quad_rows, *row)),
            aligned_zeros(row),
            scores,
            planes,
            tile * self._vectors * WIDTH,
            self._seen,
            count,
        )

    def results(self) -> Iterator[list[np.ndarray]]:
        """Each measure's maps, one (3, rows, columns) array a patch. Frees the scan as it goes."""
        self._halves.clear()
        for measure in self._measures:
            finish = functools.partial(self._maps, *self._states.pop(measure))
            yield in_parallel(finish, range(len(self._patches)))

    def _maps(self, scores: np.ndarray, planes: np.ndarray, index: int) -> np.ndarray:
        (height, width), radius = self._shape, self._patches[index] // 2
        maps = np.empty((3, height, self._tiles, self._vectors, WIDTH), np.uint16)
        for tile in range(self._tiles):
            score, plane = (
                part[tile, radius : radius + height, index] for part in (scores, planes)
            )
            lowest, highest, total = (score[:, :, part] for part in (LOWEST, HIGHEST, TOTAL))
            extremes = Extremes(lowest, highest, total, plane & (HALF_WORD - 1), plane // HALF_WORD)
            for out, found in zip(maps[:, :, tile], extremes.maps(self._seen), strict=True):
                out[...] = found
        return maps.reshape(3, height, -1)[..., radius : radius + width]
