"""The emitter for a whole function: its memory, its checks for a stop, and what it may call."""

import ctypes
import functools
import mmap
import sys
from typing import Any

from llvmlite import ir

from tremaux.compiler.backend.emitter import TOP, Doubt, call
from tremaux.compiler.lowering.flow import SPENT, Code
from tremaux.compiler.types.inference import Inference
from tremaux.compiler.types.values import I32, I64, IR, POINTER, Known, Value, Wrapping
from tremaux.functions.compiled import caching, printing, regions
from tremaux.functions.compiled.regions import Control
from tremaux.functions.world import CACHED

_LARGE = 2**20  # bytes. When a list this large moves, its old pages go back to the system


class FunctionCode(Code):
    """Its data is its own copy, so it may change anything, and no state is older than another."""

    is_whole = True

    def __init__(self, function: ir.Function, inference: Inference) -> None:
        super().__init__(function, inference)
        del self.variables[SPENT]
        self._allocations = 0

    def __getitem__(self, name: Any) -> IR:
        """The top lies in memory, so that a function that makes nothing need not pass it on."""
        return self.control("top") if name == TOP else super().__getitem__(name)

    def __setitem__(self, name: Any, value: IR) -> None:
        self.set_control("top", value) if name == TOP else super().__setitem__(name, value)

    def control(self, name: str) -> IR:
        return self.load(I64, self.inputs.address, _word_of(name))

    def set_control(self, name: str, value: IR) -> None:
        self.store(value, self.inputs.address, _word_of(name))

    def allocate(self, count: IR, words: int = 1) -> IR:
        self._allocations += 1
        address = self[TOP]
        self[TOP] = top = self.offset(address, count, words)
        self.doubt_if(self.b.icmp_unsigned(">", top, self.control("end")))
        return address

    def mark(self) -> Any:
        return self[TOP], self._allocations

    def release(self, mark: Any, live: list[IR]) -> None:
        (start, allocations), b = mark, self.b
        if allocations == self._allocations:
            return
        made = b.sub(self[TOP], start)
        are_new = [b.icmp_unsigned("<", b.sub(x, start), made) for x in live if x.type == I64]
        with (
            self.within("release"),
            self.when(self.negate(self.either(self.is_zero(made), *are_new))),
        ):
            self._call(regions.release, start)

    def note_address(self, owner: IR, held: IR) -> None:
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
        address = self.pointer(self.inputs.address, _word_of("max_depth"))
        return self.b.load_atomic(address, "monotonic", 8, typ=I64)

    def _call(self, function: Any, *addresses: IR) -> None:
        control = self.b.sub(self.inputs.address, I64(ctypes.sizeof(Control)))
        spans = Wrapping(self.control("spans"), ctypes.c_int64)
        self.inline(function, Wrapping(control, Control), spans, *map(Wrapping, addresses))


def _word_of(name: str) -> int:
    return int(getattr(Control, name).offset - ctypes.sizeof(Control)) // 8
