"""Depth, confidence and the all-in-focus image from the trained networks."""

import functools
import math
from pathlib import Path

import torch
from torch import Tensor

from holodepth.compute.arrays import pad_to_multiples, to_numpy
from holodepth.compute.device import mixed_precision
from holodepth.learned import WEIGHTS
from holodepth.learned.candidates import Candidates, describe
from holodepth.learned.closer import closer_range
from holodepth.learned.coarse import coarsened, enlarged
from holodepth.learned.dispatch import side_by_side
from holodepth.learned.evidence import BLOCK, CELL
from holodepth.learned.fill import filled
from holodepth.learned.image import planes_to_show
from holodepth.learned.looks import Looks
from holodepth.learned.model import Model, load_model
from holodepth.learned.networks import REACH, Refiner
from holodepth.learned.particles import find_particles, with_particles
from holodepth.learned.planes import facing_forward
from holodepth.learned.sources import is_sparse, with_sources
from holodepth.learned.spots import with_spots
from holodepth.learned.tiles import in_tiles, scaled
from holodepth.learned.vignettes import Vignettes
from holodepth.learned.zero_order import dark_field, is_clearer
from holodepth.optics import DepthMap, Hologram, Planes
from holodepth.volume.reconstruction import Reconstruction
from holodepth.volume.sampling import all_in_focus, amplitudes_at

TILE_CELLS, TILE_OVERLAP = 448, 16


def close_ups(volume: Reconstruction, planes: Tensor, rms: float) -> Tensor:
    """Relative amplitude around each candidate: (2 × REACH + 1, candidate, rows, columns)."""
    _, rows, columns = volume.shape
    first, *others = amplitudes_at(volume, planes[:2, :rows, :columns].cpu().numpy(), REACH)
    found = functools.reduce(torch.hypot, map(torch.as_tensor, others), torch.as_tensor(first))
    found *= volume.scale / rms / math.sqrt(len(volume.channels))
    return pad_to_multiples(found, BLOCK, BLOCK)


def refiner_pixels(amplitudes: Tensor, planes: Tensor) -> Tensor:
    """How each candidate looks, how that changes with distance, and how far off it was seen."""
    logs = (amplitudes + 0.03).log_()
    centre = logs[REACH].clone()
    logs.sub_(centre).mul_(3)[REACH] = 1.5 * centre + 0.5
    return torch.cat([logs.flatten(0, 1), planes[:2] - planes[:2].round()])


def settle(
    refiner: Refiner, candidates: Candidates, described: tuple[Tensor, Tensor], amplitudes: Tensor
) -> Tensor:
    """Plane, confidence and relative amplitude of every pixel."""
    planes, cells = described
    _, turned = describe(Candidates(*(field.flip(-2, -1) for field in candidates)))
    both_ways = torch.stack([cells, turned.flip(-2, -1)])

    def settle_tile(down: slice, across: slice) -> Tensor:
        at = ..., scaled(down, CELL), scaled(across, CELL)
        return _settle(refiner, planes[at], both_ways[..., down, across], amplitudes[at])

    return in_tiles(settle_tile, cells.shape[1:], TILE_CELLS, TILE_OVERLAP, CELL)


def _settle(refiner: Refiner, planes: Tensor, cells: Tensor, amplitudes: Tensor) -> Tensor:
    pixels = refiner_pixels(amplitudes, planes)

    def one_pass(upside_down: bool) -> Tensor:
        if upside_down:
            return refiner(pixels.flip(-2, -1), cells[1].flip(-2, -1)).flip(-2, -1)
        return refiner(pixels, cells[0])

    with mixed_precision(str(planes.device)):  # the second pass evens out the errors of the first
        first, second = side_by_side(one_pass, (False, True), pixels)
    *corrections, far, vague, right = first.lerp_(second, 0.5)
    plane = torch.where(far > 0, planes[1] + corrections[1], planes[0] + corrections[0])
    plane = torch.where(vague > 0, planes[2], plane)
    amplitude = torch.where(far > 0, amplitudes[REACH, 1], amplitudes[REACH, 0])
    return torch.stack([plane, right.sigmoid(), amplitude])


def found_in(looks: Looks, model: Model) -> tuple[Tensor, Candidates]:
    """Up to the filler: what `settle` gives, with the spots, and each cell's candidates."""
    model = looks.suited(model)
    candidates, peaks = looks.every(model)
    described, (rows, columns) = describe(candidates), looks.hologram.shape
    amplitudes = close_ups(looks.volume, described[0], looks.rms)
    settled = settle(model.refiner, candidates, described, amplitudes)[:, :rows, :columns]
    return with_spots(model.spotter, peaks, settled.contiguous()), candidates


def _clearest(
    hologram: Hologram, planes: Planes, padding: bool, model: Model
) -> tuple[Looks, Tensor, Candidates, Vignettes | None]:
    """What is found in the hologram, or else without its zero order; last, any particles."""
    looks = Looks(hologram, planes, padding)
    if closer := closer_range(looks, model.scorer):
        looks = Looks(hologram, closer, padding)
    settled, candidates = found_in(looks, model)
    if not looks.detail.zero_order:
        return looks, settled, candidates, find_particles(looks, settled)
    looks = Looks(dark_field(hologram), planes, padding)  # the first one's memory is needed
    in_the_dark, its_candidates = found_in(looks, model)
    particles = find_particles(looks, in_the_dark, lit=hologram)
    sparse = particles is not None or is_sparse(in_the_dark[1], in_the_dark[2], looks.planes.count)
    if sparse or is_clearer(in_the_dark[1], in_the_dark[2], than=settled[1]):
        return looks, in_the_dark, its_candidates, particles
    return Looks(hologram, planes, padding), settled, candidates, None


@torch.inference_mode()
def learned_depth(
    hologram: Hologram, planes: Planes, padding: bool = True, weights: Path | None = None
) -> DepthMap:
    forward, searched, sign = facing_forward(hologram, planes)
    model = load_model(weights or WEIGHTS, str(hologram.field.device))
    forward = coarsened(forward, searched, padding)
    looks, settled, candidates, particles = _clearest(forward, searched, padding, model)
    if particles is not None:
        index, confidence = with_particles(settled, particles)
    elif looks.detail.blurred:  # empty space looks like a wall, which would swallow wires
        index, confidence = to_numpy(settled[:2])
    else:
        found = filled(model.filler, settled, candidates, looks.planes.count)
        index, confidence = with_sources(looks, found, settled[2])
    unbounded = sign * looks.planes.distance(index)
    depth = unbounded.clip(planes.z_min, planes.z_max)
    confidence = confidence * (abs(unbounded - depth) < looks.planes.step)
    as_given = looks.hologram is forward  # or else a dark field, but the image keeps its zero order
    volume = looks.volume if as_given else Reconstruction(forward, looks.planes, padding)
    image = all_in_focus(volume, planes_to_show(index, confidence))
    return enlarged(DepthMap(depth, confidence, image, planes, padding), hologram.shape)
