"""Building blocks for scenes. z is up."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from trimesh import Trimesh, creation
from trimesh.transformations import rotation_matrix

from holodepth.scene.materials import Material

Point = Sequence[float] | np.ndarray
X_AXIS, Y_AXIS, Z_AXIS = (1, 0, 0), (0, 1, 0), (0, 0, 1)


class Solid(NamedTuple):
    vertices: np.ndarray
    faces: np.ndarray
    material: Material


def _solid(
    mesh: Trimesh, material: Material, size: Point = (1, 1, 1), at: Point = (0, 0, 0)
) -> Solid:
    return Solid(np.array(mesh.vertices) * size + at, np.array(mesh.faces), material)


_CUBE = creation.box()
_SPHERE = creation.icosphere(3)


def box(centre: Point, size: Point, material: Material) -> Solid:
    return _solid(_CUBE, material, size, centre)


def ball(centre: Point, radii: Point, material: Material, roundness: float = 2) -> Solid:
    """An ellipsoid; a `roundness` above 2 squares it off towards a box."""
    points = np.array(_SPHERE.vertices)
    points /= np.linalg.norm(points, roundness, axis=1, keepdims=True)
    return Solid(points * radii + centre, np.array(_SPHERE.faces), material)


def rod(start: Point, end: Point, radius: float, material: Material) -> Solid:
    return _solid(creation.cylinder(radius, segment=np.array([start, end]), sections=20), material)


def lathe(base: Point, profile: Sequence[tuple[float, float]], material: Material) -> Solid:
    """A profile of (radius, height), turned about the vertical through `base`."""
    return _solid(creation.revolve(np.array(profile), sections=32), material, at=base)


def prism(outline: np.ndarray, bottom: float, top: float, material: Material) -> Solid:
    """An outline (n, 2) that is all in sight of its own centre, extruded upwards."""
    count = len(outline)
    flat_points = np.vstack([outline, outline.mean(0)])
    fan = np.array([(i, (i + 1) % count, count) for i in range(count)])
    mesh = creation.extrude_triangulation(flat_points, fan, top - bottom)
    return _solid(mesh, material, at=(0, 0, bottom))


def placed(
    solids: list[Solid], at: Point = (0, 0, 0), degrees: float = 0, axis: Point = Z_AXIS
) -> list[Solid]:
    """Turned about the origin, then moved."""
    turn = rotation_matrix(np.radians(degrees), axis)[:3, :3]
    return [solid._replace(vertices=solid.vertices @ turn.T + at) for solid in solids]
