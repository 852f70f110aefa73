"""Running extremes on the CPU, as (strip, block of rows × patch × row × PARTS × lane).

Kernels take the same memory twice: as `floats` for the scores, and as `integers` for the planes.
"""

import numpy as np

from holodepth.compute import lanes
from holodepth.compute.arrays import aligned_zeros
from holodepth.compute.lanes import WIDTH, Memory, Register, Traced
from holodepth.focus.extremes import Extremes

QUAD = 4  # rows in a block
PARTS = 4  # lowest, highest, total, and one integer for two planes
SCORES_IN_REGISTERS = WIDTH // 4  # each takes five, and narrow vectors come with fewer
HALF_WORD = 16  # bits of each plane


def no_extremes(strips: int, vectors: int) -> np.ndarray:
    """Before the first plane, for `vectors` scores a strip."""
    state = aligned_zeros((strips, vectors * PARTS * WIDTH))
    empty = np.array([np.inf, -np.inf, 0, 0], np.float32)
    state[...] = np.tile(empty.repeat(WIDTH), vectors)
    return state


def _read(floats: Memory, integers: Memory, strip: Traced, at: Traced) -> list[Traced]:
    """The fields of Extremes, for the score at `at`."""
    both = integers[strip, at * PARTS + 3 * WIDTH]
    scores = [floats[strip, at * PARTS + part * WIDTH] for part in range(3)]
    return [*scores, both & (1 << HALF_WORD) - 1, both >> HALF_WORD]


def keep_extremes(
    scores: Memory, first_plane: Traced, floats: Memory, integers: Memory, strip: Traced
) -> None:
    for start in lanes.loop(0, scores.shape[1], SCORES_IN_REGISTERS * WIDTH):
        places = [start + i * WIDTH for i in range(SCORES_IN_REGISTERS)]
        kept = [[*map(Register, _read(floats, integers, strip, at))] for at in places]
        for plane in lanes.loop(0, scores.shape[0]):
            for at, (lowest, highest, total, arg_min, arg_max) in zip(places, kept, strict=True):
                score = scores[plane, at]
                lower, higher = score < lowest.value, score > highest.value
                arg_min.value = lanes.where(lower, first_plane + plane, arg_min.value)
                arg_max.value = lanes.where(higher, first_plane + plane, arg_max.value)
                lowest.value = lanes.where(lower, score, lowest.value)
                highest.value = lanes.where(higher, score, highest.value)
                total.value += score
        for at, (*values, arg_min, arg_max) in zip(places, kept, strict=True):
            for part, register in enumerate(values):
                floats[strip, at * PARTS + part * WIDTH] = register.value
            both = arg_min.value | arg_max.value * (1 << HALF_WORD)
            integers[strip, at * PARTS + 3 * WIDTH] = both


def read_out(
    floats: Memory,
    integers: Memory,
    patches: Traced,
    index: Traced,
    twice_share: Traced,
    maps: Memory,
) -> None:
    """The `maps` (kind, row, column) of the patch with this `index`."""
    for strip in lanes.loop(0, floats.shape[0]):
        for top in lanes.loop(0, maps.shape[1], QUAD):
            for i in range(QUAD):
                at = (top * patches + index * QUAD + i) * WIDTH
                found = Extremes(*_read(floats, integers, strip, at))
                for kind, values in enumerate(found.maps(twice_share, lanes.where)):
                    maps[kind, top + i, strip * WIDTH] = values
