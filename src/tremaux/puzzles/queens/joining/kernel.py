"""Count the solutions in a tile, on SIMD lanes.

A placing of some queens is the mask of the diagonals that they take, and two placings fit
together if their masks are disjoint. Queens are joined into quadrants, and quadrants into halves,
by trying every pair. Halves are too many for that: one side is indexed a block at a time, and a
few look-ups then test a half of the other side against the whole block.

All lists are spans of one memory, which is handed out from `free` upwards. A vector of ones
follows each list. It fits nothing, so no loop needs a remainder.
"""

from collections.abc import Iterator
from itertools import accumulate, chain
from typing import NamedTuple

from tremaux.kernels import (
    Int64s,
    Word,
    lane_count,
    lane_max,
    lane_numbers,
    lane_sum,
    lowest,
    ones,
    packed,
    select,
    spread,
    vector,
    word,
)
from tremaux.puzzles.queens.joining.tiles import (
    WEIGHTS,
    Tile,
    crossing_diagonals,
    shared_diagonals,
)

WORDS = 8
BLOCK = 64 * WORDS
"""Halves to a block: a bit for each in a vector of `WORDS`."""
CHUNK = 7
"""Diagonals to a look-up. With more, the tables outgrow the first-level cache."""
GAP = 8
"""Words between lists: the widest vector."""
ARM, ROWS = 3, 2
"""Words to an `Arm`, and to a `Rows`."""
SAMPLE_BITS, WATCHED = 5, 16
"""A cut is chosen by looking at 2**5 halves, and so many of the longest diagonals."""
ALL_BITS = 2**64 - 1

# Where things are in memory, in words. The tile's lists follow their bounds.
PLANES = 0
TABLES = PLANES + BLOCK + GAP
MADE = TABLES + 8 * (WORDS << CHUNK)  # the spans of four lists of halves
SIZE = MADE + 8
HALVES = SIZE + 1
BOUNDS = HALVES + 1


def inputs(tile: Tile, size: int) -> list[int]:
    """What the kernel needs from `SIZE` on, in a memory of `size` words."""
    lists = [tile.squares, *(list(chain(*records)) for records in tile[1:])]
    bounds = accumulate(map(len, lists), initial=BOUNDS + len(lists) + 1)
    return [size, 0, *bounds, *chain(*lists)]


class Span(NamedTuple):
    start: Word
    stop: Word

    @property
    def length(self) -> Word:
        return self.stop - self.start


class Probes(NamedTuple):
    """Halves to look up, and what each pair that fits counts for."""

    masks: Span
    weight: Word


class Joiner:
    """The kernel for one size of board. In every method, `m` is the memory."""

    def __init__(self, n: int) -> None:
        self.half, self.crossing = n // 2, crossing_diagonals(n)
        self.shared = (1 << shared_diagonals(n)) - 1
        self.lanes = lane_count(64)
        count = -(-self.crossing // CHUNK)
        self.chunks = tuple(
            (
                TABLES + i * (WORDS << CHUNK),
                self.crossing * i // count,
                self.crossing * (i + 1) // count,
            )
            for i in range(count)
        )
        """For each look-up: where its table is, its first diagonal, and the one after its last."""

    def count(self, m: Int64s) -> Word:
        """Returns the count and adds to `HALVES`, or raises if memory runs short."""
        squares, west, east = _listed(m, 0), _listed(m, 1), _listed(m, 2)
        free, total = _listed(m, 4).stop, word(0)
        for arm in range(west.start, east.stop, ARM):
            for side in range(word(2)):  # each set of columns gives way to its table
                table, own_squares = free, squares.start + side * (squares.length >> 1)
                free = self.quadrant(m, m[arm + 1 + side], own_squares, table)
                m[arm + 1 + side] = table
        for west_arm in range(west.start, west.stop, ARM):
            for east_arm in range(east.start, east.stop, ARM):
                if m[east_arm] <= m[west_arm]:
                    total += self.boards(m, west_arm, east_arm, free)
        return total

    def boards(self, m: Int64s, west: Word, east: Word, free: Word) -> Word:
        """The weighted count for two arms. Halves whose rows tie with the west are kept apart."""
        rank, total = m[west], word(0)
        for k in range(word(4)):  # the north, its ties, the south, and its ties
            side, is_tied = k >> 1, k & 1
            ranks = Span(is_tied * rank, rank + is_tied)
            tables = m[west + 1 + side], m[east + 1 + side]
            stop = self.halves(m, *tables, _listed(m, 3 + side), ranks, free)
            m[MADE + 2 * k], m[MADE + 2 * k + 1], free = free, stop, stop + GAP
        shorter = select(_span(m, MADE).length < _span(m, MADE + 4).length, 0, 4)
        probes, tied_probes = _span(m, MADE + shorter), _span(m, MADE + shorter + 2)
        weights = WEIGHTS[0] if m[east] < rank else WEIGHTS[1]
        for is_tied in range(word(2)):
            indexed = _span(m, MADE + (shorter ^ 4) + 2 * is_tied)
            untied = Probes(probes, select(is_tied, weights[1], weights[0]))
            tied = Probes(tied_probes, select(is_tied, weights[2], weights[1]))
            total += self.join(m, indexed, untied, tied, free)
        return total

    def quadrant(self, m: Int64s, columns: Word, squares: Word, table: Word) -> Word:
        """List the placings on `columns` for each set of rows. Returns where the lists end.

        Those on k rows come from those on k - 1, by a queen in the next column.
        """
        empty = table + (2 << self.half)
        _reserve(m, empty)
        m[table], m[table + 1], m[empty] = empty, empty + 1, 0
        out, least = self.seal(m, empty + 1), word(0)
        for column in _bits(columns):
            least = 2 * least + 1
            for rows in self.patterns(least):
                m[table + 2 * rows] = out
                for row in _bits(rows):
                    square = m[squares + column * self.half + row]
                    fewer = _span(m, table + 2 * (rows ^ 1 << row))
                    _reserve(m, out + fewer.length)
                    if square:
                        out = self.sift(m, out, fewer, square, square)
                m[table + 2 * rows + 1] = out
                out = self.seal(m, out)
        return out

    def halves(
        self, m: Int64s, west: Word, east: Word, sets: Span, ranks: Span, free: Word
    ) -> Word:
        """List the halves from two quadrants, on those `sets` of rows that have these `ranks`."""
        out = free
        for rows in range(sets.start, sets.stop, ROWS):
            if ranks.start <= m[rows] < ranks.stop:
                left = _span(m, west + 2 * m[rows + 1])
                right = _span(m, east + 2 * (m[rows + 1] ^ (1 << self.half) - 1))
                _reserve(m, out + left.length * right.length)
                short, long = (right, left) if right.length < left.length else (left, right)
                for at in range(short.start, short.stop):
                    taken = m[at] & self.shared
                    # No diagonal has the top bit, by which even an empty quadrant knows the end.
                    out = self.sift(m, out, long, taken | -(1 << 63), taken)
        _reserve(m, out)
        self.seal(m, out)
        m[HALVES] += out - free
        return out

    def join(self, m: Int64s, halves: Span, first: Probes, second: Probes, free: Word) -> Word:
        """Count the pairs that fit, of one of `halves` and one probe. It uses `halves` up.

        Halves that take some diagonal are cut off to meet only the probes that leave it free.
        """
        _reserve(m, free + halves.length + first.masks.length + second.masks.length + 2 * GAP)
        (start, stop), total, cut = halves, word(0), halves.length
        while stop - start > BLOCK and cut > 0:
            diagonal = _busiest(m, Span(start, stop), first.masks)
            cut = self.cut_off(m, Span(start, stop), diagonal, free)
            stop -= cut
            self.seal(m, stop)
            if cut > 0:
                one = self.avoiding(m, first, diagonal, self.seal(m, free + cut))
                other = self.avoiding(m, second, diagonal, one.masks.stop + GAP)
                total += self.join(m, Span(free, free + cut), one, other, other.masks.stop + GAP)
        for block in range(start, stop, BLOCK):
            self.index(m, Span(block, stop))
            for probes in (first, second):
                total += probes.weight * self.look_up(m, probes.masks)
        return total

    def avoiding(self, m: Int64s, probes: Probes, diagonal: Word, free: Word) -> Probes:
        stop = self.sift(m, free, probes.masks, diagonal, 0)
        self.seal(m, stop)
        return Probes(Span(free, stop), probes.weight)

    def cut_off(self, m: Int64s, masks: Span, diagonal: Word, free: Word) -> Word:
        """Move to `free` the halves on `diagonal`, but for a few that would cost another block."""
        kept, moved = masks.start, free
        for at in range(masks.start, masks.stop, self.lanes):
            some = vector(m, at, self.lanes)
            moved = _append(m, moved, some, some & diagonal != 0)
            kept = _append(m, kept, some, some & diagonal == 0)
        count = select(diagonal, masks.stop - kept, 0)
        over = count & BLOCK - 1
        over = select(over > (masks.length - 1 & BLOCK - 1), 0, over)
        for at in range(0, over, self.lanes):
            m[kept + at] = vector(m, free + count - over + at, self.lanes)
        return count - over

    def index(self, m: Int64s, masks: Span) -> None:
        """For each set of a chunk's diagonals, note which of the first `BLOCK` halves avoid it."""
        for at in range(0, word(BLOCK), WORDS):
            m[PLANES + at] = ~vector(m, masks.start + at, WORDS)
        for at in range(masks.length, BLOCK, self.lanes):
            m[PLANES + at] = spread(0, self.lanes)
        self.transpose(m)
        for table, first, stop in self.chunks:
            m[table] = spread(-1, WORDS)
            for bit in range(word(stop - first)):
                plane, filled = vector(m, PLANES + (first + bit) * WORDS, WORDS), WORDS << bit
                for at in range(table, table + filled, WORDS):
                    m[at + filled] = vector(m, at, WORDS) & plane

    def transpose(self, m: Int64s) -> None:
        """From a word for each half to a vector for each diagonal, by swapping squares of bits."""
        for apart in (32, 16, 8, 4, 2, 1):
            low = ALL_BITS // ((1 << apart) + 1)  # `apart` ones, as many zeros, and so on
            for group in range(0, word(self.crossing), 2 * apart):
                for row in range(group, group + apart):
                    here, there = PLANES + row * WORDS, PLANES + (row + apart) * WORDS
                    a, b = vector(m, here, WORDS), vector(m, there, WORDS)
                    changed = (a >> apart ^ b) & low
                    m[here], m[there] = a ^ changed << apart, b ^ changed

    def look_up(self, m: Int64s, probes: Span) -> Word:
        """How many pairs fit, of a probe and a half in the indexed block."""
        total = spread(0, WORDS)
        for at in range(probes.start, probes.stop):
            fits = spread(-1, WORDS)
            for table, first, stop in self.chunks:
                taken = m[at] >> first & (1 << stop - first) - 1
                fits &= vector(m, table + taken * WORDS, WORDS)
            total += ones(fits)
        return lane_sum(total)

    def patterns(self, least: Word) -> Iterator[Word]:
        """The sets of a quadrant's rows that are as large as `least`, by Gosper's rule."""
        pattern = least
        while pattern < 1 << self.half:
            yield pattern
            carried = (pattern | pattern - 1) + 1
            pattern = carried | (pattern ^ carried) >> lowest(pattern) + 2

    def sift(self, m: Int64s, out: Word, masks: Span, avoided: Word, added: Word) -> Word:
        """Write at `out` each mask that has no bit of `avoided`, with the bits of `added`."""
        for at in range(masks.start, masks.stop, self.lanes):
            some = vector(m, at, self.lanes)
            out = _append(m, out, some | added, some & avoided == 0)
        return out

    def seal(self, m: Int64s, stop: Word) -> Word:
        """End a list. Returns where the next may start."""
        m[stop] = spread(-1, self.lanes)
        return stop + GAP


def _busiest(m: Int64s, *lists: Span) -> Word:
    """The diagonal on which most pairs seem to clash, or 0."""
    positions, clashes = lane_numbers(WATCHED), spread(1, WATCHED)
    for masks in lists:
        taken = spread(0, WATCHED)
        for at in range(masks.start, masks.stop, (masks.length >> SAMPLE_BITS) + 1):
            taken += m[at] >> positions & 1
        clashes *= taken
    best = lane_max(clashes * WATCHED + positions)
    return select(best < WATCHED, 0, 1 << (best & WATCHED - 1))


def _span(m: Int64s, at: Word) -> Span:
    return Span(m[at], m[at + 1])


def _listed(m: Int64s, field: Word) -> Span:
    """Where one of the tile's lists lies, by its place among the fields of `Tile`."""
    return _span(m, BOUNDS + field)


def _bits(mask: Word) -> Iterator[Word]:
    while mask:
        yield lowest(mask)
        mask &= mask - 1


def _append(m: Int64s, out: Word, masks: Word, keep: Word) -> Word:
    m[out], count = packed(masks, keep)
    return out + count


def _reserve(m: Int64s, stop: Word) -> None:
    """Vectors are written, and blocks read, past the end of a list."""
    if stop + BLOCK + GAP > m[SIZE]:
        raise MemoryError
