"""Triton kernels, written as plain Python.

A kernel's function runs once on `Traced` values, each of which writes a line of Triton. So Python
loops unroll, `loop` makes a real one, and a formula that uses only operators compiles as it stands.
torch.compile does the same, but takes seconds to start in every process.
"""

import functools
import linecache
import os
from collections.abc import Callable, Hashable, Iterator
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any

import torch
from torch import Tensor


@dataclass
class _Source:
    lines: list[str] = field(default_factory=list)
    depth: int = 1


_source: ContextVar[_Source] = ContextVar("source")


def _write(line: str) -> None:
    source = _source.get()
    source.lines.append("    " * source.depth + line + "\n")


def _new_name() -> str:
    return f"v{len(_source.get().lines)}"


def value(code: str, is_mask: bool = False) -> "Traced":
    name = _new_name()
    _write(f"{name} = {code}")
    return Traced(name, is_mask)


def _number(operand: Any) -> str:
    """Arithmetic on a comparison counts true as 1."""
    is_mask = isinstance(operand, Traced) and operand.is_mask
    return f"{operand}.to(tl.float32)" if is_mask else f"{operand}"


def _operator(form: str, is_mask: bool = False) -> Any:
    return lambda self, other: value(form.format(_number(self), _number(other)), is_mask)


class Traced:
    """A number, pointer or block of them in the kernel being written."""

    def __init__(self, name: str, is_mask: bool = False) -> None:
        self.name, self.is_mask = name, is_mask

    def __str__(self) -> str:
        return self.name

    __add__ = __radd__ = _operator("{} + {}")
    __mul__ = __rmul__ = _operator("{} * {}")
    __sub__, __rsub__ = _operator("{} - {}"), _operator("{1} - {0}")
    __truediv__, __rtruediv__ = _operator("{} / {}"), _operator("{1} / {0}")
    __floordiv__, __mod__ = _operator("{} // {}"), _operator("{} % {}")
    __lt__, __gt__ = _operator("{} < {}", True), _operator("{} > {}", True)
    __le__, __ge__ = _operator("{} <= {}", True), _operator("{} >= {}", True)

    def __and__(self, other: "Traced") -> "Traced":
        return value(f"{self} & {other}", True)

    def __or__(self, other: "Traced") -> "Traced":
        return value(f"{self} | {other}", True)

    def __neg__(self) -> "Traced":
        return 0 - self

    def __abs__(self) -> "Traced":
        return call("abs", _number(self))

    def __pow__(self, power: float) -> "Traced":
        if power == 0.5:
            return call("sqrt", _number(self))
        if power < 1 or power != int(power):
            raise TypeError("a formula's powers must be 0.5 or positive whole numbers")
        return self if power == 1 else self * self ** (power - 1)

    def __bool__(self) -> bool:
        raise TypeError("a formula cannot branch: multiply by a comparison instead")

    def set(self, new: "Traced") -> None:
        """Carries a value from one turn of a `loop` to the next."""
        _write(f"{self} = {new}")

    # These are named after torch's methods, so that one formula serves both.
    def clamp(self, low: Any, high: Any) -> "Traced":
        return call("minimum", call("maximum", self, low), high)

    def round(self) -> "Traced":
        return call("floor", self + 0.5)

    def log(self) -> "Traced":
        return call("log", self)

    def cos(self) -> "Traced":
        return call("cos", self)

    def sin(self) -> "Traced":
        return call("sin", self)

    def float(self) -> "Traced":
        return value(f"{self}.to(tl.float32)")

    def long(self) -> "Traced":
        return value(f"{self}.to(tl.int64)")


def where(condition: Any, chosen: Any, otherwise: Any) -> Any:
    """Of tensors or of traced values."""
    if isinstance(condition, Tensor):
        return torch.where(condition, chosen, otherwise)
    return call("where", condition, chosen, otherwise)


def call(function: str, *arguments: Any) -> Traced:
    """One of `triton.language`."""
    return value(f"tl.{function}({', '.join(map(str, arguments))})")


def store(pointers: Traced, values: Traced, mask: Traced | None = None) -> None:
    _write(f"tl.store({pointers}, {values}, {mask})")


def loop(count: Traced) -> Iterator[Traced]:
    source, name = _source.get(), _new_name()
    _write(f"for {name} in range({count}):")
    source.depth += 1
    yield Traced(name)
    source.depth -= 1


@functools.cache
def _triton_works() -> bool:
    """Torch brings it on Linux alone, and it needs a C compiler and Python's headers."""
    try:
        from triton.runtime import driver

        return bool(driver.active.get_current_target().arch >= 70)
    except Exception:
        return False


def has_kernels(like: Tensor) -> bool:
    """Triton's interpreter runs them on the CPU too, slowly."""
    return _triton_works() if like.is_cuda else os.environ.get("TRITON_INTERPRET") == "1"


@functools.cache
def compiled(body: Callable[..., None], constants: tuple[Hashable, ...], arguments: int) -> Any:
    import triton

    names, source = [f"a{i}" for i in range(arguments)], _Source()
    token = _source.set(source)
    try:
        body(*constants, *map(Traced, names))
    finally:
        _source.reset(token)
    lines = [f"def {body.__name__}({', '.join(names)}):\n", *source.lines]
    text, scope = "".join(lines), {"tl": triton.language, "__name__": __name__}
    file = f"<{body.__name__} {hash(text)}>"
    linecache.cache[file] = len(text), None, lines, file  # where Triton looks for the source
    exec(compile(text, file, "exec"), scope)
    return triton.jit(scope[body.__name__])


def launch(
    body: Callable[..., None], constants: tuple[Hashable, ...], grid: tuple[int, ...], *given: Any
) -> None:
    """Run `body(*constants, *given)`. The first given is a tensor, and tensors become pointers."""
    with torch.cuda.device_of(given[0]):
        compiled(body, constants, len(given))[grid](*given)
