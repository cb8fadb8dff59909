"""The state graph in machine code: a question's kernel, and the memory that it works in."""

import ctypes
import dataclasses
import mmap
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from types import ModuleType
from typing import Any, NamedTuple

from tremaux.compiler.backend.emitter import TOP, DeadEnd, Doubt
from tremaux.compiler.frontend.inputs import Binding
from tremaux.compiler.lowering.flow import Code
from tremaux.compiler.refusal import Unsupported
from tremaux.compiler.types import integers, layout
from tremaux.compiler.types.inference import IntType, Slot
from tremaux.compiler.types.values import I64, IR, Callee, Int, Seq, Tuple, Value, constant, flag
from tremaux.errors import DepthError, MemoryLimit
from tremaux.problem import Solution, State
from tremaux.search import encoding, replay
from tremaux.search.hooks import Hooks
from tremaux.search.states import expanding, table, totals
from tremaux.search.states.graph import StateGraph, Steps, Trail
from tremaux.search.states.shared import Pile, Shared
from tremaux.search.tree.compiled import listing
from tremaux.search.tree.compiled.arena import Arena
from tremaux.search.tree.compiled.folds import callee
from tremaux.search.tree.compiled.hooks import CompiledHooks
from tremaux.search.tree.compiled.kernel import Kernel, Register, read
from tremaux.search.tree.engine import Doubted
from tremaux.support import memory
from tremaux.support.memory import Memory

LARGEST_HEAP = 2**32  # bytes: an entry's offset has 32 bits
SCRATCH_WORDS = 2**24
HUGE_PAGES = getattr(mmap, "MADV_HUGEPAGE", None)
STEP_SECONDS = 0.02


class _PileWords(ctypes.Structure):
    _fields_ = tuple((name, ctypes.c_int64) for name in ("address", "room", "size"))


class _SharedWords(ctypes.Structure):
    """`Shared` as it lies in memory."""

    _fields_ = tuple(
        (field.name, _PileWords if field.type is Pile else ctypes.c_int64)
        for field in dataclasses.fields(Shared)
    )


def _shared_value(code: Code, address: IR, cell: Slot) -> Tuple:
    """The same, as the compiler sees an instance of the dataclass."""

    def number(offset: int) -> Value:
        return Seq("box", cell, code.b.add(address, I64(offset)), I64(1))

    def pile(offset: int) -> Value:
        items = Seq("list", cell, *layout.load_leaves(code, [I64] * 2, address, offset // 8))
        return Tuple((items, number(offset + _PileWords.size.offset)), Pile)

    fields = [(f.type, getattr(_SharedWords, f.name).offset) for f in dataclasses.fields(Shared)]
    return Tuple(tuple((pile if kind is Pile else number)(at) for kind, at in fields), Shared)


class Rules(NamedTuple):
    """The hooks as a kernel calls them."""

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
    """`question` is one of the modules beside this. `STACK` is the address of `Shared`."""

    def __init__(self, hooks: Hooks, question: ModuleType, bits: int) -> None:
        self.question = question
        super().__init__(hooks, bits)

    def emit(self, hooks: Hooks) -> Code:
        code, unit = self.begin(), self.unit
        code.counts_turns = False  # the searches keep count of their own fuel
        code.arena_start = read(code, Register.ARENA_START)
        code[TOP] = code.fresh = code.arena_base = read(code, Register.ARENA_BASE)
        code.arena_end = read(code, Register.ARENA_END)
        cell = unit.slot("numbers").pin(IntType(0, table.ADDRESS))
        shared = _shared_value(code, read(code, Register.STACK), cell)
        stage = Int(read(code, Register.STAGE), 0, table.ADDRESS)

        def save(state: Value, address: Int, limit: Int) -> Value:
            ends = (integers.low_bits(code, end, 64) for end in (address, limit))
            return Int(encoding.save(code, state, *ends), 0, table.ADDRESS)

        states = Tuple((shared, stage, constant(self.question.PAYLOAD), callee(save)), table.Table)
        rules = self._rules(CompiledHooks(unit, code, hooks))
        graph = Tuple((states, shared, rules), expanding.Graph)
        search = callee(partial(code.inline, self.question.kernel))
        root = layout.load(code, unit.state_type, read(code, Register.ORIGIN))
        try:
            with suppress(DeadEnd):
                status = code.inline(expanding.run, graph, root, search)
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
            return callee(lambda state: flag(emit(state)))

        return Tuple(
            (
                constant(self.unit.extend_solutions),
                constant(self.keeps_trails),
                *map(callee, (load, hooks.candidates, hooks.step)),
                *map(test, (hooks.rejects, hooks.is_solution)),
                callee(hooks.weight),
                test(lambda state: best.improves(code, best.measure(hooks, state))),
                test(lambda state: best.prunes(hooks, state)),
            ),
            Rules,
        )


class CompiledGraph(StateGraph):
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
        self.kernel, self.binding = kernel, binding
        self.heap = Memory(min(max_memory, LARGEST_HEAP) // 8 + 2 * scratch, HUGE_PAGES)
        self.scratch, self.arena = Memory(scratch), Arena()
        self.stage = Memory(table.MOST_STAGED * table.STAGE_ROW // 8)
        self.output, self.registers = (
            Memory(ctypes.sizeof(listing.Best.record) // 8),
            Memory(len(Register)),
        )
        self.shared = shared = _SharedWords()
        room = min(max_memory // 16 + 4096, 2**30 - 1)
        self.memory = {name: Memory(room) for name in kernel.question.PILES}
        for name, held in self.memory.items():
            setattr(shared, name, _PileWords(held.address, room, 0))
        shared.heap, shared.end = self.heap.address, table.FIRST_ENTRY
        shared.scratch = shared.staged_end = self.scratch.address
        shared.scratch_end = self.scratch.address + 4 * scratch
        shared.max_depth, shared.slot_bits = min(hooks.max_depth, 2**60), 8
        origin = self.arena.place_state(kernel.unit, hooks.root(), 0)
        for register, value in {
            Register.INPUTS: binding.address,
            Register.OUTPUT: self.output.address,
            Register.STACK: ctypes.addressof(shared),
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
        shared = self.shared
        needed = shared.end + shared.staged_end - shared.scratch + 16 * shared.staged
        if needed >= min(LARGEST_HEAP, len(self.heap.bytes) - 64):
            raise MemoryLimit.at(len(self.heap.bytes), shared.states)
        bits = shared.slot_bits
        if (shared.states + shared.staged) * 2 >> bits:
            bits += 3 if bits < 17 else 1
        room = min((4 * needed + 2**20).bit_length(), 32)
        shared.slot_bits, shared.offset_bits = (
            bits,
            min(room, len(self.heap.bytes).bit_length() - 1),
        )
        if needed >> shared.offset_bits:
            raise MemoryLimit.at(len(self.heap.bytes), shared.states)
        self.slots = None
        self.slots = Memory((2**bits + table.SPARE_SLOTS) // 2, HUGE_PAGES)
        shared.slots = self.slots.address
        shared.rehashed, shared.rehash_end = table.FIRST_ENTRY, shared.end

    def run(self, phase: int, has_enough: Callable[[bool], bool] = lambda _: False) -> Steps:
        """Call the kernel until it is done, or `has_enough`, which is told if an error is next."""
        shared, fuel = self.shared, 2_000
        shared.phase = phase
        while True:
            shared.fuel, shared.explored, began = fuel, 0, time.perf_counter()
            status = self.kernel.code.call(self.registers.address)
            if status in tuple(Doubt):
                raise Doubted(too_narrow=status == Doubt.WIDTH)
            if status != expanding.DONE and has_enough(status > expanding.GROW):
                return
            if status == expanding.TOO_DEEP:
                raise DepthError.at(self.hooks.max_depth)
            if status == expanding.CYCLE:
                raise self.cycle(self.state(shared.node))
            if status == expanding.GROW:
                self._grow()
            elif status == expanding.PAUSED:
                fuel = int(fuel * min(STEP_SECONDS / (time.perf_counter() - began + 1e-6), 4)) + 1
            yield shared.explored
            if status == expanding.DONE:
                return

    def state(self, entry: int) -> State:
        at = entry + self.kernel.question.PAYLOAD
        key = self.heap.bytes[at + (1 if self.heap.bytes[at] < table.LONG else 5) :]
        return encoding.read(iter(key), self.kernel.unit.state_type, self.kernel.unit.word)

    def payload(self, entry: int) -> int:
        """What the question has noted beside a state, in its `PAYLOAD` bytes."""
        size = self.kernel.question.PAYLOAD
        return int.from_bytes(self.heap.bytes[entry : entry + size], "little")

    def pile(self, name: str) -> memoryview:
        return self.memory[name].words[: getattr(self.shared, name).size]

    def solutions(self, trails: Iterable[Trail]) -> list[Solution]:
        rebuild = partial(replay.state_after, self.hooks)
        return [
            Solution(self.hooks.problem, path, rebuild) for path in replay.paths(self.hooks, trails)
        ]

    def children(self, node: int) -> list[int | None]:
        self.shared.node = node
        for _ in self.run(expanding.REVISIT):
            pass
        return [child or None for child in self.pile("edges")]

    def solutions_at(self, node: int) -> int:
        return totals.value(self.memory["limbs"].words, self.payload(node) >> 2)
