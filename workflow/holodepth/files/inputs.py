"""Find the hologram in a user's file, and what the file says about it."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from holodepth.description import Description
from holodepth.errors import InputError, naming
from holodepth.files.formats import Variable, Variables, open_variables
from holodepth.files.pairs import find_pair, missing_part, paired_files
from holodepth.hologram.channels import as_channels, check_shape
from holodepth.hologram.recordings import radians
from holodepth.limits import require_memory
from holodepth.optics import MIN_SIDE

READING_BYTES = 48  # a value, through its conversion to a field

# Stored names, in lower case and without underscores. Numbers are metres.
_STORED_AS = {
    "wavelength": ("wavelength", "wavelengths", "wlen", "lambda"),
    "pitch": ("pitch", "pixelpitch", "pixelsize", "pp", "dx"),
    "row_pitch": ("dy",),
    "medium_index": ("mediumindex",),
    "z_min": ("zmin",),
    "z_max": ("zmax",),
    "planes": ("planes",),
}
_NOT_HOLOGRAMS = ("depth", "confidence", "all_in_focus", "background", "mask")


@dataclass(frozen=True)
class Recording:
    data: np.ndarray
    stored: Description


def _images(variables: Variables) -> list[str]:
    return [
        name for name, one in variables.items() if sum(size >= MIN_SIDE for size in one.shape) >= 2
    ]


def _read(variable: Variable) -> np.ndarray:
    check_shape(variable.shape)
    require_memory(READING_BYTES * int(np.prod(variable.shape)), f"reading {variable.shape}")
    return variable.read()


def _choose(variables: Variables, wanted: str | None, unlikely: tuple[str, ...]) -> list[str]:
    """The name of the one image, or the names of the one pair."""
    images = _images(variables)
    listing = ", ".join(f"{name} {variables[name].shape}" for name in images or variables)
    if wanted is not None:
        for same in (str, lambda name: name.replace(".", "/").strip("/").lower()):
            if matches := [name for name in variables if same(name) == same(wanted)]:
                return list(find_pair(matches[0], images).values()) or matches[:1]
        raise InputError(f"has no variable {wanted!r}; it holds {listing}")
    likely = [name for name in images if name.lower() not in unlikely] or images or list(variables)
    if len(likely) == 1 or (len(likely) == 2 and find_pair(likely[0], likely)):
        return likely
    if not images:
        raise InputError(f"holds no two-dimensional array, only {listing or 'nothing'}")
    raise InputError(f"several variables could be meant; choose the variable among {listing}")


def _joined(parts: dict[str, np.ndarray]) -> np.ndarray:
    channels = {part: as_channels(data) for part, data in parts.items()}
    if len({one.shape[1:] for one in channels.values()}) > 1:
        shapes = " and ".join(f"{part} {data.shape}" for part, data in parts.items())
        raise InputError(f"the two parts of the pair do not match: {shapes}")
    if "phase" in channels:
        amplitude = channels["amplitude"]
        full_scale = np.iinfo(amplitude.dtype).max if amplitude.dtype.kind == "u" else 1
        return amplitude / full_scale * np.exp(1j * radians(channels["phase"]))
    if any(one.dtype.kind == "u" for one in channels.values()):
        raise InputError("real and imaginary parts are unsigned, so their zero is unknown")
    return channels["real"] + 1j * channels["imaginary"]


def _stored(variables: Variables, given: Description) -> Description:
    values: dict[str, Any] = {}
    for key, names in _STORED_AS.items():
        if getattr(given, key.removeprefix("row_")) is not None:
            continue
        found = {
            name: tuple(
                item.decode() if isinstance(item, bytes) else item
                for item in variable.read().ravel().tolist()
            )
            for name, variable in variables.items()
            if name.rpartition("/")[2].lower().replace("_", "") in names
            and 0 < np.prod(variable.shape) <= 16
        }
        if len(set(found.values())) > 1:
            raise InputError(f"stores more than one {key} ({', '.join(found)}): give it yourself")
        if found:
            value = next(iter(found.values()))
            values[key] = value if len(value) > 1 else value[0]
    if "row_pitch" in values and not isinstance(values.get("pitch", ()), tuple):
        values["pitch"] = values["row_pitch"], values["pitch"]
    stored = Description.picked_from(values)
    try:
        stored.check()
    except (ValueError, TypeError) as error:
        raise InputError(f"stored optics, read as metres: {error}; give them yourself") from error
    return stored


def read_image(path: Path, variable: str | None = None, usual_name: str = "") -> np.ndarray:
    """The one array of a file that is not a hologram: a scene's image, a depth map."""
    with naming(path):
        variables = open_variables(path)
        name = variable or (usual_name if usual_name in variables else None)
        return _read(variables[_choose(variables, name, ())[0]])


def read_recording(path: Path, given: Description, variable: str | None = None) -> Recording:
    """Given either file of a pair, reads both."""
    variables = open_variables(path)
    names = _choose(variables, variable, _NOT_HOLOGRAMS)
    whole_field = given.kind in (None, "complex")
    if len(names) == 2 and (whole_field or variable is None):
        pair = find_pair(names[0], names)
        data = _joined({part: _read(variables[name]) for part, name in pair.items()})
    else:
        data = _read(variables[names[0]])
    if whole_field and data.dtype.kind != "c":
        signed = data.dtype.kind in "if" and bool(data.min() < 0)
        if files := paired_files(path):
            data = _joined(
                {
                    part: data if file == path else read_image(file, variable)
                    for part, file in files.items()
                }
            )
        elif other := missing_part(path.stem, signed) or missing_part(names[0], signed):
            raise InputError(f"has no {other} part beside it; if it stands alone, give its kind")
    return Recording(data, _stored(variables, given))
