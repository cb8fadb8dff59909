"""What is decided while compiling about sets and dicts: their keys, and which dicts are records."""

import enum
import sys
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from tremaux.compiler import advice
from tremaux.compiler.backend.emitter import Doubt
from tremaux.compiler.frontend import classes, records
from tremaux.compiler.frontend.inputs import Ref, literal
from tremaux.compiler.library import containers, prelude
from tremaux.compiler.lowering import subscripts
from tremaux.compiler.lowering.flow import Code
from tremaux.compiler.lowering.iteration import fields_of, gather, is_box, is_record_of, present
from tremaux.compiler.lowering.operators import sequence_kind
from tremaux.compiler.refusal import Unproved, Unsupported
from tremaux.compiler.types import integers, sequences
from tremaux.compiler.types.inference import (
    BOOL,
    INT,
    MAX_LENGTH,
    FloatType,
    IntType,
    MaybeType,
    SeqType,
    TupleType,
    Type,
    cells_in,
    describe,
)
from tremaux.compiler.types.values import (
    NONE,
    Callee,
    Float,
    Int,
    Maybe,
    Seq,
    Tuple,
    Value,
    constant,
    flag,
)

_MOST_AXES = 6
_MAPPINGS = containers.Dict | containers.Counter | containers.DictRecord | containers.Switch


def require_key(code: Code, value: Value) -> None:
    _check_hashable(value.type)
    if isinstance(value, Float):  # CPython finds a NaN by its identity
        code.doubt_if(code.b.fcmp_unordered("uno", value.ir, value.ir))


def _check_hashable(type_: Type | None) -> None:
    match type_:
        case TupleType(items, cls) if cls in (containers.FrozenSet, containers.StoredFrozenSet):
            pass
        case TupleType(_, cls) if issubclass(cls, enum.Enum) and _hashes_as_it_compares(cls):
            pass
        case TupleType(items, cls) if _hashes_as_it_compares(cls):
            for item in items:
                _check_hashable(item)
        case SeqType("tuple" | "str", cell):
            _check_hashable(cell.type)
        case MaybeType(inner):
            _check_hashable(inner)
        case _ if type_ and not isinstance(type_, IntType | FloatType):
            raise Unsupported(f"{describe(type_)} is no key here; use numbers, strings or tuples")


def _hashes_as_it_compares(cls: type) -> bool:
    is_value = issubclass(cls, tuple | enum.Enum) or records.compares_fields(cls)
    has_own = classes.written(cls, "__eq__") or classes.written(cls, "__hash__")
    return is_value and cls.__hash__ is not None and has_own in (None, enum.Enum.__hash__)


def new_dict(code: Code, entries: Iterable[tuple[Value | None, Value]]) -> Value:
    """`{key: value, **other}`, where `other` has no key. Entries are taken one at a time."""
    named: dict[str, tuple[Value | None, Value]] = {}
    table, is_record = None, False
    for key, value in entries:
        if table is None and key is None and is_record_of(value, containers.DictRecord):
            pairs = zip(records.fields(value.cls) or (), fields_of(code, value), strict=True)
            named |= {name: (None, item) for name, item in pairs}
            is_record = True
        elif table is None and key and (name := _field_for(key)):
            named[name] = key, value
        elif is_record:
            raise _not_literal()
        elif table is None and key is None and not named:
            table = code.inline(containers.Dict.copy, value)
        else:
            table = table or _table(code, named.values())
            _enter(code, table, key, value)
    if table or not (is_record or len({_kind(value) for _, value in named.values()} - {None}) > 1):
        return table or _table(code, named.values())
    names = tuple(sorted(named))
    boxes = (gather(code, "box", Tuple((named[name][1],))) for name in names)
    return Tuple(tuple(boxes), records.of_keys(names))


def dict_(code: Code, source: Value | None = None, /, **more: Value) -> Value:
    entries = [(code.inputs.value(code, Ref.to(key)), value) for key, value in more.items()]
    if source is None:
        return new_dict(code, entries)
    source = present(code, source)
    if not is_record_of(source, _MAPPINGS):
        table = code.inline(containers.new_dict, source)
        for entry in entries:
            _enter(code, table, *entry)
        return table
    return new_dict(code, [(None, source), *entries])


def defaultdict_(code: Code, factory: Value) -> Value:
    lists = tuple(gather(code, "list") for _ in range(3))
    if cls := containers.WITH_DEFAULTS.get((defaultdict, getattr(factory, "object", None))):
        return Tuple(lists, cls)
    return Tuple((*lists, factory), containers.DefaultDict)


def as_tuple(code: Code, value: Value) -> Value:
    is_plain = isinstance(value, Tuple) and records.compares_fields(value.cls)
    return Tuple(fields_of(code, value)) if isinstance(value, Tuple) and is_plain else value


def show_order(code: Code, keys: Seq) -> None:
    keys.cell.mark("ordered")


def keep_order(code: Code, table: Tuple) -> None:
    code.need("calls", "keep the order of a set")
    hold_in_order(table.type)


def with_slots(code: Code, table: Tuple, keys: Seq, length: Int) -> Value:
    cell = code.place("slots").slot()
    code.uses.append(("made", cell))
    cell.note("made")
    cell.mark("built")
    count = integers.low_bits(code, integers.within(code, length, 0, MAX_LENGTH), 64)
    hold_in_order(TupleType((keys.type, SeqType("list", cell))))
    cls = containers.Set if issubclass(table.cls, containers.Set) else containers.FrozenSet
    return Tuple((keys, sequences.reserve(code, "list", cell, count)), cls)


def hold_in_order(table: Any) -> None:
    """Have the sets of this type laid out as `containers.ordering` describes."""
    keys, slots = (part.cell for part in table.items)
    if not _hashes_alike_everywhere(keys.type) or sys.version_info >= (3, 16):
        raise Unproved(
            "the order of a set is known only if it holds integers or tuples of them; loop over "
            "sorted(...)"
        )
    if keys.is_marked("loose"):
        raise Unproved(
            "the order of a set is not known if it comes from a display, a dict's view or a merged "
            "state; loop over sorted(...)"
        )
    keys.mark("tabled")
    keys.mark("hashed")
    slots.mark("index")
    slots.root.pin(IntType(-(2**62), 2**62 - 1))  # a word each, however wide other integers are


def _hashes_alike_everywhere(type_: Type | None) -> bool:
    match type_:
        case TupleType(items, cls):
            return issubclass(cls, tuple) and all(map(_hashes_alike_everywhere, items))
        case SeqType(kind, cell):
            return kind == "tuple" and _hashes_alike_everywhere(cell.type)
    return type_ is None or (isinstance(type_, IntType) and type_.kinds <= INT | BOOL)


def may_be_grid(code: Code, known: Seq, key: Value) -> Value:
    """The table's keys, and all that are sought in it, must be equally many integers."""
    if not code.is_whole or known.cell.type is None:
        return constant(False)
    axes = _axes(key.type)
    if axes is None or axes != _axes(known.cell.type):
        known.cell.mark("hashed")
    return constant(not known.cell.is_marked("hashed"))


def _axes(type_: Type) -> int | None:
    """How many integers a tuple has, or 0 for a lone one."""
    parts = type_.items if isinstance(type_, TupleType) and issubclass(type_.cls, tuple) else ()
    if all(isinstance(part, IntType) and part.kinds <= INT | BOOL for part in parts or (type_,)):
        return len(parts) if len(parts) <= _MOST_AXES else None
    return None


def is_direct(code: Code, known: Seq, slots: Seq, key: Value) -> Value:
    """The table's keys, and all that are sought in it, must be integers, or else pairs of them."""
    if not code.may_index_directly or known.cell.type is None:
        return constant(False)
    is_alike = 0 < _integers_in(key.type) == _integers_in(known.cell.type)
    if not (is_alike and code.lasts(known.cell) and code.lasts(slots.cell)):
        known.cell.mark("hashed")
    if known.cell.is_marked("hashed"):
        return constant(False)
    slots.cell.mark("direct")
    slots.cell.mark("index")
    slots.cell.accept(IntType(-1, MAX_LENGTH))
    return constant(True)


def _integers_in(type_: Type) -> int:
    """1 for one of Python's integers, 2 for a pair of them, and else 0."""
    if isinstance(type_, TupleType):
        return 2 * (type_.cls is tuple and [*map(_integers_in, type_.items)] == [1, 1])
    return int(isinstance(type_, IntType) and type_.kinds <= INT | BOOL)


def outgrow_direct(code: Code) -> None:
    code.limits_keys = True
    code.doubt(Doubt.WIDTH)


def made_either_way(code: Code, quickly: Callee, in_order: Callee) -> Value:
    if code.runs_on_lanes:
        return quickly.call([], {})
    site = code.place("set").slot()  # it learns, from the set's later uses, what they need
    made: Any = (in_order if site.is_marked("tabled") else quickly).call([], {})
    site.unify(made.items[0].cell)
    return made  # type: ignore[no-any-return]


def is_same(code: Code, a: Seq, b: Seq) -> Value:
    if a.cell.root is not b.cell.root:
        return constant(False)
    ends = [(a.header, b.header)] if a.header else [(a.data, b.data), (a.length, b.length)]
    return flag(code.negate(code.either(*(code.b.icmp_unsigned("!=", *pair) for pair in ends))))


def may_be_copy(code: Code, items: Seq) -> Value:
    """A search copies its root and each of its tables apart. A function keeps its aliases."""
    if code.is_whole:
        return constant(False)
    b, address = code.b, items.header or items.data
    made = b.sub(code.arena_end, code.arena_base)
    return flag(b.icmp_unsigned(">=", b.sub(address, code.arena_base), made))


def call_beside(code: Code, items: Seq, function: Value, argument: Value) -> Value:
    before = code.on_value

    def reaches(value: Value | None) -> bool:
        match value:
            case Seq(_, cell):
                return items.cell.root in {cell.root, *cells_in(cell.type)}
            case Tuple(parts):
                return any(map(reaches, parts))
            case Maybe(_, Value() as inner):
                return reaches(inner)
        return value is None

    def on_value(value: Value | None) -> None:
        before(value)
        if reaches(value):
            items.cell.mark("peeked")

    code.on_value = on_value
    try:
        return code.inline(prelude.functions.apply, function, argument)
    finally:
        code.on_value = before


def _table(code: Code, entries: Iterable[tuple[Value | None, Value]]) -> Value:
    table = code.inline(containers.new_dict)
    for key, value in entries:
        _enter(code, table, key, value)
    return table


def _enter(code: Code, table: Value, key: Value | None, value: Value) -> None:
    if key is None:
        code.inline(containers.Dict.update, table, value)
    else:
        subscripts.assign(code, table, key, value)


def _kind(value: Value | None) -> object:
    """As `data` tells values apart."""
    if isinstance(value, Maybe):
        return _kind(value.inner)
    if isinstance(value, Int | Float):
        return "number"
    if isinstance(value, Tuple) and value.cls is not tuple:
        return value.cls
    return value and (sequence_kind(value) or type(value))


def _field_for(key: Value) -> str | None:
    return None if (written := literal(key)) is None else records.field_for(written)


def _not_literal() -> Unsupported:
    return Unsupported(
        "a dict whose values are of several kinds compiles only with its keys written out, as "
        'in `item["size"]`; to look up other keys, keep a dict for each kind'
    )


def _place_of(record: Tuple, key: Value) -> Value | None:
    if (name := _field_for(key)) is None:
        raise _not_literal()
    return dict(zip(records.fields(record.cls) or (), record.items, strict=True)).get(name)


def has_field(code: Code, record: Tuple, key: Value) -> Value:
    return constant(_place_of(record, key) is not None)


def field(code: Code, record: Tuple, key: Value) -> Value:
    return fields_of(code, Tuple((_place_of(record, key) or NONE,)))[0]


def set_field(code: Code, record: Tuple, key: Value, value: Value) -> None:
    box = _place_of(record, key)
    if box is None:
        raise Unsupported("this key is new to the dict; put it in from the start, with None")
    if not is_box(box):
        raise Unsupported(f"this dict outlives the search; {advice.KEEP_IN_STATE}")
    sequences.set_item(code, box, constant(0), value)
