"""The planes of the all-in-focus image.

Empty space has no depth, and a guess at one shows the blur of the objects beside it. At their own
planes, they leave it dark.
"""

import numpy as np
import torch
from scipy import ndimage
from torch.nn.functional import max_pool2d

from holodepth.learned.evidence import CELL

EMPTY, SURE = 0.05, 0.5  # of the highest confidence


def planes_to_show(plane: np.ndarray, confidence: np.ndarray) -> np.ndarray:
    """Each pixel's own, but in empty space that of the nearest sure one."""
    pooled = max_pool2d(torch.tensor(confidence)[None], CELL, ceil_mode=True, return_indices=True)
    best, surest = (one[0].numpy() for one in pooled)
    nearest = ndimage.distance_transform_edt(
        best < SURE * best.max(), return_distances=False, return_indices=True
    )
    by_cell = plane.take(surest[*nearest]).repeat(CELL, 1).repeat(CELL, 0)
    rows, columns = plane.shape
    return np.where(confidence < EMPTY * best.max(), by_cell[:rows, :columns], plane)
