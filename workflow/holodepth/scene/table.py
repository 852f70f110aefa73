"""A laid dining table with six slatted chairs, on a rug: the scene with the most occlusion."""

import numpy as np

from holodepth.scene.materials import flat, speckled, wood
from holodepth.scene.solids import Solid, ball, box, lathe, placed, rod

TOP = 0.76
OAK, PAINT, CHINA = wood(0.68, 0.15, 24), flat(0.72), flat(0.95)
LEG = [(0, 0), (0.03, 0), (0.05, 0.45), (0.03, 0.52), (0.05, 0.58), (0.05, 0.72)]
PLATE = [(0, 0.008), (0.08, 0.008), (0.125, 0.025), (0.08, 0)]
GLASS = [(0.035, 0), (0.006, 0.01), (0.006, 0.08), (0.04, 0.11), (0.035, 0.18)]
BOTTLE = [(0.045, 0), (0.045, 0.2), (0.016, 0.27), (0.016, 0.35), (0, 0.35)]
BOWL = [(0, 0.01), (0.06, 0), (0.13, 0.04), (0.16, 0.1)]


def _chair() -> list[Solid]:
    """Facing +y."""
    parts = [ball((0, 0, 0.46), (0.22, 0.22, 0.035), speckled(0.75, 0.3, 60), roundness=6)]
    for x in (-0.19, 0.19):
        parts.append(rod((x, 0.18, 0), (x, 0.18, 0.44), 0.02, PAINT))
        parts.append(rod((x, -0.17, 0), (x, -0.24, 1.05), 0.02, PAINT))
        parts.append(rod((x, -0.18, 0.2), (x, 0.18, 0.2), 0.011, PAINT))
    parts.append(box((0, -0.237, 1.0), (0.4, 0.025, 0.1), OAK))
    parts += [
        rod((x, -0.2, 0.47), (x, -0.235, 0.97), 0.012, PAINT) for x in np.linspace(-0.1, 0.1, 3)
    ]
    return parts


def _place_setting() -> list[Solid]:
    return [
        lathe((0, 0, TOP), PLATE, CHINA),
        lathe((0.17, 0.13, TOP), GLASS, flat(0.8)),
        *(box((x, 0, TOP + 0.004), (0.016, 0.19, 0.006), CHINA) for x in (-0.16, 0.16)),
    ]


def build() -> list[Solid]:
    solids = [
        box((0, 0, -0.005), (3.0, 2.3, 0.01), speckled(0.55, 0.35, 30)),
        box((0, 0, TOP - 0.02), (1.9, 1.05, 0.04), OAK),
        box((0, 0, TOP - 0.08), (1.7, 0.85, 0.08), PAINT),
        *(lathe((x, y, 0), LEG, PAINT) for x in (-0.82, 0.82) for y in (-0.4, 0.4)),
        lathe((0.35, 0.02, TOP), BOTTLE, flat(0.5)),
        lathe((0, 0, TOP), BOWL, CHINA),
        rod((-0.35, 0, TOP), (-0.35, 0, TOP + 0.36), 0.012, CHINA),
    ]
    for x, y, z in ((0.06, 0, 0.1), (-0.04, 0.05, 0.1), (-0.03, -0.06, 0.1), (0, 0, 0.16)):
        solids.append(ball((x, y, TOP + z), (0.05,) * 3, speckled(0.75, 0.25, 90)))
    seats = [(x, y, 0 if y < 0 else 180) for x in (-0.42, 0.42) for y in (-0.36, 0.36)]
    for i, (x, y, facing) in enumerate([*seats, (0.78, 0, 90), (-0.78, 0, -90)]):
        chair = placed(_chair(), (0, -0.36 - 0.05 * (i % 3), 0), 9 * (i % 3 - 1))
        solids += placed(chair + _place_setting(), (x, y, 0), facing)
    return solids
