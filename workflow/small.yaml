# One hologram, small enough for the paper's own network on a CPU.
scenes:
  categories: [Table]
  views: 1
  size: 64
  z_max: 1.6mm
  layers: 31
volume:
  planes: 32
output:
  results: results/small
  work: work/small
