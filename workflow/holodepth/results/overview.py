"""Pictures of depth maps, with colour bars in real units."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from matplotlib.figure import Figure

from holodepth.files.atomic import replacing
from holodepth.optics import DepthMap, Planes
from holodepth.units import EXPONENTS, readable_unit

FULL_COLOUR = 0.4  # confidence below this fades the depth to white
WORST_ERROR = 20  # planes: the top of every error map's scale


class Shown(NamedTuple):
    """One hologram: its all-in-focus image, and depth maps by title."""

    name: str
    image: np.ndarray
    truth: np.ndarray | None
    depths: dict[str, np.ndarray]
    planes: Planes


def _unit(metres: float) -> tuple[float, str]:
    unit = readable_unit(metres)
    return 10.0 ** EXPONENTS[unit], unit.replace("u", "µ")


def _show_depth(axes: Any, depth: np.ndarray, planes: Planes, **options: Any) -> tuple[Any, str]:
    size, unit = _unit(planes.farthest)
    limits = {"vmin": planes.z_min / size, "vmax": planes.z_max / size}
    return axes.imshow(
        depth / size, cmap="turbo", interpolation="nearest", **limits, **options
    ), f"depth ({unit})"


def overview(result: DepthMap, image: np.ndarray, pitch: Sequence[float]) -> Figure:
    height, width = np.multiply(result.depth.shape, pitch)
    size, unit = _unit(max(height, width))
    extent = (0, width / size, height / size, 0)
    figure = Figure((15, 1 + 4 * min(height / width, 2)), dpi=110, layout="constrained")
    left, middle, right = figure.subplots(1, 3, sharey=True)
    left.imshow(image, extent=extent)
    fade = (result.confidence / FULL_COLOUR).clip(0.1, 1)
    shown, label = _show_depth(middle, result.depth, result.planes, extent=extent, alpha=fade)
    figure.colorbar(shown, label=label)
    figure.colorbar(
        right.imshow(result.confidence, vmin=0, vmax=1, extent=extent), label="confidence"
    )
    for axes, title in (
        (left, "All in focus"),
        (middle, "Depth, pale where unsure"),
        (right, "Confidence"),
    ):
        axes.set(title=title, xlabel=f"x ({unit})")
    left.set_ylabel(f"y ({unit})")
    return figure


def _depth_row(figure: Figure, line: Any, shown: Shown) -> None:
    line[0].imshow(shown.image)
    line[0].set_title(shown.name, fontsize=10, parse_math=False)
    depths = shown.depths if shown.truth is None else {"true depth": shown.truth} | shown.depths
    for axes, (title, depth) in zip(line[-len(depths) :], depths.items(), strict=True):
        drawn, label = _show_depth(axes, depth, shown.planes)
        axes.set_title(title, fontsize=10)
    figure.colorbar(drawn, label=label)


def _panels(rows: int, columns: int) -> tuple[Figure, Any]:
    figure = Figure((2.1 * columns + 1, 2.2 * rows), dpi=110, layout="constrained")
    grid = figure.subplots(rows, columns, squeeze=False)
    for axes in grid.flat:
        axes.set_axis_off()
    return figure, grid


def gallery(rows: Sequence[Shown]) -> Figure:
    """A row a hologram, with its depth maps on one colour scale."""
    columns = 1 + max(len(row.depths) + (row.truth is not None) for row in rows)
    figure, grid = _panels(len(rows), columns)
    for line, row in zip(grid, rows, strict=True):
        _depth_row(figure, line, row)
    return figure


def with_errors(shown: Shown) -> Figure:
    """One hologram's depth maps, and below each its error."""
    figure, (above, below) = _panels(2, 2 + len(shown.depths))
    _depth_row(figure, above, shown)
    for axes, (title, depth) in zip(below[2:], shown.depths.items(), strict=True):
        error = abs(depth - shown.truth) / shown.planes.step
        drawn = axes.imshow(error, "inferno", vmin=0, vmax=WORST_ERROR, interpolation="nearest")
        axes.set_title(f"error of {title}", fontsize=10)
    figure.colorbar(drawn, label="error (planes)", extend="max")
    return figure


def save(figure: Figure, path: Path) -> None:
    with replacing(path) as draft:
        figure.savefig(draft)
