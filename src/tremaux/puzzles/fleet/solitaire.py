"""Solitaire Battleships: find the fleet from the totals of the rows and columns, and some hints."""

import random
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Unpack

from tremaux import questions
from tremaux.errors import InputError
from tremaux.puzzles.fleet.problems import ShipProblem
from tremaux.puzzles.fleet.rules import CLASSIC, Board, Cell, Fleet, Ship, name
from tremaux.puzzles.fleet.sampling import deal, seeded
from tremaux.support.deadline import Deadline
from tremaux.support.painters import paint

UNKNOWN, WATER, ANY_SHIP = ".", "~", "#"
HINTS = "~#o<>^v+"
"""Water; any part of a ship; a ship of one cell; the four ends; a middle."""

SCATTERINGS = 100


def parts(ship: Ship) -> dict[Cell, str]:
    """The hint that each cell of `ship` would give."""
    first, last = "^v" if ship.vertical else "<>"
    shape = "o" if ship.length == 1 else first + "+" * (ship.length - 2) + last
    return dict(zip(ship.cells, shape, strict=True))


@dataclass(frozen=True)
class Puzzle:
    """A total is the number of cells with a ship in that row or column, or None if it is hidden."""

    fleet: Fleet
    rows: tuple[int | None, ...]
    columns: tuple[int | None, ...]
    hints: Mapping[Cell, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        size = self.fleet.height, self.fleet.width
        if (len(self.rows), len(self.columns)) != size:
            raise InputError("the puzzle needs {} row totals and {} column totals".format(*size))
        for total in (*self.rows, *self.columns):
            if total is not None and not (isinstance(total, int) and total >= 0):
                raise InputError(f"a total must be a whole number or None, not {total!r}")
        for cell, hint in self.hints.items():
            self.fleet.check_cell(cell)
            if hint not in list(HINTS):
                raise InputError(f"the hint at {name(cell)} must be one of {HINTS}, not {hint!r}")

    @classmethod
    def of(cls, board: Board, shown: Iterable[Cell] = ()) -> "Puzzle":
        """The totals of `board`, with hints at the cells `shown`."""
        hints = {cell: hint for ship in board.ships for cell, hint in parts(ship).items()}
        rows = tuple(row.count("#") for row in board.rows)
        columns = tuple(column.count("#") for column in zip(*board.rows, strict=True))
        return cls(board.fleet, rows, columns, {cell: hints.get(cell, WATER) for cell in shown})

    def mismatch(self) -> str | None:
        """Why there is no solution, if that is plain without a search."""
        cells = sum(self.fleet.ships)
        for lines, totals in ("row", self.rows), ("column", self.columns):
            known = sum(filter(None, totals))
            if known > cells or (known < cells and None not in totals):
                return f"the {lines} totals add up to {known}, but the fleet has {cells} cells"
        return self.fleet.misfit()

    @property
    def grid(self) -> list[str]:
        columns = range(self.fleet.width)
        return [
            "".join(self.hints.get((row, column), UNKNOWN) for column in columns)
            for row in range(self.fleet.height)
        ]

    def __str__(self) -> str:
        """As `read_puzzles` reads it."""
        rows, columns = (
            ["?" if t is None else str(t) for t in ts] for ts in (self.rows, self.columns)
        )
        width = max(map(len, columns))
        lines = [[*hints, total] for hints, total in zip(self.grid, rows, strict=True)] + [columns]
        rules = "ships " + ",".join(map(str, self.fleet.ships)) + " touching" * self.fleet.touching
        return "\n".join([rules, *(" ".join(word.rjust(width) for word in line) for line in lines)])

    def picture(self, solution: Board | None = None) -> str:
        """As SVG, with the ships of `solution` if there is one."""
        return paint(self, solution)

    def _repr_svg_(self) -> str:
        return self.picture()


class Position(NamedTuple):
    ships: int
    """The cells of the ships that are placed."""
    open: int
    """The cells where another may lie."""
    needed: int
    """The cells where another must lie."""
    left: int
    """The ships to place."""
    first: int
    """The placements before this one are ruled out, so equal ships come in one order only."""


IMPOSSIBLE = Position(0, 0, 1, 0, 0)


class Solitaire(ShipProblem):
    """Cover a cell that needs a ship. If there is none, place the longest ship left."""

    def __init__(self, puzzle: Puzzle) -> None:
        fleet, hints = puzzle.fleet, puzzle.hints
        self.puzzle = puzzle
        self.needed = fleet.mask(cell for cell, hint in hints.items() if hint != WATER)
        lengths = Counter(fleet.ships)
        super().__init__(fleet, [] if puzzle.mismatch() else list(self._allowed()), lengths)
        self.open = 0
        for body in self.bodies:
            self.open |= body
        rows = [(Ship(i, 0, fleet.width), total) for i, total in enumerate(puzzle.rows)]
        columns = [
            (Ship(0, i, fleet.height, True), total) for i, total in enumerate(puzzle.columns)
        ]
        self.lines = [(fleet.body(line), n) for line, n in rows + columns if n is not None]
        # The line along each placement, and how many cells the other ships may have in it.
        along = [columns[s.column] if s.vertical else rows[s.row] for s in self.placements]
        self.along = [0 if total is None else fleet.body(line) for line, total in along]
        self.spare = [
            0 if total is None else total - ship.length
            for ship, (_, total) in zip(self.placements, along, strict=True)
        ]

    def _allowed(self) -> Iterator[Ship]:
        puzzle, fleet = self.puzzle, self.puzzle.fleet
        empty = [(r, c) for r, c in fleet.cells if 0 in (puzzle.rows[r], puzzle.columns[c])]
        water = fleet.mask(empty + [cell for cell, hint in puzzle.hints.items() if hint == WATER])
        for ship in fleet.placements():
            body = fleet.body(ship)
            total = puzzle.columns[ship.column] if ship.vertical else puzzle.rows[ship.row]
            if body & water or (total is not None and total < ship.length):
                continue
            if fleet.berth(ship) & self.needed & ~body:
                continue
            shown = parts(ship).items() if body & self.needed else ()
            if all(puzzle.hints.get(cell, part) in (part, ANY_SHIP) for cell, part in shown):
                yield ship

    def start(self) -> Position:
        return self._settled(Position(0, self.open, self.needed, self.whole_fleet, 0))

    def candidates(self, at: Position) -> Iterable[int]:
        cell = at.needed & -at.needed
        longest = (at.left & -at.left).bit_length() - 1
        for i in range(at.first, len(self.bodies)):
            if not cell and self.fields[i] > longest:
                break
            if cell and not self.bodies[i] & cell:
                continue
            if self._fits(at, i):
                yield i

    def step(self, at: Position, i: int) -> Position:
        body, left = self.bodies[i], at.left - (1 << self.fields[i])
        first = at.first if at.needed else i + 1
        return self._settled(
            Position(at.ships | body, at.open & ~self.berths[i], at.needed & ~body, left, first)
        )

    def reject(self, at: Position) -> bool:
        return at.needed & ~at.open != 0

    def is_solution(self, at: Position) -> bool:
        return (
            at.left == 0
            and not at.needed
            and all((at.ships & line).bit_count() == total for line, total in self.lines)
        )

    def draw(self, at: Position) -> str:
        def mark(cell: Cell) -> str:
            bit = self.fleet.mask([cell])
            return ANY_SHIP if (at.ships | at.needed) & bit else UNKNOWN if at.open & bit else WATER

        columns = range(self.fleet.width)
        return "\n".join("".join(mark((r, c)) for c in columns) for r in range(self.fleet.height))

    def _fits(self, at: Position, i: int) -> bool:
        return (
            self.bodies[i] & at.open == self.bodies[i]
            and self.has(at.left, i)
            and (at.ships & self.along[i]).bit_count() <= self.spare[i]
        )

    def _settled(self, at: Position) -> Position:
        """The rest of a full line is water. A line with no cell to spare needs them all."""
        ships, open_, needed, left, first = at
        changed = True
        while changed:
            changed = False
            for line, total in self.lines:
                undecided = open_ & ~needed & line
                missing = total - ((ships | needed) & line).bit_count()
                spare = undecided.bit_count() - missing
                if missing < 0 or spare < 0:
                    return IMPOSSIBLE
                if undecided and missing == 0:
                    open_, changed = open_ & ~undecided, True
                elif undecided and spare == 0:
                    needed, changed = needed | undecided, True
        return Position(ships, open_, needed, left, first)


def solve(
    puzzle: Puzzle, limit: int | None = 2, **options: Unpack[questions.Options]
) -> list[Board]:
    """The first `limit` solutions. With the default, a list of one is a proof of uniqueness.

    The problem is NP-complete: O(placements ** ships) at worst.
    """
    problem = Solitaire(puzzle)
    return [problem.board(found.path) for found in questions.solutions(problem, limit, **options)]


def generate(
    fleet: Fleet = CLASSIC, *, seed: int | None = None, **options: Unpack[questions.Options]
) -> Puzzle:
    """A puzzle with one solution, and no hint that could be left out.

    O(hints) calls of `solve`.
    """
    deadline, rng = Deadline(options.get("timeout")), seeded(seed)
    with deadline:
        board = _scattered(fleet, rng, deadline) or deal(fleet, seed=seed, timeout=deadline.left)
    full = Puzzle.of(board, fleet.cells)

    def rival(shown: set[Cell]) -> Board | None:
        puzzle = replace(full, hints={cell: full.hints[cell] for cell in shown})
        with deadline:
            boards = solve(puzzle, **deadline.within(options))
        return next((other for other in boards if other != board), None)

    shown: set[Cell] = set()
    while other := rival(shown):
        theirs = Puzzle.of(other, fleet.cells).hints
        shown.add(rng.choice([cell for cell in fleet.cells if theirs[cell] != full.hints[cell]]))
    for cell in rng.sample(sorted(shown), len(shown)):
        if not rival(shown - {cell}):
            shown.remove(cell)
    return Puzzle.of(board, sorted(shown))


def _scattered(fleet: Fleet, rng: random.Random, deadline: Deadline) -> Board | None:
    """One ship after another. That is biased, but serves fleets too crowded for a uniform deal."""
    everywhere = [(ship, fleet.body(ship)) for ship in fleet.placements()]
    for _ in range(0 if fleet.misfit() else SCATTERINGS):
        ships: list[Ship] = []
        closed = 0
        for length in fleet.ships:
            deadline.check()
            free = [s for s, body in everywhere if s.length == length and not body & closed]
            if not free:
                break
            ships.append(rng.choice(free))
            closed |= fleet.berth(ships[-1])
        else:
            return Board(fleet, tuple(sorted(ships)))
    return None
