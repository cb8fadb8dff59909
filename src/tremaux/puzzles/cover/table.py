"""Items and options, checked and numbered.

| word | meaning |
|---|---|
| item | something to cover. A primary item must be covered; a secondary one may be |
| option | some items that are covered together |
| colour | options that give a secondary item the same colour may share it |
| mark | one way to use an item: plainly, or in one colour |
"""

import operator
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Mapping
from fractions import Fraction
from itertools import compress, count, filterfalse
from typing import Any

from tremaux.errors import InputError

Item = Hashable
Uses = int | tuple[int, int]
"""How often a primary item is covered: exactly, or at least and at most."""
Cost = Fraction | int

MOST_USES = 10**9


class _Numbers(dict[Item, int]):
    def __missing__(self, item: Item) -> int:
        raise InputError(f"{item!r} is not among the items")


class Table:
    """Items are numbered from 0, the primary ones first. An item's plain mark has its number."""

    def __init__(
        self, primary: Iterable[Item], secondary: Iterable[Item], uses: Mapping[Item, Uses]
    ) -> None:
        self.items = list(primary)
        self.primary_count = len(self.items)
        self.items += secondary
        self.numbers = _Numbers(zip(self.items, count()))
        if len(self.numbers) < len(self.items):
            raise InputError(f"the item {_repeated(self.items)!r} is listed twice")
        self.least, self.most = [1] * self.primary_count, [1] * self.primary_count
        for item, amount in uses.items():
            number = self.numbers.get(item, self.primary_count)
            if number >= self.primary_count:
                raise InputError(f"{item!r} is not a primary item, so it has no multiplicity")
            self.least[number], self.most[number] = _limits(item, amount)
        self.item_of = list(self.numbers.values())
        """The item of each mark."""
        self.rows: list[tuple[int, ...]] = []
        """The marks of each option, in rising order."""
        self.costs: dict[int, Cost] = {}
        self._coloured: dict[tuple[int, Hashable], int] = {}

    def mark(self, item: Item, colour: Hashable = None) -> int:
        number = self.numbers[item]
        if colour is None:
            return number
        if number < self.primary_count:
            raise InputError(f"{item!r} is a primary item, so it cannot have a colour")
        if (number, colour) not in self._coloured:
            self._coloured[number, colour] = len(self.item_of)
            self.item_of.append(number)
        return self._coloured[number, colour]

    def fill(self, options: Iterable[Iterable[int]], where: Callable[[int], str]) -> None:
        """Take the marks of all the options. `where` names an option in an error."""
        rows = self.rows
        try:
            rows.extend(map(tuple, map(sorted, options)))
        except InputError as error:
            raise InputError(f"{where(len(rows))}: {error}") from None
        item_of = self.item_of.__getitem__
        named = (map(item_of, row) for row in rows) if self._coloured else rows
        for option in compress(
            count(), map(operator.ne, map(len, map(set, named)), map(len, rows))
        ):
            item = self.items[_repeated(map(item_of, rows[option]))]
            raise InputError(f"{where(option)}: the item {item!r} is in the option twice")

    def left_out(self) -> list[int]:
        """The options that have no primary item, and so are in no solution."""
        primary = self.primary_count
        return [option for option, row in enumerate(self.rows) if not row or row[0] >= primary]

    def usable(self) -> list[int]:
        """The options that have a primary item, and none that may not be used at all."""
        banned = {item for item, most in enumerate(self.most) if not most}
        unusable = set(self.left_out())
        if banned:
            unusable.update(k for k, row in enumerate(self.rows) if not banned.isdisjoint(row))
        return list(filterfalse(unusable.__contains__, range(len(self.rows))))

    @property
    def has_multiplicities(self) -> bool:
        return not {*self.least, *self.most} <= {1}


def _repeated(values: Iterable[Any]) -> Any:
    return Counter(values).most_common(1)[0][0]


def _limits(item: Item, amount: Any) -> tuple[int, int]:
    try:
        least, most = map(operator.index, amount if isinstance(amount, Iterable) else [amount] * 2)
        if 0 <= least <= most <= MOST_USES:
            return least, most
    except (TypeError, ValueError):
        pass
    raise InputError(
        f"{item!r} cannot be covered {amount!r} times: give a whole number from 0 to "
        f"{MOST_USES:,}, or the least and then the most"
    )
