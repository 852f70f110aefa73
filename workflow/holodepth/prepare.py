"""From data and its description to a hologram and the planes to search."""

from typing import NamedTuple

import numpy as np

from holodepth import limits
from holodepth.description import Description
from holodepth.hologram.recordings import to_hologram
from holodepth.optics import Hologram, Planes


class Prepared(NamedTuple):
    hologram: Hologram
    kind: str

    @property
    def has_twin(self) -> bool:
        """A real field focuses alike on both sides."""
        return self.kind == "inline"

    def wraps(self, planes: Planes) -> bool:
        """Cutting out a sideband makes any field run on across its edges."""
        from holodepth.ranging.wrapping import wraps_round

        return self.kind != "off-axis" and wraps_round(self.hologram, planes)


def prepare(data: np.ndarray, description: Description, background: np.ndarray | None) -> Prepared:
    description.check()
    hologram, kind = to_hologram(data, description.optics(), description.kind, background)
    if kind == "off-axis":
        from holodepth.ranging.autofocus import upright_sideband

        hologram = upright_sideband(hologram, description.depth_range())
    return Prepared(hologram, kind)


def require_room(hologram: Hologram, method_bytes: int) -> None:
    rows, columns = hologram.shape
    needed = limits.volume_bytes(rows * columns, len(hologram.field)) + method_bytes
    limits.require_memory(needed, f"a hologram of {rows} × {columns} pixels")


def planes_to_search(prepared: Prepared, description: Description, device: str) -> Planes:
    if planes := description.depth_range():
        return planes
    from holodepth.ranging.interval import find_interval

    require_room(prepared.hologram, limits.learned_bytes(prepared.hologram.field[0].size))
    return find_interval(prepared.hologram, description.plane_count, prepared.has_twin, device)
