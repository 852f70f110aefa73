"""One resumable optimisation loop, for every network."""

import logging
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import torch
import torch._dynamo  # as an optimiser would, for seconds: this way, forked jobs share it
from torch import Tensor, nn
from torch.utils.data import DataLoader, Dataset

from holodepth.compute.device import channels_last, mixed_precision
from holodepth.files.checkpoints import resume, save_checkpoint

RATE = 1e-3
WARM_UP_STEPS = 100
CHECKPOINT_STEPS = 250

log = logging.getLogger(__name__)


class _Batches(Dataset[Any]):
    """Each step's seed follows from its number, so a resumed run does not start them over."""

    def __init__(self, draw: Callable[[np.random.Generator], Any], seed: int) -> None:
        self._draw, self._seed = draw, seed

    def __getitem__(self, step: int) -> Any:
        return self._draw(np.random.default_rng([self._seed, step]))


def _one_thread(_worker: int) -> None:
    os.environ["OMP_NUM_THREADS"] = "1"


def _as_matrix(weight: Tensor) -> Tensor:
    return weight.movedim(1, -1).flatten(1)  # a view, as weights are channels-last


def fit(
    network: nn.Module,
    draw: Callable[[np.random.Generator], tuple[Tensor, ...]],
    loss_of: Callable[..., Tensor],
    steps: int,
    checkpoint: Path,
    device: str,
    cool_down: float = 0.5,
    rate: float = RATE,
) -> None:
    """Minimise `loss_of(*draw(rng))`, carrying on from `checkpoint` if there is one."""
    network.to(device)
    channels_last(network)
    free = [one for one in network.parameters() if one.requires_grad]
    weights = [weight for weight in free if weight.dim() > 1]
    biases = [bias for bias in free if bias.dim() == 1]
    matrices = [_as_matrix(weight.detach()) for weight in weights]
    optimisers = [
        torch.optim.Muon(matrices, rate, weight_decay=0.15, adjust_lr_fn="match_rms_adamw"),
        torch.optim.Adam(biases, rate),
    ]
    parts: list[Any] = [network, *optimisers]
    done = resume(checkpoint, parts)

    batches = DataLoader(
        _Batches(draw, seed=steps),  # so that one round does not repeat another
        batch_size=None,
        sampler=range(done, steps),
        num_workers=max(torch.get_num_threads() // 2, 1),
        worker_init_fn=_one_thread,
        multiprocessing_context="fork",  # the workers share the examples in memory
    )
    losses = []
    for step, batch in enumerate(batches, done + 1):
        network.zero_grad()
        with mixed_precision(device):
            loss = loss_of(*(tensor.to(device) for tensor in batch))
        loss.backward()
        nn.utils.clip_grad_norm_(network.parameters(), 1.0, error_if_nonfinite=True)
        for matrix, weight in zip(matrices, weights, strict=True):
            assert weight.grad is not None
            matrix.grad = _as_matrix(weight.grad)
        share = min(step / WARM_UP_STEPS, 1, (steps + 1 - step) / (cool_down * steps))
        for optimiser in optimisers:
            optimiser.param_groups[0]["lr"] = rate * share
            optimiser.step()
        losses.append(loss.item())
        if step % CHECKPOINT_STEPS == 0 or step == steps:
            log.info("step %d of %d: loss %.4f", step, steps, np.mean(losses[-CHECKPOINT_STEPS:]))
            save_checkpoint(checkpoint, step, parts)
