"""What has been worked out from large sets and dicts, kept for as long as they hold the same.

Hashing a million keys for compiled code takes seconds. To see that they are still the very same
objects takes a hundredth of that.
"""

import gc
from collections import deque
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field
from itertools import chain, compress, islice, repeat
from operator import is_
from typing import Any, TypeVar

from tremaux.support.inspection import ATOMS

T = TypeVar("T")

LARGE = 2000  # keys
LONGEST_TUPLE = 16


@dataclass
class _Kept:
    table: Any
    held: list[Any]
    results: dict[Hashable, Any] = field(default_factory=dict)


_latest: deque[_Kept] = deque(maxlen=4)


def derived(table: Any, purpose: Hashable, work_out: Callable[[], T]) -> T:
    """What `work_out` gives, which must follow from `purpose` and from what `table` holds."""
    if not may_be_kept(table):
        return work_out()
    held, kept = list(_contents(table)), _entry(table)
    if not (kept and _are_same(kept.held, held)):
        if not are_constants(held):
            return work_out()
        if kept:
            kept.held, kept.results = held, {}
        else:
            _latest.append(kept := _Kept(table, held))
    results = kept.results
    if purpose not in results:
        result = work_out()
        if not _are_same(held, list(_contents(table))):  # the search's own thread has changed it
            return result
        results[purpose] = result
    return results[purpose]  # type: ignore[no-any-return]


def may_be_kept(table: Any) -> bool:
    """A quick guess, from its first item."""
    if type(table) not in (set, frozenset, dict) or len(table) < LARGE:
        return False
    return are_constants([*islice(table.items() if type(table) is dict else table, 1)])


def is_kept(table: Any) -> bool:
    """Whether something was derived from it lately. It may have changed since."""
    return bool((kept := _entry(table)) and kept.results)


def are_constants(items: list[Any]) -> bool:
    """Whether all are numbers, strings, or short tuples of them. It runs no loop in Python."""
    for _ in range(3):
        classes = set(map(type, items))
        if tuple not in classes or not classes <= ATOMS | {tuple}:
            return classes <= ATOMS
        tuples = list(compress(items, map(is_, map(type, items), repeat(tuple))))
        if max(map(len, tuples)) > LONGEST_TUPLE:
            return False
        items = gc.get_referents(*tuples)
    return False


def _are_same(before: list[Any], now: list[Any]) -> bool:
    return len(before) == len(now) and all(map(is_, before, now))


def _entry(table: Any) -> _Kept | None:
    return next((kept for kept in _latest.copy() if kept.table is table), None)


def _contents(table: Any) -> Iterable[Any]:
    return chain(table, table.values()) if type(table) is dict else table
