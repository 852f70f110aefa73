"""A 3-D U-Net that scores planes, a 2-D one that settles each pixel, and a judge of peaks."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn.functional import conv2d, layer_norm, leaky_relu_, pixel_shuffle, pixel_unshuffle

from holodepth.compute.threads import spans
from holodepth.learned.evidence import FEATURES, in_cache

LATER_FEATURES = FEATURES + 2  # of the second look, and of the blurred one
CANDIDATES = 2
REACH = 1  # planes either side of a candidate that the refiner looks at
CELL_INPUTS = 19
SPOT_INPUTS = 24
LEAK = 0.1


def _precision(like: Tensor) -> torch.dtype:
    return torch.bfloat16 if torch.is_autocast_enabled(like.device.type) else torch.float32


def _channels_last(images: Tensor) -> Tensor:
    """In the working precision. Torch transposes twice as fast in a product as in a copy."""
    images = images.to(_precision(images))
    same = torch.eye(images.shape[1], dtype=images.dtype, device=images.device)
    pixels = images.flatten(2).mT.bmm(same.expand(len(images), -1, -1))
    return pixels.unflatten(1, images.shape[2:]).movedim(-1, 1)


class Flat(nn.Conv3d):
    """A convolution within planes, or along z alone, of one volume.

    It runs as a 2-D one: in 3-D, torch takes a path ten times slower for a few planes in float32.
    """

    def forward(self, x: Tensor) -> Tensor:
        if self.kernel_size[0] == 1:
            planes, same = x[0].transpose(0, 1), self.kernel_size[1] // 2
            return conv2d(planes, self.weight[:, :, 0], self.bias, 1, same).transpose(0, 1)[None]
        return conv2d(x.flatten(3), self.weight[..., 0], self.bias).unflatten(3, x.shape[3:])


class Residual(nn.Module):
    def __init__(self, dimensions: int, width: int) -> None:
        super().__init__()
        convolution = nn.Conv3d if dimensions == 3 else nn.Conv2d
        self.first, self.second = (convolution(width, width, 3, padding=1) for _ in range(2))
        nn.init.zeros_(self.second.weight)

    def forward(self, x: Tensor) -> Tensor:
        # Normalising each position's channels keeps units alive, and leaves tiles independent.
        inner = layer_norm(self.first(x).movedim(1, -1), x.shape[1:2]).relu_()
        return self.second(inner.movedim(-1, 1)).add_(x)


class Halve(nn.Module):
    """A convolution of size and stride 2, as the matrix product that CPUs run much faster."""

    def __init__(self, dimensions: int, inputs: int, outputs: int) -> None:
        super().__init__()
        self.mix = nn.Linear(2**dimensions * inputs, outputs)

    def forward(self, x: Tensor) -> Tensor:
        dimensions = x.dim() - 2
        x = x.movedim(1, -1)
        for axis in range(1, 1 + dimensions):
            x = x.unflatten(axis, (-1, 2)).movedim(axis + 1, -2)
        return self.mix(x.flatten(1 + dimensions)).movedim(-1, 1)


class Double(nn.Module):
    """The transpose of Halve."""

    def __init__(self, dimensions: int, inputs: int, outputs: int) -> None:
        super().__init__()
        self.mix = nn.Linear(inputs, 2**dimensions * outputs)

    def forward(self, x: Tensor) -> Tensor:
        batch, _, *sizes = x.shape
        x = self.mix(x.movedim(1, -1)).unflatten(-1, (*[2] * len(sizes), -1))
        for axis in range(len(sizes)):
            x = x.movedim(1 + len(sizes) + axis, 2 + 2 * axis)
        return x.reshape(batch, *(2 * size for size in sizes), -1).movedim(-1, 1)


class Level(nn.Module):
    """Goes one halving down, works there and below, and adds what it found to its input."""

    def __init__(self, dimensions: int, widths: list[int]) -> None:
        super().__init__()
        outer, width, *deeper = widths
        self.path = nn.Sequential(
            Halve(dimensions, outer, width),
            Residual(dimensions, width),
            *([Level(dimensions, widths[1:]), Residual(dimensions, width)] if deeper else []),
            Double(dimensions, width, outer),
        )

    def forward(self, x: Tensor) -> Tensor:
        return self.path(x) + x


class Scorer(nn.Module):
    """Gives the `log_odds` that a cell's surface lies at a plane, against there being none."""

    def __init__(self, features: int = FEATURES) -> None:
        super().__init__()
        width = 32
        self.stem = nn.Conv2d(2 * features, width, 4, stride=2, padding=1)
        self.body = nn.Sequential(
            Flat(width, width, (3, 1, 1)),
            nn.LeakyReLU(LEAK, inplace=True),
            Level(3, [width, 48, 64, 80]),
            Flat(width, width, (1, 3, 3)),
            nn.LeakyReLU(LEAK, inplace=True),
            Flat(width, 8, 1),
        )

    def embed(self, features: Tensor) -> Tensor:
        """(planes, features, y, x) → (planes / 2, y / 2, x / 2, width). Needs no other planes."""
        pairs = _channels_last(features.unflatten(0, (-1, 2)).flatten(1, 2))
        return leaky_relu_(self.stem(pairs), LEAK).permute(0, 2, 3, 1)

    def forward(self, embedded: Sequence[Tensor]) -> Tensor:
        """planes / 2 of (y / 2, x / 2, width) → (planes, y, x).

        The finest level goes a few planes at a time, which keeps its tensors in the cache.
        """
        along, leak, level, *head = self.body
        halve, *inner, double = level.get_submodule("path").children()
        nothing = torch.zeros_like(embedded[0])
        padded, count = [nothing, *embedded, nothing], len(embedded)
        at_once = count if torch.is_grad_enabled() else 2 * in_cache(nothing, count, 2)
        fine = []
        for some in spans(count, at_once):
            x = torch.stack(padded[some.start : some.stop + 2]).to(_precision(nothing))
            fine.append(leak(along(x[None].movedim(-1, 1))))
        coarse = torch.cat([halve(x) for x in fine], 2)
        for layer in inner:
            coarse = layer(coarse)
        scores = []
        for x in coarse.split(at_once // 2, 2):
            x = double(x) + fine.pop(0)
            for layer in head:
                x = layer(x)
            folded = x[0].unflatten(0, (2, 2, 2))
            scores.append(folded.permute(3, 0, 4, 1, 5, 2).flatten(4).flatten(2, 3).flatten(0, 1))
        return torch.cat(scores)


def log_odds(scores: Tensor) -> Tensor:
    """Of the scorer's output. They start near the prior, with room for sharp peaks."""
    return 4 * scores.float() - 6


class Refiner(nn.Module):
    """Per pixel: a correction to each candidate, then three log odds.

    They are that the far one is better than the near one, that the median is better than either,
    and that the outcome is right.
    """

    def __init__(self) -> None:
        super().__init__()
        width, inner = 32, 48
        self.pixels = nn.Conv2d(4 * CANDIDATES * (2 * REACH + 2), width, 3, padding=1)
        self.cells = Double(2, CELL_INPUTS, width)
        self.body = nn.Sequential(
            Residual(2, width),
            Level(2, [width, inner, inner, inner]),
            Residual(2, width),
            nn.Conv2d(width, 4 * (CANDIDATES + 3), 1),
        )

    def forward(self, pixels: Tensor, cells: Tensor) -> Tensor:
        joined = self.pixels(_channels_last(pixel_unshuffle(pixels.to(_precision(pixels)), 2)))
        joined = leaky_relu_(joined.add_(self.cells(cells)), LEAK)
        return pixel_shuffle(self.body(joined).contiguous(), 2).float()


class Spotter(nn.Sequential):
    """Per pixel, for three planes: the log of each one's error, then log odds that it is right."""

    def __init__(self) -> None:
        width = 48
        super().__init__(
            nn.Linear(SPOT_INPUTS, width),
            nn.ReLU(inplace=True),
            nn.Linear(width, width),
            nn.ReLU(inplace=True),
            nn.Linear(width, 2 * 3),
        )


class Scorers(nn.Module):
    """Weights of earlier versions lack the later looks."""

    def __init__(
        self, scorer: Scorer, second_look: Scorer | None, blurred_look: Scorer | None
    ) -> None:
        super().__init__()
        self.scorer, self.second_look, self.blurred_look = scorer, second_look, blurred_look


class Model(Scorers):
    def __init__(self, scorers: Scorers, refiner: Refiner, spotter: Spotter) -> None:
        super().__init__(scorers.scorer, scorers.second_look, scorers.blurred_look)
        self.refiner, self.spotter = refiner, spotter
