"""Small holograms of random scenes, made in the many ways that other people make theirs."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from holodepth.hologram.layers import cut_into_layers, layered_field
from holodepth.optics import Hologram, Optics
from holodepth.propagation import Propagator
from holodepth.propagation.grid import fft2, ifft2
from holodepth.training.scenes import (
    SIZE,
    card_scene,
    ink,
    lattice_scene,
    log_uniform,
    shadows,
    smooth_noise,
    softened,
    solid_scene,
    sparse_scene,
)

WAVELENGTH = 5e-7
STEP = 0.7  # a scene's unit of depth, in depths of focus
STEEP = 3.0  # times the usual slopes

# How often each trait is drawn. Those of one group exclude each other; the rest are plain.
type Making = tuple[dict[str, float], ...]

MAKING = (
    {"smooth phase": 0.14, "partly smooth phase": 0.14},
    {"sparse": 0.1},
    {"no occlusion": 0.25},
    {"band-limited": 0.14},
    {"colour": 0.03},
)
WIDER_MAKING = (*MAKING, {"framed": 0.12}, {"steep": 0.1})
SHADOWED_MAKING = (
    *MAKING,
    {"framed": 0.38},
    {"few shapes": 0.65},
    {"shadowed": 0.58, "rough": 0.04},
)
BLURRED_MAKING = (
    {"smooth phase": 0.03, "partly smooth phase": 0.05},
    {"sparse": 0.05},
    {"no occlusion": 0.25},
    {"band-limited": 0.35, "far": 0.65},
)
SPARSE_MAKING = (
    MAKING[0],
    {"sparse": 0.875, "lattice": 0.125},
    {"no occlusion": 0.5},
    {"band-limited": 0.05},
    {"framed": 0.12},
    {"steep": 0.4},
)
THIN_MAKING = (
    {"smooth phase": 0.25, "partly smooth phase": 0.05},
    {"sparse": 0.92, "lattice": 0.08},
    {"no occlusion": 0.75},
    {"steep": 0.3},
    {"soft": 0.08},
)
UNUSUAL_MAKING = (
    {"smooth phase": 0.35, "partly smooth phase": 0.1},
    {"lattice": 0.45, "sparse": 0.3, "cards": 0.15, "rough": 0.1},
    {"no occlusion": 0.5},
    {"framed": 0.12},
    {"steep": 0.3},
)
ENDING = frozenset({"far", "framed"})
RECORDING = (
    {"noisy": 0.15, "8-bit": 0.05},
    {"phase-only": 0.08, "inline": 0.04, "pure noise": 0.01},
)
POOR_RECORDING = ({"noisy": 0.26}, {"phase-only": 0.125, "inline": 0.02, "pure noise": 0.015})


@dataclass(frozen=True)
class Example:
    hologram: Hologram
    depth: np.ndarray
    traits: frozenset[str]

    @property
    def repeats(self) -> bool:
        """At its edges. If not, it needs padding to refocus."""
        return not self.traits & ENDING


def draw_traits(rng: Generator, groups: Making) -> frozenset[str]:
    drawn = (
        rng.choice([*group, ""], p=[*group.values(), 1 - sum(group.values())]) for group in groups
    )
    return frozenset(str(trait) for trait in drawn if trait)


def _phase(
    rng: Generator, traits: frozenset[str], depth: np.ndarray, wavelength: float
) -> np.ndarray:
    if not traits & {"smooth phase", "partly smooth phase"}:
        return rng.uniform(0, 2 * np.pi, depth.shape)
    # Some simulators let a plane wave light the scene; others give each layer phase zero.
    phase = 2 * np.pi * np.nan_to_num(depth).astype(np.float64) / wavelength * (rng.random() < 0.5)
    if "smooth phase" in traits:
        return phase + smooth_noise(rng, log_uniform(rng, 20, 120)) * rng.choice([0, 0, 0.5, 2])
    if rng.random() < 0.5:
        return phase + rng.uniform(0, 2 * np.pi, depth.shape) * log_uniform(rng, 0.08, 0.8)
    return phase + smooth_noise(rng, log_uniform(rng, 1.5, 14)) * log_uniform(rng, 0.6, 5)


def _aperture(rng: Generator, share: float, centre: tuple[float, float] = (0, 0)) -> np.ndarray:
    down, across = (abs(2 * np.fft.fftfreq(SIZE) - middle) for middle in centre)
    combine = np.hypot if rng.random() < 0.5 else np.maximum
    return combine(down[:, None], across) <= share


def _scene(rng: Generator, traits: frozenset[str], span: float) -> tuple[np.ndarray, np.ndarray]:
    if "lattice" in traits:
        return lattice_scene(rng, span)
    if "cards" in traits:
        return card_scene(rng, span)
    slant = STEEP if "steep" in traits else 1
    if "sparse" in traits:
        return sparse_scene(rng, span, slant)
    return solid_scene(rng, span, slant, few="few shapes" in traits)


def make_example(rng: Generator, traits: frozenset[str]) -> Example:
    """A hologram that repeats at its edges, so that it stands for the middle of a large one.

    A far or framed one does not: its scene ends where it does, and light leaves past its edges.
    """
    span = log_uniform(rng, 25, 300) if rng.random() < 0.5 else rng.uniform(100, 280)
    share = 1.0
    if "band-limited" in traits:
        share = rng.uniform(0.45, 0.95) if rng.random() < 0.6 else log_uniform(rng, 0.12, 0.5)
    if far := "far" in traits:
        share = log_uniform(rng, 0.2, 0.7)
        span *= log_uniform(rng, share / 2, 1)
    span *= share  # keeps the blur within the canvas
    depth = np.full(1, np.nan)
    while np.isfinite(depth).sum() < 5:
        amplitude, depth = _scene(rng, traits, span)
    if "rough" in traits:  # within a pixel, so that it is speckled even in focus
        amplitude = amplitude * rng.rayleigh(0.7, amplitude.shape)
    if "shadowed" in traits:
        amplitude = amplitude * shadows(rng)
    if "inked" in traits and (inked := amplitude * ink(rng)).any():
        amplitude = inked
    if "soft" in traits:
        amplitude, depth = softened(rng, amplitude, depth)

    pitch = WAVELENGTH * log_uniform(rng, 2.5, 30)
    colours = (1.2, 1.0, 0.88) if "colour" in traits else (1.0,)
    optics = Optics(tuple(WAVELENGTH * colour for colour in colours), (pitch, pitch))
    start = rng.uniform(0, 60) if rng.random() < 0.85 else -span * rng.random()
    if far:  # where the hologram's own size is the aperture
        start = max(SIZE * share / STEP - span / 2, 0)
    depth = (depth - np.nanmin(depth) + start) * (STEP * optics.depth_of_focus / share**2)
    spacing = rng.uniform(0.7, 1.6) if rng.random() < 0.7 else log_uniform(rng, 1.5, 16)
    depth = cut_into_layers(depth, max(int(span / spacing), 3))

    fields, aperture = [], _aperture(rng, share) if "band-limited" in traits else True
    occlusion, padding = "no occlusion" not in traits, bool(traits & ENDING)
    for channel, wavelength in enumerate(optics.wavelengths):
        tint = np.exp(smooth_noise(rng, 60) * 0.3) if channel else 1
        surface = amplitude * tint * np.exp(1j * _phase(rng, traits, depth, wavelength))
        field = layered_field(surface, depth, optics, channel, occlusion=occlusion, padding=padding)
        fields.append(ifft2(fft2(field) * aperture))
    return Example(Hologram(np.stack(fields), optics), depth, traits)


def narrowed(rng: Generator, example: Example) -> Example:
    """Through a small aperture. One off the axis is how a large, far hologram sees its corners."""
    share = rng.uniform(0.4, 0.9) if rng.random() < 0.75 else log_uniform(rng, 0.18, 0.4)
    y, x = rng.uniform(-0.7, 0.7, 2) * min(share, 1 - share) * (rng.random() < 0.4)
    field = ifft2(fft2(example.hologram.field) * _aperture(rng, share, (y, x)))
    return replace(example, hologram=replace(example.hologram, field=field))


def moved_away(rng: Generator, example: Example) -> Example:
    """So far off that part of each point's light misses the hologram."""
    optics = example.hologram.optics
    distance = SIZE * optics.depth_of_focus * log_uniform(rng, 0.4, 3.5)
    fields = [
        Propagator(field, optics, channel, distance, padding=False).field_at(-distance)
        for channel, field in enumerate(example.hologram.field)
    ]
    hologram = Hologram(np.stack(fields), optics)
    return Example(hologram, example.depth + np.float32(distance), example.traits | {"far"})


def record(rng: Generator, example: Example, traits: frozenset[str]) -> Example:
    """The example as a camera, a modulator or an image file would keep it."""
    field, depth = example.hologram.field / example.hologram.rms, example.depth

    def noise() -> np.ndarray:
        return rng.standard_normal((*field.shape, 2), np.float32).view(np.complex64)[..., 0] * 0.707

    if "phase-only" in traits:
        field = np.exp(1j * np.angle(field))
    if "inline" in traits:
        field = abs(1 - field * min(log_uniform(rng, 0.1, 0.5), 1 / abs(field).max() + 0.1))
    if "pure noise" in traits:
        field, depth = noise(), np.full_like(depth, np.nan)
    if "noisy" in traits:
        field = field + noise() * field.std() * log_uniform(rng, 0.03, 0.6)
    if "8-bit" in traits:
        level, turn = abs(field).max() / 255, 2 * np.pi / 255
        field = np.rint(abs(field) / level) * np.exp(1j * turn * np.rint(np.angle(field) / turn))
    hologram = replace(example.hologram, field=field.astype(np.complex64))
    return Example(hologram, depth, example.traits | traits)


def reorient(rng: Generator, example: Example) -> Example:
    """The same scene shifted, turned and mirrored at random."""
    shift, flips, turns = rng.integers(SIZE, size=2), rng.choice([-1, 1]), rng.integers(4)
    shift *= example.repeats

    def moved(image: np.ndarray) -> np.ndarray:
        return np.rot90(np.roll(image, shift, (-2, -1))[..., ::flips], int(turns), (-2, -1)).copy()

    hologram = replace(example.hologram, field=moved(example.hologram.field))
    return Example(hologram, moved(example.depth), example.traits)
