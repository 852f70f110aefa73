from pathlib import Path

import numpy as np
import torch
from safetensors.torch import load_file, save_file

from holodepth.compute.device import channels_last, choose_device
from holodepth.files.atomic import replacing
from holodepth.files.checkpoints import checkpoint_for
from holodepth.jobs import Job
from holodepth.learned.estimate import Model
from holodepth.learned.networks import Scorer
from holodepth.training.lessons import Lessons
from holodepth.training.pool import read_shards, write_shard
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


def _between(first: Path, hardened: Path) -> Scorer:
    """Halfway keeps most of what the hard round gained, and undoes its cost to ordinary scenes."""
    scorer, later = _load_scorer(first), load_file(hardened)
    scorer.load_state_dict(
        {key: (one + later[key]) / 2 for key, one in scorer.state_dict().items()}
    )
    return scorer


def _holograms(job: Job, _checkpoint: Path) -> None:
    write_shard(job.outputs[0], job.settings["shard"], job.settings["size"])


def _scorer(job: Job, checkpoint: Path) -> None:
    """From scratch or, in the hard round, from the first round's weights, the last input."""
    torch.manual_seed(0)
    hard = job.settings["hard"]
    scorer = _load_scorer(job.inputs[-1]) if hard else Scorer()
    lessons = Lessons(read_shards(job.inputs[:-1] if hard else job.inputs), hard)
    train_scorer(scorer, lessons, job.settings["steps"], checkpoint, choose_device(job.device))
    _save(scorer.state_dict(), job.outputs[0])


def _proposals(job: Job, _checkpoint: Path) -> None:
    scorer, rng = _load_scorer(job.inputs[0]), np.random.default_rng(job.settings["shard"])
    pool = read_shards(job.inputs[1:])
    lessons = Lessons(pool, hard=True)
    proposals = [propose(scorer, lessons, rng) for _ in range(len(pool) * 3 // 2)]
    stacks = (torch.stack(parts) for parts in zip(*proposals, strict=True))
    _save(dict(zip(Proposal._fields, stacks, strict=True)), job.outputs[0])


def _refiner(job: Job, checkpoint: Path) -> None:
    proposals = [
        Proposal(*parts)
        for stacks in map(load_file, job.inputs[2:])
        for parts in zip(*(stacks[name] for name in Proposal._fields), strict=True)
    ]
    refiner = train_refiner(proposals, job.settings["steps"], checkpoint, choose_device(job.device))
    _save(Model(_between(*job.inputs[:2]), refiner).half().state_dict(), job.outputs[0])


_STEPS = {"holograms": _holograms, "scorer": _scorer, "proposals": _proposals, "refiner": _refiner}


def run(job: Job) -> None:
    written = [path.stat().st_mtime_ns for path in job.inputs]
    with checkpoint_for(job.outputs[0], [job.settings, written]) as checkpoint:
        _STEPS[job.settings["step"]](job, checkpoint)
