"""holodepth beside its peers, on the same cores in the same run."""

import math
import os
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks.cases import OPTICS, PLANES
from holodepth.compute.device import choose_device

HOLODEPTH = [sys.executable, "-m", "holodepth"]
GEOMETRY = ["--wavelength=532nm", "--pitch=6um", "--z-min=49um", "--z-max=12.3mm"]
TURNS = 3
WITHOUT_BFLOAT16 = {"ONEDNN_MAX_CPU_ISA": "AVX512_CORE"}


class Cost(NamedTuple):
    seconds: float
    gibibytes: float  # of the largest process
    first_call: float = math.nan  # seconds, with kernels to load and memory to map


def _run(
    command: list[str], folder: Path | None = None, env: dict[str, str] | None = None
) -> tuple[Cost, str]:
    start = time.perf_counter()
    with subprocess.Popen(
        command,
        cwd=folder,
        env=os.environ | (env or {}),
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    ) as process:
        printed = process.stdout.read() if process.stdout else ""
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(printed)
    return Cost(time.perf_counter() - start, usage.ru_maxrss / 2**20), printed


def _case(name: str, folder: Path, device: str = "cpu", env: dict[str, str] | None = None) -> Cost:
    cost, printed = _run(
        [sys.executable, "-m", "benchmarks.cases", name, str(folder), device], env=env
    )
    first, best = map(float, printed.split()[-2:])
    return cost._replace(seconds=best, first_call=first)


def _row(label: str, cost: Cost, *ratios: float) -> None:
    cells = [
        label,
        f"{cost.seconds:.{3 if cost.seconds < 0.2 else 2}f}",
        f"{cost.gibibytes:.2f}",
        *(f"{ratio:.1f}×" for ratio in ratios),
    ]
    print(f"| {' | '.join(cells)} |", flush=True)


def _header(*ratios: str) -> None:
    print(
        f"\n| | seconds | peak GiB | {' | '.join(ratios)} |\n| --- |{' ---: |' * (2 + len(ratios))}"
    )


def _wires(count: int, side: int) -> np.ndarray:
    """The depth of straight ones, a pixel wide."""
    from skimage import draw

    rng, depth = np.random.default_rng(1), np.full((side, side), np.nan)
    for _ in range(count):
        y, x = draw.line(*rng.integers(side, size=4))
        first, last = rng.uniform(5, 250, 2)
        depth[y, x] = PLANES.distance(np.linspace(first, last, len(y)))
    return depth


def _discs(count: int, side: int) -> np.ndarray:
    """The depth of small ones."""
    from skimage import draw

    rng, depth = np.random.default_rng(1), np.full((side, side), np.nan)
    for middle in rng.uniform(0, side, (count, 2)):
        pixels = draw.disk(middle, rng.uniform(1.2, 3), shape=depth.shape)
        depth[pixels] = PLANES.distance(rng.uniform(5, 250))
    return depth


def prepare(folder: Path) -> None:
    """In a process of its own: a child's peak memory is never less than its parent's."""
    from holodepth.hologram.layers import simulate
    from holodepth.scene.render import render

    amplitude, depth = render("Table", 99, 1024, PLANES.z_min, PLANES.z_max)
    hologram, truth = simulate(amplitude[None], depth, OPTICS)
    field = hologram.field[0]
    np.save(folder / "truth.npy", PLANES.index(truth))
    np.save(folder / "hologram.npy", field)
    np.save(folder / "small.npy", field[384:640, 384:640])
    for name, depth in ("wires", _wires(25, 1024)), ("particles", _discs(300, 1024)):
        sparse, _ = simulate(np.isfinite(depth)[None].astype(np.float32), depth, OPTICS, 96)
        np.save(folder / f"{name}.npy", sparse.field[0])


def against_peers(folder: Path) -> None:
    def both_ways(name: str) -> list[float]:
        costs = [_case(f"peer {name} {way}", folder) for way in ("threads", "split")]
        for way, cost in zip(
            ("its own threads", "planes split over processes"), costs, strict=True
        ):
            _row(f"{name}, {way}", cost)
        return [cost.seconds for cost in costs]

    def compared(label: str, cost: Cost, peers: list[float]) -> None:
        _row(f"**{label}**", cost, *(seconds / cost.seconds for seconds in peers))

    _header("against threads", "against processes")
    volumes = np.min([both_ways("PyHoloscope volume"), both_ways("nrefocus volume")], 0).tolist()
    compared("volume", _case("volume", folder), volumes)
    chain = both_ways("peer chain")
    compared("48 maps and auto-switch", _case("maps", folder), chain)
    compared("`dip` fast, from the maps", _case("dip preset=fast", folder), chain)
    compared("`learned`", _case("learned", folder), chain)
    compared("`learned`, on 25 wires", _case("learned scene=wires", folder), chain)
    compared("`learned`, on 300 particles", _case("learned scene=particles", folder), chain)
    compared("`learned`, without bfloat16", _case("learned", folder, env=WITHOUT_BFLOAT16), chain)
    for method in ("median", "learned"):
        command = [
            *HOLODEPTH,
            "depth",
            "hologram.npy",
            *GEOMETRY,
            "--method",
            method,
            "--device=cpu",
            "-o",
            "out.npz",
        ]
        compared(
            f"`holodepth depth --method {method}`",
            min(_run(command, folder)[0] for _ in range(2)),
            chain,
        )
    views = 2 * len(os.sched_getaffinity(0))
    (folder / "config.yaml").write_text(
        f"scenes: {{categories: [Table], views: {views}}}\njobs: {{device: cpu}}"
    )
    cost, _ = _run([*HOLODEPTH, "run", "records"], folder)
    compared("the workflow, per hologram", cost._replace(seconds=cost.seconds / views), chain)
    same = np.mean(np.load(folder / "peer.npy") == np.load(folder / "ours.npy"))
    print(f"\nThe peer chain's auto-switch maps equal ours at {same:.1%} of pixels.")


def in_turns(folder: Path) -> None:
    """Beside the chain over processes, as a shared machine's speed drifts within minutes."""
    _header("against the chain before and after")
    before = _case("peer peer chain split", folder)
    for turn in range(1, TURNS + 1):
        ours, after = _case("learned", folder), _case("peer peer chain split", folder)
        chain = (before.seconds + after.seconds) / 2
        _row(f"`learned`, turn {turn}", ours, chain / ours.seconds)
        before = after


def scaling(folder: Path) -> None:
    _header("against 1024² × 256", "the same, of first calls")
    for stage in ("maps", "learned"):
        usual = _case(f"{stage} calls=2", folder)
        for sizes in ("side=1024", "side=256", "planes=2560", "side=3240", "side=4096"):
            cost = usual if sizes == "side=1024" else _case(f"{stage} {sizes} calls=2", folder)
            ratios = cost.seconds / usual.seconds, cost.first_call / usual.first_call
            _row(f"{stage}, {sizes}", cost, *ratios)
    for method in ("median", "learned"):
        command = [
            *HOLODEPTH,
            "depth",
            "small.npy",
            *GEOMETRY,
            "--method",
            method,
            "--device=cpu",
            "-o",
            "out.npz",
        ]
        _row(
            f"`holodepth depth --method {method}`, side=256",
            min(_run(command, folder)[0] for _ in range(2)),
        )


def gpu(folder: Path) -> None:
    if choose_device() == "cpu":
        print("\nThere is no GPU to measure.")
        return
    _header("")
    for name in ("volume", "maps", "dip preset=fast", "learned", "dip preset=paper"):
        _row(f"{name}, on the GPU", _case(name, folder, "cuda"))
    for preset in ("fast", "paper"):
        error = np.nanmean(abs(np.load(folder / f"{preset}.npy") - np.load(folder / "truth.npy")))
        print(f"\nPreset {preset} is off by {error:.2f} planes.")
