"""Iterables that can be taken from the front and put away: `bits`, ranges, and sequences.

A `for` loop and a frame of the search hold the same thing: the items that are left.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from tremaux.compiler.backend.emitter import Doubt, Limit
from tremaux.compiler.lowering.flow import Code
from tremaux.compiler.refusal import Unsupported
from tremaux.compiler.types import integers, layout, sequences
from tremaux.compiler.types.inference import INT, Type
from tremaux.compiler.types.values import I1, IR, Bits, Int, Lazy, Range, Seq, Value, constant

Cursor = Bits | Range | Seq


def new_bits(code: Code, mask: Int) -> Bits:
    mask = integers.non_negative(code, mask)
    hi = max(mask.hi, 3)
    return Bits(Int(integers.low_bits(code, mask, code.word.width(0, hi)), 0, hi))


def ascends(items: Value) -> bool:
    """Whether each item is known to be greater than the one before."""
    if isinstance(items, Range):
        return items.step.lo > 0
    return isinstance(items, Bits) or (isinstance(items, Lazy) and items.ascends)


def as_bits(code: Code, items: Value, each: Callable[..., None]) -> Bits:
    """`items` as a mask. It doubts unless they are small integers in ascending order."""
    mask, size = code.place("mask"), code.size
    code[mask] = size(0)

    def add(item: Value) -> None:
        if not (isinstance(item, Int) and item.kinds == INT):
            raise Unsupported(f"SIMD lanes need choices that are integers, not {item.describe()}")
        at = integers.non_negative(code, item)
        at = integers.within(code, at, 0, size.width - 1, Limit.CHOICE)
        bit = code.b.shl(size(1), integers.low_bits(code, at, size.width))
        if not ascends(items):
            code.doubt_if(code.b.icmp_unsigned(">=", code[mask], bit), Limit.ORDER)
        code[mask] = code.b.or_(code[mask], bit)

    each(code, items, add)
    result = Bits(Int(code[mask], 0, code.word.unsigned_max))
    del code.variables[mask]
    return result


def new_range(code: Code, start: Int, stop: Int, step: Int) -> Range:
    def op(symbol: str, a: Int, b: Int) -> Int:
        return integers.binary(code, symbol, a, b)

    start, stop, step = (
        integers.signed(code, integers.plain(code, n)) for n in (start, stop, step)
    )
    if step.constant in (1, -1):
        length = op("-", stop, start) if step.lo > 0 else op("-", start, stop)
    else:
        length = op("-", constant(0), op("//", op("-", start, stop), step))
    half = 1 << code.word.narrow - 1
    length = integers.within(code, length, -half, half - 1, Doubt.WIDTH)
    count = integers.low_bits(code, length, code.word.narrow)
    if length.lo < 0:
        count = code.intrinsic("smax", count, code.size(0))
    lo = start.lo if step.lo > 0 else min(start.lo, stop.lo + 1)
    hi = start.hi if step.hi < 0 else max(start.hi, stop.hi - 1)
    first = Int(integers.low_bits(code, start, code.word.width(lo, hi)), lo, hi)
    return Range(first, step, count, stop=stop if step.constant == 1 else None)


def length(code: Code, cursor: Cursor) -> IR:
    if isinstance(cursor, Bits):
        return code.resize(code.intrinsic("ctpop", cursor.mask.ir), code.size)
    return cursor.length


def is_empty(code: Code, cursor: Cursor) -> IR:
    return code.is_zero(cursor.mask.ir if isinstance(cursor, Bits) else cursor.length)


def take(code: Code, cursor: Cursor) -> tuple[Value, Cursor]:
    """The first item of a cursor that is not empty, and the rest."""
    if isinstance(cursor, Bits):
        mask = cursor.mask.ir
        lowest = code.b.and_(mask, code.b.neg(mask))
        at = code.intrinsic("cttz", mask, I1(1))
        item = integers.bounded(code, at, 0, cursor.mask.hi.bit_length() - 1)
        rest = code.b.and_(mask, code.b.sub(mask, mask.type(1)))
        return replace(item, power=lowest), Bits(replace(cursor.mask, ir=rest))
    if isinstance(cursor, Range):
        return cursor.first, skip(code, cursor, code.size(1))
    return sequences.item_at(code, cursor, code.size(0)), skip(code, cursor, code.size(1))


def skip(code: Code, cursor: Cursor, count: IR) -> Cursor:
    """`cursor` without its first `count` items."""
    if isinstance(cursor, Seq):
        return sequences.part(code, cursor, count, code.b.sub(cursor.length, count))
    if isinstance(cursor, Range):
        first = cursor.first
        if first.constant is None:
            step = integers.low_bits(code, cursor.step, first.ir.type.width)
            distance = code.b.mul(step, code.resize(count, step.type))
            first = Int(code.b.add(first.ir, distance), first.lo, first.hi)
        return Range(first, cursor.step, code.b.sub(cursor.length, count))
    held = Held(code, cursor)
    code.count_to(count, lambda _: held.set(take(code, held.get())[1]))
    rest: Cursor = held.release()
    return rest


def head(code: Code, cursor: Cursor, count: IR) -> Cursor:
    """The first `count` items of `cursor`."""
    if isinstance(cursor, Range):
        return Range(cursor.first, cursor.step, count)
    if isinstance(cursor, Seq):
        return replace(cursor, length=count)
    others = skip(code, cursor, count)
    assert isinstance(others, Bits)
    return Bits(replace(cursor.mask, ir=code.b.xor(cursor.mask.ir, others.mask.ir)))


class Held:
    """A variable whose type is already known, so that going round a loop teaches nothing."""

    def __init__(self, code: Code, value: Value) -> None:
        self.code, self.place = code, code.place("held")
        self.type: Type = value.type
        self.names = [
            self.place.inside(i) for i in range(len(layout.leaf_types(self.type, code.word)))
        ]
        self.set(value)

    def set(self, value: Value) -> None:
        for name, leaf in zip(self.names, layout.flatten(self.code, value, self.type), strict=True):
            self.code[name] = leaf

    def get(self) -> Any:
        return layout.rebuild(self.type, (self.code[name] for name in self.names))

    def release(self) -> Any:
        value = self.get()
        for name in self.names:
            del self.code.variables[name]
        return value
