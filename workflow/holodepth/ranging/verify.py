"""Keep a depth map from looking trustworthy when its range holds no scene."""

import logging
from dataclasses import replace

import numpy as np

from holodepth.optics import DepthMap, Hologram

# Mean confidence, weighted by light, above which the range has plainly caught the scene.
CONVINCING = 0.35
DOUBT = 0.1
NO_FOCUS = "nothing in it comes clearly into focus"

log = logging.getLogger("holodepth")


def doubting_missed_range(result: DepthMap, hologram: Hologram, twin: bool) -> DepthMap:
    image = np.atleast_3d(result.all_in_focus) / np.float32(hologram.rms)
    if twin:  # most of the light passed the scene by
        image -= np.median(image, (0, 1))
    if np.average(result.confidence, weights=np.square(image).sum(-1) + 1e-20) > CONVINCING:
        return result
    from holodepth.ranging.autofocus import RangeMissesError, best_focus

    try:
        if best_focus(hologram, result.planes, twin, refine=False).clear:
            return result
        log.warning(NO_FOCUS)
    except RangeMissesError as error:
        log.warning("%s", error)
    return replace(result, confidence=result.confidence * np.float32(DOUBT))
