"""The paper's fusion: fit a network, fed fixed noise, to all the maps of one hologram."""

import time
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import interpolate

from holodepth.compute.arrays import beside, round_up
from holodepth.compute.device import channels_last, mixed_precision
from holodepth.files.checkpoints import resume, save_checkpoint
from holodepth.fusion.adam import Adam
from holodepth.fusion.hourglass import hourglass
from holodepth.fusion.median import middle_values, placed
from holodepth.fusion.settings import DipSettings
from holodepth.gpu.tracing import has_kernels
from holodepth.progress import tracked

NOISE_LEVEL = 0.1
BFLOAT16_CHANNELS = 64  # a narrower network gains nothing from it
SOBEL_MAPS = 4  # of a step's maps, which come in random order: the term is costly
CHECKPOINT_SECONDS = 60.0
SMALLEST_SIDE = 128  # `reduction` stops here
COMPILED_FROM = 5e11  # steps × pixels × channels, a fifth of the paper's fit


def _sobel(images: Tensor) -> Tensor:
    """Summed magnitudes of both Sobel gradients."""
    total = images.new_zeros(())
    for turned in (images, images.mT):
        slope = turned[..., 2:] - turned[..., :-2]
        pairs = slope[..., 1:, :] + slope[..., :-1, :]
        total = total + (pairs[..., 1:, :] + pairs[..., :-1, :]).abs().sum()
    return total


def fusion_loss(estimate: Tensor, maps: Tensor, settings: DipSettings) -> Tensor:
    """The paper's equation 10, averaged over `maps`."""
    error = (estimate - maps).abs() if settings.loss == "absolute" else (estimate - maps).square()
    loss = error.mean()
    if settings.regulariser == "sobel":
        some = error[:SOBEL_MAPS]
        return loss + settings.regulariser_weight * _sobel(some) / some.numel()
    if settings.regulariser == "total-variation":
        variation = sum(estimate.diff(dim=axis).abs().sum() for axis in (-1, -2))
        return loss + settings.regulariser_weight * variation / estimate.numel()
    return loss


def _targets(maps: Sequence[np.ndarray], planes: int, reduction: int) -> Tensor:
    """The maps at the centre of every `reduction`² pixels, scaled to the sigmoid's range."""
    centres = [
        np.minimum(np.arange(0, size, reduction) + reduction // 2, size - 1)
        for size in maps[0].shape
    ]
    picked = np.stack([one[np.ix_(*centres)] for one in maps]).astype(np.float32)
    return (torch.from_numpy(picked) + 0.5) / planes


def _worth_compiling(noise: Tensor, settings: DipSettings) -> bool:
    work = settings.steps * noise[0, 0].numel() * settings.channels
    return work >= COMPILED_FROM and noise.is_cuda and has_kernels(noise)


def fuse(
    maps: Sequence[np.ndarray],
    planes: int,
    settings: DipSettings,
    device: str = "cpu",
    checkpoint: Path | None = None,
) -> np.ndarray:
    """The fused plane index. Given a `checkpoint`, an interrupted fit carries on from it."""
    rows, columns = maps[0].shape
    reduction = max(min(settings.reduction, int((rows * columns) ** 0.5) // SMALLEST_SIDE), 1)
    targets = _targets(maps, planes, reduction).to(device)
    height, width = targets.shape[1:]
    unit = 2**settings.levels
    sides = (max(round_up(size, unit), 2 * unit) for size in (height, width))
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(settings.seed)
        network = hourglass(settings.noise_channels, settings.channels, settings.levels)
        noise = NOISE_LEVEL * torch.rand(1, settings.noise_channels, *sides)
    channels_last(network.to(device))
    noise = noise.to(device, memory_format=torch.channels_last)
    body, head = network[:-2], network[-2:]

    stepped = torch.compile(body) if _worth_compiling(noise, settings) else body

    def estimate(body: Callable[[Tensor], Tensor] = body) -> Tensor:
        with mixed_precision(device, settings.channels >= BFLOAT16_CHANNELS):
            features = body(noise)
        return head(features.float())[..., :height, :width]  # bfloat16 cannot tell planes apart

    optimiser = Adam(list(network.parameters()))
    done = resume(checkpoint, [network, optimiser]) if checkpoint else 0
    saved_at = time.monotonic()
    for step in tracked(range(done, settings.steps), "fusing", "step"):
        drawn = np.random.default_rng([settings.seed, step]).permutation(len(maps))
        chosen = targets[beside(targets, drawn[: settings.maps_per_step])]
        optimiser.step(fusion_loss(estimate(stepped)[0], chosen, settings), settings.rate_at(step))
        if checkpoint and time.monotonic() - saved_at > CHECKPOINT_SECONDS:
            save_checkpoint(checkpoint, step + 1, [network, optimiser])
            saved_at = time.monotonic()

    with torch.no_grad():
        enlarged = interpolate(estimate(), scale_factor=reduction, mode="bilinear")
    index = (enlarged[0, 0, :rows, :columns] * planes - 0.5).clamp(0, planes - 1).cpu().numpy()
    if settings.leeway is None:
        return index
    # A fit on a coarse grid blurs edges; where the maps leave no doubt, they put them back.
    return index.clip(*middle_values(placed(maps, device), settings.leeway))
