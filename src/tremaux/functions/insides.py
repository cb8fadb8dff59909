"""The insides of CPython's sets and caches, which it has no way to show."""

import ctypes
import functools
import gc
import sys
from typing import Any

CACHED = type(functools.cache(len))
Table = tuple[int, int, bytes]
"""A set's count of slots that are not empty, the slot where `pop` goes on, and all its slots."""


class _Head(ctypes.Structure):
    _fields_ = tuple(
        (name, ctypes.c_ssize_t) for name in ("fill", "used", "mask", "table", "hash", "finger")
    )


def entries_of(cached: Any) -> dict[Any, Any]:
    """The dict of a function under `functools.cache`. Only the garbage collector will show it."""
    held = vars(cached)
    return next(p for p in gc.get_referents(cached) if type(p) is dict and p is not held)


def table_of(members: set[Any] | frozenset[Any]) -> Table | None:
    """None if sets are not laid out as expected."""
    if sys.implementation.name != "cpython" or sys.version_info >= (3, 16):
        return None
    head = _Head.from_address(id(members) + object.__basicsize__)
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
