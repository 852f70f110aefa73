"""A table of figures as CSV, Markdown, LaTeX and HTML. Users' names stay text in each."""

import html
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from holodepth.files.atomic import write_text

MARKED = 3  # the best few of a column

_LATEX = {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": "$<$",
    ">": "$>$",
    "|": "$|$",
    "[": "{[}",
    "*": "{*}",
    "±": r"$\pm$",
}


@dataclass(frozen=True)
class Table:
    figures: pd.DataFrame
    caption: str
    margins: pd.DataFrame | None = None  # half of each figure's 95% interval
    covered: dict[str, tuple[int, int]] = field(default_factory=dict)  # holograms in, and listed
    ranked: bool = False

    @property
    def ranks(self) -> pd.DataFrame:
        return self.figures.rank(method="min")

    def _rows(
        self, escape: Callable[[str], str], mark: Callable[[str, int], str]
    ) -> list[list[str]]:
        ranks = self.ranks

        def cell(row: int, column: int) -> str:
            if pd.isna(value := self.figures.iat[row, column]):
                return ""
            margin = None if self.margins is None else self.margins.iat[row, column]
            text = escape(f"{value:z.2f}" + ("" if pd.isna(margin) else f" ± {margin:.2f}"))
            rank = int(ranks.iat[row, column])
            return mark(text, rank) if self.ranked and rank <= MARKED else text

        names = [self.figures.index.name, *self.figures.columns]
        rows = [[escape(" ".join(str(name).split())) for name in names]]
        for row, name in enumerate(self.figures.index):
            rows.append([escape(str(name)), *(cell(row, i) for i in range(len(names) - 1))])
        if self.covered:
            counts = ("{} of {}".format(*self.covered[name]) for name in self.figures.columns)
            rows.append(["holograms", *counts])
        return rows

    def csv(self) -> str:
        parts = [self.figures]
        if self.covered:
            counts = {name: have for name, (have, _) in self.covered.items()}
            parts.append(pd.DataFrame(counts, self.figures.index).add_suffix(" (holograms)"))
        if self.margins is not None:
            parts.append(self.margins.add_suffix(" (95% margin)"))
        if self.ranked:
            parts.append(self.ranks.add_suffix(" (rank)"))
        return as_csv(pd.concat(parts, axis=1).reset_index(allow_duplicates=True))

    def markdown(self) -> str:
        def escape(text: str) -> str:
            return re.sub(r"([\\`*_\[\]<>|&~$])", r"\\\1", text)

        header, *body = self._rows(escape, lambda text, rank: f"{'¹²³'[rank - 1]} **{text}**")
        first, *widths = (
            max(map(len, [*column, "---"])) for column in zip(header, *body, strict=True)
        )
        rule = ["-" * first, *("-" * (width - 1) + ":" for width in widths)]
        lines = (
            [name.ljust(first), *map(str.rjust, cells, widths)]
            for name, *cells in (header, rule, *body)
        )
        return "".join(f"| {' | '.join(line)} |\n" for line in lines) + f"\n{self.caption}\n"

    def latex(self) -> str:
        def escape(text: str) -> str:
            return re.sub(r"[\\~^<>|\[*&%$#_{}±]", lambda m: _LATEX.get(m[0], f"\\{m[0]}"), text)

        rows = self._rows(escape, lambda text, rank: rf"$^{rank}$\textbf{{{text}}}")
        header, *body = (" & ".join(row) + r" \\" for row in rows)
        begin = r"\begin{tabular}{l" + "r" * len(self.figures.columns) + "}"
        lines = [begin, r"\hline", header, r"\hline", *body, r"\hline", r"\end{tabular}"]
        return "\n".join([f"% {self.caption}", *lines, ""])

    def html(self) -> str:
        rows = self._rows(html.escape, lambda text, n: f'<b class="n{n}"><sup>{n}</sup> {text}</b>')
        lines = (
            "<tr>" + "".join(f"<{tag}>{cell}</{tag}>" for cell in row) + "</tr>\n"
            for row, tag in zip(rows, ["th", *["td"] * len(rows)], strict=False)
        )
        caption = html.escape(self.caption)
        return f'<div class="table"><table>\n{"".join(lines)}</table></div>\n<p>{caption}</p>\n'

    def write(self, stem: Path) -> None:
        for suffix, text in {"csv": self.csv(), "md": self.markdown(), "tex": self.latex()}.items():
            write_text(stem.with_suffix(f".{suffix}"), text)


def _not_a_formula(cell: Any) -> Any:
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(tuple("=+-@\t\r")) else cell


def as_csv(frame: pd.DataFrame) -> str:
    safe = frame.map(_not_a_formula).rename(columns=_not_a_formula)
    return safe.to_csv(index=False, float_format="%.5g", lineterminator="\n")
