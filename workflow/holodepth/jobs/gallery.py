from pathlib import Path
from typing import Any

import numpy as np

from holodepth.files.atomic import replacing
from holodepth.files.holograms import StoredHologram
from holodepth.files.outputs import display_image, read_depth
from holodepth.files.stores import read_store
from holodepth.jobs import Job
from holodepth.optics import Planes
from holodepth.results.overview import gallery

SIDE = 512  # pixels, more than a panel shows


def _row(row: dict[str, Any]) -> tuple[str, np.ndarray, dict[str, np.ndarray], Planes]:
    stored = StoredHologram(Path(row["hologram"]))
    planes, truth = stored.planes(row["planes"]), stored.truth()
    (title, path), *fused = row["depths"]
    (index,), _ = read_store(Path(path), "auto_switch")
    depths, image = {title: planes.distance(index)}, abs(stored.hologram().field[0])
    for title, path in fused:
        result, _ = read_depth(Path(path))
        depths[title], image = result.depth, result.all_in_focus
    if truth is not None:  # only the pixels that the errors cover
        depths = {
            title: np.where(np.isnan(truth), np.nan, one)
            for title, one in ({"true depth": truth} | depths).items()
        }
    thin = (slice(None, None, max(max(index.shape) // SIDE, 1)),) * 2
    return (
        row["name"],
        display_image(image[thin]),
        {title: one[thin].copy() for title, one in depths.items()},
        planes,
    )


def run(job: Job) -> None:
    with replacing(job.outputs[0]) as draft:
        gallery([_row(row) for row in job.settings["rows"]]).savefig(draft)
