"""A state as a few bytes, such that equal states have equal bytes, and back.

A number takes a byte for each seven of its bits, and the trailing zeros of its first byte tell
how many. One of 56 bits or more is a zero byte and then its machine words. Many integers together
are a run, as in `packing`. The bytes hold no address, so they mean the same in any process.
"""

import dataclasses
import enum
from collections.abc import Callable
from typing import Any

from llvmlite import ir

from tremaux.compiler.frontend import classes, data, records
from tremaux.compiler.frontend.inputs import Ref
from tremaux.compiler.library import containers, prelude
from tremaux.compiler.lowering import iteration
from tremaux.compiler.lowering.flow import Code
from tremaux.compiler.refusal import Unsupported
from tremaux.compiler.types import layout, sequences, wrapping
from tremaux.compiler.types.inference import (
    MAX_LENGTH,
    FloatType,
    IntType,
    Kinds,
    MaybeType,
    SeqType,
    TupleType,
    Type,
    Word,
    describe,
)
from tremaux.compiler.types.values import (
    F64,
    I1,
    I64,
    IR,
    NONE,
    Callee,
    Float,
    Int,
    Lazy,
    Maybe,
    Raw,
    Seq,
    Tuple,
    Value,
    Wrapping,
)
from tremaux.search import packing
from tremaux.search.shapes import Shape

AT = "key position"
I8 = ir.IntType(8)
SHORTEST_RUN = 4  # fields of a tuple


def save(code: Code, state: Value, address: IR, limit: IR) -> IR:
    """Write the key of `state`, doubting if it would pass `limit`. Returns where it ends."""
    if not _is_key(state.type):
        raise Unsupported(f"a state that holds {describe(state.type)} cannot be merged")
    end = write(code, state, address, limit)
    if not _may_be_empty(state.type):
        return end
    code.b.store(I8(0), code.pointer(end))
    return code.intrinsic("umax", end, code.b.add(address, I64(1)))  # no key is empty


def _may_be_empty(type_: Type) -> bool:
    if isinstance(type_, TupleType) and _is_its_fields(type_.cls):
        return all(map(_may_be_empty, type_.items))
    return isinstance(type_, IntType) and type_.lo == type_.hi


def _is_key(type_: Type | None) -> bool:
    """Whether values of that type are equal just if their bytes are."""
    match type_:
        case TupleType((SeqType(_, cell), _)) if type_.cls is containers.FrozenSet:
            return _is_key(cell.type)
        case TupleType(items, cls):
            return (_compares_by_value(cls) or issubclass(cls, enum.Enum)) and all(
                map(_is_key, items)
            )
        case SeqType(kind, cell):
            return kind in ("tuple", "str") and _is_key(cell.type)
    return not isinstance(type_, MaybeType) or _is_key(type_.inner)


def tells_all(type_: Type | None) -> bool:
    """Whether a key shows the very state that it was made of: 2 or 2.0, and 0.0 or -0.0."""
    match type_:
        case TupleType(items):
            return all(map(tells_all, items))
        case SeqType(_, cell):
            return tells_all(cell.type)
        case MaybeType(inner):
            return tells_all(inner)
    return not isinstance(type_, FloatType) and data.has_one_class(type_)


def write(code: Code, value: Value, address: IR, limit: IR) -> IR:
    """As `save`, for any value that `read` can make again."""
    code[AT] = address
    _save(code, value, value.type, limit)
    end = code[AT]
    del code.variables[AT]
    code.doubt_if(code.b.icmp_unsigned(">=", end, limit))
    return end


def load(code: Code, type_: Type, address: IR) -> Value:
    code[AT] = address
    state = _load(code, type_)
    del code.variables[AT]
    return state


def _is_set(type_: Type | None) -> bool:
    return isinstance(type_, TupleType) and type_.cls in (containers.FrozenSet, containers.Set)


def _save(code: Code, value: Any, type_: Type | None, limit: IR) -> None:
    match type_:
        case IntType(lo):
            for leaf in layout.flatten(code, value, type_):
                _save_number(code, _zigzag(code, leaf) if lo < 0 else leaf)
        case FloatType():  # adding zero makes -0.0 into 0.0, which it equals
            _save_number(
                code, code.intrinsic("bswap", code.b.bitcast(code.b.fadd(value.ir, F64(0.0)), I64))
            )
        case TupleType((keys_type, _)) if _is_set(type_):
            in_order = code.inline(prelude.sequences.sorted_, value.items[0])
            assert isinstance(keys_type, SeqType) and isinstance(in_order, Seq)
            _save_items(code, in_order, keys_type, limit)
        case TupleType(_, cls) if issubclass(cls, enum.Enum):
            position = code.inline(_position, _members(code, cls), value)
            _save_number(code, wrapping.converted(code, position))
        case TupleType((keys_type, _, values_type), containers.Dict):
            _save(code, value.items[0], keys_type, limit)
            _save(code, value.items[2], values_type, limit)
        case TupleType(items, cls) if _is_its_fields(cls):

            def each(body: Any) -> None:
                for item, item_type in zip(value.items, items, strict=True):
                    body(item, item_type)

            _save_all(code, each, I64(len(items)) if _is_run(type_) else None, limit)
        case SeqType():
            _save_items(code, value, type_, limit)
        case MaybeType(inner):
            _save_number(code, value.present)
            with code.when(value.present):
                if inner:
                    _save(code, value.inner, inner, limit)
        case _:
            assert type_
            raise Unsupported(f"a state that holds {describe(type_)} cannot be merged")


def _is_its_fields(cls: Any) -> bool:
    is_record = issubclass(cls, tuple) or dataclasses.is_dataclass(cls)
    return is_record and not cls.__module__.startswith(containers.__name__)


def _is_run(type_: TupleType | SeqType) -> bool:
    parts = type_.items if isinstance(type_, TupleType) else [type_.cell.type] * SHORTEST_RUN
    fits = Word(64).holds
    are_words = all(isinstance(t, IntType) and t.lo < t.hi and fits(t.lo, t.hi) for t in parts)
    return are_words and len(parts) >= SHORTEST_RUN


def _members(code: Code, cls: Any) -> Value:
    return code.inputs.value(code, Ref.to(cls).then(list))


def _position(members: list[Any], member: Any) -> int:
    position = 0
    while members[position] is not member:
        position += 1
    return position


def _member(members: list[Any], position: int) -> Any:
    return members[position]


def _compares_by_value(cls: Any) -> bool:
    is_record = issubclass(cls, tuple) or records.compares_fields(cls)
    return is_record and not classes.written(cls, "__eq__")


def _save_items(code: Code, seq: Seq, type_: SeqType, limit: IR) -> None:
    items, count = sequences.as_tuple(code, seq), None
    _save_number(code, items.length)
    if _is_run(type_):
        count = code.resize(items.length, I64)

    def each(body: Any) -> None:
        cell = type_.cell
        iteration.each(code, items, lambda x: body(layout.convert(code, x, cell), cell.type))

    _save_all(code, each, count, limit)


def _save_all(code: Code, each: Any, count: IR | None, limit: IR) -> None:
    """`each(body)` emits `body(item, its type)` for each item. With a `count`, they are a run."""

    def save_one(item: Value, type_: Type) -> None:
        if not isinstance(type_, IntType) or code.innermost_loop is not loop:
            code.doubt_if(code.b.icmp_unsigned(">", code[AT], limit))
        _save(code, item, type_, limit)

    def as_words(body: Any) -> None:
        each(lambda item, _: body(Wrapping(wrapping.converted(code, item))))

    def unpacked() -> Value:
        code.b.store(I8(packing.UNPACKED), code.pointer(code[AT]))
        code[AT] = code.b.add(code[AT], I64(1))
        each(save_one)
        return NONE

    def packed() -> Value:
        code.doubt_if(
            code.b.icmp_unsigned(">", code.b.add(code[AT], code.b.add(count, count)), limit)
        )
        end = code.inline(packing.pack, items, Wrapping(count), header, Wrapping(code[AT]))
        code[AT] = wrapping.converted(code, end)
        return NONE

    loop = code.innermost_loop
    if count is None:
        return each(save_one)  # type: ignore[no-any-return]
    items = Callee(lambda *_: Lazy(as_words, code.innermost_loop))
    header = code.inline(packing.header_for, items)
    is_wide = code.b.icmp_signed("==", wrapping.converted(code, header), I64(packing.UNPACKED))
    code.choose(is_wide, unpacked, packed)


def _load_run(code: Code, count: IR, build: Callable[[Any], Value]) -> Value:
    """`build(item)` makes a value of the items, each of which is `item(its index, its type)`."""
    b, start = code.b, code[AT]
    first = b.zext(b.load(code.pointer(start), typ=I8), I64)
    header = Wrapping(b.and_(first, I64(2**packing.HEADER_BITS - 1)))

    def unpacked() -> Value:
        code[AT] = b.add(start, I64(1))
        return build(lambda _, type_: _load(code, type_))

    def item(index: IR, type_: Type) -> Value:
        bits = code.inline(packing.item_of, Wrapping(start), header, Wrapping(index))
        (leaf,) = layout.leaf_types(type_, code.word)
        return layout.rebuild(type_, iter([wrapping.converted(code, bits, leaf)]))

    def packed() -> Value:
        size = code.inline(packing.size_of, header, Wrapping(count))
        code[AT] = b.add(start, wrapping.converted(code, size))
        return build(item)

    return code.choose(b.icmp_signed("==", first, I64(packing.UNPACKED)), unpacked, packed)


def _load(code: Code, type_: Type) -> Value:
    match type_:
        case IntType(lo):
            leaves = [_load_number(code, leaf) for leaf in layout.leaf_types(type_, code.word)]
            return layout.rebuild(type_, (_unzigzag(code, x) if lo < 0 else x for x in leaves))
        case FloatType():
            return Float(
                code.b.bitcast(code.intrinsic("bswap", _load_number(code, I64)), F64), type_.kinds
            )
        case TupleType((keys_type, slots_type)) if _is_set(type_):
            assert isinstance(slots_type, SeqType)
            no_slots = sequences.collect(
                code, "list", lambda _: None, code.size(0), slots_type.cell
            )
            return Tuple((_load(code, keys_type), no_slots), type_.cls)
        case TupleType(_, cls) if issubclass(cls, enum.Enum):
            position = Int(_load_number(code, code.size), 0, MAX_LENGTH)
            member = code.inline(_member, _members(code, cls), position)
            return layout.rebuild(type_, iter(layout.flatten(code, member, type_)))
        case TupleType(items, cls) if _is_run(type_):

            def fields(item: Any) -> Value:
                return Tuple(tuple(item(I64(i), part) for i, part in enumerate(items)), cls)

            return _load_run(code, I64(len(items)), fields)
        case TupleType(items, cls) if _is_its_fields(cls):
            return Tuple(tuple(_load(code, item) for item in items), cls)
        case SeqType(kind, cell):
            length, item_type = _load_number(code, code.size), cell.type

            def sequence(item: Any) -> Value:
                def produce(add: Any) -> None:
                    if item_type:
                        code.count_to(length, lambda i: add(item(code.resize(i, I64), item_type)))

                return sequences.collect(code, kind, produce, length, cell)

            if _is_run(type_):
                return _load_run(code, code.resize(length, I64), sequence)
            return sequence(lambda _, part: _load(code, part))
        case MaybeType(inner):
            present = _load_number(code, I1)
            if inner is None:
                return NONE
            return code.choose(present, lambda: Maybe(I1(1), _load(code, inner)), lambda: NONE)
    raise Unsupported(f"a state that holds {describe(type_)} cannot be merged")


def _zigzag(code: Code, number: IR) -> IR:
    """0, -1, 1, -2 and so on become 0, 1, 2, 3."""
    sign = code.b.ashr(number, number.type(number.type.width - 1))
    return code.b.xor(code.b.shl(number, number.type(1)), sign)


def _unzigzag(code: Code, number: IR) -> IR:
    one = number.type(1)
    return code.b.xor(code.b.lshr(number, one), code.b.neg(code.b.and_(number, one)))


def _save_number(code: Code, number: IR) -> None:
    b, at = code.b, code[AT]
    if number.type.width < 64:
        number = b.zext(number, I64)

    def written(value: IR, size: IR, skip: int = 0) -> Value:
        b.store(value, code.pointer(at, I64(skip), I8), align=1)
        return Raw(b.add(at, size))

    def tiny() -> Value:
        return written(b.trunc(b.or_(b.shl(number, number.type(1)), number.type(1)), I8), I64(1))

    def short() -> Value:
        low = code.resize(number, I64)
        size = b.lshr(b.mul(b.sub(I64(70), code.intrinsic("ctlz", low, I1(1))), I64(37)), I64(8))
        return written(b.shl(b.or_(b.shl(low, I64(1)), I64(1)), b.sub(size, I64(1))), size)

    def long() -> Value:
        b.store(I8(0), code.pointer(at))
        return written(number, I64(1 + number.type.width // 8), skip=1)

    def is_below(bits: int) -> IR:
        return b.icmp_unsigned("<", number, number.type(1 << bits))

    code.variables[AT] = code.choose(
        is_below(7), tiny, lambda: code.choose(is_below(56), short, long)
    )


def _load_number(code: Code, type_: ir.IntType) -> IR:
    b, at = code.b, code[AT]
    word = b.load(code.pointer(at), typ=I64, align=1)

    def taken(number: IR, size: IR) -> Value:
        code[AT] = b.add(at, size)
        return Raw(code.resize(number, type_))

    def tiny() -> Value:
        return taken(b.lshr(b.and_(word, I64(255)), I64(1)), I64(1))

    def short() -> Value:
        size = b.add(code.intrinsic("cttz", word, I1(1)), I64(1))
        spare = b.sub(I64(64), b.shl(size, I64(3)))
        return taken(b.lshr(b.shl(word, spare), b.add(spare, size)), size)

    def long() -> Value:
        whole = ir.IntType(max(type_.width, 64))
        return taken(
            b.load(code.pointer(at, I64(1), I8), typ=whole, align=1), I64(1 + whole.width // 8)
        )

    is_long = code.is_zero(b.and_(word, I64(255)))
    result = code.choose(b.trunc(word, I1), tiny, lambda: code.choose(is_long, long, short))
    assert isinstance(result, Raw)
    return result.ir


def shape_of(type_: Type | None, word: Word) -> Shape:
    """How `write` lays out values of that type. A number of several classes reads as an `int`."""
    match type_:
        case IntType(lo, hi, classes_) if lo == hi:
            return ["constant", _likeliest(classes_), lo]
        case IntType(lo, hi, classes_):
            return ["signed" if lo < 0 else "unsigned", _likeliest(classes_), word.width(lo, hi)]
        case FloatType(classes_):
            return ["float", _likeliest(classes_)]
        case MaybeType(inner):
            return ["maybe", shape_of(inner, word)]
        case SeqType(kind, cell):
            return ["items", kind, _is_run(type_), shape_of(cell.type, word)]
        case TupleType(items, cls) if _is_set(type_):
            name = "set" if cls is containers.Set else "frozenset"
            return ["items", name, *shape_of(items[0], word)[2:]]
        case TupleType((keys, _, values), containers.Dict):
            return ["dict", shape_of(keys, word), shape_of(values, word)]
        case TupleType(_, cls) if issubclass(cls, enum.Enum):
            return ["member", cls]
        case TupleType(items, cls):
            parts = [shape_of(item, word) for item in items]
            return ["record", cls, list(records.fields(cls) or ()), _is_run(type_), parts]
    return ["constant", "int", 0]  # of the items of a sequence that is always empty


def _likeliest(classes_: Kinds) -> str:
    return min(
        classes_, key=lambda kind: (kind != "int", "bool" in kind, "float" not in kind, kind)
    )
