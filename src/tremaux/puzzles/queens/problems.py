"""N queens as problems: one queen to a column, from left to right."""

from collections.abc import Iterable

from tremaux.errors import InputError
from tremaux.problem import Problem, Solution, bits
from tremaux.puzzles.queens.board import Given, Rows, checked, diagram, least_image

Masks = tuple[int, int, int]
"""The rows that the next column may not use: taken, or attacked along either diagonal."""

LARGEST_SEARCHED = 1000


class Queens(Problem):
    """The plain search. A state is three masks, each with a bit for each row.

    A diagonal attack moves by one row for each column, so `step` shifts those two masks by one.
    """

    def __init__(self, n: int) -> None:
        self.n, self.full = n, (1 << n) - 1

    def start(self) -> Masks:
        return 0, 0, 0

    def candidates(self, state: Masks) -> Iterable[int]:
        return bits(self.free(state))

    def free(self, state: Masks) -> int:
        rows, rising, falling = state
        return self.full & ~(rows | rising | falling)

    def step(self, state: Masks, row: int) -> Masks:
        rows, rising, falling = state
        queen = 1 << row
        return rows | queen, (rising | queen) << 1 & self.full, (falling | queen) >> 1

    def is_solution(self, state: Masks) -> bool:
        return state[0] == self.full

    def draw_solution(self, solution: Solution) -> str:
        from tremaux.puzzles.queens.picture import picture

        return picture(solution.path)


class MirroredQueens(Queens):
    """Half of the search. Flipping a solution upside down gives another, so each counts twice.

    Of the two, it finds the one in which the first queen that is not on the middle row is above it.
    """

    def __init__(self, n: int) -> None:
        super().__init__(n)
        self.middle = n % 2 << n // 2
        self.upper = (1 << (n + 1) // 2) - 1

    def free(self, state: Masks) -> int:
        is_symmetric = state[0] & ~self.middle == 0
        return super().free(state) & (self.upper if is_symmetric else self.full)

    def weight(self, state: Masks) -> int:
        return 2 if self.n > 1 else 1


class GivenQueens(Queens):
    """Each column is allowed only the rows that no given queen attacks."""

    def __init__(self, n: int, given: dict[int, int]) -> None:
        super().__init__(n)
        self.allowed = allowed_rows(n, given.items())

    def free(self, state: Masks) -> int:
        return super().free(state) & self.allowed[state[0].bit_count()]


def allowed_rows(n: int, given: Given) -> list[int]:
    """The rows that each column may use, as masks. If two given queens attack, some mask is 0."""
    allowed = [(1 << n) - 1] * n
    for at, row in given:
        for column in range(n):
            queen, apart = 1 << row, abs(column - at)
            allowed[column] &= ~(queen | queen << apart | queen >> apart) if apart else queen
    return allowed


class Boards(Problem):
    """`queens`, with the rows so far in the state too, so that a board can be drawn.

    With `unique`, a solution is rejected unless it is the least of its eight images.
    """

    def __init__(self, queens: Queens, unique: bool = False) -> None:
        self.queens, self.unique = queens, unique

    def start(self) -> tuple[Masks, Rows]:
        return self.queens.start(), ()

    def candidates(self, state: tuple[Masks, Rows]) -> Iterable[int]:
        return self.queens.candidates(state[0])

    def step(self, state: tuple[Masks, Rows], row: int) -> tuple[Masks, Rows]:
        return self.queens.step(state[0], row), (*state[1], row)

    def reject(self, state: tuple[Masks, Rows]) -> bool:
        masks, rows = state
        return self.unique and self.queens.is_solution(masks) and rows != least_image(rows)

    def is_solution(self, state: tuple[Masks, Rows]) -> bool:
        return self.queens.is_solution(state[0])

    def draw(self, state: tuple[Masks, Rows]) -> str:
        return diagram(state[1], self.queens.n)

    def draw_solution(self, solution: Solution) -> str:
        return self.queens.draw_solution(solution)


def problem(n: int, given: Given = (), unique: bool = False, drawn: bool = False) -> Problem:
    """The problem whose paths are the solutions: all, or the least image of each if `unique`."""
    n, placed = checked(n, given)
    if unique and placed:
        raise InputError("given queens fix the way that the board is turned, so none is unique")
    if n > LARGEST_SEARCHED:
        raise InputError(
            f"a board of more than {LARGEST_SEARCHED:,} can be solved, but not searched"
        )
    if unique:
        return Boards(MirroredQueens(n), unique=True)
    queens = GivenQueens(n, placed) if placed else Queens(n)
    return Boards(queens) if drawn else queens
