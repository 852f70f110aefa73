"""Choose between the CPU and a GPU."""

import ctypes
import importlib
import os
import sys
from contextlib import AbstractContextManager
from typing import Any

import numpy as np

from holodepth.compute.arrays import Array
from holodepth.errors import InputError


def _has_cuda_driver() -> bool:
    """Far quicker to ask than torch, which takes a second to import."""
    try:
        ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError:
        return False
    return True


def choose_device(name: str = "auto") -> str:
    """`cpu`, `cuda` or `cuda:N`; `auto` takes a GPU when there is one."""
    name = name.lower()
    kind, _, number = name.partition(":")
    if name == "cpu":
        return name
    if name != "auto" and not (kind == "cuda" and (number or "0").isdigit()):
        raise InputError(f"device {name!r} is not auto, cpu, cuda or cuda:N")
    gpus = importlib.import_module("torch").cuda.device_count() if _has_cuda_driver() else 0
    if name == "auto":
        return "cuda" if gpus else "cpu"
    if int(number or 0) >= gpus:
        raise InputError(f"device {name!r} is not available: torch finds {gpus} GPUs")
    return name


def on_device(array: np.ndarray, device: str) -> Array:
    """A NumPy array for the CPU's compiled kernels, or a tensor on a GPU."""
    if device == "cpu":
        return array
    return importlib.import_module("torch").tensor(array, device=device)


def _has_fast_bfloat16(device: str) -> bool:
    torch = importlib.import_module("torch")
    if device != "cpu":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    ceiling = os.environ.get("ONEDNN_MAX_CPU_ISA") or os.environ.get("DNNL_MAX_CPU_ISA") or "ALL"
    allowed = any(name in ceiling.upper() for name in ("ALL", "DEFAULT", "16", "AMX", "AVX10"))
    return allowed and bool(torch.cpu._is_avx512_bf16_supported())


def mixed_precision(device: str, wanted: bool = True) -> AbstractContextManager[Any]:
    """Run networks in bfloat16 where the hardware has it, and in float32 elsewhere."""
    enabled = wanted and _has_fast_bfloat16(device)
    torch = importlib.import_module("torch")
    return torch.autocast(device.partition(":")[0], torch.bfloat16, enabled)


def channels_last(network: Any) -> None:
    """Lay out the weights of 2-D and 3-D convolutions alike as their fast kernels want them."""
    for weight in network.parameters():
        if weight.dim() > 3:
            weight.data = weight.data.movedim(1, -1).contiguous().movedim(-1, 1)
