"""The parts of the U-Nets. They take an image (y, x, channel) or a volume (z, y, x, channel).

It goes through as slabs along its first axis, which stay in the cache and in mapped memory.
"""

from collections.abc import Iterable, Iterator

import torch
from torch import Tensor, nn
from torch.nn.functional import conv2d, layer_norm, leaky_relu_

from holodepth.learned.dispatch import by_own_kernels
from holodepth.learned.normalise import normalise_and_rectify
from holodepth.learned.strided import linear
from holodepth.learned.winograd import Winograd

LEAK = 0.1

Slabs = list[Tensor]


class Flat(nn.Conv3d):
    """A convolution and a leaky ReLU: within planes, or along z, which drops the plane at each end.

    It runs as a 2-D one: in 3-D, torch takes a path ten times slower for a few planes in float32.
    """

    def forward(self, x: Tensor) -> Tensor:
        planes, side, _ = self.kernel_size
        if by_own_kernels(x):
            if planes == 1:
                return Winograd(self, LEAK)(x)
            windows = x.unfold(0, planes, 1).mT
            return linear(windows, 3, self.weight.movedim(1, -1), self.bias, leak=LEAK)
        if planes == 1:
            result = conv2d(x.movedim(-1, 1), self.weight.squeeze(2), self.bias, 1, side // 2)
        else:
            result = conv2d(x.flatten(1, 2)[None].movedim(-1, 1), self.weight.squeeze(4), self.bias)
        return leaky_relu_(result, LEAK).movedim(1, -1).view(-1, *x.shape[1:3], self.out_channels)


class Mix(nn.Linear):
    """Runs as a convolution of size 1: torch's float32 product is twice as slow on AMD's CPUs."""

    def forward(self, x: Tensor) -> Tensor:
        line = x.reshape(1, -1, 1, self.in_features).movedim(-1, 1)
        mixed = conv2d(line, self.weight[..., None, None], self.bias)
        return mixed.movedim(1, -1).reshape(*x.shape[:-1], self.out_features)


def _bordered(slabs: Iterable[Tensor]) -> Iterator[Tensor]:
    """Each with a slice of its neighbours, or of zeros, at both ends."""
    following = iter(slabs)
    here = next(following)
    before = nothing = torch.zeros_like(here[:1])
    for after in following:
        yield torch.cat([before, here, after[:1]])
        before, here = here[-1:], after
    yield torch.cat([before, here, nothing])


def convolution(dimensions: int, inputs: int, outputs: int) -> nn.Conv2d | nn.Conv3d:
    """Of size 3, to go `through`."""
    if dimensions == 2:
        return nn.Conv2d(inputs, outputs, 3, padding=(0, 1))
    return nn.Conv3d(inputs, outputs, 3, padding=(0, 1, 1))


def through(layer: nn.Conv2d | nn.Conv3d, slabs: Iterable[Tensor]) -> Iterator[Tensor]:
    if by_own_kernels(layer.weight):
        return map(Winograd(layer), _bordered(slabs))
    return (layer(x[None].movedim(-1, 1)).movedim(1, -1).squeeze(0) for x in _bordered(slabs))


def _activated(x: Tensor) -> Tensor:
    """Normalising each position's channels keeps units alive, and leaves tiles independent."""
    return normalise_and_rectify(x) if by_own_kernels(x) else layer_norm(x, x.shape[-1:]).relu_()


class Residual(nn.Module):
    def __init__(self, dimensions: int, width: int) -> None:
        super().__init__()
        self.first, self.second = (convolution(dimensions, width, width) for _ in range(2))
        nn.init.zeros_(self.second.weight)

    def forward(self, slabs: Slabs) -> Slabs:
        inner = map(_activated, through(self.first, slabs))
        return [
            change.add_(x) for x, change in zip(slabs, through(self.second, inner), strict=True)
        ]


def _in_pairs(x: Tensor) -> Tensor:
    """A view as (y / 2, x / 2, 2, 2, channel), and likewise of a volume."""
    for axis in range(x.dim() - 1):
        x = x.unflatten(axis, (-1, 2)).movedim(axis + 1, -2)
    return x


class Halve(nn.Module):
    """A convolution of size and stride 2, as one of size 1, which CPUs run much faster."""

    def __init__(self, dimensions: int, inputs: int, outputs: int) -> None:
        super().__init__()
        self.mix = Mix(2**dimensions * inputs, outputs)

    def forward(self, x: Tensor) -> Tensor:
        if by_own_kernels(x):
            return linear(_in_pairs(x), x.dim() - 1, self.mix.weight, self.mix.bias)
        return self.mix(_in_pairs(x).flatten(x.dim() - 1))


class Double(nn.Module):
    """The transpose of Halve, added to a finer image or volume."""

    def __init__(self, dimensions: int, inputs: int, outputs: int) -> None:
        super().__init__()
        self.mix = Mix(inputs, 2**dimensions * outputs)

    def forward(self, x: Tensor, finer: Tensor) -> Tensor:
        if by_own_kernels(x):
            total = finer.to(x.dtype, copy=True)
            linear(x, x.dim() - 1, self.mix.weight, self.mix.bias, _in_pairs(total))
            return total
        pairs = _in_pairs(finer)
        total = pairs + self.mix(x).view(pairs.shape)
        for axis in reversed(range(x.dim() - 1)):
            total = total.movedim(-2, axis + 1).flatten(axis, axis + 1)
        return total


class Level(nn.Module):
    """Goes one halving down, works there and below, and adds what it found to its input."""

    def __init__(self, dimensions: int, widths: list[int]) -> None:
        super().__init__()
        outer, width, *deeper = widths
        self.path = nn.ModuleList(
            [
                Halve(dimensions, outer, width),
                Residual(dimensions, width),
                *([Level(dimensions, widths[1:]), Residual(dimensions, width)] if deeper else []),
                Double(dimensions, width, outer),
            ]
        )

    def forward(self, slabs: Slabs) -> Slabs:
        halve, *_, double = self.path
        halved = [halve(x) for x in slabs]
        (coarse,) = self.below([torch.cat(halved)])
        return [*map(double, coarse.split(len(halved[0])), slabs)]

    def below(self, slabs: Slabs) -> Slabs:
        """The work between halving and doubling."""
        for layer in self.path[1:-1]:
            slabs = layer(slabs)
        return slabs
