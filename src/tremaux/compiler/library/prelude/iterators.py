"""The generators of `itertools`."""

# mypy: allow-any-generics, no-warn-return-any
import operator
from collections.abc import Iterable, Iterator
from typing import Any

from tremaux.compiler.library.prelude.functions import each_of
from tremaux.compiler.library.prelude.primitives import (
    indexable,
    is_constant,
    may_change,
    present,
    read_ahead,
)
from tremaux.compiler.library.prelude.sequences import picked


def pairwise(items: Iterable) -> Iterator:
    before = None  # in a tuple, since an item may be None
    for item in items:
        if before is not None:
            yield before[0], item
        before = (item,)


def _pool(items: Iterable) -> Any:
    """`items` as they are now."""
    return tuple(items) if may_change(items) else indexable(items)


def chain(*parts: Iterable) -> Iterator:
    return chain_all(parts)


def chain_all(parts: Iterable) -> Iterator:
    for part in parts:
        yield from part


def product(*parts: Iterable, repeat: int = 1) -> Iterator:
    if is_constant(repeat) and repeat >= 0:
        return _product(each_of(_pool, parts) * repeat, ())
    return _odometer(each_of(_pool, parts) * _size(repeat))


def _size(number: int) -> int:
    if number < 0:
        raise ValueError
    return operator.index(number)


def _odometer(parts: tuple) -> Iterator:
    places, is_left = [0] * len(parts), all(len(part) for part in parts)
    while is_left:
        yield tuple([parts[i][places[i]] for i in range(len(parts))])
        i = len(parts) - 1
        while i >= 0 and places[i] == len(parts[i]) - 1:
            places[i], i = 0, i - 1
        if is_left := i >= 0:
            places[i] += 1


def _product(parts: tuple, chosen: tuple) -> Iterator:
    if not parts:
        yield chosen
    else:
        # A loop over a tuple is unrolled. At every level, that would multiply the code.
        for item in picked(parts[0], range(len(parts[0]))) if parts[1:] else parts[0]:
            yield from _product(parts[1:], (*chosen, item))


def combinations(items: Iterable, r: int) -> Iterator:
    if is_constant(r) and 0 <= r <= 8:
        return _combinations(_pool(items), (None,) * r, 0, ())
    return _subsets(_pool(items), _size(r))


def _subsets(items: Any, r: int) -> Iterator:
    places, is_left = list(range(r)), r <= len(items)
    while is_left:
        yield tuple([items[place] for place in places])
        i = r - 1
        while i >= 0 and places[i] == len(items) - r + i:
            i -= 1
        if is_left := i >= 0:
            places[i:] = range(places[i] + 1, places[i] + 1 + r - i)


def _combinations(items: Any, places: tuple, first: int, chosen: tuple) -> Iterator:
    if not places:
        yield chosen
    else:
        for i in range(first, len(items)):
            yield from _combinations(items, places[1:], i + 1, (*chosen, items[i]))


def accumulate(items: Iterable, func: Any = None) -> Iterator:
    total = None
    for item in items:
        if total is None:
            total = present(item)
        else:
            total = total + item if func is None else func(present(total), item)
        yield present(total)


def permutations(items: Iterable, r: Any = None) -> Iterator:
    listed = _pool(items)
    if is_constant(r) and 0 <= r <= 3:
        return _few_in_order(listed, r)
    return _orders(listed, len(listed) if r is None else _size(r))


def _orders(items: Any, r: int) -> Iterator:
    """With the unused places in descending order, the next permutation has other first `r`."""
    places, is_left = list(range(len(items))), r <= len(items)
    while is_left:
        yield tuple([items[places[i]] for i in range(r)])
        places[r:] = places[r:][::-1]
        i = j = len(places) - 1
        while i > 0 and places[i - 1] > places[i]:
            i -= 1
        if is_left := i > 0:
            while places[j] < places[i - 1]:
                j -= 1
            places[i - 1], places[j] = places[j], places[i - 1]
            places[i:] = places[i:][::-1]


def _few_in_order(listed: Any, r: int) -> Iterator:
    for places in product(range(len(listed)), repeat=r):
        if all(a != b for a, b in _pairs_of(places)):
            yield each_of(lambda place: listed[place], places)


def _pairs_of(items: tuple) -> tuple:
    if not items:
        return ()
    return each_of(lambda other: (items[0], other), items[1:]) + _pairs_of(items[1:])


def count(start: int = 0, step: int = 1) -> Iterator[int]:
    if isinstance(start, bool) or not isinstance(start, int) or not isinstance(step, int):
        raise NotImplementedError
    while True:
        yield start
        start += step


def islice(items: Iterable, first: Any, /, *more: Any) -> Iterator:
    start = first if more and first is not None else 0
    stop = more[0] if more else first
    (step,) = more[1:] or (1,)
    if start < 0 or step < 1 or (stop is not None and stop < start):
        raise ValueError
    return _sliced(items, operator.index(start), stop, operator.index(step))


def _sliced(items: Iterable, wanted: int, stop: Any, step: int) -> Iterator:
    if stop is None or operator.index(stop):
        for i, item in enumerate(items):
            if i == wanted:
                wanted += step
                yield item
            if i + 1 == stop:
                return


def takewhile(test: Any, items: Iterable, /) -> Iterator:
    for item in items:
        if not test(item):
            return
        yield item


def groupby(iterable: Iterable, key: Any = None) -> Iterator:
    return read_ahead(lambda: _keyed(tuple(iterable), key), lambda keyed: _groups(*keyed))


def _keyed(items: tuple, key: Any) -> tuple:
    return items, items if key is None else [key(item) for item in items]


def _groups(items: tuple, keys: Any) -> Iterator:
    """Each group is a generator, and so compiles only if it is used up before the next."""
    end = 0
    while end < len(items):
        start, end = end, end + 1
        while end < len(items) and keys[start] == keys[end]:
            end += 1
        yield keys[start], iter(items[start:end])
