"""Count the pairs of masks, one from each of two lists, that have no bit in common.

Trying every pair would be nearly all of the work, so there are two savings.

*Cutting.* Pick a diagonal that many masks take. Those of the longer list that take it need meet
only those of the shorter list that do not. That leaves two smaller counts, which together have
about a fifth fewer pairs. Each is cut again, so the saving grows with the lists.

*Indexing.* Once the lists are short, take a *block* of 512 masks from one of them. For each set of
a few diagonals, a table has 512 bits that say which masks of the block avoid that set. A mask of
the other list, a *probe*, looks up its own diagonals a *chunk* at a time. The bits that survive
every look-up are the masks that it fits.
"""

from tremaux.kernels import (
    Int64s,
    Word,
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
from tremaux.puzzles.queens.joining.lists import GAP, TOP, Lists, Span, reserve

WORDS = 8
BLOCK = 64 * WORDS
"""Masks to a block: a bit for each in a vector of `WORDS`."""
MOST_CHUNKS, WIDEST_CHUNK = 8, 7
"""With more, the tables would be far larger than the first-level cache."""

# These were found by timing. No value can change the answer.
FEW_PAIRS = 1_000_000  # too few to be worth a cut
FEW_MASKS = 16  # too few to be worth an index
FEW_CHUNKS = 6  # too few to be worth seeking those that can be skipped
INDEX_COST = 200  # indexing a block takes as long as so many probes
SAMPLE_BITS = 6  # a cut is chosen by looking at about 2**6 masks of each list

ALL_BITS = 2**64 - 1
LOW_BIT_OF_EACH_BYTE = ALL_BITS // 255

# Where things are in memory, in words.
CHUNK_STARTS = GAP  # the first diagonal of each chunk
PLANES = CHUNK_STARTS + MOST_CHUNKS
TABLES = PLANES + BLOCK + GAP
TABLE = WORDS << WIDEST_CHUNK
INDEX_END = TABLES + MOST_CHUNKS * TABLE


class Pairs(Lists):
    """For masks that can clash only in their lowest `diagonals` bits."""

    def __init__(self, diagonals: int) -> None:
        super().__init__()
        self.diagonals = diagonals
        self.chunk = max(WIDEST_CHUNK - 1, -(-diagonals // MOST_CHUNKS))
        most = -(-diagonals // self.chunk)
        fewest = most if most <= FEW_CHUNKS else most - 3
        self.chunk_lists = tuple(tuple(range(k)) for k in range(fewest, most + 1))
        """A loop over a tuple is unrolled, so each number of chunks gets code of its own."""

    def fitting(self, m: Int64s, one: Span, other: Span, free: Word) -> Word:
        """How many pairs fit. The lists are left as they are."""
        long, short = (other, one) if one.length < other.length else (one, other)
        if short.length < FEW_MASKS:
            return self.one_by_one(m, long, short)
        diagonal = word(0)
        if long.length * short.length > FEW_PAIRS:
            diagonal = self.busiest(m, long, short)
        if not diagonal:
            return self.by_index(m, long, short)
        reserve(m, free + 2 * (long.length + GAP) + short.length)
        leaving, taking = self.cut(m, long, diagonal, free)
        start = taking.stop + GAP
        avoiding = Span(start, self.sift(m, start, short, diagonal, 0))
        total = self.fitting(m, taking, avoiding, self.seal(m, avoiding.stop))
        return total + self.fitting(m, leaving, short, leaving.stop + GAP)

    def busiest(self, m: Int64s, long: Span, short: Span) -> Word:
        """The diagonal that seems best to cut `long` by, or 0 if no pair was seen to clash.

        The share of `short` that takes it counts twice, since those are the masks that drop out.
        """
        in_long, in_short, best = _sampled(m, long), _sampled(m, short), word(0)
        for byte in range(-(-self.diagonals // 8)):
            x, y = in_long >> 8 * byte & 255, in_short >> 8 * byte & 255
            score = lane_max(x * y * y << 6 | lane_numbers(8) + 8 * byte)  # with its position
            best = select(score > best, score, best)
        return select(best >> 6, 1 << (best & 63), 0)

    def cut(self, m: Int64s, masks: Span, diagonal: Word, free: Word) -> tuple[Span, Span]:
        """Two new lists: the masks that leave `diagonal` free, and those that take it."""
        middle = free + masks.length + GAP
        left, taken = free, middle
        for at in range(masks.start, masks.stop, self.lanes):
            some = vector(m, at, self.lanes)
            m[left], count = packed(some, some & diagonal == 0)
            left += count
            m[taken], count = packed(some, some & (diagonal | TOP) == diagonal)
            taken += count
        self.seal(m, left)
        self.seal(m, taken)
        return Span(free, left), Span(middle, taken)

    def one_by_one(self, m: Int64s, long: Span, short: Span) -> Word:
        total = spread(0, self.lanes)
        for here in range(short.start, short.stop):
            taken = m[here] | TOP
            for at in range(long.start, long.stop, self.lanes):
                clashes = vector(m, at, self.lanes) & taken
                total += (clashes - 1 & ~clashes) >> 63  # only 0 borrows from the top bit
        return lane_sum(total)

    def by_index(self, m: Int64s, long: Span, short: Span) -> Word:
        is_long = _cost(long, short) < _cost(short, long)
        indexed, probes = (long, short) if is_long else (short, long)
        count, total = self.choose_chunks(m, long, short), word(0)
        for block in range(indexed.start, indexed.stop, BLOCK):
            self.index(m, Span(block, indexed.stop), count)
            for chunks in self.chunk_lists:
                if count == len(chunks):
                    total += self.look_up(m, probes, chunks)
        return total

    def choose_chunks(self, m: Int64s, long: Span, short: Span) -> Word:
        """Cover the diagonals that both lists still take. Returns how many chunks that needs."""
        left, count = word((1 << self.diagonals) - 1), word(0)
        if len(self.chunk_lists) > 1:
            left &= self.union(m, long) & self.union(m, short)
        while left or count < len(self.chunk_lists[0]):
            first = lowest(left | 1 << self.diagonals - self.chunk)
            m[CHUNK_STARTS + count] = first
            left &= -1 << first + self.chunk
            count += 1
        return count

    def union(self, m: Int64s, masks: Span) -> Word:
        on_lanes, found = spread(0, self.lanes), word(0)
        for at in range(masks.start, masks.stop, self.lanes):
            some = vector(m, at, self.lanes)
            on_lanes |= some & (some >> 63) - 1  # but not the seal
        m[PLANES] = on_lanes
        for lane in range(self.lanes):
            found |= m[PLANES + lane]
        return found

    def index(self, m: Int64s, masks: Span, chunks: Word) -> None:
        """Fill the tables for the first `BLOCK` of `masks`.

        A *plane* has a bit for each mask. Plane 0 says which masks are there at all, and plane
        d + 1 which avoid diagonal d. Each diagonal doubles the part of its table that is filled.
        """
        for at in range(0, word(BLOCK), WORDS):
            m[PLANES + at] = ~vector(m, masks.start + at, WORDS) << 1 | 1
        for at in range(masks.length, BLOCK, self.lanes):
            m[PLANES + at] = spread(0, self.lanes)
        self.transpose(m)
        for chunk in range(chunks):
            table, planes = TABLES + chunk * TABLE, PLANES + (m[CHUNK_STARTS + chunk] + 1) * WORDS
            first, second = vector(m, planes, WORDS), vector(m, planes + WORDS, WORDS)
            m[table], m[table + WORDS] = vector(m, PLANES, WORDS), first
            m[table + 2 * WORDS], m[table + 3 * WORDS] = second, first & second
            for bit in range(2, word(self.chunk)):
                plane, filled = vector(m, planes + bit * WORDS, WORDS), WORDS << bit
                for at in range(table, table + filled, 4 * WORDS):
                    for step in (0, WORDS, 2 * WORDS, 3 * WORDS):  # unrolled
                        m[at + step + filled] = vector(m, at + step, WORDS) & plane

    def transpose(self, m: Int64s) -> None:
        """From a word for each mask to a plane for each bit.

        Each lane holds a square of 64 by 64 bits. Swap its top right quarter with its bottom left
        one, then do the same within each quarter, and so on down to single bits.
        """
        lanes = self.lanes
        for apart in (16, 4, 1):  # two sizes at a time, to halve the loads and stores
            step = apart * WORDS
            for group in range(PLANES, word(PLANES + (self.diagonals + 1) * WORDS), 4 * step):
                for at in range(group, group + step, lanes):
                    a, b = vector(m, at, lanes), vector(m, at + step, lanes)
                    c, d = vector(m, at + 2 * step, lanes), vector(m, at + 3 * step, lanes)
                    (a, c), (b, d) = _swapped(a, c, 2 * apart), _swapped(b, d, 2 * apart)
                    m[at], m[at + step] = _swapped(a, b, apart)
                    m[at + 2 * step], m[at + 3 * step] = _swapped(c, d, apart)

    def look_up(self, m: Int64s, probes: Span, chunks: tuple[int, ...]) -> Word:
        """How many pairs fit, of a probe and a mask in the indexed block."""
        total = spread(0, WORDS)
        for at in range(probes.start, probes.stop):
            fits, probe = spread(-1, WORDS), m[at] * WORDS
            for chunk in chunks:
                entry = probe >> m[CHUNK_STARTS + chunk] & ((1 << self.chunk) - 1) * WORDS
                fits &= vector(m, TABLES + chunk * TABLE + entry, WORDS)
            total += ones(fits)
        return lane_sum(total)


def _swapped(upper: Word, lower: Word, size: int) -> tuple[Word, Word]:
    """Two rows, after each odd run of `size` bits in one has changed places with an even run."""
    even_runs = ALL_BITS // ((1 << size) + 1)  # `size` ones, as many zeros, and so on
    changed = (upper >> size ^ lower) & even_runs
    return upper ^ changed << size, lower ^ changed


def _cost(indexed: Span, probes: Span) -> Word:
    """A block costs the same however few masks it has."""
    return (indexed.length + BLOCK - 1 & -BLOCK) * (probes.length + INDEX_COST)


def _sampled(m: Int64s, masks: Span) -> Word:
    """How many of a sample take each diagonal d, in byte d // 8 of lane d % 8."""
    counts = spread(0, 8)
    for at in range(masks.start, masks.stop, (masks.length >> SAMPLE_BITS) + 1):
        counts += m[at] >> lane_numbers(8) & LOW_BIT_OF_EACH_BYTE
    return counts
