"""The insides of CPython's caches, which it has no way to show."""

import ctypes
import functools
import gc
from typing import Any

from tremaux.support.inspection import CACHED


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
