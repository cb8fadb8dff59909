"""Python values while they are being compiled: LLVM values, with what is known about them."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from llvmlite import ir

from tremaux.compiler.refusal import Unsupported
from tremaux.compiler.types import inference
from tremaux.compiler.types.inference import BOOL, FLOAT, INT, Kinds, SeqKind, Slot, Type
from tremaux.support.inspection import is_plain_object

IR = Any
"""An LLVM value."""

I1, I32, I64, F64 = ir.IntType(1), ir.IntType(32), ir.IntType(64), ir.DoubleType()
POINTER = ir.PointerType()


class Value:
    @property
    def type(self) -> Type:
        """Values that exist only while compiling have none, and cannot be stored."""
        instead = "make it a list" if isinstance(self, Lazy) else "use it in each arm of an `if`"
        raise Unsupported(f"{self.describe()} cannot be stored or chosen at run time; {instead}")

    def describe(self) -> str:
        return inference.describe(self.type)


@dataclass(eq=False)
class Int(Value):
    """An integer from `lo` to `hi`; a constant if they are equal.

    `ir` always has the right low bits. If the bounds exceed the word, `wraps` tells at run time
    whether high bits were lost. That is checked only when they matter: in `(x << 1) & full` never.
    """

    ir: IR
    lo: int
    hi: int
    kinds: Kinds = INT
    wraps: IR | None = None
    unsigned: bool = False
    """How to read `ir` when it may wrap. Otherwise it is unsigned just if `lo >= 0`."""
    power: IR | None = None
    """`1 << self`, where that is already at hand."""
    ref: Any = None
    """How to get this value from the problem, if it is the same throughout a search."""

    @property
    def type(self) -> inference.IntType:
        return inference.IntType(self.lo, self.hi, self.kinds)

    @property
    def constant(self) -> int | None:
        return self.lo if self.lo == self.hi else None


@dataclass(eq=False)
class Float(Value):
    ir: IR
    kinds: Kinds = FLOAT

    @property
    def type(self) -> inference.FloatType:
        return inference.FloatType(self.kinds)


@dataclass(eq=False)
class Tuple(Value):
    """A tuple or record whose items are held apart, in registers."""

    items: tuple[Value, ...]
    cls: Any = tuple

    @property
    def type(self) -> inference.TupleType:
        return inference.TupleType(tuple(item.type for item in self.items), self.cls)

    def describe(self) -> str:
        return "a tuple" if self.cls is tuple else inference.describe_class(self.cls)


@dataclass(eq=False)
class Seq(Value):
    """`length` items at the address `data`.

    A list that changes its length is known by the address of its `header` instead, which holds
    its data, length and capacity.
    """

    kind: SeqKind
    cell: Slot
    data: IR = None
    length: IR = None
    header: IR = None
    members: IR = None
    """For a path: a mask of those of its items that have a bit in a machine word."""
    ref: Any = None
    is_fresh: IR = None
    """A flag: whether nothing else holds it, as when it has just been made. None if not known."""

    @property
    def type(self) -> inference.SeqType:
        return inference.SeqType(self.kind, self.cell)


@dataclass(eq=False)
class Maybe(Value):
    """`inner` if `present`, else None."""

    present: IR
    inner: Value | None

    @property
    def type(self) -> inference.MaybeType:
        return inference.MaybeType(self.inner.type if self.inner else None)


@dataclass(eq=False)
class Bits(Value):
    mask: Int

    @property
    def type(self) -> inference.BitsType:
        return inference.BitsType(self.mask.type)


@dataclass(eq=False)
class Range(Value):
    """`length` integers from `first`, whose bounds hold for all of them."""

    first: Int
    step: Int
    length: IR
    ref: Any = None
    stop: Int | None = None
    """That of a range that was just made, and counts up by one."""

    @property
    def type(self) -> inference.RangeType:
        return inference.RangeType(self.first.type, self.step.type)


@dataclass(eq=False)
class Raw(Value):
    ir: IR

    @property
    def type(self) -> inference.RawType:
        return inference.RawType(self.ir.type)


@dataclass(eq=False)
class Wrapping(Value):
    """What a kernel computes with when it wants no checks: see `wrapping`."""

    ir: IR
    target: Any = None

    @property
    def type(self) -> inference.WrappingType:
        return inference.WrappingType(self.ir.type, self.target)


@dataclass(eq=False)
class Lazy(Value):
    """A generator. `each(body)` emits its code, with `body` in the place of every `yield`."""

    each: Callable[[Callable[[Value], object]], object]
    loop: IR | None
    """The loop in which it was made. It must be consumed there, and once."""
    consumed: bool = False
    any_order: bool = False
    """Whether its consumer does not mind the order, so that it may loop over a set."""
    sources: list[Value | None] = field(default_factory=list)
    """What it has looped over in any order, with None for a set."""
    ascends: bool = False
    is_view: bool = False
    """Whether it stands for a view of a dict, which is no iterator."""
    is_set_like: bool = False

    @property
    def met_a_set(self) -> bool:
        return any(s is None or (isinstance(s, Lazy) and s.met_a_set) for s in self.sources)

    def describe(self) -> str:
        return "a generator"


@dataclass(eq=False)
class Callee(Value):
    """Something to call: `call(args, keywords)` emits the call."""

    call: Callable[[list[Value], dict[str, Value]], Value]
    attributes: dict[str, Value] = field(default_factory=dict)

    def describe(self) -> str:
        return "a function"


@dataclass(eq=False)
class Known(Value):
    """An object that is at hand while compiling: the problem, a module, a function, a class."""

    object: Any
    ref: Any = None

    def describe(self) -> str:
        name = not is_plain_object(self.object) and getattr(self.object, "__name__", None)
        return f"`{name}`" if name else f"a {type(self.object).__name__}"


@dataclass(eq=False)
class Broken(Value):
    """A variable whose values could not be merged. That is an error only if it is read."""

    reason: str

    def describe(self) -> str:
        raise Unsupported(self.reason)


NONE = Maybe(I1(0), None)


def constant(number: int, kinds: Kinds | None = None) -> Int:
    """Constants have no width until they are used."""
    return Int(None, int(number), int(number), kinds or (BOOL if type(number) is bool else INT))


def flag(condition: IR, kinds: Kinds = BOOL) -> Int:
    if isinstance(condition, ir.Constant):
        return constant(condition.constant, kinds)
    return Int(condition, 0, 1, kinds)


def note_held(value: Value) -> None:
    """From now on it may be reached in a second way."""
    if isinstance(value, Seq):
        value.is_fresh = None
    for item in value.items if isinstance(value, Tuple) else ():
        note_held(item)
