"""Narrow a generous range to the part that holds a blurred hologram's scene.

Far from the scene, the later looks take blurred speckle for a plain wall. The first seldom does.
"""

import numpy as np

from holodepth.compute.arrays import to_numpy
from holodepth.learned.looks import Looks, is_spotty
from holodepth.learned.networks import Scorer
from holodepth.learned.peeling import Surfaces
from holodepth.optics import Planes

GENEROUS = 64  # planes
SURE, LEAST_SURE = 0.7, 0.003  # a probability, and a share of the cells: less may be made up
LIKELY, STRAY_SHARE, CERTAIN = 0.5, 0.005, 0.9  # a certain surface is kept, however small
MARGIN, MARGIN_PLANES = 0.25, 8  # for plain surfaces, which the first look misses
WORTHWHILE = 2 / 3  # of the range


def closer_range(looks: Looks, scorer: Scorer) -> Planes | None:
    if not looks.detail.blurred or looks.detail.zero_order or looks.planes.count <= GENEROUS:
        return None
    candidates, peaks = looks.first(scorer)
    plane, probability = (to_numpy(field[0]) for field in Surfaces.of(candidates))
    if is_spotty(peaks[1]) or np.mean(probability > SURE) < LEAST_SURE:
        return None
    likely = np.quantile(plane[probability > LIKELY], [STRAY_SHARE, 1 - STRAY_SHARE])
    found, wanted = np.append(likely, plane[probability > CERTAIN]), looks.wanted
    margin = MARGIN * float(np.ptp(found)) + MARGIN_PLANES
    low = max(looks.planes.distance(float(found.min()) - margin), wanted.z_min)
    high = min(looks.planes.distance(float(found.max()) + margin), wanted.z_max)
    worthwhile = 0 < high - low < WORTHWHILE * (wanted.z_max - wanted.z_min)
    return Planes(low, high, wanted.count) if worthwhile else None
