"""Random piles of flat and curved shapes. Depth is in plane steps, NaN where there is nothing."""

import numpy as np
from numpy.random import Generator
from PIL import Image, ImageDraw
from scipy import ndimage

SIZE = 256
_Y, _X = np.mgrid[:SIZE, :SIZE].astype(np.float32)


def log_uniform(rng: Generator, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def smooth_noise(rng: Generator, scale: float) -> np.ndarray:
    """Noise of about unit spread whose features are `scale` pixels across."""
    count = max(int(SIZE / scale), 2)
    coarse = Image.fromarray(rng.standard_normal((count, count), np.float32))
    return np.asarray(coarse.resize((SIZE, SIZE), Image.Resampling.BICUBIC))


def _turned(rng: Generator) -> tuple[np.ndarray, np.ndarray]:
    angle = _angle(rng)
    cos, sin = np.float32(np.cos(angle)), np.float32(np.sin(angle))
    return _X * cos + _Y * sin, _Y * cos - _X * sin


def _angle(rng: Generator) -> float:
    upright = rng.integers(4) * np.pi / 2 + rng.normal(0, 0.05)
    return float(upright if rng.random() < 0.4 else rng.uniform(0, 2 * np.pi))


def _outline(rng: Generator, radius: float) -> np.ndarray:
    """Corners of a box, bar, ellipse, blob or ragged polygon somewhere on the canvas."""
    kind = rng.integers(4)
    if kind == 0:
        points = np.array([1 + 1j, -1 + 1j, -1 - 1j, 1 - 1j]) * 0.8
        points += 0.08 * (rng.normal(size=4) + 1j * rng.normal(size=4))
    elif kind == 1:
        turns = np.sort(rng.uniform(0, 2 * np.pi, rng.integers(3, 10)))
        points = np.exp(1j * turns) * rng.uniform(0.5, 1.2, len(turns))
    else:
        turns = np.linspace(0, 2 * np.pi, 64, endpoint=False)
        ripples = sum(
            rng.normal(0, 0.3 / k) * np.cos(k * (turns + rng.normal())) for k in (2, 3, 7)
        )
        points = np.exp(1j * turns) * (1 + (kind == 3) * ripples)
    points = (points.real + 1j * points.imag * log_uniform(rng, 0.15, 1)) * np.exp(1j * _angle(rng))
    return points * radius + complex(*rng.uniform(0, SIZE, 2))


def _xy(points: np.ndarray) -> list[tuple[float, float]]:
    return [(point.real, point.imag) for point in points]


def _shape(rng: Generator, radius: float) -> np.ndarray:
    image = Image.new("1", (SIZE, SIZE))
    draw, outline, kind = ImageDraw.Draw(image), _outline(rng, radius), rng.random()
    if kind < 0.65:
        draw.polygon(_xy(outline), fill=1)
    elif kind < 0.75:
        draw.line(_xy(np.append(outline, outline[0])), fill=1, width=int(log_uniform(rng, 2, 20)))
    else:  # one bar, or a fence of them
        width, along = log_uniform(rng, 2, 28), np.exp(1j * _angle(rng))
        spacing = 1j * along * width * rng.uniform(1.6, 4)
        for i in range(rng.choice([1, 1, 2, 4, 6])):
            ends = outline[0] + i * spacing + np.array([-1.5, 1.5]) * radius * along
            draw.line(_xy(ends), fill=1, width=int(width))
    mask = np.asarray(image)
    if rng.random() < 0.08:
        mask = mask & (smooth_noise(rng, log_uniform(rng, 5, 40)) < rng.uniform(0, 1.2))
    return mask


def _pattern(rng: Generator) -> np.ndarray:
    """A texture of about unit spread."""
    kind = rng.integers(7)
    if kind < 2:  # the power-law spectrum of photographs
        slope, scales = rng.uniform(-0.1, 0.7), 2.0 ** np.arange(rng.integers(3), 7)
        total = sum(smooth_noise(rng, scale) * np.float32(scale**slope) for scale in scales)
        return np.divide(total, np.std(total))
    if kind == 2:
        return smooth_noise(rng, log_uniform(rng, 1, 20))
    if kind == 3:
        return np.sign(smooth_noise(rng, log_uniform(rng, 2, 50)) - np.float32(rng.normal(0, 0.6)))
    if kind == 4:  # dead leaves
        image = Image.new("F", (SIZE, SIZE))
        for _ in range(int(log_uniform(rng, 10, 120))):
            ImageDraw.Draw(image).polygon(_xy(_outline(rng, log_uniform(rng, 3, 50))), rng.normal())
        return np.asarray(image)
    (u, v), rate = _turned(rng), 2 * np.pi / log_uniform(rng, 3, 70)
    waves = np.sin(rate * u + smooth_noise(rng, 40) * rng.choice([0, 0, 1, 3]).item())
    waves = waves * np.sin(rate * v) if kind == 5 else waves
    return np.clip(waves * log_uniform(rng, 1.4, 20), -1.2, 1.2)


def _texture(rng: Generator, richness: float) -> np.ndarray:
    logarithm = smooth_noise(rng, 100) * rng.uniform(0, 0.25)
    for _ in range(rng.binomial(2, richness)):
        logarithm = logarithm + _pattern(rng) * log_uniform(rng, 0.05, 0.7)
    level = log_uniform(rng, 0.06, 0.4) if rng.random() < 0.2 else rng.uniform(0.3, 0.9)
    return np.minimum(level * np.exp(logarithm), 1.1)


def _surface(rng: Generator, mask: np.ndarray, steepest: float, middle: float) -> np.ndarray:
    """Depth of a slanted, creased, bumpy or bulging surface over `mask`."""
    u, v = (along - along[mask].mean() for along in _turned(rng))
    depth = middle + u * (rng.random() < 0.9) * steepest * log_uniform(rng, 0.02, 1)
    if rng.random() < 0.3:
        depth = depth + abs(v - rng.normal(0, 10)) * steepest * rng.normal(0, 0.35)
    if rng.random() < 0.3:
        scale = log_uniform(rng, 12, 120)
        depth = depth + smooth_noise(rng, scale) * scale * steepest * rng.uniform(0, 0.12)
    if rng.random() < 0.35 and not mask.all():
        inside = ndimage.distance_transform_edt(mask)
        depth = depth - np.sqrt(inside * (2 * inside.max() - inside)) * steepest * rng.uniform(
            0, 0.6
        )
    return depth


def solid_scene(
    rng: Generator, span: float, slant: float = 1, few: bool = False
) -> tuple[np.ndarray, np.ndarray]:
    """Amplitude and depth of shapes that hide each other, on black or before a backdrop."""
    amplitude, depth = np.zeros((SIZE, SIZE), np.float32), np.full((SIZE, SIZE), np.inf, np.float32)
    richness, largest = rng.uniform(0.1, 0.9), log_uniform(rng, 50, 220)
    count = int(log_uniform(rng, 1, 6) if few else log_uniform(rng, 2, 22))
    backdrop = rng.random() < (0.8 if few else 0.5)
    middle = span
    for i in range(count + 1):
        if i == 0 and backdrop:
            mask, middle = np.ones((SIZE, SIZE), bool), span * rng.uniform(0.6, 1)
        else:
            mask = _shape(rng, log_uniform(rng, largest / 6, largest))
            # Parts of one object lie close together in depth.
            middle = middle + rng.normal(0, 8) if rng.random() < 0.3 else span * rng.random()
        if not mask.any():
            continue
        surface = _surface(rng, mask, slant * min(span / 120, 1.0), middle)
        seen = mask & (surface < depth) & (surface > -0.1 * span) & (surface < 1.1 * span)
        depth[seen], amplitude[seen] = surface[seen], _texture(rng, richness)[seen]
    if rng.random() < 0.3:  # a photograph's edges are softer than its depth map's
        amplitude = ndimage.gaussian_filter(amplitude, rng.uniform(0.4, 1.3))
    return amplitude * np.isfinite(depth), np.where(np.isfinite(depth), depth, np.nan)


def card_scene(rng: Generator, span: float) -> tuple[np.ndarray, np.ndarray]:
    """A few flat cards of even brightness, as in a first test of a simulator."""
    amplitude, depth = np.zeros((SIZE, SIZE), np.float32), np.full((SIZE, SIZE), np.nan, np.float32)
    for distance in np.sort(span * rng.random(rng.integers(1, 4)))[::-1]:
        mask = _shape(rng, log_uniform(rng, 50, 400))
        amplitude[mask], depth[mask] = rng.uniform(0.4, 1), distance
    return amplitude, depth


def shadows(rng: Generator) -> np.ndarray:
    """A factor that makes parts of a scene nearly black, as in many photographs."""
    dark = smooth_noise(rng, log_uniform(rng, 15, 100)) > rng.uniform(0.4, 2.5)
    for _ in range(rng.integers(4)):
        dark = dark | _shape(rng, log_uniform(rng, 20, 110))
    soft = ndimage.gaussian_filter(dark.astype(np.float32), log_uniform(rng, 0.5, 6))
    return log_uniform(rng, 0.04, 0.3) ** soft


def ink(rng: Generator) -> np.ndarray:
    """A factor that prints a wholly black pattern, as of text, on a scene."""
    return _pattern(rng) < rng.uniform(0, 1.2)


def _only(
    kept: np.ndarray, amplitude: np.ndarray, depth: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    return amplitude * kept, np.where(kept, depth, np.nan)


def softened(
    rng: Generator, amplitude: np.ndarray, depth: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """With faint skirts, as anti-aliased points and wires have."""
    distance, (y, x) = ndimage.distance_transform_edt(np.isnan(depth), return_indices=True)
    widths = distance / rng.uniform(0.5, 1.6)
    faded = amplitude[y, x] * np.exp(-(widths**2) / 2)
    return _only(widths < rng.uniform(1.5, 2.5), faded, depth[y, x])


def lattice_scene(rng: Generator, span: float) -> tuple[np.ndarray, np.ndarray]:
    """Solid shapes sampled every few pixels, as a point cloud from a depth image is."""
    scene, spacing = solid_scene(rng, span), int(log_uniform(rng, 2, 9))
    return _only((np.indices((SIZE, SIZE)) % spacing == 0).all(0), *scene)


def sparse_scene(rng: Generator, span: float, slant: float = 1) -> tuple[np.ndarray, np.ndarray]:
    """Amplitude and depth of scattered points, wires, or a point cloud of solid shapes."""
    kind = rng.integers(4)
    if kind == 0:
        scene = solid_scene(rng, span)
        return _only(rng.random((SIZE, SIZE)) < log_uniform(rng, 0.01, 0.6), *scene)
    amplitude, depth = np.zeros((SIZE, SIZE), np.float32), np.full((SIZE, SIZE), np.nan, np.float32)
    points = int(log_uniform(rng, 5, 600)) if kind != 1 else 0
    wires = int(log_uniform(rng, 2, 25)) if kind != 2 else 0
    thickest, gap = rng.choice([1, 1, 2, 3, 5]), rng.choice([0.7, 0.7, 0.7, 2, 5])
    for length in [0.0] * points + [log_uniform(rng, 30, 400) for _ in range(wires)]:
        along = np.arange(0, length + 0.1, gap)
        heading = _angle(rng) + along * rng.choice([0, 0, rng.normal(0, 0.02)])
        path = complex(*rng.uniform(0, SIZE, 2)) + np.cumsum(gap * np.exp(1j * heading))
        z = np.clip(span * rng.random() + along * rng.normal(0, slant * span / 600), 0, span)
        level, thickness = rng.uniform(0.3, 1), rng.integers(1, thickest + 1)
        for dy, dx in np.ndindex(thickness, thickness):
            at = (path.imag.astype(int) + dy) % SIZE, (path.real.astype(int) + dx) % SIZE
            amplitude[at], depth[at] = level, z
    return amplitude, depth
