"""The depth methods by name. Each imports what it alone needs, as torch is slow to load."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from holodepth import limits
from holodepth.errors import InputError
from holodepth.focus import PAPER_MEASURES, PAPER_PATCHES, check_patch
from holodepth.fusion.settings import dip_settings
from holodepth.optics import DepthMap, Hologram, Planes


@dataclass(frozen=True)
class MethodSettings:
    method: str = "learned"
    measure: str = "WAVR"
    patch: int = 13
    preset: str = "fast"
    padding: bool = True

    def check(self) -> None:
        if self.method not in METHODS:
            raise InputError(f"method {self.method!r} is not one of {', '.join(METHODS)}")
        check_patch(self.patch)
        dip_settings(self.preset)
        if self.measure != MethodSettings.measure:
            from holodepth.focus.measures import find_measure

            find_measure(self.measure)


def _from_maps(
    hologram: Hologram,
    planes: Planes,
    settings: MethodSettings,
    fuse: Callable[[list[np.ndarray]], np.ndarray] | None,
) -> DepthMap:
    """Fuse the paper's 48 maps or, without `fuse`, take one measure's auto-switch."""
    from holodepth.focus.maps import focus_maps
    from holodepth.focus.measures import find_measure
    from holodepth.fusion.finish import finish
    from holodepth.volume.reconstruction import Reconstruction

    measures = PAPER_MEASURES if fuse else [settings.measure]
    # One patch alone has nothing to agree with.
    patches = PAPER_PATCHES if fuse else (settings.patch, *PAPER_PATCHES)
    found = focus_maps(Reconstruction(hologram, planes, settings.padding), measures, patches)
    extremes = [one for kinds in found.values() for one in kinds[:2]]
    index = (
        fuse(extremes) if fuse else found[find_measure(settings.measure).name, settings.patch][2]
    )
    return finish(index, extremes, hologram, planes, settings.padding)


def _auto_switch(hologram: Hologram, planes: Planes, settings: MethodSettings) -> DepthMap:
    return _from_maps(hologram, planes, settings, None)


def _median(hologram: Hologram, planes: Planes, settings: MethodSettings) -> DepthMap:
    from holodepth.fusion.median import median

    return _from_maps(
        hologram, planes, settings, lambda maps: median(maps, str(hologram.field.device))
    )


def _dip(hologram: Hologram, planes: Planes, settings: MethodSettings) -> DepthMap:
    from holodepth.fusion.dip import fuse

    preset, device = dip_settings(settings.preset), str(hologram.field.device)
    return _from_maps(
        hologram, planes, settings, lambda maps: fuse(maps, planes.count, preset, device)
    )


def _learned(hologram: Hologram, planes: Planes, settings: MethodSettings) -> DepthMap:
    from holodepth.learned.estimate import learned_depth

    return learned_depth(hologram, planes, settings.padding)


def _paper_maps_bytes(pixels: int, _settings: MethodSettings) -> int:
    return limits.focus_bytes(pixels, len(PAPER_MEASURES), len(PAPER_PATCHES))


def _dip_bytes(pixels: int, settings: MethodSettings) -> int:
    preset = dip_settings(settings.preset)
    return max(
        _paper_maps_bytes(pixels, settings),
        limits.dip_bytes(pixels, preset.channels, preset.reduction),
    )


class Method(NamedTuple):
    run: Callable[[Hologram, Planes, MethodSettings], DepthMap]
    memory: Callable[[int, MethodSettings], int]  # bytes for so many pixels, beside the volume's


METHODS = {
    "auto-switch": Method(_auto_switch, lambda pixels, _: limits.focus_bytes(pixels, 1, 7)),
    "median": Method(_median, _paper_maps_bytes),
    "dip": Method(_dip, _dip_bytes),
    "learned": Method(_learned, lambda pixels, _: limits.learned_bytes(pixels)),
}
