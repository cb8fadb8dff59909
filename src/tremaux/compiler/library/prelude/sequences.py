"""The operators and methods of tuples and lists."""

# mypy: allow-any-generics, no-warn-return-any
import operator
from collections.abc import Iterable, Iterator
from typing import Any

from tremaux.compiler.library.prelude.primitives import (
    built_in,
    call_beside,
    drop_first,
    in_any_order,
    is_peeked_at,
    seek,
    shift,
    truncate,
)


def span(length: int, start: Any, stop: Any, step: Any) -> range:
    """The indices that a slice selects."""
    step = 1 if step is None else step
    low, high = (0, length) if step > 0 else (-1, length - 1)
    first = (low if step > 0 else high) if start is None else _clamp(start, length, low, high)
    last = (high if step > 0 else low) if stop is None else _clamp(stop, length, low, high)
    return range(first, last, step)


def _clamp(index: int, length: int, low: int, high: int) -> int:
    index = operator.index(index)
    return max(index + length, low) if index < 0 else min(index, high)


def picked(items: Any, indices: range) -> Iterator:
    for i in indices:
        yield items[i]


def repeated(items: Any, times: int) -> Iterator:
    for _ in range(times):
        yield from items


def contains(items: Iterable, wanted: Any) -> bool:
    if (at := seek(items, wanted)) is not None:
        return at >= 0
    for item in items:  # noqa: SIM110
        if item == wanted:
            return True
    return False


def range_contains(first: int, step: int, length: int, wanted: int) -> bool:
    steps, rest = divmod(int(wanted) - first, step)
    return rest == 0 and 0 <= steps < length


def first_difference(a: Any, b: Any) -> int:
    shared = min(len(a), len(b))
    for i in range(shared):
        if a[i] != b[i]:
            return i
    return shared


def ordered(a: Any, b: Any, holds: Any) -> bool:
    """`holds` is one of `<`, `<=`, `>` and `>=`."""
    i = first_difference(a, b)
    if i < len(a) and i < len(b):
        return bool(holds(a[i], b[i]))
    return bool(holds(len(a), len(b)))


def count(items: Any, wanted: Any) -> int:
    return sum(1 for item in items if item == wanted)


def index(items: Any, wanted: Any) -> int:
    if (at := seek(items, wanted)) is None:
        for i in range(len(items)):
            if items[i] == wanted:
                return i
    elif at >= 0:
        return at
    raise ValueError


def extend(items: list, more: Iterable) -> None:
    for item in tuple(more):
        items.append(item)


def pop(items: list, at: int = -1) -> Any:
    item = items[at]
    if at == 0 and drop_first(items):
        return item
    if at != -1:
        first = at + len(items) if at < 0 else at
        if not shift(items, first + 1, first, len(items) - 1 - first):
            for i in range(first, len(items) - 1):
                items[i] = items[i + 1]
    truncate(items, len(items) - 1)
    return item


def insert(items: list, at: int, item: Any) -> None:
    at = _clamp(at, len(items), 0, len(items))
    items.append(item)
    if not shift(items, at, at + 1, len(items) - 1 - at):
        for i in range(len(items) - 1, at, -1):
            items[i] = items[i - 1]
    items[at] = item


def remove(items: list, item: Any) -> None:
    items.pop(items.index(item))


def reverse(items: list) -> None:
    for i in range(len(items) // 2):
        items[i], items[-1 - i] = items[-1 - i], items[i]


def copy(items: list) -> list:
    return list(items)


def sorted_(items: Iterable, *, key: Any = None, reverse: bool = False) -> list:
    result = list(in_any_order(items) if key is None else items)
    sort(result, key=key, reverse=reverse)
    return result


def sort(items: list, *, key: Any = None, reverse: bool = False) -> None:
    if key is None:
        _sort(items, lambda a, b: _goes_before(a, b, reverse))
    else:
        pairs = _keyed(items, key)
        _sort(pairs, lambda a, b: _goes_before(a[0], b[0], reverse))
        for i in range(len(pairs)):
            items[i] = pairs[i][1]


def _keyed(items: list, key: Any) -> list:
    """CPython empties a list while it sorts it, which shows if `key` can reach the list."""
    if not is_peeked_at(items):
        return [(call_beside(items, key, item), item) for item in items]
    held = list(items)
    items.clear()
    pairs = [(key(item), item) for item in held]
    if items:
        raise ValueError
    items.extend(held)
    return pairs


def _sort(items: list, goes_before: Any) -> None:
    """A stable merge sort, from runs made by insertion."""
    size, run = len(items), 16
    for i in range(1, size):
        item, j = items[i], i
        while j % run and goes_before(item, items[j - 1]):
            items[j] = items[j - 1]
            j -= 1
        items[j] = item
    spare = [items[i] for i in range(size if size > run else 0)]
    while run < size:
        for left in range(0, size - run, 2 * run):
            for i in range(run):
                spare[i] = items[left + i]
            i, j, end = 0, left + run, min(left + 2 * run, size)
            while i < run:
                if j < end and goes_before(items[j], spare[i]):
                    items[i + j - run], j = items[j], j + 1
                else:
                    items[i + j - run], i = spare[i], i + 1
        run *= 2


def _goes_before(a: Any, b: Any, reverse: bool) -> bool:
    if isinstance(a, (set, frozenset)):  # they have no full order, so the method would show
        raise NotImplementedError
    return b < a if reverse else a < b


def assign_slice(items: list, indices: range, values: tuple) -> None:
    if len(values) != len(indices):
        raise NotImplementedError
    for i in range(len(values)):
        items[indices[i]] = values[i]


def splice(items: list, start: Any, stop: Any, values: tuple) -> None:
    """`items[start:stop] = values`."""
    first = 0 if start is None else _clamp(start, len(items), 0, len(items))
    end = len(items) if stop is None else max(_clamp(stop, len(items), 0, len(items)), first)
    size, gain = len(items), len(values) - (end - first)
    if gain < 0:
        for i in range(end, size):
            items[i + gain] = items[i]
        truncate(items, size + gain)
    elif gain:
        for i in range(gain):
            items.append(values[i])
        for i in range(size - 1, end - 1, -1):
            items[i + gain] = items[i]
    for i in range(len(values)):
        items[first + i] = values[i]


def delete_slice(items: list, indices: range) -> None:
    if indices:
        kept = min(indices[0], indices[-1])
        for i in range(kept, len(items)):
            if i not in indices:
                items[kept], kept = items[i], kept + 1
        truncate(items, kept)


def shallow_copy(value: Any) -> Any:
    return value if isinstance(built_in(value), (int, float, str, tuple)) else value.copy()


def meet_once(met: list[int], address: int) -> None:
    if address in met:
        raise NotImplementedError
    met.append(address)
