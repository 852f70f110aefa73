"""The `learned` method: evidence → plane scores → two candidates a cell → depth at every pixel."""

from pathlib import Path

WEIGHTS = Path(__file__).with_name("weights.safetensors")
SPARSE_WEIGHTS = WEIGHTS.with_stem("sparse")  # a part of them, which the five categories never use
