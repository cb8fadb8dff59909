"""A board as tables that are indexed by point.

Points go row by row, with a border of `EDGE` around them. The stones of a chain form a ring, and
one of them is its *head*. A chain counts a liberty once for each stone that touches it: that is
zero exactly when it has none, and needs no set to keep.
"""

import ctypes
from typing import Any

from tremaux.kernels import Int8s, Word, lowest, word

EMPTY, BLACK, WHITE, EDGE = range(4)
PLENTY = 2**30  # the liberties of point 0, the head of all that is not a stone
_ByPoint = ctypes.c_int32 * 736  # 27 rows of 26 points and a corner, in whole vectors


class Tables(ctypes.Structure):
    _fields_ = (
        ("colour", _ByPoint),
        ("around", _ByPoint),  # how many neighbours have each colour, in 4 bits for each
        ("head", _ByPoint),
        ("ring", _ByPoint),  # the next stone of the chain
        ("size", _ByPoint),  # of the chain, at its head
        ("liberties", _ByPoint),  # likewise
        ("vacant", _ByPoint),  # a list of the empty points
        ("place", _ByPoint),  # where each is in that list
        ("vacant_count", ctypes.c_int32),
    )


def scramble(number: Word) -> Word:
    """SplitMix64's mixing function. The masks make its shifts unsigned."""
    x = word(number)
    x = (x ^ x >> 30 & (1 << 34) - 1) * 0xBF58476D1CE4E5B9
    x = (x ^ x >> 27 & (1 << 37) - 1) * 0x94D049BB133111EB
    return x ^ x >> 31 & (1 << 33) - 1


def hash_of(point: Word, colour: Word) -> Any:
    return scramble(4 * point + colour)


def clear(board: Tables, width: Word, height: Word) -> None:
    stride = width + 1
    for point in range((height + 2) * stride + 1):
        board.colour[point], board.head[point], board.around[point] = EDGE, 0, 0
    board.liberties[0], board.vacant_count = PLENTY, 0
    for row in range(height):
        for column in range(width):
            point = (row + 1) * stride + column + 1
            _vacate(board, point)
            edges = (row == 0) + (row == height - 1) + (column == 0) + (column == width - 1)
            board.around[point] = (edges << 4 * EDGE) + 4 - edges


def _vacate(board: Tables, point: Word) -> None:
    count = board.vacant_count
    board.colour[point], board.head[point] = EMPTY, 0
    board.vacant[count], board.place[point], board.vacant_count = point, count, count + 1


def _touch(board: Tables, point: Word, colour: Word, change: Word) -> None:
    """Tell a point that a stone has come beside it (1) or gone (-1)."""
    board.around[point] += change * ((1 << 4 * colour) - 1)
    board.liberties[board.head[point]] -= change


def _touch_around(board: Tables, point: Word, stride: Word, colour: Word, change: Word) -> None:
    _touch(board, point - stride, colour, change)
    _touch(board, point - 1, colour, change)
    _touch(board, point + 1, colour, change)
    _touch(board, point + stride, colour, change)


def sides_of(board: Tables, point: Word, stride: Word, colour: Word) -> Any:
    """A bit for each neighbour of this colour. Looping over the bits is faster than four tests."""
    return (
        (board.colour[point - stride] == colour)
        | (board.colour[point - 1] == colour) << 1
        | (board.colour[point + 1] == colour) << 2
        | (board.colour[point + stride] == colour) << 3
    )


def _breathless(board: Tables, point: Word, stride: Word) -> Any:
    """A bit for each neighbour whose chain has no liberty."""
    return (
        (board.liberties[board.head[point - stride]] == 0)
        | (board.liberties[board.head[point - 1]] == 0) << 1
        | (board.liberties[board.head[point + 1]] == 0) << 2
        | (board.liberties[board.head[point + stride]] == 0) << 3
    )


def _first(sides: Word, point: Word, stride: Word) -> Any:
    """The neighbour for the lowest bit of `sides`."""
    offsets = 0 | (stride - 1) << 8 | (stride + 1) << 16 | 2 * stride << 24
    return point - stride + (offsets >> 8 * lowest(sides) & 255)


def put(board: Tables, point: Word, stride: Word, colour: Word) -> None:
    """Add a stone and join it to its neighbours, but capture nothing."""
    count, place = board.vacant_count - 1, board.place[point]
    last = board.vacant[count]
    board.vacant[place], board.place[last], board.vacant_count = last, place, count
    friends, liberties = sides_of(board, point, stride, colour), board.around[point] & 15
    _touch_around(board, point, stride, colour, 1)
    board.colour[point], board.ring[point], board.size[point], board.liberties[point] = (
        colour,
        point,
        0,
        0,
    )
    # Join the chain of the first friendly neighbour. A stone with none joins itself, which changes
    # nothing and spares a branch that the processor would often mispredict.
    board.head[point] = point
    friend = _first(friends | 16, point, stride)
    head = board.head[(friend if friends else point)]
    board.head[point] = head
    board.ring[point], board.ring[head] = board.ring[head], point
    board.size[head] += 1
    board.liberties[head] += liberties
    friends &= ~(
        (board.head[point - stride] == head)
        | (board.head[point - 1] == head) << 1
        | (board.head[point + 1] == head) << 2
        | (board.head[point + stride] == head) << 3
    )
    while friends:
        _join(board, board.head[point], board.head[_first(friends, point, stride)])
        friends &= friends - 1


def _join(board: Tables, one: Word, other: Word) -> None:
    if one == other:
        return
    large = one if board.size[one] > board.size[other] else other
    stone = small = one + other - large
    for _ in range(board.size[small]):
        board.head[stone] = large
        stone = board.ring[stone]
    board.size[large] += board.size[small]
    board.liberties[large] += board.liberties[small]
    board.ring[large], board.ring[small] = board.ring[small], board.ring[large]


def remove(board: Tables, stone: Word, stride: Word) -> Any:
    """Lift a chain. Returns its size, and how the position's hash changes."""
    size, colour, change = board.size[board.head[stone]], board.colour[stone], 0
    for _ in range(size):
        _vacate(board, stone)
        _touch_around(board, stone, stride, colour, -1)
        change ^= hash_of(stone, colour)
        stone = board.ring[stone]
    return size, change


def play(board: Tables, point: Word, stride: Word, colour: Word) -> Any:
    """Returns how many stones were captured, and how the position's hash changes."""
    put(board, point, stride, colour)
    taken, change = 0, hash_of(point, colour)
    foes = _breathless(board, point, stride) & sides_of(
        board, point, stride, BLACK + WHITE - colour
    )
    while foes:
        foe = _first(foes, point, stride)
        if board.colour[foe] != EMPTY:
            size, more = remove(board, foe, stride)
            taken, change = taken + size, change ^ more
        foes &= foes - 1
    return taken, change


def rebuild(board: Tables, width: Word, height: Word, stones: Int8s) -> Any:
    """Set up the colours that `stones` has by point, and return the position's hash."""
    clear(board, width, height)
    position = 0
    for point in range((height + 1) * (width + 1)):
        if stones[point] == BLACK or stones[point] == WHITE:
            put(board, point, width + 1, stones[point])
            position ^= hash_of(point, stones[point])
    return position
