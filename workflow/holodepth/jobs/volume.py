from holodepth.files.holograms import StoredHologram
from holodepth.files.volumes import write_volume
from holodepth.jobs import Job
from holodepth.volume.reconstruction import Reconstruction


def reconstruction(job: Job) -> Reconstruction:
    stored = StoredHologram(job.inputs[0])
    planes = stored.planes(job.settings["planes"])
    return Reconstruction(stored.hologram(), planes, stored.padding(job.settings["padding"]))


def run(job: Job) -> None:
    volume = reconstruction(job)
    write_volume(job.outputs[0], volume, volume.planes)
