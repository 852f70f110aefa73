"""Depth from focus: score every pixel's patch at every plane, and keep the extremes."""

from holodepth.errors import InputError

PAPER_MEASURES = ("LAPV", "WAVV", "WAVR", "GLVN")
PAPER_PATCHES = (5, 9, 13, 17, 21, 33)
MAX_PATCH = 129


def check_patch(patch: int) -> None:
    if not 3 <= patch <= MAX_PATCH or patch % 2 == 0:
        raise InputError(f"patch {patch} is not an odd number from 3 to {MAX_PATCH}")
