"""One page of an evaluation: its tables, its charts, and its best, median and worst holograms."""

import html
from pathlib import Path

import pandas as pd
import yaml

from holodepth.files.atomic import write_text
from holodepth.plan.layout import GALLERY_ROWS, stores_in
from holodepth.results.charts import error_distribution, patch_heat_map
from holodepth.results.evaluation import Evaluation
from holodepth.results.examples import load_shown
from holodepth.results.overview import save, with_errors
from holodepth.results.tables import tables_of

TITLES = {
    "table1": "Errors by category",
    "paper": "Beside the paper",
    "patches": "Measure and patch",
    "times": "Time by stage",
}
HEAD = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width">
<title>holodepth report</title>
<style>
body { font: 16px/1.5 system-ui, sans-serif; max-width: 80rem; margin: 2rem auto; padding: 0 1rem }
img { max-width: 100% }
.table, pre { overflow-x: auto }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; white-space: nowrap }
th, td { padding: .2rem .8rem; text-align: right; border-bottom: 1px solid #ddd }
th:first-child, td:first-child { text-align: left }
.n1 { color: #17702a } .n2 { color: #1550b0 } .n3 { color: #b01d15 }
</style>
<h1>holodepth report</h1>
"""


def _paragraph(text: str) -> str:
    return f"<p>{html.escape(text)}</p>\n"


def _image(folder: Path, path: Path, description: str) -> str:
    return f'<p><img src="{path.relative_to(folder)}" alt="{html.escape(description)}"></p>\n'


def _summary(evaluation: Evaluation) -> str:
    holograms = evaluation.holograms
    statuses = holograms["status"].str.partition(":")[0].value_counts()
    counts = ", ".join(f"{count} {status}" for status, count in statuses.items())
    versions = ", ".join(sorted(holograms.get("holodepth", pd.Series()).dropna().unique()))
    made_by = f" Made by holodepth {versions}." if versions else ""
    return _paragraph(f"{len(holograms)} holograms: {counts}.{made_by}")


def _picks(errors: pd.Series) -> dict[str, str]:
    """A hologram's name → its place. With fewer than three, each is shown once."""
    names = errors.sort_values(kind="stable").index
    places = {"best": names[0], "median": names[len(names) // 2], "worst": names[-1]}
    return {
        name: " and ".join(place for place, one in places.items() if one == name)
        for name in places.values()
    }


def _examples(evaluation: Evaluation, categories: list[str], method: str) -> str:
    plan, rows = evaluation.plan, evaluation.headline()
    folder, listed = Path(plan.results), evaluation.holograms.set_index("hologram")
    page = "<h2>Examples</h2>\n" + _paragraph(f"Chosen by the mean error of {method}.")
    pictures = set()
    for category in categories:
        here = rows[(rows["category"] == category) & (rows["method"] == method)]
        errors = here.set_index("hologram")["l1_planes"]
        for name, place in _picks(errors).items():
            title = f"{category}, {place}: {name}, {errors[name]:.2f} planes"
            page += f"<h3>{html.escape(title)}</h3>\n"
            hologram, record = listed.loc[name, ["folder", "record"]]
            # Named after its record, so a picture outlives the stores but never its results.
            picture, shown = folder / "examples" / f"{record[:-5]}.jpg", plan.shown(hologram)
            stores = stores_in([shown])
            if not picture.exists() and all(Path(store).exists() for store in stores):
                save(with_errors(load_shown(**shown)), picture)
            pictures.add(picture)
            page += (
                _image(folder, picture, title)
                if picture.exists()
                else _paragraph(f"Its maps are not on disk: holodepth run {' '.join(stores)}")
            )
    for unused in set(folder.glob(f"examples/*.{'[0-9a-f]' * 8}.jpg")) - pictures:
        unused.unlink()
    return page


def write_report(evaluation: Evaluation) -> None:
    plan, tables = evaluation.plan, tables_of(evaluation)
    folder, methods = Path(plan.results), [*plan.measures, *plan.methods]
    categories = [name for name, (have, _) in evaluation.covered().items() if have][:GALLERY_ROWS]
    charts = {}
    if categories:
        charts["table1"] = "errors", error_distribution(evaluation.headline(), categories, methods)
        charts["patches"] = "patches", patch_heat_map(tables["patches"].figures)
    page = HEAD + _summary(evaluation)
    for name, table in tables.items():
        page += f"<h2>{TITLES[name]}</h2>\n{table.html()}"
        if name in charts:
            stem, chart = charts[name]
            save(chart, folder / f"{stem}.png")
            page += _image(folder, folder / f"{stem}.png", f"{TITLES[name]}, as a chart")
    if categories:
        page += _examples(
            evaluation, categories, "learned" if "learned" in methods else methods[-1]
        )
    config = {key: value for key, value in plan.config.items() if key not in ("jobs", "training")}
    page += f"<h2>Config</h2>\n<pre>{html.escape(yaml.safe_dump(config))}</pre>\n</html>\n"
    write_text(folder / "report.html", page)
