"""Each pixel's brightest plane: where a lone point or a thin line is, however crowded its cell."""

from collections import deque
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from holodepth.compute import lanes
from holodepth.compute.arrays import Array, is_tensor, namespace, round_up
from holodepth.compute.lanes import WIDTH, Memory, Register, Traced
from holodepth.compute.threads import in_parallel, shares
from holodepth.gpu import tracing
from holodepth.gpu.pointwise import pointwise
from holodepth.learned.evidence import body_and_tail
from holodepth.volume import Volume


class _Running(NamedTuple):
    peak: Array
    before_peak: Array
    after_peak: Array
    planes_since: Array
    total: Array
    last: Array

    def add(self, here: Array, where: Callable[..., Array]) -> "_Running":
        brighter = here > self.peak
        return _Running(
            where(brighter, here, self.peak),
            where(brighter, self.last, self.before_peak),
            where(self.planes_since < 1, here, self.after_peak),
            where(brighter, 0.0, self.planes_since + 1),
            self.total + here,
            here,
        )


def _after_planes(*state_and_planes: Array) -> _Running:
    parts = len(_Running._fields)
    running = _Running(*state_and_planes[:parts])
    for plane in state_and_planes[parts:]:
        running = running.add(plane, tracing.where)
    return running


def _add_rows(batch: Memory, state: Memory, top: Traced, bottom: Traced) -> None:
    for y in lanes.loop(top, bottom):
        for x in lanes.loop(0, batch.shape[2], WIDTH):
            kept = [Register(state[part, y, x]) for part in range(len(_Running._fields))]
            for plane in lanes.loop(0, batch.shape[0]):
                batch.prefetch(plane, y, x + 4 * WIDTH)
                running = _Running(*(register.value for register in kept))
                added = running.add(batch[plane, y, x], lanes.where)
                for register, value in zip(kept, added, strict=True):
                    register.value = value
            for part, register in enumerate(kept):
                state[part, y, x] = register.value


class Watched:
    """A volume that notes each pixel's peak as its planes go by."""

    def __init__(self, volume: Volume) -> None:
        self.shape, self._volume = volume.shape, volume
        self._state: Array = None

    def __iter__(self) -> Iterator[Array]:
        for batch in self._volume:
            self._add(batch)
            yield batch

    def _add(self, batch: Array) -> None:
        if self._state is None:
            shape = len(_Running._fields), self.shape[1], round_up(self.shape[2], WIDTH)
            self._state = namespace(batch).zeros(shape, dtype=batch.dtype, device=batch.device)
        if is_tensor(batch):
            state = self._state[..., : self.shape[2]].unbind()
            pointwise(_after_planes, [*state, *batch], state)
            return
        kernel, (body, tail) = lanes.kernel(_add_rows), body_and_tail(batch, WIDTH)

        def add_rows(y: slice) -> None:
            kernel(body, self._state, y.start, y.stop)
            kernel(tail, self._state[..., body.shape[2] :], y.start, y.stop)

        in_parallel(add_rows, shares(self.shape[1]))

    def peaks(self, rms: float) -> Tensor:
        """Fractional plane; then height, curvature and the mean of all planes, over `rms`."""
        count, _, columns = self.shape
        state, self._state = torch.as_tensor(self._state)[..., :columns], None
        peak, before, after, since, total, _ = state
        curvature = (2 * peak - before - after).clamp_(min=np.finfo(np.float32).tiny)
        plane = count - 1 - since + ((after - before) / (2 * curvature)).clamp_(-0.5, 0.5)
        return torch.stack([plane, peak / rms, curvature / rms, total / (count * rms)])


def peaks_of(volume: Volume) -> Tensor:
    watched = Watched(volume)
    deque(watched, 0)
    return watched.peaks(1.0)
