"""A hologram stored with its optics, its depth range and, if it is known, its true depth."""

from pathlib import Path
from typing import Any

import numpy as np

from holodepth import __version__
from holodepth.files.atomic import replacing
from holodepth.files.stores import FORMAT, open_store, read_checked, write_store
from holodepth.optics import Hologram, Optics, Planes


def write_hologram(
    path: Path, hologram: Hologram, planes: Planes, truth: np.ndarray | None, **notes: Any
) -> None:
    """As .npz or .zarr. The names are those that `holodepth depth` looks for in any file."""
    optics = hologram.optics
    images = {"field": hologram.field.squeeze()} | ({} if truth is None else {"depth": truth})
    numbers = notes | {
        "wavelength": optics.wavelengths if len(optics.wavelengths) > 1 else optics.wavelengths[0],
        "pitch": optics.pitch if len(set(optics.pitch)) > 1 else optics.pitch[0],
        "medium_index": optics.medium_index,
        "z_min": planes.z_min,
        "z_max": planes.z_max,
        "planes": planes.count,
    }
    if path.suffix.lower() == ".zarr":
        write_store(path, images, numbers)
        return
    with replacing(path) as draft, draft.open("wb") as file:
        np.savez(
            file, allow_pickle=False, format=FORMAT, holodepth=__version__, **images, **numbers
        )


class StoredHologram:
    def __init__(self, path: Path) -> None:
        self._path, self._group = path, open_store(path)
        self.attributes: dict[str, Any] = dict(self._group.attrs)

    def hologram(self) -> Hologram:
        field, stored = read_checked(self._path, self._group["field"]), self.attributes
        wavelengths, pitch = (np.ravel(stored[name]).tolist() for name in ("wavelength", "pitch"))
        optics = Optics(tuple(wavelengths), (pitch[0], pitch[-1]), stored["medium_index"])
        return Hologram(field.reshape(-1, *field.shape[-2:]), optics)

    def planes(self, count: int) -> Planes:
        return Planes(self.attributes["z_min"], self.attributes["z_max"], count)

    def padding(self, setting: bool | str) -> bool:
        return not self.attributes.get("wraps") if setting == "auto" else bool(setting)

    def truth(self) -> np.ndarray | None:
        return read_checked(self._path, self._group["depth"]) if "depth" in self._group else None
