"""The Python interface, which the command line also runs on."""

import logging
from dataclasses import replace

from holodepth.compute.arrays import Array, beside, is_tensor, to_numpy
from holodepth.compute.device import choose_device
from holodepth.description import DEFAULT_PLANES, Description, Length, Lengths
from holodepth.methods import METHODS, MethodSettings
from holodepth.optics import DepthMap
from holodepth.prepare import Prepared, planes_to_search, prepare, require_room
from holodepth.progress import showing_progress
from holodepth.ranging.verify import NO_FOCUS, doubting_missed_range


def depth_of(
    prepared: Prepared, description: Description, settings: MethodSettings, device: str
) -> DepthMap:
    hologram, method = prepared.hologram, METHODS[settings.method]
    if device == "cpu":
        require_room(hologram, method.memory(hologram.field[0].size, settings))
    planes = planes_to_search(prepared, description, device)
    placed = prepared._replace(hologram=hologram.on(device))
    padding = not placed.wraps(planes) if settings.padding == "auto" else settings.padding
    result = method.run(placed.hologram, planes, bool(padding), settings)
    return doubting_missed_range(result, hologram, prepared.has_twin)


def focus_of(prepared: Prepared, description: Description) -> float:
    from holodepth.ranging.autofocus import best_focus

    require_room(prepared.hologram, 0)
    focus = best_focus(prepared.hologram, description.depth_range(), prepared.has_twin)
    if not focus.clear:
        logging.getLogger("holodepth").warning(NO_FOCUS)
    return focus.distance


def _prepare(field: Array, description: Description, background: Array | None) -> Prepared:
    return prepare(
        to_numpy(field), description, None if background is None else to_numpy(background)
    )


def estimate_depth(
    field: Array,
    *,
    wavelength: Lengths,
    pitch: Lengths,
    z_min: Length | None = None,
    z_max: Length | None = None,
    planes: int = DEFAULT_PLANES,
    medium_index: float = 1.0,
    kind: str | None = None,
    background: Array | None = None,
    method: str = MethodSettings.method,
    measure: str = MethodSettings.measure,
    patch: int = MethodSettings.patch,
    preset: str = MethodSettings.preset,
    padding: bool | str = MethodSettings.padding,
    device: str = "auto",
    progress: bool = False,
) -> DepthMap:
    """Depth, confidence and the all-in-focus image of a hologram, as `holodepth depth` gives them.

    `field` is a NumPy array or a torch tensor, rows × columns (× 3 for colour), and the results
    are of its library and on its device. Lengths are metres, or text such as "532nm". Without
    `z_min` and `z_max` the range is found. Input that cannot be used raises `InputError`.
    """
    settings = MethodSettings(method, measure, patch, preset, padding)
    settings.check()
    description = Description(wavelength, pitch, medium_index, z_min, z_max, planes, kind)
    with showing_progress(progress):
        prepared = _prepare(field, description, background)
        result = depth_of(prepared, description, settings, choose_device(device))
    if not is_tensor(field):
        return result
    depth, confidence, image = (
        beside(field, one) for one in (result.depth, result.confidence, result.all_in_focus)
    )
    return replace(result, depth=depth, confidence=confidence, all_in_focus=image)


def find_focus(
    field: Array,
    *,
    wavelength: Lengths,
    pitch: Lengths,
    z_min: Length | None = None,
    z_max: Length | None = None,
    medium_index: float = 1.0,
    kind: str | None = None,
    background: Array | None = None,
) -> float:
    """The one distance, in metres, at which a hologram is best in focus."""
    description = Description(wavelength, pitch, medium_index, z_min, z_max, kind=kind)
    return focus_of(_prepare(field, description, background), description)
