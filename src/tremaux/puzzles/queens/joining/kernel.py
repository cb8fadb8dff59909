"""Count the solutions in a tile, on SIMD lanes.

A placing of some queens is the mask of the diagonals that they take, and two placings fit
together if their masks are disjoint. Queens are joined into quadrants, and quadrants into halves,
by trying every pair. Halves are too many for that: one side is indexed a block at a time, and a
few look-ups then test a half of the other side against the whole block.

All lists are spans of one memory, which is handed out from `free` upwards. A vector of ones
follows each list. It fits nothing, so no loop needs a remainder.
"""

from collections.abc import Iterator
from itertools import accumulate, chain, pairwise
from typing import NamedTuple

from tremaux.kernels.tracing import Program, Variable, Word, routine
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
SAMPLE, WATCHED = 32, 16
"""A cut is chosen by looking at so many halves, and so many of the longest diagonals."""

# Where things are in memory, in words. The tile's lists follow their bounds.
PLANES = 0
TABLES = PLANES + BLOCK + GAP
SIZE = TABLES + 8 * (WORDS << CHUNK)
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


class Kernel(Program):
    """`main` returns the count and adds to `HALVES`, or fails if memory runs short."""

    def __init__(self, n: int) -> None:
        super().__init__()
        self.half, self.crossing = n // 2, crossing_diagonals(n)
        self.shared = (1 << shared_diagonals(n)) - 1

    def main(self) -> Word:
        bounds = [self[BOUNDS + i] for i in range(len(Tile._fields) + 1)]
        squares, west, east, north, south = (Span(*pair) for pair in pairwise(bounds))
        sides = squares.start, squares.start + (squares.length >> 1)
        free, total = self.variable(south.stop), self.variable(0)
        for arm in self.range(west.start, east.stop, ARM):
            for field, side in enumerate(sides, 1):  # each set of columns gives way to its table
                table = self.word(free)
                free.set(self.quadrant(self[arm + field], side, table))
                self[arm + field] = table
        for west_arm in self.range(*west, ARM):
            for east_arm in self.range(*east, ARM):
                with self.when(self[east_arm] <= self[west_arm]):
                    total += self.boards(west_arm, east_arm, (north, south), free)
        return total

    def boards(self, west: Word, east: Word, sides: tuple[Span, Span], free: Word) -> Word:
        """The weighted count for two arms. Halves whose rows tie with the west are kept apart."""
        rank, lists = self[west], []
        for field, rows in enumerate(sides, 1):
            for ranks in ((0, rank - 1), (rank, rank)):
                stop = self.halves(self[west + field], self[east + field], *rows, *ranks, free)
                lists.append(Span(free, stop))
                free = stop + GAP
        is_south_longer = lists[0].length < lists[2].length
        probes, indexed = self.swap(is_south_longer, lists[2], lists[0])
        tied_probes, tied_indexed = self.swap(is_south_longer, lists[3], lists[1])
        none, one, two = (self.select(self[east] < rank, *w) for w in zip(*WEIGHTS, strict=True))
        untied = self.join(*indexed, *probes, none, *tied_probes, one, free)
        return untied + self.join(*tied_indexed, *probes, one, *tied_probes, two, free)

    @routine
    def quadrant(self, columns: Word, squares: Word, table: Word) -> Word:
        """List the placings on `columns` for each set of rows. Returns where the lists end.

        Those on k rows come from those on k - 1, by a queen in the next column.
        """
        empty = table + (2 << self.half)
        self.reserve(empty)
        self[table], self[table + 1], self[empty] = empty, empty + 1, 0
        out, least = self.variable(self.seal(empty + 1)), self.variable(0)
        for column in self.bits(columns):
            least.set(2 * least + 1)
            for rows in self.patterns(least):
                self[table + 2 * rows] = out
                for row in self.bits(rows):
                    square = self[squares + column * self.half + row]
                    fewer = self.placings(table, rows ^ self.word(1) << row)
                    self.reserve(out + fewer.length)
                    with self.when(square.differs(0)):
                        self.sift(out, fewer, square, square)
                self[table + 2 * rows + 1] = out
                out.set(self.seal(out))
        return out

    @routine
    def halves(
        self, west: Word, east: Word, start: Word, stop: Word, least: Word, most: Word, free: Word
    ) -> Word:
        """List the halves from two quadrants, on the `Rows` ranked from `least` to `most`."""
        out = self.variable(free)
        for rows in self.range(start, stop, ROWS):
            with self.when((least <= self[rows]) & (self[rows] <= most)):
                left = self.placings(west, self[rows + 1])
                right = self.placings(east, self[rows + 1] ^ (1 << self.half) - 1)
                self.reserve(out + left.length * right.length)
                short, long = self.swap(right.length < left.length, left, right)
                for at in self.range(*short):
                    taken = self[at] & self.shared
                    # No diagonal has the top bit, by which even an empty quadrant knows the end.
                    self.sift(out, long, taken | -(1 << 63), taken)
        self.reserve(out)
        self.seal(out)
        self[HALVES] += out - free
        return out

    @routine
    def join(self, start: Word, end: Word, *arguments: Word) -> Word:
        """Count the pairs that fit, from a list that is used up and two weighted lists of probes.

        Halves that take some diagonal are cut off to meet only the probes that leave it free.
        """
        probes = Span(*arguments[0:2]), Span(*arguments[3:5])
        weights, free = (arguments[2], arguments[5]), arguments[6]
        self.reserve(free + (end - start) + probes[0].length + probes[1].length + 2 * GAP)
        stop, total, cut = self.variable(end), self.variable(0), self.variable(end - start)
        with self.while_(lambda: (stop - start > BLOCK) & (cut > 0)):
            diagonal = self.busiest(Span(start, stop), probes[0])
            cut.set(self.cut_off(Span(start, self.word(stop)), diagonal, free))
            stop.set(stop - cut)
            self.seal(stop)
            with self.when(cut > 0):
                out, fewer = self.variable(self.seal(free + cut)), []
                for masks, weight in zip(probes, weights, strict=True):
                    first = self.word(out)
                    self.sift(out, masks, diagonal, 0)
                    fewer += [first, self.word(out), weight]
                    out.set(self.seal(out))
                total += self.join(free, free + cut, *fewer, out)
        for block in self.range(start, stop, BLOCK):
            self.index(Span(block, stop))
            for masks, weight in zip(probes, weights, strict=True):
                total += weight * self.look_up(masks)
        return total

    def busiest(self, *lists: Span) -> Word:
        """The diagonal on which most pairs seem to clash, or 0."""
        positions = self.constants(range(WATCHED))
        clashes = self.spread(1, WATCHED)
        for masks in lists:
            taken = self.variable(self.spread(0, WATCHED))
            for at in self.range(*masks, (masks.length >> SAMPLE.bit_length() - 1) + 1):
                taken += self[at] >> positions & 1
            clashes *= taken
        best = (clashes * WATCHED + positions).max()
        return self.select(best < WATCHED, 0, self.word(1) << (best & WATCHED - 1))

    def cut_off(self, masks: Span, diagonal: Word, free: Word) -> Word:
        """Move to `free` the halves on `diagonal`, but for a few that would cost another block."""
        kept, moved = self.variable(masks.start), self.variable(free)
        for at in self.range(*masks, self.lanes):
            vector = self.vector(at, self.lanes)
            self.append(moved, vector, (vector & diagonal).differs(0))
            self.append(kept, vector, (vector & diagonal).equals(0))
        count = self.select(diagonal.equals(0), 0, masks.stop - kept)
        over = count & BLOCK - 1
        over = self.select(over > (masks.length - 1 & BLOCK - 1), 0, over)
        for at in self.range(0, over, self.lanes):
            self[kept + at] = self.vector(free + count - over + at, self.lanes)
        return count - over

    def index(self, masks: Span) -> None:
        """For each set of a chunk's diagonals, note which of the first `BLOCK` halves avoid it."""
        for at in self.range(0, BLOCK, WORDS):
            self[PLANES + at] = self.vector(masks.start + at, WORDS) ^ -1
        for at in self.range(masks.length, BLOCK, self.lanes):
            self[PLANES + at] = self.spread(0, self.lanes)
        self.transpose()
        for table, chunk in self.tables():
            self[table] = self.spread(-1, WORDS)
            for bit in self.range(0, len(chunk)):
                plane = self.vector(PLANES + (chunk.start + bit) * WORDS, WORDS)
                filled = self.word(WORDS) << bit
                for at in self.range(table, table + filled, WORDS):
                    self[at + filled] = self.vector(at, WORDS) & plane

    def transpose(self) -> None:
        """From a word for each half to a vector for each diagonal, by swapping squares of bits."""
        for apart in (32, 16, 8, 4, 2, 1):
            low = sum(1 << bit for bit in range(64) if not bit & apart)
            for group in self.range(0, self.crossing, 2 * apart):
                for row in self.range(group, group + apart):
                    here, there = PLANES + row * WORDS, PLANES + (row + apart) * WORDS
                    a, b = self.vector(here, WORDS), self.vector(there, WORDS)
                    changed = (a >> apart ^ b) & low
                    self[here], self[there] = a ^ changed << apart, b ^ changed

    def look_up(self, probes: Span) -> Word:
        """How many pairs fit, of a probe and a half in the indexed block."""
        total = self.variable(self.spread(0, WORDS))
        for at in self.range(*probes):
            fits = self.spread(-1, WORDS)
            for table, chunk in self.tables():
                taken = self[at] >> chunk.start & (1 << len(chunk)) - 1
                fits &= self.vector(table + taken * WORDS, WORDS)
            total += fits.bit_count()
        return total.sum()

    def tables(self) -> Iterator[tuple[int, range]]:
        """Where each table is, and the diagonals in its chunk."""
        count = -(-self.crossing // CHUNK)
        for i in range(count):
            chunk = range(self.crossing * i // count, self.crossing * (i + 1) // count)
            yield TABLES + i * (WORDS << CHUNK), chunk

    def patterns(self, least: Word) -> Iterator[Word]:
        """The sets of a quadrant's rows that are as large as `least`, by Gosper's rule."""
        pattern = self.variable(least)
        with self.while_(lambda: pattern < 1 << self.half):
            yield self.word(pattern)
            carried = (pattern | pattern - 1) + 1
            pattern.set(carried | (pattern ^ carried) >> pattern.lowest_bit() + 2)

    def placings(self, table: Word, rows: Word) -> Span:
        return Span(self[table + 2 * rows], self[table + 2 * rows + 1])

    def sift(self, out: Variable, masks: Span, avoided: Word, added: Word | int) -> None:
        for at in self.range(*masks, self.lanes):
            vector = self.vector(at, self.lanes)
            self.append(out, vector | added, (vector & avoided).equals(0))

    def append(self, out: Variable, vector: Word, keep: Word) -> None:
        self[out], count = self.pack(vector, keep)
        out += count

    def seal(self, stop: Word) -> Word:
        """End a list. Returns where the next may start."""
        self[stop] = self.spread(-1, self.lanes)
        return stop + GAP

    def reserve(self, stop: Word) -> None:
        """Vectors are written, and blocks read, past the end of a list."""
        self.fail_if(stop + BLOCK + GAP > self[SIZE])

    def swap(self, condition: Word, first: Span, second: Span) -> tuple[Span, Span]:
        def either(then: Span, otherwise: Span) -> Span:
            return Span(
                *(self.select(condition, *ends) for ends in zip(then, otherwise, strict=True))
            )

        return either(second, first), either(first, second)
