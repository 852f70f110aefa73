import pytest
import torch

from helpers import DEVICES
from holodepth.training.fit import fit

pytestmark = pytest.mark.filterwarnings("ignore:.*(fork|worker)")


def imitate(network, slope, steps, checkpoint, device):
    def draw(rng):
        return (torch.tensor(rng.normal(size=(32, 8))).float(),)

    def loss_of(x):
        return (network(x) - slope * x - 0.5).square().mean()

    fit(network, draw, loss_of, steps, checkpoint, device, rate=0.02)


@DEVICES
def test_weights_and_biases_are_both_learned(tmp_path, device):
    torch.manual_seed(0)
    imitate(network := torch.nn.Linear(8, 8), 0.3, 400, tmp_path / "fit", device)
    torch.testing.assert_close(network.weight.cpu(), 0.3 * torch.eye(8), atol=0.02, rtol=0)
    assert (network.bias - 0.5).abs().max() < 0.02


def test_a_fit_that_diverges_stops_and_saves_nothing(tmp_path):
    with pytest.raises(RuntimeError, match="non-finite"):
        imitate(torch.nn.Linear(8, 8), torch.nan, 3, tmp_path / "fit", "cpu")
    assert not (tmp_path / "fit").exists()
