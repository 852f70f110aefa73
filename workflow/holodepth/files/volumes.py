"""A reconstruction volume in Zarr: one chunk a plane, uncompressed, as speckle hardly shrinks."""

from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from holodepth.compute.arrays import to_numpy
from holodepth.compute.threads import spans
from holodepth.errors import InputError
from holodepth.files.stores import check_chunks, new_array, new_store, open_store, read_checked
from holodepth.optics import Planes
from holodepth.volume import Volume, batch_size


def write_volume(path: Path, volume: Volume, planes: Planes) -> None:
    with new_store(path, {"planes": asdict(planes)}) as group:
        array = new_array(group, "amplitude", volume.shape, np.float32, "zyx", compress=False)
        first = 0
        for batch in volume:
            array[first : first + len(batch)] = to_numpy(batch)
            first += len(batch)


def is_whole(path: Path) -> bool:
    try:
        check_chunks(path, open_store(path)["amplitude"])
    except InputError:
        return False
    return True


class StoredVolume:
    def __init__(self, path: Path) -> None:
        group: Any = open_store(path)
        self._path, self._array = path, group["amplitude"]
        self.shape: tuple[int, int, int] = self._array.shape
        self.planes = Planes(**group.attrs["planes"])

    def __iter__(self) -> Iterator[np.ndarray]:
        for planes in spans(self.shape[0], batch_size(self.shape[1] * self.shape[2])):
            yield read_checked(self._path, self._array, planes)
