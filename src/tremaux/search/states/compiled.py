"""The state graph in machine code: a kernel made of `searches`, and the memory that it works in."""

import mmap
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial
from itertools import islice, pairwise
from typing import Any, NamedTuple

from tremaux.compiler.backend.emitter import TOP, DeadEnd, Doubt
from tremaux.compiler.frontend.inputs import Binding
from tremaux.compiler.lowering.flow import Code
from tremaux.compiler.refusal import Unsupported
from tremaux.compiler.types import integers, layout
from tremaux.compiler.types.inference import IntType
from tremaux.compiler.types.values import I64, IR, Callee, Int, Seq, Tuple, Value, constant, flag
from tremaux.errors import DepthError, MemoryLimit
from tremaux.problem import Solution, State
from tremaux.search import encoding, replay
from tremaux.search.hooks import Hooks
from tremaux.search.states import searches, table, totals
from tremaux.search.states.graph import StateGraph, Steps, Trail
from tremaux.search.tree.compiled import listing
from tremaux.search.tree.compiled.arena import Arena
from tremaux.search.tree.compiled.hooks import CompiledHooks
from tremaux.search.tree.compiled.kernel import Kernel, Register, read
from tremaux.search.tree.engine import Doubted
from tremaux.support import memory
from tremaux.support.memory import Memory

LARGEST_HEAP = 2**32  # bytes: an entry's offset has 32 bits
SCRATCH_WORDS = 2**24
HUGE_PAGES = getattr(mmap, "MADV_HUGEPAGE", None)
STEP_SECONDS = 0.02
LISTS = ("frames", "edges", "listed", "found", "limbs")
QUESTIONS = ("layers", "shortest", "count", "tally", "best")


class Rules(NamedTuple):
    """The hooks as `searches` calls them."""

    extends: bool
    keeps_trails: bool
    """Whether a key may stand for several states, as 2 and 2.0, so that only a replay can tell."""
    load: Any
    candidates: Any
    step: Any
    rejects: Any
    is_solution: Any
    weight: Any
    improves: Any
    prunes: Any


class GraphKernel(Kernel):
    """`STACK` is the address of the table's registers, `LEVELS` that of each list's extent."""

    def __init__(self, hooks: Hooks, question: str, bits: int) -> None:
        self.question = QUESTIONS.index(question)
        super().__init__(hooks, bits)

    def emit(self, hooks: Hooks) -> Code:
        code, unit = self.begin(), self.unit
        code.counts_turns = False  # the searches keep count of their own fuel
        code.arena_start = read(code, Register.ARENA_START)
        code[TOP] = code.fresh = code.arena_base = read(code, Register.ARENA_BASE)
        code.arena_end = read(code, Register.ARENA_END)
        cell = unit.slot("numbers").pin(IntType(0, table.ADDRESS))
        registers = Seq("list", cell, read(code, Register.STACK), I64(table.REGISTERS))
        extents = layout.load_leaves(code, [I64] * 2 * len(LISTS), read(code, Register.LEVELS))
        lists = [Seq("list", cell, *extents[i : i + 2]) for i in range(0, len(extents), 2)]
        stage = Int(read(code, Register.STAGE), 0, table.ADDRESS)

        def save(state: Value, address: Int, limit: Int) -> Value:
            ends = (integers.low_bits(code, end, 64) for end in (address, limit))
            return Int(encoding.save(code, state, *ends), 0, table.ADDRESS)

        payload = constant(searches.PAYLOADS[self.question])
        states = Tuple((registers, stage, payload, _callee(save)), table.Table)
        rules = self._rules(CompiledHooks(unit, code, hooks))
        graph = Tuple((constant(self.question), states, registers, *lists, rules), searches.Graph)
        root = layout.load(code, unit.state_type, read(code, Register.ORIGIN))
        try:
            with suppress(DeadEnd):
                status = code.inline(searches.run, graph, root)
                assert isinstance(status, Int)
                code.b.ret(integers.low_bits(code, status, 64))
        except Unsupported as refusal:
            refusal.where = hooks.where("step") if "merged" in refusal.reason else refusal.where
            raise
        return code

    @property
    def keeps_trails(self) -> bool:
        return not encoding.tells_all(self.unit.state_type)

    def _rules(self, hooks: CompiledHooks) -> Tuple:
        code, best = hooks.code, listing.Best(self.unit)
        best.begin(code, read(code, Register.OUTPUT))

        def load(address: Int) -> Value:
            code[TOP] = code.arena_base  # nothing outlives the state before
            return encoding.load(code, self.unit.state_type, integers.low_bits(code, address, 64))

        def test(emit: Callable[[Value], IR]) -> Callee:
            return _callee(lambda state: flag(emit(state)))

        return Tuple(
            (
                constant(self.unit.extend_solutions),
                constant(self.keeps_trails),
                *map(_callee, (load, hooks.candidates, hooks.step)),
                *map(test, (hooks.rejects, hooks.is_solution)),
                _callee(hooks.weight),
                test(lambda state: best.improves(code, best.measure(hooks, state))),
                test(lambda state: best.prunes(hooks, state)),
            ),
            Rules,
        )


def _callee(emit: Any) -> Callee:
    return Callee(lambda args, _: emit(*args))


class NativeGraph(StateGraph):
    """Raises `Doubted` if the question must be asked again of a wider kernel, or of Python."""

    root = table.FIRST_ENTRY

    def __init__(
        self,
        kernel: GraphKernel,
        hooks: Hooks,
        binding: Binding,
        max_memory: int,
        limit: int | None,
    ) -> None:
        super().__init__(hooks, limit)
        hooks.only_step_writes = True  # a hashable state cannot be written to
        scratch = memory.scaled(SCRATCH_WORDS)
        self.kernel, self.binding, self._next_look = kernel, binding, 0.0
        self.heap = Memory(min(max_memory, LARGEST_HEAP) // 8 + 2 * scratch, HUGE_PAGES)
        self.scratch, self.arena = Memory(scratch), Arena()
        self.stage = Memory(table.MOST_STAGED * table.STAGE_ROW // 8)
        self.lists = {name: Memory(min(max_memory // 16 + 4096, 2**30 - 1)) for name in LISTS}
        self.shared = Memory(table.REGISTERS + 2 * len(LISTS))
        self.output, self.registers = Memory(listing.Best.TRAIL), Memory(len(Register))
        self.r = r = self.shared.words
        for i, held in enumerate(self.lists.values()):
            at = table.REGISTERS + 2 * i
            r[at], r[at + 1] = held.address, len(held.words)
        r[table.HEAP], r[table.END] = self.heap.address, table.FIRST_ENTRY
        r[table.SCRATCH] = r[table.STAGED_END] = self.scratch.address
        r[table.SCRATCH_END] = self.scratch.address + 4 * scratch
        r[table.MAX_DEPTH], r[table.SLOT_BITS] = min(hooks.max_depth, 2**60), 8
        origin = self.arena.place_state(kernel.unit, hooks.root(), 0)
        for register, value in {
            Register.INPUTS: binding.address,
            Register.OUTPUT: self.output.address,
            Register.STACK: self.shared.address,
            Register.LEVELS: self.shared.address + 8 * table.REGISTERS,
            Register.ORIGIN: origin,
            Register.STAGE: self.stage.address,
            Register.ARENA_START: self.arena.start,
            Register.ARENA_BASE: self.arena.top,
            Register.ARENA_END: self.arena.end,
        }.items():
            self.registers.words[register] = value
        self._grow()

    def _grow(self) -> None:
        """Give the kernel a new hash table to fill. The old one is freed first."""
        r = self.r
        needed = r[table.END] + r[table.STAGED_END] - r[table.SCRATCH] + 16 * r[table.STAGED]
        if needed >= min(LARGEST_HEAP, len(self.heap.bytes) - 64):
            raise MemoryLimit.at(len(self.heap.bytes), r[table.STATES])
        bits = r[table.SLOT_BITS]
        if (r[table.STATES] + r[table.STAGED]) * 2 >> bits:
            bits += 3 if bits < 17 else 1
        room = min((4 * needed + 2**20).bit_length(), 32)
        r[table.SLOT_BITS], r[table.OFFSET_BITS] = (
            bits,
            min(room, len(self.heap.bytes).bit_length() - 1),
        )
        if needed >> r[table.OFFSET_BITS]:
            raise MemoryLimit.at(len(self.heap.bytes), r[table.STATES])
        self.slots = None
        self.slots = Memory((2**bits + table.SPARE_SLOTS) // 2, HUGE_PAGES)
        r[table.SLOTS] = self.slots.address
        r[table.REHASHED], r[table.REHASH_END] = table.FIRST_ENTRY, r[table.END]

    def _run(self, phase: int) -> Steps:
        r, fuel = self.r, 2_000
        r[table.PHASE] = phase
        while True:
            r[table.FUEL], r[table.EXPLORED], began = fuel, 0, time.perf_counter()
            status = self.kernel.code.call(self.registers.address)
            if status not in (searches.DONE, *Doubt) and self._has_enough(status > searches.GROW):
                return
            if status in tuple(Doubt):
                raise Doubted(too_narrow=status == Doubt.WIDTH)
            if status == searches.TOO_DEEP:
                raise DepthError.at(self.hooks.max_depth)
            if status == searches.CYCLE:
                raise self.cycle(self._state(r[table.NODE]))
            if status == searches.GROW:
                self._grow()
            elif status == searches.PAUSED:
                fuel = int(fuel * min(STEP_SECONDS / (time.perf_counter() - began + 1e-6), 4)) + 1
            yield r[table.EXPLORED]
            if status == searches.DONE:
                return

    def _has_enough(self, is_urgent: bool) -> bool:
        """Whether a count has reached its limit. All that it has found is on its stack."""
        began = time.perf_counter()
        if self.limit is None or not (is_urgent or began >= self._next_look):
            return False
        frames = self.lists["frames"].words[: self.r[table.DEPTH] * searches.FRAME]
        found = sum(map(self.solutions_at, frames[searches.ENTRY :: searches.FRAME]))
        self._next_look = began + 10 * (time.perf_counter() - began)
        self.answer = found if found >= self.limit else None
        return self.answer is not None

    def _state(self, entry: int) -> Any:
        at = entry + searches.PAYLOADS[self.kernel.question]
        key = self.heap.bytes[at + (1 if self.heap.bytes[at] < table.LONG else 5) :]
        return encoding.read(iter(key), self.kernel.unit.state_type, self.kernel.unit.word)

    def _payload(self, entry: int) -> int:
        size = searches.PAYLOADS[self.kernel.question]
        return int.from_bytes(self.heap.bytes[entry : entry + size], "little")

    def _list(self, name: str, register: int) -> list[int]:
        return self.lists[name].words[: self.r[register]].tolist()

    def layers(self) -> Steps:
        self.answer, ends = [], self.lists["listed"].words
        for explored in self._run(searches.START):
            done = len(self.answer)
            new = ends[max(done - 1, 0) : self.r[table.LISTED]].tolist()
            self.answer += [b - a for a, b in pairwise(new if done else [0, *new])]
            yield explored

    def shortest(self) -> Steps:
        yield from self._run(searches.START)
        entry, trail = self.r[table.NODE], []
        if entry:
            while parent := self._payload(entry):
                trail.append(self.children(parent).index(entry))
                entry = parent
                yield 0
            self.answer = replay.solution_at(self.hooks, trail[::-1])

    def count(self) -> Steps:
        yield from self._run(searches.START)
        if self.answer is None:
            self.answer = self.solutions_at(self.root)

    def tally(self) -> Steps:
        yield from self._run(searches.START)
        yield from self._run(searches.SPREAD)
        self.answer = {}
        for entry, state in self._solved():
            self.add_to_tally(state, self.solutions_at(entry))
            yield 0

    def _solved(self) -> Iterator[tuple[int, State]]:
        found = iter(self.lists["found"].words[: self.r[table.FOUND]])
        for entry in found:
            if self.kernel.keeps_trails:
                yield entry, replay.state_at(self.hooks, list(islice(found, next(found))))
            else:
                yield entry, self._state(entry)

    def best(self) -> Steps:
        trail: list[int] = []
        for explored in self._run(searches.START):
            if self.r[table.FOUND]:
                trail, self.r[table.FOUND] = self._list("listed", table.LISTED), 0
                self.answer = replay.solution_at(self.hooks, trail)
            yield explored
        if self.answer and "bound" in self.hooks.defined:
            replay.check_bounds(self.hooks, trail, self.answer.cost)

    def solutions(self, trails: Iterable[Trail]) -> list[Solution]:
        rebuild = partial(replay.state_after, self.hooks)
        return [
            Solution(self.hooks.problem, path, rebuild) for path in replay.paths(self.hooks, trails)
        ]

    def children(self, node: int) -> list[int | None]:
        self.r[table.NODE] = node
        for _ in self._run(searches.EXPAND):
            pass
        return [child or None for child in self._list("edges", table.EDGES)]

    def solutions_at(self, node: int) -> int:
        return totals.value(self.lists["limbs"].words, self._payload(node) >> 2)
