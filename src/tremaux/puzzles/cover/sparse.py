"""A cover whose options seldom clash: a step touches only those that it strikes out.

The struck options are a sparse set: a flag for each option, and a trail of the members in the
order in which they joined. Each item has a counter. Unlike dancing links, nothing is unlinked or
moved, so to undo a step is to walk back along the trail.
"""

from bisect import bisect_left
from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple

from tremaux.puzzles.cover.prices import Prices
from tremaux.puzzles.cover.problem import CoverProblem, columns, flattened
from tremaux.puzzles.cover.table import Table

CLOSED = 1 << 40
"""Added to an item's counter once it is covered, so that it never has the fewest ways."""


class Books(NamedTuple):
    """All states share these lists, and `undo` restores them."""

    alive: list[int]
    """For each option, 1 unless it is struck out."""
    trail: list[int]
    """The options struck out, from index 1. Index 0 tells where they end."""
    used: list[int]
    """For each item, how many chosen options have it."""
    ways: list[int]
    """For each primary item, how many candidates it would give."""
    forced: list[int]
    """A queue of the items that have come down to one way."""


class Place(NamedTuple):
    books: Books
    item: int
    """The item to branch on, or -1 at a dead end."""
    first: int
    """The items before this one are closed."""
    struck: int
    """Where the trail ends."""
    head: int
    tail: int
    """The part of the queue that is still to be read."""
    spent: int


class Sparse(CoverProblem):
    """A step is O(the options that share an item with it). Its states do not merge."""

    def __init__(self, table: Table, prices: Prices) -> None:
        super().__init__(table, prices)
        self.count = count = table.primary_count
        self.least, self.most = table.least, table.most + [1] * (len(table.items) - count)
        self.item_of = table.item_of
        rows = [table.rows[option] for option in self.order]
        self.marks, self.row_starts = flattened(rows)
        self.primary_ends = [
            start + bisect_left(row, count)
            for start, row in zip(self.row_starts, rows, strict=False)
        ]
        self._lay_out_columns(columns(table, self.order))

    def _lay_out_columns(self, places: list[list[int]]) -> None:
        """An item's options lie together, and among them those of each mark, the plain first."""
        marks = sorted(range(len(places)), key=self.item_of.__getitem__)
        self.options, starts = flattened([places[mark] for mark in marks])
        self.starts, self.mark_ends = [0] * len(places), [0] * len(places)
        self.ends = [0] * len(self.most)
        for at, mark in enumerate(marks):
            self.starts[mark] = starts[at]
            self.mark_ends[mark] = self.ends[self.item_of[mark]] = starts[at + 1]

    def start(self) -> Place:
        return self._root._replace(books=Books(*map(list.copy, self._root.books)))

    @cached_property
    def _root(self) -> Place:
        """The first state, kept because every slice of a search needs it, and a copy is far
        quicker.
        """
        spans = zip(self.starts, self.ends, self.least, strict=False)
        ways = [max(end - start + 1 - least, 0) for start, end, least in spans]
        forced = [item for item, n in enumerate(ways) if n == 1]
        # An item may be queued again each time that it is covered short of its least.
        room = self.count + min(sum(self.least) - self.least.count(1), len(self.marks)) + 1
        options = len(self.order)
        used = [0] * len(self.most)
        books = Books([1] * options, [1] * (options + 2), used, ways, forced + [0] * room)
        root = Place(books, -1, 0, 1, 0, len(forced), self.taxes)
        return root if 0 in ways else self.with_item(root)

    def candidates(self, state: Place) -> Iterable[int]:
        if state.item < 0:
            return []
        books, item = state.books, state.item
        options = [option for option in self.column(item) if books.alive[option]]
        if len(options) == books.ways[item]:
            return options
        return [*options, ~item][: books.ways[item]]

    def step(self, state: Place, choice: int) -> Place:
        books, spent = state.books, state.spent
        if choice < 0:
            books.ways[state.item] += CLOSED
            end = self.strike(books, self.starts[state.item], self.ends[state.item], state.struck)
        else:
            end, spent = self.take(state, choice), spent + self.net[choice]
        books.trail[0] = end
        tail, is_stuck = state.tail, False
        for at in range(state.struck, end):
            option = books.trail[at]
            for k in range(self.row_starts[option], self.primary_ends[option]):
                item = self.marks[k]
                left = books.ways[item] = books.ways[item] - 1
                books.forced[tail] = item
                tail += left == 1
                is_stuck |= left == 0
        child = Place(books, -1, state.first, end, state.head, tail, spent)
        return child if is_stuck else self.with_item(child)

    def undo(self, state: Place, choice: int) -> None:
        books = state.books
        for at in range(state.struck, books.trail[0]):
            option = books.trail[at]
            books.alive[option] = 1
            for k in range(self.row_starts[option], self.primary_ends[option]):
                books.ways[self.marks[k]] += 1
        books.trail[0] = state.struck
        if choice < 0:
            books.ways[state.item] -= CLOSED
            return
        for k in range(self.row_starts[choice], self.row_starts[choice + 1]):
            item = self.item_of[self.marks[k]]
            if item < self.count:
                books.ways[item] -= self.gain(item, books.used[item])
            books.used[item] -= 1

    def is_solution(self, state: Place) -> bool:
        return state.first == self.count

    def take(self, state: Place, option: int) -> int:
        """Cover the items of `option`, and strike out what no longer fits."""
        books, end = state.books, state.struck
        for k in range(self.row_starts[option], self.row_starts[option + 1]):
            mark = self.marks[k]
            item = self.item_of[mark]
            used = books.used[item] = books.used[item] + 1
            if item < self.count:
                books.ways[item] += self.gain(item, used)
            if used == self.most[item]:
                start = self.starts[item]
                if mark != item:  # spare those of the same colour
                    end = self.strike(books, start, self.starts[mark], end)
                    start = self.mark_ends[mark]
                end = self.strike(books, start, self.ends[item], end)
        if books.used[state.item] < self.most[state.item]:
            start = self.starts[state.item]
            end = self.strike(books, start, start + self.column(state.item).index(option) + 1, end)
        return end

    def strike(self, books: Books, start: int, stop: int, end: int) -> int:
        """Put the live ones of `options[start:stop]` on the trail, and return its new `end`."""
        for k in range(start, stop):
            option = books.trail[end] = self.options[k]
            end += books.alive[option]  # no branch to mispredict
            books.alive[option] = 0
        return end

    def gain(self, item: int, used: int) -> int:
        """What the counter of `item` gains when it is covered for the `used`th time."""
        return (used <= self.least[item]) + CLOSED * (used == self.most[item])

    def with_item(self, state: Place) -> Place:
        ways, forced = state.books.ways, state.books.forced
        first, head = state.first, state.head
        while head < state.tail and ways[forced[head]] != 1:
            head += 1
        if head < state.tail:
            return state._replace(item=forced[head], head=head)
        while first < self.count and ways[first] >= CLOSED:
            first += 1
        rarest, fewest = first, CLOSED
        for item in range(first, self.count):
            if ways[item] < fewest:
                rarest, fewest = item, ways[item]
                if fewest == 2:  # with the queue empty, none has fewer
                    break
        return state._replace(item=rarest, first=first, head=head)

    def column(self, item: int) -> tuple[int, ...]:
        return self.options[self.starts[item] : self.ends[item]]
