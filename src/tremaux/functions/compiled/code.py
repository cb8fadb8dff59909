"""The emitter for a whole function: its memory, its checks for a stop, and what it may call."""

import ctypes
import functools
import mmap
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from llvmlite import ir

from tremaux.compiler.backend.emitter import TOP, Doubt, call
from tremaux.compiler.frontend import data
from tremaux.compiler.lowering.flow import LAST_SPAN, SPENT
from tremaux.compiler.lowering.releasing import ReleasingCode
from tremaux.compiler.types.inference import Inference
from tremaux.compiler.types.values import I32, I64, IR, NONE, POINTER, Known, Value
from tremaux.functions.compiled import caching, printing
from tremaux.support.inspection import CACHED

OVERRUN = 64
"""The bytes that code may read and write past the end of its memory."""
_SHORT = 32  # bytes
_LARGE = 2**20  # bytes. When a list this large moves, its old pages go back to the system


class Control(ctypes.Structure):
    """What lies just before the inputs."""

    _fields_ = tuple(
        (name, ctypes.c_int64)
        for name in (
            *("top", "end", "inputs_end", "last_span"),
            "max_depth",  # another thread makes it negative to stop the code
            "stack_bytes",
            "stack_end",
            "outputs",  # how many there have been
            *("skipped", "pause", "batch", "batch_count", "batch_size", "batch_top", "batch_end"),
        )
    )


class FunctionCode(ReleasingCode):
    """Its data is its own copy, so it may change anything, and no state is older than another."""

    is_whole = True

    def __init__(self, function: ir.Function, inference: Inference) -> None:
        super().__init__(function, inference)
        del self.variables[SPENT]
        self._top, self._end = "top", "end"
        characters = data.text_type(inference).cell
        characters.note("packed")
        if inference.word.bits > 64:  # so a character that outgrows a byte is a doubt of width
            characters.note("wide")

    def __getitem__(self, name: Any) -> IR:
        """The top lies in memory, so that a function that makes nothing need not pass it on."""
        field = self._field_of(name)
        return self.control(field) if field else super().__getitem__(name)

    def __setitem__(self, name: Any, value: IR) -> None:
        field = self._field_of(name)
        self.set_control(field, value) if field else super().__setitem__(name, value)

    def _field_of(self, name: Any) -> str | None:
        return self._top if name == TOP else "last_span" if name == LAST_SPAN else None

    def control(self, name: str) -> IR:
        return self.load(I64, self.inputs.address, _word_of(name))

    def control_pointer(self, name: str) -> IR:
        return self.pointer(self.inputs.address, _word_of(name))

    def set_control(self, name: str, value: IR) -> None:
        self.store(value, self.inputs.address, _word_of(name))

    def allocate(self, count: IR, words: float = 1) -> IR:
        self.allocations += self.is_releasing
        address = self[TOP]
        top = self.offset(address, count, words)
        self[TOP] = top = self.b.and_(self.b.add(top, I64(7)), I64(-8)) if words % 1 else top
        self.doubt_if(self.b.icmp_unsigned(">", top, self.control(self._end)))
        return address

    def copy_to_newest(self, target: IR, source: IR, count: IR, words: float) -> None:
        """A short string is moved as one block, with whatever follows it. That saves a call."""
        b, block = self.b, ir.VectorType(I64, _SHORT // 8)

        def quickly() -> Value:
            b.store(b.load(self.pointer(source), typ=block, align=1), self.pointer(target), align=1)
            return NONE

        def fully() -> Value:
            self.copy(target, source, count, words)
            return NONE

        is_few = b.icmp_unsigned("<=", self.offset(I64(0), count, words), I64(_SHORT))
        self.choose(is_few, quickly, fully)

    @contextmanager
    def allocating_from(self, top: str, end: str) -> Iterator[None]:
        """What is made inside lies elsewhere, and is never given back."""
        self._top, self._end = top, end
        try:
            yield
        finally:
            self._top, self._end = "top", "end"

    @property
    def is_releasing(self) -> bool:
        return self._top == "top"

    def first_made(self) -> IR:
        return self.control("inputs_end")

    def require_room_for_spans(self) -> None:
        """They have twice the room of the arena."""

    def abandon(self, address: IR, size: IR) -> None:
        if sys.platform != "linux":
            return
        b, page = self.b, mmap.PAGESIZE
        with self.when(b.icmp_unsigned(">", size, I64(_LARGE)), is_rare=True):
            start, end = (
                b.and_(x, I64(-page)) for x in (b.add(address, I64(page)), b.add(address, size))
            )
            call(b, "madvise", I32, start, b.sub(end, start), I32(mmap.MADV_DONTNEED))

    def spend(self, may_run_away: bool) -> None:
        if not self.is_unchecked:
            self.doubt_if(self.b.icmp_signed("<", self._max_depth(), I64(0)))

    def descend(self, depth: IR) -> None:
        self.doubt_if(self.b.icmp_signed(">", depth, self._max_depth()), Doubt.OTHER)
        self.doubt_if(self.b.icmp_unsigned("<", self.stack_pointer(), self.control("stack_end")))

    def stack_pointer(self) -> IR:
        return self.b.ptrtoint(call(self.b, "llvm.stacksave.p0", POINTER), I64)

    def special_call(self, callee: Known, args: Value, keywords: dict[str, Value]) -> Value | None:
        function = callee.object
        if function is print or function is sys.setrecursionlimit:
            return printing.postpone(self, function, args, keywords)
        if function is functools.cache or function is functools.lru_cache:
            return caching.decorate(self, function, args, keywords)
        return caching.call(self, callee, args, keywords) if type(function) is CACHED else None

    def _max_depth(self) -> IR:
        """Atomic, so that it is read afresh each time."""
        return self.b.load_atomic(self.control_pointer("max_depth"), "monotonic", 8, typ=I64)


def _word_of(name: str) -> int:
    return int(getattr(Control, name).offset - ctypes.sizeof(Control)) // 8
