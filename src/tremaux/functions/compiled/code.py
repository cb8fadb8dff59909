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
from tremaux.compiler.lowering.flow import SPENT, Code, Live
from tremaux.compiler.types import layout
from tremaux.compiler.types.inference import (
    Inference,
    MaybeType,
    SeqType,
    TupleType,
    Type,
    cells_in,
)
from tremaux.compiler.types.values import I32, I64, IR, NONE, POINTER, Known, Value, Wrapping
from tremaux.functions.compiled import caching, printing, regions
from tremaux.functions.compiled.regions import Control
from tremaux.functions.insides import CACHED

OVERRUN = 64
"""The bytes that code may read and write past the end of its memory."""
_SHORT = 32  # bytes
_WORTH_MOVING = 2**15  # bytes
_LARGE = 2**20  # bytes. When a list this large moves, its old pages go back to the system


class FunctionCode(Code):
    """Its data is its own copy, so it may change anything, and no state is older than another."""

    is_whole = True

    def __init__(self, function: ir.Function, inference: Inference) -> None:
        super().__init__(function, inference)
        del self.variables[SPENT]
        self._allocations = 0
        self._top, self._end = "top", "end"
        characters = data.text_type(inference).cell
        characters.note("packed")
        if inference.word.bits > 64:  # so a character that outgrows a byte is a doubt of width
            characters.note("wide")

    def __getitem__(self, name: Any) -> IR:
        """The top lies in memory, so that a function that makes nothing need not pass it on."""
        return self.control(self._top) if name == TOP else super().__getitem__(name)

    def __setitem__(self, name: Any, value: IR) -> None:
        self.set_control(self._top, value) if name == TOP else super().__setitem__(name, value)

    def control(self, name: str) -> IR:
        return self.load(I64, self.inputs.address, _word_of(name))

    def control_pointer(self, name: str) -> IR:
        return self.pointer(self.inputs.address, _word_of(name))

    def set_control(self, name: str, value: IR) -> None:
        self.store(value, self.inputs.address, _word_of(name))

    def allocate(self, count: IR, words: float = 1) -> IR:
        self._allocations += self._top == "top"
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

    def mark(self) -> Any:
        return self[TOP], self._allocations

    def release(self, live: Live, mark: Any, first_mark: Any) -> list[list[IR]]:
        (start, allocations), b = mark, self.b
        if allocations == self._allocations:
            return super().release(live, mark, first_mark)
        held = [x for pair in live for x in layout.possible_addresses(self, *pair)]
        with self.within("release"):
            with self.when(
                self.negate(
                    self.either(self.is_zero(b.sub(self[TOP], start)), self._any_from(start, held))
                )
            ):
                self._call(regions.release, start)
            return self._slide(live, first_mark[0])

    def _any_from(self, start: IR, addresses: list[IR]) -> IR:
        b, made = self.b, self.b.sub(self[TOP], start)
        return self.either(*(b.icmp_unsigned("<", b.sub(x, start), made) for x in addresses))

    def _slide(self, live: Live, start: IR) -> list[list[IR]]:
        """Move the sequences of numbers that outlast a call down over what it no longer needs."""
        b, others = self.b, []
        movable: list[tuple[IR, bool]] = []
        for type_, leaves in live:
            found, kinds = layout.possible_addresses(self, type_, leaves), _sequences_in(type_)
            if len(found) == len(kinds) and not any(cells_in(kind.cell.type) for kind in kinds):
                movable += [(x, kind.has_header) for x, kind in zip(found, kinds, strict=True)]
            else:
                others += found
        if not movable:
            return [leaves for _, leaves in live]
        self["moved from"], self["moved by"] = I64(-1), I64(0)
        is_much = b.icmp_unsigned(">", b.sub(self[TOP], start), I64(_WORTH_MOVING))
        with self.when(b.and_(is_much, b.not_(self._any_from(start, others))), is_rare=True):
            floor = self._call(regions.first_free, start).ir  # type: ignore[attr-defined]
            top = lowest = self[TOP]
            for address, has_header in movable:
                is_new = b.icmp_unsigned(">=", address, floor)
                items = self.load(I64, b.select(is_new, address, floor)) if has_header else address
                for x in (address, items):
                    moves = b.and_(is_new, b.icmp_unsigned(">=", x, floor))
                    lowest = self.intrinsic("umin", lowest, b.select(moves, x, top))
            lowest = b.and_(lowest, I64(-8))  # a part of a string may start inside a word
            gain, size = b.sub(lowest, floor), b.sub(top, lowest)
            with self.when(b.icmp_unsigned(">", gain, size)):  # so no address is moved twice
                self._call(regions.release, start)
                self.copy(floor, lowest, b.lshr(size, I64(3)), 1)
                self[TOP], self["moved from"], self["moved by"] = b.add(floor, size), lowest, gain
                for header in (address for address, has_header in movable if has_header):
                    with self.when(b.icmp_unsigned(">=", header, lowest)):
                        header = self._moved(header)
                        self.store(self._moved(self.load(I64, header)), header)
        moved = {id(address): self._moved(address) for address, _ in movable}
        del self.variables["moved from"], self.variables["moved by"]
        return [[moved.get(id(leaf), leaf) for leaf in leaves] for _, leaves in live]

    def _moved(self, address: IR) -> IR:
        has_moved = self.b.icmp_unsigned(">=", address, self["moved from"])
        return self.b.select(has_moved, self.b.sub(address, self["moved by"]), address)

    def note_address(self, owner: IR, held: IR) -> None:
        if self._top != "top":
            return
        with self.within("keep"), self.when(self.b.icmp_unsigned(">", held, owner)):
            self._call(regions.keep, owner, held)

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

    def _call(self, function: Any, *addresses: IR) -> Value:
        control = self.b.sub(self.inputs.address, I64(ctypes.sizeof(Control)))
        spans = Wrapping(self.control("spans"), ctypes.c_int64)
        return self.inline(function, Wrapping(control, Control), spans, *map(Wrapping, addresses))


def _sequences_in(type_: Type | None) -> list[SeqType]:
    if isinstance(type_, TupleType):
        return [found for item in type_.items for found in _sequences_in(item)]
    if isinstance(type_, MaybeType):
        return _sequences_in(type_.inner)
    return [type_] if isinstance(type_, SeqType) else []


def _word_of(name: str) -> int:
    return int(getattr(Control, name).offset - ctypes.sizeof(Control)) // 8
