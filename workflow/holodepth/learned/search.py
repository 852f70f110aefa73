"""Run the scorer over a volume of any size, in overlapping pieces."""

import functools
from collections.abc import Iterable

import torch
from torch import Tensor
from torch.nn.functional import pixel_shuffle

from holodepth.compute.arrays import large_tensor
from holodepth.compute.device import mixed_precision
from holodepth.learned.candidates import Candidates, best_of, near_and_far, two_modes
from holodepth.learned.dispatch import side_by_side
from holodepth.learned.evidence import in_cache
from holodepth.learned.networks import Scorer, log_odds
from holodepth.learned.tiles import in_tiles, pieces, scaled

# In the scorer's own grid, whose step is 2 planes and 8 pixels. All are multiples of its coarsest.
RUN, RUN_OVERLAP = 128, 16
TILE, TILE_OVERLAP = 224, 8  # a larger one would overlap less, but its planes would leave the cache


def _search_run(
    scorer: Scorer, embedded: list[Tensor], core: slice, first_plane: int
) -> Candidates:
    def modes(scores: Tensor) -> Tensor:
        return torch.cat(two_modes(log_odds(scores), core, first_plane))

    def search_tile(down: slice, across: slice) -> Tensor:
        with mixed_precision(str(embedded[0].device)):
            scores = scorer([pair[down, across] for pair in embedded])
        rows = scores.flatten(1, 2)
        bands = rows.split(in_cache(rows[:, 0], rows.shape[1], 2), 1)
        found = torch.cat(side_by_side(modes, bands, scores), 1)
        return pixel_shuffle(found.unflatten(1, (4, -1)), 2).squeeze(1)

    return Candidates(*in_tiles(search_tile, embedded[0].shape, TILE, TILE_OVERLAP, 2).split(2))


def _embedded(scorer: Scorer, features: Tensor) -> Tensor:
    """In bands of rows, which stay in the cache."""
    rows, bands = features.shape[2] // 2, []
    for band, core in pieces(rows, max(2 * in_cache(features[:, :, 0], rows, 2), 16), 1):
        embedded = scorer.embed(features[:, :, scaled(band, 2)])
        bands.append(embedded[:, scaled(core, 1, band.start)].bfloat16())
    return torch.cat(bands, 1) if len(bands) > 1 else bands[0]


def _pairs(scorer: Scorer, features: Tensor) -> list[Tensor]:
    groups = features.split(2 * in_cache(features[0], len(features), 2))
    with mixed_precision(str(features.device)):
        embedded = side_by_side(functools.partial(_embedded, scorer), groups, features)
    return [pair for group in embedded for pair in group]


class Search:
    """Over so many `planes`, which must fill whole PLANE_BLOCKs.

    `spare` planes at each end are only context, and hold no candidate.
    """

    def __init__(self, planes: int, spare: int = 0) -> None:
        self._count, self._ends = planes // 2, spare // 2  # in pairs of planes
        self._held: tuple[Tensor, ...] = ()

    def _hold(self, index: int, pair: Tensor) -> None:
        """In one block for every look: fresh memory is slow, and single pairs fragment the heap."""
        self._held = self._held or large_tensor(pair, min(self._count, RUN), *pair.shape).unbind()
        self._held[index % RUN].copy_(pair)

    def candidates(self, scorer: Scorer, evidence: Iterable[Tensor]) -> Candidates:
        """The near and the far one of each cell."""
        pairs = (pair for batch in evidence for pair in _pairs(scorer, batch))
        found, seen = None, 0
        for run, core in pieces(self._count, RUN, RUN_OVERLAP):
            for i in range(seen, run.stop):
                self._hold(i, next(pairs))
            seen = run.stop
            if seen == self._count:
                next(pairs, None)  # lets the volume free its buffers
            wanted = slice(max(core.start, self._ends), min(core.stop, self._count - self._ends))
            embedded = [self._held[i % RUN] for i in range(run.start, run.stop)]
            here = _search_run(scorer, embedded, scaled(wanted, 2, run.start), 2 * run.start)
            found = here if found is None else best_of(found, here)
        assert found is not None
        return near_and_far(found)
