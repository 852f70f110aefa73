"""One resumable optimisation loop, for every network."""

import functools
import logging
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.utils.data import DataLoader, Dataset

from holodepth.compute.device import channels_last, mixed_precision
from holodepth.files.checkpoints import resume, save_checkpoint
from holodepth.gpu.replay import Replayed

WARM_UP_STEPS = 100
CHECKPOINT_STEPS = 250

log = logging.getLogger(__name__)


class Task(NamedTuple):
    """Minimise `loss_of(*draw(rng))`. On a GPU, the loss is `Replayed`."""

    draw: Callable[[np.random.Generator], tuple[Tensor, ...]]
    loss_of: Callable[..., Tensor]


class _Batches(Dataset[Any]):
    """Each step's seed follows from its number, so a resumed run does not start them over."""

    def __init__(self, tasks: list[Task], seed: int) -> None:
        self._tasks, self._seed = tasks, seed

    def __getitem__(self, step: int) -> Any:
        rng = np.random.default_rng([self._seed, step])
        return [task.draw(rng) for task in self._tasks]


def _one_thread(_worker: int) -> None:
    os.environ["OMP_NUM_THREADS"] = "1"


def _as_matrix(weight: Tensor) -> Tensor:
    return weight.movedim(1, -1).flatten(1)  # a view, as weights are channels-last


def _optimisers(weights: list[nn.Parameter], rate: float) -> list[torch.optim.Optimizer]:
    """Every weight gets a gradient that stays in place."""
    matrices = []
    for weight in weights:
        weight.grad = torch.zeros_like(weight)
        if weight.dim() > 1:
            matrices.append(_as_matrix(weight.detach()))
            matrices[-1].grad = _as_matrix(weight.grad)
    biases = [bias for bias in weights if bias.dim() == 1]
    return [
        torch.optim.Muon(matrices, rate, weight_decay=0.15, adjust_lr_fn="match_rms_adamw"),
        torch.optim.Adam(biases, rate, fused=True, capturable=True),
    ]


def fit(
    networks: list[nn.Module],
    tasks: list[Task],
    steps: int,
    checkpoint: Path,
    device: str,
    cool_down: float = 0.5,
    rate: float = 1e-3,
) -> None:
    """Each step takes one batch of every task. It carries on from `checkpoint` if there is one."""
    for network in networks:
        channels_last(network.to(device))
    weights = [weight for network in networks for weight in network.parameters()]
    optimisers = _optimisers(weights, rate)
    parts: list[Any] = [*networks, *optimisers]
    done = resume(checkpoint, parts)

    def add_gradients(task: Task, *batch: Tensor) -> Tensor:
        with mixed_precision(device):
            loss = task.loss_of(*batch)
        loss.backward()
        return loss.detach()

    @torch.no_grad()
    def descend(share: Tensor) -> None:
        """A replayed step cannot change its rate, so it goes the whole way and partly back."""
        before, back = [weight.clone() for weight in weights], 1 - share
        for network in networks:
            nn.utils.clip_grad_norm_(network.parameters(), 1.0)
        for optimiser in optimisers:
            optimiser.step()
            optimiser.zero_grad(set_to_none=False)
        for weight, earlier in zip(weights, before, strict=True):
            weight.lerp_(earlier, back)

    batches = DataLoader(
        _Batches(tasks, seed=steps),  # so that one round does not repeat another
        batch_size=None,
        sampler=range(done, steps),
        num_workers=max(torch.get_num_threads() // 2, 1),
        pin_memory=device != "cpu",
        worker_init_fn=_one_thread,
        multiprocessing_context="fork",  # the workers share the examples in memory
    )
    learners = [Replayed(functools.partial(add_gradients, task), device) for task in tasks]
    update, losses = Replayed(descend, device), []
    for step, drawn in enumerate(batches, done + 1):
        by_task = [learn(*batch) for learn, batch in zip(learners, drawn, strict=True)]
        losses.append(torch.stack(by_task))
        share = min(step / WARM_UP_STEPS, 1, (steps + 1 - step) / (cool_down * steps))
        update(torch.tensor(float(share)))
        if step % CHECKPOINT_STEPS == 0 or step == steps:
            means, losses = torch.stack(losses).mean(0).cpu().numpy(), []
            log.info("step %d of %d: loss %s", step, steps, means.round(4))
            if not np.isfinite(means).all():
                raise FloatingPointError(f"the fit diverged before step {step}")
            save_checkpoint(checkpoint, step, parts)
