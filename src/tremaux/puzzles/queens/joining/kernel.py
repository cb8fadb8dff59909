"""Count the solutions in a tile, on SIMD lanes.

A placing of some queens is kept as the mask of the diagonals that they take. Two placings *fit*
if their masks have no bit in common. Queens are joined into quadrants, and quadrants into halves,
by trying every pair. There are too many halves for that, so `pairs.py` counts the pairs of those.
"""

from array import array
from collections.abc import Iterator
from itertools import accumulate, chain

from tremaux.kernels import Int64s, Word, lowest, ones, select, word
from tremaux.puzzles.queens.joining import diagonals
from tremaux.puzzles.queens.joining.lists import GAP, SIZE, Span, reserve, span
from tremaux.puzzles.queens.joining.pairs import INDEX_END, Pairs
from tremaux.puzzles.queens.joining.tiles import WEIGHTS, Tile

QUADRANT, ARM, ROWS = 2, 3, 2
"""Words to a `Quadrant`, to an `Arm`, and to a `Rows`."""

# Where things are in memory, in words.
MADE = INDEX_END  # the spans of four lists of halves
HALVES = MADE + 8  # how many halves have been made
BOUNDS = HALVES + 1  # where each of the tile's lists starts; the lists follow


def write(tile: Tile, m: memoryview) -> None:
    """Put the tile into the memory `m`, for `Joiner.count`."""
    lists = [tile.squares, *(list(chain(*records)) for records in tile[1:])]
    bounds = accumulate(map(len, lists), initial=BOUNDS + len(lists) + 1)
    words = array("q", [0, *bounds, *chain(*lists)])
    m[SIZE], m[HALVES : HALVES + len(words)] = len(m), words


class Joiner(Pairs):
    """The kernel for one size of board. In every method, `m` is the memory."""

    def __init__(self, n: int) -> None:
        super().__init__(diagonals.crossing(n))
        self.half = n // 2

    def count(self, m: Int64s) -> Word:
        """Returns the count and adds to `HALVES`, or raises if memory runs short."""
        squares, quadrants, west, east = _listed(m, 0), _listed(m, 1), _listed(m, 2), _listed(m, 3)
        free, total = _listed(m, 5).stop, word(0)
        for arm in range(west.start, east.stop, ARM):
            for side in range(word(2)):
                table, own_squares = free, squares.start + side * (squares.length >> 1)
                columns = m[arm + 1 + side]
                self.quadrant(m, columns, own_squares, table)
                rule = quadrants.start + QUADRANT * (2 * side + select(arm < east.start, 0, 1))
                free = self.finish(m, table, ones(columns), m[rule], m[rule + 1])
                m[arm + 1 + side] = table  # from here on, the arm holds tables and not columns
        for west_arm in range(west.start, west.stop, ARM):
            for east_arm in range(east.start, east.stop, ARM):
                if m[east_arm] <= m[west_arm]:  # their ranks
                    total += self.boards(m, west_arm, east_arm, free)
        return total

    def boards(self, m: Int64s, west: Word, east: Word, free: Word) -> Word:
        """The weighted count for two arms.

        Halves whose rows have the same rank as the west have another weight, so each side of the
        board has two lists: the rest, and those ties.
        """
        rank, total = m[west], word(0)
        for k in range(word(4)):  # the north, its ties, the south, and its ties
            side, is_tied = k >> 1, k & 1
            ranks = Span(is_tied * rank, rank + is_tied)
            tables = m[west + 1 + side], m[east + 1 + side]
            stop = self.halves(m, *tables, _listed(m, 4 + side), ranks, free)
            m[MADE + 2 * k], m[MADE + 2 * k + 1], free = free, stop, stop + GAP
        weights = WEIGHTS[0] if m[east] < rank else WEIGHTS[1]
        for k in range(word(4)):
            north, south = span(m, MADE + (k & 2)), span(m, MADE + 4 + 2 * (k & 1))
            weight = select(k == 0, weights[0], select(k == 3, weights[2], weights[1]))
            if weight:
                total += weight * self.fitting(m, north, south, free)
        return total

    def quadrant(self, m: Int64s, columns: Word, squares: Word, table: Word) -> None:
        """List the placings on `columns`. `table` gets the span of a list for each set of rows.

        The placings on k rows come from those on k - 1, by adding a queen in the next column.
        """
        empty = table + (2 << self.half)
        reserve(m, empty)
        m[table], m[table + 1], m[empty] = empty, empty + 1, 0
        out, least = self.seal(m, empty + 1), word(0)
        for column in _bits(columns):
            least = 2 * least + 1
            for rows in self.patterns(least):
                m[table + 2 * rows] = out
                for row in _bits(rows):
                    square = m[squares + column * self.half + row]
                    fewer = span(m, table + 2 * (rows ^ 1 << row))
                    reserve(m, out + fewer.length)
                    if square:
                        out = self.sift(m, out, fewer, square, 0, square)
                m[table + 2 * rows + 1] = out
                out = self.seal(m, out)

    def finish(self, m: Int64s, table: Word, queens: Word, shared: Word, required: Word) -> Word:
        """Keep only the whole placings that take the `required` diagonals, and their `shared` bits.

        They move down over the unfinished ones. Returns where they end.
        """
        out = table + (2 << self.half)
        for rows in range(word(1 << self.half)):
            if ones(rows) == queens:
                start, placings = out, span(m, table + 2 * rows)
                out = self.sift(m, out, placings, required, required, 0, shared)
                m[table + 2 * rows], m[table + 2 * rows + 1] = start, out
                out = self.seal(m, out)
        return out

    def halves(
        self, m: Int64s, west: Word, east: Word, sets: Span, ranks: Span, free: Word
    ) -> Word:
        """List the halves from two quadrants, on those `sets` of rows that have these `ranks`."""
        out = free
        for rows in range(sets.start, sets.stop, ROWS):
            if ranks.start <= m[rows] < ranks.stop:
                left = span(m, west + 2 * m[rows + 1])
                right = span(m, east + 2 * (m[rows + 1] ^ (1 << self.half) - 1))
                reserve(m, out + left.length * right.length)
                short, long = (right, left) if right.length < left.length else (left, right)
                for at in range(short.start, short.stop):
                    out = self.sift(m, out, long, m[at], 0, m[at])
        reserve(m, out)
        self.seal(m, out)
        m[HALVES] += out - free
        return out

    def patterns(self, least: Word) -> Iterator[Word]:
        """The sets of a quadrant's rows with as many members as `least`, in rising order.

        Gosper's rule finds the next: carry the lowest run of ones up, and put the rest of that
        run back at the bottom.
        """
        pattern = least
        while pattern < 1 << self.half:
            yield pattern
            carried = (pattern | pattern - 1) + 1
            pattern = carried | (pattern ^ carried) >> lowest(pattern) + 2


def _listed(m: Int64s, field: Word) -> Span:
    """Where one of the tile's lists lies, by its place among the fields of `Tile`."""
    return span(m, BOUNDS + field)


def _bits(mask: Word) -> Iterator[Word]:
    while mask:
        yield lowest(mask)
        mask &= mask - 1
