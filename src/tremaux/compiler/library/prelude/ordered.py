"""`heapq` and `bisect`. A heap's items lie where CPython puts them, since hooks can look."""

# mypy: allow-any-generics, no-warn-return-any
import operator
from typing import Any


def heappush(heap: list, item: Any, /) -> None:
    heap.append(item)
    _raise(heap, len(heap) - 1, item, 0)


def heappop(heap: list, /) -> Any:
    last = heap.pop()
    return heapreplace(heap, last) if heap else last


def heapreplace(heap: list, item: Any, /) -> Any:
    least = heap[0]
    _sink(heap, 0, item)
    return least


def heappushpop(heap: list, item: Any, /) -> Any:
    return heapreplace(heap, item) if heap and heap[0] < item else item


def heapify(heap: list, /) -> None:
    for at in range(len(heap) // 2 - 1, -1, -1):
        _sink(heap, at, heap[at])


def _raise(heap: list, hole: int, item: Any, top: int) -> None:
    while hole > top and item < heap[hole - 1 >> 1]:
        heap[hole] = heap[hole - 1 >> 1]
        hole = hole - 1 >> 1
    if not isinstance(heap, list):  # such as an array
        raise TypeError
    heap[hole] = item


def _sink(heap: list, top: int, item: Any) -> None:
    """Move a hole down to a leaf, and then `item` up from there."""
    hole = top
    while (child := 2 * hole + 1) < len(heap):
        if child + 1 < len(heap) and not heap[child] < heap[child + 1]:
            child += 1
        heap[hole] = heap[child]
        hole = child
    _raise(heap, hole, item, top)


def bisect_left(a: Any, x: Any, lo: int = 0, hi: Any = None, *, key: Any = None) -> int:
    return _first(lambda item: not (item if key is None else key(item)) < x, a, lo, hi)


def bisect_right(a: Any, x: Any, lo: int = 0, hi: Any = None, *, key: Any = None) -> int:
    return _first(lambda item: x < (item if key is None else key(item)), a, lo, hi)


def _first(is_past: Any, items: Any, lo: int, hi: Any) -> int:
    lo, hi = operator.index(lo), len(items) if hi is None else operator.index(hi)
    if lo < 0 or hi < 0:
        raise ValueError
    while lo < hi:
        middle = lo + hi >> 1
        if is_past(items[middle]):
            hi = middle
        else:
            lo = middle + 1
    return lo


def insort_left(a: list, x: Any, *, key: Any = None) -> None:
    a.insert(bisect_left(a, x if key is None else key(x), key=key), x)


def insort_right(a: list, x: Any, *, key: Any = None) -> None:
    a.insert(bisect_right(a, x if key is None else key(x), key=key), x)
