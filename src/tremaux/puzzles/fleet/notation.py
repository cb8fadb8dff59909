"""Sizes, fleets, cells and puzzles as people write them."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from os import PathLike
from typing import NamedTuple

from tremaux import tables
from tremaux.errors import InputError
from tremaux.puzzles.fleet.rules import CLASSIC, Cell, Fleet, Ship
from tremaux.puzzles.fleet.shots import Shots
from tremaux.puzzles.fleet.solitaire import HINTS, UNKNOWN, Puzzle

LARGEST_FILE = 2**26
LONGEST_LINE = 10_000

_GAP = r"""[\s,;|"']+"""
_EMPTY_THEN_TOTAL = r"[,;\t]{3,}[^,;\t]+"
_TOTAL = r"(?:[0-9]{1,9}|\?)"


class _Row(NamedTuple):
    line: int
    cells: str
    total: int | None
    spread: str
    """The cells as a spreadsheet's columns hold them, where an empty field is an unknown cell."""


def parse_size(text: str) -> tuple[int, int]:
    """`10`, or rows by columns as in `8x12`."""
    match = re.fullmatch(r"([0-9]{1,9})(?:\s*[x*,\u00d7]\s*([0-9]{1,9}))?", text.strip().lower())
    if not match:
        raise InputError(f"{text!r} is not a size. Write 10, or rows by columns as in 8x12")
    return int(match[1]), int(match[2] or match[1])


def parse_ships(text: str) -> tuple[int, ...]:
    """Lengths, as in `5,4,3,3,2`."""
    words = _words(text)
    if not words or not all(re.fullmatch("[0-9]{1,9}", word) for word in words):
        raise InputError(f"{text!r} is not a fleet. Write the ships' lengths, as in 5,4,3,3,2")
    return tuple(map(int, words))


def parse_cell(text: str) -> Cell:
    """A column's letter and a row's number.

    >>> parse_cell("C10")
    (9, 2)
    """
    match = re.fullmatch(r"([a-z]{1,3})([1-9][0-9]{0,2})", text.strip().lower())
    if not match:
        raise InputError(f"{text!r} is not a cell. Write a column's letter and a row, as in c7")
    column = 0
    for letter in match[1]:
        column = 26 * column + ord(letter) - ord("a") + 1
    return int(match[2]) - 1, column - 1


def parse_shots(misses: str = "", hits: str = "", sunk: str = "") -> Shots:
    """Each is a list of cells and straight runs of cells, as in `a1,c3-c5`."""
    missed, hit = ({cell for run in _runs(text) for cell in run.cells} for text in (misses, hits))
    return Shots(frozenset(missed), frozenset(hit), frozenset(_runs(sunk)))


def _runs(text: str) -> list[Ship]:
    ends = [word.split("-", 1) for word in _words("-".join(map(str.strip, text.split("-"))))]
    return [Ship.between(parse_cell(pair[0]), parse_cell(pair[-1])) for pair in ends]


def read_puzzles(
    path: str | PathLike[str], fleet: Fleet = CLASSIC, skipped: list[int] | None = None
) -> list[Puzzle]:
    """The puzzles in a text file or spreadsheet, or in stdin for `-`. See `parse_puzzles`."""
    text = tables.read_as_text(path, LARGEST_FILE)
    try:
        return parse_puzzles(text, fleet, skipped)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def parse_puzzles(
    text: str, fleet: Fleet = CLASSIC, skipped: list[int] | None = None
) -> list[Puzzle]:
    """Each puzzle is its rows, each with its total last, and then a line of column totals.

    A line such as `ships 3,2,1` sets the fleet of the puzzles after it. The grid gives the size.
    The number of each line that is taken for a title is added to `skipped`.
    """
    puzzles: list[Puzzle] = []
    rows: list[_Row] = []
    lines = text.lower().splitlines()
    for number, line in enumerate(lines, 1):
        if len(line) > LONGEST_LINE:
            raise InputError(f"line {number}: it is longer than {LONGEST_LINE:,} characters")
        # Editors turn three dots into one sign, and spreadsheets write 3 as 3.0.
        line = line.replace("\N{HORIZONTAL ELLIPSIS}", "...")
        line = re.sub(r"(?<=[0-9])\.0+\b", "", line)
        words, spread = _words(line), _spread(line)
        if not words:
            continue
        is_blank_row = spread and (not rows or len(spread) == len(rows[-1].spread))
        if all(re.fullmatch(_TOTAL, word) for word in words) and not is_blank_row:
            puzzles.append(_puzzle(fleet, rows, words, number, lines))
            rows = []
            continue
        with _at(number):
            if not rows and words[0].rstrip(":=") in ("ships", "fleet") and _has_lengths(words):
                touching = words[-1] == "touching"
                ships = parse_ships(" ".join(words[1 : len(words) - touching]).lstrip(":= "))
                fleet = Fleet(ships, touching=touching or fleet.touching)
            elif rows or re.fullmatch(_EMPTY_THEN_TOTAL, line) or not _is_title(words):
                rows.append(_row(number, words, spread))
            elif skipped is not None:
                skipped.append(number)
    if rows:
        raise InputError("the last puzzle has no line of column totals")
    if not puzzles:
        raise InputError("there is no puzzle")
    return puzzles


@contextmanager
def _at(line: int) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"line {line}: {error}") from None


def _spread(line: str) -> str:
    """The cells of a spreadsheet's row, if it is single signs or empty fields and then a total."""
    *cells, total = (field.strip(" \"'") for field in re.split("[,;\t]", line.rstrip(',;\t "')))
    is_row = re.fullmatch(_TOTAL, total) and all(re.fullmatch("[^0-9?]?", c) for c in cells)
    return "".join(cell or UNKNOWN for cell in cells) if is_row else ""


def _words(text: str) -> list[str]:
    return [word for word in re.split(_GAP, text) if word]


def _has_lengths(words: list[str]) -> bool:
    return any(word[:1].isdigit() for word in words[1:3])


def _is_title(words: list[str]) -> bool:
    """A title is mostly varied letters, so a first row with a slip is not taken for one."""
    text = "".join(words)
    letters = [c for c in text if c.isalpha() and c not in HINTS]
    is_wordy = len(set(letters)) >= 3 and len(letters) > text.count(UNKNOWN)
    return text.startswith("```") or (is_wordy and text[0] not in ".~<>^+")


def _total(word: str) -> int | None:
    return None if word == "?" else int(word)


def _row(line: int, words: list[str], spread: str) -> _Row:
    match = re.fullmatch(rf"([^0-9?]*)({_TOTAL})", " ".join(words))
    if not match:
        raise InputError(f"a row must be its cells ({UNKNOWN} if unknown), and then one total")
    cells = match[1].replace(" ", "")
    if strange := [c for c in cells if c not in UNKNOWN + HINTS]:
        raise InputError(f"{strange[0]!r} is no cell. Write one of {' '.join(UNKNOWN + HINTS)}")
    return _Row(line, cells, _total(match[2]), spread or cells)


def _grid(rows: list[_Row], columns: int, lines: list[str]) -> list[str]:
    """Empty fields are unknown cells, unless the rows are whole without them."""
    grid = [row.cells for row in rows]
    if set(map(len, grid)) != {columns} and any(row.cells != row.spread for row in rows):
        grid = [row.spread for row in rows]
        # An empty line above the grid is in doubt only if it would make the grid square.
        top = max(rows[0].line - (len(rows) + 1 == columns), 1)
        for line in range(top, rows[-1].line):
            if re.fullmatch(r"[,;\t]+", lines[line - 1]):
                with _at(line):
                    raise InputError("is this a row? Write ? for a hidden total, or delete it")
    for row, cells in zip(rows, grid, strict=True):
        if len(cells) != len(grid[0]):
            with _at(row.line):
                raise InputError(
                    f"this row has {len(cells)} cells, but the first has {len(grid[0])}"
                )
    return grid


def _puzzle(
    fleet: Fleet, rows: list[_Row], totals: list[str], line: int, lines: list[str]
) -> Puzzle:
    if rows and len(totals) == 1 and len(totals[0]) in (len(rows[0].cells), len(rows[0].spread)):
        totals = list(totals[0])
    grid = _grid(rows, len(totals), lines)
    with _at(line):
        if not rows:
            raise InputError("the column totals go below the rows")
        if len(totals) != (width := len(grid[0])):
            raise InputError(f"there are {width} columns, but {len(totals)} column totals")
        cells = ((r, c, cell) for r, row in enumerate(grid) for c, cell in enumerate(row))
        hints = {(r, c): cell for r, c, cell in cells if cell in HINTS}
        fleet = replace(fleet, height=len(rows), width=width)
        return Puzzle(fleet, tuple(row.total for row in rows), tuple(map(_total, totals)), hints)
