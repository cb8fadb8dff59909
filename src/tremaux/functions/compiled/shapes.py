"""The type of a function's data, found for many values at a time, since there may be millions."""

import math
from collections import Counter, defaultdict, deque
from collections.abc import Sequence
from itertools import chain
from operator import itemgetter
from typing import Any

from tremaux.compiler import advice
from tremaux.compiler.frontend import data, records, samples
from tremaux.compiler.library import containers
from tremaux.compiler.refusal import Unsupported
from tremaux.compiler.types.inference import (
    FLOAT,
    INFINITE,
    FloatType,
    MaybeType,
    Place,
    SeqKind,
    SeqType,
    TupleType,
    Type,
    join,
)
from tremaux.functions.compiled import objects
from tremaux.functions.world import World
from tremaux.support.background import check_cancelled

STAND_INS: dict[Any, type] = {
    dict: containers.Dict,
    Counter: containers.Counter,
    set: containers.Set,
    frozenset: containers.FrozenSet,
    deque: containers.Deque,
    bytearray: containers.ByteArray,
    **containers.WITH_DEFAULTS,
}
"""By class, or for a `defaultdict` by that and its factory."""
_WITH_IDENTITY = list, dict, set, frozenset, deque, bytearray  # `a & a` has an order of its own


def stand_in(value: Any) -> type | None:
    """The class as which compiled code holds a container."""
    cls = type(value)
    if (cls is deque and value.maxlen is not None) or (cls is dict and data.is_record(value)):
        return None
    return STAND_INS.get((cls, value.default_factory) if cls is defaultdict else cls)


def stand_ins(items: list[Any]) -> set[type | None]:
    """The same for many."""
    if objects.classes(items) == {dict} and not samples.may_be_records(items):
        return {containers.Dict}
    return set(map(stand_in, items))


def parts_of(alike: Sequence[Any], world: World) -> list[Sequence[Any]]:
    """Each list of their stand-ins, for all of them. Compiled code makes the hash index itself."""
    first, count = alike[0], len(alike)
    if isinstance(first, dict):
        return [alike, [()] * count, list(map(dict.values, alike))]
    if isinstance(first, set | frozenset):
        return [list(map(world.members, alike)), [()] * count]
    return [alike, [(0,)] * count] if type(first) is deque else [alike]


def fields_of(record: Any) -> tuple[type, Sequence[Any] | None]:
    record = data.as_record(record, shared=True) if type(record) is dict else record
    return type(record), records.values(record)


class Shapes:
    def __init__(self, world: World) -> None:
        self.world = world
        self._kept: list[Any] = []
        """So that no `id` is used twice."""
        self._met: dict[int, Type] = {}

    def of(self, items: Sequence[Any], place: Place, depth: int = 0) -> Type:
        """A type for all of `items`, of which there is at least one."""
        check_cancelled()
        if depth > 8:
            raise Unsupported("data nested this deep is not compiled")
        self._kept.append(items)
        classes = objects.classes(items if type(items) is list else list(items))
        groups = [items] if len(classes) == 1 else _grouped(items, type)
        found, *others = (self._of_alike(group, place, depth) for group in groups)
        for other in others:
            found = join(found, other, place)
        if any(issubclass(cls, _WITH_IDENTITY) for cls in classes):
            names = [id(item) for item in items if item is not None]
            for known in {self._met[name] for name in self._met.keys() & names}:
                join(known, found, place)  # one object must have one layout, whatever its name
            self._met.update(dict.fromkeys(names, found))
        return found

    def _of_alike(self, items: Sequence[Any], place: Place, depth: int) -> Type:
        first, cls = items[0], type(items[0])
        if first is None:
            return MaybeType()
        if cls is float:
            return FloatType(INFINITE if all(map(math.isinf, items)) else FLOAT)
        if kind := data.number_kind(first):
            return data.number_type(min(items), max(items), kind, place.inference.word)
        if cls is str:
            text = data.text_type(place.inference)
            if not all(map(str.isascii, items)) and max("".join(set(items))) > "\xff":
                text.cell.mark("wide")
            return text
        if cls is range and len(items) == 1:
            return data.type_of(first, place, True, 0)
        if (
            cls is tuple
            and len(set(map(len, items))) == 1
            and data.is_fixed(first, samples.LONGEST_FIXED)
        ):
            return self._of_records(items, cls, place, depth)
        if sequence := data.sequence_kind(first):
            return self._of_runs(items, sequence, place, depth)
        if held_as := stand_in(first):
            parts = parts_of(items, self.world)
            lists = (self._of_runs(p, "list", place.inside(i), depth) for i, p in enumerate(parts))
            return TupleType(tuple(lists), held_as)
        classes, rows = zip(*map(fields_of, items), strict=True)
        if None in rows or len(set(classes)) > 1:
            raise Unsupported(advice.for_data(first))
        data.admit_class(classes[0], place.inference)
        return self._of_records(rows, classes[0], place, depth)

    def _of_records(self, rows: Sequence[Any], cls: type, place: Place, depth: int) -> Type:
        columns = ((i, list(map(itemgetter(i), rows))) for i in range(len(rows[0])))
        return TupleType(tuple(self.of(c, place.inside(i), depth + 1) for i, c in columns), cls)

    def _of_runs(self, runs: Sequence[Any], kind: SeqKind, place: Place, depth: int) -> Type:
        cell = place.inside(kind).slot()
        cell.note("given")
        if items := list(chain.from_iterable(runs)):
            cell.accept(self.of(items, place.inside("item"), depth + 1))
        return SeqType(kind, cell)


def _grouped(items: Sequence[Any], key: Any) -> list[list[Any]]:
    groups: dict[Any, list[Any]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return list(groups.values())
