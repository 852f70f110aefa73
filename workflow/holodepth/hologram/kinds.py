"""Tell from its values what kind of hologram an array is."""

import numpy as np

from holodepth.hologram.mosaic import without_mosaic

LEAST_SWING = 0.06  # between the sines of even and odd steps; less leaves nothing to decode


def _alternates(image: np.ndarray) -> bool:
    """Whether, as phase, it steps up and down in turn: in a checkerboard, or in stripes."""
    phase = image * (2 * np.pi / (np.ptp(image) or 1))
    swings = []
    for one in phase, phase.T:
        steps = np.sin(np.diff(one).astype(np.float32))
        by_row = steps[:, ::2].mean(1) - steps[:, 1::2].mean(1)
        swings += [by_row.mean(), by_row[::2].mean() / 2 - by_row[1::2].mean() / 2]
    return bool(max(map(abs, swings)) > LEAST_SWING + 8 / image.size**0.5)


def guess_kind(channels: np.ndarray) -> str:
    if channels.dtype.kind == "c":
        return "complex"
    from holodepth.hologram.sideband import looks_off_axis

    image = channels[0].astype(np.float64)
    counts, _ = np.histogram(image, 8)
    # A camera's colour mosaic alternates too, but leaves much of its range all but empty.
    if counts.max() < 8 * counts.min() and _alternates(image):
        return "double-phase"
    if counts.max() < 1.6 * counts.min():  # no camera image fills its range evenly
        return "phase"
    return "off-axis" if looks_off_axis(without_mosaic(image)) else "inline"
