"""The machine level: one LLVM function, with its doubts and its memory."""

import enum
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Literal, NoReturn

from llvmlite import ir

from tremaux.compiler.refusal import Unsupported
from tremaux.compiler.types.inference import Inference, Place, Slot, is_kept_on_lanes
from tremaux.compiler.types.values import I1, I32, I64, IR, POINTER, Int, Raw, Seq, Value

TOP = "top"
"""The variable that holds the first free address of the arena."""
RARELY = [1, 1 << 20]
"""The weights of a branch whose first way is hardly ever taken."""
ALLOCATE = "allocate"
READ_LENGTH, READ_ITEMS = "read_length", "read_items"
WRITE_LENGTH, WRITE_ITEMS = "write_length", "write_items"
CHECK_LENGTH, CHECK_ITEMS = "check_length", "check_items"
"""Functions that only code for lanes calls. `lanes.widening` gives them their meaning."""

Use = tuple[Literal["made", "read", "changed"], Any]


class Doubt(enum.IntEnum):
    """Why compiled code hands a node to the interpreter."""

    WIDTH = 1
    """An integer outgrew the word."""
    OTHER = 2
    """CPython may raise here, or memory ran short."""
    TRACE = 3
    """A node has left a trace in the states above it, which a replay would not."""


class DeadEnd(Exception):
    """Control never gets past this point. Whoever opened the branch catches it."""


@dataclass(frozen=True)
class Packing:
    """On lanes, an item takes `bits` bits, which hold how much greater it is than `lowest`."""

    bits: int
    lowest: int = 0

    @property
    def ones(self) -> int:
        return (1 << self.bits) - 1

    def holds(self, number: int) -> bool:
        return self.bits >= 32 or 0 <= int(number) - self.lowest <= self.ones


@dataclass(frozen=True)
class Region:
    """One part, such as the items or the length, of all the sequences that share `cell`."""

    cell: Slot
    part: Any
    packing: Packing
    is_written_once: bool = False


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

    def __init__(self, function: ir.Function, inference: Inference) -> None:
        self.inference, self.word = inference, inference.word
        self.size = ir.IntType(self.word.narrow)
        """The type of lengths and indices."""
        self.begin(function)
        self.doubts: dict[Doubt, ir.Block] = {}
        """Where each doubt leads. Whoever owns the function fills this in."""
        self.variables: dict[Any, Value] = {}
        self.arena_start = self.arena_base = self.arena_end = self.fresh = I64(0)
        """The root lies from `arena_start` to `arena_base`; this node's objects from `fresh`."""
        self.may_change_state = True
        """Whether the code may write to what is older than `fresh`."""
        self.inside_cache: int | None = None
        """The `id` of the cached function whose body is being emitted."""
        self.runs_on_lanes = self.allocates = False
        self.is_straight = False
        """Whether it must do without loops and lists of its own, as on a GPU."""
        self.latches: dict[ir.Block, ir.Block] = {}
        """For the head of each loop, the block that goes back to it."""
        self.regions: dict[IR, Region] = {}
        """On lanes, what each instruction touches, unless that is a table on `self`."""
        self.packings: dict[Slot, Packing] = {}
        self.uses: list[Use] = []
        """What has been done so far to each variable, and to the sequences of each cell."""
        self.updates: list[Update] = []
        self.assertions = 0
        """How many `assert` and `raise` statements of the user's have been emitted."""
        self._region: Region | None = None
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

    def place(self, purpose: str) -> Place:
        key = (self._trail, purpose)
        self._visits[key] += 1
        return Place(self.inference, self._number((key, self._visits[key])))

    def _number(self, key: Any) -> int:
        """A short name for `key`, the same in every pass."""
        numbers = self.inference.numbers
        return numbers.setdefault(key, len(numbers))

    def doubt_if(self, condition: IR, doubt: Doubt = Doubt.OTHER) -> None:
        if isinstance(condition, ir.Constant):
            if condition.constant:
                self.doubt(doubt)
            return
        onward = self.function.append_basic_block()
        self.b.cbranch(condition, self.doubts[doubt], onward).set_weights(RARELY)
        self.b.position_at_end(onward)

    def doubt(self, doubt: Doubt = Doubt.OTHER) -> NoReturn:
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
        if self.runs_on_lanes:
            self._check_for_lanes(value)
        if isinstance(value.type, ir.IntType) and value.type.width < 64:
            value = self.b.zext(value, I64)
        self.noted(self.b.store(value, self.pointer(address, index), align=8))

    def _check_for_lanes(self, stored: IR) -> None:
        self.refuse_if_straight("change a list")
        if self._region is None:
            raise Unsupported("SIMD lanes cannot build a string, or a list that may be on `self`")
        if not is_kept_on_lanes(self._region.cell.type):
            raise Unsupported("SIMD lanes cannot build a list of floats, strings or tables")
        packing = self._region.packing
        if packing.bits < min(stored.type.width, self.word.bits):
            above = self.b.sub(stored, stored.type(packing.lowest))
            self.doubt_if(self.b.icmp_unsigned(">", above, above.type(packing.ones)), Doubt.WIDTH)

    @contextmanager
    def touching(self, cell: Slot, part: Any, is_written_once: bool = False) -> Iterator[None]:
        """Say what the loads and stores inside belong to."""
        if self.runs_on_lanes and not cell.is_marked("shared"):
            packing = self.packings.get(cell.root) if part == "items" else None
            packing = packing or Packing(self.word.bits)
            self._region = Region(cell.root, part, packing, is_written_once)
        try:
            yield
        finally:
            self._region = None

    def noted(self, access: IR) -> IR:
        if self._region:
            self.regions[access] = self._region
        return access

    def pointer(self, address: IR, index: IR | int = 0, unit: ir.Type = I64) -> IR:
        index = I64(index) if isinstance(index, int) else index
        return self.b.gep(self.b.inttoptr(address, POINTER), [index], source_etype=unit)

    def offset(self, address: IR, count: IR, words: int = 1) -> IR:
        """The address `count` items of `words` words further on."""
        return self.b.add(address, self.b.mul(self.resize(count, I64), I64(8 * words)))

    def refuse_on_lanes(self, what: str) -> None:
        if self.runs_on_lanes:
            raise Unsupported(f"SIMD lanes cannot {what}")

    def refuse_if_straight(self, what: str) -> None:
        if self.is_straight:
            raise Unsupported(f"its threads cannot {what}")

    def allocate(self, count: IR, words: int = 1) -> IR:
        self.refuse_if_straight("build a list, or a tuple of unknown length")
        if self.runs_on_lanes:
            return call(self.b, ALLOCATE, I64, self.b.mul(self.resize(count, I64), I64(words)))
        address, self.allocates = self[TOP], True
        self[TOP] = self.offset(address, count, words)
        self.doubt_if(self.b.icmp_unsigned(">", self[TOP], self.arena_end))
        return address

    def copy(self, target: IR, source: IR, count: IR, words: int) -> None:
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
