"""Measurements behind docs/. `python -m benchmarks --help` lists them."""
