"""`learned` against the classical methods, family by family."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np

from holodepth.focus.maps import focus_maps
from holodepth.fusion.median import median
from holodepth.learned.estimate import learned_depth
from holodepth.optics import Hologram, Planes
from holodepth.ranging.wrapping import wraps_round
from holodepth.results.metrics import Truth
from holodepth.volume.reconstruction import Reconstruction

COLUMNS = (
    "best auto-switch",
    "`median`",
    "`learned`",
    "gain",
    "its most confident 90%",
    "scenes gaining 2×",
)


class Scene(NamedTuple):
    hologram: Hologram
    depth: np.ndarray
    planes: Planes
    padding: bool = True
    told: bool = True  # whether `learned` gets that setting, or its default


class Row(NamedTuple):
    """Mean errors in planes, and the share of scenes that gain 2× on their best auto-switch."""

    switched: float
    fused: float
    learned: float
    confident: float
    halved: float

    def show(self, name: str) -> None:
        errors = f"{self.switched:.1f} | {self.fused:.1f} | {self.learned:.2f}"
        others = f"{self.switched / self.learned:.1f}× | {self.confident:.2f} | {self.halved:.0%}"
        print(f"| {name} | {errors} | {others} |", flush=True)


def _errors(scene: Scene) -> list[float]:
    hologram, depth, planes, padding, told = scene
    truth, maps = Truth(depth, planes), focus_maps(Reconstruction(hologram, planes, padding))
    result = learned_depth(hologram, planes, padding if told else not wraps_round(hologram, planes))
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


def _row(scenes: Iterable[Scene]) -> Row:
    errors = np.array([_errors(scene) for scene in scenes])
    learned, confident, fused, *switched = errors.mean(0)
    halved = np.mean(2 * errors[:, 0] <= errors[:, 3:].min(1))
    return Row(min(switched), fused, learned, confident, halved)


def tabulate(families: Iterable[str], scene: Callable[[str, int], Scene], scenes: int) -> None:
    print(f"\n| family | {' | '.join(COLUMNS)} |\n| --- |{' ---: |' * len(COLUMNS)}")
    rows = []
    for family in families:
        rows.append(_row(scene(family, number) for number in range(scenes)))
        rows[-1].show(family)
    Row(*np.mean(rows, 0)).show("**all**")
