"""Firs and broad-leaved trees on a grassy knoll."""

import numpy as np

from holodepth.scene.materials import flat, speckled
from holodepth.scene.solids import Solid, ball, lathe, placed, rod

BARK, NEEDLES, LEAVES = speckled(0.6, 0.3, 40), speckled(0.7, 0.3, 32), speckled(0.8, 0.35, 20)
SPOTS = [(-1.2, 0.3), (-0.5, 1.15), (0.6, 1.0), (1.3, 0.0), (0.6, -1.05), (-0.7, -0.9), (0.0, 0.05)]


def _fir(height: float) -> list[Solid]:
    tiers = [
        lathe(
            (0, 0, height * (0.22 + 0.16 * i)),
            [(0, 0), (0.2 * height * (1 - 0.2 * i), 0), (0, 0.3 * height)],
            NEEDLES,
        )
        for i in range(4)
    ]
    return [rod((0, 0, 0), (0, 0, 0.3 * height), 0.05, BARK), *tiers]


def _broadleaf(height: float, rng: np.random.Generator) -> list[Solid]:
    fork = np.array([0, 0, 0.45 * height])
    parts = [lathe((0, 0, 0), [(0.1, 0), (0.06, 0.2), (0.045, fork[2])], BARK)]
    for turn in np.arange(6) * 1.1 + rng.random():
        tip = fork + np.array(
            [0.27 * np.cos(turn), 0.27 * np.sin(turn), rng.uniform(0.2, 0.5) * height]
        )
        parts += [rod(fork, tip, 0.018, BARK), ball(tip, rng.uniform(0.17, 0.26, 3), LEAVES)]
    return parts


def build() -> list[Solid]:
    rng = np.random.default_rng(3)
    solids = [
        ball((0, 0, 0), (1.9, 1.75, 0.16), speckled(0.7, 0.2, 45)),
        rod((-0.1, -1.35, 0.15), (0.1, -0.6, 0.2), 0.06, BARK),
    ]
    for i, (x, y) in enumerate(SPOTS):
        height = rng.uniform(1.4, 2.0)
        solids += placed(_broadleaf(height, rng) if i % 2 else _fir(height), (x, y, 0.05))
    for x, y in rng.uniform(-1.1, 1.1, (6, 2)):
        solids.append(ball((x, y, 0.14), rng.uniform(0.06, 0.14, 3), flat(0.85), roundness=2.6))
    return solids
