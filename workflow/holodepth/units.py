"""Lengths as people type them."""

import re

from holodepth.errors import InputError

EXPONENTS = {"m": 0, "cm": -2, "mm": -3, "um": -6, "nm": -9, "pm": -12}
_SPELLINGS = {"µm": "um", "μm": "um", "micron": "um", "microns": "um"}
_LENGTH = re.compile(r"([-+]?(?:\d+\.?\d*|\.\d+))(?:e([-+]?\d{1,3}))?\s*([^\W\d]*)")


def parse_length(text: str, name: str, default_unit: str = "") -> float:
    """Metres from text such as `532nm`, `6 µm` or `-0.32m`."""
    match = _LENGTH.fullmatch(text.strip().lower().replace("\N{MINUS SIGN}", "-"))
    if not match:
        hint = "write decimals with a point" if "," in text else "write it as in 12.3mm"
        raise InputError(f"{name}: {text!r} is not a length; {hint}")
    digits, exponent, unit = match.groups()
    unit = unit or default_unit
    unit = _SPELLINGS.get(unit, unit)
    if not unit and float(digits) == 0:
        return 0.0
    if unit not in EXPONENTS:
        problem = f"an unknown unit, {unit!r}" if unit else "no unit"
        raise InputError(f"{name}: {text!r} has {problem}; use one of {', '.join(EXPONENTS)}")
    return float(f"{digits}e{int(exponent or 0) + EXPONENTS[unit]}")


def parse_lengths(text: str, name: str, default_unit: str = "") -> tuple[float, ...]:
    """One or more lengths, each with its own unit: `640nm,532nm,473nm`."""
    text = re.sub(r"(?<=\d)\s+(?=[^\W\d])", "", text.strip())
    parts = re.split(r"(?:(?<!\d),|[;/\s])[,;\s]*", text)
    return tuple(parse_length(part, name, default_unit) for part in parts)


def format_length(metres: float) -> str:
    unit = readable_unit(metres)
    return f"{metres / 10 ** EXPONENTS[unit]:.4g} {unit}"


def readable_unit(metres: float) -> str:
    return next((unit for unit in ("m", "mm", "um") if abs(metres) >= 10 ** EXPONENTS[unit]), "nm")
