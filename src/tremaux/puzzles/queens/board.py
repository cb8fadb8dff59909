"""Boards as lists of rows: checking them, turning them, and showing them as text."""

from collections.abc import Iterable, Sequence
from operator import index

from tremaux.errors import InputError

Rows = tuple[int, ...]
Given = Iterable[tuple[int, int]]
"""Queens already placed, each a column and a row."""

LARGEST = 10_000_000


def is_valid(rows: Sequence[int]) -> bool:
    """Whether `rows` is a solution. O(n)."""
    n, rows = len(rows), list(map(index, rows))
    rising = {row + column for column, row in enumerate(rows)}
    falling = {row - column for column, row in enumerate(rows)}
    return set(rows) == set(range(n)) and len(rising) == len(falling) == n


def checked(n: int, given: Given) -> tuple[int, dict[int, int]]:
    """The size, and each given column's row, as plain integers: NumPy's would overflow in a mask.

    Raises `InputError` if a given queen is off the board, or attacks another.
    """
    try:
        n, placed = index(n), dict.fromkeys((index(column), index(row)) for column, row in given)
    except (TypeError, ValueError):
        raise InputError(
            "a board is a whole number for its size, and pairs of a column and a row for any "
            "given queens, such as 8, [(0, 3), (2, 7)]"
        ) from None
    if not 0 <= n <= LARGEST:
        raise InputError(f"the size of the board must be from 0 to {LARGEST:,}, not {n}")
    lines: dict[tuple[str, int], str] = {}
    for column, row in placed:
        square = f"column {column + 1}, row {row + 1}"
        if not (0 <= column < n and 0 <= row < n):
            raise InputError(
                f"the given queen at {square} is off the {n} by {n} board (counting from 1)"
            )
        for line in (("|", column), ("-", row), ("/", row + column), ("\\", row - column)):
            if lines.setdefault(line, square) != square:
                raise InputError(
                    f"the given queens at {lines[line]} and {square} attack each other "
                    "(counting from 1)"
                )
    return n, dict(placed.keys())


def least_image(rows: Rows) -> Rows:
    """The first in order of the eight rotations and reflections of a board."""
    last = len(rows) - 1
    transposed = [0] * len(rows)
    for column, row in enumerate(rows):
        transposed[row] = column
    least = rows
    for board in (rows, tuple(transposed)):
        flipped = tuple([last - row for row in board])
        least = min(least, board, board[::-1], flipped, flipped[::-1])
    return least


def diagram(rows: Sequence[int], n: int | None = None) -> str:
    """The board as text. With `n`, the columns past those in `rows` are empty."""
    n = len(rows) if n is None else n
    return "\n".join(
        " ".join("Q" if column < len(rows) and rows[column] == row else "." for column in range(n))
        for row in range(n)
    )
