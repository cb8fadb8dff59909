"""A grid of digits: its shape, its rules, and its text."""

import functools
import math
from collections.abc import Iterable
from dataclasses import dataclass, field

from tremaux.errors import InputError
from tremaux.support.painters import paint

Symbols = tuple[str, ...]
"""How the digits from 1 up are written."""

DIGITS: Symbols = tuple("123456789ABCDEFGHIJKLMNOP")

BOXES = {
    side: (height, side // height)
    for side in range(4, 26)
    for height in range(2, math.isqrt(side) + 1)
    if side % height == 0
}
"""The rows and columns of a box, for each side that has one: as square as can be, and wide."""

SIDES = {side * side: side for side in BOXES}
"""The side for each number of cells."""

_BYTES = bytes(range(256))


@dataclass(frozen=True)
class Grid:
    """`cells` go row by row, with 0 for a blank. `str` gives them on one line."""

    cells: bytes
    symbols: Symbols = field(default=DIGITS, compare=False, repr=False)
    line: int = field(default=1, compare=False)
    """Where it starts in the text that it was read from."""
    is_drawn: bool = field(default=False, compare=False, repr=False)
    """Whether that text had it on several lines."""

    def __post_init__(self) -> None:
        if len(self.cells) not in SIDES:
            raise InputError(f"no sudoku has {len(self.cells)} cells")
        if self.cells.translate(None, _BYTES[: self.side + 1]):
            raise InputError(f"a sudoku of side {self.side} has no digit {max(self.cells)}")

    @classmethod
    def from_rows(cls, rows: Iterable[Iterable[int]]) -> "Grid":
        """From lists of numbers, or a NumPy matrix."""
        listed = [list(row) for row in rows]
        if any(len(row) != len(listed) for row in listed):
            raise InputError("a sudoku has as many cells in each row as it has rows")
        try:
            return cls(bytes([digit for row in listed for digit in row]))
        except (TypeError, ValueError) as error:
            raise InputError(f"these rows are no sudoku: {error}") from None

    @property
    def side(self) -> int:
        return SIDES[len(self.cells)]

    @property
    def rows(self) -> list[list[int]]:
        side = self.side
        return [list(self.cells[at : at + side]) for at in range(0, side * side, side)]

    def filled(self, cells: Iterable[int]) -> "Grid":
        """Other cells, written as these are."""
        return Grid(bytes(cells), self.symbols, self.line, self.is_drawn)

    def clash(self) -> str | None:
        """In words, where a digit is given twice, if anywhere."""
        for number, unit in enumerate(units(self.side)):
            digits = [self.cells[cell] for cell in unit if self.cells[cell]]
            if len(set(digits)) < len(digits):
                kind, which = divmod(number, self.side)
                twice = self.symbols[max(digits, key=digits.count) - 1]
                return f"{twice} is given twice in {('row', 'column', 'box')[kind]} {which + 1}"
        return None

    def words(self) -> list[str]:
        names = (".", *self.symbols)
        return [names[digit] for digit in self.cells]

    def diagram(self) -> str:
        """The grid with lines between its boxes."""
        side, (height, width) = self.side, BOXES[self.side]
        words = [word.rjust(len(self.symbols[side - 1])) for word in self.words()]
        thirds = [" ".join(words[at : at + width]) for at in range(0, len(words), width)]
        rows = [" | ".join(thirds[at : at + height]) for at in range(0, len(thirds), height)]
        rule = "\n" + "-+-".join(["-" * len(thirds[0])] * height) + "\n"
        return rule.join("\n".join(rows[at : at + height]) for at in range(0, side, height))

    def __str__(self) -> str:
        if len(self.symbols[self.side - 1]) > 1:
            return " ".join(self.words())
        return self.cells.translate(_spelling(self.symbols)).decode()

    def _repr_svg_(self) -> str:
        return paint(self)


@functools.cache
def _spelling(symbols: Symbols) -> bytes:
    return "".join((".", *symbols)).encode().ljust(256)


@functools.cache
def units(side: int) -> list[tuple[int, ...]]:
    """The cells of each row, then of each column, then of each box."""
    height, width = BOXES[side]
    rows = [tuple(range(at, at + side)) for at in range(0, side * side, side)]
    boxes = [
        tuple(cell for row in rows[top : top + height] for cell in row[left : left + width])
        for top in range(0, side, height)
        for left in range(0, side, width)
    ]
    return [*rows, *zip(*rows, strict=True), *boxes]
