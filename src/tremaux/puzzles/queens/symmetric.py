"""Problems that count with the help of the board's eight rotations and reflections.

These turn a solution into its *images*, which are solutions too. A search that finds only one image
of each, and counts it eight times, does an eighth of the work.
"""

from collections.abc import Iterable, Iterator

from tremaux.problem import Problem, bits
from tremaux.puzzles.queens.problems import Masks, Queens, allowed_rows

Lines = tuple[int, int, int, int]
"""The columns, rows, and two kinds of diagonal that hold a queen."""

Plan = list[int]
"""The rows that each column may use, as masks, and then the weight of a solution."""

GROUP = 8
"""A plan is picked in two steps, a group and then a member, to keep each mask of choices short."""

# Turn the anchor's square by a quarter, a half and three quarters. A queen on such a square could
# be the anchor as well, so the search meets that solution more than once, and must give it less
# weight each time. A line says which of the three hold a queen (None: either way), and the weight.
_TIES = (
    ((False, False, None), 8),
    ((False, True, None), 4),
    ((True, True, False), 4),
    ((True, True, True), 2),
)


class EightfoldQueens(Queens):
    """About one of every eight images of a solution, for n >= 4. Only its count has a meaning.

    The queens on the middle rows and columns show which way a board is turned. A *plan* fixes
    them, by saying which rows each column may use. So the other images are ruled out at the top of
    the tree, where that saves most. The first two choices pick a plan, and the rest place queens.

    All the plans lie end to end in `entries`. The state's place in that list is kept in the first
    mask, above its n bits for the rows, so that `Queens.step` still does the work.
    """

    def __init__(self, n: int) -> None:
        super().__init__(n)
        plans = [plan for plan in _plans(n) if all(plan)]
        groups = [plans[i : i + GROUP] for i in range(0, len(plans), GROUP)]
        choices = [(1 << size) - 1 for size in (len(groups), *map(len, groups))]
        self.entries = choices + [entry for plan in plans for entry in plan]
        self.first_plan, self.next_entry = len(choices), 1 << n

    def candidates(self, state: Masks) -> Iterable[int]:
        rows, rising, falling = state
        return bits(self.entries[rows >> self.n] & ~(rows | rising | falling))

    def step(self, state: Masks, choice: int) -> Masks:
        rows, rising, falling = state
        entry = rows >> self.n
        if entry < self.first_plan:
            plan = (entry - 1) * GROUP + choice
            entry = self.first_plan + plan * (self.n + 1) if entry else choice + 1
            return entry << self.n, 0, 0
        return super().step((rows + self.next_entry, rising, falling), choice)

    def is_solution(self, state: Masks) -> bool:
        return state[0] & self.full == self.full

    def weight(self, state: Masks) -> int:
        return self.entries[state[0] >> self.n]


def _plans(n: int) -> Iterator[Plan]:
    middle = n // 2
    if n % 2 == 0:
        yield from _plans_by_anchor(n, middle - 1, [])
        return
    yield from _plans_by_anchor(n, middle - 1, [(middle, middle)])
    # With no queen in the centre, turn the board so that the middle row's queen is left of the
    # centre, and the middle column's is above the centre and nearer to it.
    for column in range(middle):
        allowed = allowed_rows(n, [(column, middle)])
        allowed[middle] &= (1 << middle) - (2 << column)
        yield [*allowed, 8]


def _plans_by_anchor(n: int, line: int, given: list[tuple[int, int]]) -> Iterator[Plan]:
    """A plan for each place of the *anchor*, and each kind of tie.

    Take the two rows and two columns that are `line` squares in from an edge. Of their queens, the
    anchor is the farthest from the centre. The board is turned to put it in the left half of
    row `line`.
    """
    last, lines = n - 1, (line, n - 1 - line)
    for far in range(line):
        outside = [(i, j) for i in (*range(far), *range(n - far, n)) for j in lines]
        turns = (last - line, far), (last - far, last - line), (line, last - far)
        for ties, weight in _TIES:
            held = [turn for turn, tie in zip(turns, ties, strict=True) if tie]
            empty = [turn for turn, tie in zip(turns, ties, strict=True) if tie is False]
            allowed = allowed_rows(n, [*given, (far, line), *held])
            for column, row in (*empty, *outside, *((j, i) for i, j in outside)):
                allowed[column] &= ~(1 << row)
            yield [*allowed, weight]


class TurnedQueens(Problem):
    """The solutions that look the same after a half turn (`images` 2) or a quarter turn (4)."""

    def __init__(self, n: int, images: int) -> None:
        self.n, self.images, self.full = n, images, (1 << n) - 1

    def start(self) -> Lines:
        middle = self.n // 2
        return self._with_queen((0, 0, 0, 0), middle, middle) if self.n % 2 else (0, 0, 0, 0)

    def candidates(self, state: Lines) -> Iterable[int]:
        columns, rows, rising, falling = state
        column = _first_free(columns)
        return bits(self.full & ~(rows | rising >> column | falling >> self.n - column))

    def step(self, state: Lines, row: int) -> Lines:
        column, last = _first_free(state[0]), self.n - 1
        state = self._with_queen(self._with_queen(state, column, row), last - column, last - row)
        if self.images == 2:
            return state
        return self._with_queen(self._with_queen(state, row, last - column), last - row, column)

    def reject(self, state: Lines) -> bool:
        """Each step adds a queen and its images. If any attack, they take too few lines."""
        columns, rows, rising, falling = state
        queens = columns.bit_count()
        is_whole = queens % self.images == self.n % 2
        return not (
            is_whole and queens == rows.bit_count() == rising.bit_count() == falling.bit_count()
        )

    def is_solution(self, state: Lines) -> bool:
        return state[0] == self.full

    def _with_queen(self, state: Lines, column: int, row: int) -> Lines:
        columns, rows, rising, falling = state
        rising |= 1 << row + column
        return (
            columns | 1 << column,
            rows | 1 << row,
            rising,
            falling | 1 << row + self.n - column,
        )


def _first_free(mask: int) -> int:
    return (~mask & mask + 1).bit_length() - 1
