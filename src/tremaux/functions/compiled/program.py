"""One compilation of a function, and how to run it."""

import _thread
import ctypes
import mmap
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from operator import getitem
from typing import Any

from tremaux.compiler.backend.emitter import DeadEnd, Doubt
from tremaux.compiler.backend.machine import ENTRY, MachineCode
from tremaux.compiler.frontend.inputs import PROBLEM
from tremaux.compiler.library import containers
from tremaux.compiler.library.containers.hashing import SHORT
from tremaux.compiler.lowering import iteration, objects
from tremaux.compiler.refusal import Doomed, Unsupported
from tremaux.compiler.types import layout
from tremaux.compiler.types.inference import MaybeType, SeqType, TupleType, Type
from tremaux.compiler.types.values import I64, Maybe, Seq, Tuple, Value, constant
from tremaux.compiler.unit import Unit
from tremaux.functions.compiled import printing
from tremaux.functions.compiled.code import FunctionCode
from tremaux.functions.compiled.inputs import FunctionInputs
from tremaux.functions.compiled.reading import (
    Outcome,
    Reader,
    require_readable,
    without_collections,
)
from tremaux.functions.compiled.regions import Control
from tremaux.functions.compiled.writing import Writer
from tremaux.functions.variables import Variable
from tremaux.functions.world import World
from tremaux.support import memory

_BLOCK = ctypes.sizeof(Control) // 8
_FRAME_BYTES = 512  # a guess: a recursion whose frames are larger doubts sooner
_STACK_MARGIN = 2**20
_SMALL_PAGES = 2**21  # bytes. A short call should not pay for clearing a huge page
_POLL = 0.02
_starting = threading.Lock()


class Program:
    """Making one raises `Unsupported` if the function does not compile for such data."""

    def __init__(self, world: World, bits: int, builds_in_numbers: bool) -> None:
        self.bits, self.signature = bits, signature(world)
        unit = Unit(world, bits)
        unit.inputs = self.inputs = FunctionInputs(world, unit.inference, builds_in_numbers)
        code = unit.settle(lambda: self._emit(unit))
        self.code = MachineCode(code.function.module)
        unit.finish()
        self.inputs.finish()

    def _emit(self, unit: Unit) -> FunctionCode:
        code, inputs = unit.function(FunctionCode, ENTRY, I64), self.inputs
        inputs.begin_pass()
        inputs.address = code.function.args[0]
        code.doubts = {doubt: code.function.append_basic_block() for doubt in Doubt}
        for doubt, block in code.doubts.items():
            with code.b.goto_block(block):
                code.b.ret(I64(doubt))
        start, body = code.b.block, code.function.append_basic_block()
        code.b.position_at_end(body)

        def given(part: str, key: Any) -> Value:
            return inputs.value(code, PROBLEM.then(getattr, part).then(getitem, key))

        count, names = self.signature
        args = [given("args", i) for i in range(count)]
        keywords = {name: given("keywords", name) for name in names}
        try:
            function = inputs.value(code, PROBLEM.then(getattr, "function"))
            printing.note(code, None, (), objects.call(code, function, args, keywords))
        except DeadEnd:
            raise Doomed("every call ends in an error") from None
        code.b.ret(I64(0))
        code.b.position_at_end(start)  # only now is it known which inputs there are
        code.variables = {}
        code.set_control("stack_end", code.b.sub(code.stack_pointer(), code.control("stack_bytes")))
        for ref, (type_, at) in list(inputs.fields.items()):
            require_readable(type_)
            with code.within(ref):
                _index_all(code, layout.load(code, type_, inputs.address, at))
        code.b.branch(body)
        return code


def signature(world: World) -> tuple[int, tuple[str, ...]]:
    return len(world.args), tuple(world.keywords)


def _index_all(code: FunctionCode, value: Value) -> None:
    """Give each set and dict among the inputs its hash index."""
    if not _has_tables(value.type):
        return
    if isinstance(value, Maybe) and value.inner:
        with code.when(value.present):
            _index_all(code, value.inner)
    elif isinstance(value, Seq):
        iteration.each(code, value, partial(_index_all, code))
    elif isinstance(value, Tuple):
        if issubclass(value.cls, containers.Keyed) and value.items[0].type.cell.type:  # type: ignore[union-attr]
            code.inline(containers.indexed, value, constant(SHORT))
        for item in value.items:
            _index_all(code, item)


def _has_tables(type_: Type | None) -> bool:
    match type_:
        case TupleType(items, cls):
            return issubclass(cls, containers.Keyed) or any(map(_has_tables, items))
        case SeqType(_, cell):
            return _has_tables(cell.type)
    return isinstance(type_, MaybeType) and _has_tables(type_.inner)


class Run:
    """A program with its own copy of one call's data. Making one raises if they do not fit."""

    def __init__(self, program: Program, world: World) -> None:
        inputs, self.program, self.world = program.inputs, program, world
        if not inputs.fits(world):
            raise Unsupported("the function has changed")
        words = memory.default_limit() // 8
        self.arena, self._spans = memory.Memory(words), memory.Memory(words)
        first = self.arena.address + 8 * (_BLOCK + inputs.size)
        self.writer = Writer(world, inputs.inference.word, self.arena, first)
        self.bound = inputs.write(world, self.writer, _BLOCK)
        self.control = control = Control.from_address(self.arena.address)
        control.top = control.inputs_end = self._spans.words[1] = self.writer.top
        control.end = self.arena.address + 4 * words  # so that the spans cannot outgrow theirs
        control.spans = self._spans.address
        with suppress(AttributeError, OSError, ValueError):
            self.arena.bytes.obj.madvise(mmap.MADV_HUGEPAGE, _SMALL_PAGES)  # type: ignore[attr-defined]
        self.seconds = 0.0

    def call(self, max_depth: int, goes_on: Callable[[], bool]) -> int | None:
        """0, or a `Doubt`, or None if it was stopped. It runs on a thread with a large stack."""
        size = min(max_depth * _FRAME_BYTES, memory.default_limit()) // 2**20 + 8 << 20
        self.control.max_depth, self.control.stack_bytes = max_depth, size - _STACK_MARGIN
        done, statuses = _thread.allocate_lock(), []

        def run() -> None:
            began = time.perf_counter()
            statuses.append(self.program.code.call(self.arena.address + 8 * _BLOCK))
            self.seconds = time.perf_counter() - began
            done.release()

        done.acquire()
        with _starting:
            usual = _thread.stack_size(size)
            try:
                _thread.start_new_thread(run, ())
            finally:
                _thread.stack_size(usual)
        try:
            while not done.acquire(timeout=_POLL):
                if not goes_on():
                    return None
            return int(statuses[0])
        finally:
            if not statuses:
                self.control.max_depth = -1
                done.acquire()

    def outcome(self) -> Outcome:
        """Raises `Unproved` if the class of a number cannot be told."""
        bound, outcome, original = self.bound, Outcome(), self.world.original
        own = {id(held) for *_, held in (*bound.variables, *bound.outputs)}
        with without_collections():
            for targets, refill in Reader(self.writer).effects():
                if all(id(held) in own for held in targets):
                    refill()
                else:
                    outcome.effects.append(refill)
        for variable, [(is_assigned, held)] in bound.variables:
            if is_assigned:
                real = Variable(original(variable.holder), variable.name)
                outcome.effects.append(partial(real.set, *held))
        noted = [(*entry, f, names) for f, names, entries in bound.outputs for entry in entries]
        *printed, (_, outcome.result, _, _) = sorted(noted, key=lambda entry: entry[0])
        for _, (args, values), function, names in printed:
            outcome.calls.append((function, args, dict(zip(names, values, strict=True))))
        return outcome
