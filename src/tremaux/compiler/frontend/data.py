"""Python's data on its way into compiled code: its type, and its image in memory."""

import math
import struct
from array import array
from collections import Counter, OrderedDict, defaultdict
from collections.abc import Callable, Iterable, Sequence, Sized
from contextlib import suppress
from functools import partial
from itertools import accumulate, chain, combinations
from operator import countOf, itemgetter
from types import MappingProxyType
from typing import Any

from tremaux.compiler import advice
from tremaux.compiler.frontend import classes, records, samples
from tremaux.compiler.frontend.samples import LONGEST_FIXED, MOST_DIRECT
from tremaux.compiler.library import containers
from tremaux.compiler.refusal import TooWide, Unsupported
from tremaux.compiler.types import kinds, layout
from tremaux.compiler.types.inference import (
    FLOAT,
    INT,
    MAX_LENGTH,
    FloatType,
    Inference,
    IntType,
    MaybeType,
    Place,
    RangeType,
    SeqKind,
    SeqType,
    TupleType,
    Type,
    Word,
    cells_in,
)
from tremaux.support import keeping
from tremaux.support.background import check_cancelled
from tremaux.support.sets import slots_of, table_of

WORD_MASK = 2**64 - 1
_SHORT_TEXT = 24  # characters. A longer string that appears twice is copied once
_SEQUENCES: dict[type, SeqKind] = {tuple: "tuple", list: "list", str: "str"}
_TABLES: dict[type, Any] = {
    dict: containers.Dict,
    Counter: containers.Counter,
    defaultdict: containers.StoredDefaultDict,
    OrderedDict: containers.Mapping,
    MappingProxyType: containers.Mapping,
}
_PLAIN: dict[type, Any] = {
    dict: containers.Dict,
    set: containers.StoredSet,
    frozenset: containers.StoredFrozenSet,
}


class Misfit(Exception):
    """The data does not have the type that the code was compiled for."""


def number_kind(value: Any) -> str | None:
    if type(value) in (int, bool, float):
        return type(value).__name__
    numpy = kinds.numpy()
    if numpy and isinstance(value, numpy.integer | numpy.float64 | numpy.bool_):
        return "numpy.bool" if isinstance(value, numpy.bool_) else str(value.dtype)
    return None


def sequence_kind(value: Any) -> SeqKind | None:
    numpy = kinds.numpy()
    if numpy and type(value) is numpy.ndarray and value.ndim and value.dtype != object:
        return "array"
    return "box" if type(value) is _Box else _SEQUENCES.get(type(value))


def text_type(inference: Inference) -> SeqType:
    cell = Place(inference, "characters").slot()
    cell.accept(IntType(0, 0x10FFFF))
    cell.mark("shared")
    return SeqType("str", cell)


def as_record(value: Any, shared: bool) -> Any:
    """A container in the form that compiled code holds it; anything else as it is."""
    if type(value) is bytearray:
        return containers.ByteArray(list(value))
    if type(value) is dict and is_record(value):
        fields = {records.field_for(key): item for key, item in value.items()}
        record = records.of_keys(tuple(sorted(fields)))()
        vars(record).update(fields)
        return record
    is_table = type(value) in (dict, Counter) or (shared and type(value) in _TABLES)
    if not is_table and type(value) not in (set, frozenset):
        return value
    keys = list(value)
    try:
        slots = keeping.derived(value, "slots", partial(_index_of, value)) if shared else []
    except (TypeError, ValueError, OverflowError):
        raise Unsupported("keys must be integers, strings or tuples of them") from None
    if is_table:
        return _TABLES[type(value)](keys, slots, list(value.values()))
    if type(value) is set:
        return (containers.StoredSet if shared else containers.Set)(keys, slots)
    return (containers.StoredFrozenSet if shared else containers.FrozenSet)(keys, slots)


def _index_of(table: Any) -> list[int]:
    """It lists the keys anew, since what is kept must follow from the table as it is by then."""
    return containers.index_of(list(table))


def is_record(table: dict[Any, Any]) -> bool:
    return len(table) <= 32 and set(map(type, table)) == {str} and _are_mixed(table.values())


class _Box(list):  # type: ignore[type-arg]
    pass


def _fields(value: Any, shared: bool) -> Sequence[Any] | None:
    if type(value) is tuple:
        return value
    items = records.values(value)
    if items is None or shared or not records.is_changeable(type(value)):
        return items
    return [_Box([item]) for item in items]


def type_of(value: Any, place: Place, shared: bool, longest: int, depth: int = 0) -> Type:
    """The type of `value`. Tuples of up to `longest` items keep their length in their type.

    `shared` data belongs to the problem, and is never written to.
    """
    if depth > 8:
        raise Unsupported("data nested this deep is not compiled")
    word = place.inference.word
    if value is None:
        return MaybeType()
    if kind := number_kind(value):
        return number_type(value, value, kind, word)
    if type(value) is range:
        ends = number_type(min(value.start, value.stop), max(value.start, value.stop), "int", word)
        assert isinstance(ends, IntType)
        return RangeType(ends, IntType(value.step, value.step))
    if type(value) is str:
        return text_type(place.inference)
    check_cancelled()
    value = as_record(value, shared)
    items = _fields(value, shared)
    if items is not None:
        admit_class(type(value), place.inference)
    if items is not None and (type(value) is not tuple or is_fixed(items, longest)):
        parts = [
            type_of(x, place.inside(i), shared, LONGEST_FIXED, depth + 1)
            for i, x in enumerate(items)
        ]
        if isinstance(value, containers.Keyed):
            _consider_direct(value.known, parts[0], place)
        return TupleType(tuple(parts), type(value))
    sequence = sequence_kind(value)
    if sequence is None:
        raise Unsupported(advice.for_data(value))
    if len(value) > MAX_LENGTH:
        raise Unsupported(f"a sequence has more than {MAX_LENGTH:,} items")
    cell = place.inside(sequence).slot()
    if shared:
        cell.mark("shared")
    else:
        cell.note("made")
    if kind := _plain_numbers(value):
        cell.accept(number_type(*_extremes(value), kind, word))
    else:
        for item in samples.covering(value):
            cell.accept(type_of(item, place.inside("item"), shared, LONGEST_FIXED, depth + 1))
    return SeqType(sequence, cell)


def _consider_direct(keys: list[Any], type_: Any, place: Place) -> None:
    """A direct index takes some kilobytes, so a long list of tables goes without."""
    memory, counter = place.inference.memory, ("tables", place.key)
    memory[counter] = memory.get(counter, 0) + 1
    if memory[counter] > MOST_DIRECT or not all(map(containers.direct.is_small, keys)):
        type_.cell.note("hashed")


def admit_class(cls: type, inference: Inference) -> None:
    """Raise `Unproved` unless records of `cls` may be compiled."""
    if classes.is_users(cls) and cls not in inference.classes:
        classes.require_known(cls, records.fields(cls) or ())
        inference.classes.add(cls)


def overlap(parts: list[Any]) -> bool:
    """Whether a change to one of `parts` could show in another. In copies of them it would not."""
    arrays = [part for part in parts if sequence_kind(part) == "array"]
    lists = [id(part) for part in parts if type(part) is list]
    are_views = any(kinds.numpy().may_share_memory(a, b) for a, b in combinations(arrays, 2))
    return are_views or any(map(_overlaps_itself, arrays)) or len(set(lists)) < len(lists)


def _overlaps_itself(items: Any) -> bool:
    """Each stride must step over all that the smaller ones reach."""
    reach = items.itemsize
    for stride, length in sorted(zip(map(abs, items.strides), items.shape, strict=True)):
        if length > 1 and stride < reach:
            return bool(items.flags.writeable and items.size)
        reach += stride * (length - 1)
    return False


def is_fixed(items: Sequence[Any], longest: int) -> bool:
    return len(items) <= longest or (len(items) <= 32 and _are_mixed(items))


def _are_mixed(items: Iterable[Any]) -> bool:
    return len({"number" if number_kind(x) else type(x) for x in items if x is not None}) > 1


def _plain_numbers(items: Any) -> str | None:
    """The kind of all of `items`, if they are numbers of one class: the quick way for a table."""
    if sequence_kind(items) == "array":
        return number_kind(items[0]) if len(items) else None
    are_alike = items and countOf(map(type, items), type(items[0])) == len(items)
    return number_kind(items[0]) if are_alike else None


def _extremes(numbers: Any) -> tuple[Any, Any]:
    if sequence_kind(numbers) == "array":
        return numbers.min(), numbers.max()
    if type(numbers[0]) is int and len(numbers) > 4096 and len(set(numbers[:512])) < 256:
        numbers = set(numbers)  # one pass is quicker than two, while the set stays small
    return min(numbers), max(numbers)


def _as_words(numbers: Any, code: str) -> "array[int]":
    """Numbers as words of the `array` type `code`."""
    if sequence_kind(numbers) == "array":
        return array("Q", numbers.astype(code).tobytes())
    if type(numbers[0]) not in (int, float):
        numbers = map(float if code == "d" else int, numbers)
    elif code != "d":
        with suppress(OverflowError):  # unless one is negative, this is three times as quick
            return array("Q", numbers)
    return array("Q", array(code, numbers).tobytes())


def _code_points(text: str) -> "array[int]":
    halves = array("I", bytes(8 * len(text)))
    halves[::2] = array("I", text.encode("utf-32-le", "surrogatepass"))
    return array("Q", halves.tobytes())


def _interleaved(columns: list["array[int]"]) -> "array[int]":
    if len(columns) == 1:
        return columns[0]
    words = array("Q", bytes(8 * sum(map(len, columns))))
    for i, column in enumerate(columns):
        words[i :: len(columns)] = column
    return words


def number_type(lo: Any, hi: Any, kind: str, word: Word) -> Type:
    if kind.startswith("float"):
        return FloatType(frozenset({kind}))
    lo, hi = int(lo), int(hi)
    if not word.holds(lo, hi):
        raise TooWide(f"an integer needs {max(hi, ~lo).bit_length()} bits")
    return word.rounded(lo, hi, frozenset({kind}))


class Image:
    """Writes values as words. `place(words, spare)` gives them an address, with room to grow."""

    def __init__(
        self, word: Word, place: Callable[["array[int]", int], int], shared: bool, spare: int = 0
    ) -> None:
        self.word, self.place, self.shared, self.spare = word, place, shared, spare
        self._written: dict[tuple[int, Any], tuple[Any, list[int]]] = {}
        self._changes: dict[int, bool] = {}
        self._direct_count = 0
        self.growing: list[Sized] = []
        """The tables among the values that even a lookup can change."""

    def words(self, value: Any, type_: Type | None, nested: bool = False) -> list[int]:
        """The leaves of `value`, as `layout.load` reads them. Raises `Misfit`."""
        match type_:
            case IntType(lo, hi, allowed) if number_kind(value) in allowed and lo <= value <= hi:
                return [int(value) >> 64 * i & WORD_MASK for i in range(self._size(type_))]
            case FloatType(allowed) if number_kind(value) in allowed and float(value) == value:
                return list(struct.unpack("Q", struct.pack("d", value)))
            case MaybeType() if value is None:
                return [0] * self._size(type_)
            case MaybeType(inner) if inner:
                return [1, *self.words(value, inner, nested)]
            case RangeType(item, step) if type(value) is range and len(value) <= MAX_LENGTH:
                self.words(value.stop, item)
                return [*self.words(value.start, item), *self.words(value.step, step), len(value)]
            case SeqType(kind, cell) if sequence_kind(value) == kind:
                return self._once(value, type_, cell.root, self._sequence, nested)
            case TupleType(_, cls) if issubclass(cls, tuple):
                return self._record(value, type_, nested)
            case TupleType():
                return self._once(value, type_, type_, self._record, nested)
        raise Misfit

    @property
    def changed(self) -> set[int]:
        """The `id` of each part of a state that compiled code may write to."""
        return {owner for owner, changes in self._changes.items() if changes}

    def _once(
        self, value: Any, type_: Type, form: Any, write: Callable[..., list[int]], nested: bool
    ) -> list[int]:
        """What appears twice must stay one object, unless nothing writes to it."""
        check_cancelled()
        key = id(value), form
        if key not in self._written:
            is_frozen = isinstance(value, str | frozenset) or not records.is_changeable(type(value))
            if not self.shared and not is_frozen:
                is_view = sequence_kind(value) == "array" and value.base is not None
                owner, changes = id(value.base if is_view else value), _is_stored(type_)
                if owner in self._changes and (changes or self._changes[owner]):
                    raise Misfit
                self._changes[owner] = changes
            self._written[key] = value, write(value, type_, nested)
        return self._written[key][1]

    def _record(self, value: Any, type_: TupleType, nested: bool) -> list[int]:
        if isinstance(value, defaultdict):
            self.growing.append(value)
        record, types = as_record(value, self.shared), type_.items
        items = _fields(record, self.shared)
        if type(record) is not type_.cls or items is None or len(items) != len(types):
            raise Misfit
        parts = [self.words(*pair, nested) for pair in zip(items, types, strict=True)]
        if isinstance(record, containers.Keyed):
            known, slots = (part.cell for part in types[:2])  # type: ignore[union-attr]
            if known.is_marked("tabled"):
                parts[1] = self._sequence(slots_of(table_of(value)), types[1], nested)  # type: ignore[arg-type]
            elif slots.is_marked("direct") and not known.is_marked("hashed"):
                parts[1] = self._direct_index(record.known, known.type, types[1])
        return [word for part in parts for word in part]

    def _direct_index(self, keys: list[Any], key_type: Type | None, type_: Any) -> list[int]:
        self._direct_count += 1
        if self._direct_count > 16 * MOST_DIRECT or not all(map(containers.direct.is_small, keys)):
            raise Misfit
        slots = containers.direct.index_of(keys, isinstance(key_type, TupleType))
        size = len(slots)
        data = self.place(array("Q", slots.tobytes()), 0)
        return [self.place(array("Q", [data, size, size]), 0)] if type_.has_header else [data, size]

    def _sequence(self, value: Any, type_: SeqType, nested: bool) -> list[int]:
        item_type = type_.cell.type
        if type_.kind == "box":
            return [self.place(array("Q", self.words(value[0], item_type, nested)), 0), 1]
        is_text = type_.kind == "str"
        words = _code_points(value) if is_text else _interleaved(self._columns(value, item_type))
        if not type_.has_header:
            return [self.place(words, 0), len(value)]
        spare = min(self.spare, 256) if nested else self.spare
        data = self.place(words, spare * self._size(item_type))
        return [self.place(array("Q", [data, len(value), len(value) + spare]), 0)]

    def _columns(self, items: Any, type_: Type | None) -> list["array[int]"]:
        """Each word of `type_`, for all `items`. Those that are alike take no loop in Python."""
        size = self._size(type_)
        if isinstance(type_, IntType | FloatType) and size == 1 and _plain_numbers(items):
            for extreme in _extremes(items):
                self.words(extreme, type_)
            code = "d" if isinstance(type_, FloatType) else "q" if type_.lo < 0 else "Q"
            return [_as_words(items, code)]
        found = set(map(type, items))
        match type_:
            case SeqType("str") if found == {str} and (
                sum(map(len, items)) <= _SHORT_TEXT * len(items) or _are_apart(items)
            ):
                return self._runs(_code_points("".join(items)), items, 1)
            case SeqType("tuple" | "list" as kind, cell) if (
                {_SEQUENCES.get(cls) for cls in found} == {kind}
                and self.shared
                and not (type_.has_header or cell.is_marked("stored"))  # else identity matters
                and _are_apart(items)
            ):
                inner = self._columns(list(chain.from_iterable(items)), cell.type)
                return self._runs(_interleaved(inner), items, len(inner))
            case TupleType(types, cls) if found == {cls} and _is_bare_tuple(cls):
                if set(map(len, items)) != {len(types)}:
                    raise Misfit
                fields = (list(map(itemgetter(i), items)) for i in range(len(types)))
                return [c for part in zip(fields, types, strict=True) for c in self._columns(*part)]
            case TupleType(types) if self.shared and (lists := _plain_tables(items, type_)):
                return [c for part in zip(lists, types, strict=True) for c in self._columns(*part)]
        are_rows = (
            sequence_kind(items) == "array" == getattr(type_, "kind", None) and items.ndim > 1
        )
        write: Callable[..., list[int]] = self._sequence if are_rows else self.words
        words = array("Q", [word for item in items for word in write(item, type_, True)])
        return [words[i::size] for i in range(size)]

    def _runs(self, words: "array[int]", items: Any, stride: int) -> list["array[int]"]:
        """The addresses and lengths of sequences whose `words` are placed end to end."""
        lengths = array("Q", map(len, items))
        sizes = map((8 * stride).__mul__, lengths[:-1])
        return [array("Q", accumulate(sizes, initial=self.place(words, 0))), lengths]

    def _size(self, type_: Type | None) -> int:
        return layout.words(type_, self.word)


def _are_apart(items: Any) -> bool:
    return len(set(map(id, items))) == len(items)


def _plain_tables(items: Any, type_: Any) -> list[list[Any]] | None:
    """Each field of many shared sets or dicts, if nothing but their keys decides their layout."""
    if len(items) <= samples.MANY or set(map(_PLAIN.get, set(map(type, items)))) != {type_.cls}:
        return None
    known = type_.items[0].cell
    if known.is_marked("tabled") or not known.is_marked("hashed") or not _are_apart(items):
        return None
    is_dict = type_.cls is containers.Dict
    if is_dict and samples.may_be_records(items):
        return None
    lists = [keys := list(map(list, items)), list(map(containers.index_of, keys))]
    if is_dict:
        lists.append(list(map(list, map(dict.values, items))))
    return lists


def _is_bare_tuple(cls: type) -> bool:
    return issubclass(cls, tuple) and not cls.__dictoffset__


def _is_stored(type_: Type | None) -> bool:
    """Whether compiled code writes to such a value, or to anything inside it."""
    return any(cell.is_marked("stored") for cell in cells_in(type_))


def small_members(path: Sequence[Any], bits: int) -> int:
    """The mask of those items of `path` that lie in `range(bits)`."""
    small = {int(item) for item in path if number_kind(item) and item in range(bits)}
    return sum(1 << item for item in small)


def is_flat(type_: Type | None) -> bool:
    """Whether a value is made of numbers and tuples alone, with nothing elsewhere in memory."""
    if isinstance(type_, TupleType):
        return issubclass(type_.cls, tuple) and all(map(is_flat, type_.items))
    return isinstance(type_, IntType | FloatType)


def is_plain(type_: Type | None) -> bool:
    """Whether a value is flat, and made of Python's own integers."""
    if isinstance(type_, TupleType):
        return is_flat(type_) and all(map(is_plain, type_.items))
    return isinstance(type_, IntType) and type_.kinds <= INT | {"bool"}


def flat_words(value: Any, type_: Type | None, word: Word) -> list[int]:
    """The leaves of `value`, with no thought of where its sequences go. Raises `Misfit`."""
    return Image(word, lambda *_: 0, shared=False).words(value, type_)


def has_one_class(type_: Type | None) -> bool:
    """Whether the type of a value tells the class of each of its numbers."""
    if isinstance(type_, TupleType):
        return all(map(has_one_class, type_.items))
    if isinstance(type_, SeqType | MaybeType):
        return has_one_class(type_.cell.type if isinstance(type_, SeqType) else type_.inner)
    return not isinstance(type_, IntType | FloatType) or len(type_.kinds) == 1


def read_flat(type_: Type, words: Any, word: Word) -> Any:
    """The flat value whose leaves the iterator `words` gives next, each in its low bits.

    Raises `Misfit` for a number that may be of several classes, such as 2 or 2.0.
    """
    if isinstance(type_, TupleType):
        return tuple.__new__(type_.cls, [read_flat(item, words, word) for item in type_.items])
    assert isinstance(type_, IntType | FloatType)
    size = layout.words(type_, word)
    low = sum((next(words) & WORD_MASK) << 64 * i for i in range(size))
    if isinstance(type_, IntType):
        number = type_.lo + (low - type_.lo) % (1 << word.width(type_.lo, type_.hi)) * bool(size)
    else:
        number = struct.unpack("d", struct.pack("Q", low))[0]
    first, *others = readings(number, type_)
    if others:
        raise Misfit
    return first


def readings(number: float, type_: IntType | FloatType) -> list[Any]:
    """`number` in each class that CPython may hold it in. A plain integer comes first."""
    if type_.kinds in (INT, FLOAT):
        return [number]
    possible = sorted((kind != "int", kind) for kind in type_.kinds if _may_be(kind, number))
    return [cls(number) for cls in dict.fromkeys(kinds.as_class(kind) for _, kind in possible)]


def _may_be(kind: str, number: float) -> bool:
    if kind == "inf":
        return not math.isfinite(number)
    if "bool" in kind or "float" in kind:
        return "float" in kind or number in (0, 1)
    limits = kinds.limits(frozenset({kind}))
    return number % 1 == 0 and (limits is None or limits[0] <= number <= limits[1])
