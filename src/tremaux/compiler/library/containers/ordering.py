"""Sets whose order shows. They are laid out as CPython lays them out, and so list alike.

That order follows from a set's whole history: each key's hash, each removal, each time that its
table grew. So a set is held this way only if a loop over it, or over one made from it, minds the
order. Its `slots` then hold positions in `known`, and after them the number of slots that are not
`_EMPTY`, and the slot at which `pop` goes on. Keys are integers, or tuples of them.
"""

# mypy: allow-any-generics, no-warn-return-any
from collections.abc import Iterator
from typing import Any

from tremaux.compiler.library.prelude.primitives import (
    is_same,
    keep_order,
    refill,
    require_key,
    routine,
    shared,
)

IS_UNCHECKED = True
_EMPTY, _REMOVED = -1, -2
_SMALLEST, _NEIGHBOURS = 8, 9
_WORD, _MODULUS = 2**64 - 1, 2**61 - 1
_PRIME_1, _PRIME_2, _PRIME_5 = 11400714785074694791, 14029467366897019727, 2870177450012600261


def hash_of(key: Any) -> int:
    """`hash(key)`, modulo 2**64."""
    if isinstance(key, tuple):
        value = _PRIME_5
        for item in key:
            value = value + hash_of(item) * _PRIME_2 & _WORD
            value = (value << 31 | value >> 33) * _PRIME_1 & _WORD
        value = value + (len(key) ^ _PRIME_5 ^ 3527539) & _WORD
        return 1546275796 if value == _WORD else value
    if not isinstance(key, int):
        raise NotImplementedError
    if 0 <= key < _MODULUS:
        return int(key) & _WORD
    value = key % _MODULUS if key > 0 else -(-key % _MODULUS)
    return (-2 if value == -1 else value) & _WORD


def _size(slots: list[int]) -> int:
    if not slots:  # it was made in a way that is not written here
        raise NotImplementedError
    return len(slots) - 2


def _probes(slots: list[int], key: Any) -> Iterator[int]:
    mask, rest = _size(slots) - 1 & 2**30 - 1, hash_of(key)
    at = start = rest & mask
    while True:
        yield at
        if at < start + _NEIGHBOURS <= mask:
            at += 1
        else:
            rest >>= 5
            at = start = start * 5 + 1 + rest & mask


@routine
def slot_of(known: list, slots: list[int], key: Any) -> int:
    """The slot that holds `key`, or else the one that it would be put in."""
    free = -1
    for at in _probes(slots, key):
        if (position := slots[at]) == _EMPTY:
            return at if free < 0 else free
        if position == _REMOVED:
            free = at
        elif known[position] == key:
            return at
    raise AssertionError


@shared
def add(known: list, slots: list[int], key: Any) -> None:
    if (held := slots[at := slot_of(known, slots, key)]) < 0:
        slots[at] = len(known)
        known.append(key)
        if held == _EMPTY:
            slots[_size(slots)] += 1
            if slots[_size(slots)] * 5 >= (_size(slots) - 1) * 3:
                _resize(known, slots, _roomy(known))


def _roomy(known: list) -> int:
    return len(known) * (2 if len(known) > 50_000 else 4)


@shared
def drop(known: list, slots: list[int], at: int) -> None:
    position = slots[at]
    if position != len(known) - 1:
        slots[slot_of(known, slots, known[len(known) - 1])] = position
        known[position] = known[len(known) - 1]
    slots[at] = _REMOVED
    known.pop()


@shared
def _resize(known: list, slots: list[int], least: int) -> None:
    """Make the table larger than `least`, and put the keys in again in their order."""
    order = [slots[at] for at in range(_size(slots) if known else 0) if slots[at] >= 0]
    _blank(slots, max(1 << least.bit_length(), _SMALLEST), slots[_size(slots) + 1])
    for position in order:
        _put(slots, known[position], position)
    slots[_size(slots)] = len(known)


def _put(slots: list[int], key: Any, position: int) -> None:
    for at in _probes(slots, key):
        if slots[at] == _EMPTY:
            slots[at] = position
            return


@routine
def _blank(slots: list[int], size: int, finger: int) -> None:
    refill(slots, size + 2, _EMPTY)
    slots[_size(slots)], slots[_size(slots) + 1] = 0, finger


def started(table: Any) -> Any:
    keep_order(table)
    _blank(table.slots, _SMALLEST, 0)
    return table


def clear(table: Any) -> None:
    table.known.clear()
    _blank(table.slots, _SMALLEST, table.slots[_size(table.slots) + 1])


def members(table: Any) -> Iterator:
    keep_order(table)
    at, count = 0, len(table.known)
    while at < _size(table.slots):
        at += 1
        if (position := table.slots[at - 1]) >= 0:
            yield table.known[position]
            if len(table.known) != count:
                raise RuntimeError


def pop(table: Any) -> Any:
    keep_order(table)
    if not table.known:
        raise KeyError
    slots, mask = table.slots, _size(table.slots) - 1
    at = slots[_size(slots) + 1] & mask
    while slots[at] < 0:
        at = at + 1 & mask
    key, slots[_size(slots) + 1] = table.known[slots[at]], at + 1
    drop(table.known, slots, at)
    return key


@routine
def _make_room(known: list, slots: list[int], more: int) -> None:
    if (slots[_size(slots)] + more) * 5 >= (_size(slots) - 1) * 3:
        _resize(known, slots, (len(known) + more) * 2)


@shared
def _merge(known: list, slots: list[int], keys: list, others: list[int]) -> None:
    if not keys or is_same(known, keys):
        return
    _make_room(known, slots, len(keys))
    if (
        not slots[_size(slots)]
        and _size(slots) == _size(others)
        and others[_size(others)] == len(keys)
    ):
        for at in range(_size(slots) + 1):
            slots[at] = others[at]
        known.extend(keys)
        return
    for at in range(_size(others)):
        if others[at] >= 0:
            add(known, slots, keys[others[at]])


def update(table: Any, other: Any) -> Any:
    if isinstance(other, (set, frozenset)):
        keep_order(other)
        _merge(table.known, table.slots, other.known, other.slots)  # type: ignore[union-attr]
        return table
    if isinstance(other, dict) and other.IS_PLAIN:  # type: ignore[attr-defined]
        _make_room(table.known, table.slots, len(other))
    for key in other:
        require_key(key)
        add(table.known, table.slots, key)
    return table


def copy(table: Any) -> Any:
    return update(started(table.like([])), table)


def union(table: Any, others: tuple) -> Any:
    result = copy(table)
    for other in others:
        if not _is(table, other):
            update(result, other)
    return result


def _is(table: Any, other: Any) -> bool:
    return isinstance(other, (set, frozenset)) and is_same(table.known, other.known)  # type: ignore[union-attr]


def intersection(table: Any, other: Any) -> Any:
    result = started(table.like([]))
    if _is(table, other):
        return update(result, table)
    if isinstance(other, (set, frozenset)) and len(other) > len(table):
        return update(result, (key for key in members(table) if key in other))
    return update(result, (key for key in _in_order(other) if key in table))


def _in_order(items: Any) -> Any:
    return members(items) if isinstance(items, (set, frozenset)) else items


def difference(table: Any, other: Any) -> Any:
    if isinstance(other, dict):
        raise NotImplementedError
    if isinstance(other, (set, frozenset)) and len(table) >> 2 <= len(other):
        return update(started(table.like([])), (key for key in members(table) if key not in other))
    return remove_all(copy(table), other)


def remove_all(table: Any, other: Any) -> Any:
    if _is(table, other):
        clear(table)
        return table
    known, slots = table.known, table.slots
    for key in other.known if isinstance(other, (set, frozenset)) else other:  # type: ignore[union-attr]
        require_key(key)
        if slots[at := slot_of(known, slots, key)] >= 0:
            drop(known, slots, at)
    if slots[_size(slots)] - len(known) > (_size(slots) - 1) // 4:
        _resize(known, slots, _roomy(known))
    return table


def keep_only(table: Any, other: Any) -> Any:
    kept, finger = intersection(table, other), table.slots[_size(table.slots) + 1]
    table.known.clear()
    table.known.extend(kept.known)
    _blank(table.slots, _size(kept.slots), finger)
    for at in range(_size(kept.slots) + 1):
        table.slots[at] = kept.slots[at]
    return table
