"""All the networks together, and their stored weights."""

import functools
from pathlib import Path

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn.functional import pad

from holodepth.compute.device import channels_last
from holodepth.errors import InputError
from holodepth.learned import SPARSE_WEIGHTS, WEIGHTS
from holodepth.learned.networks import LATER_FEATURES, SPOT_INPUTS, Filler, Refiner, Scorer, Spotter

SPARSE = "sparse."


class Model(nn.Module):
    """In the order that they work in, then the `sparse` ones for blurred points and wires.

    Weights of earlier versions lack those, and may lack the later looks.
    """

    def __init__(self, second_look: bool, blurred_look: bool, sparse: bool = False) -> None:
        super().__init__()
        self.scorer = Scorer()
        self.second_look = Scorer(LATER_FEATURES) if second_look else None
        self.blurred_look = Scorer(LATER_FEATURES) if blurred_look else None
        self.refiner, self.spotter, self.filler = Refiner(), Spotter(), Filler()
        self.sparse = Model(second_look=False, blurred_look=False) if sparse else None

    def stored(self) -> dict[str, Tensor]:
        """Less the `sparse` weights that equal their namesakes among the others."""
        weights = self.state_dict()
        return {
            key: one
            for key, one in weights.items()
            if not (key.startswith(SPARSE) and one.equal(weights[key.removeprefix(SPARSE)]))
        }


@functools.lru_cache(maxsize=2)
def _load(weights: Path, _modified: int, device: str) -> Model:
    try:
        stored = load_file(weights) | (load_file(SPARSE_WEIGHTS) if weights == WEIGHTS else {})
        networks = {key.partition(".")[0] for key in stored}
        with torch.random.fork_rng([]):  # the caller's random numbers stay as they were
            model = Model(*(name in networks for name in ("second_look", "blurred_look", "sparse")))
        # A file from before there was a spotter or a filler borrows those that ship.
        shipped = load_file(WEIGHTS)
        borrowed = (key for key in shipped if key.startswith(("spotter.", "filler.")))
        stored = {key: shipped[key] for key in borrowed} | stored
        # An earlier spotter has fewer inputs, and ignores the rest.
        first = stored["spotter.0.weight"]
        stored["spotter.0.weight"] = pad(first, (0, max(SPOT_INPUTS - first.shape[-1], 0)))
        for key in model.sparse.state_dict() if model.sparse else ():
            stored.setdefault(SPARSE + key, stored[key])
        model.load_state_dict(stored, assign=True)
    except (SafetensorError, RuntimeError, KeyError) as error:
        raise InputError(f"{weights}: not weights of this version's networks") from error
    channels_last(model.float().to(device))
    return model


def load_model(weights: Path, device: str) -> Model:
    return _load(weights, weights.stat().st_mtime_ns, device)
