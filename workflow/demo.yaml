# One view of each category, at half the paper's size and depth.
scenes:
  views: 1
  size: 512
  z_max: 6.15mm
  layers: 127
volume:
  planes: 128
output:
  results: demo/results
  work: demo/work
