"""The inpainting network of Deep Image Prior (Ulyanov et al., arXiv 1711.10925), without skips."""

import torch
from torch import Tensor, nn
from torch.nn.functional import avg_pool2d, conv_transpose2d, pad


class Enlarging(nn.Conv2d):
    """Repeats each pixel 2 × 2, mirrors the border and convolves 3 × 3, in 4/9 of the products."""

    def __init__(self, channels: int) -> None:
        super().__init__(channels, channels, 3, bias=False)

    def forward(self, x: Tensor) -> Tensor:
        summed = avg_pool2d(self.weight, 2, 1, 1, divisor_override=1)
        kernel = summed.flip(2, 3).transpose(0, 1).contiguous(memory_format=torch.channels_last)
        return conv_transpose2d(pad(x, (1, 1, 1, 1), "replicate"), kernel, None, 2, 3)


def _activate(channels: int) -> list[nn.Module]:
    return [nn.BatchNorm2d(channels, track_running_stats=False), nn.LeakyReLU(0.2, inplace=True)]


def _convolve(inputs: int, outputs: int, size: int, stride: int = 1) -> list[nn.Module]:
    mode = "reflect" if size > 1 else "zeros"
    return [
        nn.Conv2d(inputs, outputs, size, stride, size // 2, bias=False, padding_mode=mode),  # type: ignore[arg-type]
        *_activate(outputs),
    ]


def hourglass(inputs: int, channels: int, levels: int) -> nn.Sequential:
    """Takes images whose sides are multiples of 2^levels, and at least twice that."""
    layers: list[nn.Module] = []
    for level in range(levels):
        layers += _convolve(channels if level else inputs, channels, 3, stride=2)
        layers += _convolve(channels, channels, 3)
    for _ in range(levels):
        # Repeating pixels leaves a batch's statistics as they are, so normalise the smaller image.
        layers += [nn.BatchNorm2d(channels, track_running_stats=False), Enlarging(channels)]
        layers += _activate(channels) + _convolve(channels, channels, 1)
    return nn.Sequential(*layers, nn.Conv2d(channels, 1, 1), nn.Sigmoid())
