"""The tables of an evaluation: Table 1, the paper's beside it, the patch grid and the times."""

from pathlib import Path

import pandas as pd
from scipy.special import stdtrit

from holodepth.files.atomic import write_text
from holodepth.results.evaluation import Evaluation
from holodepth.results.typeset import Table, as_csv

ALL, EDGES = "All categories", "Near edges"

# Table 1 of Madali et al., doi 10.1109/ICIP49359.2023.10221949.
PUBLISHED = pd.DataFrame(
    [
        [22.4, 37.17, 7.65, 9.47, 21.4],
        [24.46, 39.4, 7.12, 9.53, 19.01],
        [10.24, 22.64, 4.89, 6.1, 9.99],
        [15.63, 26.3, 4.2, 7.24, 5.54],
        [4.41, 8.54, 2.53, 3.82, 3.02],
    ],
    index=["LAPV", "WAVV", "WAVR", "GLVN", "fusion"],
    columns=["Piano", "Table", "Woods", "Cars", "Dices"],
)


def margin(variance: pd.Series, freedom: pd.Series) -> pd.Series:
    """Half the 95% interval of a mean, from the mean's variance, by Student's t."""
    return variance**0.5 * stdtrit(freedom.astype(float), 0.975)


def _means(rows: pd.DataFrame, column: str, overall: str) -> pd.DataFrame:
    """Mean and margin by method and category. The categories count equally in `overall`."""
    groups = rows.groupby(["method", "category"])[column]
    count = groups.count()
    each = pd.DataFrame({"mean": groups.mean(), "variance": groups.var() / count, "count": count})
    each = each[each["count"] > 0]
    each["margin"] = margin(each["variance"], each["count"] - 1)
    methods = each.assign(spread=each["variance"] ** 2 / (each["count"] - 1)).groupby("method")
    summed = methods["variance"].sum().where(methods["count"].min() > 1)
    welch = summed**2 / methods["spread"].sum()
    together = pd.DataFrame(
        {"mean": methods["mean"].mean(), "margin": margin(summed / methods.size() ** 2, welch)}
    )
    return pd.concat([each, together.assign(category=overall).set_index("category", append=True)])


def _total(evaluation: Evaluation) -> tuple[int, int]:
    return sum(have for have, _ in evaluation.covered().values()), len(evaluation.holograms)


def table1(evaluation: Evaluation) -> Table:
    plan, rows, total = evaluation.plan, evaluation.headline(), _total(evaluation)
    covered = evaluation.covered() | {ALL: total, EDGES: total}
    order = pd.Index([*plan.measures, *plan.methods], name="method")
    edges = _means(rows, "l1_edge_planes", EDGES)
    both = pd.concat([_means(rows, "l1_planes", ALL), edges[edges.index.isin([EDGES], level=1)]])
    both = both[~both.index.duplicated("last")]
    figures, margins = (
        both[part].unstack().reindex(index=order, columns=list(covered)).astype(float)
        for part in ("mean", "margin")
    )
    caption = (
        "Mean absolute error in planes, with its 95% interval over the holograms, and the best "
        "three of each column marked. The measures are auto-switch at patch "
        f"{plan.config['output']['table_patch']}."
    )
    return Table(figures, caption, margins, covered, ranked=True)


def beside_paper(ours: pd.DataFrame) -> Table:
    published = PUBLISHED.assign(**{ALL: PUBLISHED.mean(axis=1)})
    parts = [
        published.add_suffix(": the paper, on its scenes", axis=0),
        ours.add_suffix(": holodepth, on ours", axis=0),
    ]
    figures = pd.concat(parts).reindex(columns=published.columns).rename_axis("method")
    caption = (
        "Mean absolute error in planes. The paper's rows are as published by Madali et al. (ICIP "
        "2023) and come from different scenes, which share only their names with ours."
    )
    return Table(figures, caption)


def patches(evaluation: Evaluation) -> Table:
    plan, metrics = evaluation.plan, evaluation.metrics
    baseline = metrics[metrics["method"] == "auto-switch"]
    means = baseline.groupby(["measure", "patch", "category"])["l1_planes"].mean()
    grid = means.groupby(["measure", "patch"]).mean().unstack()
    grid = grid.reindex(index=pd.Index(plan.measures, name="measure"), columns=plan.patches)
    grid = grid.rename(columns=str).astype(float)
    caption = "Mean absolute error of auto-switch by patch size, in planes, over all categories."
    return Table(grid, caption, covered=dict.fromkeys(grid.columns, _total(evaluation)))


def times(evaluation: Evaluation) -> Table:
    names = {"seconds": "seconds", "cpu_seconds": "CPU seconds"}
    medians = evaluation.jobs.groupby("stage", sort=False)[list(names)].median().astype(float)
    medians.loc["total"] = medians.sum(min_count=1)
    hardware = "; ".join(sorted(set(evaluation.jobs["hardware"]))) or "no hardware yet"
    caption = f"Median time of a stage for one hologram, with start-up and files, on {hardware}."
    return Table(medians.rename(columns=names), caption)


def tables_of(evaluation: Evaluation) -> dict[str, Table]:
    first = table1(evaluation)
    made = {
        "table1": first,
        "paper": beside_paper(first.figures),
        "patches": patches(evaluation),
        "times": times(evaluation),
    }
    return {name: made[name] for name in evaluation.plan.table_names()}


def write_tables(evaluation: Evaluation) -> None:
    folder = Path(evaluation.plan.results)
    write_text(folder / "metrics.csv", as_csv(evaluation.metrics))
    write_text(folder / "holograms.csv", as_csv(evaluation.holograms))
    for name, table in tables_of(evaluation).items():
        table.write(folder / name)
