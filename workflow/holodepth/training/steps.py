"""The steps of the workflow's `train` target, from files to files."""

from pathlib import Path

import numpy as np
import torch
from safetensors.torch import load_file, save_file

from holodepth.compute.device import channels_last, choose_device
from holodepth.files.atomic import replacing
from holodepth.learned.estimate import Model
from holodepth.learned.networks import Scorer
from holodepth.training.pool import read_shards
from holodepth.training.refiner import Proposal, propose, train_refiner
from holodepth.training.scorer import train_scorer


def _save(tensors: dict[str, torch.Tensor], path: Path) -> None:
    with replacing(path) as draft:
        save_file({name: tensor.cpu().contiguous() for name, tensor in tensors.items()}, draft)


def _load_scorer(path: Path) -> Scorer:
    scorer = Scorer()
    scorer.load_state_dict(load_file(path))
    channels_last(scorer)
    return scorer


def fit_scorer(shards: list[Path], output: Path, steps: int, device: str) -> None:
    checkpoint = output.with_suffix(".checkpoint")
    _save(train_scorer(read_shards(shards), steps, checkpoint, choose_device(device)).state_dict(), output)
    checkpoint.unlink()


def write_proposals(scorer: Path, shard: Path, output: Path, seed: int) -> None:
    network, rng = _load_scorer(scorer), np.random.default_rng(seed)
    proposals = [propose(network, example, rng) for example in read_shards([shard])]
    stacks = (torch.stack(parts) for parts in zip(*proposals, strict=True))
    _save(dict(zip(Proposal._fields, stacks, strict=True)), output)


def fit_refiner(scorer: Path, proposals: list[Path], output: Path, steps: int, device: str) -> None:
    examples = [
        Proposal(*parts)
        for stacks in map(load_file, proposals)
        for parts in zip(*(stacks[name] for name in Proposal._fields), strict=True)
    ]
    checkpoint = output.with_suffix(".checkpoint")
    refiner = train_refiner(examples, steps, checkpoint, choose_device(device))
    _save(Model(_load_scorer(scorer), refiner).half().state_dict(), output)
    checkpoint.unlink()
