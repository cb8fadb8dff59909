"""The problems that the page offers, and how it shows their states and choices."""

import functools
import math
import reprlib
from dataclasses import dataclass

import svg

from tremaux import drawing
from tremaux.errors import InputError
from tremaux.problem import Choice, Problem, require
from tremaux.puzzles import queens, subsets, sudoku
from tremaux.puzzles.queens.picture import picture as queens_picture
from tremaux.puzzles.sudoku.picture import picture as sudoku_picture
from tremaux.search.hooks import Hooks
from tremaux.web.query import Query
from tremaux.web.views.search.cursor import Cursor, Trail
from tremaux.web.views.search.sizes import Size

LARGEST_N = 32
LONGEST_PUZZLE = 10_000
PUZZLE = "8..........36......7..9.2...5...7.......457.....1...3...1....68..85...1..9....4.."
"""Arto Inkala's, of 2012."""


@dataclass
class Fact:
    """What has been learnt of one node."""

    label: str
    kind: str
    width: int
    size: Size | None = None


class Exhibit:
    """A problem that draws itself. `facts` only saves work, so every page can share it."""

    def __init__(self, problem: Problem) -> None:
        require(problem, "is_solution")
        self.hooks = Hooks(problem)
        Cursor(self.hooks)  # so that a fault at the root is told at once
        self.facts: dict[Trail, Fact] = {}

    def draw(self, cursor: Cursor) -> str:
        return str(self.hooks.problem.draw(cursor.state))

    def label(self, choice: Choice) -> str:
        return reprlib.repr(choice)


class _Queens(Exhibit):
    def __init__(self, n: int) -> None:
        super().__init__(queens.problem(n))
        self.n = n

    def draw(self, cursor: Cursor) -> str:
        return queens_picture(cursor.path(), self.n)

    def label(self, choice: int) -> str:
        return str(choice + 1)


class _Subsets(Exhibit):
    def __init__(self, n: int) -> None:
        super().__init__(subsets.Subsets(n))
        self.n = n

    def draw(self, cursor: Cursor) -> str:
        """A disc for each element: filled if it is taken, and hollow if it is left out."""
        path, columns = cursor.path(), math.ceil(math.sqrt(self.n))
        fills = {subsets.TAKE: drawing.ACCENT, subsets.LEAVE: drawing.PAPER, None: drawing.LIGHT}
        inks = {subsets.TAKE: drawing.PAPER, subsets.LEAVE: drawing.DARK, None: drawing.INK}
        shapes: list[svg.Element] = []
        for index in range(self.n):
            y, x = (56 + 72 * k for k in divmod(index, columns))
            choice = path[index] if index < len(path) else None
            shapes.append(svg.Circle(cx=x, cy=y, r=29, fill=fills[choice], stroke=drawing.LIGHT))
            shapes.append(drawing.label(x, y + 7, index + 1, 20, fill=inks[choice]))
        width, height = 40 + 72 * columns, 60 + 72 * math.ceil(self.n / columns)
        taken = super().draw(cursor)
        shapes.append(
            drawing.label(width / 2, height - 16, taken, min(18, 1.6 * width / len(taken)))
        )
        return drawing.picture(width, height, shapes)

    def label(self, choice: int) -> str:
        return "in" if choice == subsets.TAKE else "out"


class _Sudoku(Exhibit):
    def __init__(self, text: str) -> None:
        self.problem = sudoku.Sudoku(sudoku.parse(text, "the puzzle")[0])
        if clash := self.problem.puzzle.clash():
            raise InputError(clash)
        super().__init__(self.problem)

    def draw(self, cursor: Cursor) -> str:
        problem, grid = self.problem, self.problem.grid(cursor.state)
        if not cursor.state and cursor.depth:  # a contradiction: show the guess that led to it
            row, column, digit = cursor.path()[-1]
            cells = list(problem.grid(cursor.frames[-2].state).cells)
            cells[(row - 1) * grid.side + column - 1] = digit
            grid = grid.filled(cells)
        return sudoku_picture(grid, problem.puzzle)

    def label(self, choice: tuple[int, int, int]) -> str:
        row, column, digit = choice
        return f"r{row}c{column}={self.problem.puzzle.symbols[digit - 1]}"


_queens, _subsets = map(functools.lru_cache(maxsize=4), (_Queens, _Subsets))
_sudoku = functools.lru_cache(maxsize=4)(_Sudoku)
_own: dict[int, Exhibit] = {}  # by identity: a problem need not be hashable


def chosen(query: Query) -> tuple[Exhibit, dict[str, str]]:
    """The exhibit that a position names, and that part of the position."""
    name = query.choice(
        "problem", ["own"] * (query.own is not None) + ["queens", "subsets", "sudoku"]
    )
    if name == "own":
        assert query.own is not None
        if id(query.own) not in _own:
            _own[id(query.own)] = Exhibit(query.own)
        return _own[id(query.own)], {"problem": name}
    if name == "sudoku":
        text = query.text("puzzle", PUZZLE)
        if len(text) > LONGEST_PUZZLE:
            raise InputError(f"a puzzle may have at most {LONGEST_PUZZLE:,} characters")
        exhibit = _sudoku(text)
        return exhibit, {"problem": name, "puzzle": str(exhibit.problem.puzzle)}
    n = query.integer("n", 8 if name == "queens" else 4, 1, LARGEST_N)
    return (_queens if name == "queens" else _subsets)(n), {"problem": name, "n": str(n)}
