"""From the arena back to Python's objects: the reverse of `writing`.

Nothing of the caller's is changed until all has been read, since reading can still fail.
"""

import math
import struct
import sys
from array import array
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import accumulate, compress, pairwise
from operator import itemgetter
from typing import Any

from tremaux.compiler.frontend import data, records
from tremaux.compiler.library import containers, tables
from tremaux.compiler.refusal import Unproved
from tremaux.compiler.types import kinds, layout
from tremaux.compiler.types.inference import (
    INT,
    FloatType,
    IntType,
    MaybeType,
    SeqType,
    Slot,
    TupleType,
    Type,
    describe,
)
from tremaux.compiler.types.sequences import DATA, LENGTH
from tremaux.functions.compiled import objects
from tremaux.functions.compiled.shapes import STAND_INS
from tremaux.functions.compiled.writing import (
    Columns,
    Placed,
    Writer,
    form_of,
    interleaved,
    may_change,
)
from tremaux.support.background import check_cancelled
from tremaux.support.memory import without_collections
from tremaux.support.sets import laid_out

_REAL = {held_as: real for real, held_as in STAND_INS.items()}


@dataclass
class Outcome:
    """All that a call of compiled code did, waiting to be made real."""

    result: Any = None
    is_sum: bool = False
    """If so, nothing has been done yet: the call is to be run as a walk."""
    effects: list[Callable[[], object]] = field(default_factory=list)
    calls: list[tuple[Any, Any, dict[str, Any]]] = field(default_factory=list)

    def deliver(self, printed: int = 0) -> Any:
        """`printed` characters of the output are out already."""
        with without_collections():
            for effect in self.effects:
                effect()
        rest = {"file": _After(printed)} if printed else {}
        for function, args, keywords in self.calls:
            function(*args, **keywords, **(rest if function is print else {}))
        return self.result


@dataclass
class _After:
    skipped: int

    def write(self, text: str) -> None:
        sys.stdout.write(text[self.skipped :])
        self.skipped = max(self.skipped - len(text), 0)

    def flush(self) -> None:
        sys.stdout.flush()


def require_readable(type_: Type | None, is_wanted: bool = False, is_seen: bool = True) -> None:
    """Raise `Unproved` if a value of this type may be changed into what `Reader` cannot make.

    It also notes which dicts and sets Python will see, and so must keep their order.
    """
    match type_:
        case IntType() | FloatType() | None:
            return
        case MaybeType(inner):
            return require_readable(inner, is_wanted, is_seen)
        case SeqType(kind, cell) if kind in ("tuple", "list", "str") or not is_wanted:
            is_changed = kind != "array" and cell.is_marked("stored")
            is_seen = is_seen and not cell.is_marked("hidden")
            return require_readable(cell.type, is_wanted or is_changed, is_seen)
        case TupleType(_, cls) if is_wanted and records.has_identity(cls):
            is_wanted = False  # only the caller makes these
        case TupleType(_, cls) if cls in _REAL:
            is_wanted = is_wanted or may_change(type_)
            if is_wanted and issubclass(cls, containers.Dict):
                form_of(type_).mark("ordered")
            elif is_wanted and is_seen and issubclass(cls, containers.FrozenSet):
                keys = form_of(type_).type
                if keys and not _has_text(keys):
                    tables.hold_in_order(type_)
        case TupleType(_, cls) if issubclass(cls, tuple) and not cls.__dictoffset__:
            pass
        case _ if is_wanted:
            raise Unproved(
                f"{describe(type_)} cannot be handed back to Python; use numbers, strings, tuples, "
                "lists, sets and dicts"
            )
    for item in getattr(type_, "items", ()):
        require_readable(item, is_wanted, is_seen)


def _has_text(type_: Type | None) -> bool:
    """CPython hashes a string anew in each process, so a set of such keys has no fixed order."""
    match type_:
        case SeqType(kind, cell):
            return kind == "str" or _has_text(cell.type)
        case TupleType(items):
            return any(map(_has_text, items))
    return isinstance(type_, MaybeType) and _has_text(type_.inner)


class Reader:
    def __init__(self, writer: Writer) -> None:
        self.writer, self.word = writer, writer.word
        self._made: dict[Slot, list[tuple[Sequence[int], Sequence[Any]]]] = {}
        """The containers of each form, and their addresses."""

    def changes(self) -> Iterator[tuple[list[Any], list[Any]]]:
        """Containers that were copied in, and the content that each now has."""
        for placed in self.writer.placed.values():
            if _may_differ(placed):
                yield self._originals(placed), self._contents(placed.type, list(placed.columns))

    def _originals(self, placed: Placed) -> list[Any]:
        return self.writer.world.originals(placed.objects.values())

    def values(self, type_: Type | None, columns: Columns, count: int) -> list[Any]:
        """Raises `Unproved` for a number whose class cannot be told."""
        check_cancelled()
        if not count:
            return []
        match type_:
            case IntType():
                return _in_their_classes(self._integers(type_, columns, count), type_)
            case FloatType():
                return _in_their_classes(array("d", objects.column(columns[0]).tobytes()), type_)
            case MaybeType(None):
                return [None] * count
            case MaybeType(inner):
                flags, *rest = columns
                there: Columns = [list(compress(column, flags)) for column in rest]
                held = iter(self.values(inner, there, sum(flags)))
                return [next(held) if flag else None for flag in flags]
            case SeqType("str"):
                run = interleaved(columns)
                address, length = array("q", run.buffer_info()[:1]), array("q", [count])
                return self._of_items(list, type_, address, length)[0]  # type: ignore[no-any-return]
            case SeqType("tuple"):
                return self._runs(type_, columns, tuple)
            case TupleType((identity, *_), cls) if records.has_identity(cls):
                found = map(self.writer.records.get, self.values(identity, columns[:1], count))
                return list(map(self.writer.world.original, found))
            case TupleType(_, cls) if issubclass(cls, tuple):
                parts = [self.values(*pair, count) for pair in self._split(type_, columns)]
                rows = zip(*parts, strict=True) if parts else [()] * count
                return list(rows if cls is tuple else map(partial(tuple.__new__, cls), rows))
        assert isinstance(type_, SeqType | TupleType)
        return self._containers(type_, columns)

    def _containers(self, type_: SeqType | TupleType, columns: Columns) -> list[Any]:
        """One object for each address: the caller's own, if it was copied in."""
        form, addresses = form_of(type_), objects.column(columns[0])
        if form not in self._made:
            placed = self.writer.placed.get(form)
            self._made[form] = [(placed.columns[0], self._originals(placed))] if placed else []
        known: dict[int, Any] = {}
        for batch in self._made[form]:
            known.update(zip(*batch, strict=True))
        if known or not objects.are_distinct(addresses):
            rows = {at: i for i, at in enumerate(addresses) if at not in known}.values()
            columns = [[column[i] for i in rows] for column in columns]
        made = self._contents(type_, columns)
        if isinstance(type_, TupleType):
            made = [_container(_REAL[type_.cls], content) for content in made]
        self._made[form].append((columns[0], made))
        if len(made) == len(addresses):
            return made
        known.update(zip(columns[0], made, strict=True))
        return list(map(known.__getitem__, addresses))

    def _contents(self, type_: SeqType | TupleType, columns: Columns) -> list[Any]:
        """For each container, its items; or its keys, with a dict's values or a set's slots."""
        if isinstance(type_, SeqType):
            return self._runs(type_, columns)
        first, *others = self._split(type_, columns)
        items, real = self._runs(*first), _REAL[type_.cls]
        if real is deque:
            return [held[at:] for held, (at,) in zip(items, self._runs(*others[0]), strict=True)]
        if form_of(type_).is_marked("tabled"):
            if not all(slots := self._runs(*others[0])):
                raise Unproved("the order of this set is not known")
            return list(zip(items, slots, strict=True))
        return list(zip(items, self._runs(*others[1]), strict=True)) if others[1:] else items

    def _runs(self, type_: SeqType, columns: Columns, cls: type = list) -> list[Any]:
        starts, *rest = map(objects.column, columns)
        if type_.has_header:
            once = array("q", [1]) * len(starts)
            starts, *rest = (objects.words_of(starts, once, 0, i) for i in (DATA, LENGTH))
        return self._of_items(cls, type_.cell.type, starts, *rest)

    def _of_items(
        self, cls: type, item: Type | None, starts: "array[int]", lengths: "array[int]"
    ) -> list[Any]:
        stride = layout.words(item, self.word)
        if _is_word(item):
            return objects.of_integers(cls, starts, lengths)
        if size := _character_bytes(item):
            return objects.of_texts(cls, starts, lengths, size)
        if isinstance(item, TupleType) and item.cls is tuple and _are_alike(item.items):
            addresses = objects.addresses_of(starts, lengths, stride)
            sizes = array("q", [len(item.items)]) * len(addresses)
            return objects.cut_up(
                cls, self._of_items(tuple, item.items[0], addresses, sizes), lengths
            )
        if isinstance(item, IntType) and item.kinds == INT and stride > 1:
            words = objects.words_of(starts, array("q", map(stride.__mul__, lengths)), 1, 0)
            return objects.cut_up(cls, _wide(words, stride, item), lengths)
        inner: Columns = [objects.words_of(starts, lengths, stride, i) for i in range(stride)]
        if isinstance(item, SeqType) and item.kind == "array":
            values: Any = self._runs(item, inner)
        else:
            values = self.values(item, inner, objects.total(lengths))
        return objects.cut_up(cls, values, lengths)

    def _split(self, type_: TupleType, columns: Columns) -> list[tuple[Any, Columns]]:
        ends = pairwise(accumulate((layout.words(x, self.word) for x in type_.items), initial=0))
        return [(item, columns[a:b]) for item, (a, b) in zip(type_.items, ends, strict=True)]

    def _integers(self, type_: IntType, columns: Columns, count: int) -> Sequence[int]:
        if not columns:
            return [type_.lo] * count
        if len(columns) == 1 and type_.hi < 2**63:
            return columns[0]
        return _wide(interleaved(columns), len(columns), type_)


def _wide(words: "array[int]", size: int, type_: IntType) -> list[int]:
    """The integers of `size` words each."""
    parts = map(itemgetter(0), struct.iter_unpack(f"{8 * size}s", words))
    return list(map(partial(int.from_bytes, byteorder="little", signed=type_.lo < 0), parts))


def _is_word(type_: Type | None) -> bool:
    is_int = isinstance(type_, IntType) and type_.kinds == INT
    return is_int and -(2**63) <= type_.lo < type_.hi < 2**63  # type: ignore[union-attr]


def _character_bytes(type_: Type | None) -> int | None:
    return layout.character_bytes(type_.cell) if isinstance(type_, SeqType) else None


def _are_alike(types: tuple[Type, ...]) -> bool:
    return bool(types) and (all(map(_is_word, types)) or all(map(_character_bytes, types)))


def _may_differ(placed: Placed) -> bool:
    type_: Any = placed.type
    while getattr(type_, "kind", None) == "array" == getattr(type_.cell.type, "kind", None):
        type_ = type_.cell.type
    return may_change(type_)


def _in_their_classes(numbers: Sequence[Any], type_: IntType | FloatType) -> list[Any]:
    """Compiled code keeps a number, but not which of several classes it is of."""
    if type_.kinds == {"int", "inf"}:
        return [int(number) if math.isfinite(number) else number for number in numbers]
    classes = set(map(kinds.as_class, type_.kinds))
    if classes == {float if isinstance(type_, FloatType) else int}:
        return list(numbers)
    if len(classes) == 1:
        return list(map(classes.pop(), numbers))
    found = {number: data.readings(number, type_) for number in set(numbers)}
    for first, *others in found.values():
        if others:
            raise Unproved(
                f"a result or a variable may be {first!r} or {others[0]!r}, and compiled code does "
                "not keep which; give it one class from the start"
            )
    return [found[number][0] if number == number else number for number in numbers]


def _container(real: Any, content: Any) -> Any:
    if real is frozenset and type(content) is tuple:
        return laid_out(frozenset([None]), *content)  # an empty one might be shared
    if real is frozenset:
        return frozenset(content)
    empty = defaultdict(real[1]) if isinstance(real, tuple) else real()
    refill_all([empty], [content])
    return empty


def refill_all(targets: list[Any], contents: list[Any]) -> None:
    for container, content in zip(targets, contents, strict=True):
        if type(container) in (dict, Counter, defaultdict):
            container.clear()
            dict.update(container, zip(*content, strict=True))
        elif type(container) is set and type(content) is tuple:
            laid_out(container, *content)
        elif type(container) is set:
            if container != set(content):  # else it keeps its order too
                container.clear()
                container.update(content)
        elif type(container) is deque:
            container.clear()
            container.extend(content)
        else:
            container[:] = content
