import pytest
import torch

from helpers import DEVICES
from holodepth.training.fit import Task, fit

pytestmark = pytest.mark.filterwarnings("ignore:.*(fork|worker|capturable)")


def imitating(network, slope):
    def draw(rng):
        return (torch.tensor(rng.normal(size=(rng.choice([32, 48]), 8))).float(),)

    return Task(draw, lambda x: (network(x) - slope * x - 0.5).square().mean())


@DEVICES
def test_each_network_learns_its_own_task_from_batches_of_several_shapes(tmp_path, device):
    torch.manual_seed(0)
    networks, slopes = [torch.nn.Linear(8, 8) for _ in range(2)], (0.3, -0.6)
    fit(networks, list(map(imitating, networks, slopes)), 400, tmp_path / "fit", device, rate=0.02)
    for network, slope in zip(networks, slopes, strict=True):
        torch.testing.assert_close(network.weight.cpu(), slope * torch.eye(8), atol=0.02, rtol=0)
        assert (network.bias - 0.5).abs().max() < 0.02


def test_a_fit_that_diverges_stops_and_saves_nothing(tmp_path):
    network = torch.nn.Linear(8, 8)
    with pytest.raises(FloatingPointError, match="diverged"):
        fit([network], [imitating(network, torch.nan)], 3, tmp_path / "fit", "cpu")
    assert not (tmp_path / "fit").exists()
