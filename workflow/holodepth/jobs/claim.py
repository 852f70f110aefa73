from pathlib import Path
from typing import Any

from holodepth import __version__
from holodepth.files.stores import open_store
from holodepth.jobs import Job
from holodepth.jobs.costs import read_costs
from holodepth.results.comparison import compared
from holodepth.results.examples import load_shown
from holodepth.results.overview import save, with_errors


def _caption(job: Job) -> str:
    rows, network = job.settings["rows"], job.settings["network"]
    field: Any = open_store(Path(rows[0]["hologram"]))["field"]
    height, width = field.shape[-2:]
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
    rows = job.settings["rows"]
    compared(job.settings["claim"], rows, _caption(job)).write(job.outputs[0])
    save(with_errors(load_shown(**rows[0])), job.outputs[0])
