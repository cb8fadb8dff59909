"""Read sudokus as people write them: one a line, or drawn as grids."""

import re
import string
from collections.abc import Iterator
from itertools import groupby
from os import PathLike
from typing import NamedTuple

from tremaux import tables, textfile
from tremaux.errors import InputError
from tremaux.puzzles.sudoku.grid import BOXES, DIGITS, SIDES, Grid, Symbols

BLANKS = "._-*?\N{MIDDLE DOT}"
LONGEST_LINE = 10_000
LETTERS, NUMBERS = tuple(string.ascii_uppercase), tuple(str(n) for n in range(1, 26))

_PLAIN = re.compile(r"[0-9.]{81}")
_PLAIN_DIGITS = bytes.maketrans(b".0123456789", bytes([0, *range(10)]))
_FIELD = re.compile(rf"[0-9A-Za-z{re.escape(BLANKS)}]{{16,}}")
_BORDERS = re.compile(r"""[|!+:"'()\[\]{}\u2500-\u257f]""")
_STROKES = re.compile(r"--|==|```|[\u2500\u2501\u2550]|^[-=+|*\s]*$")
_COMMENT = re.compile(r"\w://\S*|#(?:N/A|[A-Z/0]+[!?])|(#|//|^\s*%)")
"""Group 1 starts a comment. Web addresses and errors such as #N/A match first, and so do not."""
_ROUNDED = re.compile(r"\b[0-9](?:[.,][0-9]+)?[eE]\+?[0-9]{2,3}\b")
_EMPTY_CELLS = frozenset(BLANKS + "0")
_MISSING = ("nan", "na", "n/a", "null", "none")


class _Line(NamedTuple):
    number: int
    words: list[str]
    """One for each cell. An empty field of a spreadsheet is an empty word."""


def read(path: str | PathLike[str], skipped: list[int] | None = None) -> list[Grid]:
    """The puzzles in a text file or spreadsheet, or in stdin for `-`. See `parse`."""
    return parse(tables.read_as_text(path, textfile.LARGEST), str(path), skipped)


def parse(text: str, source: str = "the text", skipped: list[int] | None = None) -> list[Grid]:
    """The puzzles in `text`. Raises `InputError`, with the line, unless all can be read.

    The number of each line that is taken for a title is added to `skipped`.
    """
    lines = _lines(text, [] if skipped is None else skipped)
    try:
        grids = [grid for _, run in groupby(lines, _length) for grid in _grids(list(run))]
    except InputError as error:
        raise InputError(f"{source}, {error}") from None
    if not grids:
        raise InputError(f"{source} has no sudoku in it")
    return grids


def _length(line: _Line | Grid) -> int:
    return len(line.words) if isinstance(line, _Line) else 0


def _lines(text: str, skipped: list[int]) -> Iterator[_Line | Grid]:
    """The lines that have cells. The commonest kind is read at once."""
    for number, line in enumerate(text.split("\n"), 1):
        if len(line) > LONGEST_LINE:
            raise InputError(f"line {number}: it is longer than {LONGEST_LINE:,} characters")
        if _PLAIN.fullmatch(line):
            yield Grid(line.encode().translate(_PLAIN_DIGITS), line=number)
            continue
        if "#" in line or "/" in line or "%" in line:
            line = line[: next((m.start() for m in _COMMENT.finditer(line) if m[1]), None)]
        if _is_rule(line):
            continue
        words = _field(line, number) or _words(line)
        is_title = bool(words) and _is_title(line, words)
        if (is_title or len(words) not in SIDES) and (row := _row_with_slip(line)):
            yield _Line(number, row)
        elif is_title:
            skipped.append(number)
        elif words:
            yield _Line(number, words)


def _is_rule(line: str) -> bool:
    """Whether the line is blank or only drawn. Tabs between empty cells make it a row instead."""
    is_row = line.count("\t") >= 3 and all(len(cell.strip()) <= 1 for cell in line.split("\t"))
    return not is_row and not re.search(r"[^\W_]", line) and bool(_STROKES.search(line))


def _field(line: str, number: int) -> list[str]:
    """The cells of a puzzle that is one word among others, such as its rating and solution."""
    fields = [
        field for field in _FIELD.findall(line) if _symbols(list(field), SIDES.get(len(field)))
    ]
    if not fields or (len(fields[0]) == 16 and len(_words(line)) in SIDES.keys() - {16}):
        return []
    if any(_EMPTY_CELLS.intersection(field) for field in fields[1:]):
        raise InputError(f"line {number}: it has several puzzles. Put each on a line of its own")
    if _EMPTY_CELLS.isdisjoint(fields[0]):
        _refuse_lost_puzzle(line.replace(fields[0], "", 1), len(fields[0]), number)
        if re.match(r'\s*("")?[,;]', line) and len(fields) == 1:
            raise InputError(f"line {number}: it has a solved grid, but an empty field before it")
    return list(fields[0])


def _refuse_lost_puzzle(rest: str, cells: int, number: int) -> None:
    """A full grid beside a damaged one is its solution, and must not be solved in its place."""
    cause = "A spreadsheet damages a puzzle that it takes for a number: import the column as text"
    if rounded := _ROUNDED.search(rest):
        raise InputError(f"line {number}: the puzzle has been rounded to {rounded[0]}. {cause}")
    for word in re.findall(rf"[\w{re.escape(BLANKS)}]+", rest):
        if 2 * sum(c.isdigit() or c in BLANKS for c in word) <= cells:
            continue
        if len(word) != cells:
            lost = f". Has it lost its leading zeros? {cause}" * (
                word.isdigit() and len(word) < cells
            )
            raise InputError(
                f"line {number}: the puzzle has {len(word)} cells, but its solution {cells}{lost}"
            )
        _grid([_Line(number, list(word))])  # which names a cell that is no digit


def _row_with_slip(line: str) -> list[str]:
    """The cells of a row that has a word in it, such as NaN. It is an error, and not a title."""
    if not re.search(r"[^\W\d_]", line):
        return []
    fields = [field.strip(' "') for field in re.split(r"[,;\t]", line)]
    fields = fields if len(fields) > 1 else _BORDERS.sub(" ", line).split()
    odd = [f for f in fields if not re.fullmatch(rf"[0-9]{{0,2}}(\.0)?|[{re.escape(BLANKS)}]", f)]
    if len(fields) not in BOXES or not any(len(field) > 2 for field in odd):
        return []
    cells = sum(map(bool, fields)) - len(odd)
    is_among_cells = len(odd) == 1 and cells > (2 if fields[0] in odd else 1)
    is_row = is_among_cells or all(field.lower() in _MISSING for field in odd)
    return [field.removesuffix(".0") for field in fields] if is_row else []


def _words(line: str) -> list[str]:
    line = _BORDERS.sub(" ", line)
    # A program that keeps blanks as NaN writes 5 as 5.0.
    fields = [re.sub(r"^([0-9]+)\.0$", r"\1", f.strip()) for f in re.split(r"[,;\t]", line)]
    is_table = len(fields) >= 4 and all(len(field) <= 2 for field in fields)
    if is_table:
        return [field for field in fields if field] if _EMPTY_CELLS & set(fields) else fields
    words = re.findall(r"[^\s,;]+", line)
    are_numbers = len(words) > 9 and all(len(word) <= 2 for word in words)
    return words if are_numbers else list("".join(words))


def _is_title(line: str, words: list[str]) -> bool:
    """Prose, with too few digits to be a puzzle that has a slip in it."""
    is_prose = re.search(r"[^\W\d_]{2}", line) and len(re.findall(r"[0-9.]", line)) < 16
    is_cells = _symbols(words, SIDES.get(len(words))) or _symbols(words, len(words))
    is_unbroken = re.search(r"[0-9A-Za-z.]{36}|[0-9.]{7}", line) and len(words) in SIDES
    return bool(is_prose) and not is_cells and not is_unbroken


def _grids(run: list[_Line | Grid]) -> list[Grid]:
    """The puzzles in neighbouring lines that have equally many cells."""
    lines = [line for line in run if isinstance(line, _Line)]
    if not lines:
        return [grid for grid in run if isinstance(grid, Grid)]
    length = len(lines[0].words)
    if not any(any(line.words) for line in lines) and len(lines) != length:
        return []  # the empty rows of a spreadsheet
    if _end_in_separators(lines):
        return _grids([_Line(line.number, line.words[:-1]) for line in lines])
    if length in SIDES and not (length == 16 and _are_rows_of_16(lines)):
        return [_grid([line]) for line in lines]
    if length not in BOXES:
        raise InputError(
            f"line {lines[0].number}: it has {length} cells, which is neither a sudoku (such as "
            "81 cells) nor a row of one (such as 9)"
        )
    if len(lines) == 1:
        raise InputError(
            f"line {lines[0].number}: it has {length} cells. That is too few for a sudoku, and the "
            "lines beside it are not rows of that length"
        )
    rows = _without_spacers(lines)
    if len(rows) % length:
        raise InputError(
            f"lines {lines[0].number} to {lines[-1].number}: rows of {length} cells make a grid "
            f"{length} at a time, but there are {len(rows)}. Is a row missing, or a cell of the "
            "next line?"
        )
    return [_grid(rows[at : at + length]) for at in range(0, len(rows), length)]


def _end_in_separators(lines: list[_Line]) -> bool:
    """Whether each row has an empty field too many."""
    side = len(lines[0].words) - 1
    are_whole = side in BOXES and len(lines) % side == 0
    return are_whole and not any(line.words[-1] for line in lines)


def _are_rows_of_16(lines: list[_Line]) -> bool:
    """Whether lines of 16 cells are rows of a large grid, and not each a whole 4 by 4 puzzle."""
    givens = {word for line in lines for word in line.words if not _is_blank(word)}
    return len(lines) >= 16 and not (givens and givens <= set("1234"))


def _without_spacers(lines: list[_Line]) -> list[_Line]:
    """A spreadsheet's empty row may be a row of blanks, or lie between grids."""
    side, full = len(lines[0].words), [line for line in lines if any(line.words)]
    if len(full) % side or not full:
        return lines
    if len(lines) > len(full) and len(lines) % side == 0:
        empty = next(line for line in lines if not any(line.words))
        raise InputError(f"line {empty.number}: is it a row of blanks? Write 0 in each blank cell")
    return full


def _grid(lines: list[_Line]) -> Grid:
    words = [word.upper() for line in lines for word in line.words]
    side = SIDES[len(words)]
    symbols = _alphabet(words, side)
    for line in lines:
        if stray := [word for word in line.words if _digit(word, symbols) is None]:
            raise InputError(
                f"line {line.number}: {stray[0]!r} is not in a {side} by {side} sudoku, whose "
                f"digits here are {symbols[0]} to {symbols[-1]}. Write `.` for a blank"
            )
    cells = bytes([_digit(word, symbols) or 0 for word in words])
    return Grid(cells, symbols, lines[0].number, is_drawn=len(lines) > 1)


def _symbols(words: list[str], side: int | None) -> Symbols | None:
    """The alphabet of `words`, if they can be cells of a sudoku of that side."""
    if side not in BOXES:
        return None
    symbols = _alphabet(words, side)
    return symbols if all(_digit(word, symbols) is not None for word in set(words)) else None


def _alphabet(words: list[str], side: int) -> Symbols:
    """Above 9, digits go on as numbers or letters, start at 0, or are letters throughout."""
    distinct = {word.upper() for word in words}
    givens = {word for word in distinct if not _is_blank(word)}
    if side <= 9:
        return DIGITS[:side]
    if any(len(word) > 1 for word in givens):
        return NUMBERS[:side]
    if givens and givens <= set(LETTERS):
        return LETTERS[:side]
    has_other_blanks = bool(distinct - givens - {"0"})
    is_full = words.count("0") == side and len(givens) == side - 1
    if "0" in distinct and DIGITS[side - 1] not in givens and (has_other_blanks or is_full):
        return ("0", *DIGITS[: side - 1])
    return DIGITS[:side]


def _digit(word: str, symbols: Symbols) -> int | None:
    for spelling in (word.upper(), word.lstrip("0")):
        if spelling in symbols:
            return symbols.index(spelling) + 1
    return 0 if _is_blank(word) or (word in ("x", "X") and len(symbols) <= 9) else None


def _is_blank(word: str) -> bool:
    return not word.strip(BLANKS + "0")
