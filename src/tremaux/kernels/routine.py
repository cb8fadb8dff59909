"""The inner loop of a `Job` as machine code, made by the compiler that serves hooks.

That starts in a fraction of Numba's time, and checks each index and overflow.
"""

import ctypes
import inspect
import mmap
from array import array
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from llvmlite import ir

from tremaux.compiler.backend.emitter import DeadEnd, Doubt
from tremaux.compiler.backend.machine import ENTRY, MachineCode
from tremaux.compiler.lanes import lane_count
from tremaux.compiler.lowering.flow import Code
from tremaux.compiler.types import integers
from tremaux.compiler.types.inference import IntType
from tremaux.compiler.types.values import I32, I64, IR, NONE, Callee, Int, Seq, Value
from tremaux.compiler.unit import Unit
from tremaux.kernels import cache

LANES = 16
_ZERO = array("q", [0])


def zeros(length: int) -> Any:
    """64-bit integers. Many are put in huge pages, which speed up a hash table."""
    if length < 2**18:
        return _ZERO * length
    from tremaux.support.memory import Memory

    return Memory(length, getattr(mmap, "MADV_HUGEPAGE", None)).words


class Routine:
    """Calls `function` without the GIL. All that it uses must be in its own file.

    A parameter is an integer if annotated `int`, and else an `array("q")` or some `zeros`, which
    may be written to. The result is not negative. Any number past 64 bits is an `OverflowError`.

    With `each_lane`, the function's first parameter is supplied here. It takes the address of
    `rows` rows of `LANES` 32-bit words, and replaces each column by what `each_lane` makes of it,
    with operators alone.
    """

    def __init__(
        self,
        function: Callable[..., int],
        each_lane: Callable[[list[Any]], list[Any]] | None = None,
        rows: int = 0,
    ) -> None:
        self.function, self.each_lane, self.rows = function, each_lane, rows
        parts: list[Any] = [function, each_lane] if each_lane else [function]
        key = rows, [(f.__qualname__, Path(inspect.getfile(f)).read_bytes()) for f in parts]
        if not (known := cache.load(key)):
            unit = Unit(None, 64)
            known = [MachineCode(unit.settle(lambda: self._emit(unit)).function.module)]
            cache.save(key, known[0])
        self.code = known[0]

    def __call__(self, *args: Any) -> int:
        words: list[int] = []
        for arg in args:
            if (kind := type(arg)) is array:
                words += arg.buffer_info()
            elif kind is memoryview:
                words += ctypes.addressof(ctypes.c_char.from_buffer(arg)), len(arg)
            else:
                words.append(arg)
        block = array("q", words)
        result: int = self.code.call(block.buffer_info()[0])
        if result < 0:
            raise OverflowError(f"an integer or an index in {self.function.__name__} is too large")
        return result

    def _emit(self, unit: Unit) -> Code:
        code = unit.function(ENTRY, I64)
        code.patience = I64(unit.word.max)
        code.doubts = dict.fromkeys(Doubt, code.function.append_basic_block())
        with code.b.goto_block(code.doubts[Doubt.OTHER]):
            code.b.ret(I64(-1))
        cell = unit.slot("items").pin(IntType(unit.word.min, unit.word.max))
        words = (code.load(I64, code.function.args[0], at) for at in range(2**8))
        args: list[Value] = []
        if self.each_lane:
            args.append(Callee(lambda given, _: self._on_lanes(code, given[0])))
        for parameter in [*inspect.signature(self.function).parameters.values()][len(args) :]:
            if parameter.annotation is int:
                args.append(Int(next(words), unit.word.min, unit.word.max))
            else:
                args.append(Seq("list", cell, next(words), next(words)))
        with suppress(DeadEnd):
            result = code.inline(self.function, *args)
            assert isinstance(result, Int)
            code.b.ret(integers.low_bits(code, result, 64))
        return code

    def _on_lanes(self, code: Code, address: Value) -> Value:
        assert self.each_lane and isinstance(address, Int)
        each_lane, start = self.each_lane, integers.low_bits(code, address, 64)
        width, b = lane_count(32), code.b

        def some_lanes(part: IR) -> None:
            if code.inference.changed:
                return  # this pass will be thrown away
            first = b.add(start, b.mul(part, I64(4 * width)))
            rows = [code.pointer(first, LANES * row, I32) for row in range(self.rows)]
            words = [_Words(b, b.load(row, typ=ir.VectorType(I32, width), align=4)) for row in rows]
            for row, word in zip(rows, each_lane(words), strict=True):
                b.store(word.vector, row, align=4)

        code.count_to(I64(LANES // width), some_lanes)
        return NONE


def _operator(instruction: str) -> Callable[["_Words", Any], "_Words"]:
    def apply(self: "_Words", other: Any) -> "_Words":
        vector = other.vector if isinstance(other, _Words) else self.vector.type(other)
        return _Words(self.builder, getattr(self.builder, instruction)(self.vector, vector))

    return apply


class _Words:
    """An unsigned 32-bit word on each lane. An operator emits its instruction."""

    def __init__(self, builder: ir.IRBuilder, vector: IR) -> None:
        self.builder, self.vector = builder, vector

    __and__ = __rand__ = _operator("and_")
    __or__ = __ror__ = _operator("or_")
    __xor__, __add__, __sub__ = map(_operator, ("xor", "add", "sub"))
    __lshift__, __rshift__ = map(_operator, ("shl", "lshr"))

    def __invert__(self) -> "_Words":
        return _operator("xor")(self, -1)
