"""The `learned` method: evidence → plane scores → two candidates a cell → depth at every pixel."""

from pathlib import Path

WEIGHTS = Path(__file__).with_name("weights.safetensors")
