"""Cut the count into tiles: pieces of work that take a fraction of a second and share nothing.

The middle of the board parts it into four *quadrants*. It also parts the lines into four *arms*:
the west columns, the east columns, the north rows and the south rows. The *pattern* of an arm has
a bit for each of its lines, from the middle outwards, which says on which side of the middle that
line's queen stands. Fix the west and east patterns. Then any north half that fits them and any
south half that fits them make a solution, unless they share a diagonal.

Turning or reflecting a board moves its arms about, and may swap the ones and zeros of a pattern.
So give each pattern a *rank*, the same as that of its swapped twin, and count only the boards whose
west pattern ranks highest and is the lesser of the twins. That meets about one of the eight images
of each solution. An odd board with no queen in the centre is simpler to turn: the middle row's
queen goes to the west, and the middle column's to the north, nearer the centre.

On a large board, one pair of patterns has too many halves for a tile. It is then cut into *pieces*
by the longest diagonals: for each, either a given half takes it or that half does not.
"""

import functools
import math
from dataclasses import dataclass
from typing import Any, NamedTuple

from tremaux.puzzles.queens.joining import diagonals

SMALLEST, LARGEST = 4, 28

LAYOUT = 2
"""A checkpoint names tiles by their numbers, so a change to them needs a new layout."""

WEIGHTS = (8, 4, 8), (4, 0, 2)
"""What a board counts for, by whether the east ties with the west, and how many other arms do.

A solution with t arms of the highest rank is met t times, and must count 8 in all.
"""

# A half on given columns has some (n // 2)! / 100 placings. So a tile takes fewer patterns as the
# board grows, and in the end only a piece of one pair. The tables go by n // 2.
_TILE_WORK = 6 * 10**7
_CUT_DIAGONALS = {12: 1, 13: 5, 14: 10}
_ROW_PARTS_OF_LAYOUT_1 = {12: 4, 13: 24}


class Quadrant(NamedTuple):
    """Masks of diagonals."""

    shared: int
    """Those that other quadrants have too."""
    required: int
    """Those that its queens must take."""


class Arm(NamedTuple):
    """The columns of the west or the east, as masks, by where their queens stand."""

    rank: int
    north: int
    south: int


class Rows(NamedTuple):
    """The rows of the north or the south whose queens stand in the west."""

    rank: int
    west: int


class Tile(NamedTuple):
    """The boards on these squares that have one arm from each of the four lists."""

    squares: list[int]
    quadrants: list[Quadrant]
    west: list[Arm]
    east: list[Arm]
    north: list[Rows]
    south: list[Rows]

    @property
    def is_empty(self) -> bool:
        """Whether the east always ranks above the west. The arms are in the order of rank."""
        return self.east[0].rank > self.west[-1].rank


@dataclass(frozen=True)
class Family:
    """The tiles of the boards with so many queens in the north-west quadrant."""

    n: int
    layout: int
    north_west: int
    off_centre: int = 0
    """How far to the west the middle row's queen stands, on an odd board."""

    def __len__(self) -> int:
        return math.prod(map(len, self._groups)) << cuts(self.n, self.layout)

    def __getitem__(self, index: int) -> Tile:
        count, chosen = cuts(self.n, self.layout), []
        index, choices = divmod(index, 1 << count)
        for groups in self._groups:
            index, at = divmod(index, len(groups))
            chosen.append(groups[at])
        return Tile(*piece(self.n, self.off_centre, count, choices), *chosen)

    @functools.cached_property
    def _groups(self) -> list[list[list[Any]]]:
        """For each arm, its patterns in groups. A tile has one group of each."""
        half = self.n // 2
        side = max(1, math.isqrt(_TILE_WORK // math.factorial(half)))
        parts = _ROW_PARTS_OF_LAYOUT_1.get(half, 1) if self.layout == 1 else 1
        whole = self._turned_by_middle() if self.off_centre else self._turned_by_rank()
        return [
            *([arms[i : i + side] for i in range(0, len(arms), side)] for arms in whole[:2]),
            *([rows[i::parts] for i in range(min(parts, len(rows)))] for rows in whole[2:]),
        ]

    def _turned_by_rank(self) -> tuple[list[Arm], list[Arm], list[Rows], list[Rows]]:
        half = self.n // 2
        full, patterns = (1 << half) - 1, _patterns(half, self.north_west)
        lesser = [p for p in patterns if 2 * self.north_west < half or p < p ^ full]
        lesser.sort(key=_precedence)
        rank = {q: i for i, p in enumerate(lesser) for q in (p, p ^ full)}
        patterns = sorted(patterns, key=rank.__getitem__)
        return (
            [Arm(rank[p], p, p ^ full) for p in lesser],
            [Arm(rank[p], (p ^ full) << half, p << half) for p in patterns],
            [Rows(rank[p], p) for p in patterns],
            [Rows(rank[p], p ^ full) for p in patterns],
        )

    def _turned_by_middle(self) -> tuple[list[Arm], list[Arm], list[Rows], list[Rows]]:
        half = self.n // 2
        full, middle, taken = (1 << half) - 1, 1 << 2 * half, 1 << self.off_centre - 1
        patterns = _patterns(half, self.north_west)
        return (
            [Arm(1, p ^ taken | middle, p ^ full) for p in patterns if p & taken],
            [Arm(0, (p ^ full) << half, p << half) for p in patterns],
            [Rows(0, p) for p in patterns],
            [Rows(0, p ^ full) for p in patterns],
        )


def count(n: int, layout: int = LAYOUT) -> int:
    """How many tiles there are."""
    return sum(map(len, families(n, layout)))


def tile(n: int, index: int, layout: int = LAYOUT) -> Tile:
    for family in families(n, layout):
        if index < len(family):
            return family[index]
        index -= len(family)
    raise IndexError(f"there are only {count(n, layout)} tiles")


@functools.lru_cache(maxsize=2)
def families(n: int, layout: int) -> list[Family]:
    half = n // 2
    kinds = [(queens, 0) for queens in range(half // 2 + 1)]
    if n % 2:
        kinds += [(queens, far) for far in range(2, half + 1) for queens in range(1, half + 1)]
    return [Family(n, layout, *kind) for kind in kinds]


def cuts(n: int, layout: int = LAYOUT) -> int:
    """How many diagonals cut the board into pieces. The low bits of a tile's number name one."""
    return 0 if layout == 1 else _CUT_DIAGONALS.get(n // 2, 0)


def piece(n: int, off_centre: int, count: int, choices: int) -> tuple[list[int], list[Quadrant]]:
    """The squares and quadrants of one of the pieces that the `count` longest diagonals make.

    Each diagonal has an owner: a quadrant that is the only one of its half on that diagonal. A one
    in `choices` makes the owner take it, which closes it to the other half. A zero closes it to
    the owner. Both can be settled within quadrants, so no half is built only to be thrown away.
    """
    shared, required, closed = diagonals.of_quadrants(n), [0] * 4, [0, 0]
    for position in range(count):
        bit = 1 << position
        alone = [at for at in range(4) if shared[at] & ~shared[at ^ 1] & bit]
        owner = alone[position % len(alone)]  # the two longest could have either of two
        required[owner] |= choices & bit
        closed[owner // 2 ^ bool(choices & bit)] |= bit
    squares = diagonals.squares(n, off_centre)
    if count:
        squares = [_unless_closed(n, at, mask, closed) for at, mask in enumerate(squares)]
    return squares, list(map(Quadrant, shared, required))


def _unless_closed(n: int, at: int, mask: int, closed: list[int]) -> int:
    """The square at this place in the list, or 0. A borrowed bit does not close it."""
    half = n // 2
    side, column = divmod(at // half, 2 * half + 1)
    shared = diagonals.of_quadrants(n)[2 * side + (half <= column < 2 * half)]
    return 0 if mask & shared & closed[side] else mask


@functools.cache
def _patterns(lines: int, ones: int) -> list[int]:
    return [pattern for pattern in range(1 << lines) if pattern.bit_count() == ones]


def _precedence(pattern: int) -> tuple[int, int]:
    """Any order is right. This one, by changes of side, makes the fewest halves of those tried."""
    return (pattern ^ pattern >> 1).bit_count(), -pattern
