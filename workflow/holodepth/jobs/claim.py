from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from holodepth import __version__
from holodepth.errors import InputError
from holodepth.files.holograms import StoredHologram
from holodepth.files.outputs import read_depth
from holodepth.jobs import Job
from holodepth.jobs.costs import read_costs
from holodepth.results.examples import load_shown
from holodepth.results.metrics import near_edges, occluded
from holodepth.results.overview import save, with_errors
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


def _caption(job: Job) -> str:
    rows, network = job.settings["rows"], job.settings["network"]
    stored = StoredHologram(Path(rows[0]["hologram"]))
    height, width = stored.hologram().shape
    fit = ", ".join(f"{key} {value}" for key, value in network.items())
    costs = read_costs({"fit": [job.settings["log"]]})
    return (
        f"Mean absolute error in planes, over {len(rows)} of the holograms, the first of "
        f"{height} × {width} pixels and {rows[0]['planes']} planes. The change is from the first "
        "row, with its 95% interval if there are several holograms."
        + (f" Unless a row changes it, the network is: {fit}." if fit else "")
        + f" From holodepth {__version__}"
        + (f", on {costs['fit']['hardware']}." if costs else ".")
    )


def run(job: Job) -> None:
    rows, occlusion = job.settings["rows"], job.settings["claim"] == "occlusion"
    each = [_errors(row, occlusion) for row in rows]
    for errors in each:
        errors["Change"] = errors[EVERYWHERE] - errors[EVERYWHERE].iloc[0]
    groups = (
        pd.concat(each)
        .astype(float)
        .rename_axis(job.settings["claim"])
        .groupby(level=0, sort=False)
    )
    figures, change = groups.mean(), groups["Change"]
    margins = margin(change.sem() ** 2, change.count() - 1).to_frame("Change")
    figures.iloc[0, -1] = margins.iloc[0, 0] = np.nan
    Table(figures, _caption(job), margins.reindex(columns=figures.columns)).write(job.outputs[0])
    save(with_errors(load_shown(**rows[0])), job.outputs[0])
