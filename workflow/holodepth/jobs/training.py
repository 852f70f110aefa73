from pathlib import Path

import numpy as np
import torch
from safetensors.torch import load_file, save_file

from holodepth.compute.device import channels_last, choose_device
from holodepth.files.atomic import replacing
from holodepth.files.checkpoints import checkpoint_for
from holodepth.jobs import Job
from holodepth.learned.networks import LATER_FEATURES, Model, Refiner, Scorer, Scorers
from holodepth.training.blurred import train_blurred_look
from holodepth.training.lessons import ROUNDS, Lessons
from holodepth.training.pool import TRAINING_SEED, read_shards, write_shard
from holodepth.training.refiner import Proposal, propose, train_refiner
from holodepth.training.scorer import train_scorer, widened
from holodepth.training.second_look import MIX, FirstLook, look_once, train_second_look
from holodepth.training.spotter import train_spotter

BROAD_SHARE = 0.75  # of what that round changes: the rest only costs ordinary scenes


def _save(tensors: dict[str, torch.Tensor], path: Path) -> None:
    with replacing(path) as draft:
        save_file({name: tensor.cpu().contiguous() for name, tensor in tensors.items()}, draft)


def _mean_scorer(paths: list[Path]) -> Scorer:
    """The mean keeps most of what a hard round gained, and undoes its cost to ordinary scenes."""
    scorer, rounds = Scorer(), [load_file(path) for path in paths]
    if rounds:
        scorer.load_state_dict(
            {key: sum(one[key] for one in rounds) / len(rounds) for key in rounds[0]}
        )
    channels_last(scorer)
    return scorer


def _holograms(job: Job, _checkpoint: Path) -> None:
    write_shard(job.outputs[0], job.settings["shard"], job.settings["size"])


def _scorer(job: Job, checkpoint: Path) -> None:
    """The inputs are the shards and the weights of all earlier rounds."""
    torch.manual_seed(0)
    shards = [path for path in job.inputs if path.suffix == ".npz"]
    scorer = _mean_scorer([path for path in job.inputs if path not in shards])
    lessons = Lessons.from_pool(read_shards(shards), ROUNDS[job.settings["round"]])
    train_scorer(scorer, lessons, job.settings["steps"], checkpoint, choose_device(job.device))
    _save(scorer.state_dict(), job.outputs[0])


def _scorers(*paths: Path) -> Scorers:
    scorers = Scorers(Scorer(), Scorer(LATER_FEATURES), Scorer(LATER_FEATURES))
    for scorer, path in zip(scorers.children(), paths, strict=True):
        scorer.load_state_dict(load_file(path))
    channels_last(scorers)
    return scorers


def _proposals(job: Job, _checkpoint: Path) -> None:
    *weights, shard = job.inputs
    scorers, rng = _scorers(*weights), np.random.default_rng(job.settings["shard"])
    pool = read_shards([shard])
    lessons = Lessons.from_pool(pool, ROUNDS["refiner"])
    proposals = [propose(scorers, lessons, rng) for _ in range(len(pool) * 3 // 2)]
    stacks = (torch.stack(parts) for parts in zip(*proposals, strict=True))
    _save(dict(zip(Proposal._fields, stacks, strict=True)), job.outputs[0])


def _read_proposals(paths: list[Path]) -> list[Proposal]:
    return [
        Proposal(*parts)
        for stacks in map(load_file, paths)
        for parts in zip(*(stacks[name] for name in Proposal._fields), strict=True)
    ]


def _first_looks(job: Job, _checkpoint: Path) -> None:
    weights, shard = job.inputs
    scorer, rng = _mean_scorer([weights]), np.random.default_rng(job.settings["shard"])
    pool = read_shards([shard])
    lessons = Lessons.from_pool(pool, MIX)
    looks = (look_once(scorer, lessons, rng)._asdict() for _ in pool)
    tensors = {f"{name}{i}": part for i, look in enumerate(looks) for name, part in look.items()}
    _save(tensors, job.outputs[0])


def _second_look(job: Job, checkpoint: Path) -> None:
    weights, *shards = job.inputs
    looks = [
        FirstLook(*(tensors[f"{name}{i}"] for name in FirstLook._fields))
        for tensors in map(load_file, shards)
        for i in range(len(tensors) // len(FirstLook._fields))
    ]
    scorer, device = _mean_scorer([weights]), choose_device(job.device)
    second = train_second_look(scorer, looks, job.settings["steps"], checkpoint, device)
    _save(second.state_dict(), job.outputs[0])


def _broad_scorer(job: Job, checkpoint: Path) -> None:
    scorer, lessons = _mean_scorer(job.inputs), Lessons.endless(ROUNDS["broad"])
    train_scorer(scorer, lessons, job.settings["steps"], checkpoint, choose_device(job.device))
    before, after = load_file(job.inputs[0]), scorer.cpu().state_dict()
    _save({key: before[key].lerp(after[key], BROAD_SHARE) for key in after}, job.outputs[0])


def _blurred_look(job: Job, checkpoint: Path) -> None:
    weights, *shards = job.inputs
    look, device = widened(_mean_scorer([weights])), choose_device(job.device)
    lessons = Lessons.from_pool(read_shards(shards), ROUNDS["blurred look"])
    train_blurred_look(look, lessons, job.settings["steps"], checkpoint, device)
    _save(look.state_dict(), job.outputs[0])


def _blurred_final(job: Job, checkpoint: Path) -> None:
    look, lessons = Scorer(LATER_FEATURES), Lessons.endless(ROUNDS["blurred look"])
    look.load_state_dict(load_file(job.inputs[0]))
    train_blurred_look(look, lessons, job.settings["steps"], checkpoint, choose_device(job.device))
    _save(look.state_dict(), job.outputs[0])


def _refiner(job: Job, checkpoint: Path) -> None:
    proposals, device = _read_proposals(job.inputs), choose_device(job.device)
    refiner = train_refiner(proposals, job.settings["steps"], checkpoint, device)
    _save(refiner.state_dict(), job.outputs[0])


def _spotter(job: Job, checkpoint: Path) -> None:
    """The last step, which also packs the networks into one file."""
    *looks, refiner_weights = job.inputs
    refiner, device = Refiner(), choose_device(job.device)
    refiner.load_state_dict(load_file(refiner_weights))
    channels_last(refiner.to(device))
    scorers, lessons = _scorers(*looks), Lessons.endless(ROUNDS["spotter"])
    rng = np.random.default_rng(TRAINING_SEED)
    proposals = (propose(scorers, lessons, rng) for _ in range(job.settings["lessons"]))
    spotter = train_spotter(refiner, proposals, job.settings["steps"], checkpoint, device)
    model = Model(scorers, refiner, spotter)
    _save(model.half().state_dict(), job.outputs[0])


_STEPS = {
    "holograms": _holograms,
    "scorer": _scorer,
    "first looks": _first_looks,
    "second look": _second_look,
    "broad scorer": _broad_scorer,
    "blurred look": _blurred_look,
    "blurred final": _blurred_final,
    "proposals": _proposals,
    "refiner": _refiner,
    "spotter": _spotter,
}


def run(job: Job) -> None:
    written = [path.stat().st_mtime_ns for path in job.inputs]
    with checkpoint_for(job.outputs[0], [job.settings, written]) as checkpoint:
        _STEPS[job.settings["step"]](job, checkpoint)
