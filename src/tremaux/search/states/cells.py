"""Numbers of any size, for the compiled graph. This is Python that the compiler inlines.

A *cell* is a stretch of a `Pile`, known by its index, which is never 0. It starts with a `Cell`.
Then comes room for the words of a note, and then the bytes of a state, if it keeps one. A note that
is a count has 63 bits in each word, the least significant first.
"""

from collections.abc import Sequence
from ctypes import Structure, c_int32, c_int64
from typing import Any

from tremaux.compiler.library.raw import at, word
from tremaux.search.states.table import Pile, copy, put_part, reserve

LIMB = 2**63 - 1


class Cell(Structure):
    _fields_ = (("size", c_int32), ("room", c_int32), ("words", c_int64 * 0))


def cell_at(pile: Pile, index: int) -> Any:
    return at(pile.address + 8 * index, Cell)


def note_of(pile: Pile, index: int) -> tuple[Any, Any]:
    """Its address, and how many words it has."""
    return pile.address + 8 * index + 8, cell_at(pile, index).size


def state_in(pile: Pile, index: int) -> Any:
    """The address of the state's length."""
    return pile.address + 8 * (index + 1 + cell_at(pile, index).room)


def new_cell(pile: Pile, note: tuple[Any, Any], room: int, state: Any) -> Any:
    """`state` is an address and a length, or None."""
    index = reserve(pile, 1 + room if state is None else 1 + room + (state[1] + 12 >> 3))
    cell = cell_at(pile, index)
    cell.size, cell.room = note[1], room
    copy(pile.address + 8 * index + 8, note[0], 8 * note[1])
    if state is not None:
        put_part(state_in(pile, index), state[0], state[1])
    return index


def added(pile: Pile, index: int, more: tuple[Any, Any], state: Any) -> Any:
    """Add to the count in a cell, or in none. Returns the cell, which may have had to move."""
    limbs, count = at(more[0], c_int64), more[1]
    if not index:
        return new_cell(pile, more, count + (limbs[count - 1] >> 56 != 0), state)
    cell = cell_at(pile, index)
    size = cell.size if cell.size > count else count
    may_carry = (cell.words[cell.size - 1] | limbs[count - 1]) >> 62
    if size + may_carry > cell.room:
        index = new_cell(pile, note_of(pile, index), size + 1, state)
        cell = cell_at(pile, index)
    for place in range(cell.size, size):
        cell.words[place] = 0
    carry, place = word(0), word(0)
    while place < count:
        total = cell.words[place] + limbs[place] + carry
        cell.words[place], carry, place = total & LIMB, total >> 63 & 1, place + 1
    while carry:
        total = carry + (cell.words[place] if place < size else 0)
        cell.words[place], carry, place = total & LIMB, total >> 63 & 1, place + 1
    cell.size = size if size > place else place
    return index


def read(words: memoryview, index: int) -> tuple[list[int], int]:
    """In Python: the note of a cell, and the offset in bytes at which its room ends."""
    room, size = divmod(words[index], 2**32)
    return words[index + 1 : index + 1 + size].tolist(), 8 * (index + 1 + room)


def value(limbs: Sequence[int]) -> int:
    """In Python: the count that has those words."""
    return sum(limb << 63 * place for place, limb in enumerate(limbs))


def limbs_of(count: int) -> list[int]:
    return [count >> shift & LIMB for shift in range(0, count.bit_length() or 1, 63)]
