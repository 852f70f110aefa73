"""The per-pixel median of the maps, and how well they agree with a depth."""

from collections.abc import Sequence

import numpy as np

from holodepth.compute.arrays import Array, is_tensor, namespace, to_numpy
from holodepth.compute.device import on_device
from holodepth.compute.threads import in_parallel, spans

PIXELS_AT_ONCE = 16_384
AGREEMENT_PLANES = 3


def _strips(like: Array) -> list[slice]:
    rows, columns = like.shape
    return spans(rows, rows if is_tensor(like) else max(PIXELS_AT_ONCE // columns, 1))


def middle_values(maps: Sequence[Array], leeway: int = 0) -> np.ndarray:
    """The two values of each pixel that lie `leeway` ranks below and above its median."""
    xp = namespace(maps[0])
    below = max((len(maps) - 1) // 2 - leeway, 0)

    def of_strip(rows: slice) -> np.ndarray:
        values = xp.asarray(xp.stack([one[rows] for one in maps], -1), dtype=xp.int32)
        ordered = values.sort().values if is_tensor(values) else np.sort(values)
        return to_numpy(xp.stack([ordered[..., below], ordered[..., -1 - below]]))

    return np.concatenate(in_parallel(of_strip, _strips(maps[0])), 1).astype(np.float32)


def placed(maps: Sequence[np.ndarray], device: str) -> Sequence[Array]:
    """Torch does little with unsigned words, so they become signed ones."""
    if device == "cpu":
        return maps
    return [on_device(one if one.itemsize == 1 else one.astype(np.int16), device) for one in maps]


def median(maps: Sequence[np.ndarray], device: str = "cpu") -> np.ndarray:
    return middle_values(placed(maps, device)).mean(0)


def agreement(maps: Sequence[np.ndarray], index: np.ndarray, planes: int) -> np.ndarray:
    """Confidence from 0 to 1: the share of maps near `index`, beyond what chance would put there.

    A patch shows its focus in one of its two maps, so half of them is full agreement.
    """
    reach = max(AGREEMENT_PLANES * planes // 256, 1)
    chance = min((2 * reach + 1) / planes, 0.4)

    def of_strip(rows: slice) -> np.ndarray:
        centre = np.rint(index[rows]).astype(np.int16)
        near = sum(abs(one[rows].astype(np.int16) - centre) <= reach for one in maps)
        # A curve that only rises or falls has its extreme at an end: that is no sign of focus.
        inside = (centre > 0) & (centre < planes - 1)
        return (near / len(maps) - chance) / (0.5 - chance) * inside

    shares = in_parallel(of_strip, spans(len(index), max(8 * PIXELS_AT_ONCE // index.shape[1], 1)))
    return np.concatenate(shares).clip(0, 1).astype(np.float32)
