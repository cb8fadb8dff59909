"""A cover whose options clash often: those that still fit are a bitset without its empty words.

Few options survive the first steps, so most nodes look at few words.
"""

from collections.abc import Iterable
from typing import NamedTuple

from tremaux.problem import bits
from tremaux.puzzles.cover.prices import Prices
from tremaux.puzzles.cover.problem import CoverProblem, flattened, masks
from tremaux.puzzles.cover.table import Table

WORD = 56  # whole bytes, and few enough that compiled code needs no check for overflow
ITEMS = 2**30
"""Above any number of items or options, so that a count and an item pack into one integer."""

Counted = tuple[tuple[int, int, int], ...]
"""Items with a multiplicity, each with how often it must still be covered and how often it may."""
Live = tuple[tuple[int, int], ...]
"""The options that still fit, as (index, word) for each word of the bitset that is not zero."""


class Rest(NamedTuple):
    """What is left to do. It omits how the search got here, so that equal states can merge."""

    open: tuple[int, ...]
    """The items that are still to be covered exactly once."""
    counted: Counted
    live: Live
    spent: int


class Dense(CoverProblem):
    """A node is O(open items * live words)."""

    def __init__(self, table: Table, prices: Prices) -> None:
        super().__init__(table, prices)
        count = len(self.order)
        having, agreeing = masks(table, self.order)
        self.columns = [_words(mask, count) for mask in having]
        self.agreeing = [_words(mask, count) for mask in agreeing]
        self.rate = [max(prices.rate[option], 0) for option in self.order]
        limits = zip(range(table.primary_count), table.least, table.most, strict=True)
        counted = tuple(entry for entry in limits if entry[1:] != (1, 1))
        apart = {item for item, _, _ in counted}
        rows = [[mark for mark in table.rows[o] if mark not in apart] for o in self.order]
        self.marks, self.row_starts = flattened(rows)
        open_ = tuple(item for item in range(table.primary_count) if item not in apart)
        live = tuple((k, w) for k, w in enumerate(_words((1 << count) - 1, count)) if w)
        self.root = Rest(open_, counted, live, self.taxes)

    def arranged(self, table: Table) -> list[int]:
        """Put similar options side by side, so that a step tends to empty whole words of the
        bitset.
        """
        rows = table.rows
        return sorted(table.usable(), key=lambda option: rows[option][len(rows[option]) // 2 :])

    def start(self) -> Rest:
        return self.root

    def candidates(self, state: Rest) -> Iterable[int]:
        ways, item = divmod(self.rarest(state), ITEMS)
        if not ways:
            return []
        column = self.columns[item]
        options = [WORD * k + bit for k, word in state.live for bit in bits(word & column[k])]
        return options if len(options) == ways else [*options, ~item][:ways]

    def step(self, state: Rest, choice: int) -> Rest:
        if choice < 0:
            counted = tuple(entry for entry in state.counted if entry[0] != ~choice)
            return Rest(state.open, counted, self.agreed((~choice,), state.live), state.spent)
        marks = self.marks[self.row_starts[choice] : self.row_starts[choice + 1]]
        counted, live = self.recounted(state, choice) if state.counted else ((), state.live)
        open_ = tuple(item for item in state.open if not self.has(choice, item))
        return Rest(open_, counted, self.agreed(marks, live), state.spent + self.net[choice])

    def is_solution(self, state: Rest) -> bool:
        return not (state.open or state.counted)

    def has(self, option: int, item: int) -> int:
        return self.columns[item][option // WORD] >> option % WORD & 1

    def agreed(self, marks: tuple[int, ...], live: Live) -> Live:
        """The options of `live` that agree with all of `marks`."""
        words = [(k, self.agreed_word(marks, k, word)) for k, word in live]
        return tuple([pair for pair in words if pair[1]])

    def agreed_word(self, marks: tuple[int, ...], k: int, word: int) -> int:
        for mark in marks:
            word &= self.agreeing[mark][k]
        return word

    def recounted(self, state: Rest, option: int) -> tuple[Counted, Live]:
        """Count `option`; strike out those passed over for it, and those of items now full."""
        passed, (at, bit) = self.columns[self.rarest(state) % ITEMS], divmod(option, WORD)
        live = tuple(
            (k, word & ~(passed[k] & (2 << (bit if k == at else WORD)) - 1) if k <= at else word)
            for k, word in state.live
        )
        counted, full = [], []
        for item, need, room in state.counted:
            if not self.has(option, item):
                counted.append((item, need, room))
            elif room > 1:
                counted.append((item, max(need - 1, 0), room - 1))
            else:
                full.append(item)
        return tuple(counted), self.agreed(tuple(full), live)

    def rarest(self, state: Rest) -> int:
        """The item with the fewest candidates, packed as candidates * `ITEMS` + item."""
        rarest = ITEMS * ITEMS
        for item in state.open:
            rarest = min(rarest, self.size(item, state.live) * ITEMS + item)
            if rarest < 2 * ITEMS:
                return rarest
        for item, need, _ in state.counted:
            rarest = min(rarest, max(self.size(item, state.live) + 1 - need, 0) * ITEMS + item)
        return rarest

    def size(self, item: int, live: Live) -> int:
        column, size = self.columns[item], 0
        for k, word in live:
            size = (size + (word & column[k]).bit_count()) % ITEMS  # the % spares overflow checks
        return size

    def still_to_pay(self, state: Rest) -> int:
        total = sum(self.least_rate(item, state.live) for item in state.open)
        return total + sum(n * self.least_rate(item, state.live) for item, n, _ in state.counted)

    def least_rate(self, item: int, live: Live) -> int:
        for k, word in live:
            if options := word & self.columns[item][k]:
                return self.rate[WORD * k + (options & -options).bit_length() - 1]
        return 0


def _words(mask: int, length: int) -> list[int]:
    size = WORD // 8
    packed = mask.to_bytes((length // WORD + 1) * size, "little")
    return [int.from_bytes(packed[at : at + size], "little") for at in range(0, len(packed), size)]
