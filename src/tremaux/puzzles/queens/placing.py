"""Find one solution, on a board of any size."""

from typing import Unpack

from tremaux import questions
from tremaux.puzzles.queens.board import Given, Rows, checked, least_image
from tremaux.puzzles.queens.completing import complete
from tremaux.puzzles.queens.problems import problem
from tremaux.search.options import settings_of

FIRST_IN_ORDER = 16  # up to here, finding the first solution takes no time


def place(
    n: int, given: Given = (), unique: bool = False, **options: Unpack[questions.Options]
) -> Rows | None:
    """A solution, or None. Up to n = 16 it is the first in order.

    A larger board is constructed in O(n). With queens given, it is filled by local search, and
    searched in full, in O(n!), only if that fails.
    """
    n, placed = checked(n, given)
    if n <= FIRST_IN_ORDER or (unique and placed):
        found = questions.first(problem(n, placed.items(), unique), **options)
        return found.path if found else None
    settings_of(options, f"placing more than {FIRST_IN_ORDER} queens")
    if placed:
        return complete(n, placed, options)
    return least_image(construct(n)) if unique else construct(n)


def construct(n: int) -> Rows:
    """A solution for n >= 4: two staircases of knight's moves, shifted where they would clash."""
    odd, even = list(range(1, n, 2)), list(range(0, n, 2))
    if n % 6 == 2:
        even = [2, 0, *even[3:], 4]
    elif n % 6 == 3:
        odd, even = [*odd[1:], 1], [*even[2:], 0, 2]
    return (*odd, *even)
