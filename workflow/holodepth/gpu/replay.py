"""Repeat a step of many small kernels as one CUDA graph, which Python does not hold back."""

from collections import Counter
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

WARM_UP_CALLS = 2  # in which optimisers and libraries set themselves up


class Replayed:
    """`step`, taking tensors from the CPU. Its result is valid until the next call.

    On a GPU, `step` must not wait for it, and only its tensors and their shapes may differ between
    calls. Each set of shapes gets a graph of its own.
    """

    def __init__(self, step: Callable[..., Any], device: str) -> None:
        self._step, self._device = step, device
        self._calls: Counter[tuple[torch.Size, ...]] = Counter()
        self._graphs: dict[tuple[torch.Size, ...], tuple[Any, list[Tensor], Any]] = {}
        if device != "cpu":
            self._stream, self._pool = torch.cuda.Stream(device), torch.cuda.graph_pool_handle()

    def __call__(self, *tensors: Tensor) -> Any:
        if self._device == "cpu":
            return self._step(*tensors)
        callers = torch.cuda.current_stream(self._device)
        self._stream.wait_stream(callers)
        with torch.cuda.stream(self._stream):  # the default one cannot be recorded
            result = self._on_gpu(tensors)
        callers.wait_stream(self._stream)
        return result

    def _on_gpu(self, tensors: tuple[Tensor, ...]) -> Any:
        shapes = tuple(tensor.shape for tensor in tensors)
        if shapes not in self._graphs:
            inputs = [tensor.to(self._device) for tensor in tensors]
            self._calls[shapes] += 1
            if self._calls[shapes] <= WARM_UP_CALLS:
                return self._step(*inputs)
            graph = torch.cuda.CUDAGraph()
            with torch.cuda.graph(graph, self._pool, self._stream, "thread_local"):
                self._graphs[shapes] = graph, inputs, self._step(*inputs)
        graph, inputs, result = self._graphs[shapes]
        for placed, tensor in zip(inputs, tensors, strict=True):
            placed.copy_(tensor, non_blocking=True)
        graph.replay()
        return result
