"""The inpainting network of Deep Image Prior (Ulyanov et al., arXiv 1711.10925), without skips."""

from torch import nn


def _convolve(inputs: int, outputs: int, size: int, stride: int = 1) -> list[nn.Module]:
    mode = "reflect" if size > 1 else "zeros"
    return [
        nn.Conv2d(inputs, outputs, size, stride, size // 2, bias=False, padding_mode=mode),  # type: ignore[arg-type]
        nn.BatchNorm2d(outputs, track_running_stats=False),
        nn.LeakyReLU(0.2, inplace=True),
    ]


def hourglass(inputs: int, channels: int, levels: int) -> nn.Sequential:
    """Takes images whose sides are multiples of 2^levels, and at least twice that."""
    layers: list[nn.Module] = []
    for level in range(levels):
        layers += _convolve(channels if level else inputs, channels, 3, stride=2)
        layers += _convolve(channels, channels, 3)
    for _ in range(levels):
        # Repeating pixels leaves a batch's statistics as they are, so normalise the smaller image.
        layers += [nn.BatchNorm2d(channels, track_running_stats=False), nn.Upsample(scale_factor=2)]
        layers += _convolve(channels, channels, 3) + _convolve(channels, channels, 1)
    return nn.Sequential(*layers, nn.Conv2d(channels, 1, 1), nn.Sigmoid())
