# The paper's full setting: 500 holograms of 1024², 256 planes, 4 measures at 6 patch sizes.
# Lengths carry a unit: m, cm, mm, um, nm or pm. A key left out of your config keeps this value.

# Your own holograms, in place of the generated scenes: a CSV or TSV file. Its rows, or the
# files that they name, then give the optics and the depth range; `scenes` and `optics` are unused.
samples: null

scenes:
  categories: [Piano, Table, Woods, Cars, Dices]
  views: 100 # of each category, at most 100
  size: 1024 # pixels a side
  z_min: 49um # the depth range that the scenes fill and the planes cover
  z_max: 12.3mm
  layers: 251
  seed: 0 # of the random phase

optics:
  wavelength: 532nm
  pitch: 6um
  medium_index: 1

volume:
  planes: 256
  padding: auto # or true, or false: the paper's equation, in which light wraps round the edges
  keep: false # true keeps every volume in Zarr, 1 GiB each
  budget_gb: 4.5 # volumes that are not kept never take more disk than this at once

focus:
  measures: [LAPV, WAVV, WAVR, GLVN]
  patches: [5, 9, 13, 17, 21, 33]
  measures_from: null # a Python file that adds measures of your own

# Any of median, learned, and the names under `dip`. The auto-switch maps are always made.
methods: [median, dip, learned]

# Named runs of the self-supervised network: a preset, and any changes to it.
dip:
  dip: { preset: fast }
  dip-paper:
    preset: paper # 20,000 steps of the full network: for a GPU
    # maps: extremes      # or auto-switch, or a list such as [WAVR-33/auto_switch]
    # loss: absolute      # or squared
    # regulariser: sobel  # or total-variation, or none
    # regulariser_weight: 0.125
    # steps: 20000
    # rate: 0.1           # Adam's, multiplied by `decay` after each `decay_every` steps
    # decay: 0.8
    # decay_every: 100
    # maps_per_step: 1
    # levels: 5           # of the hourglass
    # channels: 128
    # noise_channels: 32
    # reduction: 1        # fit on a grid this many times coarser
    # leeway: null        # hold each pixel within this many ranks of the maps' median
    # seed: 0

learned:
  weights: null # a file from the `train` target, in place of the weights that ship

# Only for the `claims` targets.
claims:
  views: 1 # the first so many holograms of each category
  network: { preset: paper } # what the ablations vary; it takes the keys of a `dip` entry

# Only for the `train` target. These values made the weights that ship.
training:
  shard_size: 250 # holograms of 256²
  scorer_shards: 28
  scorer_steps: 11000
  hard_steps: 7000 # a second round, with more sparse, band-limited and far scenes
  final_steps: 6000 # a third, between the two
  second_look_shards: 16 # of the scorer's
  second_look_steps: 4500
  broad_steps: 700 # a last round for the scorer, with lattices, even cards and rough surfaces
  blurred_look_shards: 8 # of the scorer's; it also simulates scenes as it goes
  blurred_look_steps: 3200
  blurred_final_steps: 4900 # its second round, on new scenes alone
  refiner_shards: 6
  refiner_steps: 7000
  spotter_lessons: 2500 # on new scenes, half of them sparse
  spotter_steps: 14000
  filler_lessons: 6200 # on new scenes, most of them with few shapes and deep shadows
  filler_steps: 7000
  sparse_scorer_steps: 3600 # a copy of the scorer learns blurred points and wires
  sparse_lessons: 2000 # from it, for a copy of the refiner and a new spotter
  sparse_refiner_steps: 2500

output:
  results: results # tables, pictures and fused depth maps
  work: work # scenes, holograms, volumes, the maps of each measure and patch, and logs
  formats: [] # besides OME-Zarr, any of npz, tif, ply, png
  table_patch: 13 # for the auto-switch rows of Table 1

# None of these changes a result.
jobs:
  fan_out: hologram # a focus job for each hologram, each `measure` of it, or each `patch` of those
  threads: 1 # a job; one makes the most of the cores while there are many holograms
  device: auto # cpu keeps the fusion rules off GPUs
