"""The compiled twins of the folds: which hooks each calls, and how Python reads its output.

What they write down on the way is in `bookkeeping`.
"""

import ctypes
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable
from typing import TYPE_CHECKING, Any, ClassVar, Protocol

from llvmlite import ir

from tremaux.compiler.lowering.flow import Code, Label
from tremaux.compiler.types import integers, layout, wrapping
from tremaux.compiler.types.values import (
    F64,
    I1,
    I64,
    IR,
    NONE,
    Callee,
    Int,
    Lazy,
    Tuple,
    Value,
    Wrapping,
    constant,
)
from tremaux.search.hooks import Hooks
from tremaux.search.tree.compiled.bookkeeping import Here
from tremaux.search.tree.compiled.hooks import CompiledHooks, ProblemUnit

if TYPE_CHECKING:
    from tremaux.compiler.lanes.widening import Widening

MOST_LEVELS = 2**22  # of a compiled walk

Words = Any
"""A memoryview of 64-bit words. They are zero at first, and `read` leaves zero what must be."""


class Stack(Protocol):
    """What a fold may ask of a walk, about the node being visited."""

    def depth(self) -> IR: ...

    def each_level(self, body: Callable[[Value, IR], object]) -> None:
        """Emit `body(choice, its index)` for each choice on the path."""

    def pause(self) -> None:
        """End the slice after this node, or on lanes after this round."""


class CompiledFold(ABC):
    record: ClassVar[Any] = None
    """The structure of `bookkeeping` that its output starts with."""
    variant: Hashable = None
    """That of its twin."""
    runs_ahead = False
    """Whether the walk makes nodes before it has told the fold of all earlier solutions."""
    lanes: "Widening | None" = None
    """The lanes whose solutions it takes all at once."""

    def __init__(self, unit: ProblemUnit) -> None:
        self.unit = unit
        self.total_words = max(unit.word.bits, 64) // 64 + 1
        """A word more than a weight, so that no slice can overflow a sum of them."""

    @property
    def total(self) -> ir.IntType:
        return ir.IntType(64 * self.total_words)

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "output": None, "lanes": None}  # these belong to the IR

    @abstractmethod
    def size(self, max_depth: int) -> int:
        """How many words of output it needs."""

    def prepare(self, output: Words, fold: Any, task: Any) -> None:  # noqa: B027 (optional)
        """Before a slice, in Python. Raises `Misfit`."""

    @abstractmethod
    def read(self, output: Words, fold: Any, hooks: Hooks) -> Any:
        """After a slice, in Python: its result."""

    def begin(self, code: Code, output: IR, lanes: "Widening | None" = None) -> None:
        """Emit what comes before the walk."""
        self.output, self.lanes = output, lanes

    def end(self, code: Code) -> None:  # noqa: B027 (optional)
        """Emit what comes after it."""

    def step(self, code: Code, stack: Stack) -> None:  # noqa: B027 (optional)
        """Take note of a state, which may yet be rejected. Not called on lanes."""

    def nodes(self, code: Code, count: IR, stack: Stack) -> None:  # noqa: B027 (optional)
        """Take note of `count` nodes that were not rejected."""

    def prunes(self, hooks: CompiledHooks, state: Value, stack: Stack | None = None) -> IR:
        """Whether to leave out the children of `state`."""
        return I1(0)

    def drops(self, code: Code, candidates: IR, stack: Stack) -> IR:
        """The same, once it is known that there are so many of them."""
        return I1(0)

    def measure(self, hooks: CompiledHooks, state: Value) -> Value:
        """What the fold needs to know of a solution. On lanes, only this part calls hooks."""
        return NONE

    @abstractmethod
    def solution(self, code: Code, measured: Value, stack: Stack) -> None:
        """Take note of a solution."""

    def solutions(self, code: Code, solved: IR, measured: Value, stack: Stack) -> None:
        """Take note of the lanes in `solved`. `measured` is a scalar value that lanes have run."""
        assert self.lanes
        each_lane(self.lanes, solved, measured, lambda _, one: self.solution(code, one, stack))

    # A walk on lanes that keeps order pays for each solution that it tells, so it asks these first.

    def spurns(self, code: Code, measured: Value) -> IR:
        """Whether a solution is of no use, whatever is found before it."""
        return I1(0)

    def ignores(self, code: Code, count: Value) -> IR:
        """Whether `pass_over` will do for the next `count` solutions."""
        return I1(0)

    def pass_over(self, code: Code, count: Wrapping) -> None:  # noqa: B027 (optional)
        """Take note of so many solutions."""

    def note(self, code: Code, function: Any, *args: Value | Stack) -> Value:
        """Emit a call of a function of `bookkeeping`, with the output and then `args`."""
        values = [arg if isinstance(arg, Value) else self._here(code, arg) for arg in args]
        counted, code.counts_turns = code.counts_turns, False
        try:
            return code.inline(function, Wrapping(self.output, self.record), *values)
        finally:
            code.counts_turns = counted

    def _here(self, code: Code, stack: Stack) -> Value:
        def each_step(body: Callable[[Value], object]) -> None:
            stack.each_level(lambda choice, index: body(Tuple((choice, Wrapping(index)))))

        def add(words: Wrapping, at: Value, weight: Int) -> None:
            place = code.offset(words.ir, wrapping.converted(code, at))
            more = integers.low_bits(code, weight, self.total.width)
            code.store(code.b.add(code.load(self.total, place), more), place)

        actions = (lambda: Lazy(each_step, code.innermost_loop)), stack.pause, add
        return Tuple((Wrapping(stack.depth()), *map(callee, actions)), Here)

    def fields(self, output: Words) -> Any:
        return self.record.from_buffer(output)

    def tail(self, output: Words, name: str) -> Words:
        """The output from the field of that name on."""
        return output[getattr(self.record, name).offset // 8 :]

    @property
    def header_words(self) -> int:
        return ctypes.sizeof(self.record) // 8

    def read_total(self, output: Words, index: int) -> int:
        words = output[index : index + self.total_words]
        return int.from_bytes(words.tobytes(), "little", signed=True)


def each_lane(
    lanes: "Widening", chosen: IR, value: Value, body: Callable[[IR, Value], object]
) -> None:
    """Emit `body(lane, what value is there)` for each of the `chosen` lanes."""
    code: Any = lanes.code
    b, vectors = code.b, [lanes[leaf] for leaf in layout.flatten(code, value, value.type)]
    code["chosen"] = lanes.bits(chosen)

    def take_one(done: Label) -> None:
        left = code["chosen"]
        done.jump_if(code.is_zero(left))
        lane = code.intrinsic("cttz", left, I1(1))
        code["chosen"] = b.and_(left, b.sub(left, I64(1)))
        body(lane, layout.rebuild(value.type, (b.extract_element(v, lane) for v in vectors)))

    code.loop(take_one)
    del code.variables["chosen"]


def callee(emit: Any) -> Callee:
    return Callee(lambda args, _: emit(*args) or NONE)


def unrolled(code: Code, items: list[Value]) -> Lazy:
    """A generator of `items`. A loop over it is written out, however long."""
    return Lazy(lambda body: [body(item) for item in items], code.innermost_loop)


def placed_words(code: Code, value: Value, first: int = 0) -> Callee:
    """A function that gives each word of a flat `value`, after its place counted from `first`."""
    b, words = code.b, []
    for leaf in layout.flatten(code, value, value.type):
        bits = b.bitcast(leaf, I64) if leaf.type == F64 else leaf
        shifts = range(0, bits.type.width, 64)
        words += [code.resize(b.lshr(bits, bits.type(shift)), I64) for shift in shifts]
    pairs: list[Value] = [Tuple((constant(at), Wrapping(x))) for at, x in enumerate(words, first)]
    return callee(lambda: unrolled(code, pairs))


def clear(output: Words, start: int, end: int) -> None:
    output[start:end] = memoryview(bytes(8 * (end - start))).cast("q")
