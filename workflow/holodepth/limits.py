"""How much memory a job needs, and whether this process may have it."""

from contextlib import suppress
from pathlib import Path

from holodepth.errors import InputError
from holodepth.volume import nodes_held

EXTREMES_BYTES = 16  # a pixel, measure and patch
SCAN_BUDGET = 7_600_000_000  # for volume and extremes; beyond it, measures take turns


def volume_bytes(pixels: int, channels: int = 1) -> int:
    """Nodes, a batch of planes, and spectra padded to as much as four times the hologram."""
    return pixels * (channels * (8 * nodes_held(pixels) + 38) + 90)


def measures_at_once(pixels: int, measures: int, patches: int) -> int:
    fitting = (SCAN_BUDGET - volume_bytes(pixels)) // (EXTREMES_BYTES * pixels * patches)
    return min(max(fitting, 1), measures)


def focus_bytes(pixels: int, measures: int, patches: int) -> int:
    extremes = EXTREMES_BYTES * pixels * patches * measures_at_once(pixels, measures, patches)
    bands = min(400 * pixels, 500_000_000)
    return extremes + bands + 3 * pixels * measures * patches


def learned_bytes(pixels: int) -> int:
    return 135 * pixels + min(900 * pixels, 1_600_000_000)


def dip_bytes(pixels: int, channels: int, reduction: int) -> int:
    return 200 * pixels + 50 * channels * pixels // reduction**2


def available_memory() -> int:
    """Free memory, or less if a scheduler, a container or `ulimit -v` allows less."""
    import psutil

    process = psutil.Process()
    used, limits = process.memory_info(), [psutil.virtual_memory().available]
    if hasattr(psutil, "RLIMIT_AS") and (ceiling := process.rlimit(psutil.RLIMIT_AS)[0]) > 0:
        limits.append(ceiling - used.vms)
    with suppress(OSError):  # only Linux has control groups
        group = Path(Path("/proc/self/cgroup").read_text().strip().rpartition(":/")[2])
        files = [Path("/sys/fs/cgroup", one, "memory.max") for one in (group, *group.parents)]
        texts = [file.read_text().strip() for file in files if file.exists()]
        limits += [int(text) - used.rss for text in texts if text.isdigit()]
    return int(min(limits))


def require_memory(needed: int, job: str) -> None:
    if needed > (available := available_memory()):
        raise InputError(
            f"{job} needs about {needed / 1e9:.1f} GB of memory; {available / 1e9:.1f} GB is free"
        )
