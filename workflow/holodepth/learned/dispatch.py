"""When the networks leave torch's own ways on a CPU, and how they then share its cores."""

import math
from collections.abc import Callable, Sequence

import torch
from torch import Tensor

from holodepth.compute.threads import in_parallel, set_torch_threads, thread_count

TEAMS = 2  # of threads, if they divide evenly. Each holds memory of its own.


def by_own_kernels(like: Tensor) -> bool:
    """They serve a CPU in float32. They have no gradients, and torch's bfloat16 is as fast."""
    return like.is_cpu and not (torch.is_grad_enabled() or torch.is_autocast_enabled("cpu"))


def side_by_side[Item, Result](
    work: Callable[[Item], Result], items: Sequence[Item], like: Tensor
) -> list[Result]:
    """Teams that each take a whole item do not wait for each other after every operation."""
    if not by_own_kernels(like):
        return [work(item) for item in items]
    inferring = torch.is_inference_mode_enabled()

    def as_the_caller(item: Item) -> Result:
        before = torch.get_num_threads()
        set_torch_threads(thread_count())
        try:
            with torch.inference_mode(inferring), torch.no_grad():
                return work(item)
        finally:
            set_torch_threads(before)

    return in_parallel(as_the_caller, items, math.gcd(TEAMS, thread_count()))
