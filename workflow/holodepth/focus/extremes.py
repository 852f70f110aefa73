"""All that the paper keeps of a focus curve."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from holodepth.compute.arrays import Array

KINDS = ("arg_min", "arg_max", "auto_switch")


@dataclass
class Extremes:
    lowest: Array
    highest: Array
    total: Array
    arg_min: Array
    arg_max: Array

    def maps(self, twice_share: Any, where: Callable[..., Array]) -> tuple[Array, Array, Array]:
        """One map of each of KINDS. Auto-switch takes the extreme further from the curve's mean.

        `twice_share` is 2 / the number of planes, and `where` is that of the arrays' library.
        """
        peaked = self.highest + self.lowest > self.total * twice_share
        return self.arg_min, self.arg_max, where(peaked, self.arg_max, self.arg_min)
