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
    padding: bool | str = "auto"  # unless the hologram wraps round

    def check(self) -> None:
        if self.method not in METHODS:
            raise InputError(f"method {self.method!r} is not one of {', '.join(METHODS)}")
        if self.padding not in ("auto", True, False):
            raise InputError(f"padding {self.padding!r} is not 'auto', True or False")
        check_patch(self.patch)
        dip_settings(self.preset)
        if self.measure != MethodSettings.measure:
            from holodepth.focus.measures import find_measure

            find_measure(self.measure)


def _fused(
    hologram: Hologram,
    planes: Planes,
    padding: bool,
    fuse: Callable[[list[np.ndarray]], np.ndarray],
) -> DepthMap:
    from holodepth.focus.maps import focus_maps
    from holodepth.fusion.finish import finish
    from holodepth.volume.reconstruction import Reconstruction

    found = focus_maps(Reconstruction(hologram, planes, padding))
    extremes = [one for kinds in found.values() for one in kinds[:2]]
    return finish(fuse(extremes), extremes, hologram, planes, padding)


def _auto_switch(
    hologram: Hologram, planes: Planes, padding: bool, settings: MethodSettings
) -> DepthMap:
    from holodepth.focus.maps import focus_maps
    from holodepth.fusion.finish import finish
    from holodepth.volume.reconstruction import Reconstruction

    # Patches of nearly the same size see the same speckle, and would agree even on noise.
    others = [size for size in PAPER_PATCHES if not 1 / 1.5 < size / settings.patch < 1.5]
    volume = Reconstruction(hologram, planes, padding)
    found = focus_maps(volume, [settings.measure], [settings.patch, *others])
    by_patch = {patch: kinds for (_, patch), kinds in found.items()}
    witnesses = [one for size in others for one in by_patch[size][:2]]
    return finish(by_patch[settings.patch][2], witnesses, hologram, planes, padding)


def _median(
    hologram: Hologram, planes: Planes, padding: bool, settings: MethodSettings
) -> DepthMap:
    from holodepth.fusion.median import median

    return _fused(hologram, planes, padding, lambda maps: median(maps, str(hologram.field.device)))


def _dip(hologram: Hologram, planes: Planes, padding: bool, settings: MethodSettings) -> DepthMap:
    from holodepth.fusion.dip import fuse

    preset, device = dip_settings(settings.preset), str(hologram.field.device)
    return _fused(hologram, planes, padding, lambda maps: fuse(maps, planes.count, preset, device))


def _learned(
    hologram: Hologram, planes: Planes, padding: bool, settings: MethodSettings
) -> DepthMap:
    from holodepth.learned.estimate import learned_depth

    return learned_depth(hologram, planes, padding)


def _paper_maps_bytes(pixels: int, _settings: MethodSettings) -> int:
    return limits.focus_bytes(pixels, len(PAPER_MEASURES), len(PAPER_PATCHES))


def _dip_bytes(pixels: int, settings: MethodSettings) -> int:
    preset = dip_settings(settings.preset)
    return max(
        _paper_maps_bytes(pixels, settings),
        limits.dip_bytes(pixels, preset.channels, preset.reduction),
    )


class Method(NamedTuple):
    run: Callable[[Hologram, Planes, bool, MethodSettings], DepthMap]
    memory: Callable[[int, MethodSettings], int]  # bytes for so many pixels, beside the volume's


METHODS = {
    "auto-switch": Method(_auto_switch, lambda pixels, _: limits.focus_bytes(pixels, 1, 7)),
    "median": Method(_median, _paper_maps_bytes),
    "dip": Method(_dip, _dip_bytes),
    "learned": Method(_learned, lambda pixels, _: limits.learned_bytes(pixels)),
}
