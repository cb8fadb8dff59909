"""A few values that stand for a large table, so that its type is found with no loop over it."""

from collections.abc import Sequence
from itertools import chain, cycle
from operator import itemgetter
from typing import Any

MANY = 1000
MOST_DIRECT = 64
"""How many tables of one place may have a direct index."""
LONGEST_FIXED = 4  # items of a tuple whose length is part of its type


def covering(items: Sequence[Any]) -> Sequence[Any]:
    """Values whose types, taken together, are those of `items`."""
    found = set(map(type, items))
    if found == {str}:
        return items[:1]
    if len(items) <= MANY:
        return items
    if len(found) > 1:
        in_order = dict.fromkeys(map(type, items))
        groups = ([item for item in items if type(item) is cls] for cls in in_order)
        return [sample for group in groups for sample in covering(group)]
    cls = found.pop()
    if cls in (int, float, bool):
        return [min(items), max(items)]
    if cls is tuple:
        return _tuples(items)
    if cls not in (list, set, frozenset, dict):
        return items[:1] if items[0] is None else items
    if cls is dict and may_be_records(items):
        return items
    cells = list(chain.from_iterable(items))
    if cls is list:
        return [cells]
    if cls is dict:
        values = list(chain.from_iterable(map(dict.values, items)))
        tables: list[Any] = [{key: value} for key, value in _rows([cells, values])]
    else:
        tables = [cls([cell]) for cell in covering(cells)]
    return [*tables, max(items, key=len), *[cls()] * MOST_DIRECT]  # the longest may have an index


def may_be_records(dicts: Sequence[Any]) -> bool:
    """Whether any could have a field of its own class for each name."""
    are_mixed = len(set(map(type, chain.from_iterable(map(dict.values, dicts))))) > 1
    return are_mixed and str in set(map(type, chain.from_iterable(dicts)))


def _tuples(items: Sequence[Any]) -> Sequence[Any]:
    lengths = set(map(len, items))
    if len(lengths) == 1 and 0 < (length := min(lengths)) <= LONGEST_FIXED:
        return _rows([list(map(itemgetter(i), items)) for i in range(length)])
    cells = list(chain.from_iterable(items))
    if len(set(map(type, cells))) != 1 or len(samples := covering(cells)) > MANY:
        return items
    sizes = sorted({min(length, LONGEST_FIXED + 1) for length in lengths})
    return [(cell,) * size for cell in samples for size in sizes]


def _rows(columns: list[list[Any]]) -> list[tuple[Any, ...]]:
    """Enough of them that each sample of each column is in one."""
    samples = list(map(covering, columns))
    rows = zip(range(max(map(len, samples))), *map(cycle, samples), strict=False)
    return [row[1:] for row in rows]
