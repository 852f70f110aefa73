from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import load_file, save_file
from torch import Tensor

from holodepth.compute.device import channels_last, choose_device
from holodepth.files.atomic import replacing
from holodepth.files.checkpoints import checkpoint_for
from holodepth.jobs import Job
from holodepth.learned.model import Model
from holodepth.learned.networks import LATER_FEATURES, Refiner, Scorer
from holodepth.training.blurred import train_blurred_look
from holodepth.training.filler import drafted, train_filler
from holodepth.training.lessons import ROUNDS, Lessons
from holodepth.training.pool import TRAINING_SEED, read_shards, write_shard
from holodepth.training.refiner import Proposal, propose, train_refiner
from holodepth.training.scorer import train_scorer, widened
from holodepth.training.second_look import FirstLook, look_once, train_second_look
from holodepth.training.spotter import train_spotter


def _save(tensors: dict[str, Tensor], path: Path) -> None:
    with replacing(path) as draft:
        save_file({name: tensor.cpu().contiguous() for name, tensor in tensors.items()}, draft)


def _read_rows(paths: Sequence[Path]) -> Iterator[tuple[Tensor, ...]]:
    """What `_prepare` wrote."""
    for tensors in map(load_file, paths):
        width = sum(key.startswith("0.") for key in tensors)
        for i in range(len(tensors) // width):
            yield tuple(tensors[f"{i}.{j}"] for j in range(width))


def _weights(job: Job) -> list[Path]:
    return [path for path in job.inputs if path.suffix == ".safetensors"]


def _lessons(job: Job) -> Lessons:
    """From the shards among the inputs, or else made as they are needed."""
    mix, shards = ROUNDS[job.settings["round"]], [one for one in job.inputs if one.suffix == ".npz"]
    return Lessons.from_pool(read_shards(shards), mix) if shards else Lessons.endless(mix)


def _mean_scorer(paths: Sequence[Path]) -> Scorer:
    """The mean keeps most of what a hard round gained, and undoes its cost to ordinary scenes."""
    scorer, rounds = Scorer(), [load_file(path) for path in paths]
    if rounds:
        scorer.load_state_dict(
            {key: sum(one[key] for one in rounds) / len(rounds) for key in rounds[0]}
        )
    channels_last(scorer)
    return scorer


def _model(paths: Sequence[Path], round_name: str = "") -> Model:
    """The networks that have no file yet stay untrained. The sparse ones have no later looks."""
    model = Model(second_look=round_name != "sparse", blurred_look=round_name != "sparse")
    for path, network in zip(paths, model.children(), strict=False):
        network.load_state_dict(load_file(path))
    channels_last(model)
    return model


def _refiner_in(job: Job) -> Refiner:
    """That among the inputs, or else a new one."""
    refiner = Refiner()
    for path in _weights(job):
        refiner.load_state_dict(load_file(path))
    channels_last(refiner)
    return refiner


def _proposals(job: Job) -> Iterator[Proposal]:
    return map(Proposal._make, _read_rows(job.inputs[len(_weights(job)) :]))


def _holograms(job: Job, _checkpoint: Path) -> None:
    write_shard(job.outputs[0], job.settings["shard"], job.settings["size"])


def _prepare(job: Job, _checkpoint: Path) -> None:
    """What the networks so far make of a shard of lessons, for the next one to learn from."""
    name = job.settings["round"]
    model, lessons = _model(_weights(job), name), _lessons(job)
    rng = np.random.default_rng([TRAINING_SEED, job.settings["shard"], *name.encode()])
    make = {"second look": look_once, "filler": drafted}.get(name, propose)
    rows = (make(model, lessons, rng) for _ in range(job.settings["size"]))
    tensors = {f"{i}.{j}": part for i, row in enumerate(rows) for j, part in enumerate(row)}
    _save(tensors, job.outputs[0])


def _scorer(job: Job, checkpoint: Path) -> None:
    torch.manual_seed(0)
    scorer, lessons = _mean_scorer(_weights(job)), _lessons(job)
    before = {key: one.clone() for key, one in scorer.state_dict().items()}
    train_scorer(scorer, lessons, job.settings["steps"], checkpoint, choose_device(job.device))
    after = scorer.cpu().state_dict()
    _save({key: before[key].lerp(after[key], lessons.mix.kept) for key in after}, job.outputs[0])


def _second_look(job: Job, checkpoint: Path) -> None:
    scorer, looks = _mean_scorer(job.inputs[:1]), map(FirstLook._make, _read_rows(job.inputs[1:]))
    steps, device = job.settings["steps"], choose_device(job.device)
    second = train_second_look(scorer, list(looks), steps, checkpoint, device)
    _save(second.state_dict(), job.outputs[0])


def _blurred_look(job: Job, checkpoint: Path) -> None:
    look, device = widened(_mean_scorer(_weights(job))), choose_device(job.device)
    train_blurred_look(look, _lessons(job), job.settings["steps"], checkpoint, device)
    _save(look.state_dict(), job.outputs[0])


def _blurred_final(job: Job, checkpoint: Path) -> None:
    look, device = Scorer(LATER_FEATURES), choose_device(job.device)
    look.load_state_dict(load_file(job.inputs[0]))
    train_blurred_look(look, _lessons(job), job.settings["steps"], checkpoint, device)
    _save(look.state_dict(), job.outputs[0])


def _refiner(job: Job, checkpoint: Path) -> None:
    torch.manual_seed(0)
    refiner, mix = _refiner_in(job), ROUNDS[job.settings["round"]]
    steps, device = job.settings["steps"], choose_device(job.device)
    train_refiner(refiner, list(_proposals(job)), mix, steps, checkpoint, device)
    _save(refiner.state_dict(), job.outputs[0])


def _spotter(job: Job, checkpoint: Path) -> None:
    steps, device = job.settings["steps"], choose_device(job.device)
    spotter = train_spotter(_refiner_in(job).to(device), _proposals(job), steps, checkpoint, device)
    _save(spotter.state_dict(), job.outputs[0])


def _filler(job: Job, checkpoint: Path) -> None:
    steps, device = job.settings["steps"], choose_device(job.device)
    filler = train_filler(list(_read_rows(job.inputs)), steps, checkpoint, device)
    _save(filler.state_dict(), job.outputs[0])


def _pack(job: Job, _checkpoint: Path) -> None:
    """Every network into one file. The sparse scorer, refiner and spotter come last."""
    model, sparse = _model(job.inputs[:-3]), _model(job.inputs[-3:], "sparse")
    model.sparse, sparse.filler = sparse, model.filler
    _save(model.half().stored(), job.outputs[0])


_STEPS = {
    "holograms": _holograms,
    "prepare": _prepare,
    "scorer": _scorer,
    "second look": _second_look,
    "blurred look": _blurred_look,
    "blurred final": _blurred_final,
    "refiner": _refiner,
    "spotter": _spotter,
    "filler": _filler,
    "pack": _pack,
}


def run(job: Job) -> None:
    written = [path.stat().st_mtime_ns for path in job.inputs]
    with checkpoint_for(job.outputs[0], [job.settings, written]) as checkpoint:
        _STEPS[job.settings["step"]](job, checkpoint)
