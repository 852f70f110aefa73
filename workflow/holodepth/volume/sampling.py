"""Read a volume at a plane of each pixel's own."""

from dataclasses import replace

import numpy as np

from holodepth.compute.arrays import to_numpy
from holodepth.compute.threads import in_parallel
from holodepth.optics import Hologram, Planes
from holodepth.volume import Volume
from holodepth.volume.reconstruction import Reconstruction


def amplitude_at(volume: Volume, index: np.ndarray, reach: int = 0) -> np.ndarray:
    """The amplitude at plane `index` (..., rows, columns) and at the `reach` planes either side.

    The result gains a first axis of 2 × reach + 1.
    """
    count, rows, columns = volume.shape
    centres = np.clip(np.rint(index), reach, count - 1 - reach).astype(np.uint16).ravel()
    order = np.argsort(centres, kind="stable")
    bounds = np.concatenate([[0], np.cumsum(np.bincount(centres, minlength=count))])
    y, x = np.divmod((order % (rows * columns)).astype(np.int32), np.int32(columns))
    found = np.empty((2 * reach + 1, centres.size), np.float32)

    def read(task: tuple[int, np.ndarray]) -> None:
        plane, amplitude = task
        for centre in range(max(plane - reach, 0), min(plane + reach + 1, count)):
            here = slice(bounds[centre], bounds[centre + 1])
            found[plane - centre + reach, order[here]] = amplitude[y[here], x[here]]

    first = 0
    for batch in volume:
        in_parallel(read, enumerate(to_numpy(batch), first))
        first += len(batch)
    return found.reshape(-1, *index.shape)


def all_in_focus(
    hologram: Hologram, planes: Planes, index: np.ndarray, padding: bool
) -> np.ndarray:
    """Each pixel's amplitude at its own plane: (rows, columns), and a last axis for colour."""
    images = []
    for field, wavelength in zip(hologram.field, hologram.optics.wavelengths, strict=True):
        alone = Hologram(field[None], replace(hologram.optics, wavelengths=(wavelength,)))
        images.append(amplitude_at(Reconstruction(alone, planes, padding), index)[0])
    return images[0] if len(images) == 1 else np.stack(images, -1)
