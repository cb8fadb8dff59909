"""The table inside a set, from which its order follows. CPython has no way to show or to set it."""

import ctypes
import functools
import sys
from array import array
from collections.abc import Sequence
from typing import Any

Table = tuple[int, int, bytes]
"""A set's count of slots that are not empty, the slot where `pop` goes on, and all its slots."""


class _Head(ctypes.Structure):
    _fields_ = tuple(
        (name, ctypes.c_ssize_t) for name in ("fill", "used", "mask", "table", "hash", "finger")
    )


def table_of(members: set[Any] | frozenset[Any]) -> Table | None:
    """None if sets are not laid out as expected."""
    if sys.implementation.name != "cpython" or sys.version_info >= (3, 16):
        return None
    head = _head_of(members)
    if head.used != len(members) or head.mask & head.mask + 1 or head.fill > head.mask:
        return None
    return head.fill, head.finger, ctypes.string_at(head.table, 16 * (head.mask + 1))


def slots_of(table: Table | None) -> list[int]:
    """The table as compiled code has it, for keys in the order in which Python lists them."""
    if table is None:
        return []
    words, slots, count = memoryview(table[2]).cast("q"), [], 0
    for key, mark in zip(words[::2], words[1::2], strict=True):
        slots.append(-1 if not key else -2 if mark == -1 else count)
        count += slots[-1] >= 0
    return [*slots, *table[:2]]


def laid_out(target: Any, keys: Sequence[Any], slots: list[int]) -> Any:
    """The inverse of `slots_of`: fill a set, or a frozenset that nothing else has seen.

    Its order, now and after later changes, follows from its table, which no method can give it.
    """
    *positions, fill, finger = slots
    addresses, hashes = [*map(id, keys), _removed_mark(), 0], [*map(hash, keys), -1, 0]
    words = array("q", bytes(16 * len(positions)))
    words[::2], words[1::2] = (
        array("q", map(x.__getitem__, positions)) for x in (addresses, hashes)
    )
    return _with_table(target, keys, (fill, finger, words.tobytes()))


def exact_copy(members: set[Any]) -> Any:
    """`members.copy()`, with its order. No other thread may be changing it."""
    table = table_of(members)
    return _with_table(set(), list(members), table) if table else members.copy()


def _with_table(target: Any, keys: Sequence[Any], table: Table) -> Any:
    fill, finger, slots = table
    if not (address := _malloc()(len(slots))):
        raise MemoryError
    ctypes.memmove(address, slots, len(slots))
    holder = set(keys)
    _head_of(holder).used = 0  # so it never gives up its references, which the table takes over
    if type(target) is set:
        target.clear()
    head = _Head(fill, len(keys), len(slots) // 16 - 1, address, -1, finger)
    memoryview(_head_of(target)).cast("B")[:] = bytes(head)  # in one step, for other threads
    return target


def _head_of(members: set[Any] | frozenset[Any]) -> _Head:
    return _Head.from_address(id(members) + object.__basicsize__)


@functools.cache
def _removed_mark() -> int:
    """What CPython leaves in the slot of a key that is removed."""
    probe = {0}
    probe.remove(0)
    return ctypes.c_ssize_t.from_address(_head_of(probe).table).value


@functools.cache
def _malloc() -> Any:
    return ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.c_size_t)(("PyMem_Malloc", ctypes.pythonapi))
