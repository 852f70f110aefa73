"""One hologram's stored results, thinned for a picture."""

from pathlib import Path
from typing import Any

import numpy as np

from holodepth.files.holograms import StoredHologram
from holodepth.files.outputs import display_image, read_depth
from holodepth.files.stores import open_store, read_store
from holodepth.results.overview import Shown

SIDE = 512  # pixels, more than a panel shows


def load_shown(name: str, hologram: str, planes: int, stores: Any) -> Shown:
    """`stores` pairs titles with maps or fused results. The last fused one gives the image."""
    stored = StoredHologram(Path(hologram))
    searched, truth = stored.planes(planes), stored.truth()
    image, depths = abs(stored.hologram().field[0]), {}
    thin = (slice(None, None, max(max(image.shape) // SIDE, 1)),) * 2
    for title, path in dict(stores).items():
        if "measure" in open_store(Path(path)).attrs:
            depth = searched.distance(read_store(Path(path), "auto_switch")[0][0])
        else:
            result, _ = read_depth(Path(path))
            depth, image = result.depth, result.all_in_focus
        # Only the pixels that the errors cover.
        known = depth if truth is None else np.where(np.isnan(truth), np.nan, depth)
        depths[title] = known[thin].copy()
    truth = None if truth is None else truth[thin].copy()
    return Shown(name, display_image(image[thin]), truth, depths, searched)
