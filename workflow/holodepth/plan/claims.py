"""The paper's claims, each as a comparison. The first entry of each is what the paper uses."""

from typing import Any

from holodepth.plan.config import Config
from holodepth.plan.fingerprints import digest

Fit = dict[str, Any]  # as under `dip` in the config


def comparisons(config: Config) -> dict[str, dict[str, Fit | str]]:
    """By claim and title: a fit of the network, or the name of another method."""
    network = config["claims"]["network"]
    return {
        "regulariser": {
            "Sobel": network | {"regulariser": "sobel"},
            "none": network | {"regulariser": "none"},
            "total variation": network | {"regulariser": "total-variation"},
        },
        "loss": {f"{loss} error": network | {"loss": loss} for loss in ("absolute", "squared")},
        "maps": {
            "all extremes": network | {"maps": "extremes"},
            "auto-switch maps": network | {"maps": "auto-switch"},
            "WAVR 33 alone": network | {"maps": ["WAVR-33/auto_switch"]},
        },
        "steps": {f"{steps:,} steps": network | {"steps": steps} for steps in (20_000, 4000, 1000)},
        "occlusion": {"network": network, "median": "median", "learned": "learned"},
        "presets": {"paper": {"preset": "paper"}, "fast": {"preset": "fast"}, "median": "median"},
    }


def fit_name(fit: object) -> str:
    """Equal fits get one name, so claims share them."""
    return f"dip-claim-{digest(repr(fit).encode())[:8]}"
