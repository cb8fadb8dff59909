"""An exact cover problem, as its user states it."""

from collections.abc import Iterable, Mapping
from decimal import Decimal
from fractions import Fraction
from itertools import starmap
from numbers import Real
from os import PathLike
from typing import Any, Self

from tremaux import textfile
from tremaux.errors import InputError
from tremaux.problem import Solution
from tremaux.puzzles.cover.choosing import representation
from tremaux.puzzles.cover.dlx import Dlx
from tremaux.puzzles.cover.drawn import Drawn
from tremaux.puzzles.cover.prices import Prices
from tremaux.puzzles.cover.problem import CoverProblem
from tremaux.puzzles.cover.table import Cost, Item, Table, Uses

Option = Iterable[Item] | Mapping[Item, Any]
"""Some items; or a dict that gives each item a colour, or None for no colour."""


class Cover:
    """Choose options so that each primary item is covered once, and each secondary at most once.

    `options` is a dict from labels to options, or a list, whose labels are then the indices.
    `primary` defaults to every item that is named and not `secondary`. `uses` gives a primary
    item another multiplicity: a number, or the least and the most. `costs` are by label, or a
    list; an option that they leave out costs 0. Raises `InputError`.
    """

    table: Table
    labels: list[Any] | Dlx
    left_out: list[Any]
    """The options that have no primary item, and so are in no solution: labels, or line numbers."""

    def __init__(
        self,
        options: Mapping[Any, Option] | Iterable[Option],
        primary: Iterable[Item] | None = None,
        secondary: Iterable[Item] = (),
        uses: Mapping[Item, Uses] | None = None,
        costs: Mapping[Any, Any] | Iterable[Any] | None = None,
    ) -> None:
        listed = {label: _pairs(label, option) for label, option in _labelled(options).items()}
        secondary, uses = _in_order(secondary), uses or {}
        if primary is None:
            named = [item for pairs in listed.values() for item, _ in pairs]
            excluded = set(secondary)
            primary = [item for item in dict.fromkeys([*named, *uses]) if item not in excluded]
        self.table = table = Table(_in_order(primary), secondary, uses)
        self.labels = labels = list(listed)
        marks = (starmap(table.mark, pairs) for pairs in listed.values())
        table.fill(marks, lambda option: f"option {labels[option]!r}")
        prices = _prices(costs, listed)
        table.costs = {k: prices[label] for k, label in enumerate(labels) if label in prices}
        self.left_out = [labels[option] for option in table.left_out()]

    @classmethod
    def from_matrix(
        cls,
        matrix: Any,
        secondary: Iterable[int] = (),
        uses: Mapping[Item, Uses] | None = None,
        costs: Iterable[Any] | None = None,
    ) -> Self:
        """Each row of a 0/1 matrix is an option, and each column an item. Both count from 0."""
        import numpy as np

        try:
            cells = np.asarray(matrix)
        except ValueError:
            raise InputError("the rows of the matrix differ in length") from None
        if cells.ndim != 2 or not ((cells == 0) | (cells == 1)).all():
            raise InputError("the matrix must have two dimensions, and hold only 0 and 1")
        items, optional = range(cells.shape[1]), set(secondary)
        if stray := optional.difference(items):
            raise InputError(f"the matrix has no column {stray.pop()!r}")
        rows = [np.flatnonzero(row).tolist() for row in cells]
        return cls(rows, [i for i in items if i not in optional], sorted(optional), uses, costs)

    @classmethod
    def parse(cls, text: str, source: str = "the text") -> Self:
        """From Knuth's DLX format. An option's label is its text. O(length)."""
        cover = cls.__new__(cls)
        cover.labels = dlx = Dlx(text, source)
        cover.table, cover.left_out = dlx.table, dlx.lines(dlx.table.left_out())
        return cover

    @classmethod
    def read(cls, path: str | PathLike[str]) -> Self:
        """From a DLX file, or from stdin for `-`."""
        return cls.parse(textfile.read_text(path), str(path))

    def problem(self, merge: bool = False, priced: bool = False) -> CoverProblem:
        """The search, for any question. Exponential to search; about linear to build.

        Pass `merge` if the question will, and `priced` for `best` and `tally`. A cover that
        states no cost at all is then priced at 1 an option.
        """
        table = self.table
        costs = (table.costs or dict.fromkeys(range(len(table.rows)), 1)) if priced else {}
        return representation(table, merge)(table, Prices(table, costs))

    def drawn(self) -> Drawn:
        """The search with a `draw` that lists the options chosen, to follow step by step."""
        return Drawn(self.problem(), self.labels.__getitem__)

    def indices(self, solution: Solution) -> list[int]:
        """The options of a solution of `problem()`, counted from 0 in the order given."""
        assert isinstance(solution.problem, CoverProblem)
        order = solution.problem.order
        return sorted([order[choice] for choice in solution.path if choice >= 0])

    def chosen(self, solution: Solution) -> list[Any]:
        """The labels of those options."""
        return list(map(self.labels.__getitem__, self.indices(solution)))

    def __repr__(self) -> str:
        return f"<Cover: {len(self.table.items):,} items, {len(self.table.rows):,} options>"


def _labelled(values: Mapping[Any, Any] | Iterable[Any]) -> Mapping[Any, Any]:
    return values if isinstance(values, Mapping) else dict(enumerate(values))


def _in_order(items: Iterable[Item]) -> list[Item]:
    """A set iterates differently in each process, and a search must be repeatable."""
    return sorted(items, key=repr) if isinstance(items, set | frozenset) else list(items)


def _pairs(label: Any, option: Option) -> list[tuple[Item, Any]]:
    try:
        if isinstance(option, Mapping):
            pairs = list(option.items())
        else:
            pairs = [(item, None) for item in _in_order(option)]
        hash(tuple(pairs))
    except TypeError as error:
        raise InputError(f"option {label!r} must be some hashable items: {error}") from None
    return pairs


def _prices(costs: Any, options: Mapping[Any, Any]) -> dict[Any, Cost]:
    if costs is None:
        return {}
    if not isinstance(costs, Mapping):
        listed = list(costs)
        if len(listed) != len(options):
            raise InputError(f"there are {len(listed)} costs for {len(options)} options")
        costs = dict(zip(options, listed, strict=True))
    if stray := [label for label in costs if label not in options]:
        raise InputError(f"{stray[0]!r} has a cost, but is not an option")
    return {label: _exact(label, cost) for label, cost in costs.items()}


def _exact(label: Any, cost: Any) -> Cost:
    """A float counts as the decimal that it prints as, so that 0.1 + 0.2 costs as much as 0.3."""
    if isinstance(cost, int):
        return cost
    if not isinstance(cost, Real | Decimal) or cost != cost or abs(cost) == float("inf"):
        raise InputError(f"option {label!r}: its cost {cost!r} is not a finite number")
    return Fraction(str(cost))
