"""Vector kernels for Numba, written as plain Python.

A kernel's function runs once, at compile time, on `Traced` values that record each operation.
So Python loops unroll, `loop` makes a real one, and a formula that uses only operators compiles
here as it stands and also runs on NumPy arrays and torch tensors. Numba's own vectoriser cannot
keep a sliding window in registers, and the focus scan depends on that.

Nothing checks bounds: callers pad their arrays to whole vectors.
"""

import functools
import hashlib
import inspect
import math
from collections.abc import Callable, Hashable, Iterable, Iterator
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

import numba
from llvmlite import binding, ir
from numba.core import cgutils, types
from numba.extending import intrinsic

_FEATURES = numba.core.config.CPU_FEATURES  # type: ignore[attr-defined]
_FEATURES = binding.get_host_cpu_features().flatten() if _FEATURES is None else _FEATURES
WIDTH = 16 if "+avx512f" in _FEATURES else 8

_INDEX, _INT32 = ir.IntType(64), ir.IntType(32)
_MASK = ir.VectorType(ir.IntType(1), WIDTH)
_ROOT_OF_HALF, _EXPONENT_UNIT = 0x3F3504F3, 1 << 23  # as the bits of a float32
_builder: Any = None  # set while a kernel is traced, which Numba's compiler lock serialises
_bodies: dict[str, Callable[..., None]] = {}


def _shuffle(first: Any, second: Any, picks: list[int]) -> Any:
    return _builder.shuffle_vector(first, second, ir.VectorType(_INT32, WIDTH)(picks))


def _is_vector(kind: Any) -> bool:
    return isinstance(kind, ir.VectorType)


def _floating(kind: Any) -> bool:
    return isinstance(kind.element if _is_vector(kind) else kind, ir.FloatType | ir.DoubleType)


def _as(kind: Any, value: Any) -> Any:
    """A Python number or traced value as LLVM type `kind`, broadcast if that is a vector."""
    is_vector = _is_vector(kind)
    if not isinstance(value, Traced):
        return kind([value] * WIDTH) if is_vector else kind(value)
    if value.code.type == kind:
        return value.code
    if _floating(value.code.type) and _is_vector(value.code.type):
        return _builder.fptrunc(value.code, kind)
    if not is_vector:
        resize = _builder.trunc if kind.width < value.code.type.width else _builder.sext
        return resize(value.code, kind)
    if value.code.type == _MASK:
        return _builder.uitofp(value.code, kind)
    if _is_vector(value.code.type):
        return _builder.trunc(value.code, kind)
    single = _builder.insert_element(kind(None), _as(kind.element, value), _INT32(0))
    return _shuffle(single, single, [0] * WIDTH)


def _common(*values: Any) -> tuple[bool, list[Any]]:
    """Whether an operation on these values is on floats, and the values in its type."""
    kinds = [value.code.type for value in values if isinstance(value, Traced)]
    kind = max(kinds, key=lambda kind: (_is_vector(kind), _floating(kind)))
    if kind == _MASK:  # arithmetic on comparisons counts true as 1
        kind = ir.VectorType(ir.FloatType(), WIDTH)
    return _floating(kind), [_as(kind, value) for value in values]


def _operator(on_floats: str, on_integers: str, reflected: bool = False) -> Any:
    def apply(self: "Traced", other: Any) -> "Traced":
        floating, operands = _common(other, self) if reflected else _common(self, other)
        if floating:
            return Traced(getattr(_builder, on_floats)(*operands, flags=["contract"]))
        return Traced(getattr(_builder, on_integers)(*operands))

    return apply


def _comparison(symbol: str) -> Any:
    def apply(self: "Traced", other: Any) -> "Traced":
        floating, operands = _common(self, other)
        compare = _builder.fcmp_ordered if floating else _builder.icmp_signed
        return Traced(compare(symbol, *operands))

    return apply


def _call(name: str, result: Any, *arguments: Any) -> Any:
    kind = ir.FunctionType(result, [argument.type for argument in arguments])
    return _builder.call(cgutils.get_or_insert_function(_builder.module, kind, name), arguments)


def _intrinsic(name: str, *operands: Any) -> "Traced":
    kind = operands[0].type
    suffix = f"v{WIDTH}{kind.element.intrinsic_name}" if _is_vector(kind) else kind.intrinsic_name
    return Traced(_call(f"llvm.{name}.{suffix}", kind, *operands))


class Traced:
    """A number, or a vector of WIDTH numbers, in the kernel being compiled."""

    def __init__(self, code: Any) -> None:
        self.code = code

    __add__ = __radd__ = _operator("fadd", "add")
    __mul__ = __rmul__ = _operator("fmul", "mul")
    __sub__, __rsub__ = _operator("fsub", "sub"), _operator("fsub", "sub", reflected=True)
    __truediv__, __rtruediv__ = _operator("fdiv", ""), _operator("fdiv", "", reflected=True)
    __mod__, __rshift__ = _operator("", "urem"), _operator("", "lshr")
    __and__, __or__ = _operator("", "and_"), _operator("", "or_")
    __lt__, __gt__ = _comparison("<"), _comparison(">")
    __le__, __ge__ = _comparison("<="), _comparison(">=")
    equals = _comparison("==")

    def __neg__(self) -> "Traced":
        return 0 - self

    def __abs__(self) -> "Traced":
        return _intrinsic("fabs", self.code)

    def __pow__(self, power: float) -> "Traced":
        if power == 0.5:
            return _intrinsic("sqrt", self.code)
        if power < 1 or power != int(power):
            raise TypeError("a formula's powers must be 0.5 or positive whole numbers")
        return self if power == 1 else self * self ** (power - 1)

    def log(self) -> "Traced":
        """Of a vector of positive numbers. LLVM's own takes them one at a time."""
        integers = ir.VectorType(_INT32, WIDTH)
        bits = Traced(_builder.bitcast(self.code, integers))
        scale = (bits - _ROOT_OF_HALF) & -_EXPONENT_UNIT
        near_one = Traced(_builder.bitcast((bits - scale).code, self.code.type))
        ratio = (near_one - 1) / (near_one + 1)
        series = sum(2 / power * ratio**power for power in (7, 5, 3, 1))
        doublings = Traced(_builder.sitofp(scale.code, self.code.type)) * (1 / _EXPONENT_UNIT)
        return doublings * math.log(2) + series

    def __bool__(self) -> bool:
        raise TypeError("a formula cannot branch: multiply by a comparison instead")


def vector(value: Any) -> Traced:
    return Traced(_as(ir.VectorType(ir.FloatType(), WIDTH), value))


def where(condition: Traced, chosen: Any, otherwise: Any) -> Traced:
    return Traced(_builder.select(condition.code, *_common(chosen, otherwise)[1]))


def leaky(value: Traced, leak: float) -> Traced:
    """Negative numbers times `leak`."""
    return value if leak == 1 else where(value > value * leak, value, value * leak)


def summed(values: Iterable[Traced]) -> Traced:
    """Without the zero that `sum` starts from, which would cost an addition."""
    first, *others = values
    return sum(others, first)


def multiply_add(value: Traced, factor: Any, addend: Traced) -> Traced:
    """One instruction, even where the compiler would rather share the product."""
    return _intrinsic("fmuladd", *_common(value, factor, addend)[1])


def rounded(value: Traced) -> Traced:
    return _intrinsic("rint", value.code)


def unzipped(first: Traced, second: Traced) -> list[Traced]:
    """The even and the odd lanes of two vectors laid end to end."""
    picks = (list(range(start, 2 * WIDTH, 2)) for start in (0, 1))
    return [Traced(_shuffle(first.code, second.code, some)) for some in picks]


def zipped(even: Traced, odd: Traced) -> list[Traced]:
    picks = [lane + side for lane in range(WIDTH) for side in (0, WIDTH)]
    return [Traced(_shuffle(even.code, odd.code, some)) for some in (picks[:WIDTH], picks[WIDTH:])]


def transposed(rows: list[Traced]) -> list[Traced]:
    half = WIDTH // 2
    for _ in range(half.bit_length()):
        rows = [one for i in range(half) for one in zipped(rows[i], rows[i + half])]
    return rows


def pair_sums(first: Traced, second: Traced) -> Traced:
    """Sums of neighbouring lanes, across two vectors laid end to end."""
    even, odd = unzipped(first, second)
    return even + odd


def shifted(row: list[Traced], lanes: int) -> Traced:
    """The last vector of `row`, as if the row had moved right by `lanes`."""
    back, within = divmod(lanes, WIDTH)
    if not within:
        return row[-1 - back]
    picks = list(range(WIDTH - within, 2 * WIDTH - within))
    integers = ir.VectorType(_INT32, WIDTH)  # for which x86 has a shift of its own
    older, newer = (_builder.bitcast(row[i - back].code, integers) for i in (-2, -1))
    return Traced(_builder.bitcast(_shuffle(older, newer, picks), row[0].code.type))


def loop(start: Any, stop: Any, step: Any = 1) -> Iterator[Traced]:
    bounds = (_as(_INDEX, bound) for bound in (start, stop, step))
    with cgutils.for_range_slice(_builder, *bounds) as (index, _):
        yield Traced(index)


def only_if(condition: Traced) -> AbstractContextManager[Any]:
    return _builder.if_then(condition.code)


class Register:
    """A vector that keeps its value from one turn of a `loop` to the next."""

    def __init__(self, start: Any = 0.0) -> None:
        is_vector = isinstance(start, Traced) and _is_vector(start.code.type)
        self._slot = cgutils.alloca_once_value(
            _builder, (start if is_vector else vector(start)).code
        )

    @property
    def value(self) -> Traced:
        return Traced(_builder.load(self._slot))

    @value.setter
    def value(self, new: Traced) -> None:
        _builder.store(new.code, self._slot)


class Memory:
    """An array argument, contiguous in its last axis. Indexing moves the vector starting there."""

    def __init__(self, context: Any, kind: Any, value: Any) -> None:
        array = context.make_array(kind)(context, _builder, value)
        self._data = array.data
        self._element = context.get_data_type(kind.dtype)
        self._strides = [Traced(stride) for stride in cgutils.unpack_tuple(_builder, array.strides)]
        self._strides[-1] = Traced(_INDEX(kind.dtype.bitwidth // 8))
        self.shape = [Traced(size) for size in cgutils.unpack_tuple(_builder, array.shape)]

    def _pointer(self, index: tuple[Any, ...], kind: Any) -> Any:
        offset = sum(stride * at for stride, at in zip(self._strides, index, strict=True))
        start = _builder.bitcast(self._data, cgutils.voidptr_t)
        return _builder.bitcast(_builder.gep(start, [_as(_INDEX, offset)]), kind.as_pointer())

    def item(self, *index: Any) -> Traced:
        return Traced(_builder.load(self._pointer(index, self._element)))

    def prefetch(self, *index: Any) -> None:
        read, keep_in_l2, data = _INT32(0), _INT32(2), _INT32(1)
        pointer = self._pointer(index, ir.IntType(8))
        _call("llvm.prefetch.p0", ir.VoidType(), pointer, read, keep_in_l2, data)

    def __getitem__(self, index: tuple[Any, ...]) -> Traced:
        kind = ir.VectorType(self._element, WIDTH)
        return Traced(_builder.load(self._pointer(index, kind), align=4))

    def __setitem__(self, index: tuple[Any, ...], value: Any) -> None:
        kind = ir.VectorType(self._element, WIDTH)
        _builder.store(_as(kind, value), self._pointer(index, kind), align=1)

    def stream(self, value: Traced, *index: Any) -> None:
        """Store an aligned vector that will not be read soon, past the caches."""
        pointer = self._pointer(index, value.code.type)
        stored = _builder.store(value.code, pointer, align=4 * WIDTH)
        stored.set_metadata("nontemporal", _builder.module.add_metadata([_INT32(1)]))


def _wrap(context: Any, kind: Any, value: Any) -> Any:
    if isinstance(kind, types.Tuple | types.UniTuple):
        members = zip(kind.types, cgutils.unpack_tuple(_builder, value), strict=True)
        return [_wrap(context, *member) for member in members]
    return Memory(context, kind, value) if isinstance(kind, types.Array) else Traced(value)


@intrinsic(prefer_literal=True)
def _trace(_typing: Any, name: Any, arguments: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        global _builder
        _builder = builder
        # Or the vectors that spill to the stack would each straddle two cache lines.
        builder.function.attributes.alignstack = 4 * WIDTH
        builder.function.attributes.add("noinline")
        _bodies[name.literal_value](*_wrap(context, signature.args[1], values[1]))
        return context.get_dummy_value()

    return types.none(name, arguments), generate


@functools.cache
def _sources(folder: Path) -> str:
    return "".join(file.read_text(encoding="utf-8") for file in sorted(folder.glob("*.py")))


@functools.cache
def kernel(body: Callable[..., None], *constants: Hashable) -> Callable[..., None]:
    """Compile `body(*constants, *arguments)`; call the result with arrays, tuples and integers.

    Compiled code is kept on disk under the source of the body's package and the constants' repr.
    """
    identity = _sources(Path(inspect.getfile(body)).parent) + repr((constants, WIDTH))
    name = f"{body.__name__}_{hashlib.sha256(identity.encode()).hexdigest()[:16]}"
    _bodies[name] = functools.partial(body, *constants)

    def run(*arguments: Any) -> None:
        _trace(name, arguments)  # type: ignore[call-arg]

    run.__qualname__ = name  # a cache file of its own
    return numba.njit(run, nogil=True, cache=True)
