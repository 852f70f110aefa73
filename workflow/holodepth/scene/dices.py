"""Dice tumbling above a chequered board."""

import numpy as np

from holodepth.scene.materials import Material, chequered, flat, speckled, wood
from holodepth.scene.solids import Solid, ball, box, placed, rod

CORNERS = [(-1, -1), (1, 1), (-1, 1), (1, -1)]
PIPS = {
    1: [(0, 0)],
    2: CORNERS[:2],
    3: [*CORNERS[:2], (0, 0)],
    4: CORNERS,
    5: [*CORNERS, (0, 0)],
    6: [*CORNERS, (-1, 0), (1, 0)],
}


def _die(half: float, body: Material, pip: Material) -> list[Solid]:
    parts = [ball((0, 0, 0), (half,) * 3, body, roundness=10)]
    for axis in range(3):
        for side, number in ((1, axis + 1), (-1, 6 - axis)):
            for u, v in PIPS[number]:
                centre = np.roll([side * 0.995, 0.48 * u, 0.48 * v], axis) * half
                parts.append(ball(centre, np.roll([0.03, 0.17, 0.17], axis) * half, pip))
    return parts


def build() -> list[Solid]:
    ivory, dark, light = flat(0.95), flat(0.3), flat(1.0)
    rake = [rod((-2.2, -2.3, 0.06), (1.3, -1.9, 0.3), 0.035, wood(0.8, 0.15, 10))]
    rake.append(box((1.35, -1.9, 0.16), (0.06, 0.7, 0.32), flat(0.8)))
    return [
        box((0, 0, -0.06), (5, 5, 0.12), chequered(0.5, 0.72, 0.625)),
        *rake,
        *placed(_die(0.6, ivory, dark), (-1.2, -0.7, 0.6), 25),
        *placed(_die(0.5, speckled(0.6, 0.3, 25), light), (1.4, 1.3, 0.5), -15),
        *placed(_die(0.55, flat(0.6), light), (1.1, -0.8, 1.3), 50, (1, 2, 0.5)),
        *placed(_die(0.5, wood(0.8, 0.15, 12), dark), (-1.0, 1.4, 1.5), 70, (2, -1, 1)),
        *placed(_die(0.45, ivory, dark), (0.1, 0.2, 2.6), 35, (1, 1, -1)),
    ]
