"""One timed case, run in a process of its own: `python -m benchmarks.cases NAME FOLDER`."""

import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from holodepth.compute.threads import thread_count
from holodepth.focus import PAPER_MEASURES, PAPER_PATCHES
from holodepth.optics import Hologram, Optics, Planes

OPTICS, PLANES = Optics((532e-9,), (6e-6, 6e-6)), Planes(49e-6, 12.3e-3, 256)
REPEAT_WITHIN = 25.0  # seconds: a shorter case runs again, up to three times, and its best counts


def _peer(name: str, folder: Path) -> Callable[[], Any]:
    from benchmarks import peers

    field = np.load(folder / "hologram.npy")
    distances, cores, split = (
        PLANES.distance(np.arange(PLANES.count)),
        thread_count(),
        "split" in name,
    )
    planes = peers.nrefocus_planes if "nrefocus" in name else peers.pyholoscope_planes
    if not (split and "nrefocus" in name):  # FFTW's threads do not survive a fork
        peers.volume(planes, field, distances[:2], 1, False)  # compiles, or plans its transform
    if "chain" in name:
        return lambda: np.save(
            folder / "peer.npy", peers.auto_switch_maps(field, distances, cores, split)
        )
    return lambda: peers.volume(planes, field, distances, cores, split)


def _ours(stage: str, options: dict[str, str], folder: Path, device: str) -> Callable[[], Any]:
    from holodepth.focus.maps import focus_maps
    from holodepth.volume.reconstruction import Reconstruction

    field = np.load(folder / f"{options.get('scene', 'hologram')}.npy")
    side = int(options.get("side", len(field)))
    planes = Planes(PLANES.z_min, PLANES.z_max, int(options.get("planes", PLANES.count)))
    if side != len(field):
        field = np.tile(field, (-(-side // len(field)),) * 2)[:side, :side].copy()
    hologram = Hologram(field[None], OPTICS).on(device)

    def volume() -> Reconstruction:  # without padding, like the peers
        return Reconstruction(hologram, planes, padding=False)

    if stage == "volume":
        return lambda: float([batch[0, 0, 0] for batch in volume()][-1])  # waits for a GPU
    if stage == "maps":
        return lambda: focus_maps(volume())
    if stage == "learned":
        from holodepth.learned.estimate import learned_depth
        from holodepth.ranging.wrapping import wraps_round

        return lambda: learned_depth(hologram, planes, not wraps_round(hologram, planes))
    from holodepth.fusion.dip import fuse
    from holodepth.fusion.settings import dip_settings

    found = focus_maps(volume())
    np.save(
        folder / "ours.npy",
        [found[measure, patch][2] for patch in PAPER_PATCHES for measure in PAPER_MEASURES],
    )
    maps = [one for kinds in found.values() for one in kinds[:2]]
    settings, fused = dip_settings(options["preset"]), folder / f"{options['preset']}.npy"
    return lambda: np.save(fused, fuse(maps, planes.count, settings, device))


def main(name: str, folder: Path, device: str) -> None:
    stage, *words = name.split()
    options = dict(word.split("=") for word in words if "=" in word)
    work = _peer(name, folder) if stage == "peer" else _ours(stage, options, folder, device)
    if device != "cpu" and "paper" not in name:
        work()  # compiles, and loads the GPU's libraries
    times: list[float] = []
    least = int(options.get("calls", 1))
    while len(times) < least or (len(times) < 3 and sum(times) < REPEAT_WITHIN):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    print(times[0], min(times))


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]), sys.argv[3])
