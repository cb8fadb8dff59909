"""A *direct* index, for a set or a dict whose keys are small integers, or pairs of them.

Each possible key has a slot of its own, which holds its position among the keys, or else -1. So it
is as quick as the array that one would write in C. Only a table that lasts for the whole search has
one, and a key that is too far out makes the search go on with code that hashes.
"""

# mypy: allow-any-generics, no-warn-return-any
from array import array
from typing import Any

_LEAST, _MOST = -128, 896
_LEAST_OF_PAIR, _SIDE = -32, 104
_MASK = 2**14 - 1


def place(key: Any) -> int:
    """The key's slot, or -1 if it has none."""
    if not isinstance(key, tuple):
        return key - _LEAST & _MASK if _LEAST <= key < _MOST else -1
    row, column = key
    if _is_near(row) and _is_near(column):
        return (row - _LEAST_OF_PAIR & _MASK) * _SIDE + (column - _LEAST_OF_PAIR & _MASK)
    return -1


def _is_near(number: int) -> bool:
    return _LEAST_OF_PAIR <= number < _LEAST_OF_PAIR + _SIDE


def is_small(key: Any) -> bool:
    parts = key if type(key) is tuple and len(key) == 2 else (key,)
    return all(type(part) in (int, bool) for part in parts) and place(key) >= 0


def index_of(keys: list, are_pairs: bool) -> "array[int]":
    """The slots for `keys`, worked out by the interpreter."""
    slots = array("q", [-1]) * (_SIDE * _SIDE if are_pairs else _MOST - _LEAST)
    for position, key in enumerate(keys):
        slots[place(key)] = position
    return slots
