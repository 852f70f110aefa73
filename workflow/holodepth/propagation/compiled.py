"""A propagator's steps in vector kernels.

The transfer function is computed where it is used, and only the wanted rows and columns are stored,
so a transform passes through memory only twice. The spectrum is held in strips one vector wide.
"""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from holodepth.compute import lanes
from holodepth.compute.arrays import LINE, aligned_zeros
from holodepth.compute.lanes import WIDTH, Memory, Traced
from holodepth.compute.threads import in_parallel, shares, spans
from holodepth.propagation.fourier import Complex, plan, read, transform, write
from holodepth.propagation.transfer import Transfer, axial_frequency, passing, turns

HALF = WIDTH // 2  # complex numbers in a vector


def _sine(turn: Traced) -> Traced:
    """Taylor's series, exact in float32 within a quarter of a turn."""
    squared, total = turn * turn, lanes.vector(0.0)
    for power in range(13, 0, -2):
        total = (2 * math.pi) ** power / math.factorial(power) - total * squared
    return total * turn


def _transfer(waves: list[Any], y: Traced, x: Traced) -> Complex:
    wavelength, distance, carrier, fy, fx, down, across = waves
    fz = axial_frequency(wavelength, fy.item(y), fx[(x,)])
    turn = lanes.vector(turns(fz, distance, carrier, lanes.rounded))
    leeway = lanes.where(across[(x,)] < down.item(y), across[(x,)], down.item(y))
    kept = lanes.vector(passing(fz * leeway, distance))
    kept = lanes.where(kept < 1, lanes.where(kept > 0, kept, 0.0), 1.0)
    folded = lanes.where(turn > 0.25, 0.5 - turn, lanes.where(turn < -0.25, -0.5 - turn, turn))
    return Complex(_sine(0.25 - abs(turn)) * kept, _sine(folded) * kept)


def _held(spectrum: Memory, column: Traced, y: Traced) -> Complex:
    return Complex(spectrum[column, y, 0, 0], spectrum[column, y, 1, 0])


def _split(image: Memory, y: Traced, x: Traced) -> Complex:
    return Complex(*lanes.unzipped(image[y, 2 * x], image[y, 2 * x + WIDTH]))


def _join(image: Memory, y: Traced, x: Traced, value: Complex) -> None:
    image[y, 2 * x], image[y, 2 * x + WIDTH] = lanes.zipped(*value)


def _mirrored_rows(size: Traced) -> Iterator[tuple[Traced, Traced]]:
    """The two rows that share a transfer function; at the ends, the same one twice."""
    for y in lanes.loop(0, (size >> 1) + 1):
        yield y, lanes.where(y > 0, size - y, y)


def _down(
    spectrum: Memory,
    waves: list[Any],
    rows: Memory,
    out: Memory,
    plan: list[Memory],
    strip: Memory,
    start: Traced,
    stop: Traced,
) -> None:
    """out = these rows of the inverse transform, down the columns, of spectrum × transfer."""
    steps, twiddles, place = plan
    for column in lanes.loop(start, stop):
        x = column * WIDTH
        for pair in _mirrored_rows(spectrum.shape[1]):
            transfer = _transfer(waves, pair[0], x)
            for y in pair:
                write(strip, y, _held(spectrum, column, y).times(transfer))
                out.prefetch(y, 2 * x)
        transform(steps, twiddles, strip)
        for i in lanes.loop(0, rows.shape[0]):
            _join(out, i, x, read(strip, place.item(rows.item(i))))


def _up(
    spectrum: Memory,
    waves: list[Any],
    rows: Memory,
    added: Memory,
    plan: list[Memory],
    strip: Memory,
    start: Traced,
    stop: Traced,
) -> None:
    """spectrum += transfer × the forward transform, down the columns, of `added` in these rows."""
    steps, twiddles, place = plan
    for column in lanes.loop(start, stop):
        x = column * WIDTH
        for y in lanes.loop(0, spectrum.shape[1]):
            write(strip, y, Complex(0.0, 0.0))
        for i in lanes.loop(0, rows.shape[0]):
            write(strip, rows.item(i), _split(added, i, x), real=1)
        transform(steps, twiddles, strip)
        for pair in _mirrored_rows(spectrum.shape[1]):
            transfer = _transfer(waves, pair[0], x)
            totals = [
                read(strip, place.item(y), real=1).times(transfer).plus(_held(spectrum, column, y))
                for y in pair
            ]
            for y, total in zip(pair, totals, strict=True):
                spectrum[column, y, 0, 0], spectrum[column, y, 1, 0] = total


def _across(
    source: Memory,
    out: Memory,
    real: Traced,
    plan: list[Memory],
    strip: Memory,
    start: Traced,
    stop: Traced,
) -> None:
    """out = the first columns of the rows' transforms: inverse, or forward if `real` is 1."""
    (steps, twiddles, place), last = plan, out.shape[0] - 1
    for block in lanes.loop(start, stop):
        ys = [lanes.where(block * WIDTH + i < last, block * WIDTH + i, last) for i in range(WIDTH)]
        for x in lanes.loop(0, source.shape[1] >> 1, HALF):
            parts = lanes.transposed([source[y, 2 * x] for y in ys])
            for i in range(HALF):
                write(strip, x + i, Complex(*parts[2 * i : 2 * i + 2]), real)
        transform(steps, twiddles, strip)
        for x in lanes.loop(0, out.shape[1] >> 1, LINE // 2):
            parts = [
                part for i in range(LINE // 2) for part in read(strip, place.item(x + i), real)
            ]
            squares = [lanes.transposed(parts[some]) for some in spans(LINE, WIDTH)]
            for y, *line in zip(ys, *squares, strict=True):  # half lines stream slowly
                for i, vector in enumerate(line):
                    out.stream(vector, y, 2 * x + i * WIDTH)


def _run(body: Any, size: int, lines: int, *arguments: Any) -> None:
    """Transform so many lines of this size."""
    kernel = lanes.kernel(body)

    def work(some: slice) -> None:
        strip = aligned_zeros((size + WIDTH, 2, WIDTH))
        kernel(*arguments, tuple(plan(size)), strip, some.start, some.stop)

    in_parallel(work, shares(-(-lines // WIDTH)))


def _floats(image: np.ndarray) -> np.ndarray:
    return image.view(np.float32)


class CompiledSteps:
    def __init__(self, spectrum: np.ndarray, transfer: Transfer) -> None:
        self._rows, self._columns = spectrum.shape
        spare = -self._columns % WIDTH
        padded = np.zeros((self._rows, self._columns + spare), np.complex64)
        padded[:, : self._columns] = spectrum
        parts = _floats(padded).reshape(self._rows, -1, WIDTH, 2)
        self._spectrum = aligned_zeros((parts.shape[1], self._rows, 2, WIDTH))
        self._spectrum[...] = parts.transpose(1, 0, 3, 2)
        self._wavelength = transfer.wavelength
        self._axes = [np.pad(axis, (0, spare)) for axis in transfer.frequencies + transfer.leeway]

    def _columns_by(self, body: Any, distance: float, carrier: float, *more: Any) -> None:
        waves = self._wavelength, float(distance), float(carrier), *self._axes
        _run(body, self._rows, self._columns, self._spectrum, waves, *more)

    def refocus(
        self, distance: float, carrier: float, rows: np.ndarray, out: np.ndarray, room: np.ndarray
    ) -> None:
        self._columns_by(_down, distance, carrier, rows, _floats(room))
        _run(_across, self._columns, len(rows), _floats(room), _floats(out), 0)

    def add(self, distance: float, rows: np.ndarray, light: np.ndarray, room: np.ndarray) -> None:
        half_way = _floats(room[: len(rows)])
        _run(_across, self._columns, len(rows), _floats(light), half_way, 1)
        self._columns_by(_up, -distance, 0.0, rows, half_way)
