"""In a whole function, strings and sequences of words are read many bytes at a time.

One may end in the middle of those. The arena has room after it, so that all of them can be read.
"""

import ctypes

from llvmlite import ir

from tremaux.compiler.frontend import data
from tremaux.compiler.lowering.flow import Code
from tremaux.compiler.lowering.iteration import Body, each
from tremaux.compiler.types import integers, layout, sequences
from tremaux.compiler.types.inference import MAX_LENGTH, IntType, Type
from tremaux.compiler.types.values import I64, IR, Int, Seq, Value, Wrapping, constant, flag


def are_bytes(code: Code, a: Value, b: Value) -> Value:
    if not (code.is_whole and isinstance(a, Seq) and isinstance(b, Seq)):
        return constant(False)
    return constant(_is_word(a.cell.type) and _is_word(b.cell.type) and _size(a) == _size(b))


def per_word(code: Code, items: Seq) -> Value:
    return constant(8 // _size(items))


def word_at(code: Code, items: Seq, at: Int, count: Int) -> Value:
    kept = code.b.and_(_load(code, items, at, I64), _ones(code, count, 8 * _size(items)))
    return integers.bounded(code, kept, 0, 2**64 - 1)


def block_at(code: Code, items: Seq, at: Int) -> Value:
    return Wrapping(_load(code, items, at, ir.VectorType(I64, 8)))


def blocks_differ(code: Code, a: Seq, i: Int, b: Seq, j: Int, count: Int) -> Value:
    lanes = 64 // (size := _size(a))
    block = ir.VectorType(ir.IntType(8 * size), lanes)
    flags = code.b.icmp_unsigned("!=", _load(code, a, i, block), _load(code, b, j, block))
    mask = code.resize(code.b.bitcast(flags, ir.IntType(lanes)), I64)
    return flag(code.negate(code.is_zero(code.b.and_(mask, _ones(code, count, 1)))))


def _is_word(type_: Type | None) -> bool:
    return isinstance(type_, IntType) and -(2**63) <= type_.lo < type_.hi < 2**63


def words_of(code: Code, items: Seq) -> Value:
    if sequences.stride(code, items.cell) != 1:  # its type is yet to be learnt
        code.doubt()
    return Wrapping(sequences.view(code, items).data, ctypes.c_int64)


def room(code: Code, count: Int) -> Value:
    return Wrapping(code.allocate(integers.low_bits(code, count, 64)), ctypes.c_int64)


def _size(items: Seq) -> int:
    return layout.character_bytes(items.cell) or 8


def _load(code: Code, items: Seq, at: Int, type_: ir.Type) -> IR:
    code.uses.append(("read", items.cell))
    first = integers.low_bits(code, at, 64)
    address = sequences.part(code, sequences.view(code, items), first, first).data
    return code.b.load(code.pointer(address), typ=type_, align=1)


def _ones(code: Code, count: Int, each: int) -> IR:
    """A mask with `each` bits for each of `count` items, as far as a word goes."""
    b = code.b
    width = b.mul(integers.low_bits(code, count, 64), I64(each))
    return b.select(b.icmp_unsigned(">=", width, I64(64)), I64(-1), b.not_(b.shl(I64(-1), width)))


def concatenated(code: Code, strings: Value, length: Int) -> Value:
    total = integers.low_bits(code, integers.within(code, length, 0, MAX_LENGTH), 64)

    def produce(add: Body) -> None:
        each(code, strings, lambda part: add.all(sequences.as_tuple(code, part)))  # type: ignore[attr-defined, arg-type]

    return sequences.collect(code, "str", produce, total, data.text_type(code.inference).cell)
