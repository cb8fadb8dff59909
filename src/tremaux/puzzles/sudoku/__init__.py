"""Sudoku, from 4 by 4 to 25 by 25.

Read `problem.py` first. `lanes.py` does the same for many puzzles at once.

>>> [puzzle] = parse("1... ..2. .3.. ...4")
>>> print(solve(puzzle).diagram())
1 2 | 4 3
3 4 | 2 1
----+----
4 3 | 1 2
2 1 | 3 4
"""

from tremaux.puzzles.sudoku.batch import count_all, solve, solve_all
from tremaux.puzzles.sudoku.grid import Grid
from tremaux.puzzles.sudoku.problem import Sudoku
from tremaux.puzzles.sudoku.reading import parse, read
from tremaux.support import painters

painters.register(Grid, "tremaux.puzzles.sudoku.picture:picture")

__all__ = ["Grid", "Sudoku", "count_all", "parse", "read", "solve", "solve_all"]
