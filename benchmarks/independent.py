"""Holograms from a second simulator, which shares no scene, texture or propagator with training.

Its scenes are spheres and slanted boards that carry scikit-image's sample photographs.
"""

from collections import ChainMap
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from numpy.random import Generator
from scipy.fft import fft2, fftfreq, fftshift, ifft2, ifftshift
from skimage import data, draw, transform

from benchmarks.accuracy import Scene, tabulate
from holodepth.hologram.sideband import demodulate
from holodepth.optics import Hologram, Optics, Planes

SCENES, SEED = 8, 2718
LAYERS = 97  # prime, so that they keep step with no method's planes
CARRIER = 0.23 + 0.26j  # cycles a pixel, down and across
PHOTOGRAPHS = ("astronaut", "brick", "camera", "chelsea", "coffee", "grass", "gravel", "moon")


@dataclass(frozen=True)
class Recipe:
    """Lengths are in metres. Every other scene has a backdrop, unless `backdrop` says."""

    backdrop: bool | None = None
    kept: Literal["all", "points", "soft points", "discs", "lines", "lattice"] = "all"
    phase: Literal["random", "partly smooth", "smooth"] = "random"
    occlusion: bool = True
    paraxial: bool = False
    wraps: bool = False  # the classical methods are told so, and `learned` must find out
    fineness: int = 1  # scatterers along a pixel's side
    recording: Literal[
        "exact",
        "8-bit",
        "noisy",
        "band-limited",
        "cropped",
        "phase-only",
        "lit",
        "amplitude",
        "inline",
        "off-axis",
    ] = "exact"
    shape: tuple[int, int] = (384, 384)
    wavelength: float = 532e-9
    pitch: float = 6e-6
    near: float = 1e-3
    far: float = 10e-3
    planes: int = 256


USUAL = {
    "black background": Recipe(backdrop=False),
    "full background": Recipe(backdrop=True),
    "smooth phase": Recipe(phase="smooth"),
    "partly smooth phase": Recipe(phase="partly smooth"),
    "no occlusion": Recipe(occlusion=False),
    "Fresnel's approximation": Recipe(paraxial=True),
    "points": Recipe(kept="points", occlusion=False),
    "lines": Recipe(kept="lines", occlusion=False),
    "8-bit": Recipe(recording="8-bit"),
    "noisy": Recipe(recording="noisy"),
    "band-limited": Recipe(recording="band-limited"),
    "cropped": Recipe(recording="cropped"),
    "phase-only": Recipe(recording="phase-only"),
    "640 nm on 1 µm": Recipe(wavelength=640e-9, pitch=1e-6, near=30e-6, far=300e-6),
    "oblong, 100 planes": Recipe(shape=(270, 480), planes=100),
    "shallow": Recipe(near=2e-3, far=3.5e-3),
    "negative distance": Recipe(near=-1e-3, far=-10e-3),
    "long distance": Recipe(near=40e-3, far=60e-3),
}
HARDER = {
    "rough within a pixel": Recipe(fineness=2),
    "points on a lattice": Recipe(kept="lattice", occlusion=False),
    "smooth, on a lattice": Recipe(phase="smooth", kept="lattice", occlusion=False),
    "smooth and far": Recipe(phase="smooth", near=40e-3, far=60e-3),
    "smooth and noisy": Recipe(phase="smooth", recording="noisy"),
    "smooth and phase-only": Recipe(phase="smooth", recording="phase-only"),
}
UNUSUAL = {
    "soft points": Recipe(kept="soft points", occlusion=False),
    "soft points, smooth": Recipe(kept="soft points", occlusion=False, phase="smooth"),
    "beside a plane wave": Recipe(recording="lit"),
    "amplitude alone, 8-bit": Recipe(recording="amplitude"),
}
SPARSE = {
    "discs": Recipe(kept="discs", occlusion=False),
    "discs, smooth and noisy": Recipe(
        kept="discs", occlusion=False, phase="smooth", recording="noisy"
    ),
    "opaque discs, inline": Recipe(
        kept="discs", occlusion=False, phase="smooth", recording="inline"
    ),
    "lines, shallow": Recipe(kept="lines", occlusion=False, near=2e-3, far=3.5e-3),
    "lines, deep": Recipe(kept="lines", occlusion=False, far=21e-3),
    "lines, amplitude alone": Recipe(kept="lines", occlusion=False, recording="amplitude"),
}
_THIN = Recipe(occlusion=False, near=40e-3, far=60e-3)
BLURRED_SPARSE = {
    "points, far": replace(_THIN, kept="points"),
    "lines, far": replace(_THIN, kept="lines"),
    "the same, smooth phase": replace(_THIN, kept="lines", phase="smooth"),
    "points, band-limited": Recipe(kept="points", occlusion=False, recording="band-limited"),
    "lines, band-limited": Recipe(kept="lines", occlusion=False, recording="band-limited"),
    "discs, band-limited": Recipe(kept="discs", occlusion=False, recording="band-limited"),
}
DISTANT = {
    "wrapping round": Recipe(wraps=True, near=10e-3, far=20e-3),
    "wrapping round, far": Recipe(wraps=True, near=40e-3, far=60e-3),
    "the same, smooth": Recipe(wraps=True, near=40e-3, far=60e-3, phase="smooth"),
    "the same, band-limited": Recipe(wraps=True, near=40e-3, far=60e-3, recording="band-limited"),
    "the same, lines": Recipe(wraps=True, near=40e-3, far=60e-3, kept="lines", occlusion=False),
    "very far": Recipe(near=0.16, far=0.32),
}
RECORDED = {
    "off-axis": Recipe(recording="off-axis", near=5e-3, far=40e-3),
    "off-axis, smooth": Recipe(recording="off-axis", near=5e-3, far=40e-3, phase="smooth"),
}
TABLES = USUAL, HARDER, UNUSUAL, SPARSE, BLURRED_SPARSE, DISTANT, RECORDED


def _photograph(rng: Generator, shape: tuple[int, int]) -> np.ndarray:
    grey = np.atleast_3d(getattr(data, rng.choice(PHOTOGRAPHS))()).mean(-1) / 255
    return 0.05 + 0.9 * transform.resize(grey, shape)


def _solids(rng: Generator, shape: tuple[int, int], backdrop: bool) -> tuple[np.ndarray, ...]:
    """Amplitude, and depth from 0 at the front to 1 at the back; infinite where nothing is."""
    y, x = np.indices(shape) / np.reshape(shape, (2, 1, 1))
    amplitude, depth = np.zeros(shape), np.full(shape, np.inf)
    if backdrop:  # a wall that meets a floor
        amplitude = _photograph(rng, shape)
        depth = 0.9 + rng.uniform(-0.1, 0.1) * (x - 0.5) - 0.25 * np.maximum(y - 0.6, 0)
    for _ in range(rng.integers(3, 7)):
        size, middle = rng.uniform(0.07, 0.18), rng.uniform(0.12, 0.75)
        down, across = ((axis - rng.uniform(0.2, 0.8)) / size for axis in (y, x))
        if rng.random() < 0.5:
            reach = np.hypot(down, across)
            surface = middle - 0.1 * np.sqrt(np.maximum(1 - reach**2, 0))
        else:
            reach = np.maximum(abs(down), abs(across) * rng.uniform(0.6, 1.5))
            surface = middle + across * size * rng.uniform(-0.4, 0.4)
        seen = (reach < 1) & (surface < depth)
        amplitude[seen], depth[seen] = _photograph(rng, shape)[seen], surface[seen]
    return amplitude, depth


def _scene(rng: Generator, recipe: Recipe, backdrop: bool) -> tuple[np.ndarray, np.ndarray]:
    shape, depth = recipe.shape, np.full(recipe.shape, np.inf)
    amplitude = rng.uniform(0.5, 1, shape)
    if recipe.kept == "points":
        depth = np.where(rng.random(shape) < 0.003, rng.random(shape), np.inf)
    elif recipe.kept == "soft points":
        y, x = np.indices(shape)
        for row, column in rng.integers(shape, size=(50, 2)):
            point = np.exp(-((y - row) ** 2 + (x - column) ** 2) / 3)
            amplitude[point > 0.1], depth[point > 0.1] = point[point > 0.1], rng.random()
    elif recipe.kept == "discs":
        for middle in rng.uniform(0, shape, (40, 2)):
            pixels = draw.disk(middle, rng.uniform(1.2, 3), shape=shape)
            amplitude[pixels], depth[pixels] = 1, rng.random()
    elif recipe.kept == "lines":
        for _ in range(12):
            pixels = draw.line(*rng.integers(shape), *rng.integers(shape))
            amplitude[pixels] = rng.uniform(0.5, 1)
            depth[pixels] = np.linspace(rng.random(), rng.random(), len(pixels[0]))
    else:
        amplitude, depth = _solids(rng, shape, backdrop)
    if recipe.kept == "lattice":
        depth[(np.indices(shape) % 3).any(0)] = np.inf
    return amplitude, np.rint(depth * LAYERS) / LAYERS


def _field(rng: Generator, recipe: Recipe, amplitude: np.ndarray, depth: np.ndarray) -> np.ndarray:
    """Layer by layer from the back, on a grid twice as wide unless light is to wrap round."""
    amplitude, depth = (np.kron(one, np.ones((recipe.fineness,) * 2)) for one in (amplitude, depth))
    spread = {"random": 100, "partly smooth": 0.6, "smooth": 0}[recipe.phase]
    surface = (amplitude * np.exp(1j * rng.normal(0, spread, depth.shape))).astype(np.complex64)
    (rows, columns), pitch = depth.shape, recipe.pitch / recipe.fineness
    room = 1 if recipe.wraps else 2
    sines = np.ix_(*(recipe.wavelength * fftfreq(room * size, pitch) for size in depth.shape))
    squared = sines[0] ** 2 + sines[1] ** 2
    cosine = 1 - squared / 2 if recipe.paraxial else np.sqrt(1 - squared)
    spectrum = np.zeros(cosine.shape, np.complex64)
    beam = recipe.recording == "inline"  # then phases are relative to it
    for layer in np.unique(depth[np.isfinite(depth)])[::-1]:
        z = recipe.near + layer * (recipe.far - recipe.near)
        transfer = np.exp(-2j * np.pi * z / recipe.wavelength * (cosine - beam)).astype(
            np.complex64
        )
        for sine, size in zip(sines, depth.shape, strict=True):
            transfer *= (abs(sine * z) < size * pitch * cosine) | recipe.wraps
        behind = ifft2(spectrum * transfer.conj())[:rows, :columns] if recipe.occlusion else 0
        spectrum += fft2((surface - behind) * (depth == layer), spectrum.shape) * transfer
    passed = fftshift(fft2(ifft2(spectrum)[:rows, :columns]))
    (top, left), (height, width) = np.subtract(depth.shape, recipe.shape) // 2, recipe.shape
    return ifft2(ifftshift(passed[top : top + height, left : left + width]))


def _low_passed(field: np.ndarray, cycles: float) -> np.ndarray:
    return ifft2(fft2(field) * (np.hypot(*np.ix_(*map(fftfreq, field.shape))) < cycles))


def _camera(rng: Generator, field: np.ndarray) -> np.ndarray:
    """In 8 bits, with a noise of two counts."""
    return (100 * abs(field) ** 2 + rng.normal(0, 2, field.shape)).round().clip(0, 255)


def _recorded(rng: Generator, recording: str, field: np.ndarray) -> np.ndarray:
    match recording:
        case "8-bit":
            return np.round(field / abs(field).max() * 127)
        case "noisy":  # 10 dB below the field
            return field + rng.normal(0, 0.22 * field.std(), (*field.shape, 2)) @ [1, 1j]
        case "band-limited":
            return _low_passed(field, 0.25)
        case "phase-only":
            return np.exp(1j * np.angle(field))
        case "lit":
            return field + 2 * field.std()
        case "inline":
            return np.sqrt(_camera(rng, 1 - field))
        case "off-axis":  # behind a lens that keeps the sidebands apart
            passed = _low_passed(field, 0.12)
            y, x = np.indices(field.shape)
            tilt = np.exp(2j * np.pi * (CARRIER.real * y + CARRIER.imag * x))
            return demodulate(_camera(rng, 1 + 0.4 * tilt * passed / abs(passed).max()), CARRIER)
        case "amplitude":  # read as an inline hologram is
            return np.sqrt(np.round((field.real - field.real.min()) / np.ptp(field.real) * 255))
    return field


def _example(family: str, number: int) -> Scene:
    rng, recipe = np.random.default_rng([SEED, number]), ChainMap(*TABLES)[family]
    backdrop = number % 2 == 1 if recipe.backdrop is None else recipe.backdrop
    amplitude, depth = _scene(rng, recipe, backdrop)
    field = _recorded(rng, recipe.recording, _field(rng, recipe, amplitude, depth))
    depth = recipe.near + np.where(np.isfinite(depth), depth, np.nan) * (recipe.far - recipe.near)
    if recipe.recording == "cropped":
        field, depth = (one[64:-64, 64:-64] for one in (field, depth))
    optics = Optics((recipe.wavelength,), (recipe.pitch, recipe.pitch))
    planes = Planes(min(recipe.near, recipe.far), max(recipe.near, recipe.far), recipe.planes)
    hologram = Hologram(field.astype(np.complex64)[None], optics)
    told = recipe.recording == "off-axis"  # which is always padded
    return Scene(hologram, depth, planes, padding=not recipe.wraps, told=told)


def main() -> None:
    for families in TABLES:
        tabulate(families, _example, SCENES)
