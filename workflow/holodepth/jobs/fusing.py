"""What the three fusion jobs share. Their inputs are the hologram, then some of any maps."""

from dataclasses import replace
from itertools import product

import numpy as np
from numcodecs import BitRound

from holodepth.compute.device import choose_device
from holodepth.files.holograms import StoredHologram
from holodepth.files.outputs import write_depth
from holodepth.files.stores import read_store
from holodepth.jobs import Job
from holodepth.optics import DepthMap
from holodepth.ranging.verify import doubting_missed_range

KEPT_BITS = 10  # of the mantissa. More would be noise, and 4 GB over a full run.


def _rounded(image: np.ndarray) -> np.ndarray:
    return (
        BitRound(KEPT_BITS)
        .encode(np.ascontiguousarray(image))
        .view(np.float32)
        .reshape(image.shape)
    )


class Fusing:
    def __init__(self, job: Job) -> None:
        self._job, self._stored = job, StoredHologram(job.inputs[0])
        self._on_host = self._stored.hologram()
        self.device = choose_device(job.device)
        self.hologram = self._on_host.on(self.device)
        self.planes = self._stored.planes(job.settings["planes"])
        self.padding = self._stored.padding(job.settings["padding"])

    def read_maps(self, name: str, *kinds: str) -> list[np.ndarray]:
        return read_store(self._job.inputs[1].with_stem(name), *kinds)[0]

    def maps(self, *kinds: str) -> list[np.ndarray]:
        pairs = product(self._job.settings["measures"], self._job.settings["patches"])
        return [one for pair in pairs for one in self.read_maps("{}-{}".format(*pair), *kinds)]

    def save(self, result: DepthMap) -> None:
        output, kind = self._job.outputs[0], self._stored.attributes["kind"]
        result = doubting_missed_range(result, self._on_host, twin=kind == "inline")
        confidence, image = _rounded(result.confidence), _rounded(result.all_in_focus)
        result = replace(result, confidence=confidence, all_in_focus=image)
        record = {key: value for key, value in self._job.settings.items() if key != "job"}
        record |= {
            "method": output.stem,
            "kind": kind,
            "device": self.device,
            "padding": self.padding,
        }
        write_depth(output, result, self.hologram.optics, record)
