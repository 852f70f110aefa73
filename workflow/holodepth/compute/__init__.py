"""Where arithmetic runs: NumPy with compiled kernels on the CPU, torch on a GPU."""
