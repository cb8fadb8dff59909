"""A table, and the numbers in its columns."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import cached_property, partial
from operator import itemgetter
from os import PathLike

from tremaux.errors import InputError
from tremaux.support.phrases import some
from tremaux.tables import layout, workbook
from tremaux.tables.layout import LARGEST, MOST_CELLS, MOST_LINES, Row
from tremaux.tables.numerals import (
    MARK,
    Numeral,
    Spelling,
    check_decimal,
    complaint,
    is_blank,
    numeral,
    shape_of,
    shapes_of,
)
from tremaux.tables.text import is_workbook
from tremaux.textfile import read_text

_CELLS = itemgetter(1)


@dataclass(frozen=True)
class Table:
    """Columns count from 0 here, and from 1 in messages."""

    source: str
    """What messages call the file."""
    names: tuple[str, ...]
    """The header, or nothing if the file has none."""
    rows: list[Row]
    """The data: no titles, header or empty rows."""
    separator: str
    decimal: str | None = None
    """The decimal mark, if the user named it or the file is a spreadsheet."""
    titles: tuple[Row, ...] = ()
    """The rows above the data, with the header."""

    @cached_property
    def width(self) -> int:
        return max(len(self.names), max(map(len, map(_CELLS, self.rows)), default=0))

    def name(self, column: int) -> str:
        """Empty if the header has none for it."""
        return Row(0, self.names).cell(column)

    def find(self, *names: str) -> int | None:
        """The column with the first of `names` that any has, or None.

        Case, spaces and punctuation do not matter, nor does a unit: "time" finds "Time (ms)".
        """
        for name in names:
            for plain in (str.strip, _plain, _without_unit):
                wanted = name.strip() if plain is str.strip else _plain(name)
                found = [i for i, given in enumerate(self.names) if plain(given) == wanted != ""]
                if len(found) > 1:
                    places = " and ".join(str(i + 1) for i in found)
                    raise InputError(f"{self.source}: columns {places} are each called {name!r}")
                if found:
                    return found[0]
        return None

    def column(self, name: str) -> int:
        """The column that a user asks for, by its name or by its place from 1."""
        if (found := self.find(name)) is not None:
            return found
        if re.fullmatch("[0-9]{1,9}", name) and 1 <= int(name) <= self.width:
            return int(name) - 1
        known = self.listing(list(range(self.width)))
        raise InputError(f"{self.source} has no column {name!r}. Its columns are {known}")

    def listing(self, columns: list[int]) -> str:
        """Some columns, for a message."""
        return some([repr(self.name(i)) if self.name(i) else i + 1 for i in columns], 20)

    def numeric_columns(self) -> list[int]:
        """The columns in which at least half of the filled cells are numbers."""
        balance: dict[int, list[bool]] = {}
        for row in self.rows[: layout.SAMPLE]:
            for column, cell in enumerate(row.cells):
                if not is_blank(cell):
                    balance.setdefault(column, []).append(numeral(cell) is not None)
        return sorted(i for i, found in balance.items() if 2 * sum(found) >= len(found))

    def having(self, column: int) -> "Table":
        """Without the rows that are blank in `column`."""
        texts = self.texts(column)
        blanks = set(filter(is_blank, {text for text in texts if not text[-1:].isdigit()}))
        if not blanks:
            return self
        return replace(
            self, rows=[r for r, t in zip(self.rows, texts, strict=True) if t not in blanks]
        )

    def head(self, count: int) -> "Table":
        return replace(self, rows=self.rows[:count])

    def has_marks(self, column: int) -> bool:
        """Whether a cell of `column` ends in CR or DR."""
        text = "\n".join(self.texts(column))
        return any(map(text.__contains__, "RrBb")) and bool(re.search(f"(?m){MARK}$", text))

    def unmarked(self, column: int) -> "Table":
        """Without the CR and DR in `column`."""
        rows, strip = [], partial(re.compile(rf"\s*{MARK}$").sub, "")
        for line, cells in self.rows:
            own = map(strip, cells[column : column + 1])
            rows.append(Row(line, (*cells[:column], *own, *cells[column + 1 :])))
        return replace(self, rows=rows)

    def texts(self, column: int) -> list[str]:
        return [cells[column] if column < len(cells) else "" for _, cells in self.rows]

    def numbers(self, column: int) -> list[Decimal]:
        """The exact value in each row. Any other cell, a blank one too, is an `InputError`."""
        shaped = shapes_of(texts := self.texts(column))
        numerals = {shape: numeral(shape) for shape in dict.fromkeys(shaped)}
        decimal = self._decimal(numerals.values())
        first = next((read.currency for read in numerals.values() if read and read.currency), "")
        spellings: dict[str, Spelling] = {}
        for shape, read in numerals.items():
            if read and read.currency not in ("", first):
                cause = f"this is in {read.currency}, but earlier rows in {first}"
                raise self.error(self.rows[shaped.index(shape)], cause)
            if read is None or (spelling := read.spelling(decimal)) is None:
                row = self.rows[shaped.index(shape)]
                raise self.error(row, complaint(row.cell(column), decimal))
            spellings[shape] = spelling
        return list(map(Spelling.read, map(spellings.__getitem__, shaped), texts))

    def decimal_of(self, column: int) -> str | None:
        """The decimal mark of `column`: "point", "comma", or None if nothing tells."""
        return self._decimal(map(numeral, _distinct_shapes(row.cell(column) for row in self.rows)))

    def error(self, row: Row, cause: str) -> InputError:
        return InputError(f"{self.source}, line {row.line}: {cause}")

    def _decimal(self, column: Iterable[Numeral | None]) -> str | None:
        """The decimal mark that the column shows; else that of the others; else a guess by
        separator.
        """
        numerals = []
        for read in filter(None, column):
            if own := self.decimal or read.proves:
                return own
            numerals.append(read)
        cells = [cell for row in self.rows[: layout.SAMPLE] for cell in row.cells]
        others = {read.proves for read in map(numeral, cells) if read} - {None}
        # In a file with semicolons, 3.14 may be a section or a date beside decimal commas.
        if len(others) == 1 and (others == {"comma"} or self.separator != ";"):
            return others.pop()
        uses_points = all(read.point and read.point.gap != "," for read in numerals)
        is_plain = self.separator in (",", layout.SPACES) and not others
        return "point" if is_plain and uses_points else None


def _distinct_shapes(cells: Iterable[str]) -> Iterator[str]:
    """Lazily, since the first cell mostly settles the question."""
    seen: set[str] = set()
    for cell in cells:
        if (shaped := shape_of(cell)) not in seen:
            seen.add(shaped)
            yield shaped


def _plain(name: str) -> str:
    return re.sub(r"[\W_]+", "", name.casefold())


def _without_unit(name: str) -> str:
    return _plain(re.split(r"[(\[]", name)[0])


def read(
    path: str | PathLike[str],
    *,
    decimal: str | None = None,
    columns: int = 1,
    sheet: str | None = None,
) -> Table:
    """The table in a text file or a spreadsheet of at most 64 MiB, or on stdin for `-`.

    `sheet` names the sheet of a workbook that has numbers on several. For the rest, see `parse`.
    """
    source = "stdin" if str(path) == "-" else str(path)
    if is_workbook(path):
        check_decimal(decimal)
        rows, decimal = workbook.read_rows(path, sheet, decimal)
        return _with_header(rows, source, "\t", decimal)
    if sheet is not None:
        raise InputError(f"{source} is not a spreadsheet, so it has no sheet {sheet!r}")
    return parse(read_text(path, LARGEST), source, decimal=decimal, columns=columns)


def parse(
    text: str, source: str = "the table", *, decimal: str | None = None, columns: int = 1
) -> Table:
    """The table in `text`, in linear time.

    `decimal` is "point", "comma", or None to tell from the numbers. `columns` is the fewest that
    the caller expects: with 1, lines such as `12,5` are numbers, and with 2 they are pairs.
    """
    check_decimal(decimal)
    text = re.sub(r"\r\n?", "\n", text) + "\n"
    if text.count("\n") > MOST_LINES:
        raise InputError(f"{source} has more than the limit of {MOST_LINES:,} lines")
    if max(map(text.count, ",;\t|")) > MOST_CELLS:
        raise InputError(f"{source} has more than the limit of {MOST_CELLS:,} cells")
    if listed := re.fullmatch(r"\s*\[([^][]*)\]\s*", text):  # as Python prints a list
        text = " ".join(listed[1].replace(",", ";").split()) + "\n"
    try:
        separator = layout.find_separator(text, columns, decimal)
        rows = list(layout.split(re.sub(r'\A"?sep=."?\n', "\n", text), separator))
    except InputError as error:
        raise InputError(f"{source}, {error}") from None
    return _with_header(rows, source, separator, decimal)


def _with_header(rows: list[Row], source: str, separator: str, decimal: str | None) -> Table:
    header, start = layout.find_header(rows)
    names = header.cells if header else ()
    data = [row for row in rows[start:] if row.cells != names]  # each page may repeat the header
    table = Table(source, names, data, separator, decimal, tuple(rows[:start]))
    for row in data if header and header.filled > 1 and table.width > len(names) else ():
        if any(row.cells[len(table.names) :]):
            raise table.error(
                row,
                f"{len(row.cells)} cells, but the header has {len(table.names)}. "
                f"A cell that holds {separator!r} must be in quotation marks",
            )
    return table
