"""A few values that stand for a large table, so that its type is found with no loop over it."""

from collections.abc import Iterator, Sequence
from itertools import chain, cycle
from operator import itemgetter
from typing import Any

MANY = 1000
MOST_DIRECT = 64
"""How many tables of one place may have a direct index."""
_LONGEST_FIXED = 4  # items of a tuple whose length is part of its type


def covering(items: Sequence[Any]) -> Sequence[Any]:
    """Values whose types, taken together, are those of `items`."""
    found = set(map(type, items))
    if found == {str}:
        return items[:1]
    if len(items) <= MANY:
        return items
    if len(found) > 1:
        groups = ([item for item in items if type(item) is cls] for cls in _in_order(items))
        return [sample for group in groups for sample in covering(group)]
    cls = found.pop()
    if cls in (int, float, bool):
        return [min(items), max(items)]
    if cls is tuple:
        return _tuples(items)
    if cls not in (list, set, frozenset, dict):
        return items[:1] if items[0] is None else items
    cells = list(chain.from_iterable(items))
    if cls is list:
        return [cells]
    tables: list[Any] = [cls([cell]) for cell in covering(cells)] if cls is not dict else []
    if cls is dict:
        values = list(chain.from_iterable(map(dict.values, items)))
        if may_be_records(cells, values):
            return items
        tables = [{key: value} for key, value in _rows([cells, values])]
    return [*tables, max(items, key=len), *[cls()] * MOST_DIRECT]  # the longest may have an index


def may_be_records(keys: list[Any], values: list[Any]) -> bool:
    """Whether dicts that hold these could have a field of its own class for each name."""
    return str in set(map(type, keys)) and len(set(map(type, values))) > 1


def _in_order(items: Sequence[Any]) -> Iterator[type]:
    return iter(dict.fromkeys(map(type, items)))


def _tuples(items: Sequence[Any]) -> Sequence[Any]:
    lengths = set(map(len, items))
    if len(lengths) == 1 and 0 < (length := min(lengths)) <= _LONGEST_FIXED:
        return _rows([list(map(itemgetter(i), items)) for i in range(length)])
    cells = list(chain.from_iterable(items))
    if len(set(map(type, cells))) != 1 or len(samples := covering(cells)) > MANY:
        return items
    sizes = sorted({min(length, _LONGEST_FIXED + 1) for length in lengths})
    return [(cell,) * size for cell in samples for size in sizes]


def _rows(columns: list[list[Any]]) -> list[tuple[Any, ...]]:
    """Enough of them that each sample of each column is in one."""
    samples = list(map(covering, columns))
    rows = zip(range(max(map(len, samples))), *map(cycle, samples), strict=False)
    return [row[1:] for row in rows]
