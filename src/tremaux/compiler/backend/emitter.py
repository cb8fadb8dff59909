"""The machine level: one LLVM function, with its doubts and its memory."""

import enum
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any, ClassVar, Literal, NoReturn

from llvmlite import ir

from tremaux.compiler.refusal import Unsupported
from tremaux.compiler.types.inference import Inference, Place, Slot
from tremaux.compiler.types.values import I1, I32, I64, IR, POINTER, Int, Raw, Seq, Value

TOP = "top"
"""The variable that holds the first free address of the arena."""
RARELY = [1, 1 << 20]
"""The weights of a branch whose first way is hardly ever taken."""

Ability = Literal["calls", "addresses", "loops", "lists"]
"""What a processor can do, and SIMD lanes or a GPU's threads may not."""
Use = tuple[Literal["made", "read", "changed"], Any]


class Doubt(enum.IntEnum):
    """Why compiled code hands a node to the interpreter."""

    WIDTH = 1
    """An integer outgrew the word."""
    OTHER = 2
    """CPython may raise here, or memory ran short."""
    TRACE = 3
    """A node has left a trace in the states above it, which a replay would not."""


class Limit(enum.IntEnum):
    """A doubt that only SIMD lanes have. They tell these apart so that the user can be told."""

    ORDER = 4
    CHOICE = 5
    ROOM = 6
    TURNS = 7
    SHARING = 8


class DeadEnd(Exception):
    """Control never gets past this point. Whoever opened the branch catches it."""


@dataclass(frozen=True)
class Update:
    """`seq[index] op= amount`, on integers. `block` is None if that is in a loop."""

    op: str
    seq: Seq
    index: Int
    amount: Int
    block: ir.Block | None


class Emitter:
    """Emits instructions into `function`.

    Memory is an arena of 64-bit words that is only ever bumped, and reset when the search
    retreats. Addresses are plain integers. `variables` maps each variable to its present value.
    """

    runs_on_lanes: ClassVar[bool] = False
    is_whole: ClassVar[bool] = False
    """Whether this is a whole function, which runs once, on its own copy of all its data."""
    lacks: ClassVar[dict[Ability, str]] = {}
    """What this code must do without, and the name of what it is meant to run on."""

    def __init__(self, function: ir.Function, inference: Inference) -> None:
        self.inference, self.word = inference, inference.word
        self.size = ir.IntType(self.word.narrow)
        """The type of lengths and indices."""
        self.begin(function)
        self.doubts: dict[Doubt | Limit, ir.Block] = {}
        """Where each doubt leads. Whoever owns the function fills this in."""
        self.variables: dict[Any, Value] = {}
        self.arena_start = self.arena_base = self.arena_end = self.fresh = I64(0)
        """The root lies from `arena_start` to `arena_base`; this node's objects from `fresh`."""
        self.may_change_state = True
        """Whether the code may write to what is older than `fresh`."""
        self.inside_cache: int | None = None
        """The `id` of the cached function whose body is being emitted."""
        self.allocates = False
        self.latches: dict[ir.Block, ir.Block] = {}
        """For the head of each loop, the block that goes back to it."""
        self.on_value: Callable[[Any], None] = lambda _: None
        """It is shown the value of each expression, and None at a call of a recursive function."""
        self.uses: list[Use] = []
        """What has been done so far to each variable, and to the sequences of each cell."""
        self.updates: list[Update] = []
        self.assertions = 0
        """How many `assert` and `raise` statements of the user's have been emitted."""
        self._trail = self._number(function.name)
        self._visits: Counter[Any] = Counter()

    def begin(self, function: ir.Function) -> None:
        self.function = function
        self.entry = ir.IRBuilder(function.append_basic_block("entry"))
        """For values that hold throughout the function."""
        self.b = ir.IRBuilder(function.append_basic_block("body"))
        self.entry.position_before(self.entry.branch(self.b.block))

    def __getitem__(self, name: Any) -> IR:
        """A variable that holds a machine value."""
        value = self.variables[name]
        assert isinstance(value, Raw)
        return value.ir

    def __setitem__(self, name: Any, value: IR) -> None:
        self.variables[name] = Raw(value)

    @contextmanager
    def within(self, step: Any) -> Iterator[None]:
        """Name the places inside after `step`, so that they keep their names between passes."""
        outer = self._trail
        self._trail = self._number((outer, step))
        try:
            yield
        finally:
            self._trail = outer

    @contextmanager
    def apart(self, name: Any) -> Iterator[None]:
        """As `within`, for code that is the same wherever it is first needed."""
        outer, self._trail = self._trail, self._number(name)
        try:
            yield
        finally:
            self._trail = outer

    @contextmanager
    def again(self) -> Iterator[None]:
        """Count places afresh, so that code emitted twice has the same names both times."""
        outer, self._visits = self._visits, Counter()
        try:
            yield
        finally:
            self._visits = outer

    def place(self, purpose: str) -> Place:
        key = (self._trail, purpose)
        self._visits[key] += 1
        return Place(self.inference, self._number((key, self._visits[key])))

    def _number(self, key: Any) -> int:
        """A short name for `key`, the same in every pass."""
        numbers = self.inference.numbers
        return numbers.setdefault(key, len(numbers))

    def doubt_if(self, condition: IR, doubt: Doubt | Limit = Doubt.OTHER) -> None:
        if isinstance(condition, ir.Constant):
            if condition.constant:
                self.doubt(doubt)
            return
        onward = self.function.append_basic_block()
        self.b.cbranch(condition, self.doubts[doubt], onward).set_weights(RARELY)
        self.b.position_at_end(onward)

    def doubt(self, doubt: Doubt | Limit = Doubt.OTHER) -> NoReturn:
        self.b.branch(self.doubts[doubt])
        raise DeadEnd

    def negate(self, condition: IR) -> IR:
        if isinstance(condition, ir.Constant):
            return I1(int(not condition.constant))
        return self.b.not_(condition)

    def either(self, *conditions: IR | None) -> IR:
        """The `or` of those conditions that are not None."""
        result = None
        for condition in conditions:
            if isinstance(condition, ir.Constant):
                if condition.constant:
                    return condition
            elif condition is not None:
                result = condition if result is None else self.b.or_(result, condition)
        return I1(0) if result is None else result

    def is_zero(self, value: IR) -> IR:
        return self.b.icmp_unsigned("==", value, value.type(0))

    def shifted(self, name: str, x: IR, by: IR, too_far: IR) -> IR:
        """`shl` or `lshr`; but 0 if `too_far`, which says that `by` is at least the width."""
        return self.b.select(too_far, x.type(None), getattr(self.b, name)(x, by))

    def resize(self, value: IR, type_: ir.IntType, signed: bool = False) -> IR:
        if value.type.width > type_.width:
            return self.b.trunc(value, type_)
        return (self.b.sext if signed else self.b.zext)(value, type_)

    def intrinsic(self, name: str, *args: IR, returns: ir.Type | None = None) -> IR:
        """Call `llvm.<name>`, overloaded on the type of its first argument."""
        return call(self.b, f"llvm.{name}.{suffix(args[0].type)}", returns or args[0].type, *args)

    def load(self, type_: ir.Type, address: IR, index: IR | int = 0) -> IR:
        """The value at word `index` from `address`. A narrow one is the low end of its word."""
        stored = I64 if type_ == I1 else type_
        value = self.noted(self.b.load(self.pointer(address, index), typ=stored, align=8))
        return value if stored == type_ else self.b.trunc(value, type_)

    def store(self, value: IR, address: IR, index: IR | int = 0) -> None:
        if isinstance(value.type, ir.IntType) and value.type.width < 64:
            value = self.b.zext(value, I64)
        self.noted(self.b.store(value, self.pointer(address, index), align=8))

    def touching(
        self, cell: Slot, part: Any, is_written_once: bool = False
    ) -> AbstractContextManager[None]:
        """Say what the loads and stores inside belong to. Not all code takes note."""
        return nullcontext()

    def reading_constants(self) -> AbstractContextManager[None]:
        """Say that nothing changes what is loaded inside."""
        return nullcontext()

    def lasts(self, cell: Slot) -> bool:
        """Whether all its sequences are known to be older than any node."""
        return False

    def is_old(self, seq: Seq) -> IR:
        """Whether `seq` was there before this node."""
        if self.lasts(seq.cell):
            return I1(1)
        return self.b.icmp_unsigned("<", seq.header or seq.data, self.fresh)

    def noted(self, access: IR) -> IR:
        return access

    def pointer(self, address: IR, index: IR | int = 0, unit: ir.Type = I64) -> IR:
        index = I64(index) if isinstance(index, int) else index
        return self.b.gep(self.b.inttoptr(address, POINTER), [index], source_etype=unit)

    def offset(self, address: IR, count: IR, words: float = 1) -> IR:
        """The address `count` items of `words` words further on."""
        return self.b.add(address, self.b.mul(self.resize(count, I64), I64(int(8 * words))))

    def need(self, ability: Ability, in_order_to: str) -> None:
        if ability in self.lacks:
            raise Unsupported(f"{self.lacks[ability]} cannot {in_order_to}")

    def allocate(self, count: IR, words: float = 1) -> IR:
        address, self.allocates = self[TOP], True
        self[TOP] = self.offset(address, count, words)
        self.doubt_if(self.b.icmp_unsigned(">", self[TOP], self.arena_end))
        return address

    def copy(self, target: IR, source: IR, count: IR, words: float) -> None:
        size = self.offset(I64(0), count, words)
        ends = self.pointer(target), self.pointer(source)
        call(self.b, "llvm.memmove.p0.p0.i64", ir.VoidType(), *ends, size, I1(0))

    @contextmanager
    def hoisted(self) -> Iterator[None]:
        """Emit straight-line code at the start of the function."""
        body, self.b = self.b, self.entry
        try:
            yield
        finally:
            self.b = body


def used(uses: list[Use], how: str) -> set[Any]:
    """The variables and sequences that `uses` use in this way, and that were made before them."""
    roots = [(way, x.root if isinstance(x, Slot) else x) for way, x in uses]
    return {x for way, x in roots if way == how} - {x for way, x in roots if way == "made"}


def call(builder: ir.IRBuilder, name: str, returns: ir.Type, *args: IR) -> IR:
    """Call an intrinsic or a function of the C library."""
    module = builder.module
    if name not in module.globals:
        ir.Function(module, ir.FunctionType(returns, [arg.type for arg in args]), name)
    return builder.call(module.globals[name], args)


def call_at(builder: ir.IRBuilder, address: IR, *args: IR) -> IR:
    """Call the function at `address`, which returns a word."""
    pointer = builder.inttoptr(address, POINTER)
    kind = ir.FunctionType(I64, [arg.type for arg in args])
    callee = SimpleNamespace(type=POINTER, function_type=kind, get_reference=pointer.get_reference)
    return builder.call(callee, args)


def splat(builder: ir.IRBuilder, scalar: IR, count: int) -> IR:
    """A vector with `scalar` on each of `count` lanes."""
    type_ = ir.VectorType(scalar.type, count)
    if isinstance(scalar, ir.Constant):
        return ir.Constant(type_, [scalar] * count)
    first = builder.insert_element(type_(ir.Undefined), scalar, I32(0))
    return builder.shuffle_vector(first, type_(ir.Undefined), ir.VectorType(I32, count)(None))


def suffix(type_: ir.Type) -> str:
    """How the name of an intrinsic spells `type_`."""
    if isinstance(type_, ir.VectorType):
        return f"v{type_.count}{suffix(type_.element)}"
    return str(type_.intrinsic_name)
