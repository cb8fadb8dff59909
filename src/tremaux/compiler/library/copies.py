"""`copy.deepcopy`. What appears twice in a value would stay one object, so there it doubts."""

import enum
from typing import Any

from tremaux.compiler.frontend import classes, records
from tremaux.compiler.library import arrays, containers, prelude, tables
from tremaux.compiler.lowering.flow import Code
from tremaux.compiler.lowering.iteration import each, gather, is_array, known_length, note_use
from tremaux.compiler.refusal import Unsupported
from tremaux.compiler.types import sequences
from tremaux.compiler.types.inference import FloatType, IntType
from tremaux.compiler.types.values import (
    I1,
    NONE,
    Bits,
    Float,
    Int,
    Maybe,
    Range,
    Seq,
    Tuple,
    Value,
)

_PROTOCOL = ("__deepcopy__", "__reduce__", "__reduce_ex__", "__getstate__", "__setstate__")
_WITHOUT_INDEX: dict[type, type] = {
    containers.Counter: containers.Counter,
    containers.Dict: containers.Dict,
    containers.Mapping: containers.Mapping,
    containers.Set: containers.Set,
    containers.StoredDefaultDict: containers.Mapping,
    containers.StoredFrozenSet: containers.FrozenSet,
    containers.StoredSet: containers.Set,
}


def deep_copy(code: Code, value: Value) -> Value:
    if is_array(value):
        return arrays.copy(code, value)
    if isinstance(value, Seq) and isinstance(value.cell.type, IntType | FloatType):
        return gather(code, "list", value) if value.kind == "list" else value
    return _Copier(code).copied(value)


class _Copier:
    def __init__(self, code: Code) -> None:
        self.code, self.met = code, gather(code, "list")

    def copied(self, value: Value) -> Value:
        code = self.code
        match value:
            case Int() | Float() | Bits() | Range() | Seq("str") | Maybe(inner=None):
                return value
            case Maybe(is_there, Value() as inner):
                return code.choose(is_there, lambda: self.copied(inner), lambda: NONE)
            case Seq(kind, cell):
                if kind != "tuple":
                    self._meet(value)
                if kind == "array":
                    return arrays.copy(code, value)
                # With one cell, a list has a header, and so an identity, if its copy is resized.
                return sequences.collect(
                    code,
                    kind,
                    lambda add: each(code, value, lambda item: add(self.copied(item))),
                    known_length(code, value),
                    cell,
                )
            case Tuple((Seq() as keys, _), cls) if keys.cell.is_marked("tabled"):
                if issubclass(cls, containers.Set):
                    self._meet(keys)
                made: Any = code.inline(containers.ordering.rebuilt, value)
                made.items[0].cell.unify(keys.cell)
                return made  # type: ignore[no-any-return]
            case Tuple(_, cls) if issubclass(cls, enum.Enum) or cls is containers.FrozenSet:
                return value
            case Tuple((keys, _, *held), cls) if cls in _WITHOUT_INDEX:
                note_use(code, value, "__deepcopy__")
                if held:
                    tables.show_order(code, keys)  # type: ignore[arg-type]
                parts = self.copied(keys), gather(code, "list"), *map(self.copied, held)
                return code.inline(containers.indexed, Tuple(parts, _WITHOUT_INDEX[cls]))
            case Tuple(items, cls) if _is_its_fields(cls):
                return Tuple(tuple(map(self.copied, items)), cls)
        raise Unsupported(
            f"deepcopy() of {value.describe()} is not compiled; make it a plain dataclass"
        )

    def _meet(self, items: Seq) -> None:
        code = self.code
        code.need("addresses", "tell a list from an equal one")
        items.cell.mark("stored")
        address = Int(items.header or items.data, 0, 2**62 - 1)
        with code.when(I1(1) if items.header else code.negate(code.is_zero(items.length))):
            code.inline(prelude.sequences.meet_once, self.met, address)


def _is_its_fields(cls: type) -> bool:
    is_special = records.has_identity(cls) or issubclass(cls, containers.Keyed)
    return not is_special and not any(classes.written(cls, name) for name in _PROTOCOL)
