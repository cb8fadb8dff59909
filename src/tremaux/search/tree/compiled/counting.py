"""The compiled folds that add things up."""

from array import array
from typing import TYPE_CHECKING, Any

from llvmlite import ir

from tremaux.compiler.backend.emitter import Doubt
from tremaux.compiler.frontend import data
from tremaux.compiler.lowering import operators
from tremaux.compiler.lowering.flow import Code
from tremaux.compiler.types import floats, integers, layout
from tremaux.compiler.types.inference import FloatType
from tremaux.compiler.types.values import (
    F64,
    I1,
    I64,
    IR,
    Float,
    Int,
    Seq,
    Tuple,
    Value,
    Wrapping,
    constant,
)
from tremaux.search import replay
from tremaux.search.hooks import Hooks
from tremaux.search.tree import stratified
from tremaux.search.tree.compiled import bookkeeping
from tremaux.search.tree.compiled.folds import CompiledFold, Stack, Words, clear, placed_words
from tremaux.search.tree.compiled.hooks import CompiledHooks

if TYPE_CHECKING:
    from tremaux.compiler.lanes.widening import Widening


class Count(CompiledFold):
    def size(self, max_depth: int) -> int:
        return self.total_words

    def read(self, output: Words, fold: Any, hooks: Hooks) -> Any:
        return self.read_total(output, 0)

    def begin(self, code: Code, output: IR, lanes: "Widening | None" = None) -> None:
        super().begin(code, output, lanes)
        code["total"] = I64(0)
        if "weight" in self.unit.defined:
            code["total"] = lanes.splat(I64(0)) if lanes else self.total(0)

    def end(self, code: Code) -> None:
        code.store(code.resize(_summed(code, code["total"]), self.total, signed=True), self.output)

    def measure(self, hooks: CompiledHooks, state: Value) -> Int:
        weight = hooks.weight(state)
        if self.lanes:  # whose totals have only 64 bits
            return integers.within(hooks.code, weight, -(2**32), 2**32, Doubt.WIDTH)
        return integers.exact(hooks.code, weight)

    def solution(self, code: Code, measured: Any, stack: Stack) -> None:
        total = code["total"]
        code["total"] = code.b.add(total, integers.low_bits(code, measured, total.type.width))

    def solutions(self, code: Code, solved: IR, measured: Any, stack: Stack) -> None:
        code["total"] = code.b.add(code["total"], self._weights(code, solved, measured))

    def ignores(self, code: Code, count: Value) -> IR:
        return I1("weight" not in self.unit.defined)

    def pass_over(self, code: Code, count: Wrapping) -> None:
        code["total"] = code.b.add(code["total"], code.resize(count.ir, code["total"].type))

    def _weights(self, code: Code, solved: IR, weight: Int) -> IR:
        """The weight on each solved lane; or if they are all 1, how many there are."""
        lanes, b = self.lanes, code.b
        assert lanes
        if "weight" not in self.unit.defined:
            return code.intrinsic("ctpop", lanes.bits(solved))
        weights = lanes[I64(weight.lo) if weight.constant is not None else weight.ir]
        weights = b.select(solved, weights, weights.type(None))
        return (b.sext if weight.lo < 0 else b.zext)(weights, lanes.vector_type(I64))


def _summed(code: Code, value: IR) -> IR:
    is_vector = isinstance(value.type, ir.VectorType)
    return code.intrinsic("vector.reduce.add", value, returns=I64) if is_vector else value


class ByDepth(Count):
    record = bookkeeping.Depths

    @property
    def _row(self) -> int:
        return 1 + self.total_words

    def size(self, max_depth: int) -> int:
        return self.header_words + (max_depth + 2) * self._row

    def prepare(self, output: Words, fold: Any, task: Any) -> None:
        out = self.fields(output)
        out.first, out.last = 2**62, -1

    def read(self, output: Words, fold: Any, hooks: Hooks) -> dict[int, tuple[int, int]]:
        out, rows = self.fields(output), self.tail(output, "rows")
        places = {depth: depth * self._row for depth in range(out.first, out.last + 1)}
        result = {d: (rows[at], self.read_total(rows, at + 1)) for d, at in places.items()}
        if places:
            clear(rows, out.first * self._row, (out.last + 1) * self._row)
        return {depth: counts for depth, counts in result.items() if counts[0]}

    def begin(self, code: Code, output: IR, lanes: "Widening | None" = None) -> None:
        CompiledFold.begin(self, code, output, lanes)

    def end(self, code: Code) -> None:
        pass

    def nodes(self, code: Code, count: IR, stack: Stack) -> None:
        self.note(code, bookkeeping.note_nodes, stack, constant(self._row), Wrapping(count))

    def solution(self, code: Code, measured: Value, stack: Stack) -> None:
        self.note(code, bookkeeping.note_weight, stack, constant(self._row), measured)

    def solutions(self, code: Code, solved: IR, measured: Any, stack: Stack) -> None:
        assert self.lanes
        with code.when(code.negate(code.is_zero(self.lanes.bits(solved)))):
            total = _summed(code, self._weights(code, solved, measured))
            self.solution(code, Int(total, -(2**62), 2**62), stack)


class Tally(CompiledFold):
    """Where a cost may be of several classes, as 2 and 2.0 are, it keeps the trail of the first
    solution that has it, so that Python can ask the hook."""

    record = bookkeeping.Costs

    @property
    def _row(self) -> int:
        return 1 + self.total_words + layout.words(self.unit.slot("cost").type, self.unit.word)

    @property
    def _trails(self) -> int:
        return self._row << bookkeeping.SLOT_BITS

    def size(self, max_depth: int) -> int:
        return self.header_words + self._trails + bookkeeping.TRAIL_ROOM + max_depth + 1

    def prepare(self, output: Words, fold: Any, task: Any) -> None:
        if not data.has_one_class(self.unit.slot("cost").type) and task.origin is not None:
            raise data.Misfit  # its trails would not start at the root

    def read(self, output: Words, fold: Any, hooks: Hooks) -> dict[Any, int]:
        result: dict[Any, int] = {}
        out, rows = self.fields(output), self.tail(output, "rows")
        cost_type, row = self.unit.slot("cost").type, self._row
        trails, end = rows[self._trails : self._trails + out.written].tolist(), -1
        for slot in out.used[: out.count]:
            assert cost_type
            at = slot * row
            words = iter(rows[at + 1 + self.total_words : at + row])
            start, end = end + 1, trails.index(-1, end + 1) if trails else 0
            try:
                cost = data.read_flat(cost_type, words, self.unit.word)
            except data.Misfit:
                cost = hooks.problem.cost(replay.state_at(hooks, trails[start:end]))
            result[cost] = result.get(cost, 0) + self.read_total(rows, at + 1)
            clear(rows, at, at + row)
        out.count = out.written = 0
        return result

    def measure(self, hooks: CompiledHooks, state: Value) -> Value:
        cost = hooks.measure("cost", state)
        return Tuple((cost, integers.exact(hooks.code, hooks.weight(state))))

    def solution(self, code: Code, measured: Any, stack: Stack) -> None:
        cost, weight = measured.items
        words = placed_words(code, cost, 1 + self.total_words)
        trails_at = constant(0 if data.has_one_class(cost.type) else self._trails)
        self.note(code, bookkeeping.note_cost, stack, constant(self._row), words, weight, trails_at)


class Thin(CompiledFold):
    """The output is a copy of the fold's table, on which the functions of `stratified` work."""

    def size(self, max_depth: int) -> int:
        return stratified.LENGTH

    def prepare(self, output: Words, fold: stratified.Thin, task: Any) -> None:
        output[:] = memoryview(fold.table).cast("B").cast("q")

    def read(self, output: Words, fold: stratified.Thin, hooks: Hooks) -> None:
        fold.table[:] = array("d", output.tobytes())

    def _call(self, code: Code, function: Any, *args: Value) -> Value:
        cell = self.unit.slot("table").pin(FloatType())
        return code.inline(function, Seq("list", cell, self.output, I64(stratified.LENGTH)), *args)

    def _note(self, code: Code, total: int, stack: Stack, amount: IR) -> None:
        self._call(code, stratified.note, constant(total), _depth(stack), Float(amount))

    def step(self, code: Code, stack: Stack) -> None:
        self._note(code, stratified.STEPS, stack, F64(1.0))

    def nodes(self, code: Code, count: IR, stack: Stack) -> None:
        self._note(code, stratified.NODES, stack, F64(1.0))

    def measure(self, hooks: CompiledHooks, state: Value) -> Value:
        return Float(floats.as_float(hooks.code, hooks.weight(state)))

    def solution(self, code: Code, measured: Any, stack: Stack) -> None:
        self._note(code, stratified.SOLUTIONS, stack, measured.ir)

    def drops(self, code: Code, candidates: IR, stack: Stack) -> IR:
        count = Int(candidates, 0, 2**63 - 1)
        return operators.truth(code, self._call(code, stratified.is_dropped, _depth(stack), count))


def _depth(stack: Stack) -> Int:
    return Int(stack.depth(), 0, 2**40)
