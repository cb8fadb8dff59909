"""A state as a few bytes, such that equal states have equal bytes, and back.

A number takes a byte for each seven of its bits, and the trailing zeros of its first byte tell
how many. One of 56 bits or more is a zero byte and then its machine words.
"""

import dataclasses
import enum
import struct
from collections.abc import Callable, Iterator
from typing import Any

from llvmlite import ir

from tremaux.compiler.frontend import classes, data, records
from tremaux.compiler.library import containers, prelude
from tremaux.compiler.lowering import iteration
from tremaux.compiler.lowering.flow import Code
from tremaux.compiler.refusal import Unsupported
from tremaux.compiler.types import kinds, layout, sequences
from tremaux.compiler.types.inference import (
    FloatType,
    IntType,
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
    Float,
    Maybe,
    Raw,
    Seq,
    Tuple,
    Value,
)
from tremaux.support.inspection import set_attribute

AT = "key position"
I8 = ir.IntType(8)
_MAKERS: dict[str, Callable[[list[Any]], Any]] = {
    "tuple": tuple,
    "list": list,
    "str": lambda points: "".join(map(chr, points)),
    "box": lambda items: items[0],
    "array": lambda items: kinds.numpy().array(items),
}


def save(code: Code, state: Value, address: IR, limit: IR) -> IR:
    """Write the key of `state`, doubting if it would pass `limit`. Returns where it ends."""
    if not _is_key(state.type):
        raise Unsupported(f"a state that holds {describe(state.type)} cannot be merged")
    end = write(code, state, address, limit)
    code.b.store(I8(0), code.pointer(end))
    return code.intrinsic("umax", end, code.b.add(address, I64(1)))  # no key is empty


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
        case TupleType(items, cls) if _is_its_fields(cls):
            for item, item_type in zip(value.items, items, strict=True):
                _save(code, item, item_type, limit)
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
    is_record = issubclass(cls, tuple | enum.Enum) or dataclasses.is_dataclass(cls)
    is_container = cls.__module__.startswith(containers.__name__)
    return cls is containers.Dict or (is_record and not is_container)


def _compares_by_value(cls: Any) -> bool:
    is_record = issubclass(cls, tuple) or records.compares_fields(cls)
    return is_record and not classes.written(cls, "__eq__")


def _save_items(code: Code, seq: Seq, type_: SeqType, limit: IR) -> None:
    items = sequences.as_tuple(code, seq)
    _save_number(code, items.length)

    def save_one(item: Value) -> None:
        code.doubt_if(code.b.icmp_unsigned(">", code[AT], limit))
        _save(code, layout.convert(code, item, type_.cell), type_.cell.type, limit)

    iteration.each(code, items, save_one)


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
        case TupleType(items, cls):
            return Tuple(tuple(_load(code, item) for item in items), cls)
        case SeqType(kind, cell):
            length, item_type = _load_number(code, code.size), cell.type

            def produce(add: Any) -> None:
                if item_type:
                    code.count_to(length, lambda _: add(_load(code, item_type)))

            return sequences.collect(code, kind, produce, length, cell)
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


def read(key: Iterator[int], type_: Type | None, word: Word) -> Any:
    """The state whose bytes `key` gives next."""
    match type_:
        case IntType(lo, hi):
            number = _read_number(key, word.width(lo, hi)) if lo < hi else lo
            number = number >> 1 ^ -(number & 1) if lo < min(hi, 0) else number
            return data.readings(number, type_)[0]
        case FloatType():
            (real,) = struct.unpack(">d", _read_number(key, 64).to_bytes(8, "little"))
            return data.readings(real, type_)[0]
        case TupleType(items) if _is_set(type_):
            return (set if type_.cls is containers.Set else frozenset)(read(key, items[0], word))
        case TupleType(items, cls):
            values = [read(key, item, word) for item in items]
            if issubclass(cls, enum.Enum):
                return cls[values[1]]
            if issubclass(cls, tuple):
                return tuple.__new__(cls, values)
            if cls is containers.Dict:
                return dict(zip(values[0], values[2], strict=True))
            record = object.__new__(cls)
            for name, value in zip(records.fields(cls) or (), values, strict=True):
                set_attribute(record, name, value)
            return record
        case SeqType(kind, cell):
            values = [read(key, cell.type, word) for _ in range(_read_number(key, 64))]
            return _MAKERS[kind](values)
        case MaybeType(inner):
            return read(key, inner, word) if _read_number(key, 64) else None
    raise data.Misfit


def _read_number(key: Iterator[int], width: int) -> int:
    first = next(key)
    if not first:
        return int.from_bytes([next(key) for _ in range(width // 8)], "little")
    size = (first & -first).bit_length()
    return int.from_bytes([first, *(next(key) for _ in range(size - 1))], "little") >> size
