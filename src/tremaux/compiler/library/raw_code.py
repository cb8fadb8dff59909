"""The instructions that stand for the functions of `raw`."""

from llvmlite import ir

from tremaux.compiler.backend.emitter import call
from tremaux.compiler.lanes import Lanes
from tremaux.compiler.lowering.flow import Code
from tremaux.compiler.types import integers
from tremaux.compiler.types.values import (
    I1,
    I32,
    IR,
    Int,
    Value,
)


def _pointer(code: Code, address: Int) -> IR:
    return code.pointer(integers.low_bits(code, address, 64))


def load(code: Code, address: Int, size: Int) -> Value:
    number = code.b.load(_pointer(code, address), typ=ir.IntType(8 * size.lo), align=1)
    return integers.bounded(code, number, 0, 256**size.lo - 1)


def store(code: Code, address: Int, size: Int, number: Int) -> None:
    code.b.store(integers.low_bits(code, number, 8 * size.lo), _pointer(code, address), align=1)


def matches(code: Code, address: Int, mask: Int, wanted: Int) -> Value:
    lanes, b = Lanes(code, 8), code.b
    held = b.load(_pointer(code, address), typ=lanes.vector_type(I32), align=4)
    masks, wanteds = (lanes.splat(integers.low_bits(code, n, 32)) for n in (mask, wanted))
    return integers.bounded(
        code, lanes.bits(b.icmp_unsigned("==", b.and_(held, masks), wanteds)), 0, 255
    )


def lowest(code: Code, mask: Int) -> Value:
    return integers.bounded(
        code, code.intrinsic("cttz", integers.low_bits(code, mask, 64), I1(0)), 0, 64
    )


def prefetch(code: Code, address: Int) -> None:
    for_reading_soon = I32(0), I32(3), I32(1)
    call(code.b, "llvm.prefetch.p0", ir.VoidType(), _pointer(code, address), *for_reading_soon)
