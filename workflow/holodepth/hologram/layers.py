"""Layer-based holograms with occlusion."""

import numpy as np

from holodepth.optics import DEFAULT_LAYERS, Hologram, Optics
from holodepth.propagation import Pixels, Propagator


def cut_into_layers(depth: np.ndarray, layers: int) -> np.ndarray:
    """Move each pixel to the nearest of `layers` distances that span the scene's own depth."""
    near, far = float(np.nanmin(depth)), float(np.nanmax(depth))
    spacing = (far - near) / max(layers - 1, 1) or 1.0
    return (near + np.round((depth - near) / spacing) * spacing).astype(np.float32)


def layered_field(
    surface: np.ndarray,
    depth: np.ndarray,
    optics: Optics,
    channel: int = 0,
    *,
    occlusion: bool = True,
    padding: bool = True,
) -> np.ndarray:
    """The field at z = 0 that refocuses to the complex `surface` at `depth` (NaN where empty).

    `depth` takes few distinct values, the layers. The highest z is the back of the scene.
    """
    rows, columns = np.nonzero(np.isfinite(depth))
    order = np.argsort(-depth[rows, columns], kind="stable")
    rows, columns = rows[order], columns[order]
    behind, starts = np.unique(-depth[rows, columns], return_index=True)
    distances = -behind.astype(np.float64)

    travel = max(distances[0], 0) - min(distances[-1], 0)
    hologram = Propagator(np.zeros(depth.shape, np.complex64), optics, channel, travel, padding)

    # The spectrum stays in the hologram's plane, so each layer is band-limited by its own distance.
    layers = zip(distances, np.split(rows, starts[1:]), np.split(columns, starts[1:]), strict=True)
    for distance, y, x in layers:
        pixels = Pixels.at(y, x)
        hidden = hologram.light_at(distance, pixels) if occlusion else 0
        hologram.add(distance, pixels, surface[y, x] - hidden)
    return hologram.field_at(0.0).copy()


def simulate(
    amplitude: np.ndarray,
    depth: np.ndarray,
    optics: Optics,
    layers: int = DEFAULT_LAYERS,
    seed: int = 0,
) -> tuple[Hologram, np.ndarray]:
    """A random-phase hologram of `amplitude` (channels, rows, columns), and its true depth."""
    depth = cut_into_layers(depth, layers)
    phase = np.random.default_rng(seed).random(amplitude.shape, np.float32) * (2 * np.pi)
    surfaces = (amplitude * (np.cos(phase) + 1j * np.sin(phase))).astype(np.complex64)
    # A scene behind the hologram is the mirror image of one in front: the nearer part still hides.
    mirrored = np.nanmax(depth) <= 0
    ahead = -depth if mirrored else depth
    field = np.stack([layered_field(one, ahead, optics, i) for i, one in enumerate(surfaces)])
    return Hologram(field.conj() if mirrored else field, optics), depth
