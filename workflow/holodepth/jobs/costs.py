"""What a job took and what it ran on: the last line of its log."""

import json
import platform
import re
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from holodepth.compute.threads import thread_count

DONE = "done "


def _hardware() -> str:
    processor = platform.machine()
    with suppress(OSError, IndexError):  # only Linux on x86 names its model
        processor = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())[0]
    threads, torch = thread_count(), sys.modules.get("torch")
    gpu = f", {torch.cuda.get_device_name()}" if torch and torch.cuda.is_initialized() else ""
    return f"{processor}, {threads} thread{'s' * (threads > 1)}{gpu}"


def closing_line(started: float) -> str:
    seconds = {"seconds": time.monotonic() - started, "cpu_seconds": time.process_time()}
    return DONE + json.dumps(seconds | {"hardware": _hardware()})


def read_costs(logs: dict[str, list[str]]) -> dict[str, dict[str, Any]]:
    """By stage, summed over its jobs. A stage whose logs were deleted is left out."""
    costs = {}
    for stage, paths in logs.items():
        texts = (Path(path).read_text(errors="replace") for path in paths if Path(path).is_file())
        jobs = [json.loads(end) for text in texts for end in re.findall(f"(?m)^{DONE}(.*)", text)]
        if len(jobs) == len(paths):
            costs[stage] = {
                key: round(sum(job[key] for job in jobs), 2) for key in ("seconds", "cpu_seconds")
            } | {"hardware": jobs[0]["hardware"]}
    return costs
