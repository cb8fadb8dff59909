"""Debits and credits: the signs that a ledger writes as marks, or as two columns."""

import re
from decimal import Decimal

from tremaux.errors import InputError
from tremaux.puzzles.subset_sum.columns import words
from tremaux.tables import Table
from tremaux.tables.layout import SAMPLE
from tremaux.tables.numerals import numeral, shapes_of

CREDIT, DEBIT, UNMARKED, UNKNOWN = 1, -1, 0, 2

_CREDITS = "c cr crdt credit crédit h haben bij in deposit + creditnote creditmemo gutschrift"
_DEBITS = "d dr db dbit debit débit s soll af out withdrawal -"
_MARKS = dict.fromkeys(_CREDITS.split(), CREDIT) | dict.fromkeys(_DEBITS.split(), DEBIT)
_MARKS |= dict.fromkeys(["", "invoice", "inv", "bill", "rechnung"], UNMARKED)
_SETTLEMENTS = ("payment", "receipt")
_HEADINGS = {"dc", "cd", "drcr", "crdr", "sh", "sign", "type", "mark", "indicator", "direction"}
_PLAIN_MARKS = {"cr", "credit", "debit", "creditnote", "creditmemo", "soll", "haben", "af", "bij"}


class Signs:
    """The side of each row that has one. `others` are the columns that may hold the marks."""

    def __init__(self, table: Table, amount: int, others: list[int]) -> None:
        self.table, self.column = table, amount
        self.sides = _suffixes(table, amount)
        self.are_suffixes = self.sides is not None
        for column in () if self.are_suffixes else others:
            if (sides := _marks(table, column)) is not None:
                if self.sides not in (None, sides):
                    raise InputError(
                        f"{table.source}: columns {table.listing([self.column, column])} mark "
                        "debits and credits differently. Name one with --ignore"
                    )
                self.column, self.sides = column, sides

    def apply(self, values: list[Decimal], totals: set[int], notes: list[str]) -> list[Decimal]:
        """The values with their signs. The rows in `totals` need no mark."""
        if self.sides is None:
            return values
        rows = [i for i, value in enumerate(values) if value and i not in totals]
        sides = {self.sides[i] for i in rows}
        below, above = ({self.sides[i] for i in rows if (values[i] < 0) == b} for b in (1, 0))
        marked = {CREDIT, DEBIT}
        is_signed = len(below & marked) == 1 and not below & above & marked
        if len(sides) < 2 or not sides & marked or is_signed:
            return values
        if below:
            raise self._error(next(i for i in rows if values[i] < 0), "has a minus sign as well")
        if UNKNOWN in sides or len(sides) == 3:
            odd = UNKNOWN if UNKNOWN in sides else UNMARKED
            raise self._error(next(i for i in rows if self.sides[i] == odd), "has neither mark")
        # If only one kind is marked, such as credit notes among invoices, those rows are negative.
        # If both are, the debits are.
        flipped = sum(sides) or DEBIT
        kind, name = "debits" if flipped == DEBIT else "credits", self.table.listing([self.column])
        notes.append(f"{kind}, as marked in column {name}, count as negative")
        return [
            value.copy_negate() if value and side == flipped else value
            for value, side in zip(values, self.sides, strict=True)
        ]

    def _error(self, index: int, fault: str) -> InputError:
        name = self.table.listing([self.column])
        return self.table.error(
            self.table.rows[index],
            f"column {name} marks debits and credits, but this row {fault}. Correct it, or to "
            f"take the amounts as they are written, add --ignore {name}",
        )


def _mark(cell: str) -> str:
    return re.sub(r"[\s.]", "", cell.casefold())


def _suffixes(table: Table, amount: int) -> list[int] | None:
    """The sides in cells such as `40.00 DR`."""
    if not table.has_marks(amount):
        return None
    shapes = shapes_of(table.texts(amount))
    sides = {s: _MARKS[_mark(read.mark)] if (read := numeral(s)) else 0 for s in set(shapes)}
    return [sides[shape] for shape in shapes]


def _marks(table: Table, column: int) -> list[int] | None:
    """The sides that `column` gives, or None if it is about something else."""
    heading = words(table.name(column))
    is_headed = bool(heading & _HEADINGS) or {_MARKS.get(w) for w in heading} >= {CREDIT, DEBIT}
    if not is_headed and set(map(_mark, table.head(SAMPLE).texts(column))) - _MARKS.keys():
        return None
    texts = table.texts(column)
    marks = {text: _mark(text) for text in set(texts)}
    if "invoice" in marks.values():  # on a bank statement, a payment may go either way
        marks = {t: "credit" if mark in _SETTLEMENTS else mark for t, mark in marks.items()}
    found = set(marks.values())
    # A lone C or Dr may be part of a name, so it needs a heading or its opposite to count.
    is_pair = {_MARKS.get(mark) for mark in found} >= {CREDIT, DEBIT}
    is_lettered = all(len(mark) < 2 for mark in found)
    is_known = found <= _MARKS.keys()
    is_sure = is_headed or (is_pair and not (is_lettered and heading))
    if not ((is_known and is_sure) or found & _PLAIN_MARKS or (is_headed and "dr" in found)):
        return None
    return [_MARKS.get(marks[text], UNKNOWN) for text in texts]


def credits_less_debits(table: Table, credit: int, debit: int, notes: list[str]) -> list[Decimal]:
    """For a table with a column for each side. Some banks also give each debit a minus sign."""
    credits, debits = (
        dict(zip(filled.rows, filled.numbers(column), strict=True))
        for column in (credit, debit)
        for filled in [table.having(column)]
    )
    if not any(value > 0 for value in debits.values()):
        debits = {row: value.copy_abs() for row, value in debits.items()}
    notes.append(f"the amounts are column {table.listing([credit])} less {table.listing([debit])}")
    return [credits.get(row, Decimal(0)) - debits.get(row, 0) for row in table.rows]
