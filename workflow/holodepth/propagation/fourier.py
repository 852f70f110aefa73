"""The inverse Fourier transform of WIDTH lines at once, in place, one line in each lane.

A strip holds them as (position, real or imaginary part, lane). Swapping the parts before and after
gives the forward transform.
"""

import cmath
import functools
import math
import operator
from typing import Any, NamedTuple

import numpy as np

from holodepth.compute import lanes
from holodepth.compute.lanes import Memory, Traced

RADICES = (16, 9, 8, 5, 7, 4, 3, 2, 11)  # in order of preference


class Complex(NamedTuple):
    real: Any
    imag: Any

    def plus(self, other: "Complex") -> "Complex":
        return Complex(self.real + other.real, self.imag + other.imag)

    def minus(self, other: "Complex") -> "Complex":
        return Complex(self.real - other.real, self.imag - other.imag)

    def times(self, other: "Complex | complex") -> "Complex":
        return Complex(
            self.real * other.real - self.imag * other.imag,
            self.real * other.imag + self.imag * other.real,
        )

    def turned(self, share: float) -> "Complex":
        if share == 0.25:
            return Complex(self.imag * -1, self.real)
        return self.times(cmath.exp(2j * math.pi * share)) if share else self


def read(strip: Memory, at: Traced, real: Any = 0) -> Complex:
    """`real` is which of the two parts counts as the real one."""
    return Complex(strip[at, real, 0], strip[at, 1 - real, 0])


def write(strip: Memory, at: Traced, value: Complex, real: Any = 0) -> None:
    strip[at, real, 0], strip[at, 1 - real, 0] = value


@functools.cache
def factors(size: int) -> tuple[int, ...]:
    """The fewest radices whose product is `size`, smallest first; none if there are none."""
    if size in RADICES:
        return (size,)
    ways = [(radix, *factors(size // radix)) for radix in RADICES if size % radix == 0]
    whole = [tuple(sorted(way)) for way in ways if len(way) > 1]
    return min(whole, key=lambda way: (len(way), -way[0]), default=())


class Plan(NamedTuple):
    steps: np.ndarray  # each is radix, start, stop, stride and first twiddle
    twiddles: np.ndarray
    place: np.ndarray  # where each position of the result lies in the strip


@functools.lru_cache(maxsize=16)
def plan(size: int) -> Plan:
    """After the first stage, each part is finished while it lies in the nearest cache."""
    stages, twiddles, place, stride, done = [], [], np.zeros(1, np.int64), size, 0
    for radix in factors(size):
        length, stride = stride, stride // radix
        stages.append((radix, stride, done))
        twiddles.append(np.exp(2j * np.pi / length * np.outer(range(stride), range(radix))).ravel())
        place = (stride * np.arange(radix)[:, None] + place).ravel()
        done += length
    (radix, part, _), *later = stages
    steps = [(radix, 0, size, part, 0)] + [
        (radix, start, start + part, stride, first)
        for start in range(0, size, part)
        for radix, stride, first in later
    ]
    table = np.concatenate(twiddles).astype(np.complex64).view(np.float32).reshape(-1, 2)
    return Plan(np.array(steps), table, np.resize(place, size + lanes.WIDTH))


def _prime_butterfly(values: list[Complex]) -> list[Complex]:
    """Outputs n and −n share their cosines, and their sines but for the sign."""
    first, size = values[0], len(values)
    if size == 2:
        return [first.plus(values[1]), first.minus(values[1])]
    half = range(1, size // 2 + 1)
    sums, gaps = (
        [mix(values[k], values[-k]) for k in half] for mix in (Complex.plus, Complex.minus)
    )
    result = [functools.reduce(Complex.plus, sums, first)] * size
    for n in half:
        turns = [cmath.exp(2j * math.pi * n * k / size) for k in half]
        even, odd = (
            [
                functools.reduce(operator.add, (a * b for a, b in zip(part, weights, strict=True)))
                for part in zip(*pairs, strict=True)
            ]
            for pairs, weights in ((sums, [t.real for t in turns]), (gaps, [t.imag for t in turns]))
        )
        middle, swing = first.plus(Complex(*even)), Complex(*odd).turned(0.25)
        result[n], result[-n] = middle.plus(swing), middle.minus(swing)
    return result


def _butterfly(values: list[Complex]) -> list[Complex]:
    """The transform of a few values, unrolled."""
    size = len(values)
    outer = next((one for one in (4, 2, 3) if size % one == 0 and one < size), None)
    if outer is None:
        return _prime_butterfly(values)
    parts = [_butterfly(values[start::outer]) for start in range(outer)]
    mixed = [
        _butterfly([part[k].turned(start * k / size) for start, part in enumerate(parts)])
        for k in range(size // outer)
    ]
    return [one[n] for n in range(outer) for one in mixed]


def transform(steps: Memory, twiddles: Memory, strip: Memory) -> None:
    """Leaves the result in the order of the plan's `place`."""
    for step in lanes.loop(0, steps.shape[0]):
        wanted, start, stop, stride, first = (steps.item(step, i) for i in range(5))
        for radix in RADICES:
            with lanes.only_if(wanted.equals(radix)):
                _stage(radix, start, stop, stride, first, twiddles, strip)


def _stage(
    radix: int,
    start: Traced,
    stop: Traced,
    stride: Traced,
    first: Traced,
    twiddles: Memory,
    strip: Memory,
) -> None:
    with lanes.only_if(stride <= 1):  # the last, whose twiddles are all one
        for block in lanes.loop(start, stop, radix):
            for k, value in enumerate(_butterfly([read(strip, block + k) for k in range(radix)])):
                write(strip, block + k, value)
    with lanes.only_if(stride > 1):
        for block in lanes.loop(start, stop, stride * radix):
            for offset in lanes.loop(0, stride):
                places = [block + offset + k * stride for k in range(radix)]
                for k, value in enumerate(_butterfly([read(strip, at) for at in places])):
                    twiddle = Complex(
                        *(twiddles.item(first + offset * radix + k, i) for i in (0, 1))
                    )
                    write(strip, places[k], value.times(twiddle) if k else value)
