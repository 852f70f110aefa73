"""Where a pixel's peak stands out, choose between it, its neighbours' and the refiner's plane."""

import itertools

import torch
from torch import Tensor
from torch.nn.functional import avg_pool2d

from holodepth.learned.networks import Spotter

# Times the pixel's mean over all planes. Speckle alone often reaches the first, never the second.
NOTABLE, STRIKING = 2.4, 4.0
DOUBTFUL = 0.8  # confidence
SAME_PLANE = 2.0
AGREEING = 4.0  # planes from the best option, within which the others are averaged in
HEAD_START = 0.5  # of the refiner, in log error: or speckle would dot a doubtful surface
SQUARE = 8  # pixels
PIXELS_AT_ONCE = 1 << 14
_DIRECTIONS = [step for step in itertools.product((-1, 0, 1), repeat=2) if any(step)]


def standing_out(peaks: Tensor, settled: Tensor) -> Tensor:
    """Flat indices of the pixels that the spotter is asked about."""
    _, height, _, mean = peaks
    least = mean * torch.where(settled[1] < DOUBTFUL, NOTABLE, STRIKING)
    return (height > least.clamp_(min=1)).flatten().nonzero()[:, 0]


def _weighted_median(values: Tensor, weights: Tensor) -> Tensor:
    ordered, order = values.sort(0)
    below = weights.gather(0, order).cumsum(0)
    return ordered.gather(0, (below < below[-1] / 2).sum(0, True))[0]


def surroundings(peaks: Tensor, settled: Tensor) -> Tensor:
    """What tells wires from a speckled surface: means near each SQUARE, and farther around it."""
    (_, height, _, mean), (_, confidence, amplitude) = peaks, settled
    prominence = (height / (mean + 1e-3) / STRIKING).clamp_(max=2).square_().square_()
    images = torch.stack([confidence, prominence, height.square(), amplitude.square()])
    squares = avg_pool2d(images, SQUARE, ceil_mode=True)
    return torch.stack([avg_pool2d(squares, 2 * r + 1, 1, r, False, False) for r in (1, 4)])


def describe_spots(
    peaks: Tensor, settled: Tensor, around: Tensor, pixels: Tensor
) -> tuple[Tensor, Tensor]:
    """The three planes (option, pixel), and the spotter's inputs (pixel, SPOT_INPUTS)."""
    rows, columns = peaks.shape[1:]
    own, height, curvature, mean = peaks.flatten(1)[:, pixels]
    refined, confidence, amplitude = settled.flatten(1)[:, pixels]

    def neighbours(reach: int) -> Tensor:
        down, across = reach * pixels.new_tensor(_DIRECTIONS).T[..., None]
        y, x = pixels // columns + down, pixels % columns + across
        return y.clamp_(0, rows - 1) * columns + x.clamp_(0, columns - 1)

    def ring(there: Tensor) -> tuple[Tensor, Tensor]:
        """Planes and relative heights."""
        return peaks[0].take(there), (peaks[1].take(there) / height).clamp_(max=2)

    adjacent = neighbours(1)
    rings = near, _ = ring(adjacent), ring(neighbours(2))
    # Along a line of random phase, the pixels' peaks scatter about its plane.
    shared = _weighted_median(
        torch.cat([own[None], near[0]]),
        torch.cat([torch.ones_like(own)[None], near[1].clamp(max=1).square()]),
    )
    options = torch.stack([refined, own, shared])
    inputs = [
        height.log() / 2,
        (height / (mean + 1e-3)).log() - 1.5,
        (curvature / height + 0.01).log() + 2,
        (amplitude / height + 0.02).log() + 0.5,
        confidence.logit(1e-3) / 3,
        *((options - options.roll(1, 0)).abs() + 0.1).log() / 2,
    ]
    for planes, heights in rings:
        agreeing = heights / (1 + ((planes - options[:, None]) / SAME_PLANE).square_())
        inputs += [2 * heights.mean(0) - 1, heights.amax(0) - 1]
        inputs += [*2 * agreeing.amax(1) - 1, *agreeing.sum(1) / 2 - 1]
    nearby = around[..., pixels // columns // SQUARE, pixels % columns // SQUARE]
    for sure, prominence, power, settled_power in nearby:
        ratios = power / height.square() + 1e-3, settled_power / (power + 1e-6) + 1e-3
        inputs += [one.log() / 2 + 1 for one in (sure + 0.01, prominence + 0.01, *ratios)]
    # The faint skirt of a point lies beside pixels that the refiner is sure of.
    planes, sure, light = (image.take(adjacent) for image in settled)
    support = sure / (1 + ((planes - options[:, None]) / SAME_PLANE).square_())
    inputs += [*support.sum(1) / 2 - 1, sure.amax(0).logit(1e-3) / 3]
    inputs += [(one / height + 0.02).log() + 0.5 for one in (light.amax(0), light.mean(0))]
    return options, torch.stack(inputs, 1)


def with_spots(spotter: Spotter, peaks: Tensor, settled: Tensor) -> Tensor:
    """`settled` (plane, confidence, relative amplitude), with the peaks that are better."""
    result, around = settled.flatten(1).clone(), surroundings(peaks, settled)
    head_start = settled.new_tensor([[HEAD_START], [0], [0]])
    for pixels in standing_out(peaks, settled).split(PIXELS_AT_ONCE):
        options, inputs = describe_spots(peaks, settled, around, pixels)
        log_errors, right = spotter(inputs).T.chunk(2)
        best = (log_errors - head_start).min(0, True).indices
        apart = (options - options.gather(0, best)).abs() > AGREEING
        shares = (-4 * log_errors).masked_fill_(apart, -torch.inf).softmax(0)
        result[0, pixels] = (shares * options).sum(0)
        spots = torch.stack([right.gather(0, best)[0].sigmoid(), peaks[1].take(pixels)])
        result[1:, pixels] = spots.where(best > 0, result[1:, pixels])
    return result.view_as(settled)
