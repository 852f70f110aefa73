"""What each rule hands its job: its own part of the config, and a digest of its code.

Snakemake reruns a job when this text changes.
"""

import json
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import Any

from holodepth.files.pairs import paired_files
from holodepth.fusion.settings import dip_settings
from holodepth.learned import WEIGHTS
from holodepth.plan.config import scene_description
from holodepth.plan.fingerprints import code, content, digest, stamp
from holodepth.plan.layout import Plan
from holodepth.plan.sheet import FILES

ForJob = Callable[[Any], str]  # takes the job's wildcards


def _job(name: str, without: tuple[str, ...] = (), /, **settings: Any) -> str:
    return json.dumps(
        {"job": name, "code": code(f".jobs.{name}", without)} | settings, sort_keys=True
    )


def _sampling(plan: Plan, wildcards: Any) -> dict[str, Any]:
    return {
        "planes": plan.plane_count(wildcards.hologram),
        "padding": plan.config["volume"]["padding"],
    }


def scene(plan: Plan) -> ForJob:
    planes = scene_description(plan.config).depth_range()
    assert planes is not None
    extent = {"size": plan.config["scenes"]["size"], "z_min": planes.z_min, "z_max": planes.z_max}
    return lambda wildcards: _job("scene", **plan.samples[wildcards.hologram].source, **extent)


def simulate(plan: Plan) -> ForJob:
    optics = asdict(scene_description(plan.config).optics())
    chosen = {key: plan.config["scenes"][key] for key in ("layers", "seed")}
    return lambda wildcards: _job("simulate", optics=optics, name=wildcards.hologram, **chosen)


def read(plan: Plan) -> ForJob:
    def for_job(wildcards: Any) -> str:
        row = {
            key: value
            for key, value in plan.samples[wildcards.hologram].source.items()
            if key != "planes"
        }
        named = [Path(row[column]) for column in FILES if column in row]
        stamps = [stamp(file) for path in named for file in paired_files(path).values() or [path]]
        if "z_min" in row:
            return _job("read", (".ranging.interval",), row=row, stamps=stamps)
        return _job("read", row=row, stamps=[*stamps, content(WEIGHTS)])

    return for_job


def volume(plan: Plan) -> ForJob:
    return lambda wildcards: _job("volume", **_sampling(plan, wildcards))


def focus(plan: Plan) -> ForJob:
    own = plan.config["focus"]["measures_from"]
    extra = {"measures_from": own, "stamp": own and content(Path(own))}
    return lambda wildcards: _job("focus", **_sampling(plan, wildcards), **extra)


def median(plan: Plan) -> ForJob:
    return lambda wildcards: _job("median", **_sampling(plan, wildcards))


def dip(plan: Plan) -> ForJob:
    def for_job(wildcards: Any) -> str:
        changes = dict(plan.config["dip"][wildcards.method])
        maps = changes.pop("maps", "extremes")
        network = asdict(dip_settings(**changes))
        return _job("dip", maps=maps, network=network, **_sampling(plan, wildcards))

    return for_job


def learned(plan: Plan) -> ForJob:
    own = plan.config["learned"]["weights"]
    weights = {"weights": own, "stamp": content(Path(own or WEIGHTS))}
    return lambda wildcards: _job("learned", **_sampling(plan, wildcards), **weights)


def export() -> ForJob:
    return lambda _: _job("export")


def metrics(plan: Plan) -> ForJob:
    return lambda wildcards: _job("metrics", planes=plan.plane_count(wildcards.hologram))


def tables(plan: Plan) -> ForJob:
    listing = [
        (hologram, sample.name, sample.category) for hologram, sample in plan.samples.items()
    ]
    config = plan.config | {"jobs": {"fan_out": "hologram"}}
    return lambda _: _job("tables", config=config, stamp=digest(repr(listing).encode()))


def gallery(plan: Plan) -> ForJob:
    rows = [
        {
            "name": plan.samples[hologram].name,
            "hologram": plan.hologram(hologram),
            "planes": plan.plane_count(hologram),
            "depths": list(plan.pictured(hologram).items()),
        }
        for hologram in plan.shown()
    ]
    return lambda _: _job("gallery", rows=rows)


def training(step: str, **settings: Any) -> ForJob:
    return lambda wildcards: _job(
        "training", step=step, shard=int(wildcards.get("shard", 0)), **settings
    )
