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
    may_be_copy,
    refill,
    require_key,
    room,
    shared,
    with_slots,
    words_of,
)
from tremaux.compiler.library.raw import packed, spread, unsigned, vector, word

IS_UNCHECKED = True
_EMPTY, _REMOVED = -1, -2
_SMALLEST, _NEIGHBOURS = 8, 9
_LANES = 4
_INDEX, _WORD, _MODULUS = 2**30 - 1, 2**64 - 1, 2**61 - 1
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
    return len(slots) - 2 & _INDEX


def _probes(mask: int, rest: int) -> Iterator[int]:
    """The slots that are tried for a key whose hash is `rest`."""
    at = start = rest & mask
    while True:
        yield at
        if at < start + _NEIGHBOURS <= mask:
            at += 1
        else:
            rest >>= 5
            at = start = start * 5 + 1 + rest & mask


def _mask(slots: list[int]) -> int:
    return _size(slots) - 1 & _INDEX


@shared
def slot_of(known: list, slots: list[int], key: Any) -> int:
    """The slot that holds `key`, or else the one that it would be put in."""
    free = -1
    for at in _probes(_mask(slots), hash_of(key)):
        if (position := slots[at]) == _EMPTY:
            return at if free < 0 else free
        if position == _REMOVED:
            free = at
        elif known[position] == key:
            return at
    raise AssertionError


def position_of(known: list, slots: list[int], key: Any) -> int:
    """Negative if it is not there. For an integer the first slot mostly tells, with no branch."""
    if isinstance(key, int) and known:
        position = slots[hash_of(key) & _mask(slots)]
        is_here = (position >= 0) & (known[max(position, 0)] == key)
        if (position != _EMPTY) <= is_here:
            return position
    return slots[slot_of(known, slots, key)]


@shared
def add(known: list, slots: list[int], key: Any) -> None:
    if (held := slots[at := slot_of(known, slots, key)]) < 0:
        slots[at] = len(known)
        known.append(key)
        if held == _EMPTY:
            slots[_size(slots)] += 1
            if slots[_size(slots)] * 5 >= (_size(slots) - 1) * 3:
                _resize(known, slots, _roomy(len(known)))


def _roomy(count: int) -> int:
    return count * (2 if count > 50_000 else 4)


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
    hashes, order = _hashes(known), _order(slots, len(known))
    _blank(slots, _above(least), slots[_size(slots) + 1])
    _put(words_of(slots), _size(slots), hashes, order, len(known))


def _above(least: int) -> int:
    return max(1 << (least & 2**40 - 1).bit_length(), _SMALLEST) & 2**41 - 1


def _hashes(keys: list) -> Any:
    hashes = room(len(keys))
    for i in range(len(keys)):
        hashes[i] = hash_of(keys[i])
    return hashes


def _order(slots: list[int], count: int) -> Any:
    order = room(count + _LANES)
    _list_positions(words_of(slots), _size(slots), order)
    return order


def _list_positions(slots: Any, size: int, order: Any) -> None:
    """It writes up to a vector past the last."""
    done = word(0)
    for block in range(size // _LANES):
        positions = vector(slots, block * _LANES, _LANES)
        order[done], more = packed(positions, positions >= 0)
        done += more


def _keys(known: list, slots: list[int]) -> list:
    order = _order(slots, len(known))
    return [known[unsigned(order[i]) & _INDEX] for i in range(len(known))]


def _blank(slots: list[int], size: int, finger: int) -> None:
    refill(slots, size + 2, _EMPTY)
    slots[size], slots[size + 1] = 0, finger


@shared
def _put(slots: Any, size: int, hashes: Any, order: Any, count: int) -> None:
    """Fill a blank table. This takes pointers, so that one copy serves for keys of every type."""
    for i in range(count):
        _put_one(slots, size, hashes, order[i])
    slots[size] = count


def _put_one(slots: Any, size: int, hashes: Any, position: Any) -> None:
    for at in _probes(size - 1 & _INDEX, unsigned(hashes[position])):
        if slots[at] == _EMPTY:
            slots[at] = position
            return


@shared
def _add_all(slots: Any, hashes: Any, count: int, order: Any) -> None:
    """What `add` does to a new set with that many different keys. `order` is room to work in."""
    done = 0
    for size, most in _sizes(count):
        for block in range(size // _LANES):
            slots[block * _LANES] = spread(_EMPTY, _LANES)
        for i in range(done):
            _put_one(slots, size, hashes, order[i])
        for position in range(done, min(most, count)):
            _put_one(slots, size, hashes, position)
        slots[size], slots[size + 1], done = count, 0, most
        if most <= count:
            _list_positions(slots, size, order)


def _sizes(count: int) -> Iterator[tuple[int, int]]:
    """The tables that a set has on its way to so many keys, and the number that outgrows each."""
    size = _SMALLEST
    while True:
        most = ((size - 1) * 3 + 4) // 5
        yield size, most
        if count < most:
            return
        size = _above(_roomy(most))


def _of_keys(table: Any, keys: list) -> Any:
    """A set of the class of `table`, to which the keys have been added. They all differ."""
    size = _SMALLEST
    for size, _ in _sizes(len(keys)):  # noqa: B007
        pass
    result, hashes = with_slots(table, keys, size + 2), _hashes(keys)
    _add_all(words_of(result.slots), hashes, len(keys), room(len(keys) + _LANES))
    return result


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


def listed(table: Any) -> list:
    """`list(members(table))`."""
    keep_order(table)
    return _keys(table.known, table.slots)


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


def _make_room(known: list, slots: list[int], more: int) -> None:
    if (slots[_size(slots)] + more) * 5 >= (_size(slots) - 1) * 3:
        _resize(known, slots, (len(known) + more) * 2)


@shared
def _merge(known: list, slots: list[int], keys: list, others: list[int]) -> None:
    if not keys or is_same(known, keys):
        return
    _make_room(known, slots, len(keys))
    if not slots[_size(slots)]:
        known.extend(keys)
        _copy_slots(slots, keys, others)
    else:
        for key in _keys(keys, others):
            add(known, slots, key)


def _copy_slots(slots: list[int], keys: list, others: list[int]) -> None:
    """Into a blank table. CPython keeps the other's layout if it can."""
    if _size(slots) == _size(others) and others[_size(others)] == len(keys):
        for at in range(_size(slots) + 1):
            slots[at] = others[at]
    else:
        hashes, order = _hashes(keys), _order(others, len(keys))
        _put(words_of(slots), _size(slots), hashes, order, len(keys))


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
    keep_order(table)
    size = _above(2 * len(table)) if len(table) * 5 >= (_SMALLEST - 1) * 3 else _SMALLEST
    result = with_slots(table, list(table.known), size + 2)
    _blank(result.slots, size, 0)
    _copy_slots(result.slots, table.known, table.slots)
    return result


def union(table: Any, others: tuple) -> Any:
    result = copy(table)
    for other in others:
        if not _is(table, other):
            update(result, other)
    return result


def _is(table: Any, other: Any) -> bool:
    if not isinstance(other, (set, frozenset)):
        return False
    held: Any = other
    if is_same(table.known, held.known):
        return True
    may_be_copies = may_be_copy(table.known) and may_be_copy(held.known)
    if may_be_copies and len(table) == len(held) > 1 and listed(table) == listed(held):
        raise NotImplementedError
    return False


def intersection(table: Any, other: Any) -> Any:
    if not isinstance(other, (set, frozenset)):
        return update(started(table.like([])), (key for key in other if key in table))
    if _is(table, other):
        return copy(table)
    if len(other) > len(table):
        keys = [key for key in listed(table) if key in other]
    else:
        keys = [key for key in listed(other) if key in table]
    return _of_keys(table, keys)


def difference(table: Any, other: Any) -> Any:
    if isinstance(other, dict):
        raise NotImplementedError
    if isinstance(other, (set, frozenset)) and len(table) >> 2 <= len(other):
        return _of_keys(table, [key for key in listed(table) if key not in other])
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
        _resize(known, slots, _roomy(len(known)))
    return table


def toggle(table: Any, other: Any) -> Any:
    """`table ^= other`."""
    if _is(table, other):
        clear(table)
    for key in listed(other):
        if table.slots[at := slot_of(table.known, table.slots, key)] >= 0:
            drop(table.known, table.slots, at)
        else:
            add(table.known, table.slots, key)
    return table


def rebuilt(table: Any) -> Any:
    """`copy.deepcopy(table)`, which adds the keys to a new set one by one."""
    return _of_keys(table, listed(table))


def keep_only(table: Any, other: Any) -> Any:
    kept, finger = intersection(table, other), table.slots[_size(table.slots) + 1]
    table.known.clear()
    table.known.extend(kept.known)
    _blank(table.slots, _size(kept.slots), finger)
    for at in range(_size(kept.slots) + 1):
        table.slots[at] = kept.slots[at]
    return table
