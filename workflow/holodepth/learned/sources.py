"""Fit a sparse scene with point sources, until their hologram is the given one.

Points and wires have far fewer unknowns than the hologram has pixels. Once the light of all the
others is taken away, each one's peak lies at its own plane.
"""

import functools
import itertools
from collections.abc import Iterator

import numpy as np
from torch import Tensor
from torch.nn.functional import avg_pool2d

from holodepth.compute.arrays import Array, beside, is_tensor, namespace, to_numpy
from holodepth.compute.threads import in_parallel
from holodepth.learned.dispatch import TEAMS
from holodepth.learned.evidence import CELL
from holodepth.learned.looks import Looks
from holodepth.learned.pursuit import REACH, Sources, response, spread, sweep
from holodepth.learned.target import TOLERANCE, Target, mean_power
from holodepth.propagation import Pixels
from holodepth.volume.sampling import MAX_NODES

POSSIBLE = 0.02  # the confidence from which a pixel may hold a source
# In a sparse scene those pixels are few, hold much of the light, and leave their cells part empty.
MOST_COVER, LEAST_LIGHT, MOST_SOLID = 0.2, 0.3, 0.62
WANTED, NEEDED = 8, 3  # of those pixels, for each that plainly holds a source
MOST_VALUES = 1 << 24  # those pixels × planes
ROUNDS, ROUND_PLANES = (6, 12), 1280  # a round takes time by the plane, so few planes get more
SWEEPS = 2
SHORTEST_STEP, RECOVERY = 0.15, 1.25  # of a whole step, and how much longer it may get in a round
STALLED, EXPLAINED = 0.97, 0.001  # the power left: of the least so far, and of the hologram's
TILE = 64  # pixels, whose sources take their turns together and so stay in the cache
SIGNIFICANT = 6.0  # times the amplitude left


class _Imaging:
    """Between fields like the target's, and sources at some pixels."""

    def __init__(self, looks: Looks, target: Target, y: np.ndarray, x: np.ndarray) -> None:
        self.field, optics, planes = target.field, target.optics, looks.planes
        self._propagator = target.propagator
        self._teams = 1 if is_tensor(self.field) else TEAMS  # torch's modes belong to one thread
        self._pixels, (wavelength,) = Pixels.at(y, x), optics.wavelengths_in_medium
        carrier = looks.volume.channels[target.channel].transfer.carrier
        self.response = response(wavelength, optics.pitch, planes.step, carrier)
        runs = looks.volume.runs(MAX_NODES, TOLERANCE)
        self._nodes = np.concatenate([run.distances for run in runs])
        weights = np.hstack([run.over_all(planes.count) for run in runs])
        self._weights = (weights * np.exp(-2j * np.pi * carrier * self._nodes)).astype(np.complex64)

    def profiles(self, field: Array) -> np.ndarray:
        """What `field` refocuses to at each source's pixel: (source, plane), less the carrier."""
        propagator = self._propagator(field)
        light_at = functools.partial(propagator.light_at, pixels=self._pixels)
        at_nodes = in_parallel(light_at, self._nodes, self._teams)
        return to_numpy(namespace(field).stack(at_nodes)).T @ self._weights.T

    def hologram(self, sources: Sources) -> Array:
        by_node = beside(self.field, spread(sources, self._weights.conj())).T

        def part(nodes: slice) -> Array:
            propagator = self._propagator()
            for distance, light in zip(self._nodes[nodes], by_node[nodes], strict=True):
                propagator.add(distance, self._pixels, light)
            return propagator.field_at(0.0)

        return sum(in_parallel(part, [slice(i, None, self._teams) for i in range(self._teams)]))


def _adapted(steps: np.ndarray, before: np.ndarray, after: np.ndarray) -> np.ndarray:
    """Sources along one ray overshoot together, which turns the sign of their profiles."""
    stays = np.vecdot(before, after).real / (np.vecdot(before, before).real + 1e-30)
    return np.clip(steps / np.maximum(1 - 2 * stays, 1 / RECOVERY), SHORTEST_STEP, 1)


def _rounds(looks: Looks, sources: Sources, confidence: np.ndarray) -> Iterator[float]:
    """Each improves `sources`, and gives the share of the hologram's power that they leave."""
    target, (y, x, *_) = Target(looks), sources
    imaging = _Imaging(looks, target, y, x)
    numbers = np.full(np.add(looks.hologram.shape, 2 * REACH), -1, np.int32)
    numbers[y + REACH, x + REACH] = np.arange(len(y))
    profiles, power = imaging.profiles(target.field), 1.0
    steps = np.ones(len(y), np.float32)
    # A doubtful pixel needs more light to hold a source, and a sure one more to leave its plane.
    faintest = 2.6 * np.median(abs(profiles[:, ::4]), 1) / confidence**0.25
    trust = 0.2 + 0.7 * confidence / (1.02 - confidence)
    while True:  # both ease as less light is left to mislead
        left = profiles * steps[:, None]
        stiffness = 2 * power**0.5 * trust * np.mean(abs(left[:, ::2]) ** 2, 1)
        for _ in range(SWEEPS):
            sweep(sources, stiffness, faintest * power**0.4, numbers, imaging.response, left)
        rest = target.less(imaging.hologram(sources))
        yield (power := mean_power(rest))
        left = imaging.profiles(rest)
        steps, profiles = _adapted(steps, profiles, left), left


def _most_sources(pixels: int, planes: int) -> int:
    return int(min(MOST_COVER * pixels, MOST_VALUES / planes))


def _plain_sources(promise: Tensor) -> int:
    """How many pixels plainly hold one, by their confidence × amplitude."""
    return int((promise > 1).sum())


def _possible(confidence: Tensor, amplitude: Tensor, planes: int) -> Tensor:
    """The pixels that may hold a source. In a deep range, mere blur gets some confidence."""
    promise, pixels = confidence * amplitude, confidence.numel()
    most = min(WANTED * _plain_sources(promise), _most_sources(pixels, planes))
    possible = confidence > POSSIBLE
    promises = promise[possible]
    if len(promises) <= most:
        return possible
    return possible & (promise > promises.kthvalue(len(promises) - most).values)


def is_sparse(confidence: Tensor, amplitude: Tensor, planes: int) -> bool:
    pixels, possible = confidence.numel(), confidence > POSSIBLE
    needed = min(int(possible.sum()), NEEDED * _plain_sources(confidence * amplitude))
    if not 0 < needed <= _most_sources(pixels, planes):
        return False
    by_cell = avg_pool2d(confidence[None], CELL, ceil_mode=True)
    thin = by_cell.square().mean() < MOST_SOLID * confidence.square().mean()
    return bool(thin and amplitude[possible].square().sum() > LEAST_LIGHT * pixels)


def with_sources(looks: Looks, found: Tensor, amplitude: Tensor) -> np.ndarray:
    """`found` (plane, confidence), with the planes of the sources that outshine what is left."""
    result = found.cpu().numpy()
    if not is_sparse(found[1], amplitude, looks.planes.count):
        return result
    y, x = np.nonzero(to_numpy(_possible(found[1], amplitude, looks.planes.count)))
    order = np.lexsort((-to_numpy(amplitude * found[1])[y, x], x // TILE, y // TILE))
    y, x = y[order], x[order]
    plane, confidence = np.ascontiguousarray(result[:, y, x])
    sources, power = Sources(y, x, plane, plane.copy(), np.zeros(len(y), np.complex64)), 1.0
    rounds = int(np.clip(ROUND_PLANES // looks.planes.count, *ROUNDS))
    for left in itertools.islice(_rounds(looks, sources, confidence), rounds):
        if left < power:
            significant = abs(sources.amplitude) > SIGNIFICANT * left**0.5
            result[0, y, x] = np.where(significant, sources.plane, plane)
        if left < EXPLAINED or STALLED * power < left < power:  # an overshoot mends itself
            break
        power = min(power, left)
    return result
