"""Each rule's memory and time. They follow the hologram's size, and double on retry."""

import functools
import math
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from holodepth import limits
from holodepth.errors import InputError
from holodepth.plan import LOCAL_RUN
from holodepth.plan.layout import Plan

START_UP_MINUTES = 5  # imports and first compilation, on a slow shared disk
BASE_BYTES = 500_000_000  # Python and Numba
TORCH_BYTES = 600_000_000
CUDA_BYTES = 2_000_000_000  # an allowance for what its libraries take of the host's memory
# Stored bytes a pixel, at the least. Other formats hold a complex number.
_PIXEL_BYTES = {
    ".png": 0.5,
    ".jpg": 0.2,
    ".jpeg": 0.2,
    ".bmp": 1,
    ".tif": 1,
    ".tiff": 1,
    ".exr": 2,
    ".zip": 3,
}

Resources = dict[str, Any]
Estimate = Callable[[int, Any], float]  # from the hologram's pixels and the job's wildcards

SMALL: Resources = {"mem_mb": 1500, "runtime": 15}


@functools.cache
def _pixels(plan: Plan, hologram: str) -> int:
    """For a user's file, judged by its size: opening every file would make planning slow."""
    if not plan.config["samples"]:
        return int(plan.config["scenes"]["size"]) ** 2
    path = Path(plan.samples[hologram].source["path"])
    size = sum(file.stat().st_size for file in (path, *path.glob("**/*")) if file.is_file())
    return int(size / _PIXEL_BYTES.get(path.suffix.lower(), 6))


def _megabytes(needed: float) -> int:
    return math.ceil((BASE_BYTES + needed) / 1e6)


def _sized(plan: Plan, memory: Estimate, seconds: Estimate) -> Resources:
    """`seconds` is for one core and a hologram of 1024² and 256 planes, with room to spare."""

    def mem_mb(wildcards: Any, attempt: int) -> int:
        return _megabytes(memory(_pixels(plan, wildcards.hologram), wildcards)) * 2 ** (attempt - 1)

    def runtime(wildcards: Any, attempt: int) -> int:
        pixels = _pixels(plan, wildcards.hologram)
        scale = pixels / 1024**2 * max(plan.plane_count(wildcards.hologram) / 256, 1)
        return math.ceil(
            (START_UP_MINUTES + scale * seconds(pixels, wildcards) / 60) * 2 ** (attempt - 1)
        )

    return {"mem_mb": mem_mb} | ({} if LOCAL_RUN in os.environ else {"runtime": runtime})


def _simple(plan: Plan, memory: Callable[[int], float], seconds: float) -> Resources:
    if LOCAL_RUN in os.environ and not plan.config["samples"]:
        # Locally, memory only limits how many jobs run at once, and a number is quicker to plan.
        return {"mem_mb": _megabytes(memory(plan.config["scenes"]["size"] ** 2))}
    return _sized(plan, lambda pixels, _: memory(pixels), lambda *_: seconds)


def _learned_bytes(pixels: int) -> int:
    return TORCH_BYTES + limits.volume_bytes(pixels) + limits.learned_bytes(pixels)


def _cuda_bytes(plan: Plan) -> int:
    on_gpu_node = plan.config["jobs"]["device"] == "auto" and LOCAL_RUN not in os.environ
    return CUDA_BYTES if on_gpu_node else 0


def scene(plan: Plan) -> Resources:
    return _simple(plan, lambda pixels: 150 * pixels, 5)


def simulate(plan: Plan) -> Resources:
    return _simple(plan, lambda pixels: 200 * pixels, 30)


def read(plan: Plan) -> Resources:
    return _simple(plan, _learned_bytes, 300)  # it may have to find the range


def _focus_job_bytes(plan: Plan, pixels: int) -> int:
    return limits.volume_bytes(pixels) + limits.focus_bytes(
        pixels, *map(len, plan.focus_job_axes())
    )


def volume(plan: Plan) -> Resources:
    # As much as its readers, or it could start where they cannot and overrun the disk budget.
    return _simple(plan, functools.partial(_focus_job_bytes, plan), 60)


def focus(plan: Plan) -> Resources:
    return _simple(
        plan,
        functools.partial(_focus_job_bytes, plan),
        40 + 2 * math.prod(map(len, plan.focus_job_axes())),
    )


def median(plan: Plan) -> Resources:
    return _simple(plan, lambda pixels: limits.volume_bytes(pixels) + 150 * pixels, 30)


def dip(plan: Plan) -> Resources:
    def memory(pixels: int, wildcards: Any) -> int:
        fit = plan.fits[wildcards.method].network
        fitting = limits.dip_bytes(pixels, fit.channels, fit.reduction)
        return TORCH_BYTES + _cuda_bytes(plan) + limits.volume_bytes(pixels) + fitting

    def seconds(_pixels: int, wildcards: Any) -> float:
        fit = plan.fits[wildcards.method].network
        # Too short for the paper's network on a CPU, but a fit resumes.
        return 60 + 0.3 * fit.steps * (fit.channels / 128 / fit.reduction) ** 2

    return _sized(plan, memory, seconds)


def learned(plan: Plan) -> Resources:
    return _simple(plan, lambda pixels: _cuda_bytes(plan) + _learned_bytes(pixels), 120)


def export(plan: Plan) -> Resources:
    return _simple(plan, lambda pixels: 250 * pixels, 10)


def metrics(plan: Plan) -> Resources:
    return _simple(plan, lambda pixels: 100 * pixels, 10)


def training(plan: Plan, shards: int, hours: float) -> Resources:
    return {
        "mem_mb": 2000 + CUDA_BYTES // 10**6 + shards * plan.config["training"]["shard_size"],
        "runtime": int(60 * hours),
    }


def volume_slots(plan: Plan) -> int:
    """How many temporary volumes the disk budget holds."""
    if not plan.stores_volumes or plan.config["volume"]["keep"]:
        return 1
    largest = max(4 * _pixels(plan, one) * plan.plane_count(one) for one in plan.samples) / 1e9
    if largest > plan.config["volume"]["budget_gb"]:
        raise InputError(f"config: volume.budget_gb: one volume alone takes {largest:.2g} GB")
    return int(plan.config["volume"]["budget_gb"] / largest)
