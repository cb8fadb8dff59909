"""Fill a large board around given queens.

Each empty column first gets a row of its own, so that only diagonals can clash. Swapping the rows
of two columns keeps that true, and nearly always removes the last clashes. Swaps cannot prove that
there is no solution, so if they fail, a full search decides.
"""

import random
from collections.abc import Iterator

from tremaux import questions
from tremaux.errors import InputError
from tremaux.problem import Path, Problem
from tremaux.puzzles.queens.board import Rows
from tremaux.puzzles.queens.problems import LARGEST_SEARCHED
from tremaux.support.deadline import Deadline

TRIES = 100
MOST_SWAPS, SWAPS_PER_PAIR = 5_000_000, 200


def complete(n: int, placed: dict[int, int], options: questions.Options) -> Rows | None:
    """A solution with the queens of `placed`, or None."""
    deadline = Deadline(options.get("timeout"))
    free = [column for column in range(n) if column not in placed]
    board = _Board(n, placed)
    if _mend(board, _fill(board, free, deadline), free, deadline):
        return tuple(board.rows)
    if len(free) > LARGEST_SEARCHED:
        raise InputError(
            "local search could not complete the given queens, and more than "
            f"{LARGEST_SEARCHED:,} empty columns cannot be searched in full"
        )
    board = _Board(n, placed)
    completions = _Completions(board, free)
    with deadline:
        found = questions.first(completions, **deadline.within(options))
    if found is None:
        return None
    for column, row in zip(completions.columns, found.path, strict=True):
        board.put(column, row)
    return tuple(board.rows)


class _Board:
    """Each column's row, and how many queens stand on each diagonal."""

    def __init__(self, n: int, placed: dict[int, int]) -> None:
        self.rows, self.rising, self.falling = [0] * n, [0] * (2 * n), [0] * (2 * n)
        self.given_rows = set(placed.values())
        for column, row in placed.items():
            self.put(column, row)

    def spare_rows(self) -> list[int]:
        return [row for row in range(len(self.rows)) if row not in self.given_rows]

    def attackers(self, column: int, row: int) -> int:
        return self.rising[row + column] + self.falling[row - column]

    def is_safe(self, column: int) -> bool:
        return self.attackers(column, self.rows[column]) == 2  # itself, on both diagonals

    def put(self, column: int, row: int, change: int = 1) -> None:
        self.rows[column] = row
        self.rising[row + column] += change
        self.falling[row - column] += change

    def swap(self, a: int, b: int) -> int:
        """Swap the rows of two columns. Returns by how much the number of attacks grew."""
        growth, wanted = 0, ((a, self.rows[b]), (b, self.rows[a]))
        for column in (a, b):
            self.put(column, self.rows[column], -1)
            growth -= self.attackers(column, self.rows[column])
        for column, row in wanted:
            growth += self.attackers(column, row)
            self.put(column, row)
        return growth


def _fill(board: _Board, free: list[int], deadline: Deadline) -> list[int]:
    """Give each free column a spare row, safe if one is soon found. Returns the unsafe columns.

    It takes about three tries a column, and leaves only a few unsafe, however large the board.
    """
    spare, toss, unsafe = board.spare_rows(), random.Random(0).random, []
    for column in free:
        deadline.check()
        for _ in range(TRIES):
            at = int(toss() * len(spare))
            if not board.attackers(column, spare[at]):
                break
        else:
            unsafe.append(column)
        spare[at], spare[-1] = spare[-1], spare[at]
        board.put(column, spare.pop())
    return unsafe


def _mend(board: _Board, suspects: list[int], free: list[int], deadline: Deadline) -> bool:
    """Swap rows until no queen is attacked. Returns whether that was reached.

    Of any two queens that attack each other, at least one is in `suspects`. So the board is solved
    once every suspect is safe.
    """
    chance = random.Random(0)
    for _ in range(min(MOST_SWAPS, SWAPS_PER_PAIR * len(free) ** 2) + 1):
        while suspects and board.is_safe(suspects[-1]):
            suspects.pop()
        if not suspects:
            return True
        deadline.check()
        a, b = suspects[-1], chance.choice(free)
        # Take back a swap that adds attacks. Once in a while let it add one, or the search could
        # stay for ever on a board that no single swap improves.
        if a != b and board.swap(a, b) > (chance.random() < 0.001):
            board.swap(a, b)
        else:
            suspects.append(b)
    return False


class _Completions(Problem):
    """A path is a row for each of `columns`: the empty ones, those with the fewest rows first."""

    def __init__(self, board: _Board, free: list[int]) -> None:
        spare = board.spare_rows()
        safe = {column: [r for r in spare if not board.attackers(column, r)] for column in free}
        self.columns = sorted(free, key=lambda column: len(safe[column]))
        self.rows = [safe[column] for column in self.columns]

    def candidates(self, path: Path) -> Iterator[int]:
        column = self.columns[len(path)]
        for row in self.rows[len(path)]:
            if not any(
                row == other or abs(row - other) == abs(column - self.columns[i])
                for i, other in enumerate(path)
            ):
                yield row

    def is_solution(self, path: Path) -> bool:
        return len(path) == len(self.columns)
