"""A cover with few options: one integer holds the set of those that still fit."""

from collections.abc import Iterable
from functools import reduce
from operator import and_
from typing import NamedTuple

from tremaux.problem import bits
from tremaux.puzzles.cover.prices import Prices
from tremaux.puzzles.cover.problem import CoverProblem, masks
from tremaux.puzzles.cover.table import Table

ITEM_BITS = 24
WIDTHS = (253, 509, 1021)
"""A few bits short of the widths of compiled integers."""


class Rest(NamedTuple):
    """What is left to do. It omits how the search got here, so that equal states can merge."""

    open: int
    """The primary items not yet covered."""
    live: int
    """The options that still fit."""
    spent: int


class Small(CoverProblem):
    """For covers without multiplicities. A step is O(options / 64).

    Finding the candidates costs that much for each open item.
    """

    def __init__(self, table: Table, prices: Prices) -> None:
        super().__init__(table, prices)
        self.columns, agreeing = masks(table, self.order)
        rows = [table.rows[option] for option in self.order]
        self.agreeing = [reduce(and_, [agreeing[mark] for mark in row]) for row in rows]
        self.covers = [sum(1 << m for m in row if m < table.primary_count) for row in rows]
        self.rate = [prices.rate[option] for option in self.order]
        self.root = Rest((1 << table.primary_count) - 1, (1 << len(rows)) - 1, self.taxes)
        self._pad(1 << next(width for width in WIDTHS if width >= size(table)))

    def _pad(self, top: int) -> None:
        """Set a spare high bit, so that all covers of one width share their compiled code.

        The compiler chooses the width of an integer from the values that it sees.
        """
        self.agreeing = [mask | top for mask in self.agreeing]
        self.columns.append(top)
        self.root = self.root._replace(live=self.root.live | top)

    def start(self) -> Rest:
        return self.root

    def candidates(self, state: Rest) -> Iterable[int]:
        # Each item's number of options is packed above the item, so one `min` finds both.
        rarest = 1 << 2 * ITEM_BITS
        for item in bits(state.open):
            rarest = min(rarest, (state.live & self.columns[item]).bit_count() << ITEM_BITS | item)
            if rarest < 2 << ITEM_BITS:
                break
        return bits(state.live & self.columns[rarest % (1 << ITEM_BITS)])

    def step(self, state: Rest, option: int) -> Rest:
        return Rest(
            state.open & ~self.covers[option],
            state.live & self.agreeing[option],
            state.spent + self.net[option],
        )

    def is_solution(self, state: Rest) -> bool:
        return state.open == 0

    def still_to_pay(self, state: Rest) -> int:
        total = 0
        for item in bits(state.open):
            if options := state.live & self.columns[item]:
                total += self.rate[(options & -options).bit_length() - 1]
        return total


def size(table: Table) -> int:
    """How many bits the masks of `table` need."""
    return max(len(table.rows), table.primary_count)
