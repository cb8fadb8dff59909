"""The instructions that stand for the functions of `raw`."""

from functools import partial

from llvmlite import ir

from tremaux.compiler.backend import emitter
from tremaux.compiler.lanes import Lanes
from tremaux.compiler.lowering.flow import Code
from tremaux.compiler.lowering.operators import truth
from tremaux.compiler.types import integers, wrapping
from tremaux.compiler.types.values import (
    I1,
    I32,
    I64,
    IR,
    Int,
    Known,
    Tuple,
    Value,
    Wrapping,
)


def _pointer(code: Code, address: Value) -> IR:
    return code.pointer(wrapping.converted(code, address))


def load(code: Code, address: Int, size: Int) -> Value:
    number = code.b.load(_pointer(code, address), typ=ir.IntType(8 * size.lo), align=1)
    return integers.bounded(code, number, 0, 256**size.lo - 1)


def store(code: Code, address: Int, size: Int, number: Value) -> None:
    stored = wrapping.converted(code, number, ir.IntType(8 * size.lo))
    code.b.store(stored, _pointer(code, address), align=1)


def matches(code: Code, address: Int, mask: Int, wanted: Int) -> Value:
    lanes, b = Lanes(code, 8), code.b
    held = b.load(_pointer(code, address), typ=lanes.vector_type(I32), align=4)
    masks, wanteds = (lanes.splat(wrapping.converted(code, n, I32)) for n in (mask, wanted))
    return integers.bounded(
        code, lanes.bits(b.icmp_unsigned("==", b.and_(held, masks), wanteds)), 0, 255
    )


def lowest(code: Code, mask: Value) -> Value:
    position = code.intrinsic("cttz", wrapping.converted(code, mask), I1(0))
    return (
        Wrapping(position)
        if isinstance(mask, Wrapping)
        else integers.bounded(code, position, 0, 64)
    )


def highest(code: Code, mask: Value) -> Value:
    return Wrapping(
        code.b.xor(code.intrinsic("ctlz", wrapping.converted(code, mask), I1(0)), I64(63))
    )


def at(code: Code, address: Value, kind: Known) -> Value:
    return Wrapping(wrapping.converted(code, address), kind.object)


def prefetch(code: Code, address: Int) -> None:
    for_reading_soon = I32(0), I32(3), I32(1)
    pointer = _pointer(code, address)
    emitter.call(code.b, "llvm.prefetch.p0", ir.VoidType(), pointer, *for_reading_soon)


def call(code: Code, *words: Value) -> Value:
    return Wrapping(emitter.call_at(code.b, *(wrapping.converted(code, word) for word in words)))


def word(code: Code, number: Value) -> Value:
    return Wrapping(wrapping.converted(code, number))


def unsigned(code: Code, number: Value) -> Value:
    return integers.bounded(code, wrapping.converted(code, number), 0, 2**64 - 1)


def ones(code: Code, mask: Value) -> Value:
    return Wrapping(code.intrinsic("ctpop", *wrapping.alike(code, mask)))


def select(code: Code, condition: Value, then: Value, otherwise: Value) -> Value:
    return Wrapping(code.b.select(truth(code, condition), *wrapping.alike(code, then, otherwise)))


def vector(code: Code, items: Wrapping, at: Value, lanes: Int) -> Value:
    first, item = wrapping.place(code, items, at)
    return Wrapping(code.b.load(first, typ=ir.VectorType(item, lanes.lo), align=item.width // 8))


def spread(code: Code, number: Value, lanes: Int) -> Value:
    return Wrapping(wrapping.converted(code, number, ir.VectorType(I64, lanes.lo)))


def lane_numbers(code: Code, lanes: Int) -> Value:
    return Wrapping(ir.VectorType(I64, lanes.lo)(list(range(lanes.lo))))


def _reduced(by: str, code: Code, words: Wrapping) -> Value:
    return Wrapping(code.intrinsic(f"vector.reduce.{by}", words.ir, returns=I64))


lane_sum, lane_max = partial(_reduced, "add"), partial(_reduced, "smax")


def packed(code: Code, words: Wrapping, keep: Wrapping) -> Value:
    pack, count = Lanes(code, words.ir.type.count).packer(keep.ir)
    return Tuple((Wrapping(pack(words.ir)), Wrapping(count)))
