"""N queens on an n by n board, none attacking another.

A solution is each column's row. Columns and rows count from 0 here. Read `problems` first: it
has the plain search. `placing` finds one solution, and `counting` chooses how to count them all.

>>> count(8), count(8, unique=True)
(92, 12)
>>> print(diagram(place(4)))
. . Q .
Q . . .
. . . Q
. Q . .
"""

from tremaux.puzzles.queens.board import diagram, is_valid
from tremaux.puzzles.queens.counting import count, estimate
from tremaux.puzzles.queens.placing import place
from tremaux.puzzles.queens.problems import Queens, problem

__all__ = ["Queens", "count", "diagram", "estimate", "is_valid", "place", "problem"]
