"""Which bit of a mask stands for which diagonal.

A square is (x, y), in half squares from the centre of the board; x grows to the east and y to the
south. Each square lies on two diagonals, one in each direction. The *offset* of a diagonal is how
far it passes from the centre.

The diagonals that run through several quadrants have the low bits, longest first. A diagonal near
a corner lies in one quadrant alone, and there are not enough bits left for those on a large board.
So each borrows the bit of a diagonal on the far side of the centre, which never enters that
quadrant. The kernel clears the borrowed bits once it has filled the quadrant.
"""

import functools
from operator import or_


def crossing(n: int) -> int:
    """How many diagonals run through both the north and the south. They have the lowest bits."""
    return 4 * (n // 2) - 2


@functools.lru_cache(maxsize=32)
def squares(n: int, off_centre: int) -> list[int]:
    """The diagonals of each square as a mask, or 0 where no queen may stand.

    The north comes first, then the south. Within each, they go by column (west, east, and then
    the middle one of an odd board), and within a column by row. All count from the centre out.
    On an odd board, the middle row's queen stands `off_centre` squares to the west, and the
    middle column's must be nearer to the centre than that.
    """
    outwards = range(1 + n % 2, n, 2)
    middle_queen = _shared_bits(n, -2 * off_centre, 0) if n % 2 else 0
    found = []
    for side in (-1, 1):
        for x in (*(-x for x in outwards), *outwards, 0):
            for y in outwards:
                shared = _shared_bits(n, x, side * y)
                is_open = (x != 0 or y < 2 * off_centre) and not shared & middle_queen
                found.append(shared | _borrowed_bit(n, x, side * y) if is_open else 0)
    return found


@functools.cache
def of_quadrants(n: int) -> list[int]:
    """The shared diagonals that enter the north-west, north-east, south-west and south-east.

    The middle column of an odd board counts as part of the north-west.
    """
    outwards = range(1 + n % 2, n, 2)
    west, east = [-x for x in outwards], list(outwards)
    corners = (west + [0] * (n % 2), west), (east, west), (west, east), (east, east)
    return [
        functools.reduce(or_, (_shared_bits(n, x, y) for x in columns for y in rows))
        for columns, rows in corners
    ]


def _offsets(x: int, y: int) -> enumerate[int]:
    return enumerate(((x + y) // 2, (x - y) // 2))


def _farthest_shared(n: int) -> int:
    return (n - 1) // 2


def _bit(direction: int, offset: int) -> int:
    return 1 << 2 * (2 * abs(offset) - (offset < 0)) + direction


def _shared_bits(n: int, x: int, y: int) -> int:
    return sum(_bit(way, at) for way, at in _offsets(x, y) if abs(at) <= _farthest_shared(n))


def _borrowed_bit(n: int, x: int, y: int) -> int:
    """The corner's own diagonal needs none, since no other square lies on it."""
    for direction, offset in _offsets(x, y):
        beyond = abs(offset) - _farthest_shared(n)
        if beyond > 0 and abs(offset) < n - 1:
            return _bit(direction, -beyond if offset > 0 else beyond)
    return 0
