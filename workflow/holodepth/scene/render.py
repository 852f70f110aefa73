"""An image and a depth map of a scene, by orthographic ray casting."""

import numpy as np
from embreex.mesh_construction import TriangleMesh
from embreex.rtcore_scene import EmbreeScene

from holodepth.scene import cars, dices, piano, table, woods

CATEGORIES = {
    "Piano": piano.build,
    "Table": table.build,
    "Woods": woods.build,
    "Cars": cars.build,
    "Dices": dices.build,
}
FRAME_FILL = 0.92
DEPTH_FILL = 0.92
ELEVATIONS = (12, 42)  # degrees
LIGHT = np.array([-0.4, -0.6, -0.69])  # right, down, away
AMBIENT = 0.5


def _camera(category: str, view: int) -> np.ndarray:
    """Rows are the directions right, down and away."""
    rng = np.random.default_rng([list(CATEGORIES).index(category), view])
    azimuth, elevation = rng.uniform(0, 2 * np.pi), np.radians(rng.uniform(*ELEVATIONS))
    right = np.array([np.cos(azimuth), np.sin(azimuth), 0])
    away = np.cross([0, 0, 1], right) * np.cos(elevation) - [0, 0, np.sin(elevation)]
    return np.array([right, np.cross(away, right), away])


def render(
    category: str, view: int, size: int, z_min: float, z_max: float
) -> tuple[np.ndarray, np.ndarray]:
    """Amplitude (0 to 1) and depth (NaN on the black background), each size × size."""
    solids = CATEGORIES[category]()
    camera = _camera(category, view)
    triangles = np.concatenate([solid.vertices[solid.faces] for solid in solids]) @ camera.T
    owners = np.repeat(np.arange(len(solids)), [len(solid.faces) for solid in solids])

    low, high = triangles.min((0, 1)), triangles.max((0, 1))
    offsets = ((np.arange(size) + 0.5) / size - 0.5) * (high - low)[:2].max() / FRAME_FILL
    grid = np.empty((size, size, 3), np.float32)
    grid[...] = (low[0] + high[0]) / 2, (low[1] + high[1]) / 2, low[2] - 1
    grid[..., 0] += offsets
    grid[..., 1] += offsets[:, None]
    origins = grid.reshape(-1, 3)

    scene = EmbreeScene(robust=True)
    TriangleMesh(scene, triangles.astype(np.float32))
    hits = scene.run(origins, np.tile(np.array([0, 0, 1], np.float32), (len(origins), 1)), output=1)
    pixels = np.flatnonzero(hits["primID"] >= 0)
    points, normals = origins[pixels], hits["Ng"][pixels]
    points[:, 2] += hits["tfar"][pixels]
    towards_viewer = -np.sign(normals[:, 2]) / np.linalg.norm(normals, axis=1)
    shade = AMBIENT + (1 - AMBIENT) * np.clip(normals @ LIGHT * towards_viewer, 0, 1)

    owner = owners[hits["primID"][pixels]]
    order = np.argsort(owner.astype(np.uint16), kind="stable")
    groups = np.split(order, np.searchsorted(owner[order], np.arange(1, len(solids))))
    for solid, group in zip(solids, groups, strict=True):
        shade[group] *= solid.material(points[group] @ camera)

    nearest, span = points[:, 2].min(), np.ptp(points[:, 2])
    share = 0.5 + ((points[:, 2] - nearest) / span - 0.5) * DEPTH_FILL
    amplitude, depth = np.zeros(size**2, np.float32), np.full(size**2, np.nan, np.float32)
    amplitude[pixels], depth[pixels] = shade.clip(0, 1), z_min + share * (z_max - z_min)
    return amplitude.reshape(size, size), depth.reshape(size, size)
