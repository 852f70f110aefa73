"""Three cars on a stretch of road, under street lamps."""

from holodepth.scene.materials import flat, speckled
from holodepth.scene.solids import Solid, ball, box, placed, rod

GLASS, TYRE, CHROME, STEEL = flat(0.4), speckled(0.35, 0.2, 20), flat(1.0), flat(0.7)


def _car(paint: float, cabin_length: float) -> list[Solid]:
    """Heading along +x."""
    body, middle = flat(paint), cabin_length - 1.55
    parts = [
        ball((0, 0, 0.62), (2.05, 0.86, 0.36), body, roundness=5),
        ball((middle, 0, 1.0), (cabin_length, 0.74, 0.5), GLASS, roundness=3.5),
        ball((middle, 0, 1.44), (0.75 * cabin_length, 0.6, 0.08), body, roundness=4),
        box((2.04, 0, 0.6), (0.04, 0.7, 0.2), speckled(0.5, 0.6, 25)),
        rod((-1.7, 0.5, 0.9), (-1.9, 0.5, 1.8), 0.015, CHROME),
    ]
    for side in (-1, 1):
        parts.append(rod((middle, 0.75 * side, 0.9), (middle, 0.62 * side, 1.43), 0.05, body))
        parts.append(ball((1.96, 0.56 * side, 0.7), (0.09, 0.16, 0.1), CHROME))
        parts.append(ball((0.6, 0.93 * side, 1.0), (0.05, 0.11, 0.07), body))
        parts.append(rod((2.05 * side, -0.7, 0.38), (2.05 * side, 0.7, 0.38), 0.06, CHROME))
        for x in (-1.25, 1.25):
            parts.append(rod((x, 0.66 * side, 0.36), (x, 0.9 * side, 0.36), 0.36, TYRE))
            parts.append(ball((x, 0.9 * side, 0.36), (0.21, 0.04, 0.21), CHROME))
    return parts


def _lamp() -> list[Solid]:
    return [
        rod((0, 0, 0), (0, 0, 4), 0.06, STEEL),
        rod((0, 0, 4), (0, 1.1, 4.25), 0.04, STEEL),
        ball((0, 1.25, 4.22), (0.16, 0.32, 0.1), CHROME),
    ]


def build() -> list[Solid]:
    return [
        box((0, 0, -0.05), (11, 6.6, 0.1), speckled(0.55, 0.25, 16)),
        *(box((x, 0, 0.005), (1.1, 0.14, 0.01), CHROME) for x in (-4.4, -2.2, 0, 2.2, 4.4)),
        *(box((0, y, 0.03), (11, 0.4, 0.26), flat(0.75)) for y in (-3.5, 3.5)),
        *placed(_car(0.9, 1.15), (2.7, -1.6, 0), 4),
        *placed(_car(0.7, 1.35), (-2.6, -1.7, 0), -5),
        *placed(_car(0.8, 1.2), (0.2, 1.7, 0), 176),
        *placed(_lamp(), (-3.8, -3.5, 0)),
        *placed(_lamp(), (3.6, 3.5, 0), 180),
    ]
