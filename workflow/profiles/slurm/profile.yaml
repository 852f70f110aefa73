# holodepth run --profile profiles/slurm
# Edit the account and the two partitions. Nothing else needs to change.

default-resources:
  slurm_account: my-account
  slurm_partition: cpu
  disk_mb: 0 # jobs use no local disk, and the default is slow to plan

set-resources:
  # On a cluster without GPUs, make this line:   dip: &gpu { gpu: 0 }
  dip: &gpu { slurm_partition: gpu }
  learned: *gpu
  fit_scorer: *gpu
  harden_scorer: *gpu
  finish_scorer: *gpu
  fit_second_look: *gpu
  broaden_scorer: *gpu
  fit_blurred_look: *gpu
  finish_blurred_look: *gpu
  fit_refiner: *gpu
  fit_spotter: *gpu
  fit_filler: *gpu

executor: slurm
jobs: 200 # in the queue at once
cores: 8 # a grouped job asks for no more than this
local-cores: 1
retries: 2 # each doubles the memory and the time
latency-wait: 60
scheduler: greedy
