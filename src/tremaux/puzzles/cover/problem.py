"""What the representations of a cover share: the meaning of a choice, and costs."""

from collections.abc import Sequence
from itertools import accumulate, chain
from typing import Any

from tremaux.problem import Problem
from tremaux.puzzles.cover.prices import GRAIN, Prices
from tremaux.puzzles.cover.table import Table


class CoverProblem(Problem):
    """Each state branches on an open item that is forced, or else has the fewest ways to go on.

    A choice is an option's place in `order`, or `~item` to close an item that has been covered
    often enough. An option chosen for an item is the *first* that the item still gets: those
    before it are struck out. So no set of options is reached twice, whatever the multiplicities.

    A state has the field `spent`: the taxes, and the net cost of the options chosen.
    """

    def __init__(self, table: Table, prices: Prices) -> None:
        self.order = sorted(self.arranged(table), key=prices.rate.__getitem__)
        """The usable options of the table, the lowest cost per item first."""
        self.net = [prices.net[option] for option in self.order]
        self.taxes, self.refund = prices.taxes, -sum(net for net in self.net if net < 0)
        self.scale, self.is_whole = prices.scale, prices.scale == 1

    def arranged(self, table: Table) -> list[int]:
        return table.usable()

    def cost(self, state: Any) -> float:
        return self.amount(state.spent)

    def bound(self, state: Any) -> float:
        return self.amount(state.spent - self.refund + self.still_to_pay(state))

    def still_to_pay(self, state: Any) -> int:
        """A lower bound on the positive net costs that a solution below `state` has yet to add."""
        return 0

    def amount(self, grains: int) -> float:
        """In the user's own unit, rounded up to a cost that a solution could have."""
        units = (grains + GRAIN - 1) // GRAIN
        return units if self.is_whole else units / self.scale


def columns(table: Table, order: list[int]) -> list[list[int]]:
    """For each mark, the places in `order` of the options that have it."""
    places: list[list[int]] = [[] for _ in table.item_of]
    for place, option in enumerate(order):
        for mark in table.rows[option]:
            places[mark].append(place)
    return places


def masks(table: Table, order: list[int]) -> tuple[list[int], list[int]]:
    """As bit masks: the options of each primary item, and those that agree with each mark."""
    having = [_mask(places, len(order)) for places in columns(table, order)]
    others = [(1 << len(order)) - 1] * len(table.items)
    for mask, item in zip(having, table.item_of, strict=True):
        others[item] ^= mask
    coloured = range(len(others), len(having))
    agreeing = others + [others[table.item_of[mark]] | having[mark] for mark in coloured]
    return having[: table.primary_count], agreeing


def _mask(places: list[int], length: int) -> int:
    packed = bytearray(length // 8 + 1)
    for place in places:
        packed[place >> 3] |= 1 << (place & 7)
    return int.from_bytes(packed, "little")


def flattened(rows: Sequence[Sequence[int]]) -> tuple[tuple[int, ...], list[int]]:
    """All rows end to end, and where each starts. Flat data passes to compiled code faster."""
    return tuple(chain.from_iterable(rows)), [0, *accumulate(map(len, rows))]
