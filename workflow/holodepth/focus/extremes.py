"""All that the paper keeps of a focus curve."""

from dataclasses import dataclass

from holodepth.compute.arrays import Array, namespace

KINDS = ("arg_min", "arg_max", "auto_switch")


@dataclass
class Extremes:
    lowest: Array
    highest: Array
    total: Array
    arg_min: Array
    arg_max: Array

    def maps(self, planes: int) -> tuple[Array, Array, Array]:
        """One map of each of KINDS. Auto-switch takes the extreme further from the curve's mean."""
        peaked = self.highest + self.lowest > self.total * (2 / planes)
        return (
            self.arg_min,
            self.arg_max,
            namespace(peaked).where(peaked, self.arg_max, self.arg_min),
        )
