"""Charts of an evaluation's errors."""

import numpy as np
import pandas as pd
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter

SMALLEST = 0.01  # planes: a logarithmic axis has no zero


def error_distribution(rows: pd.DataFrame, categories: list[str], methods: list[str]) -> Figure:
    """A dot a hologram, over a box of the quartiles."""
    figure = Figure(
        (1.2 + 2.3 * len(categories), 1.3 + 0.4 * len(methods)), 110, layout="constrained"
    )
    panels = figure.subplots(1, len(categories), sharex=True, sharey=True, squeeze=False)[0]
    for axes, category in zip(panels, categories, strict=True):
        here = rows[rows["category"] == category]
        errors = [here["l1_planes"][here["method"] == one].clip(SMALLEST) for one in methods]
        for place, values in enumerate(errors, 1):
            spread = np.random.default_rng(0).uniform(-0.22, 0.22, len(values))
            axes.plot(values, place + spread, ".", markersize=4, alpha=0.55, zorder=1)
        look = {"showfliers": False, "widths": 0.65, "medianprops": {"color": "black"}}
        axes.boxplot(errors, orientation="horizontal", **look)
        axes.set_title(f"{category} ({len(errors[0])})", fontsize=11, parse_math=False)
        axes.set_xscale("log")
        axes.xaxis.set(major_locator=LogLocator(subs=(1, 3)), minor_formatter=NullFormatter())
        axes.xaxis.set_major_formatter("{x:g}")
        axes.grid(axis="x", alpha=0.3)
    panels[0].set_yticks(range(1, len(methods) + 1), methods)
    panels[0].invert_yaxis()
    figure.supxlabel("a hologram's mean absolute error (planes)", fontsize=10)
    return figure


def patch_heat_map(grid: pd.DataFrame) -> Figure:
    figure = Figure((2.4 + 0.8 * grid.shape[1], 1.2 + 0.5 * len(grid)), 110, layout="constrained")
    axes, scale = figure.subplots(), LogNorm()
    shown = axes.imshow(grid.clip(SMALLEST), cmap="viridis", norm=scale, aspect="auto")
    for (row, column), value in np.ndenumerate(grid):
        colour = "black" if scale(max(value, SMALLEST)) > 0.6 else "white"
        axes.text(column, row, f"{value:.1f}", ha="center", va="center", color=colour)
    axes.set_xticks(range(grid.shape[1]), grid.columns)
    axes.set_yticks(range(len(grid)), grid.index)
    axes.set_xlabel("patch (pixels)")
    bar = figure.colorbar(shown, label="mean error (planes)", format="{x:g}")
    bar.ax.yaxis.set_minor_formatter("{x:g}")
    return figure
