"""Costs, rearranged so that a partial cover tells much about what it will cost in the end.

Every solution covers an item of fixed multiplicity equally often. So a tax on that item can be
taken off each of its options and paid at the root, and no solution changes its cost. If the
cheapest option for an item costs 5, then 5 is charged at the start, and the bound is 5 higher at
once.
"""

import math
from bisect import bisect_left
from collections.abc import Mapping

from tremaux.puzzles.cover.table import Cost, Table

GRAIN = 840
"""Costs are counted in 840ths, or *grains*: 840 divides evenly among any 1 to 8 items."""


class Prices:
    """All amounts are whole numbers of grains."""

    def __init__(self, table: Table, costs: Mapping[int, Cost]) -> None:
        self.scale = math.lcm(*{cost.denominator for cost in costs.values()})
        """What makes every cost whole."""
        self.net = [0] * len(table.rows)
        """What each option costs beyond the taxes."""
        self.rate = self.net.copy()
        """The net cost of each option, divided by its number of primary items and rounded down."""
        self.taxes = 0
        for option, cost in costs.items():
            self.net[option] = int(cost * self.scale) * GRAIN
        if costs:
            self._levy(table)

    def _levy(self, table: Table) -> None:
        net = self.net
        sizes = [bisect_left(row, table.primary_count) or 1 for row in table.rows]
        columns: list[list[int]] = [[] for _ in table.least]
        for option in table.usable():
            for item in table.rows[option][: sizes[option]]:
                columns[item].append(option)
        fixed = [i for i, least in enumerate(table.least) if least == table.most[i] and columns[i]]
        # First tax each item at most an even share of any option's cost, so that the early items do
        # not take it all. Then tax each whatever its options still have left.
        shares = [cost // size for cost, size in zip(net, sizes, strict=True)]
        for bearable in (shares, net):
            for item in fixed:
                tax = min(bearable[option] for option in columns[item])
                self.taxes += tax * table.least[item]
                for option in columns[item]:
                    net[option] -= tax
        self.rate = [cost // size for cost, size in zip(net, sizes, strict=True)]
