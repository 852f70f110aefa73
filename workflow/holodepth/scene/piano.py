"""A grand piano with its lid raised, and a bench, on a rug."""

import numpy as np

from holodepth.scene.materials import flat, ruled, speckled, wood
from holodepth.scene.solids import X_AXIS, Y_AXIS, Solid, ball, box, lathe, placed, prism, rod

VENEER, BRASS = wood(0.6, 0.12, 22), flat(0.9)
LEG = [(0, 0), (0.04, 0), (0.03, 0.06), (0.045, 0.1), (0.065, 0.5), (0.045, 0.54), (0.08, 0.62)]


def _outline() -> np.ndarray:
    turn = np.linspace(np.pi, 0, 14)
    tail = np.column_stack([0.38 + 0.38 * np.cos(turn), 1.4 + 0.35 * np.sin(turn)])
    along = np.linspace(0, 1, 12)[1:]
    bent_side = np.column_stack([0.76 + 0.35 * (1 - np.cos(np.pi * along)), 1.4 - along])
    return np.vstack([[(0, 0)], tail, bent_side, [(1.46, 0)]])[::-1]


def _keyboard() -> list[Solid]:
    width = 1.36 / 36
    keys = [box((0.73, -0.12, 0.66), (1.46, 0.26, 0.08), VENEER)]
    keys += [box((x, -0.12, 0.73), (0.05, 0.26, 0.08), VENEER) for x in (0.025, 1.435)]
    for i in range(36):
        x = 0.05 + (i + 0.5) * width
        keys.append(box((x, -0.13, 0.715), (0.9 * width, 0.22, 0.03), flat(1.0)))
        if i % 7 not in (2, 6) and i < 35:
            keys.append(box((x + width / 2, -0.08, 0.74), (0.5 * width, 0.13, 0.03), flat(0.25)))
    return keys


def _bench() -> list[Solid]:
    legs = [
        rod((x, y, 0), (x, y, 0.42), 0.025, VENEER) for x in (-0.35, 0.35) for y in (-0.13, 0.13)
    ]
    return [ball((0, 0, 0.46), (0.42, 0.19, 0.06), speckled(0.7, 0.3, 70), roundness=5), *legs]


def build() -> list[Solid]:
    outline = _outline()
    lid = placed([prism(outline, 0, 0.025, flat(0.65))], (0, 0, 0.89), -32, Y_AXIS)
    music = [box((0, 0, 0.14), (0.6, 0.015, 0.28), ruled(0.95, 0.6, 0.028))]
    strings = [
        rod((x, 0.3, 0.9), (x, 1.55 - 0.75 * x**2, 0.9), 0.004, BRASS)
        for x in np.linspace(0.15, 1.2, 16)
    ]
    return [
        ball((0.7, 0.42, 0), (1.2, 1.55, 0.012), speckled(0.55, 0.35, 40), roundness=3),
        prism(outline, 0.62, 0.87, VENEER),
        prism(0.9 * outline + 0.1 * outline.mean(0), 0.87, 0.88, flat(0.55)),
        *strings,
        *lid,
        rod((1.38, 0.35, 0.87), (1.1, 0.35, 1.58), 0.012, flat(0.7)),
        *_keyboard(),
        *placed(music, (0.73, 0.04, 0.87), -14, X_AXIS),
        *(lathe((x, y, 0), LEG, flat(0.65)) for x, y in ((0.1, 0.05), (1.36, 0.05), (0.38, 1.55))),
        *(rod((x, 0.1, 0.1), (x, 0.1, 0.62), 0.014, VENEER) for x in (0.66, 0.8)),
        box((0.73, 0.1, 0.1), (0.28, 0.09, 0.06), VENEER),
        *(ball((x, 0, 0.09), (0.02, 0.08, 0.01), BRASS) for x in (0.65, 0.73, 0.81)),
        *placed(_bench(), (0.73, -0.68, 0), 6),
    ]
