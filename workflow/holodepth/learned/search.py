"""Run the scorer over a volume of any size, in overlapping pieces."""

from collections.abc import Iterable

import torch
from torch import Tensor
from torch.nn.functional import pixel_shuffle

from holodepth.compute.arrays import large_tensor
from holodepth.compute.device import mixed_precision
from holodepth.compute.threads import spans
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


def _embed(scorer: Scorer, features: Tensor, out: Tensor) -> None:
    """In groups of planes and bands of rows, which stay in the cache."""

    def embed_group(pairs: slice) -> None:
        group, rows = features[scaled(pairs, 2)], out.shape[1]
        for band, core in pieces(rows, max(2 * in_cache(group[:, :, 0], rows, 2), 16), 1):
            embedded = scorer.embed(group[:, :, scaled(band, 2)])
            out[pairs, core] = embedded[:, scaled(core, 1, band.start)]

    with mixed_precision(str(features.device)):
        side_by_side(embed_group, spans(len(out), in_cache(features[0], len(out), 2)), features)


class Search:
    """Over so many `planes`, which must fill whole PLANE_BLOCKs.

    `spare` planes at each end are only context, and hold no candidate.
    """

    def __init__(self, planes: int, spare: int = 0) -> None:
        self._count, self._ends = planes // 2, spare // 2  # in pairs of planes
        self._held = torch.empty(0)

    def _hold(self, scorer: Scorer, features: Tensor, first: int) -> int:
        """In one block for every look: fresh memory is slow, and single pairs fragment the heap."""
        pairs, _, rows, columns = (size // 2 for size in features.shape)
        if not len(self._held):
            shape = min(self._count, RUN), rows, columns, scorer.stem.out_channels
            self._held = large_tensor(features[:0].bfloat16(), *shape)
        _embed(scorer, features, self._held[first : first + pairs])
        return pairs

    def candidates(self, scorer: Scorer, evidence: Iterable[Tensor]) -> Candidates:
        """The near and the far one of each cell. No group of evidence may span two PLANE_BLOCKs."""
        groups, found, seen = iter(evidence), None, 0
        for run, core in pieces(self._count, RUN, RUN_OVERLAP):
            while seen < run.stop:
                seen += self._hold(scorer, next(groups), seen % RUN)
            if seen == self._count:
                next(groups, None)  # lets the volume free its buffers
            wanted = slice(max(core.start, self._ends), min(core.stop, self._count - self._ends))
            embedded = [self._held[i % RUN] for i in range(run.start, run.stop)]
            here = _search_run(scorer, embedded, scaled(wanted, 2, run.start), 2 * run.start)
            found = here if found is None else best_of(found, here)
        assert found is not None
        return near_and_far(found)
