import numpy as np
import pytest
import torch

from helpers import DEVICES, speckle, whole
from holodepth.learned.peeling import Peeled, Surfaces
from holodepth.optics import Hologram, Optics, Planes
from holodepth.training.mosaic import Mosaic
from holodepth.volume.reconstruction import Reconstruction

SIZE, COUNT = 32, 96


def lessons(channels):
    """Each with optics and planes of its own, so far off that a padded grid is twice the size."""
    for i in range(4):
        optics = Optics((600e-9, 500e-9, 450e-9)[:channels], ((3 + i) * 1e-6,) * 2)
        planes = Planes(-i * optics.depth_of_focus, (70 + i) * optics.depth_of_focus, COUNT)
        yield Hologram(speckle((channels, SIZE, SIZE), i), optics), planes


def mosaic(channels, padding, device):
    parts = zip(*(Mosaic.square(*lesson, padding) for lesson in lessons(channels)), strict=True)
    return Mosaic(*(torch.tensor(np.stack(p), device=device).unflatten(0, (2, 2)) for p in parts))


def side_by_side(volumes):
    return np.block([volumes[:2], volumes[2:]])


@DEVICES
@pytest.mark.parametrize(("channels", "padding"), [(1, False), (1, True), (3, True)])
def test_each_square_is_its_own_holograms_volume(channels, padding, device):
    expected = [whole(Reconstruction(*lesson, padding)) for lesson in lessons(channels)]
    found = mosaic(channels, padding, device).volume()
    np.testing.assert_allclose(found.cpu(), side_by_side(expected), atol=1e-4)


@DEVICES
@pytest.mark.parametrize("padding", [False, True])
def test_each_square_is_peeled_of_its_own_surfaces(padding, device):
    found = np.zeros((4, 2, 2, SIZE // 4, SIZE // 4), np.float32)
    for i, (plane, probability) in enumerate(found):
        plane[0], probability[0, 2:6, 2 : 3 + i] = 3 + 15 * i, 0.9
    expected = [
        whole(Peeled(*lesson, padding, Surfaces(*torch.tensor(surfaces))))
        for lesson, surfaces in zip(lessons(1), found, strict=True)
    ]
    squares = mosaic(1, padding, device)
    peeled = squares.volume(Surfaces(*torch.tensor(side_by_side(list(found)), device=device)))
    np.testing.assert_allclose(peeled.cpu(), side_by_side(expected), atol=1e-4)
    assert peeled[-1].square().mean() < 0.9 * squares.volume()[-1].square().mean()
