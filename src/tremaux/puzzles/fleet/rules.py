"""Ships, fleets and boards. A cell is `(row, column)` from 0; a set of cells is also a bit mask."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

from tremaux.errors import InputError, NoSolutions
from tremaux.support.painters import paint

LONGEST_SIDE = 100
MOST_SHIPS = 1000

Cell = tuple[int, int]


class DoesNotFit(NoSolutions):
    """There is no legal board."""


class Ship(NamedTuple):
    """A straight ship, from its top left cell. A ship of one cell is never `vertical`."""

    row: int
    column: int
    length: int
    vertical: bool = False

    @classmethod
    def between(cls, one_end: Cell, other_end: Cell) -> "Ship":
        (top, left), (bottom, right) = sorted([one_end, other_end])
        if top != bottom and left != right:
            raise InputError(f"{name(one_end)} and {name(other_end)} are not in one row or column")
        return cls(top, left, bottom - top + right - left + 1, top != bottom)

    @property
    def height(self) -> int:
        return self.length if self.vertical else 1

    @property
    def width(self) -> int:
        return 1 if self.vertical else self.length

    @property
    def cells(self) -> list[Cell]:
        down, across = range(self.height), range(self.width)
        return [(self.row + i, self.column + j) for i in down for j in across]

    def __str__(self) -> str:
        return _ends(self)


@dataclass(frozen=True)
class Fleet:
    """The rules of a game: the ships' lengths, the board's size, and whether ships may touch."""

    ships: tuple[int, ...] = (4, 3, 3, 2, 2, 2, 1, 1, 1, 1)
    height: int = 10
    width: int = 10
    touching: bool = False

    def __post_init__(self) -> None:
        for side in (self.height, self.width):
            if not (isinstance(side, int) and 1 <= side <= LONGEST_SIDE):
                raise InputError(f"a board's side must be from 1 to {LONGEST_SIDE}, not {side!r}")
        ships = tuple(self.ships)
        if len(ships) > MOST_SHIPS:
            raise InputError(f"a fleet has at most {MOST_SHIPS:,} ships, not {len(ships):,}")
        for length in ships:
            if not (isinstance(length, int) and length >= 1):
                raise InputError(f"a ship's length must be a whole number from 1, not {length!r}")
        object.__setattr__(self, "ships", tuple(sorted(ships, reverse=True)))

    @property
    def cells(self) -> list[Cell]:
        return [(row, column) for row in range(self.height) for column in range(self.width)]

    def placements(self) -> Iterator[Ship]:
        """Each way to put one of the ships on the empty board, the longest ships first."""
        for length in Counter(self.ships):
            for vertical in (False, True) if length > 1 else (False,):
                shape = Ship(0, 0, length, vertical)
                for row in range(self.height - shape.height + 1):
                    for column in range(self.width - shape.width + 1):
                        yield Ship(row, column, length, vertical)

    def check_cell(self, cell: Cell) -> None:
        if not (0 <= cell[0] < self.height and 0 <= cell[1] < self.width):
            last = name((self.height - 1, self.width - 1))
            where = name(cell) if min(cell) >= 0 else cell
            raise InputError(f"{where} is off the board, which runs from a1 to {last}")

    def mask(self, cells: Iterable[Cell]) -> int:
        return sum(1 << row * self.width + column for row, column in set(cells))

    def body(self, ship: Ship) -> int:
        """The mask of the cells of `ship`."""
        return self._box(ship.row, ship.column, ship.height, ship.width)

    def berth(self, ship: Ship) -> int:
        """The mask of the cells that `ship` denies to the others."""
        if self.touching:
            return self.body(ship)
        top, bottom = max(ship.row - 1, 0), min(ship.row + ship.height + 1, self.height)
        left, right = max(ship.column - 1, 0), min(ship.column + ship.width + 1, self.width)
        return self._box(top, left, bottom - top, right - left)

    def _box(self, top: int, left: int, height: int, width: int) -> int:
        return _corner_box(height, width, self.width) << top * self.width + left

    def misfit(self) -> str | None:
        """Why the fleet cannot fit, if that is plain without a search."""
        height, width, ships = self.height, self.width, self.ships
        start = f"the fleet does not fit on {height}x{width}"
        if ships and ships[0] > max(height, width):
            return f"{start}: a ship of {ships[0]} is longer than the board"
        if sum(ships) > height * width:
            return f"{start}: its ships have {sum(ships)} cells"
        # Ships that do not touch stay disjoint when each, like the board, grows by half a cell all
        # round. Nor can two of them share a block when the board is cut into blocks of 2x2.
        if not self.touching and (
            sum(2 * (length + 1) for length in ships) > (height + 1) * (width + 1)
            or sum((length + 1) // 2 for length in ships) > (height + 1) // 2 * ((width + 1) // 2)
        ):
            return f"{start}: there is no room for the water between its ships"
        return None


CLASSIC = Fleet()


class Board(NamedTuple):
    """A whole fleet in place. `ships` is sorted, so equal boards compare equal."""

    fleet: Fleet
    ships: tuple[Ship, ...]

    @property
    def rows(self) -> list[str]:
        """`#` for a ship, `.` for water."""
        width = self.fleet.width
        marks = bytearray(b"." * self.fleet.height * width)
        for row, column, length, vertical in self.ships:
            first, step = row * width + column, width if vertical else 1
            marks[first : first + length * step : step] = b"#" * length
        text = marks.decode()
        return [text[at : at + width] for at in range(0, len(text), width)]

    def ship_at(self, cell: Cell) -> Ship | None:
        return next((ship for ship in self.ships if cell in ship.cells), None)

    def __str__(self) -> str:
        return "\n".join(self.rows)

    def picture(self) -> str:
        """As SVG."""
        return paint(self)

    def _repr_svg_(self) -> str:
        return self.picture()


def name(cell: Cell) -> str:
    """The column's letter and the row's number.

    >>> name((0, 0)), name((9, 2)), name((0, 26))
    ('a1', 'c10', 'aa1')
    """
    return f"{column_name(cell[1])}{cell[0] + 1}"


def column_name(column: int) -> str:
    return (column_name(column // 26 - 1) if column >= 26 else "") + chr(ord("a") + column % 26)


@cache
def _ends(ship: Ship) -> str:
    return "-".join(map(name, sorted({ship.cells[0], ship.cells[-1]})))


@cache
def _corner_box(height: int, width: int, board_width: int) -> int:
    return sum((1 << width) - 1 << row * board_width for row in range(height))
