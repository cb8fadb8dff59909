"""A *grid*: the index of a whole function's set or dict whose keys are integers, or tuples of them,
and lie close together. Most memos do, and most sets of places that have been seen.

Each point of a box round the keys has a cell of 32 bits, which holds its position among them, or
else -1. So near keys share a line of the cache, and no key is compared. `slots` holds the least
number and the length of each axis, and then the cells. Its length is odd, unlike a hash index's.
"""

# mypy: allow-any-generics, no-warn-return-any
from ctypes import c_int32
from typing import Any

from tremaux.compiler.library.prelude.primitives import (
    is_always_empty,
    may_be_grid,
    refill,
    room,
    words_of,
)
from tremaux.compiler.library.raw import at, unsigned, word

IS_UNCHECKED = True
_CELLS_PER_KEY, _FREE_CELLS, _MOST_CELLS = 12, 512, 2**30 - 16
_FAR, _MASK = 2**60, 2**30 - 1


def is_grid(known: list, slots: list[int], key: Any) -> bool:
    return may_be_grid(known, key) and not is_always_empty(slots) and len(slots) & 1 == 1


def position_of(slots: list[int], key: Any) -> int:
    is_inside, cell = _cell(slots, key)
    found = at(words_of(slots), c_int32)[cell] if is_inside else word(-1)
    return unsigned(found) & _MASK if found >= 0 else -1


def enter(slots: list[int], key: Any, position: int) -> bool:
    """Whether the box has room for it."""
    is_inside, cell = _cell(slots, key)
    if is_inside:
        at(words_of(slots), c_int32)[cell] = position
    return is_inside


def _numbers(key: Any) -> tuple:
    return key if isinstance(key, tuple) else (key,)


def _cell(slots: list[int], key: Any) -> tuple[bool, Any]:
    box, cell, i, is_inside = words_of(slots), word(0), 0, True
    for number in _numbers(key):
        gap = word(number) - box[i]
        is_inside &= (unsigned(gap) < unsigned(box[i + 1])) & (-(2**63) <= number < 2**63)
        cell, i = cell * box[i + 1] + gap, i + 2
    return is_inside, cell + 2 * i


def lay_out(known: list, slots: list[int]) -> bool:
    """Make `slots` a grid, if that is small enough. If it is one, only the last key lies outside.

    An axis that is too short is at least doubled, so a key is entered O(1) times on average.
    """
    words = 2 * len(_numbers(known[0]))
    ends = room(words)
    for i in range(0, words, 2):
        ends[i], ends[i + 1] = _FAR, -_FAR
    for position in range(len(known) - 1 if len(slots) & 1 else 0, len(known)):
        i = 0
        for number in _numbers(known[position]):
            if not -_FAR < number < _FAR:
                return False
            ends[i], ends[i + 1] = min(ends[i], word(number)), max(ends[i + 1], word(number) + 1)
            i += 2
    count, most = word(1), min(len(known) * _CELLS_PER_KEY + _FREE_CELLS, _MOST_CELLS)
    for i in range(0, words, 2):
        if len(slots) & 1:
            ends[i], ends[i + 1] = _stretched(words_of(slots)[i], words_of(slots)[i + 1], ends[i])
        ends[i + 1] -= ends[i]
        if ends[i + 1] > most or (count := count * ends[i + 1]) > most:
            return False
    refill(slots, words + (unsigned(count) + 1 >> 1 & _MASK) | 1, -1)
    for i in range(words):
        words_of(slots)[i] = ends[i]
    for position in range(len(known)):
        enter(slots, known[position], position)
    return True


def _stretched(least: Any, length: Any, number: Any) -> tuple[Any, Any]:
    """The ends of an axis that takes in `number`. It passes 0 only if that does."""
    if number < least:
        return number - length if number < 0 else max(number - length, word(0)), least + length
    return least, number + length if number >= least + length else least + length
