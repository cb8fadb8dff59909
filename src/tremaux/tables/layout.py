"""Where the cells are: the separator, the title rows and the header."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice, takewhile
from typing import NamedTuple

from tremaux.errors import InputError
from tremaux.tables.numerals import numeral

LARGEST = 2**26
MOST_LINES = 1_100_000  # a little more than a spreadsheet holds
MOST_CELLS = 16_000_000
SAMPLE = 200
"""The layout is told from this many rows."""
SPACES, WHOLE_LINES = " ", ""
_WORD = re.compile(r"[^ \t\n]+")


class Row(NamedTuple):
    line: int
    """Where the row starts in the file, from 1."""
    cells: tuple[str, ...]

    def cell(self, column: int) -> str:
        return self.cells[column] if column < len(self.cells) else ""

    @property
    def filled(self) -> int:
        return len(self.cells) - self.cells.count("")


def split(text: str, separator: str) -> Iterator[Row]:
    """The rows that hold anything, comments aside."""
    for line, cells in _records(text, separator):
        if any(stripped := tuple(map(str.strip, cells))):
            yield tuple.__new__(Row, (line, stripped))  # in half the time of Row(...)


def _records(text: str, separator: str) -> Iterator[tuple[int, list[str]]]:
    if separator in (SPACES, WHOLE_LINES):
        for line, content in enumerate(io.StringIO(text), 1):
            if not content.startswith("#"):
                cells = _WORD.findall(content) if separator else [content.strip()]
                yield line, [cell.strip('"') for cell in cells]
            elif separator and line == 1 and not re.search("[0-9]", content):
                yield line, content[1:].split()  # the header, as NumPy and gnuplot users write it
        return
    reader, line = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True), 1
    try:
        for cells in reader:
            if reader.line_num > line and _has_open_quote(cells, separator, reader.line_num - line):
                raise InputError(f"line {line}: a quotation mark is never closed")
            yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"line {line}: {error}. Is a quotation mark never closed?") from None


def _has_open_quote(cells: list[str], separator: str, breaks: int) -> bool:
    """Whether the last cell swallowed the rest of the file, with its final line break."""
    return separator in cells[-1] and sum(cell.count("\n") for cell in cells) > breaks


def _sample(text: str, separator: str) -> list[Row]:
    rows: list[Row] = []
    try:
        for row in islice(split(text, separator), SAMPLE):
            rows.append(row)
    except InputError:
        pass  # it is raised again if this separator is the one
    return rows


def _has_number(row: Row) -> bool:
    return any(map(numeral, row.cells))


def find_separator(text: str, columns: int, decimal: str | None) -> str:
    """A character, `SPACES` or `WHOLE_LINES`, for a table of at least so many `columns`."""
    if declared := re.match(r'"?sep=([^\w\n"])"?\n', text):  # as Excel reads it
        return declared[1]
    text = text[: 2**20] + "\n"
    samples = {mark: _sample(text, mark) for mark in ("\t", ";", "|", ",", SPACES)}
    scores = {
        mark: sum(len(row.cells) > 1 and _has_number(row) for row in rows)
        for mark, rows in samples.items()
    }
    lines = _sample(text, WHOLE_LINES)
    whole = sum(map(_has_number, lines)) if columns == 1 else 0
    best = max(whole, *scores.values())
    # Commas and spaces also occur inside numbers, so the other marks go first.
    for mark, rows in samples.items():
        is_inside = mark in ", " and whole and _is_list(lines, rows, mark, decimal)
        if 2 * scores[mark] >= best > 0 and not is_inside:
            return mark
    if whole:
        return WHOLE_LINES
    return max("\t;|,", key=text.count) if re.search("[\t;|,]", text) else WHOLE_LINES


def _is_list(lines: list[Row], rows: list[Row], mark: str, decimal: str | None) -> bool:
    """Whether `mark`, which would cut `lines` into `rows`, rather lies inside their numbers."""
    whole = {line.line for line in lines if _has_number(line)}
    data = [row for row in rows if all(numeral(cell) for cell in row.cells if cell)]
    if any(row.line not in whole or "" in row.cells for row in data):
        return False
    if 2 * len(whole) < sum(map(_has_number, rows)):
        return False
    widths = {len(row.cells) for row in data}
    if len(widths) != 1 or widths == {1} or (mark, decimal) == (",", "comma"):
        return True
    above = [line.cells[0] for line in lines if line.line < data[0].line]
    if above and mark == "," and above[-1].count(",") + 1 in widths:
        return False  # it has a header
    if mark == SPACES:
        is_marked = any(re.search("[.,]", row.cells[-1]) for row in data)
        return is_marked or any(cell[0] == "0" for row in data for cell in row.cells[1:])
    return len(data) > 1 or len(data[0].cells) == 2


def find_header(rows: list[Row]) -> tuple[Row | None, int]:
    """The row that names the columns, and the index of the first row of data."""
    rows = rows[:SAMPLE]
    data = [row for row in rows if _has_number(row)]
    if not data:
        return (rows[0], 1) if rows else (None, 0)
    width = Counter(row.filled for row in reversed(data)).most_common(1)[0][0]
    numeric = Counter(i for row in data for i, cell in enumerate(row.cells) if numeral(cell))
    needed = [i for i, times in numeric.items() if 2 * times > len(data)]
    top = _top(rows, width, needed)
    headers = [
        at
        for at, row in enumerate(top)
        if not _is_data(row) and (row.filled >= width or _covers(row, needed))
    ]
    if not headers:
        return None, next(at for at, row in enumerate(rows) if _is_data(row))
    at = max(headers, key=lambda at: (rows[at].filled, at))
    return rows[at], at + 1


def _top(rows: list[Row], width: int, numeric: list[int]) -> list[Row]:
    """The rows that are above the data.

    A title may hold a number, but it has another shape than the data, or an empty row follows it.
    """

    def is_title(row: Row) -> bool:
        is_aligned = not numeric or any(row.cell(column) for column in numeric)
        return not (_is_data(row) and row.filled >= width and is_aligned)

    top = list(takewhile(is_title, rows))
    gap = next((at for at in range(1, len(rows) - 1) if rows[at].line > rows[at - 1].line + 1), 0)
    is_header = rows[gap].filled >= width > 1 and not _is_data(rows[gap])
    is_header &= all(row.cells != rows[gap].cells for row in top)  # or it heads a second page
    return rows[: gap + 1] if is_header and len(top) < gap <= len(rows) // 2 else top


def _covers(row: Row, columns: list[int]) -> bool:
    """A header may leave a column unnamed, as pandas does its index."""
    named = [bool(row.cell(column)) for column in columns]
    return any(named) and all(named[1:]) and (row.filled > 1 or not row.cell(0))


def _is_data(row: Row) -> bool:
    """A mistyped number, such as 1O.5, must not pass for a header and be dropped."""
    return _has_number(row) or any(
        re.fullmatch(r"[\W_]*[0-9][^a-z]*[a-z]?[^a-z]*|#?n/a|nan", cell[:40], re.IGNORECASE)
        for cell in row.cells
    )
