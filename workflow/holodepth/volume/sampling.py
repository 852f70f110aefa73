"""Read a volume at a plane of each pixel's own."""

import itertools
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from holodepth.compute.arrays import Array, beside, is_tensor, to_numpy
from holodepth.compute.threads import in_parallel
from holodepth.optics import Hologram, Planes
from holodepth.volume import Volume
from holodepth.volume.reconstruction import Reconstruction


def amplitude_at(volume: Volume, index: np.ndarray, reach: int = 0) -> np.ndarray:
    """The amplitude at plane `index` (..., rows, columns) and at the `reach` planes either side.

    The result gains a first axis of 2 × reach + 1.
    """
    centres = np.clip(np.rint(index), reach, volume.shape[0] - 1 - reach).astype(np.int16)
    batches = iter(volume)
    first = next(batches)
    gather = _gather_tensors if is_tensor(first) else _gather_arrays
    return gather(itertools.chain([first], batches), centres, reach).reshape(-1, *index.shape)


def _gather_arrays(batches: Iterable[np.ndarray], centres: np.ndarray, reach: int) -> np.ndarray:
    """Sorts the pixels by plane, so that each plane is touched only where it is wanted."""
    rows, columns = centres.shape[-2:]
    order = np.argsort(centres.ravel(), kind="stable")
    bounds = np.concatenate([[0], np.cumsum(np.bincount(centres.ravel()))])
    y, x = np.divmod((order % (rows * columns)).astype(np.int32), np.int32(columns))
    found = np.empty((2 * reach + 1, centres.size), np.float32)

    def read(task: tuple[int, np.ndarray]) -> None:
        plane, amplitude = task
        for centre in range(max(plane - reach, 0), min(plane + reach + 1, len(bounds) - 1)):
            here = slice(bounds[centre], bounds[centre + 1])
            found[plane - centre + reach, order[here]] = amplitude[y[here], x[here]]

    first = 0
    for batch in batches:
        in_parallel(read, enumerate(batch, first))
        first += len(batch)
    return found


def _gather_tensors(batches: Iterable[Array], centres: np.ndarray, reach: int) -> np.ndarray:
    wanted = np.add.outer(np.arange(-reach, reach + 1), centres).reshape(-1, *centres.shape[-2:])
    found, first = 0.0, 0
    for batch in batches:
        wanted = beside(batch, wanted)
        within = (wanted - first).clip(0, len(batch) - 1)
        found = batch.gather(0, within).where(within == wanted - first, found)
        first += len(batch)
    return to_numpy(found)


def all_in_focus(
    hologram: Hologram, planes: Planes, index: np.ndarray, padding: bool
) -> np.ndarray:
    """Each pixel's amplitude at its own plane: (rows, columns), and a last axis for colour."""
    images = []
    for field, wavelength in zip(hologram.field, hologram.optics.wavelengths, strict=True):
        alone = Hologram(field[None], replace(hologram.optics, wavelengths=(wavelength,)))
        images.append(amplitude_at(Reconstruction(alone, planes, padding), index)[0])
    return images[0] if len(images) == 1 else np.stack(images, -1)
