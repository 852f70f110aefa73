"""Arg-min, arg-max and auto-switch depth maps of a volume."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from holodepth.compute.arrays import Array, is_tensor
from holodepth.compute.threads import spans
from holodepth.focus import PAPER_MEASURES, PAPER_PATCHES, check_patch
from holodepth.focus.measures import Measure, find_measure
from holodepth.limits import measures_at_once
from holodepth.volume import Volume

# (measure, patch) → plane indices, of shape (len(KINDS), rows, columns)
FocusMaps = dict[tuple[str, int], np.ndarray]


def focus_maps(
    volume: Volume,
    measures: Sequence[str] = PAPER_MEASURES,
    patches: Sequence[int] = PAPER_PATCHES,
) -> FocusMaps:
    """Memory does not grow with the number of planes. Ties go to the first plane."""
    for patch in patches:
        check_patch(patch)
    sizes = tuple(sorted(set(patches)))
    wanted = list(dict.fromkeys(find_measure(name) for name in measures))
    count, rows, columns = volume.shape
    kind = np.min_scalar_type(count - 1)
    maps: FocusMaps = {}
    for turn in spans(len(wanted), measures_at_once(rows * columns, len(wanted), len(sizes))):
        found = _scan(volume, wanted[turn], sizes).results()
        for measure, by_patch in zip(wanted[turn], found, strict=True):
            for patch, planes in zip(sizes, by_patch, strict=True):
                maps[measure.name, patch] = planes.astype(kind, copy=False)
    return maps


def _scan(volume: Volume, measures: list[Measure], patches: tuple[int, ...]) -> Any:
    scan = None
    for batch in volume:
        if scan is None:
            scan = _scanner(batch)(volume.shape[1:], measures, patches)
            gain = 1 / (float(batch[0].max()) or 1)  # keeps fourth powers within float32
        scan.add(batch, gain)
    return scan


def _scanner(batch: Array) -> Any:
    if is_tensor(batch):
        from holodepth.gpu.scan import scanner

        return scanner(batch)
    from holodepth.focus.scan_cpu import CpuScan

    return CpuScan
