"""Fits of the same holograms side by side, by region: the table behind a claim."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from holodepth.errors import InputError
from holodepth.files.holograms import StoredHologram
from holodepth.files.outputs import read_depth
from holodepth.results.metrics import near_edges, occluded
from holodepth.results.tables import margin
from holodepth.results.typeset import Table

EVERYWHERE = "All pixels"


def _errors(row: dict[str, Any], occlusion: bool) -> pd.DataFrame:
    """One hologram's mean errors in planes, by title and region."""
    stored = StoredHologram(Path(row["hologram"]))
    planes, depth = stored.planes(row["planes"]), stored.truth()
    if depth is None:
        raise InputError(f"{row['name']} has no true depth to test a claim against")
    truth = planes.index(depth)
    regions = {EVERYWHERE: np.isfinite(truth), "Near edges": near_edges(truth)}
    if occlusion:
        spread = planes.step / (2 * stored.hologram().optics.depth_of_focus)
        hidden = occluded(truth * np.sign(planes.z_min + planes.z_max or 1), spread)
        regions |= {"Occluded": hidden, "In full view": ~hidden}
    errors = {
        title: pd.Series(abs(planes.index(read_depth(Path(store))[0].depth) - truth).ravel())
        for title, store in row["stores"]
    }
    frame = pd.DataFrame(errors)
    return pd.DataFrame({name: frame[where.ravel()].mean() for name, where in regions.items()})


def compared(claim: str, rows: list[dict[str, Any]], caption: str) -> Table:
    """Means over the holograms in `rows`, and each fit's change from the first."""
    each = [_errors(row, occlusion=claim == "occlusion") for row in rows]
    for errors in each:
        errors["Change"] = errors[EVERYWHERE] - errors[EVERYWHERE].iloc[0]
    groups = pd.concat(each).astype(float).rename_axis(claim).groupby(level=0, sort=False)
    figures, change = groups.mean(), groups["Change"]
    margins = margin(change.sem() ** 2, change.count() - 1).to_frame("Change")
    figures.iloc[0, -1] = margins.iloc[0, 0] = np.nan
    return Table(figures, caption, margins.reindex(columns=figures.columns))
