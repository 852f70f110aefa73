"""Validation scenes of each kind of hologram, from the generator that training uses."""

import numpy as np

from benchmarks.accuracy import Scene, tabulate
from holodepth.hologram.layers import simulate
from holodepth.optics import Hologram, Optics, Planes
from holodepth.training.holograms import RECORDING, Example, make_example, record
from holodepth.training.pool import TRAINING_SEED
from holodepth.training.scenes import SIZE, solid_scene

SCENES = 12
TRAITS = (
    "smooth phase",
    "partly smooth phase",
    "no occlusion",
    "sparse",
    "band-limited",
    "colour",
    "noisy",
    "8-bit",
    "phase-only",
)
# These are simulated on a padded grid and cut out of it.
WINDOWED = ("photograph", "oblong, with oblong pixels", "long distance")
FAMILIES = (
    "black background",
    "full background",
    *TRAITS,
    "cropped",
    "negative distance",
    *WINDOWED,
)


def _windowed(rng: np.random.Generator, family: str) -> Example:
    amplitude, depth = solid_scene(rng, 100)
    while np.isfinite(depth).mean() < 0.2:
        amplitude, depth = solid_scene(rng, 100)
    optics = Optics((633e-9,), (8e-6, 10e-6 if "oblong" in family else 8e-6))
    if family == "photograph":
        from matplotlib import cbook, image

        photograph = (
            image.imread(str(cbook.get_sample_data("grace_hopper.jpg", False))).mean(-1) / 255
        )
        top, left = rng.integers(0, SIZE, 2)
        amplitude = photograph[top : top + SIZE, left : left + SIZE]
    if "oblong" in family:
        amplitude, depth = amplitude[:171], depth[:171]
    start = 2 * SIZE if family == "long distance" else 15  # in depths of focus
    distances = (start + 0.7 * depth) * optics.depth_of_focus
    return Example(*simulate(amplitude[None], distances, optics, 89), frozenset())


def _example(family: str, number: int) -> Example:
    rng = np.random.default_rng([TRAINING_SEED + 1, number])
    if family in WINDOWED:
        return _windowed(rng, family)
    traits = frozenset({family} & set(TRAITS))
    example = make_example(rng, traits)
    while "background" in family and (np.isfinite(example.depth).mean() > 0.9) != (
        "full" in family
    ):
        example = make_example(rng, traits)
    if family == "cropped":
        middle = ..., slice(32, -32), slice(32, -32)
        cropped = Hologram(example.hologram.field[middle].copy(), example.hologram.optics)
        return Example(cropped, example.depth[middle], traits)
    if family == "negative distance":
        return Example(
            Hologram(example.hologram.field.conj(), example.hologram.optics), -example.depth, traits
        )
    recorded = traits & {trait for group in RECORDING for trait in group}
    return record(rng, example, recorded) if recorded else example


def _scene(family: str, number: int) -> Scene:
    example = _example(family, number)
    low, high = float(np.nanmin(example.depth)), float(np.nanmax(example.depth))
    margin = 0.05 * (high - low) + 4 * example.hologram.optics.depth_of_focus
    planes, padding = Planes(low - margin, high + margin, 256), family in ("cropped", *WINDOWED)
    return Scene(example.hologram, example.depth, planes, padding)


def main() -> None:
    tabulate(FAMILIES, _scene, SCENES)
