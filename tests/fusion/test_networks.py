import pytest
import torch
from torch.nn.functional import conv3d, leaky_relu

from holodepth.learned.candidates import merged, two_modes
from holodepth.learned.layers import LEAK, Flat
from holodepth.learned.networks import Scorer
from holodepth.training.refiner import HALF_CONFIDENT, confidence_loss


@pytest.mark.parametrize("training", [True, False])
@pytest.mark.parametrize("size", [(3, 1, 1), (1, 3, 3)])
def test_a_flat_convolution_is_the_three_dimensional_one(size, training):
    torch.manual_seed(0)
    layer, x = Flat(16, 32, size), torch.randn(16, 6, 7, 9)
    expected = conv3d(x, layer.weight, layer.bias, padding=(0, size[1] // 2, size[2] // 2))
    with torch.set_grad_enabled(training):
        found = layer(x.movedim(0, -1).contiguous())
    winograd = {"atol": 1e-4, "rtol": 0} if size[1] == 3 and not training else {}
    torch.testing.assert_close(found, leaky_relu(expected, LEAK).movedim(0, -1), **winograd)


def test_the_scorers_last_layer_is_a_convolution_of_size_one():
    torch.manual_seed(0)
    scorer, seen = Scorer(), []
    *_, across, last = scorer.body.values()
    across.register_forward_hook(lambda _layer, _inputs, output: seen.append(output))
    scores = scorer(torch.randn(8, 8, 16, 32).unbind())
    by_pair = last(torch.cat(seen).movedim(-1, 0)).movedim(0, 1)
    torch.testing.assert_close(scores, by_pair.reshape(16, 4, 8, 16))


def test_two_peaks_and_the_median_are_found_within_the_core():
    torch.manual_seed(0)
    first, second = torch.randint(8, 16, (5, 7)), torch.randint(24, 32, (5, 7))
    planes = torch.arange(48)[:, None, None]
    scores = 20.0 * (planes == first) + 15 * (planes == second) + 30 * (planes == 45)
    found = two_modes(scores, slice(4, 40), first_plane=100)
    torch.testing.assert_close(found.plane, 100.0 + torch.stack([first, second]), atol=1e-3, rtol=0)
    assert (found.overall[0] - 100 - first).abs().max() < 0.6


def test_a_slope_up_to_a_peak_beyond_the_core_holds_no_more_than_the_core_does():
    planes = torch.arange(48.0)[:, None, None]
    found = two_modes(9 - 3 * (planes - 5).abs(), slice(8, 40), 0)
    assert found.log_mass.max() <= found.total


def test_two_looks_each_give_a_candidate_and_the_sharper_one_the_median():
    planes = torch.arange(48.0)[:, None, None]
    sharp, vague = (
        two_modes(4 - ((planes - middle) / width) ** 2, slice(0, 48), 0)
        for middle, width in ((30, 1), (12, 5))
    )
    for both in (merged(sharp, vague), merged(vague, sharp)):
        assert both.plane.flatten().tolist() == pytest.approx([12, 30], abs=0.01)
        assert both.overall[0].item() == pytest.approx(30, abs=2)
        assert both.total.exp() == pytest.approx((sharp.total.exp() + vague.total.exp()) / 2)


@pytest.mark.parametrize(
    ("errors", "empty"), [([2.0] * 10, 0), ([0.0] * 9 + [20.0], 0), ([1.0] * 3, 7)]
)
def test_confidence_learns_the_chance_of_a_surface_and_its_expected_error(errors, empty):
    error = torch.tensor(errors + [1e3] * empty)
    log_odds = torch.linspace(-5, 5, 2001)[:, None]
    best = log_odds[confidence_loss(log_odds, error, error < 1e3).mean(1).argmin()].sigmoid()
    chance, mean = len(errors) / len(error), sum(errors) / len(errors)
    assert best.item() == pytest.approx(chance / (1 + chance * mean / HALF_CONFIDENT), abs=2e-3)
