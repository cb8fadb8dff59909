"""Placing a fleet as a plain search. The faster counting and sampling must agree with it."""

from collections.abc import Iterable

from tremaux.errors import InputError
from tremaux.problem import Path, Problem, Solution
from tremaux.puzzles.fleet.rules import CLASSIC, Board, Fleet, Ship
from tremaux.puzzles.fleet.shots import NO_SHOTS, Afloat, Shots

WATER = -1
FIELD = 10  # bits for the number of ships of one length
MOST_PLACEMENTS = 100_000

State = tuple[int, int, int]
"""The next cell; a mask of the cells from there on that are closed; the ships left."""


class ShipProblem(Problem):
    """A search whose choices are indices into `placements`, with their masks as tables."""

    def __init__(self, fleet: Fleet, placements: list[Ship], lengths: dict[int, int]) -> None:
        if len(placements) > MOST_PLACEMENTS:
            raise InputError(f"a search takes at most {MOST_PLACEMENTS:,} placements of a ship")
        self.fleet, self.placements = fleet, placements
        self.fixed: list[Ship] = []
        self.bodies = [fleet.body(ship) for ship in placements]
        self.berths = [fleet.berth(ship) for ship in placements]
        # The ships left are one integer, with a field for each length.
        fields = {length: FIELD * i for i, length in enumerate(lengths)}
        self.fields = [fields[ship.length] for ship in placements]
        self.whole_fleet = sum(number << fields[length] for length, number in lengths.items())

    def has(self, left: int, placement: int) -> bool:
        return left >> self.fields[placement] & (1 << FIELD) - 1 != 0

    def draw_solution(self, solution: Solution) -> str:
        return self.board(solution.path).picture()

    def board(self, path: Path) -> Board:
        """The board of a solution's path."""
        ships = [self.placements[choice] for choice in path if choice != WATER]
        return Board(self.fleet, tuple(sorted(self.fixed + ships)))


class Placing(ShipProblem):
    """Visit the cells in reading order. Each starts a ship, or does not.

    A state forgets the cells behind it, so `merge=True` turns the search into a profile DP.

    >>> import tremaux
    >>> tremaux.count(Placing(Fleet((2, 1), 3, 3)))
    24
    """

    def __init__(self, fleet: Fleet = CLASSIC, shots: Shots = NO_SHOTS) -> None:
        afloat = Afloat(fleet, shots)
        super().__init__(fleet, afloat.placements, afloat.lengths)
        self.fixed, self.hits = afloat.sunk, fleet.mask(afloat.hits)
        self.size = fleet.height * fleet.width
        self.starting: list[list[int]] = [[] for _ in range(self.size)]
        for i, ship in enumerate(self.placements):
            self.starting[ship.row * fleet.width + ship.column].append(i)

    def start(self) -> State:
        return 0, 0, self.whole_fleet

    def candidates(self, state: State) -> Iterable[int]:
        cell, closed, left = state
        if cell == self.size:
            return
        for i in self.starting[cell]:
            if self.has(left, i) and not self.bodies[i] >> cell & closed:
                yield i
        if closed & 1 or not self.hits >> cell & 1:
            yield WATER

    def step(self, state: State, choice: int) -> State:
        cell, closed, left = state
        if choice != WATER:
            closed |= self.berths[choice] >> cell
            left -= 1 << self.fields[choice]
        return cell + 1, closed >> 1, left

    def is_solution(self, state: State) -> bool:
        cell, closed, left = state
        return left == 0 and not self.hits >> cell & ~closed

    def draw(self, state: State) -> str:
        cell, closed, _ = state
        marks = " " * cell + "".join(".x"[closed >> i & 1] for i in range(self.size - cell))
        width = self.fleet.width
        return "\n".join(marks[i : i + width] for i in range(0, self.size, width))
