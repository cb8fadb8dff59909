"""Exact counts, by passes over the graph of profiles."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from tremaux.puzzles.fleet.profiles import NOWHERE, WIDE_COST, Array, Digit, Graph, TooLarge
from tremaux.puzzles.fleet.rules import CLASSIC, Fleet
from tremaux.puzzles.fleet.shots import NO_SHOTS, Afloat, Shots
from tremaux.support.deadline import Deadline

LARGEST_TABLE = 2**28  # counts held at once: 2 GiB
BLOCK = 2**15  # counts worked on at once, so that they stay in the processor's cache


class Counts(NamedTuple):
    values: Array
    may_have_wrapped: bool
    """Whether some are only right modulo 2**64."""


def count(fleet: Fleet = CLASSIC, shots: Shots = NO_SHOTS, *, timeout: float | None = None) -> int:
    """The number of boards that agree with `shots`. Ships of equal length are alike.

    O(profiles * stocks): exponential in the shorter side only. Raises `TooLarge` past the limit.
    """
    afloat = Afloat(fleet, shots, may_halve=True)
    return 0 if fleet.misfit() else total(Graph(afloat, Deadline(timeout))) << afloat.is_half


def total(graph: Graph) -> int:
    def at_start(dtype: DTypeLike) -> Counts:
        table, may_have_wrapped = completions(graph, dtype, graph.span)
        return Counts(table[0, -1:].copy(), may_have_wrapped)

    return exactly(at_start)[0]


def exactly(counter: Callable[[DTypeLike], Counts]) -> list[int]:
    """What `counter` gives in unbounded integers, by the cheapest arithmetic that is exact."""
    lows, may_have_wrapped = counter(np.uint64)
    if not may_have_wrapped:
        return [int(n) for n in lows]
    # Count twice: floats give the high bits, and integers that wrap round give the low 64. Floats
    # are close enough, since sums and products of positive numbers keep a relative error below
    # 2**-22 over a billion steps.
    with np.errstate(over="ignore", invalid="ignore"):
        rough = counter(np.float64).values
    if not rough.max() < 2**84:
        return [int(n) for n in counter(object).values]
    pairs = zip(map(int, rough), map(int, lows), strict=True)
    return [low + ((near - low + 2**63) >> 64 << 64) for near, low in pairs]


def completions(graph: Graph, dtype: DTypeLike, kept: int) -> Counts:
    """For each node and stock, the number of ways to place exactly that stock from there on.

    Only the rows of the first `kept` nodes outlast the pass, which runs from the end to the start.
    """
    table = _table(graph, dtype, kept)
    table[(graph.nodes - 1) % kept, 0] = 1
    step, largest, may_have_wrapped = max(BLOCK // graph.stocks, 1), 1, False
    is_watched = dtype is np.uint64 and graph.most_boards >= 2**64
    for layer in reversed(graph.layers):
        may_have_wrapped |= largest * len(layer.targets) >= 2**64
        targets, groups = _rows(layer.targets, kept), graph.by_length(layer)
        own = np.arange(layer.first, layer.first + layer.size) % kept
        for at in range(0, layer.size, step):
            graph.deadline.check()
            ends = [min(at + step, extent) for extent in layer.extents]
            sums = table.take(targets[0, at : at + step], axis=0)
            for digit, rows in groups:
                if edges := [targets[row, at : ends[row]] for row in rows if ends[row] > at]:
                    _add_ships(sums, table, digit, edges)
            table[own[at : at + step]] = sums
            if is_watched:
                largest = max(largest, int(sums.max()))
    return Counts(table, may_have_wrapped)


def _add_ships(sums: Array, table: Array, digit: Digit, edges: list[Array]) -> None:
    """Add the ways that begin with a ship of one length. The first row of `edges` is longest."""
    unit, base = digit
    ways = table.take(edges[0], axis=0)
    for targets in edges[1:]:
        ways[: len(targets)] += table.take(targets, axis=0)
    # Adding a ship moves each count `unit` columns on. First clear the stocks that already have
    # every ship of this length. Each run of columns is viewed as one item, which NumPy clears
    # faster.
    runs = ways.reshape(-1, unit) if table.dtype == object else ways.ravel().view(f"V{8 * unit}")
    runs[base - 1 :: base] = np.zeros(1, runs.dtype)
    sums.ravel()[unit : ways.size] += ways.ravel()[:-unit]


def uses(graph: Graph, dtype: DTypeLike) -> Counts:
    """How many boards use each placement, and last how many boards there are.

    An edge lies on (ways to reach it) * (ways to go on from it) boards.
    """
    (onward, may_have_wrapped), stocks = completions(graph, dtype, graph.nodes), graph.stocks
    reaching = _table(graph, dtype, graph.span)
    reaching[0, -1] = 1
    boards = np.zeros(len(graph.afloat.placements) + 1, dtype)
    boards[-1] = onward[0, -1]
    has = {digit: digit.of(np.arange(stocks)) > 0 for digit in graph.digits.values()}
    for layer in graph.layers:
        graph.deadline.check()
        own = np.arange(layer.first, layer.first + layer.size) % graph.span
        arrived = reaching.take(own, axis=0)
        reaching[own] = 0
        # Few pairs of a node and a stock lie on any board, so from here on they are listed.
        is_live = arrived != 0
        if not may_have_wrapped:
            is_live &= onward[layer.first : layer.first + layer.size] != 0
        ahead = _rows(layer.targets, graph.span) * stocks
        after = layer.targets.astype(np.intp) * stocks
        node, stock, ways = _listed(arrived, is_live)
        np.add.at(reaching.ravel(), ahead[0].take(node) + stock, ways)
        for digit, rows in graph.by_length(layer):
            node, stock, ways = _listed(arrived, is_live[: layer.extents[rows[0]]] & has[digit])
            stock -= digit.unit
            for row in rows:
                end = node.searchsorted(layer.extents[row])
                source, left, weight = node[:end], stock[:end], ways[:end]
                np.add.at(reaching.ravel(), ahead[row].take(source) + left, weight)
                rest = onward.take(after[row].take(source) + left)
                boards[layer.placements[row - 1]] = np.einsum("i,i", weight, rest)
    return Counts(boards, may_have_wrapped)


def _listed(table: Array, is_chosen: Array) -> tuple[Array, Array, Array]:
    """The row, the column and the value of each chosen entry."""
    at = np.flatnonzero(is_chosen)
    rows = at // table.shape[1]
    return rows, at - rows * table.shape[1], table.take(at)


def _table(graph: Graph, dtype: DTypeLike, kept: int) -> Array:
    """A table whose rows are reused in turn as the pass moves on, and a row for `NOWHERE`."""
    if kept * graph.stocks * (WIDE_COST if dtype is object else 1) > LARGEST_TABLE:
        raise TooLarge.to_count()
    return np.zeros((kept + 1, graph.stocks), dtype)


def _rows(nodes: Array, kept: int) -> Array:
    return np.where(nodes == NOWHERE, kept, nodes - nodes // kept * kept).astype(np.intp)
