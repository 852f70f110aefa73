"""The two likeliest surfaces of each cell, from the scorer's output."""

import math
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import interpolate, max_pool2d, pad, softplus

from holodepth.learned.evidence import CELL

MODE_REACH = 3  # planes either side of a peak that belong to it
NEGLIGIBLE = -6.0  # log odds of the second surface against the first
BIN = 2  # planes that count as one in the median
SAME_SURFACE = 4.0  # planes between neighbouring cells


class Candidates(NamedTuple):
    """Each field is (2, rows, columns) over cells, but `total`, which is (1, rows, columns)."""

    plane: Tensor
    log_mass: Tensor
    spread: Tensor
    overall: Tensor  # over all planes: the median, and the mean distance from it
    total: Tensor  # log mass of all planes

    def picked(self, which: Tensor) -> "Candidates":
        plane, log_mass, spread = (field.gather(0, which) for field in self[:3])
        return Candidates(plane, log_mass, spread, self.overall, self.total)


def running_sums(values: Tensor) -> Tensor:
    """Along the first axis. A matrix product is faster than cumsum."""
    return torch.tensordot(values.new_ones(len(values), len(values)).tril(), values, 1)


def quantile(shares: Tensor, running: Tensor, share: float) -> Tensor:
    """How many bins along the first axis hold this share, given the `running_sums` of `shares`."""
    return ((share - running) / shares + 1).clamp_(0, 1).sum(0)


def _likeliest(scores: Tensor) -> Tensor:
    """The arg-max over planes. On a CPU only pooling works on many cells at once."""
    if not scores.is_cpu:
        return scores.argmax(0)
    cells_as_channels = scores.flatten(1)[None, :, None].movedim(-1, 1)
    _, planes = max_pool2d(cells_as_channels, (len(scores), 1), return_indices=True)
    return planes.view(scores.shape[1:])


def _overall(scores: Tensor, first_plane: int) -> tuple[Tensor, Tensor]:
    top = scores.amax(0, keepdim=True)
    shares = (scores - top).clamp_(min=-40).exp_().unflatten(0, (-1, BIN)).sum(1)
    mass = shares.sum(0, keepdim=True)
    shares /= mass
    median = quantile(shares, running_sums(shares), 0.5)
    centres = torch.arange(len(shares), device=scores.device)[:, None, None] + 0.5
    scatter = (shares * (centres - median).abs_()).sum(0)
    return torch.stack([BIN * median - 0.5 + first_plane, BIN * scatter]), top + mass.log()


def two_modes(scores: Tensor, core: slice, first_plane: int) -> Candidates:
    """Modes of `scores` (planes, rows, columns) that peak within `core`. Overwrites `scores`."""
    offsets = torch.arange(-MODE_REACH, MODE_REACH + 1, device=scores.device)[:, None, None]
    overall, total = _overall(scores[core], first_plane + core.start)
    modes = []
    for _ in range(2):
        planes = _likeliest(scores[core]) + core.start + offsets
        valid = planes.clamp(0, len(scores) - 1)
        near = scores.gather(0, valid).masked_fill_(valid != planes, -torch.inf)
        shares = near.softmax(0)
        mean = (shares * planes).sum(0)
        spread = (shares * (planes - mean) ** 2).sum(0).sqrt()
        # A mere slope up to a peak beyond the core must not get that peak's mass.
        slope = torch.maximum(near[0], near[-1]) > near[MODE_REACH]
        log_mass = torch.where(slope, near[MODE_REACH], near.logsumexp(0))
        modes.append((mean + first_plane, log_mass, spread))
        scores.scatter_(0, valid, -1e4)
    plane, log_mass, spread = (torch.stack(field) for field in zip(*modes, strict=True))
    return Candidates(plane, log_mass, spread, overall, total)


def best_of(first: Candidates, second: Candidates) -> Candidates:
    """The two likeliest among those of two runs of planes."""
    both = Candidates(*(torch.cat(pair) for pair in zip(first, second, strict=True)))
    best = both.log_mass.argmax(0, keepdim=True)
    same = (both.plane - both.plane.gather(0, best)).abs() <= MODE_REACH
    runner_up = both.log_mass.masked_fill(same, -torch.inf).argmax(0, keepdim=True)
    return both.picked(torch.cat([best, runner_up]))._replace(
        overall=first.overall.where(first.total > second.total, second.overall),
        total=both.total.logsumexp(0, True),
    )


def merged(first: Candidates, second: Candidates) -> Candidates:
    """What two looks at the same planes found. The one with less scatter has more of the median."""
    halves = (
        one._replace(log_mass=one.log_mass - math.log(2), total=one.total - math.log(2))
        for one in (first, second)
    )
    variances = [one.overall[1].square() + 1e-6 for one in (first, second)]
    overall = first.overall.lerp(second.overall, variances[0] / sum(variances))
    return near_and_far(best_of(*halves)._replace(overall=overall))


def near_and_far(candidates: Candidates) -> Candidates:
    """In order of depth, and twice the same where one surface leaves no doubt."""
    doubt = candidates.log_mass[1] - candidates.log_mass[0] > NEGLIGIBLE
    second_is_nearer = candidates.plane[1] < candidates.plane[0]
    return candidates.picked(
        torch.stack([doubt & second_is_nearer, doubt & ~second_is_nearer]).long()
    )


def describe(candidates: Candidates) -> tuple[Tensor, Tensor]:
    """Three planes for every pixel, and the refiner's inputs for every cell.

    The planes are the two candidates', along their slopes, and the median: the safest guess where
    no surface stands out.
    """
    plane, log_mass, spread, overall, total = candidates
    log_share = log_mass - total
    rows, columns = plane.shape[1:]
    around = pad(torch.stack([plane, log_share]), (1, 1, 1, 1), mode="replicate")
    supports, rises = [], []
    for y, x in ((0, 1), (2, 1), (1, 0), (1, 2)):
        theirs, their_share = around[:, :, None, y : y + rows, x : x + columns]
        rise = theirs - plane
        weight = (their_share - (rise / SAME_SURFACE).square()).exp()
        supports.append(weight.amax(0))
        rises.append((weight * rise).sum(0) / (weight.sum(0) + 1e-9))
    down, across = (
        (supports[i + 1] * rises[i + 1] - supports[i] * rises[i])
        / (supports[i] + supports[i + 1] + 0.01)
        for i in (0, 2)
    )
    within = (torch.arange(CELL, device=plane.device) + 0.5) / CELL - 0.5
    at = (slice(None), slice(None), None, slice(None), None)
    pixels = plane[at] + down[at] * within[:, None, None] + across[at] * within
    cells = [
        log_share.clamp(min=-9) / 3 + 0.5,
        spread - 1,
        *((support + 1e-3).log() / 3 + 0.5 for support in supports),
        torch.hypot(down, across) / 2,
        -softplus(-total).clamp(max=9) / 3,
        (plane[1:] - plane[:1]).log1p() / 2,
        (overall[:1] - plane).asinh() / 2,
        overall[1:].log1p() - 1,
    ]
    median = interpolate(overall[None, :1], scale_factor=CELL, mode="bilinear")[0]
    return torch.cat([pixels.reshape(2, rows * CELL, -1), median]), torch.cat(cells)
