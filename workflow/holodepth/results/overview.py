"""Pictures of depth maps, with colour bars in real units."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from holodepth.optics import DepthMap, Planes
from holodepth.units import EXPONENTS, readable_unit

FULL_COLOUR = 0.4  # confidence below this fades the depth to white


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


def gallery(rows: Sequence[tuple[str, np.ndarray, dict[str, np.ndarray], Planes]]) -> Figure:
    """A row a hologram: its name, its image, and its depth maps by title, on one colour scale."""
    columns = 1 + max(len(depths) for _, _, depths, _ in rows)
    figure = Figure((2.1 * columns + 1, 2.2 * len(rows)), dpi=110, layout="constrained")
    for line, (name, image, depths, planes) in zip(
        figure.subplots(len(rows), columns, squeeze=False), rows, strict=True
    ):
        line[0].imshow(image)
        line[0].set_title(name, fontsize=10, parse_math=False)
        for axes, (title, depth) in zip(line[-len(depths) :], depths.items(), strict=True):
            shown, label = _show_depth(axes, depth, planes)
            axes.set_title(title, fontsize=10)
        figure.colorbar(shown, label=label)
        for axes in line:
            axes.set_axis_off()
    return figure
