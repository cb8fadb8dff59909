"""The built-in functions that loop."""

# mypy: allow-any-generics, no-warn-return-any
import math
import operator
import sys
from collections.abc import Iterable, Iterator
from typing import Any

from tremaux.compiler.library.prelude.primitives import (
    built_in,
    in_any_order,
    indexable,
    is_python_float,
    ordered_if_float,
    present,
    read_ahead,
)

COMPENSATED_SUM = sys.version_info >= (3, 12)
NO_DEFAULT = Ellipsis


def any_(items: Iterable) -> bool:
    for item in in_any_order(items):  # noqa: SIM110
        if item:
            return True
    return False


def all_(items: Iterable) -> bool:
    for item in in_any_order(items):  # noqa: SIM110
        if not item:
            return False
    return True


def sum_(items: Iterable, start: Any = 0) -> Any:
    if isinstance(start, str):
        raise TypeError
    total, lost = start, None
    for item in in_any_order(items):
        ordered_if_float(items, item)
        new = total + item
        if COMPENSATED_SUM and is_python_float(item):  # Neumaier's method, as CPython has it
            if lost is None and not is_python_float(start):
                lost = 0.0
            elif abs(total) >= abs(item):
                lost = (lost or 0.0) + ((total - new) + item)
            else:
                lost = (lost or 0.0) + ((item - new) + total)
        total = new
    return total + lost if lost and abs(lost) < math.inf else total


def prod(items: Iterable, start: Any = 1) -> Any:
    for item in items:
        start = start * item
    return start


def _extreme(items: Any, key: Any, default: Any, least: bool) -> Any:
    best = best_key = None
    found = False
    for item in items if key is not None else in_any_order(items):
        item_key = item if key is None else key(item)
        if not found or (item_key < best_key if least else item_key > best_key):
            best, best_key, found = item, item_key, True
    if found:
        return present(best)
    if default is NO_DEFAULT:
        raise ValueError
    return default


def min_(first: Any, *more: Any, key: Any = None, default: Any = NO_DEFAULT) -> Any:
    if more and default is not NO_DEFAULT:
        raise TypeError
    if len(more) == 1 and key is None:
        return more[0] if more[0] < first else first
    return _extreme((first, *more) if more else first, key, default, True)


def max_(first: Any, *more: Any, key: Any = None, default: Any = NO_DEFAULT) -> Any:
    if more and default is not NO_DEFAULT:
        raise TypeError
    if len(more) == 1 and key is None:
        return more[0] if more[0] > first else first
    return _extreme((first, *more) if more else first, key, default, False)


def enumerate_(items: Iterable, start: int = 0) -> Iterator:
    index = operator.index(start)
    for item in items:
        yield index, item
        index += 1


def zip_(first: Iterable, *others: Any, strict: bool = False) -> Iterator:
    parts = first, *others
    return read_ahead(lambda: each_of(indexable, parts), lambda columns: _rows(columns, strict))


def _rows(columns: tuple, strict: bool) -> Iterator:
    lengths = each_of(len, columns)
    if strict and min(lengths) != max(lengths):
        raise ValueError
    for i in range(min(lengths)):
        yield each_of(lambda column: column[i], columns)  # noqa: B023
    if each_of(len, columns) != lengths:
        raise NotImplementedError


def each_of(function: Any, items: tuple) -> tuple:
    """Like `map`, for a tuple whose length is known while compiling and whose items may differ."""
    return (function(items[0]), *each_of(function, items[1:])) if items else ()


def reversed_(items: Any) -> Iterator:
    places = range(len(built_in(items)) - 1, -1, -1)
    return read_ahead(lambda: indexable(items), lambda listed: (listed[i] for i in places))


def map_(function: Any, *columns: Iterable) -> Iterator:
    if len(columns) == 1:
        for item in columns[0]:
            yield function(item)
    else:
        for row in zip(*columns):  # noqa: B905
            yield function(*row)


def filter_(function: Any, items: Iterable) -> Iterator:
    for item in items:
        if item if function is None else function(item):
            yield item


def next_(items: Iterable, *default: Any) -> Any:
    for item in items:
        return item
    return default[0]


def reduce(function: Any, items: Iterable, *start: Any) -> Any:
    held: Any = start or None  # in a tuple, since the result may be None
    for item in items:
        held = (item if held is None else function(held[0], item),)
    return held[0]


def transposed(rows: Any) -> Iterator:
    """`zip(*rows)`, where the number of rows is known only at run time."""
    rows = [indexable(row) for row in rows]
    for i in range(min((len(row) for row in rows), default=0)):
        yield tuple([row[i] for row in rows])


def apply(function: Any, argument: Any) -> Any:
    return function(argument)
