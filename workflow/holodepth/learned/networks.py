"""A 3-D U-Net that scores planes, a 2-D one that settles each pixel, and a judge of peaks."""

import torch
from torch import Tensor, nn
from torch.nn.functional import layer_norm, leaky_relu_, pixel_shuffle, pixel_unshuffle

from holodepth.learned.evidence import FEATURES

SECOND_FEATURES = FEATURES + 2
CANDIDATES = 2
REACH = 1  # planes either side of a candidate that the refiner looks at
CELL_INPUTS = 19
SPOT_INPUTS = 24
LEAK = 0.1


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
    """Log odds that a cell's surface lies at a plane, against there being none among the planes."""

    def __init__(self, features: int = FEATURES) -> None:
        super().__init__()
        width = 32
        self.stem = nn.Conv2d(2 * features, width, 4, stride=2, padding=1)
        self.body = nn.Sequential(
            nn.Conv3d(width, width, (3, 1, 1), padding=(1, 0, 0)),
            nn.LeakyReLU(LEAK, inplace=True),
            Level(3, [width, 48, 64, 80]),
            nn.Conv3d(width, width, (1, 3, 3), padding=(0, 1, 1)),
            nn.LeakyReLU(LEAK, inplace=True),
            nn.Conv3d(width, 8, 1),
        )

    def embed(self, features: Tensor) -> Tensor:
        """(planes, features, y, x) → (planes / 2, y / 2, x / 2, width). Needs no other planes."""
        pairs = features.unflatten(0, (-1, 2)).flatten(1, 2)
        pairs = pairs.contiguous(memory_format=torch.channels_last)
        return leaky_relu_(self.stem(pairs), LEAK).permute(0, 2, 3, 1)

    def forward(self, embedded: Tensor) -> Tensor:
        """(batch, planes / 2, y / 2, x / 2, width) → (batch, planes, y, x)."""
        batch, planes, rows, _, _ = embedded.shape
        x = embedded.permute(0, 4, 1, 2, 3)
        x = x if torch.is_autocast_enabled(x.device.type) else x.float()
        for layer in self.body:  # unlike calling it, lets go of each large tensor once it is used
            x = layer(x)
        folded = x.unflatten(1, (2, 2, 2))
        scores = folded.permute(0, 4, 1, 5, 2, 6, 3).reshape(batch, 2 * planes, 2 * rows, -1)
        return 4 * scores.float() - 6  # starts near the prior, with room for sharp peaks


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
        layout = torch.channels_last
        joined = self.pixels(pixel_unshuffle(pixels, 2).contiguous(memory_format=layout))
        joined = leaky_relu_(joined + self.cells(cells), LEAK)
        return pixel_shuffle(self.body(joined).float().contiguous(), 2)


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


class Model(nn.Module):
    def __init__(
        self, scorer: Scorer, second_look: Scorer | None, refiner: Refiner, spotter: Spotter
    ) -> None:
        super().__init__()
        self.scorer, self.second_look = scorer, second_look
        self.refiner, self.spotter = refiner, spotter
