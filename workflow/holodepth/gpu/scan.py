"""The focus scan on tensors."""

import functools
from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import avg_pool2d, pad

from holodepth.compute.threads import spans
from holodepth.focus.extremes import Extremes
from holodepth.focus.measures import Measure
from holodepth.gpu.filters import bands_of
from holodepth.gpu.pointwise import Formula, pointwise
from holodepth.gpu.tracing import has_kernels
from holodepth.gpu.windows import KernelWindows

SUMS_AT_ONCE = 500_000_000  # over planes, terms, patches and pixels


class PlainWindows:
    """What `KernelWindows` does, where there is no Triton."""

    def __init__(self, _like: Tensor, measure: Measure, patches: tuple[int, ...]) -> None:
        self._measure, self._patches = measure, patches
        self._kept: Extremes | None = None

    def _scores(self, terms: Tensor, patch: int) -> Tensor:
        padded = pad(terms, (patch // 2,) * 4, mode="replicate")
        means = avg_pool2d(avg_pool2d(padded, (patch, 1), 1), (1, patch), 1)
        return self._measure.score(means.unbind(1), terms.new_ones(()))

    def add(self, terms: Tensor, first_plane: int) -> None:
        scores = torch.stack([self._scores(terms, patch) for patch in self._patches], 1)
        (lowest, arg_min), (highest, arg_max) = scores.min(0), scores.max(0)
        arg_min, arg_max = ((plane + first_plane).short() for plane in (arg_min, arg_max))
        new = Extremes(lowest, highest, scores.sum(0), arg_min, arg_max)
        if old := self._kept:
            new.arg_min = torch.where(lowest < old.lowest, arg_min, old.arg_min)
            new.arg_max = torch.where(highest > old.highest, arg_max, old.arg_max)
            new.lowest, new.highest = lowest.minimum(old.lowest), highest.maximum(old.highest)
            new.total += old.total
        self._kept = new

    def extremes(self) -> Extremes:
        assert self._kept is not None
        return self._kept


@functools.cache
def _terms_of(measure: Measure) -> Formula:
    def terms(gain: Any, *bands: Any) -> list[Any]:
        scaled = {band: image * gain for band, image in zip(measure.bands, bands, strict=True)}
        return measure.terms(scaled.__getitem__, gain)

    return terms


class TensorScan:
    def __init__(
        self, like: Tensor, _shape: Any, measures: list[Measure], patches: tuple[int, ...]
    ) -> None:
        windows = KernelWindows if has_kernels(like) else PlainWindows
        self._windows = {measure: windows(like, measure, patches) for measure in measures}
        sums = like.numel() * len(patches) * max(measure.means for measure in measures)
        self._planes_at_once, self._seen = max(SUMS_AT_ONCE // sums, 1), 0

    def add(self, batch: Tensor, gain: float) -> None:
        scale = batch.new_full((), gain)
        for some in spans(len(batch), self._planes_at_once):
            planes = batch[some]
            filtered = bands_of(planes)
            for measure, windows in self._windows.items():
                terms = planes.new_empty(len(planes), measure.means, *planes.shape[1:])
                bands = [filtered(band) for band in measure.bands]
                pointwise(_terms_of(measure), [scale, *bands], terms.unbind(1))
                windows.add(terms, self._seen)
            self._seen += len(planes)

    def results(self) -> Iterator[np.ndarray]:
        """Each measure's maps, as (patch, kind, row, column)."""
        for windows in self._windows.values():
            maps = torch.stack(windows.extremes().maps(2 / self._seen, torch.where), 1)
            maps = maps.byte() if self._seen <= 256 else maps
            # Pinned memory takes a copy several times as fast.
            yield torch.empty_like(maps, device="cpu", pin_memory=maps.is_cuda).copy_(maps).numpy()


def scanner(batch: Tensor) -> Any:
    return functools.partial(TensorScan, batch[0])
