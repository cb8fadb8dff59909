"""The amounts in a file, and the rows that they stand in."""

import decimal
import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import reduce
from itertools import compress
from os import PathLike

from tremaux import tables
from tremaux.errors import InputError
from tremaux.puzzles.subset_sum.instance import MAX_VALUES
from tremaux.support.phrases import some
from tremaux.tables import Row, Table

AMOUNTS = ("amount", "value", "total", "sum", "betrag", "montant", "importe", "importo", "bedrag")
_TOTAL = re.compile(r"(grand |sub-? ?)?(totals?|sum|summe|gesamt|totale|totaal|somme)\W*", re.I)
_EXACT = decimal.Context(prec=decimal.MAX_PREC)


@dataclass(frozen=True)
class Ledger:
    values: list[Decimal]
    rows: list[Row]
    """The row of each value. In a list with several numbers on a line, `line` is its place."""
    column: int
    decimal: str | None
    """The file's decimal mark, if it shows one."""
    notes: list[str]
    """What the reader chose or left out, for the user."""

    def label(self, index: int) -> list[str]:
        """What else the row of a value holds."""
        return [cell for i, cell in enumerate(self.rows[index].cells) if cell and i != self.column]

    def number(self, text: str) -> Decimal:
        """A number that the user typed. The file settles one that could be read in two ways."""
        try:
            return tables.number(text)
        except InputError:
            return tables.number(text, self.decimal)


def total(values: Iterable[Decimal]) -> Decimal:
    """`sum` would round to 28 digits."""
    return reduce(_EXACT.add, values, Decimal(0))


def read(
    path: str | PathLike[str], column: str | None = None, decimal: str | None = None
) -> Ledger:
    """A list of numbers, or one `column` of a table: its name, or its place from 1."""
    is_later = column is not None and re.fullmatch("[2-9]", column)
    table = tables.read(path, decimal=decimal, columns=2 if is_later else 1)
    if len(table.rows) > MAX_VALUES:
        raise InputError(f"{table.source} has more than the limit of {MAX_VALUES:,} rows")
    notes: list[str] = []
    if doubtful := [row.line for row in table.titles if re.search("[0-9]", "".join(row.cells))]:
        notes.append(f"left out, as a title or header: {_listed(doubtful)}")
    if not table.rows:
        if table.names:
            notes.append(f"{table.source} holds no numbers")
        return Ledger([], [], 0, decimal, notes)
    if column is None and _is_running_list(table):
        cells = [cell for row in table.rows for cell in row.cells if cell]
        table = replace(table, names=(), rows=[Row(i, (c,)) for i, c in enumerate(cells, 1)])
    elif column is None and _is_labelled_list(table):
        rows = [Row(line, (" ".join(cells[:-1]), cells[-1])) for line, cells in table.rows]
        table = replace(table, rows=rows)
    if column is None:
        _refuse_cut_amounts(table)
    at = _amount_column(table, notes) if column is None else table.column(column)
    filled = table.having(at)
    if filled is not table:
        blank = sorted({row.line for row in table.rows} - {row.line for row in filled.rows})
        notes.append(f"left out, with no amount: {_listed(blank)}")
    values = filled.numbers(at)
    if decimal is None and table.width == 1:
        _refuse_numbered_pairs(filled)
    rows = filled.rows
    if totals := _totals(rows, values):
        notes.append(f"left out, as a total: {_listed([rows[i].line for i in sorted(totals)])}")
        kept = [i not in totals for i in range(len(rows))]
        values, rows = list(compress(values, kept)), list(compress(rows, kept))
    return Ledger(values, rows, at, filled.decimal_of(at), notes)


def _is_running_list(table: Table) -> bool:
    """Numbers side by side that form no columns: one line of them, or a paragraph."""
    if table.width == 1 or table.names:
        return False
    if table.width > MAX_VALUES:
        raise InputError(f"{table.source} has more than the limit of {MAX_VALUES:,} values")
    if len(table.rows) == 1:
        return len(table.numeric_columns()) == table.rows[0].filled
    # A comma on some lines only may be a decimal comma, unless it also ends them.
    is_wrapped = all(not row.cells[-1] for row in table.rows[:-1])
    is_ragged = table.separator == " " and len({row.filled for row in table.rows}) > 1
    is_numeric = len(table.numeric_columns()) == max(row.filled for row in table.rows) > 1
    return is_numeric and (is_ragged or (is_wrapped and bool(table.rows[-1].cells[-1])))


def _is_labelled_list(table: Table) -> bool:
    """Lines such as `Car loan 250`: some words, and then the only number."""
    words = (cell for row in table.rows for cell in row.cells[:-1])
    is_plain = table.separator == " " and not table.names
    return is_plain and not any(re.search("[0-9]|^[-(]$", word) for word in words)


def _amount_column(table: Table, notes: list[str]) -> int:
    numeric = table.numeric_columns()
    named = table.find(*AMOUNTS)
    if named is not None and (named in numeric or table.names[named].lower() in AMOUNTS[:2]):
        if len(numeric) > 1:
            notes.append(f"the amounts are from column {table.listing([named])}")
        return named
    if len(numeric) == 1 or table.width == 1:
        return numeric[0] if numeric else 0
    if not numeric:
        raise InputError(f"{table.source} has no column of numbers")
    raise InputError(
        f"{table.source} has several columns of numbers: {table.listing(numeric)}. "
        "Choose one with --column"
    )


def _refuse_cut_amounts(table: Table) -> None:
    """In `Rent 12,50` the comma may lie inside the amount."""
    if table.separator != "," or table.names or table.width != 2:
        return
    cut = [row for row in table.rows if len(row.cells) > 1]
    if all(re.search(r"\s\W?[0-9]{1,3}$", row.cells[0]) for row in cut):
        raise table.error(
            cut[0],
            f"the comma in {','.join(cut[0].cells)[:60]!r} could belong to the amount. If so, put "
            "a semicolon before each amount; if not, add --column 2",
        )


def _refuse_numbered_pairs(table: Table) -> None:
    """The lines 1,50 and 2,75 and 3,20 could as well be numbered amounts."""
    texts = table.texts(0)
    if len(texts) > 2 and all(text.startswith(f"{i},") for i, text in enumerate(texts, 1)):
        raise table.error(
            table.rows[0],
            f"{texts[0]!r} could be one number or two. "
            "Say which with --decimal comma or --column 2",
        )


def _totals(rows: list[Row], values: list[Decimal]) -> set[int]:
    """The rows that are called a total, or are last and unnamed, and do add up the rows above."""
    found: set[int] = set()
    whole = part = Decimal(0)
    with decimal.localcontext(_EXACT):
        for i, value in enumerate(values):
            if value in (whole, part) and i and _is_called_total(rows, i):
                found.add(i)
                part = Decimal(0)
            else:
                whole, part = whole + value, part + value
    return found


def _is_called_total(rows: list[Row], i: int) -> bool:
    is_bare = i + 1 == len(rows) > 2 and rows[i].filled == 1 < rows[i - 1].filled
    return is_bare or any(map(_TOTAL.fullmatch, rows[i].cells))


def _listed(lines: list[int]) -> str:
    return f"row{'s' * (len(lines) > 1)} {some(lines, 5)}"
