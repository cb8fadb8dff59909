"""The amounts in a file, and the rows that they stand in."""

import re
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from decimal import MAX_PREC, Context, Decimal, localcontext
from functools import reduce
from itertools import compress
from os import PathLike
from unicodedata import normalize

from tremaux import tables
from tremaux.errors import InputError
from tremaux.puzzles.subset_sum.columns import amount_columns, check_currency
from tremaux.puzzles.subset_sum.instance import MAX_VALUES
from tremaux.puzzles.subset_sum.signs import Signs, credits_less_debits
from tremaux.puzzles.subset_sum.totals import Candidates
from tremaux.support.phrases import some
from tremaux.tables import Row, Table

_EXACT = Context(prec=MAX_PREC)


@dataclass(frozen=True)
class Ledger:
    values: list[Decimal]
    rows: list[Row]
    """The row of each value. In a list with several numbers on a line, `line` is its place."""
    columns: tuple[int, ...]
    """Where the amounts are: one column, or the credits and the debits."""
    decimal: str | None
    """The file's decimal mark, if it shows one."""
    notes: list[str]
    """What the reader chose or left out, for the user."""
    groups: list[Hashable] | None = None
    """For each value, what its row has in the columns named by `by`."""

    def label(self, index: int) -> list[str]:
        """What else the row of a value holds."""
        cells = enumerate(self.rows[index].cells)
        return [cell for i, cell in cells if cell and i not in self.columns]

    def number(self, text: str) -> Decimal:
        """A number that the user typed. The file settles one that could be read in two ways."""
        try:
            return tables.number(text)
        except InputError:
            return tables.number(text, self.decimal)


def total(values: Iterable[Decimal]) -> Decimal:
    """The exact sum. The built-in `sum` would round it to 28 digits."""
    return reduce(_EXACT.add, values, Decimal(0))


def read(
    path: str | PathLike[str],
    column: str | None = None,
    decimal: str | None = None,
    *,
    sheet: str | None = None,
    by: Sequence[str] = (),
    ignore: Sequence[str] = (),
) -> Ledger:
    """A list of numbers, or one `column` of a table: its name, or its place from 1.

    `by` names the columns that make `groups`, and `ignore` those that are not to be taken for
    currencies or for debit and credit marks. Raises `InputError` for whatever is ambiguous.
    """
    is_table = by or (column is not None and re.fullmatch("[2-9]", column))
    table = tables.read(path, decimal=decimal, columns=2 if is_table else 1, sheet=sheet)
    if len(table.rows) > MAX_VALUES:
        raise InputError(f"{table.source} has more than the limit of {MAX_VALUES:,} rows")
    if not table.rows:
        raise InputError(f"{table.source} has no amounts")
    notes: list[str] = []
    if doubtful := [row.line for row in table.titles if re.search("[0-9]", "".join(row.cells))]:
        notes.append(f"left out, as a title or header: {_listed(doubtful)}")
    if column is None:
        table = _as_list(table)
        _refuse_cut_amounts(table)
    at = amount_columns(table, notes) if column is None else (table.column(column),)
    table = _with_amounts(table, at, notes)
    if decimal is None and table.width == 1:
        _refuse_numbered_pairs(table)
    ignored = set(map(table.column, ignore))
    others = [i for i in range(table.width) if i not in at and i not in ignored]
    with localcontext(_EXACT):
        table, values = _items(table, at, others, ignored, notes)
    groups = _groups(table, list(map(table.column, by))) if by else None
    check_currency(table, at[0], others, groups)
    return Ledger(values, table.rows, at, table.decimal_of(at[0]), notes, groups)


def _as_list(table: Table) -> Table:
    """Where the cells are not true columns, a table with one row for each amount."""
    if _is_running_list(table):
        cells = [cell for row in table.rows for cell in row.cells if cell]
        return replace(table, names=(), rows=[Row(i, (c,)) for i, c in enumerate(cells, 1)])
    if _is_labelled_list(table):
        rows = [Row(line, (" ".join(cells[:-1]), cells[-1])) for line, cells in table.rows]
        return replace(table, rows=rows)
    return table


def _with_amounts(table: Table, columns: tuple[int, ...], notes: list[str]) -> Table:
    """Without the rows that are blank in all of `columns`."""
    filled = [table.having(column) for column in columns]
    if any(part is table for part in filled):
        return table
    lines = {row.line for part in filled for row in part.rows}
    if not lines:
        raise InputError(f"{table.source} has no amounts in column {table.listing([*columns])}")
    if blank := [row.line for row in table.rows if row.line not in lines]:
        notes.append(f"left out, with no amount: {_listed(blank)}")
    return replace(table, rows=[row for row in table.rows if row.line in lines])


def _items(
    table: Table, at: tuple[int, ...], others: list[int], ignored: set[int], notes: list[str]
) -> tuple[Table, list[Decimal]]:
    """The rows that are not totals, and their amounts with the right signs."""
    totals = Candidates(table, at)
    if len(at) == 2:
        values = credits_less_debits(table, at[0], at[1], notes)
    else:
        signs = Signs(table, at[0], others)
        values = (table.unmarked(at[0]) if signs.are_suffixes else table).numbers(at[0])
        if signs.column not in ignored:
            alone = {i for i in totals.possible if table.rows[i].filled == 1}
            values = signs.apply(values, totals.named | alone, notes)
    found = totals.adding_up(values)
    wrong = totals.certain - found
    for rows, remark in [
        (found, "left out, as a total"),
        (wrong, "left out, as a total, though it is not the sum of the rows above"),
        (totals.named - found - wrong, "kept, though called a total, as it adds up no rows"),
    ]:
        if rows:
            notes.append(f"{remark}: {_listed([table.rows[i].line for i in sorted(rows)])}")
    if not (found or wrong):
        return table, values
    kept = [i not in found and i not in wrong for i in range(len(values))]
    return replace(table, rows=list(compress(table.rows, kept))), list(compress(values, kept))


def _groups(table: Table, columns: list[int]) -> list[Hashable]:
    """Case, spacing and the way that accents are encoded do not tell two groups apart."""
    keys = []
    for column in columns:
        texts = table.texts(column)
        if "" in texts:
            cause = f"column {table.listing([column])} is empty, so the row is in no group"
            raise table.error(table.rows[texts.index("")], f"{cause}. Fill it in")
        plain = {text: " ".join(normalize("NFKC", text).casefold().split()) for text in set(texts)}
        keys.append(map(plain.__getitem__, texts))
    return list(zip(*keys, strict=True))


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


def _listed(lines: list[int]) -> str:
    return f"row{'s' * (len(lines) > 1)} {some(lines, 5)}"
