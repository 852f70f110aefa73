import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.nn.functional import conv2d, conv3d

from holodepth.learned import evidence
from holodepth.learned.layers import Residual, convolution, through
from holodepth.learned.networks import CELL_INPUTS, Refiner, Scorer


@given(
    shape=st.lists(st.integers(1, 13), min_size=2, max_size=3),
    channels=st.sampled_from([(32, 32), (32, 48), (80, 80)]),
    slab=st.integers(1, 8),
)
def test_winograd_in_slabs_is_a_plain_convolution(shape, channels, slab):
    torch.manual_seed(0)
    layer, x = convolution(len(shape), *channels), torch.randn(*shape, channels[0])
    plain = conv2d if len(shape) == 2 else conv3d
    with torch.no_grad():
        expected = plain(
            x.movedim(-1, 0).double(), layer.weight.double(), layer.bias.double(), 1, 1
        )
        found = torch.cat(list(through(layer, x.split(slab))))
    torch.testing.assert_close(found, expected.movedim(0, -1).float(), atol=1e-4, rtol=0)


@pytest.mark.parametrize("cached", [1, 3, 5, 9, 99])
def test_the_networks_infer_in_slabs_what_they_train_on_whole(monkeypatch, cached):
    torch.manual_seed(0)
    scorer, refiner = Scorer(), Refiner()
    for part in (*scorer.modules(), *refiner.modules()):
        if isinstance(part, Residual):
            part.second.reset_parameters()  # zeros would hide the layers before
    embedded = torch.randn(40, 8, 16, 32).unbind()
    images = torch.randn(8, 128, 256), torch.randn(CELL_INPUTS, 32, 64)
    whole = scorer(embedded), refiner(*images)
    monkeypatch.setattr(evidence, "CACHED_VALUES", cached * 2 * embedded[0].numel())
    with torch.no_grad():
        torch.testing.assert_close((scorer(embedded), refiner(*images)), whole, atol=2e-4, rtol=0)
