"""`learned` against the classical methods, on validation scenes of each kind of hologram."""

from pathlib import Path

import numpy as np

from holodepth.focus.maps import focus_maps
from holodepth.fusion.median import median
from holodepth.hologram.layers import simulate
from holodepth.learned.estimate import learned_depth
from holodepth.optics import Hologram, Optics, Planes
from holodepth.results.metrics import Truth
from holodepth.training.holograms import RECORDING, Example, make_example, record
from holodepth.training.pool import TRAINING_SEED
from holodepth.training.scenes import SIZE, solid_scene
from holodepth.volume.reconstruction import Reconstruction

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
    if family == "negative distance":
        return Example(
            Hologram(example.hologram.field.conj(), example.hologram.optics), -example.depth, traits
        )
    recorded = traits & {trait for group in RECORDING for trait in group}
    return record(rng, example, recorded) if recorded else example


def _errors(family: str, number: int, weights: Path | None) -> list[float]:
    example = _example(family, number)
    low, high = float(np.nanmin(example.depth)), float(np.nanmax(example.depth))
    margin = 0.05 * (high - low) + 4 * example.hologram.optics.depth_of_focus
    planes, padding = Planes(low - margin, high + margin, 256), family in ("cropped", *WINDOWED)
    truth = Truth(example.depth, planes)
    maps = focus_maps(Reconstruction(example.hologram, planes, padding))
    result = learned_depth(example.hologram, planes, padding, weights)
    learned = truth.errors(planes.index(result.depth), result.confidence)
    classical = [
        median([one for kinds in maps.values() for one in kinds[:2]]),
        *(kinds[2] for kinds in maps.values()),
    ]
    return [
        learned["l1_planes"],
        learned["l1_confident_planes"],
        *(truth.errors(one)["l1_planes"] for one in classical),
    ]


def families(weights: Path | None = None) -> None:
    print("\n| family | best auto-switch | `median` | `learned` | gain | its most confident 90% |")
    print("| --- |" + " ---: |" * 5)
    for family in FAMILIES:
        learned, confident, fused, *switched = np.mean(
            [_errors(family, i, weights) for i in range(SCENES)], 0
        )
        best = min(switched)
        cells = f"{best:.1f} | {fused:.1f} | {learned:.2f} | {best / learned:.1f}×"
        print(f"| {family} | {cells} | {confident:.2f} |", flush=True)
