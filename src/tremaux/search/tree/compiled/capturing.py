"""The compiled folds of an unbroken walk. No replay can find its states again, so they write out
each solution whole: the length of its path, its choices, and its state."""

from collections.abc import Iterator
from typing import Any

from tremaux.compiler.frontend import data
from tremaux.compiler.lowering.flow import Code
from tremaux.compiler.refusal import Unsupported
from tremaux.compiler.types import wrapping
from tremaux.compiler.types.inference import IntType, Type
from tremaux.compiler.types.values import I64, IR, Int, Tuple, Value, Wrapping
from tremaux.problem import Solution
from tremaux.search import encoding, shapes
from tremaux.search.hooks import Hooks
from tremaux.search.tree.compiled import bookkeeping, listing
from tremaux.search.tree.compiled.folds import MOST_LEVELS, Stack, Words
from tremaux.search.tree.compiled.hooks import CompiledHooks, ProblemUnit

ROOM = 2**21  # words
_DEPTH = IntType(0, 2**40)


class _Writer:
    def __init__(self, unit: ProblemUnit) -> None:
        self.unit = unit
        self.choice_type: Type | None = None

    def write(self, code: Code, state: Value, stack: Stack, start: IR, limit: IR) -> IR:
        """Returns the address at which the solution ends."""
        code["end"] = encoding.write(code, Int(stack.depth(), _DEPTH.lo, _DEPTH.hi), start, limit)

        def add(value: Value) -> None:
            if not data.has_one_class(value.type):
                raise Unsupported("a number in a solution may be of several classes")
            code["end"] = encoding.write(code, value, code["end"], limit)

        def add_choice(choice: Value, _: IR) -> None:
            self.choice_type = choice.type
            add(choice)

        stack.each_level(add_choice)
        add(state.items[0] if self.unit.is_path_form and isinstance(state, Tuple) else state)
        end = code["end"]
        del code.variables["end"]
        return end

    def read(self, octets: Iterator[int], hooks: Hooks) -> Solution:
        types = _DEPTH, self.choice_type, self.unit.states.type
        depth, choice, state = (encoding.shape_of(type_, self.unit.word) for type_ in types)
        path = tuple([shapes.read(octets, choice) for _ in range(shapes.read(octets, depth))])
        return Solution.at(hooks.problem, path, shapes.read(octets, state))


class Capture(listing.Collect):
    """Here `ends` counts bytes."""

    def __init__(self, unit: ProblemUnit) -> None:
        super().__init__(unit)
        self.writer = _Writer(unit)

    def size(self, max_depth: int) -> int:
        return self.header_words + 2 * ROOM

    def read(self, output: Words, fold: Any, hooks: Hooks) -> list[Any]:
        octets = iter(self.tail(output, "words").cast("B"))
        return [self.writer.read(octets, hooks) for _ in range(self.fields(output).count)]

    def measure(self, hooks: CompiledHooks, state: Value) -> Value:
        return state

    def solution(self, code: Code, measured: Value, stack: Stack) -> None:
        b, first = code.b, code.offset(self.output, I64(self.header_words))
        start = b.add(first, wrapping.converted(code, self.note(code, bookkeeping.written)))
        end = self.writer.write(code, measured, stack, start, code.offset(first, I64(ROOM)))
        self.note(code, bookkeeping.end_path, stack, Wrapping(b.sub(end, first)))


class CaptureBest(listing.Best):
    """The best solution so far lies after the room for its trail."""

    def __init__(self, unit: ProblemUnit) -> None:
        super().__init__(unit)
        self.writer = _Writer(unit)

    def size(self, max_depth: int) -> int:
        return self._start + 2 * ROOM

    @property
    def _start(self) -> int:
        return super().size(MOST_LEVELS + 2)

    def measure(self, hooks: CompiledHooks, state: Value) -> Value:
        return Tuple((super().measure(hooks, state), state))

    def solution(self, code: Code, measured: Any, stack: Stack) -> None:
        cost, state = measured.items
        with code.when(self.improves(code, cost)):
            start = code.offset(self.output, I64(self._start))
            self.writer.write(code, state, stack, start, code.offset(start, I64(ROOM)))
            self.note(code, bookkeeping.note_trail, stack)

    def kept(self, output: Words, hooks: Hooks) -> Solution:
        return self.writer.read(iter(output[self._start :].cast("B")), hooks)
