"""A value as a flat list of machine values, its *leaves*: for merging, and for memory."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import compress

from llvmlite import ir

from tremaux.compiler.backend.emitter import Doubt, Emitter, call
from tremaux.compiler.refusal import Unsupported
from tremaux.compiler.types import floats, integers, wrapping
from tremaux.compiler.types.inference import (
    MAX_LENGTH,
    BitsType,
    FloatType,
    IntType,
    MaybeType,
    RangeType,
    RawType,
    SeqType,
    Slot,
    TupleType,
    Type,
    Word,
    WrappingType,
    describe,
)
from tremaux.compiler.types.values import (
    F64,
    I1,
    I64,
    IR,
    NONE,
    Bits,
    Float,
    Int,
    Maybe,
    Range,
    Raw,
    Seq,
    Tuple,
    Value,
    Wrapping,
)


def leaf_types(type_: Type | None, word: Word) -> list[ir.Type]:
    size = ir.IntType(word.narrow)
    match type_:
        case IntType(lo, hi) if lo < hi:
            return [I1 if type_.is_flag else ir.IntType(word.width(lo, hi))]
        case FloatType():
            return [F64]
        case TupleType(items):
            return [leaf for item in items for leaf in leaf_types(item, word)]
        case SeqType():
            return [I64] if type_.has_header else [I64, size]
        case MaybeType(inner) if inner:
            return [I1, *leaf_types(inner, word)]
        case BitsType(mask):
            return leaf_types(mask, word)
        case RangeType(item, step):
            return [*leaf_types(item, word), *leaf_types(step, word), size]
        case RawType(llvm) | WrappingType(llvm):
            return [llvm]
    return []


def leaf_words(leaf: ir.Type) -> int:
    return int(-(-leaf.width // 64)) if isinstance(leaf, ir.IntType) else 1


def words(type_: Type | None, word: Word) -> int:
    """The size of a value in memory."""
    return sum(map(leaf_words, leaf_types(type_, word)))


def character_bytes(cell: Slot) -> int | None:
    """The size of each item, if they are characters that lie several to a word."""
    if not cell.is_marked("packed"):
        return None
    return 4 if cell.is_marked("wide") else 1


def addresses(code: Emitter, type_: Type | None) -> list[bool]:
    """Which leaves of `type_` are addresses."""
    match type_:
        case SeqType():
            return [True] if type_.has_header else [True, False]
        case TupleType(items):
            return [is_address for item in items for is_address in addresses(code, item)]
        case MaybeType(inner) if inner:
            return [False, *addresses(code, inner)]
    return [False] * len(leaf_types(type_, code.word))


def possible_addresses(code: Emitter, type_: Type, leaves: list[IR]) -> list[IR]:
    """Those of a value's leaves that are addresses, or may be."""
    if isinstance(type_, RawType):
        return [leaf for leaf in leaves if leaf.type == I64]
    return list(compress(leaves, addresses(code, type_)))


def settle(code: Emitter, value: Value) -> Value:
    """`value` with every integer in it exact, as it must be before it is stored."""
    if isinstance(value, Int):
        return integers.exact(code, value)
    if isinstance(value, Tuple):
        return Tuple(tuple(settle(code, item) for item in value.items), value.cls)
    return value


def flatten(code: Emitter, value: Value, type_: Type) -> list[IR]:
    """The leaves of `value` as a `type_`, which its own type has been joined into."""
    match type_, value:
        case IntType(lo, hi), Int():
            value = integers.within(code, value, lo, hi, Doubt.WIDTH)
            return [integers.low_bits(code, value, t.width) for t in leaf_types(type_, code.word)]
        case FloatType(), Int() | Float():
            return [floats.as_float(code, value)]
        case TupleType(items), Tuple():
            pairs = zip(value.items, items, strict=True)
            return [leaf for pair in pairs for leaf in flatten(code, *pair)]
        case SeqType(_, cell), Tuple():
            return flatten(code, spill(code, value, cell), type_)
        case SeqType(), Seq() if type_.has_header == (value.header is not None):
            return [value.header] if value.header else [value.data, value.length]
        case SeqType("list"), Seq("list") if code.inference.changed:  # it is yet to get a header
            return [leaf(0) for leaf in leaf_types(type_, code.word)]
        case MaybeType(), Maybe(inner=None):
            return [leaf(0) for leaf in leaf_types(type_, code.word)]
        case MaybeType(inner), Maybe(inner=Value() as held) if inner:
            return [value.present, *flatten(code, held, inner)]
        case MaybeType(inner), _ if inner:
            return [I1(1), *flatten(code, value, inner)]
        case BitsType(mask), Bits():
            return flatten(code, value.mask, mask)
        case RangeType(item, step), Range():
            return [
                *flatten(code, value.first, item),
                *flatten(code, value.step, step),
                value.length,
            ]
        case RawType(), Raw():
            return [value.ir]
        case WrappingType(llvm), Int() | Wrapping():
            return [wrapping.converted(code, value, llvm)]
    raise Unsupported(f"{value.describe()} stands where {describe(type_)} was before")


def rebuild(type_: Type, leaves: Iterator[IR]) -> Value:
    """The inverse of `flatten`."""
    match type_:
        case IntType():
            return _rebuild_int(type_, leaves)
        case FloatType(kinds):
            return Float(next(leaves), kinds)
        case TupleType(items, cls):
            return Tuple(tuple(rebuild(item, leaves) for item in items), cls)
        case SeqType(_, cell) if type_.has_header:
            return Seq("list", cell, header=next(leaves))
        case SeqType(kind, cell):
            return Seq(kind, cell, next(leaves), next(leaves))
        case MaybeType(inner):
            return Maybe(next(leaves), rebuild(inner, leaves)) if inner else NONE
        case BitsType(mask):
            return Bits(_rebuild_int(mask, leaves))
        case RangeType(item, step):
            return Range(_rebuild_int(item, leaves), _rebuild_int(step, leaves), next(leaves))
        case WrappingType(_, target):
            return Wrapping(next(leaves), target)
    return Raw(next(leaves))


def _rebuild_int(type_: IntType, leaves: Iterator[IR]) -> Int:
    return Int(next(leaves) if type_.lo < type_.hi else None, type_.lo, type_.hi, type_.kinds)


def admit(code: Emitter, value: Value, slot: Slot) -> list[IR]:
    """The leaves of `value` as `slot` holds it. The slot's type grows if it must."""
    value = settle(code, value)
    return flatten(code, value, slot.accept(value.type))


def convert(code: Emitter, value: Value, slot: Slot) -> Value:
    """`value` with the type of `slot`."""
    leaves = admit(code, value, slot)
    assert slot.type
    converted = rebuild(slot.type, iter(leaves))
    if isinstance(value, Int) and isinstance(converted, Int):
        return replace(converted, power=value.power)
    return converted


def load(code: Emitter, type_: Type, address: IR, index: IR | int = 0) -> Value:
    """The value that starts at word `index` from `address`."""
    leaves = load_leaves(code, leaf_types(type_, code.word), address, index)
    return rebuild(type_, iter(leaves))


def load_leaves(code: Emitter, types: list[ir.Type], address: IR, index: IR | int = 0) -> list[IR]:
    leaves = []
    for leaf in types:
        leaves.append(code.load(leaf, address, index))
        index = _further(code, index, leaf)
    return leaves


def store(code: Emitter, leaves: list[IR], address: IR, index: IR | int = 0) -> None:
    for leaf in leaves:
        code.store(leaf, address, index)
        index = _further(code, index, leaf.type)


def _further(code: Emitter, index: IR | int, leaf: ir.Type) -> IR | int:
    step = leaf_words(leaf)
    return index + step if isinstance(index, int) else code.b.add(index, index.type(step))


def spill(code: Emitter, value: Tuple, cell: Slot) -> Seq:
    """A tuple moved from registers to memory."""
    items = [settle(code, item) for item in value.items]
    for item in items:
        cell.accept(item.type)
    leaves = [leaf for item in items for leaf in admit(code, item, cell)]
    length = code.size(len(items))
    cell.mark("built")
    data = code.allocate(length, words(cell.type, code.word))
    if code.runs_on_lanes and items:
        cell.mark("counts")
    with code.touching(cell, "items"):
        store(code, leaves, data)
    return Seq("tuple", cell, data, length)


def assume_bounds(code: Emitter, value: Value) -> None:
    """Tell LLVM what the types say of its numbers and lengths, so that it can drop checks."""

    def within(number: IR, lo: int, hi: int) -> None:
        if number is not None and number.type == I64 and hi - lo < 2**63 and lo < hi:
            is_within = code.b.icmp_unsigned("<=", code.b.sub(number, I64(lo)), I64(hi - lo))
            call(code.b, "llvm.assume", ir.VoidType(), is_within)

    match value:
        case Int():
            within(value.ir, value.lo, value.hi)
        case Seq():
            within(value.length, 0, MAX_LENGTH)
        case Tuple(items):
            for item in items:
                assume_bounds(code, item)
