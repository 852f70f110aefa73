"""Adam in torch's functional form: `torch.optim.Adam` takes a second to import the compiler."""

import torch
from torch import Tensor
from torch.optim.adam import adam


class Adam:
    def __init__(self, weights: list[Tensor]) -> None:
        self._weights = weights
        self._state = {
            "means": [torch.zeros_like(weight) for weight in weights],
            "squares": [torch.zeros_like(weight) for weight in weights],
            "steps": [weight.new_zeros(()) for weight in weights],
        }

    def step(self, loss: Tensor, rate: float) -> None:
        loss.backward()
        gradients = [weight.grad for weight in self._weights if weight.grad is not None]
        with torch.no_grad():
            adam(
                self._weights,
                gradients,
                self._state["means"],
                self._state["squares"],
                [],
                self._state["steps"],
                fused=True,
                amsgrad=False,
                beta1=0.9,
                beta2=0.999,
                lr=rate,
                weight_decay=0.0,
                eps=1e-8,
                maximize=False,
            )
        for weight in self._weights:
            weight.grad = None

    def state_dict(self) -> dict[str, list[Tensor]]:
        return self._state

    def load_state_dict(self, state: dict[str, list[Tensor]]) -> None:
        for name, saved in state.items():
            for tensor, value in zip(self._state[name], saved, strict=True):
                tensor.copy_(value)
