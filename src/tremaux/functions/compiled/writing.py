"""Python's objects into the arena. Many values of one type become a column for each word."""

import math
from array import array
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import chain, combinations, count, islice
from operator import add, itemgetter
from typing import Any

from tremaux.compiler.frontend import data
from tremaux.compiler.frontend.data import Misfit
from tremaux.compiler.refusal import TooWide
from tremaux.compiler.types import floats, kinds, layout
from tremaux.compiler.types.inference import (
    MAX_LENGTH,
    FloatType,
    IntType,
    MaybeType,
    RangeType,
    SeqType,
    Slot,
    TupleType,
    Type,
    Word,
)
from tremaux.functions.compiled import objects
from tremaux.functions.compiled.shapes import STAND_INS, fields_of, parts_of, stand_ins
from tremaux.functions.world import World
from tremaux.support.background import check_cancelled
from tremaux.support.memory import Memory
from tremaux.support.sets import slots_of

_SHORT = 64  # characters. A longer string that appears twice is copied once
Columns = list[Sequence[int]]
"""Words, each of which is taken as signed."""


@dataclass
class Placed:
    """The containers of one type that were copied in, and the words that stand for each."""

    type: SeqType | TupleType
    objects: dict[int, Any] = field(default_factory=dict)
    columns: list["array[int]"] = field(default_factory=list)

    @property
    def may_change(self) -> bool:
        return may_change(self.type)


def may_change(type_: SeqType | TupleType) -> bool:
    """Whether compiled code writes to such a container itself. Its index does not count."""
    lists: Any = type_.items if isinstance(type_, TupleType) else (type_,)
    return any(x.cell.is_marked("stored") and not x.cell.is_marked("index") for x in lists)


def form_of(type_: SeqType | TupleType) -> Slot:
    """The same for all the types as which one object may be seen."""
    first: Any = type_.items[0] if isinstance(type_, TupleType) else type_
    return first.cell.root  # type: ignore[no-any-return]


class Writer:
    def __init__(self, world: World, word: Word, memory: Memory, start: int) -> None:
        self.world, self.word, self.memory = world, word, memory
        self.top = start
        self.placed: dict[Slot, Placed] = {}
        self.records: dict[int, Any] = {}

    def place(self, words: "array[int]") -> int:
        """A word is left over, so that even an empty list has an address of its own."""
        address, at = self.top, self.top - self.memory.address >> 3
        self.top += 8 * len(words) + 8
        if at + len(words) >= len(self.memory.words):
            raise MemoryError
        self.memory.words[at : at + len(words)] = words
        return address

    def columns(self, items: Sequence[Any], type_: Type | None) -> Columns:
        """Raises `Misfit` unless each of `items` is of that type."""
        check_cancelled()
        if not len(items):
            return [()] * layout.words(type_, self.word)
        items = items if type(items) is list else list(items)
        classes = objects.classes(items)
        match type_:
            case IntType():
                return self._integers(items, classes, type_)
            case FloatType(allowed):
                return [_reals(items, classes, allowed)]
            case MaybeType(inner):
                return self._optional(items, inner)
            case RangeType() if len(items) == 1:
                words = data.flat_words(items[0], type_, self.word)
                return [array("q", array("Q", [word]).tobytes()) for word in words]
            case SeqType("str", cell) if classes == {str}:
                return self._texts(items, layout.character_bytes(cell))
            case SeqType("tuple") if classes == {tuple}:
                return self._sequences(items, type_)
            case SeqType("list") if classes == {list}:
                return self._once(items, type_, self._sequences)
            case SeqType("array") if all(data.sequence_kind(item) == "array" for item in items):
                return self._once(items, type_, self._arrays)
            case TupleType(_, cls) if cls in STAND_INS.values():
                if stand_ins(items) == {cls}:
                    return self._once(items, type_, self._containers)
            case TupleType():
                return self._records(items, classes, type_)
        raise Misfit

    def require_apart(self) -> None:
        """Raise `Misfit` if something that may change has been copied twice."""
        for a, b in combinations(self.placed.values(), 2):
            if (a.may_change or b.may_change) and not a.objects.keys().isdisjoint(b.objects):
                raise Misfit
        arrays = [
            (self.world.original(held), placed.may_change or _has_changing_rows(placed.type))
            for placed in self.placed.values()
            if getattr(placed.type, "kind", None) == "array"
            for held in placed.objects.values()
        ]
        for i, (one, changes) in enumerate(arrays):
            others = (x for j, (x, _) in enumerate(arrays) if j != i) if changes else ()
            is_locked = changes and not (one.flags.writeable and 0 not in one.strides)
            if is_locked or any(kinds.numpy().may_share_memory(one, other) for other in others):
                raise Misfit

    def _texts(self, items: list[str], size: Any) -> Columns:
        lengths, _, longest = objects.lengths(items)
        if longest > _SHORT and len(texts := list(dict.fromkeys(items))) < len(items):
            starts = dict(zip(texts, self._texts(texts, size)[0], strict=True))
            return [list(map(starts.__getitem__, items)), lengths]
        try:
            points = "".join(items).encode("latin-1" if size == 1 else "utf-32-le", "surrogatepass")
        except UnicodeEncodeError:
            raise Misfit from None
        return self._runs(items, array("q", points + bytes(-len(points) % 8)), size)

    def _integers(self, items: list[Any], classes: set[type], type_: IntType) -> Columns:
        if not classes <= set(map(kinds.as_class, type_.kinds)):
            raise Misfit
        items = items if classes <= {int, bool} else list(map(int, items))
        try:
            words, least, most = objects.integers(items)
        except OverflowError:
            words, least, most = None, min(items), max(items)
        if not type_.lo <= least <= most <= type_.hi:
            is_wide = max(most, -least) > self.word.roomy
            raise TooWide("an integer needs more bits") if is_wide else Misfit
        size = layout.words(type_, self.word)
        if size == 1 and words:
            return [words]
        octets = (n.to_bytes(8 * size, "little", signed=least < 0) for n in items if size)
        words = array("q", b"".join(octets))
        return [words[i::size] for i in range(size)]

    def _optional(self, items: Sequence[Any], inner: Type | None) -> Columns:
        held = self.columns([item for item in items if item is not None], inner)
        flags = [item is not None for item in items]
        if inner is None:
            return []
        return [flags, *([next(c) if flag else 0 for flag in flags] for c in map(iter, held))]

    def _once(self, items: Sequence[Any], type_: Any, write: Callable[..., Columns]) -> Columns:
        """What appears twice stays one object."""
        placed = self.placed.setdefault(form_of(type_), Placed(type_))
        known, before = placed.objects, len(placed.objects)
        known.update(zip(map(id, items), items, strict=True))
        are_new = len(known) - before == len(items)
        if new := items if are_new else list(islice(known.values(), before, None)):
            columns: Any = list(map(objects.column, write(new, type_)))
            placed.columns = list(map(add, placed.columns, columns)) if before else columns
            if are_new:
                return columns  # type: ignore[no-any-return]
        rows = list(map(dict(zip(known, count())).__getitem__, map(id, items)))
        return [[column[row] for row in rows] for column in placed.columns]

    def _sequences(self, runs: Sequence[Any], type_: SeqType) -> Columns:
        items = runs[0] if len(runs) == 1 else list(chain.from_iterable(runs))
        inner = self.columns(items, type_.cell.type)
        starts, lengths = self._runs(runs, interleaved(inner), 8 * len(inner))
        if type_.kind != "tuple" and not (inner and all(lengths)):  # each needs its own address
            spare = self.place(array("q", bytes(8 * len(runs))))
            starts = objects.set_apart(starts, lengths if inner else None, spare)
        if not type_.has_header:
            return [starts, lengths]
        first = self.place(interleaved([starts, lengths, lengths]))
        return [objects.starts(array("q", [1]) * len(runs), 24, first)]

    def _arrays(self, arrays: Sequence[Any], type_: SeqType) -> Columns:
        """The rows of an array are no objects of their own."""
        row = type_.cell.type
        if not (isinstance(row, SeqType) and row.kind == "array"):
            return self._sequences(arrays, type_)
        if any(held.ndim < 2 for held in arrays):
            raise Misfit
        rows = list(chain.from_iterable(arrays))
        return self._runs(arrays, interleaved(self._arrays(rows, row)), 16) if rows else _misfit()

    def _runs(self, runs: Sequence[Any], words: "array[int]", size: int) -> Columns:
        lengths, _, longest = objects.lengths(list(runs))
        if longest > MAX_LENGTH:
            raise Misfit
        return [objects.starts(lengths, size, self.place(words)), lengths]

    def _containers(self, items: Sequence[Any], type_: Any) -> Columns:
        parts = parts_of(items, self.world)
        if form_of(type_).is_marked("tabled"):
            parts[1] = tuple(slots_of(self.world.table(item)) for item in items)
        return [c for pair in zip(parts, type_.items, strict=True) for c in self._sequences(*pair)]

    def _records(self, items: Sequence[Any], classes: set[type], type_: TupleType) -> Columns:
        rows: Any = items
        if classes != {tuple}:
            self.records.update(zip(map(id, items), items, strict=True))
            found, rows = zip(*map(fields_of, items), strict=True)
            classes, rows = set() if None in rows else set(found), list(rows)
        if classes != {type_.cls} or objects.lengths(rows)[1:] != (len(type_.items),) * 2:
            raise Misfit
        fields = (list(map(itemgetter(i), rows)) for i in range(len(type_.items)))
        pairs = zip(fields, type_.items, strict=True)
        return [column for pair in pairs for column in self.columns(*pair)]


def _misfit() -> Any:
    raise Misfit


def _has_changing_rows(type_: Any) -> bool:
    return isinstance(row := type_.cell.type, SeqType) and (
        row.cell.is_marked("stored") or _has_changing_rows(row)
    )


def _reals(items: Sequence[Any], classes: set[type], allowed: frozenset[str]) -> Sequence[int]:
    if not classes <= set(map(kinds.as_class, allowed)):
        raise Misfit
    if "float" not in allowed and not all(math.isinf(x) for x in items if type(x) is float):
        raise Misfit
    if classes != {float} and any(abs(x) > floats.EXACT for x in items if not isinstance(x, float)):
        raise Misfit
    return array("q", array("d", list(items)).tobytes())


def interleaved(columns: Columns) -> "array[int]":
    if len(columns) == 1:
        return objects.column(columns[0])
    words = array("q", bytes(8 * sum(map(len, columns))))
    for i, column in enumerate(columns):
        words[i :: len(columns)] = objects.column(column)
    return words
