import zlib

import numpy as np

from holodepth.description import DEFAULT_PLANES
from holodepth.files.holograms import write_hologram
from holodepth.files.stores import read_store
from holodepth.hologram.layers import simulate
from holodepth.jobs import Job
from holodepth.optics import Optics, Planes


def run(job: Job) -> None:
    (amplitude, depth), scene = read_store(job.inputs[0], "amplitude", "depth")
    optics, layers = Optics(**job.settings["optics"]), job.settings["layers"]
    seed = zlib.crc32(f"{job.settings['name']} {job.settings['seed']}".encode())
    colours = np.stack([amplitude] * len(optics.wavelengths))
    hologram, truth = simulate(colours, depth, optics, layers, seed)
    planes = Planes(scene["z_min"], scene["z_max"], DEFAULT_PLANES)
    write_hologram(
        job.outputs[0], hologram, planes, truth, kind="complex", layers=layers, seed=seed
    )
