"""The focus scan in tensor operations, for a GPU."""

import functools
from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import avg_pool2d, pad

from holodepth.focus.bands import Band, Filter, Taps, filter_matrix
from holodepth.focus.extremes import Extremes
from holodepth.focus.measures import Measure


@functools.lru_cache(maxsize=32)
def _dense(one_axis: Filter, size: int, device: torch.device) -> Tensor:
    return torch.tensor(filter_matrix(one_axis, size).toarray(), dtype=torch.float32, device=device)


def _filter_last_axis(images: Tensor, one_axis: Filter) -> Tensor:
    size = images.shape[-1]
    if not isinstance(one_axis, Taps):
        return images @ _dense(one_axis, size, images.device).T
    padded = pad(images, (len(one_axis.weights) // 2,) * 2, mode="replicate")
    parts = [w * padded[..., i : i + size] for i, w in enumerate(one_axis.weights) if w]
    return sum(parts[1:], parts[0])


def _window_means(images: Tensor, patch: int) -> Tensor:
    padded = pad(images, (patch // 2,) * 4, mode="replicate")
    return avg_pool2d(avg_pool2d(padded, (patch, 1), 1), (1, patch), 1)


class TorchScan:
    def __init__(
        self, _shape: tuple[int, int], measures: list[Measure], patches: tuple[int, ...]
    ) -> None:
        self._measures, self._patches = measures, patches
        self._extremes: dict[tuple[Measure, int], Extremes] = {}
        self._seen = 0

    def add(self, batch: Tensor, gain: float) -> None:
        @functools.cache
        def across(one_axis: Filter) -> Tensor:
            return _filter_last_axis(batch * gain, one_axis)

        @functools.cache
        def filtered(band: Band) -> Tensor:
            return _filter_last_axis(across(band.across).mT, band.down).mT

        unused = batch.new_ones(())
        for measure in self._measures:
            terms = torch.stack(measure.terms(filtered, unused))
            for patch in self._patches:
                self._keep((measure, patch), measure.score(_window_means(terms, patch), unused))
        self._seen += len(batch)

    def _keep(self, key: tuple[Measure, int], scores: Tensor) -> None:
        (lowest, arg_min), (highest, arg_max) = scores.min(0), scores.max(0)
        arg_min, arg_max = ((plane + self._seen).short() for plane in (arg_min, arg_max))
        new = Extremes(lowest, highest, scores.sum(0), arg_min, arg_max)
        if old := self._extremes.get(key):
            new.arg_min = torch.where(lowest < old.lowest, arg_min, old.arg_min)
            new.arg_max = torch.where(highest > old.highest, arg_max, old.arg_max)
            new.lowest, new.highest = lowest.minimum(old.lowest), highest.maximum(old.highest)
            new.total += old.total
        self._extremes[key] = new

    def results(self) -> Iterator[list[np.ndarray]]:
        for measure in self._measures:
            found = (self._extremes.pop((measure, patch)) for patch in self._patches)
            maps = (extremes.maps(2 / self._seen, torch.where) for extremes in found)
            yield [torch.stack(kinds).cpu().numpy() for kinds in maps]
