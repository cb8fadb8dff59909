"""The insides of CPython's sets and caches, which it has no way to show."""

import ctypes
import functools
import gc
import sys
from array import array
from collections.abc import Sequence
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


def counts_of(cached: Any) -> list[int]:
    """Its hits and misses."""
    return list(cached.cache_info()[:2])


def set_counts(cached: Any, counts: list[int]) -> None:
    for offset, count in zip(_count_offsets(), counts, strict=False):
        ctypes.c_ssize_t.from_address(id(cached) + offset).value = count


@functools.cache
def _count_offsets() -> list[int]:
    """Where a cache keeps its hits and misses, as a probe shows; or nothing, if that fails."""
    probe = functools.cache(int)
    for key in [*range(77)] * 3:
        probe(key)
    size, counts = ctypes.sizeof(ctypes.c_ssize_t), counts_of(probe)
    words = list((ctypes.c_ssize_t * (CACHED.__basicsize__ // size)).from_address(id(probe)))
    is_clear = all(words.count(count) == 1 for count in counts)
    return [size * words.index(count) for count in counts] if is_clear else []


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
    if not (table := _malloc()(8 * len(words))):
        raise MemoryError
    ctypes.memmove(table, words.buffer_info()[0], 8 * len(words))
    holder = set(keys)
    _head_of(holder).used = 0  # so it never gives up its references, which the table takes over
    if type(target) is set:
        target.clear()
    head = _Head(fill, len(keys), len(positions) - 1, table, -1, finger)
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
