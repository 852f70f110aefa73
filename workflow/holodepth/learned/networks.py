"""A 3-D U-Net that scores planes, 2-D ones that settle and fill pixels, and a judge of peaks."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn.functional import leaky_relu_, pad, pixel_shuffle, pixel_unshuffle

from holodepth.compute.arrays import large_tensor
from holodepth.compute.threads import spans
from holodepth.learned.dispatch import by_own_kernels, side_by_side
from holodepth.learned.evidence import CELL, FEATURES, in_cache
from holodepth.learned.layers import LEAK, Double, Flat, Level, Mix, Residual, convolution, through
from holodepth.learned.strided import linear

LATER_FEATURES = FEATURES + 2  # of the second look, and of the blurred one
CANDIDATES = 2
REACH = 1  # planes either side of a candidate that the refiner looks at
CELL_INPUTS = 19
SPOT_INPUTS = 38
FILL_SCALES, FILL_QUANTILES = 5, (0.15, 0.5, 0.85)  # of the neighbours that the filler draws on
SLAB = 16  # of the scorer's planes, whose coarser levels are convolved at once


def _precision(like: Tensor) -> torch.dtype:
    return torch.bfloat16 if torch.is_autocast_enabled(like.device.type) else torch.float32


def _channels_last(images: Tensor) -> Tensor:
    """In the working precision. Torch transposes twice as fast in a product as in a copy."""
    images = images.to(_precision(images))
    same = torch.eye(images.shape[1], dtype=images.dtype, device=images.device)
    pixels = images.flatten(2).mT.bmm(same.expand(len(images), -1, -1))
    return pixels.unflatten(1, images.shape[2:]).movedim(-1, 1)


class Scorer(nn.Module):
    """Gives the `log_odds` that a cell's surface lies at a plane, against there being none."""

    def __init__(self, features: int = FEATURES) -> None:
        super().__init__()
        width = 32
        self.stem = nn.Conv2d(2 * features, width, 4, stride=2, padding=1)
        self.body = nn.ModuleDict(  # under the names that stored weights have
            {
                "0": Flat(width, width, (3, 1, 1)),
                "2": Level(3, [width, 48, 64, 80]),
                "3": Flat(width, width, (1, 3, 3)),
                "5": nn.Conv3d(width, 8, 1),
            }
        )

    def embed(self, features: Tensor) -> Tensor:
        """(planes, features, y, x) → (planes / 2, y / 2, x / 2, width). Needs no other planes."""
        pairs = features.unflatten(0, (-1, 2)).flatten(1, 2)
        if by_own_kernels(pairs):
            windows = pad(pairs, (1, 1, 1, 1)).float().unfold(2, 4, 2).unfold(3, 4, 2).movedim(1, 3)
            return linear(windows, 3, self.stem.weight, self.stem.bias, leak=LEAK)
        return leaky_relu_(self.stem(_channels_last(pairs)), LEAK).permute(0, 2, 3, 1)

    def forward(self, embedded: Sequence[Tensor]) -> Tensor:
        """planes / 2 of (y / 2, x / 2, width) → (planes, 4, y / 2, x / 2), for `pixel_shuffle`.

        The finest level goes a few planes at a time, which keeps its tensors in the cache.
        """
        along, level, across, last = self.body.values()
        assert isinstance(level, Level) and isinstance(last, nn.Conv3d) and last.bias is not None
        halve, *_, double = level.path
        weight, bias = last.weight.flatten(1), last.bias[:, None]
        nothing = torch.zeros_like(embedded[0])
        padded, count = [nothing, *embedded, nothing], len(embedded)
        pairs = count if torch.is_grad_enabled() else in_cache(nothing, count, 2)
        at_once = 1 << pairs.bit_length()  # a power of two, so that every slab halves evenly
        slabs, fine = spans(count, at_once), large_tensor(nothing, count, *nothing.shape)

        def down(some: slice) -> Tensor:
            x = torch.stack(padded[some.start : some.stop + 2])
            x = along(x.to(_precision(x)))
            fine[some] = x  # in bfloat16 on every CPU, as the input is
            return halve(x)

        halved = side_by_side(down, slabs, nothing)
        joined = spans(len(halved), -(-SLAB // at_once))
        halved = level.below([torch.cat(halved[some]) for some in joined])
        parts = [part for slab in halved for part in slab.split(at_once // 2)]
        scores = large_tensor(parts[0], count, 8, *nothing.shape[:2])

        def up(some: slice) -> None:
            x = across(double(parts[some.start // at_once], fine[some])).flatten(1, 2)
            scores.flatten(2)[some] = bias.baddbmm(weight.expand(len(x), -1, -1), x.mT)

        side_by_side(up, slabs, nothing)
        return scores.view(2 * count, 4, *nothing.shape[:2])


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
        self.pixels = convolution(2, 4 * CANDIDATES * (2 * REACH + 2), width)
        self.cells = Double(2, CELL_INPUTS, width)
        self.body = nn.Sequential(
            Residual(2, width),
            Level(2, [width, inner, inner, inner]),
            Residual(2, width),
            nn.Conv2d(width, 4 * (CANDIDATES + 3), 1),
        )

    def forward(self, pixels: Tensor, cells: Tensor) -> Tensor:
        """Both are (channel, y, x), and so is the result."""
        rows = cells.shape[1]
        at_once = rows if torch.is_grad_enabled() else in_cache(pixels[:, :CELL], rows)
        bands = (band[None].to(_precision(band)) for band in pixels.split(CELL * at_once, 1))
        folded = (_channels_last(pixel_unshuffle(band, 2))[0].movedim(0, -1) for band in bands)
        coarse = cells.movedim(0, -1).contiguous().split(at_once)
        slabs = [
            leaky_relu_(x, LEAK) for x in map(self.cells, coarse, through(self.pixels, folded))
        ]
        *layers, last = self.body
        for layer in layers:
            slabs = layer(slabs)
        outputs = (last(x[None].movedim(-1, 1)).contiguous().squeeze(0) for x in slabs)
        return torch.cat([pixel_shuffle(x, 2).float() for x in outputs], 1)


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


class Filler(nn.Module):
    """Per cell: the log odds of each option, then how its pixels weigh their own cues."""

    def __init__(self) -> None:
        super().__init__()
        options, width = CANDIDATES + 1 + FILL_SCALES * len(FILL_QUANTILES), 32
        self.first = nn.Linear(options + 2 * FILL_SCALES + 7, width)
        self.level = Level(2, [width, width, 48, 48, 48])
        self.hidden, self.last = Mix(width, width), nn.Linear(width, options + 8)
        for start in self.last.parameters():
            nn.init.zeros_(start)

    def forward(self, cells: Tensor) -> Tensor:
        """(channel, y, x), and so is the result."""
        x = leaky_relu_(self.first(cells.flatten(1).T), LEAK)  # the products also transpose
        (x,) = self.level([x.unflatten(0, cells.shape[1:])])
        x = leaky_relu_(self.hidden(x), LEAK).flatten(0, 1).T
        return self.last.bias[:, None].addmm(self.last.weight, x).unflatten(1, cells.shape[1:])
