"""What a user, or a file, says about a hologram."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import Any, Self

import numpy as np

from holodepth.errors import InputError
from holodepth.optics import Optics, Planes
from holodepth.units import parse_lengths

KINDS = ("complex", "phase", "double-phase", "inline", "off-axis")
DEFAULT_PLANES = 256

Length = float | str  # metres, or text with a unit
Lengths = Length | Sequence[Length]


def _metres(value: Lengths, name: str, counts: Sequence[int]) -> tuple[float, ...]:
    parts = [value] if isinstance(value, str) or np.ndim(value) == 0 else value
    lengths = tuple(
        length
        for part in parts  # type: ignore[union-attr]
        for length in (parse_lengths(part, name) if isinstance(part, str) else [float(part)])  # type: ignore[arg-type]
    )
    if len(lengths) not in counts:
        raise InputError(
            f"{name}: give {' or '.join(map(str, counts))}, not {len(lengths)} lengths"
        )
    return lengths


@dataclass(frozen=True)
class Description:
    """None stands for not said."""

    wavelength: Lengths | None = None
    pitch: Lengths | None = None
    medium_index: float | None = None
    z_min: Length | None = None
    z_max: Length | None = None
    planes: int | None = None
    kind: str | None = None

    @classmethod
    def picked_from(cls, values: dict[str, Any]) -> Self:
        return cls(**{field.name: values.get(field.name) for field in fields(cls)})

    def over(self, fallback: Self) -> Self:
        return replace(
            fallback, **{key: said for key, said in vars(self).items() if said is not None}
        )

    def optics(self) -> Optics:
        if self.wavelength is None or self.pitch is None:
            missing = "wavelength" if self.wavelength is None else "pitch"
            raise InputError(f"no {missing} is given or stored with the hologram")
        wavelengths = _metres(self.wavelength, "wavelength", (1, 3))
        pitch = _metres(self.pitch, "pitch", (1, 2))
        index = 1.0 if self.medium_index is None else float(self.medium_index)
        return Optics(wavelengths, (pitch[0], pitch[-1]), index).checked()

    @property
    def plane_count(self) -> int:
        return DEFAULT_PLANES if self.planes is None else int(self.planes)

    def depth_range(self) -> Planes | None:
        if self.z_min is None and self.z_max is None:
            return None
        if self.z_min is None or self.z_max is None:
            raise InputError("give both z-min and z-max, or neither to have them found")
        (z_min,), (z_max,) = _metres(self.z_min, "z-min", (1,)), _metres(self.z_max, "z-max", (1,))
        return Planes(z_min, z_max, self.plane_count)

    def check(self) -> None:
        """Refuse what is wrong whatever a file may add."""
        complete = self.over(type(self)(1e-6, 1e-6))
        complete.optics()
        Planes(0, 1, self.plane_count)
        if self.z_min is not None and self.z_max is not None:
            self.depth_range()
        if self.kind not in (None, *KINDS):
            raise InputError(f"kind {self.kind!r} is not one of {', '.join(KINDS)}")
