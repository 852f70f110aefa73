"""Settings of the self-supervised network, and its two presets."""

from dataclasses import dataclass, replace
from typing import Any, Literal

from holodepth.errors import InputError


@dataclass(frozen=True)
class DipSettings:
    """The defaults are the paper's. config.yaml explains each field."""

    levels: int = 5
    channels: int = 128
    noise_channels: int = 32
    reduction: int = 1
    steps: int = 20_000
    rate: float = 0.1
    decay: float = 0.8
    decay_every: int = 100
    maps_per_step: int = 1
    loss: Literal["absolute", "squared"] = "absolute"
    regulariser: Literal["sobel", "total-variation", "none"] = "sobel"
    regulariser_weight: float = 1 / 8  # undoes the Sobel kernel's gain, which flattens the fit
    leeway: int | None = None
    seed: int = 0

    def rate_at(self, step: int) -> float:
        return self.rate * self.decay ** (step // self.decay_every)


PRESETS = {
    "paper": DipSettings(),
    "fast": DipSettings(
        levels=3,
        channels=16,
        noise_channels=16,
        reduction=8,
        steps=120,
        rate=0.04,
        decay=0.8,
        decay_every=20,
        maps_per_step=48,
        regulariser_weight=0.01,
        leeway=1,
    ),
}


def dip_settings(preset: str, **changes: Any) -> DipSettings:
    if preset not in PRESETS:
        raise InputError(f"preset {preset!r} is not one of {', '.join(PRESETS)}")
    return replace(PRESETS[preset], **changes)
