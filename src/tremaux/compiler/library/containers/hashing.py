"""How sets and dicts find a key.

Each keeps its keys in a list, `known`. While `slots` is empty, that is searched from the front.
Otherwise `slots` is a hash index with linear probing: each holds the position of a key and then
its digest, or else -1. It follows from `known`, so it may be dropped or built at any time.
A few tables have a `direct` index instead, or one of the `grids`.
"""

# mypy: allow-any-generics, no-warn-return-any
import enum
from collections.abc import Iterable
from dataclasses import dataclass
from operator import itemgetter
from typing import Any

from tremaux.compiler.library.containers import grids
from tremaux.compiler.library.containers.direct import place
from tremaux.compiler.library.prelude.primitives import (
    as_tuple,
    has_room,
    is_always_empty,
    is_direct,
    is_whole,
    keeps_order,
    may_be_grid,
    outgrow_direct,
    present,
    refill,
    require_key,
    routine,
    seek,
    seldom,
    shared,
    text_number,
    whole_part,
)
from tremaux.compiler.library.prelude.scans import text_digest
from tremaux.support.background import check_cancelled

IS_UNCHECKED = True
"""Tells the compiler that every index in this file is in range, and that every loop ends."""
_MASK, _WORD = 2**30 - 1, 2**64 - 1
_GOLDEN = 0x9E3779B97F4A7C15  # 2**64 over the golden ratio, which spreads neighbours evenly
_STRIDE = 0xD2A1E65DA407D051  # chosen so that the points of a grid are spread evenly too
SHORT = 6  # up to this many keys, a scan is quicker than hashing
_SPARSE = 64
_LONGEST_SCAN = 1024  # with more keys and no room for an index, the interpreter is faster
SHORT_LIVED = 48  # the same for a copy, which may be dropped before an index has repaid its making


def digest(key: Any) -> int:
    """A hash of 30 bits that the interpreter and compiled code agree on. The high ones are best."""
    return _absorbed(0, key) >> 34


def _absorbed(value: int, key: Any) -> int:
    if key is None:
        return _mix(value, _STRIDE)
    key = present(key)
    key = key.name if isinstance(key, enum.Enum) else as_tuple(key)
    if isinstance(key, tuple):
        for item in key:
            value = _absorbed(value, item)
        return value
    if isinstance(key, str):
        if not is_whole():  # the interpreter can work this out without a loop
            return _mix(value, text_number(key))
        return _mix(value, text_digest(key))
    if isinstance(key, frozenset):
        return _mix(value, sum(_stirred(digest(item)) for item in key))
    number = whole_part(key)
    if number > _WORD:
        while number > _WORD:
            value, number = _mix(value, number), number >> 64
            value ^= value >> 32
    return _mix(value, number + 1)  # so that zeros in front count too


def _stirred(mark: int) -> int:
    return mark ^ mark >> 13


def _mix(value: int, more: int) -> int:
    return value * _STRIDE + more * _GOLDEN & _WORD


def _enter(slots: list[int], position: int, mark: int) -> None:
    at = mark * len(slots) >> 30
    while slots[at] >= 0:
        at = _after(slots, at)
    slots[at] = position << 30 | mark


def _after(slots: list[int], at: int) -> int:
    return at + 1 & len(slots) - 1 & _MASK


def index_of(keys: list) -> list[int]:
    """The slots for `keys`, worked out by the interpreter."""
    if len(keys) <= SHORT:
        return []
    slots = [-1] * (2 << len(keys).bit_length())
    for position, mark in enumerate(_all_absorbed([0] * len(keys), keys)):
        if not position & 1023:
            check_cancelled()
        _enter(slots, position, mark >> 34)
    return slots


def _all_absorbed(values: Iterable[int], keys: list) -> Iterable[int]:
    """`_absorbed` for each pair. It spares the tests of each key's class, if all have one."""
    classes = set(map(type, keys))
    if classes == {int} and max(keys) <= _WORD:
        return map(_mix, values, map((1).__add__, keys))
    if classes == {str}:
        return map(_mix, values, map(text_number, keys))
    if classes != {tuple} or len(set(map(len, keys))) > 1 or len(keys[0]) > _SPARSE:
        return map(_absorbed, values, keys)
    for field in range(len(keys[0])):
        values = _all_absorbed(values, list(map(itemgetter(field), keys)))
    return values


@dataclass(frozen=True, eq=False)
class Keyed:
    known: list
    slots: list[int]

    def position(self, key: Any) -> int:
        require_key(key)
        if is_direct(self.known, self.slots, key):
            return self.slots[at] if (at := place(key)) >= 0 else -1
        return _position(self.known, self.slots, key)

    def latest_position(self, key: Any) -> int:
        """The same, for a key that is likely to be the last, as it is when a search retreats."""
        require_key(key)
        last = len(self.known) - 1
        return last if last >= 0 and self.known[last] == key else self.position(key)

    def __contains__(self, key: Any) -> bool:
        return self.position(key) >= 0

    def __len__(self) -> int:
        return len(self.known)


def value_at(held: list, position: int) -> Any:
    """For the position of a key, which needs no check."""
    return held[position]


@routine
def _position(known: list, slots: list[int], key: Any) -> int:
    if grids.is_grid(known, slots, key):
        return grids.position_of(slots, key)
    if is_always_empty(slots) or not slots:
        if (found := seek(known, key)) is not None:
            return found
        for i in range(len(known)):
            if known[i] == key:
                return i
        return -1
    mark = digest(key)
    at = mark * len(slots) >> 30
    while (slot := slots[at]) >= 0:
        if slot & _MASK == mark and known[slot >> 30 & _MASK] == key:
            return slot >> 30 & _MASK
        at = _after(slots, at)
    return -1


def indexed(table: Any, least: int = SHORT_LIVED) -> Any:
    """`table` with a new index, if it has more than `least` keys and there is room for one."""
    if not keeps_order(table.known) and has_room(table.slots, 0) and len(table.known) > least:
        _index(table.known, table.slots)
    return table


@seldom
def _index(known: list, slots: list[int]) -> None:
    """A small index is kept sparse, since each collision is a branch that is hard to predict."""
    if is_whole() and may_be_grid(known, known[0]) and grids.lay_out(known, slots):
        return
    size = (16 if len(known) < _SPARSE else 2) << len(known).bit_length()
    if not has_room(slots, size):
        if len(known) > _LONGEST_SCAN:
            raise MemoryError
        size = 0
    refill(slots, size, -1)
    for position in range(len(known) if slots else 0):
        _enter(slots, position, digest(known[position]))


@routine
def add_key(known: list, slots: list[int], key: Any) -> None:
    """Put a key that is not yet known at the end."""
    known.append(key)
    if is_direct(known, slots, key):
        if (at := place(key)) < 0:
            outgrow_direct()
        slots[at] = len(known) - 1
    elif grids.is_grid(known, slots, key):
        if not grids.enter(slots, key, len(known) - 1):
            _index(known, slots)
    elif has_room(slots, 0):
        if len(known) * 2 <= len(slots) >= min(len(known), _SPARSE) * 4:
            _enter(slots, len(known) - 1 & _MASK, digest(key))
        elif slots or len(known) > SHORT:
            _index(known, slots)


@routine
def drop_key(known: list, slots: list[int], position: int) -> None:
    """Take out a key, and move the last one into its place."""
    _forget(known, slots, position)
    key = known.pop()
    if position != len(known):
        known[position] = key
        _renumber(known, slots, key, len(known), position)


@shared
def drop_key_in_order(known: list, slots: list[int], position: int) -> None:
    """Take out a key, and move all later ones up, in O(n)."""
    _forget(known, slots, position)
    for later in range(position + 1, len(known)):
        _renumber(known, slots, known[later], later, later - 1)
    known.pop(position)


def drop_keys(known: list, slots: list[int]) -> None:
    if not known:
        return
    if is_direct(known, slots, known[0]):
        for key in known:
            slots[place(key)] = -1
    elif not is_always_empty(slots):
        refill(slots, 0, -1)
    known.clear()


def _forget(known: list, slots: list[int], position: int) -> None:
    if is_direct(known, slots, key := known[position]):
        slots[place(key)] = -1
    elif grids.is_grid(known, slots, key):
        grids.enter(slots, key, -1)
    elif not is_always_empty(slots) and slots:
        _vacate(slots, _holding(slots, digest(key), position))


def _holding(slots: list[int], mark: int, position: int) -> int:
    at = mark * len(slots) >> 30
    while slots[at] >> 30 != position:
        at = _after(slots, at)
    return at


def _renumber(known: list, slots: list[int], key: Any, old: int, new: int) -> None:
    if is_direct(known, slots, key):
        slots[place(key)] = new
    elif grids.is_grid(known, slots, key):
        grids.enter(slots, key, new)
    elif not is_always_empty(slots) and slots:
        mark = digest(key)
        slots[_holding(slots, mark, old)] = (new & _MASK) << 30 | mark


def _vacate(slots: list[int], hole: int) -> None:
    """Fill the hole with each later slot of its run that could otherwise no longer be found."""
    at, last = _after(slots, hole), len(slots) - 1
    while (slot := slots[at]) >= 0:
        if at - ((slot & _MASK) * len(slots) >> 30) & last >= at - hole & last:
            slots[hole], hole = slot, at
        at = _after(slots, at)
    slots[hole] = -1
