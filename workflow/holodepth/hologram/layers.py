"""Layer-based holograms with occlusion."""

import numpy as np
import scipy.fft

from holodepth.compute.threads import thread_count
from holodepth.optics import DEFAULT_LAYERS, Hologram, Optics
from holodepth.propagation import Transfer, ifft2, padded_shape, transfer_into, workspace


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
    window = depth.shape[0], depth.shape[1]
    rows, columns = np.nonzero(np.isfinite(depth))
    order = np.argsort(-depth[rows, columns], kind="stable")
    rows, columns = rows[order], columns[order]
    behind, starts = np.unique(-depth[rows, columns], return_index=True)
    distances = -behind.astype(np.float64)

    travel = max(distances[0], 0) - min(distances[-1], 0)
    shape = padded_shape(window, optics, travel) if padding else window
    wavelength = optics.wavelengths_in_medium[channel]
    transfer = Transfer(surface, shape, wavelength, optics.pitch, window if padding else None)

    # The spectrum stays in the hologram's plane, so each layer is band-limited by its own distance.
    spectrum = np.zeros(shape, np.complex64)
    work = workspace(spectrum)
    layers = zip(distances, np.split(rows, starts[1:]), np.split(columns, starts[1:]), strict=True)
    with scipy.fft.set_workers(thread_count()):
        for distance, y, x in layers:
            _add_layer(spectrum, work, transfer.at(distance), y, x, surface[y, x], occlusion)
    return ifft2(spectrum)[: window[0], : window[1]].copy()


def _add_layer(
    spectrum: np.ndarray,
    work: np.ndarray,
    to_layer: np.ndarray,
    y: np.ndarray,
    x: np.ndarray,
    light: np.ndarray,
    occlusion: bool,
) -> None:
    """Add `light` at pixels (y, x) of one layer, in place of what arrives there from behind."""
    in_place = {"norm": "forward", "overwrite_x": True}
    # A layer touches few rows, and only those need their transforms across.
    touched, row = np.unique(y, return_inverse=True)
    if occlusion:
        work = scipy.fft.ifft(transfer_into(work, spectrum, to_layer), axis=0, **in_place)
        light = light - scipy.fft.ifft(work[touched], **in_place)[row, x]
    change = np.zeros((len(touched), work.shape[1]), np.complex64)
    change[row, x] = light
    work[...] = 0
    work[touched] = scipy.fft.fft(change, **in_place)
    work = scipy.fft.fft(work, axis=0, **in_place)
    spectrum += transfer_into(work, work, to_layer.conj())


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
