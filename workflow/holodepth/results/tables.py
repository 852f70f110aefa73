"""metrics.csv, the paper's Table 1 and the measure × patch grid, from each hologram's errors."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pandas as pd

from holodepth.files.atomic import replacing
from holodepth.plan.layout import Plan
from holodepth.results.metrics import COLUMNS

ALL, EDGES = "All categories", "Near edges"

_LATEX = {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": "$<$",
    ">": "$>$",
    "|": "$|$",
    "[": "{[}",
    "*": "{*}",
}


def _not_a_formula(cell: Any) -> Any:
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(tuple("=+-@\t\r")) else cell


def _csv(frame: pd.DataFrame) -> str:
    safe = frame.map(_not_a_formula).rename(columns=_not_a_formula)
    return safe.to_csv(index=False, float_format="%.5g", lineterminator="\n")


def _markdown(rows: list[list[str]], caption: str) -> str:
    header, *body = (
        [re.sub(r"([\\`*_\[\]<>|&~$])", r"\\\1", cell) for cell in row] for row in rows
    )
    widths = [max(map(len, [*column, "---"])) for column in zip(header, *body, strict=True)]
    rule = ["-" * widths[0], *("-" * (width - 1) + ":" for width in widths[1:])]
    lines = (
        [
            row[0].ljust(widths[0]),
            *(cell.rjust(width) for cell, width in zip(row[1:], widths[1:], strict=True)),
        ]
        for row in (header, rule, *body)
    )
    return "".join(f"| {' | '.join(line)} |\n" for line in lines) + f"\n{caption}\n"


def _latex(rows: list[list[str]], caption: str) -> str:
    header, *body = (
        " & ".join(
            re.sub(r"[\\~^<>|\[*&%$#_{}]", lambda mark: _LATEX.get(mark[0], f"\\{mark[0]}"), cell)
            for cell in row
        )
        + r" \\"
        for row in rows
    )
    lines = [
        r"\begin{tabular}{l" + "r" * (len(rows[0]) - 1) + "}",
        r"\hline",
        header,
        r"\hline",
        *body,
        r"\hline",
        r"\end{tabular}",
    ]
    return "\n".join([f"% {caption}", *lines, ""])


def _write(path: Path, text: str) -> None:
    with replacing(path) as draft:
        draft.write_text(text, encoding="utf-8")


def _write_table(
    stem: Path, figures: pd.DataFrame, covered: dict[str, tuple[int, int]], caption: str
) -> None:
    """`covered` gives, for each column, the holograms in its figures and how many were listed."""
    counts = {f"{column} (holograms)": have for column, (have, _) in covered.items()}
    _write(
        stem.with_suffix(".csv"), _csv(figures.assign(**counts).reset_index(allow_duplicates=True))
    )
    rows = [
        [str(figures.index.name), *(" ".join(str(column).split()) for column in figures.columns)],
        *(
            [str(name), *("" if pd.isna(value) else f"{value:.2f}" for value in values)]
            for name, values in figures.iterrows()
        ),
        [
            "holograms",
            *(f"{covered[column][0]} of {covered[column][1]}" for column in figures.columns),
        ],
    ]
    formats: dict[str, Callable[[list[list[str]], str], str]] = {".md": _markdown, ".tex": _latex}
    for suffix, render in formats.items():
        _write(stem.with_suffix(suffix), render(rows, caption))


def _gather(plan: Plan, failures: dict[str, str]) -> tuple[pd.DataFrame, pd.DataFrame]:
    frames, holograms = [], []
    for hologram, sample in plan.samples.items():
        status = f"failed: {failures[hologram]}" if hologram in failures else "no true depth"
        if hologram not in failures:
            errors = pd.read_csv(plan.metrics(hologram))
            if len(errors):
                frames.append(errors.assign(hologram=sample.name, category=sample.category))
                status = "measured"
        holograms.append(
            {
                "hologram": sample.name,
                "category": sample.category,
                "folder": hologram,
                "status": status,
            }
        )
    metrics = pd.concat(frames, ignore_index=True) if frames else pd.DataFrame()
    metrics = metrics.reindex(columns=["hologram", "category", *COLUMNS]).astype({"patch": "Int64"})
    return metrics, pd.DataFrame(holograms)


def write_tables(plan: Plan, failures: dict[str, str]) -> None:
    metrics, holograms = _gather(plan, failures)
    folder, patch = Path(plan.results), plan.config["output"]["table_patch"]
    _write(folder / "metrics.csv", _csv(metrics))
    _write(folder / "holograms.csv", _csv(holograms))

    measured = (holograms["status"] == "measured").groupby(holograms["category"], sort=False)
    covered = {str(category): (int(found.sum()), len(found)) for category, found in measured}
    total = sum(have for have, _ in covered.values()), len(holograms)
    baseline = metrics["method"] == "auto-switch"

    rows = metrics[~baseline | (metrics["patch"] == patch)]
    by = rows["measure"].where(rows["method"] == "auto-switch", rows["method"]).rename("method")
    order = pd.Index([*plan.measures, *plan.methods], name="method")

    def by_category(column: str) -> pd.DataFrame:
        means = rows.groupby([by, "category"])[column].mean().unstack()
        return means.reindex(index=order, columns=list(covered)).astype(float)

    table = by_category("l1_planes")
    table = table.assign(
        **{ALL: table.mean(axis=1), EDGES: by_category("l1_edge_planes").mean(axis=1)}
    )
    caption = f"Mean absolute error, in planes. The measures are auto-switch at patch {patch}."
    _write_table(folder / "table1", table, covered | {ALL: total, EDGES: total}, caption)

    means = metrics[baseline].groupby(["measure", "patch", "category"])["l1_planes"].mean()
    grid = means.groupby(["measure", "patch"]).mean().unstack()
    grid = grid.reindex(index=pd.Index(plan.measures, name="measure"), columns=plan.patches).rename(
        columns=str
    )
    caption = "Mean absolute error of auto-switch by patch size, in planes, over all categories."
    _write_table(folder / "patches", grid, dict.fromkeys(grid.columns, total), caption)
