import threading

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.nn.functional import conv2d, conv3d

from holodepth.learned import evidence
from holodepth.learned.dispatch import side_by_side
from holodepth.learned.layers import Residual, convolution, through
from holodepth.learned.networks import CELL_INPUTS, Refiner, Scorer
from holodepth.learned.strided import linear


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


@given(
    places=st.lists(st.integers(1, 7), min_size=1, max_size=3),
    inputs=st.sampled_from([(19,), (3, 8)]),
    outputs=st.sampled_from([32, 48]),
)
def test_a_strided_layer_adds_a_plain_product_to_its_view_alone(places, inputs, outputs):
    torch.manual_seed(0)
    weight, bias = torch.randn(outputs, *inputs), torch.randn(outputs)
    source = torch.randn(*places[::-1], *inputs).movedim(0, len(places) - 1)
    found = torch.randn(*source.shape[: len(places)], 2, outputs)
    expected = found.double()
    expected[..., 0, :] += (
        source.flatten(len(places)).double() @ weight.flatten(1).double().T + bias
    )
    linear(source, len(places), weight, bias, onto=found[..., 0, :])
    torch.testing.assert_close(found, expected.float(), atol=1e-4, rtol=0)


@pytest.mark.parametrize("cached", [1, 3, 5, 9, 99])
def test_the_networks_infer_in_slabs_what_they_train_on_whole(monkeypatch, cached):
    torch.manual_seed(0)
    scorer, refiner = Scorer(), Refiner()
    for part in (*scorer.modules(), *refiner.modules()):
        if isinstance(part, Residual):
            part.second.reset_parameters()  # zeros would hide the layers before
    features = torch.randn(80, evidence.FEATURES, 16, 32)
    images = torch.randn(8, 128, 256), torch.randn(CELL_INPUTS, 32, 64)
    embedded = scorer.embed(features).unbind()
    whole = scorer(embedded), refiner(*images)
    monkeypatch.setattr(evidence, "CACHED_VALUES", cached * 2 * embedded[0].numel())
    with torch.no_grad():
        in_slabs = scorer(scorer.embed(features).unbind()), refiner(*images)
    torch.testing.assert_close(in_slabs, whole, atol=2e-4, rtol=0)


@pytest.mark.parametrize("mode", [torch.no_grad, torch.inference_mode])
def test_work_side_by_side_keeps_the_callers_mode_and_gives_its_threads_back(monkeypatch, mode):
    monkeypatch.setenv("OMP_NUM_THREADS", "2")
    before, both = torch.get_num_threads(), threading.Barrier(2, timeout=60)

    def state(_):
        both.wait()
        return torch.get_num_threads(), torch.is_grad_enabled(), torch.is_inference_mode_enabled()

    with mode():
        found = side_by_side(state, range(2), torch.zeros(1))
    assert found == [(1, False, mode is torch.inference_mode)] * 2
    assert torch.get_num_threads() == before
