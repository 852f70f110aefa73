"""From an array as it was stored to a complex field."""

import logging

import numpy as np

from holodepth.errors import InputError
from holodepth.hologram.channels import as_channels, check_values, lit_by
from holodepth.hologram.kinds import guess_kind
from holodepth.hologram.mosaic import without_mosaic
from holodepth.optics import Hologram, Optics

AMPLITUDES = (1e-30, 1e30)  # float32, with room to focus

log = logging.getLogger("holodepth")


def radians(phase: np.ndarray) -> np.ndarray:
    """An integer type's maximum is one turn, as is 1 in floats that fill 0 to 1 and no more."""
    if phase.dtype.kind == "b":
        return phase * np.pi
    top = float(phase.max())
    if phase.dtype.kind == "f" and (top <= 7 or (phase != np.rint(phase)).any()):
        return phase * (2 * np.pi if phase.min() >= 0 and 0.98 < top <= 1 else 1)
    if phase.dtype.kind == "f" or (
        phase.dtype.itemsize > 1 and 16 * top < np.iinfo(phase.dtype).max
    ):
        raise InputError(
            f"the phase is whole numbers up to {top:g} stored as {phase.dtype}, so one turn is "
            "unknown: save it in radians, or as 8-bit or 16-bit at full scale"
        )
    return phase * (2 * np.pi / np.iinfo(phase.dtype).max)


def _divided(field: np.ndarray, background: np.ndarray) -> np.ndarray:
    """Pixels where the background is dark carry no signal, and get the plain wave."""
    lit = abs(background) > 1e-3 * abs(background).mean()
    return np.where(lit, field / np.where(lit, background, 1), 1)


def _phasors(image: np.ndarray) -> np.ndarray:
    return np.exp(1j * (np.angle(image) if image.dtype.kind == "c" else radians(image)))


def _double_phase(image: np.ndarray) -> np.ndarray:
    """Neighbours' phases lie either side of the field's, so their mean restores its amplitude."""
    from scipy.ndimage import correlate

    return correlate(_phasors(image), np.outer([1, 2, 1], [1, 2, 1]) / 16, mode="mirror")


def _inline(images: list[np.ndarray]) -> list[np.ndarray]:
    """A camera records intensity. Below zero, a background was subtracted."""
    return [np.sqrt(one - min(float(one.min()), 0)) for one in images]


def _off_axis(images: list[np.ndarray]) -> list[np.ndarray]:
    from holodepth.hologram.sideband import demodulate, find_carrier

    carrier = find_carrier(images[0])
    if not carrier:
        raise InputError("has no off-axis sideband in its spectrum")
    return [demodulate(one, carrier) for one in images]


def _field(image: np.ndarray, kind: str, background: np.ndarray | None) -> np.ndarray:
    images = [one for one in (image, background) if one is not None]
    if kind == "complex":
        fields = images
    elif kind == "phase":
        fields = list(map(_phasors, images))
    elif kind == "double-phase":
        fields = list(map(_double_phase, images))
    elif image.dtype.kind == "c":
        raise InputError(f"is complex, but an {kind} hologram is a camera's image")
    else:
        frames = [without_mosaic(one.astype(np.float64)) for one in images]
        fields = _inline(frames) if kind == "inline" else _off_axis(frames)
    return fields[0] if background is None else _divided(*fields)


def to_hologram(
    data: np.ndarray, optics: Optics, kind: str | None, background: np.ndarray | None = None
) -> tuple[Hologram, str]:
    """The hologram, and its kind: as given, or else as the data suggests."""
    channels = as_channels(data)
    check_values(channels)
    stored_shape, lit = channels.shape, lit_by(channels, optics.wavelengths)
    channels = channels[lit]
    if len(channels) != len(optics.wavelengths):
        wanted = (
            "three wavelengths, for red, green and blue" if len(channels) > 1 else "one wavelength"
        )
        raise InputError(f"is {'colour' if len(channels) > 1 else 'grey'}: give {wanted}")
    backgrounds: list[np.ndarray | None] = [None] * len(channels)
    if background is not None:
        if (behind := as_channels(background)).shape != stored_shape:
            raise InputError(f"has shape {data.shape}, but its background {background.shape}")
        backgrounds = list(behind[lit])
        if not np.isfinite(background).all() or not background.any():
            raise InputError("has a background that is all zeros or holds NaN")
    if kind is None:
        kind = guess_kind(channels)
        if kind != "complex":
            log.info("taken to be of kind %s; set the kind if it is not", kind)
    field = np.stack(
        [_field(one, kind, its) for one, its in zip(channels, backgrounds, strict=True)]
    )
    if not AMPLITUDES[0] < abs(field).max() < AMPLITUDES[1]:
        raise InputError(f"has amplitudes up to {abs(field).max():g}: rescale it to nearer 1")
    return Hologram(np.ascontiguousarray(field, np.complex64), optics), kind
