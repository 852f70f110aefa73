"""Where a pixel says little of itself, give it the depth of surer ones around it."""

from collections.abc import Iterator
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import avg_pool2d, interpolate, softplus

from holodepth.compute.arrays import pad_to_multiples
from holodepth.learned.candidates import Candidates, quantile, running_sums
from holodepth.learned.evidence import BLOCK, CELL
from holodepth.learned.networks import FILL_QUANTILES, FILL_SCALES, Filler

BINS = 64  # over all planes
SQUARE = 2 * CELL  # pixels that vote together


class Draft(NamedTuple):
    """What the other networks found, as the filler sees it. Each is (channel, rows, columns)."""

    options: Tensor  # planes that a cell might be filled with
    cells: Tensor
    pixels: Tensor  # plane, log odds that it is right, and brightness within the cell


def _enlarged(images: Tensor, shape: torch.Size) -> Tensor:
    return interpolate(images[None], shape, mode="bilinear")[0]


def _votes(place: Tensor, weight: Tensor) -> Tensor:
    """(1, BINS, rows, columns) over SQUAREs. Each pixel's weight is shared between two bins."""
    below = place.floor().clamp_(max=BINS - 2)
    upper = (place - below).mul_(weight)
    rows, columns = (torch.arange(size, device=place.device) // SQUARE for size in place.shape)
    votes = place.new_zeros(1, len(rows) // SQUARE, len(columns) // SQUARE, BINS)
    at = below.long().add_(rows[:, None] * votes.stride(1)).add_(columns * BINS).flatten()
    votes.view(-1).scatter_add_(0, at, (weight - upper).flatten())
    votes.view(-1)[1:].scatter_add_(0, at, upper.flatten())
    return votes.div_(SQUARE**2).movedim(-1, 1)


def _neighbourhoods(votes: Tensor) -> Iterator[Tensor]:
    """The votes near each square, on grids that double in coarseness."""
    for _ in range(FILL_SCALES):
        yield avg_pool2d(avg_pool2d(votes, 3, 1, 1), 3, 1, 1)[0]
        votes = avg_pool2d(votes, 2, ceil_mode=True)


def draft(settled: Tensor, candidates: Candidates, count: int) -> Draft:
    """Of `count` planes. The options are a cell's candidates, and quantiles of sure neighbours."""
    plane, confidence, amplitude = pad_to_multiples(settled, BLOCK, BLOCK)
    weight, light, per_bin = confidence.square().add_(1e-6), amplitude + 0.01, count / (BINS - 1)
    images = weight, weight * plane, weight * plane.square(), confidence, light, light.square()
    total, first, second, sure, mean, power = (avg_pool2d(one[None], CELL)[0] for one in images)
    own = first / total
    options = [*candidates.plane, candidates.overall[0]]
    cells = [
        sure.logit(1e-3) / 3,
        total.sqrt() - sure,
        mean.log() / 1.5 + 0.5,
        (power / mean.square()).log() * 2,
        (second / total - own.square()).clamp_(min=1).log() / 4,
        -softplus(-candidates.total[0]).clamp(max=9) / 3,
        candidates.overall[1].log1p() - 1,
    ]
    own_bin = (own / per_bin).round_().clamp_(0, BINS - 1).long()
    rows, columns = (torch.arange(size, device=own.device) for size in own.shape)
    votes = _votes((plane / per_bin).clamp_(0, BINS - 1), weight)
    for halvings, near in enumerate(_neighbourhoods(votes), 1):
        mass = near.sum(0, True)
        shares = (near / mass).clamp_(min=1e-9)
        below = running_sums(shares)
        places = torch.stack([quantile(shares, below, share) - 0.5 for share in FILL_QUANTILES])
        options += [*_enlarged(per_bin * places, own.shape)]
        support = shares[own_bin, rows[:, None] >> halvings, columns >> halvings]
        cells += [(support + 0.01).log() / 2 + 1, *_enlarged(mass.log() / 3 + 0.7, own.shape)]
    cells += [(option - own).div_(2).asinh_().div_(2) for option in options]
    brightness = light.div_(_enlarged(mean[None], light.shape)[0]).log_()
    pixels = [plane, confidence.logit(1e-4), brightness]
    return Draft(*map(torch.stack, (options, cells, pixels)))


def judged(filler: Filler, found: Draft) -> tuple[Tensor, Tensor, Tensor]:
    """Each pixel's fill; log odds that it beats the pixel's own plane, and of a right outcome."""
    plane, odds, brightness = found.pixels
    choices, factors = filler(found.cells).float().split(len(found.options))
    (fill,) = _enlarged(((3 * choices).softmax(0) * found.options).sum(0, True), plane.shape)
    cues = odds, (fill.detach() - plane).abs_().log1p_(), brightness

    def weighed(constant: Tensor, *weights: Tensor) -> Tensor:
        total = _enlarged(constant[None], plane.shape).squeeze(0)
        for weight, cue in zip(weights, cues, strict=True):
            total = total.addcmul_(_enlarged(weight[None], plane.shape)[0], cue)
        return total

    # Untrained, it mends the doubtful pixels and keeps their confidence.
    better = weighed(3 * factors[0] - 1, factors[1] - 0.5, *factors[2:4])
    return fill, better, weighed(3 * factors[4], factors[5] + 1, *factors[6:])


def filled(filler: Filler, settled: Tensor, candidates: Candidates, count: int) -> Tensor:
    """The plane and the confidence of each pixel."""
    _, rows, columns = settled.shape
    found = draft(settled, candidates, count)
    fill, better, right = judged(filler, found)
    plane = found.pixels[0].lerp(fill, better.mul_(5).sigmoid_())
    return torch.stack([plane, right.sigmoid_()])[:, :rows, :columns]
