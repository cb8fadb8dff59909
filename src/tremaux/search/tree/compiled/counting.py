"""The compiled folds that add things up."""

from array import array
from typing import TYPE_CHECKING, Any

from llvmlite import ir

from tremaux.compiler.backend.emitter import Doubt
from tremaux.compiler.frontend import data
from tremaux.compiler.lowering import operators
from tremaux.compiler.lowering.flow import Code, Label
from tremaux.compiler.types import floats, integers, layout
from tremaux.compiler.types.inference import FloatType
from tremaux.compiler.types.values import F64, I64, IR, Float, Int, Seq, Tuple, Value, constant
from tremaux.search import replay
from tremaux.search.hooks import Hooks
from tremaux.search.tree import stratified
from tremaux.search.tree.compiled.folds import CompiledFold, Stack, Words, clear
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
    """The first and last depth that were met, then for each depth its nodes and solutions."""

    def size(self, max_depth: int) -> int:
        return 2 + (max_depth + 2) * (1 + self.total_words)

    def read(self, output: Words, fold: Any, hooks: Hooks) -> dict[int, tuple[int, int]]:
        row = 1 + self.total_words
        places = {depth: 2 + depth * row for depth in range(output[0], output[1] + 1)}
        result = {d: (output[at], self.read_total(output, at + 1)) for d, at in places.items()}
        if places:
            clear(output, 2 + output[0] * row, 2 + (output[1] + 1) * row)
        return {depth: counts for depth, counts in result.items() if counts[0]}

    def begin(self, code: Code, output: IR, lanes: "Widening | None" = None) -> None:
        CompiledFold.begin(self, code, output, lanes)
        layout.store(code, [I64(2**62), I64(-1)], output)

    def end(self, code: Code) -> None:
        pass

    def _row(self, code: Code, stack: Stack) -> IR:
        return code.offset(code.b.add(self.output, I64(16)), stack.depth(), 1 + self.total_words)

    def nodes(self, code: Code, count: IR, stack: Stack) -> None:
        row = self._row(code, stack)
        before = code.load(I64, row)
        code.store(code.b.add(before, count), row)
        with code.when(code.is_zero(before), is_rare=True):
            for end, extreme in enumerate(("smin", "smax")):
                met = code.load(I64, self.output, end)
                code.store(code.intrinsic(extreme, met, stack.depth()), self.output, end)

    def solution(self, code: Code, measured: Value, stack: Stack) -> None:
        self.add_weight(code, self._row(code, stack), 1, measured)

    def solutions(self, code: Code, solved: IR, measured: Any, stack: Stack) -> None:
        assert self.lanes
        with code.when(code.negate(code.is_zero(self.lanes.bits(solved)))):
            total = _summed(code, self._weights(code, solved, measured))
            self.solution(code, Int(total, -(2**62), 2**62), stack)


class Tally(CompiledFold):
    """A hash table of costs, after the list of the slots that are in use.

    Where a cost may be of several classes, as 2 and 2.0 are, the trail of the first solution that
    has it follows the table, so that Python can ask the hook.
    """

    SLOTS = 2**13
    TABLE = 2 + SLOTS
    WRITTEN = TABLE - 1
    ROOM = 2**16  # words of trails after which the slice ends

    @property
    def _row(self) -> int:
        """Whether the slot is used, its total, and its cost."""
        return 1 + self.total_words + layout.words(self.unit.slot("cost").type, self.unit.word)

    def size(self, max_depth: int) -> int:
        return self._trails + self.ROOM + max_depth + 1

    @property
    def _trails(self) -> int:
        return self.TABLE + self.SLOTS * self._row

    def prepare(self, output: Words, fold: Any, task: Any) -> None:
        if not data.has_one_class(self.unit.slot("cost").type) and task.origin is not None:
            raise data.Misfit  # its trails would not start at the root

    def read(self, output: Words, fold: Any, hooks: Hooks) -> dict[Any, int]:
        result: dict[Any, int] = {}
        cost_type, row = self.unit.slot("cost").type, self._row
        trails = output[self._trails : self._trails + output[self.WRITTEN]].tolist()
        end = -1
        for slot in output[1 : 1 + output[0]]:
            assert cost_type
            at = self.TABLE + slot * row
            words = iter(output[at + 1 + self.total_words : at + row])
            start, end = end + 1, trails.index(-1, end + 1) if trails else 0
            try:
                cost = data.read_flat(cost_type, words, self.unit.word)
            except data.Misfit:
                cost = hooks.problem.cost(replay.state_at(hooks, trails[start:end]))
            result[cost] = result.get(cost, 0) + self.read_total(output, at + 1)
            clear(output, at, at + row)
        output[0] = output[self.WRITTEN] = 0
        return result

    def measure(self, hooks: CompiledHooks, state: Value) -> Value:
        cost = hooks.measure("cost", state)
        return Tuple((cost, integers.exact(hooks.code, hooks.weight(state))))

    def solution(self, code: Code, measured: Any, stack: Stack) -> None:
        b, (cost, weight) = code.b, measured.items
        key = [_bits_of(code, leaf) for leaf in layout.flatten(code, cost, cost.type)]
        digest = I64(0)
        for leaf in key:
            digest = b.mul(b.xor(digest, code.resize(leaf, I64)), I64(0x2545F4914F6CDD1D))
        code["slot"] = b.lshr(digest, I64(65 - self.SLOTS.bit_length()))

        def row() -> IR:
            return code.offset(b.add(self.output, I64(8 * self.TABLE)), code["slot"], self._row)

        def probe(found: Label) -> None:
            with code.when(code.is_zero(code.load(I64, row()))):
                used = b.add(code.load(I64, self.output), I64(1))
                code.store(used, self.output)
                code.store(code["slot"], self.output, used)
                layout.store(code, [I64(1), self.total(0), *key], row())
                with code.when(b.icmp_signed(">", used, I64(self.SLOTS // 2))):
                    stack.pause()
                if not data.has_one_class(cost.type):
                    self._write_trail(code, stack)
                found.jump()
            held = layout.load_leaves(code, [k.type for k in key], row(), 1 + self.total_words)
            differ = [b.icmp_unsigned("!=", *pair) for pair in zip(key, held, strict=True)]
            found.jump_if(code.negate(code.either(*differ)))
            code["slot"] = b.and_(b.add(code["slot"], I64(1)), I64(self.SLOTS - 1))

        code.loop(probe)
        self.add_weight(code, row(), 1, weight)
        del code.variables["slot"]

    def _write_trail(self, code: Code, stack: Stack) -> None:
        def write(index: IR) -> None:
            written = code.load(I64, self.output, self.WRITTEN)
            code.store(index, code.offset(self.output, written), self._trails)
            code.store(code.b.add(written, I64(1)), self.output, self.WRITTEN)

        stack.each_level(lambda _, index: write(index))
        write(I64(-1))
        written = code.load(I64, self.output, self.WRITTEN)
        with code.when(code.b.icmp_signed(">", written, I64(self.ROOM))):
            stack.pause()


def _bits_of(code: Code, leaf: IR) -> IR:
    return code.b.bitcast(leaf, I64) if leaf.type == F64 else leaf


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
