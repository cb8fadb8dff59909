"""The problems that the page offers, and how it shows their states and choices."""

import functools
import math
import reprlib
from dataclasses import dataclass, field
from typing import NoReturn
from xml.etree import ElementTree

import svg

from tremaux import drawing
from tremaux.errors import InputError, ProblemError
from tremaux.problem import Choice, Problem, State, require
from tremaux.puzzles import queens, subsets, sudoku
from tremaux.puzzles.queens.picture import picture as queens_picture
from tremaux.puzzles.sudoku.picture import picture as sudoku_picture
from tremaux.search.hooks import Hooks
from tremaux.support.inspection import is_svg
from tremaux.web.faults import FAULTS, described
from tremaux.web.query import Query, reading
from tremaux.web.views.search.cursor import Cursor, Faults, Trail
from tremaux.web.views.search.odometer import Odometer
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
    sizes: dict[range, Size] = field(default_factory=dict)
    """Of the subtrees of those children."""


class Exhibit:
    """A problem that draws itself. What it learns is true of the tree, so all pages share it."""

    has_one_answer = False
    """If so, playing stops at a solution."""

    def __init__(self, problem: Problem) -> None:
        require(problem, "is_solution")
        try:
            self.hooks = Hooks(problem)
        except FAULTS as error:
            self.hooks = Hooks(_Unstarted(described(error)))
        self.facts: dict[Trail, Fact] = {}
        self.faults, self.odometer = Faults(), Odometer()

    def draw(self, cursor: Cursor) -> str:
        drawn: object = self.hooks.problem.draw(cursor.state)
        if drawn is None:
            raise self.hooks.error("draw", "returned None. Return the text or SVG; do not print.")
        if is_svg(text := str(drawn)):
            try:
                root = ElementTree.fromstring(drawing.as_picture(text))
            except (ElementTree.ParseError, ValueError) as error:
                raise self.hooks.error("draw", f"returned SVG that is not valid: {error}") from None
            if root.tag != "{http://www.w3.org/2000/svg}svg":
                raise self.hooks.error("draw", f"returned XML that is not SVG, but {root.tag}")
        return text

    def label(self, choice: Choice) -> str:
        return reprlib.repr(choice)


class _Unstarted(Problem):
    """Stands in for a problem that has no root, as a tree of one node with that fault."""

    def __init__(self, fault: str) -> None:
        self.fault = fault

    def candidates(self, state: State) -> NoReturn:
        raise ProblemError(self.fault)

    is_solution = candidates

    def draw(self, state: State) -> str:
        return "There is no state."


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
    has_one_answer = True

    def __init__(self, puzzle: sudoku.Grid) -> None:
        self.problem = sudoku.Sudoku(puzzle)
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


@functools.lru_cache(maxsize=4)
def _sudoku(text: str) -> tuple[_Sudoku, int]:
    """The first puzzle in `text`, and how many there are."""
    if len(text) > LONGEST_PUZZLE:
        raise InputError(f"a puzzle may have at most {LONGEST_PUZZLE:,} characters")
    puzzles = sudoku.parse(text.removeprefix("\N{BYTE ORDER MARK}"), "the puzzle")
    if clash := puzzles[0].clash():
        raise InputError(clash)
    return _Sudoku(puzzles[0]), len(puzzles)


_queens, _subsets = map(functools.lru_cache(maxsize=4), (_Queens, _Subsets))
_own: dict[int, tuple[Exhibit, Problem]] = {}
"""By identity, as a problem need not be hashable. It is kept, so that no other gets its id."""


def chosen(query: Query) -> tuple[Exhibit, dict[str, str], str | None]:
    """The exhibit that a position names, that part of the position, and a notice for the user."""
    name = query.choice(
        "problem", ["own"] * (query.own is not None) + ["queens", "subsets", "sudoku"]
    )
    position = {"problem": name, "puzzle": query.text("puzzle")}  # kept for a return to Sudoku
    if name == "own":
        assert query.own is not None
        if id(query.own) not in _own:
            _own[id(query.own)] = Exhibit(query.own), query.own
        return _own[id(query.own)][0], position, None
    if name == "sudoku":
        with reading("puzzle"):
            exhibit, count = _sudoku(query.text("puzzle", PUZZLE))
        notice = f"this is the first of {count:,} puzzles" if count > 1 else None
        return exhibit, position | {"puzzle": str(exhibit.problem.puzzle)}, notice
    n = query.integer("n", 8 if name == "queens" else 4, 1, LARGEST_N, "size")
    return (_queens if name == "queens" else _subsets)(n), position | {"n": str(n)}, None
