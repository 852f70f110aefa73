# The paper's fit, cut down until a CPU can test its claims on full-size holograms.
claims:
  network: { preset: paper, channels: 32, reduction: 8, steps: 1000 }
