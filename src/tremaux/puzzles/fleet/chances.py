"""Where the ships probably are."""

from dataclasses import dataclass
from fractions import Fraction

from tremaux.puzzles.fleet.counting import exactly, uses
from tremaux.puzzles.fleet.profiles import Graph
from tremaux.puzzles.fleet.rules import CLASSIC, Cell, Fleet, column_name, name
from tremaux.puzzles.fleet.shots import NO_SHOTS, Afloat, Shots
from tremaux.support.deadline import Deadline
from tremaux.support.painters import paint


@dataclass(frozen=True)
class Odds:
    """Of the `boards` that agree with the shots, `counts[row][column]` have a ship on that cell."""

    fleet: Fleet
    shots: Shots
    boards: int
    counts: list[list[int]]

    def chance(self, cell: Cell) -> Fraction:
        self.fleet.check_cell(cell)
        return Fraction(self.counts[cell[0]][cell[1]], self.boards)

    @property
    def chances(self) -> list[list[float]]:
        return [[count / self.boards for count in row] for row in self.counts]

    @property
    def best(self) -> Cell | None:
        """The new shot most likely to hit, the first in reading order; None once all are sunk."""
        fired = self.shots.fired
        cells = [(r, c) for r, c in self.fleet.cells if self.counts[r][c] and (r, c) not in fired]
        return max(cells, key=self.chance, default=None)

    def marks(self, decimals: int = 1) -> dict[Cell, str]:
        """For each cell `o` (miss), `x` (hit), `#` (sunk), `.` (no chance) or a percentage."""
        marks = {cell: _percent(self.chance(cell), decimals) for cell in self.fleet.cells}
        for mark, cells in (
            ("o", self.shots.misses),
            ("x", self.shots.hits),
            ("#", self.shots.wrecks),
        ):
            marks.update(dict.fromkeys(cells, mark))
        return marks

    def __str__(self) -> str:
        marks, columns = self.marks(), range(self.fleet.width)
        lines = ["   " + "".join(f"{column_name(column):>6}" for column in columns)]
        for row in range(self.fleet.height):
            lines.append(f"{row + 1:>3}" + "".join(f"{marks[row, c]:>6}" for c in columns))
        lines.append(f"boards: {self.boards}")
        if best := self.best:
            lines.append(f"best shot: {name(best)} ({marks[best]}%)")
        else:
            lines.append("every ship is sunk")
        return "\n".join(lines)

    def picture(self) -> str:
        """A heat map, as SVG."""
        return paint(self)

    _repr_svg_ = picture


def odds(fleet: Fleet = CLASSIC, shots: Shots = NO_SHOTS, *, timeout: float | None = None) -> Odds:
    """Each cell's exact chance of a ship, if every board that agrees with `shots` is as likely.

    O(profiles * stocks) time and memory. Raises `DoesNotFit` or `TooLarge`.
    """
    afloat = Afloat(fleet, shots, may_halve=True)
    if fleet.misfit():
        raise afloat.no_board()
    graph = Graph(afloat, Deadline(timeout))
    *used, boards = exactly(lambda dtype: uses(graph, dtype))
    if not boards:
        raise afloat.no_board()
    counts = [[0] * fleet.width for _ in range(fleet.height)]
    sunk = [(ship, boards) for ship in afloat.sunk]
    for ship, times in [*zip(afloat.placements, used, strict=True), *sunk]:
        for row, column in ship.cells:
            counts[row][column] += times
            if afloat.is_half:
                counts[column][row] += times
    return Odds(fleet, shots, boards << afloat.is_half, counts)


def _percent(chance: Fraction, decimals: int) -> str:
    """A rounded percentage, which shows 0 or 100 only if that is exact."""
    if chance in (0, 1):
        return "100" if chance else "."
    least = 10.0**-decimals
    percent = float(100 * chance)
    if percent < least:
        return f"<{least:.{decimals}f}"
    return f"{'>' if percent > 100 - least else ''}{min(percent, 100 - least):.{decimals}f}"
