"""The rows of a ledger that only add up other rows."""

import re
from collections import Counter
from decimal import Decimal
from itertools import accumulate, compress, count
from operator import add, itemgetter

from tremaux.tables import Row, Table

_STEMS = ("total", "totaal", "sum", "gesamt", "somme", "ergebnis", "forward")
_WORD = r"(?:totals?|totale|totaal|sum|summe|gesamt(?:summe|betrag)?|somme|ergebnis)"
_MENTIONED = re.compile(rf"\b{_WORD}\b", re.I)
"""A word for a total that could also be part of a company's name."""
_CERTAIN = re.compile(
    rf"\b(?:(?:grand|sub|sous|running|page)[- ]?{_WORD}|zwischensumme|gesamtergebnis"
    rf"|carried forward)\b|^{_WORD}(?: for\b|:)",
    re.I,
)


class Candidates:
    """The rows that may be totals, by how they look. `amounts` are the columns of amounts."""

    def __init__(self, table: Table, amounts: tuple[int, ...]) -> None:
        self.named: set[int] = set()
        """Called a total: these are one if they add up any rows."""
        self.certain: set[int] = set()
        """Those of `named` that are surely totals, even if they are not the sum of any rows."""
        self.possible = _bare_rows(table, amounts)
        """These are totals only if they add up several rows, which is seldom chance."""
        rows = table.rows
        mentions = _mentions(rows)
        usual = Counter(row.filled for row in rows).most_common(1)[0][0] if mentions else 0
        for i in mentions:
            cells, is_short = rows[i].cells, rows[i].filled < usual
            is_certain = any(map(_CERTAIN.search, cells))
            is_alone = any(_MENTIONED.fullmatch(cell.rstrip(" .")) for cell in cells)
            if not (is_certain or any(map(_MENTIONED.search, cells))):
                continue
            has_number = sum(map(_has_digit, cells)) > len(amounts)  # of an invoice, or a date
            is_item = has_number and not (is_short or is_certain or is_alone)
            (self.possible if is_item else self.named).add(i)
            if (is_certain and not has_number) or (is_short and (is_certain or is_alone)):
                self.certain.add(i)

    def adding_up(self, values: list[Decimal]) -> set[int]:
        """The candidates that do add up their neighbours. O(n).

        A total covers the rows back to an earlier total or to the top, so subtotals may be nested.
        A named one may instead head the rows up to the next named one, or all that follow.
        """
        named, found = self.named, set[int]()
        if not (named or self.possible):
            return found
        so_far, seen = Decimal(0), 0
        starts = {so_far: seen}  # at the top and at each total: the sum so far, and its items
        for i, value in enumerate(values):
            if i in named:  # it often lacks its debit or credit mark, so either sign will do
                is_total = i > 0 and (so_far - value in starts or so_far + value in starts)
            else:
                is_total = i in self.possible and seen - starts.get(so_far - value, seen) > 1
            if is_total:
                found.add(i)
                starts[so_far] = seen
            else:
                so_far, seen = so_far + value, seen + 1
        heads = sorted(named)
        if found.issuperset(heads):
            return found
        items = (0 if i in named or i in found else value for i, value in enumerate(values))
        sums = list(accumulate(items, add, initial=Decimal(0)))
        for i, end in zip(heads, [*heads[1:], len(values)], strict=True):
            if i + 1 < len(values) and values[i] in (sums[end] - sums[i], sums[-1] - sums[i]):
                found.add(i)
        return found


def _mentions(rows: list[Row]) -> list[int]:
    """The rows that are worth a closer look. One search of the whole text mostly finds none."""
    lines = list(map("\t".join, map(itemgetter(1), rows)))
    stems = list(filter("\n".join(lines).lower().__contains__, _STEMS))
    if not stems:
        return []
    return list(compress(count(), map(re.compile("|".join(stems)).search, map(str.lower, lines))))


def _bare_rows(table: Table, amounts: tuple[int, ...]) -> set[int]:
    """The rows that lack the number or date of the row above, or have nothing but an amount."""
    rows, width, bare = table.rows, table.width, set()
    labels = [column for column in range(width) if column not in amounts]
    for i in [i for i, (_, cells) in enumerate(rows) if "" in cells or len(cells) < width]:
        lost = [rows[i - 1].cell(column) for column in labels if not rows[i].cell(column)]
        if i > 1 and lost and (len(lost) == len(labels) or any(map(_has_digit, lost))):
            bare.add(i)
    return bare


def _has_digit(cell: str) -> bool:
    return any(map(str.isdigit, cell))
