"""Run the scorer over a volume of any size, in overlapping pieces."""

from collections.abc import Iterable

import torch
from torch import Tensor

from holodepth.compute.device import mixed_precision
from holodepth.compute.threads import spans
from holodepth.learned.candidates import Candidates, best_of, near_and_far, two_modes
from holodepth.learned.evidence import BLOCK, CELL, in_cache
from holodepth.learned.networks import Scorer, log_odds

# In the scorer's own grid, whose step is 2 planes and 8 pixels. All are multiples of its coarsest.
RUN, RUN_OVERLAP = 128, 16
TILE_OVERLAP = 8
VOXELS_AT_ONCE = 128**3
ALIGNMENT = BLOCK // (2 * CELL)


def _pieces(length: int, size: int, overlap: int) -> list[tuple[slice, slice]]:
    """Overlapping spans of at most `size`, each with the core that it answers for."""
    if length <= size:
        return [(slice(0, length), slice(0, length))]
    cores = spans(length, size - 2 * overlap)
    return [(slice(max(c.start - overlap, 0), min(c.stop + overlap, length)), c) for c in cores]


def _cells_within(piece: slice, core: slice) -> slice:
    return slice(2 * (core.start - piece.start), 2 * (core.stop - piece.start))


def _search_run(
    scorer: Scorer, embedded: list[Tensor], core: slice, first_plane: int
) -> Candidates:
    rows, columns, _ = embedded[0].shape
    # A hologram that needs many tiles has the memory for larger ones, which overlap less.
    area = max(VOXELS_AT_ONCE / len(embedded), rows * columns / 7)
    size = int(area**0.5) // ALIGNMENT * ALIGNMENT
    strips = []
    for down, down_core in _pieces(rows, size, TILE_OVERLAP):
        tiles = []
        for across, across_core in _pieces(columns, size, TILE_OVERLAP):
            with mixed_precision(str(embedded[0].device)):
                scores = scorer([pair[down, across] for pair in embedded])
            scores = scores[:, _cells_within(down, down_core), _cells_within(across, across_core)]
            bands = scores.split(in_cache(scores[:, 0], scores.shape[1], 2), 1)
            found = [torch.cat(two_modes(log_odds(band), core, first_plane)) for band in bands]
            tiles.append(torch.cat(found, 1))
        strips.append(torch.cat(tiles, 2))
    return Candidates(*torch.cat(strips, 1).split(2))


def _embedded(scorer: Scorer, features: Tensor) -> Tensor:
    with mixed_precision(str(features.device)):
        return scorer.embed(features).bfloat16()


def find_candidates(
    scorer: Scorer, evidence: Iterable[Tensor], planes: int, spare: int = 0
) -> Candidates:
    """The near and the far candidate of each cell. The planes must fill whole PLANE_BLOCKs.

    `spare` planes at each end are only context, and hold no candidate.
    """
    count, ends = planes // 2, spare // 2  # in pairs of planes
    pairs = (pair for batch in evidence for pair in _embedded(scorer, batch))
    held: list[Tensor] = []
    found, seen = None, 0
    for run, core in _pieces(count, RUN, RUN_OVERLAP):
        held = held[len(held) - (seen - run.start) :] + [next(pairs) for _ in range(seen, run.stop)]
        seen = run.stop
        if seen == count:
            next(pairs, None)  # lets the volume free its buffers
        wanted = slice(max(core.start, ends), min(core.stop, count - ends))
        here = _search_run(scorer, held, _cells_within(run, wanted), 2 * run.start)
        found = here if found is None else best_of(found, here)
    assert found is not None
    return near_and_far(found)
