"""What each rule hands its job: its own part of the config, and a digest of its code.

Snakemake reruns a job when this text changes.
"""

import json
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import Any

from holodepth.files.pairs import paired_files
from holodepth.learned import WEIGHTS
from holodepth.plan.config import scene_description
from holodepth.plan.fingerprints import code, content, digest, stamp
from holodepth.plan.layout import Plan
from holodepth.plan.sheet import FILES

ForJob = Callable[[Any], str]  # takes the job's wildcards
GPU_JOBS = ("dip", "learned", "training")


def job(name: str, without: tuple[str, ...] = (), /, **settings: Any) -> str:
    without += () if name in GPU_JOBS else (".gpu",)
    return json.dumps(
        {"job": name, "code": code(f".jobs.{name}", without)} | settings, sort_keys=True
    )


def _sampling(plan: Plan, wildcards: Any) -> dict[str, Any]:
    padding = plan.config["volume"]["padding"]
    if padding == "auto" and not plan.config["samples"]:
        padding = True  # as the generated scenes were simulated
    return {"planes": plan.plane_count(wildcards.hologram), "padding": padding}


def scene(plan: Plan) -> ForJob:
    planes = scene_description(plan.config).depth_range()
    assert planes is not None
    extent = {"size": plan.config["scenes"]["size"], "z_min": planes.z_min, "z_max": planes.z_max}
    return lambda wildcards: job("scene", **plan.samples[wildcards.hologram].source, **extent)


def simulate(plan: Plan) -> ForJob:
    optics = asdict(scene_description(plan.config).optics())
    chosen = {key: plan.config["scenes"][key] for key in ("layers", "seed")}
    return lambda wildcards: job("simulate", optics=optics, name=wildcards.hologram, **chosen)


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
            return job("read", (".ranging.interval",), row=row, stamps=stamps)
        return job("read", row=row, stamps=[*stamps, content(WEIGHTS)])

    return for_job


def volume(plan: Plan) -> ForJob:
    return lambda wildcards: job("volume", **_sampling(plan, wildcards))


def focus(plan: Plan) -> ForJob:
    own = plan.config["focus"]["measures_from"]
    extra = {"measures_from": own, "stamp": own and content(Path(own))}
    return lambda wildcards: job("focus", **_sampling(plan, wildcards), **extra)


def _fusing(plan: Plan, wildcards: Any) -> dict[str, Any]:
    return _sampling(plan, wildcards) | {"measures": plan.measures, "patches": plan.patches}


def median(plan: Plan) -> ForJob:
    return lambda wildcards: job("median", **_fusing(plan, wildcards))


def dip(plan: Plan) -> ForJob:
    fits = {name: {"maps": maps, "network": vars(fit)} for name, (maps, fit) in plan.fits.items()}
    return lambda wildcards: job("dip", **fits[wildcards.method], **_fusing(plan, wildcards))


def learned(plan: Plan) -> ForJob:
    own = plan.config["learned"]["weights"]
    weights = {"weights": own, "stamp": content(Path(own or WEIGHTS))}
    return lambda wildcards: job("learned", **_sampling(plan, wildcards), **weights)


def export() -> ForJob:
    return lambda _: job("export")


def summary(plan: Plan, name: str) -> ForJob:
    """For the tables and the report."""
    listing = [
        (hologram, sample.name, sample.category) for hologram, sample in plan.samples.items()
    ]
    config = plan.config | {"jobs": {"fan_out": "hologram"}}
    return lambda _: job(name, config=config, stamp=digest(repr(listing).encode()))


def _in_order(rows: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """As a job's keys are sorted, titles that have an order travel as pairs."""
    return [row | {"stores": list(row["stores"].items())} for row in rows]


def gallery(plan: Plan) -> ForJob:
    return lambda _: job("gallery", rows=_in_order(plan.gallery()))


def claim(plan: Plan) -> ForJob:
    def for_job(wildcards: Any) -> str:
        rows = _in_order(plan.claim(wildcards.claim))
        fit = Path(rows[0]["stores"][0][1])
        log = f"{plan.logs(fit.parent.name)}/{fit.stem}.log"
        varied = {} if wildcards.claim == "presets" else plan.config["claims"]["network"]
        return job("claim", claim=wildcards.claim, rows=rows, network=varied, log=log)

    return for_job


def training(step: str, **settings: Any) -> ForJob:
    return lambda wildcards: job(
        "training", step=step, shard=int(wildcards.get("shard", 0)), **settings
    )
