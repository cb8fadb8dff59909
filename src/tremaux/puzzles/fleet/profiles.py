"""The graph whose paths are the boards.

Sweep the cells in reading order. All that the cells behind mean to those ahead is the *profile*:
the mask of the cells ahead that earlier ships have closed. A node is a profile at an open cell.
Its edges leave that cell as water or start a ship there, and lead to the next open cell.

The ships left are no part of a node. They are a *stock*, a number with one digit for each length,
and the passes over the graph keep a row of counts for each node, with a column for each stock.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby, pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tremaux.errors import InputError
from tremaux.puzzles.fleet.rules import Ship
from tremaux.puzzles.fleet.shots import Afloat
from tremaux.support.deadline import Deadline

Array = NDArray[Any]

NOWHERE = -1
MOST_NODES = 2**23
MOST_STOCKS = 2**20
MOST_COUNTS = 2**30
WIDE_COST = 8  # how much slower Python's integers are than 64-bit ones


class TooLarge(InputError):
    """The board has too many profiles to count."""

    @classmethod
    def to_count(cls) -> "TooLarge":
        return cls(
            "this board is too large to count exactly: the work grows exponentially with its "
            "shorter side and with the number of different ships"
        )


class Digit(NamedTuple):
    """Where a stock keeps the number of ships of one length."""

    unit: int
    base: int

    def of(self, stocks: Array) -> Array:
        digits: Array = stocks // self.unit % self.base
        return digits


@dataclass
class Layer:
    """The nodes at one cell. They are numbered from `first`."""

    first: int
    placements: list[int]
    """Those that start at this cell, as indices into `Afloat.placements`."""
    targets: Array
    """Where each edge leads: a row for water, then one for each placement; a column a node."""

    @property
    def size(self) -> int:
        return int(self.targets.shape[1])

    @cached_property
    def extents(self) -> list[int]:
        """For each row, how many nodes there are up to the last that has its edge."""
        counted = np.where(self.targets != NOWHERE, np.arange(1, self.size + 1, dtype=np.int32), 0)
        return list(counted.max(axis=1).tolist())


class Graph:
    """Node 0 is the start, with the stock `stocks - 1`. The last node is the end, with stock 0."""

    def __init__(self, afloat: Afloat, deadline: Deadline) -> None:
        self.afloat, self.deadline = afloat, deadline
        self.digits: dict[int, Digit] = {}
        self.stocks = 1
        for length, number in afloat.lengths.items():
            self.digits[length] = Digit(self.stocks, number + 1)
            self.stocks *= number + 1
        if self.stocks > MOST_STOCKS:
            raise TooLarge.to_count()
        self.layers = list(_Sweep(self).layers())
        self.nodes = sum(layer.size for layer in self.layers) + 1
        self.span = max(
            (max(int(la.targets.max()) - la.first, la.size) + 1 for la in self.layers), default=1
        )
        """How many consecutive nodes hold any layer and all that it leads to."""

    def digit(self, placement: int) -> Digit:
        return self.digits[self.afloat.placements[placement].length]

    def by_length(self, layer: Layer) -> list[tuple[Digit, list[int]]]:
        """The rows of a layer that have edges of ships, by the ships' digit. The longest lead."""
        extent = layer.extents.__getitem__
        rows = filter(extent, range(1, len(layer.targets)))
        groups = groupby(rows, lambda row: self.digit(layer.placements[row - 1]))
        return [(digit, sorted(group, key=extent, reverse=True)) for digit, group in groups]

    @cached_property
    def most_boards(self) -> int:
        """An upper bound: the count if ships could overlap."""
        lengths = [ship.length for ship in self.afloat.placements]
        return math.prod(math.comb(lengths.count(n), k) for n, k in self.afloat.lengths.items())


class _Edges(NamedTuple):
    """Edges, with the profiles that they lead to."""

    numbers: Array
    profiles: Array
    stocks: Array
    """A bit for each stock that can arrive by the edge."""

    def only(self, at: Array) -> "_Edges":
        return _Edges(self.numbers.take(at), self.profiles.take(at), self.stocks.take(at))


class _Sweep:
    """Builds the layers, along the board's longer side so that profiles are short."""

    def __init__(self, graph: Graph) -> None:
        self.graph, fleet = graph, graph.afloat.fleet
        ships, hits = graph.afloat.placements, graph.afloat.hits
        if fleet.width > fleet.height:
            fleet = replace(fleet, height=fleet.width, width=fleet.height)
            ships = [Ship(s.column, s.row, s.length, not s.vertical) for s in ships]
            hits = {(column, row) for row, column in hits}
        self.fleet, self.ships, self.hits = fleet, ships, fleet.mask(hits)
        self.size = fleet.height * fleet.width
        self.starting: list[list[int]] = [[] for _ in range(self.size)]
        for i, ship in enumerate(ships):
            self.starting[ship.row * fleet.width + ship.column].append(i)

        gap = not fleet.touching
        bits = max(((s.height + gap - 1) * fleet.width + s.width + gap for s in ships), default=1)
        self.window, self.dtype = (1 << bits) - 1, np.uint64 if bits <= 64 else object
        self.most_nodes = min(MOST_NODES, MOST_COUNTS // graph.stocks)
        self.most_nodes //= 1 if bits <= 64 else WIDE_COST

        # To skip profiles that would need more ships than the fleet has, each node carries one bit
        # for each stock that can reach it. With only 64 bits, just the longest ships are tracked.
        followed = {n: d for n, d in graph.digits.items() if d.unit * d.base <= 64}
        self.followed = math.prod(digit.base for digit in followed.values())
        self.with_ship = {
            length: (sum(1 << s for s in range(self.followed) if s // unit % base), unit)
            for length, (unit, base) in followed.items()
        }
        """For each length, the stocks that have such a ship, and the shift that takes one out."""

    def layers(self) -> Iterator[Layer]:
        useful = self._useful()
        whole_fleet = np.array([1 << self.followed - 1], np.uint64)
        arriving: list[list[tuple[Array, ...]]] = [[] for _ in range(self.size + 1)]
        arriving[0].append(_Edges(np.zeros(1, np.intp), np.zeros(1, self.dtype), whole_fleet))
        # This array is huge, but takes memory only where it is written. Edge 0 leads to the start.
        targets = np.empty(1 + 12 * self.most_nodes, np.int32)
        nodes, used = 0, 1
        for cell in range(self.size):
            self.graph.deadline.check()
            if not arriving[cell]:
                continue
            edges = _Edges(*map(np.concatenate, zip(*arriving[cell], strict=True)))
            arriving[cell].clear()
            matters = (useful[cell] | self.hits) >> cell & self.window
            edges.profiles[:] &= matters
            numbers, index, profiles, stocks = _merged(edges)
            targets[numbers] = nodes + index
            shape = 1 + len(self.starting[cell]), len(profiles)
            # Layers shrink only near the end, so give up early if one is already too large.
            foreseen = nodes + shape[1] * (1 + useful[cell].bit_count() // 4)
            if foreseen > self.most_nodes or used + math.prod(shape) > targets.size:
                raise TooLarge.to_count()
            own = targets[used : used + math.prod(shape)].reshape(shape)
            own[:] = NOWHERE
            leaving = self._leaving(cell, profiles, stocks, used)
            for ahead, some in _by_next_open_cell(leaving, self.window & ~matters):
                arriving[min(cell + ahead, self.size)].append(some)
            yield Layer(nodes, self.starting[cell], own)
            nodes, used = nodes + shape[1], used + own.size
        for numbers, *_ in arriving[-1]:
            targets[numbers] = nodes

    def _useful(self) -> list[int]:
        """For each cell, the mask of the cells of the ships that start there or later."""
        masks = [0]
        for starting in reversed(self.starting):
            self.graph.deadline.check()
            masks.append(masks[-1])
            for i in starting:
                masks[-1] |= self.fleet.body(self.ships[i])
        return masks[::-1]

    def _leaving(self, cell: int, profiles: Array, stocks: Array, first: int) -> _Edges:
        """The edges out of the nodes at `cell`, numbered from `first`."""
        hits, every_stock = self.hits >> cell & self.window, (2**64 - 1, 0)
        ships = [self.ships[i] for i in self.starting[cell]]
        masks = [(self.fleet.body(s) >> cell, self.fleet.berth(s) >> cell) for s in ships]
        takes = [self.with_ship.get(ship.length, every_stock) for ship in ships]
        # Water is the first row. No stock can leave a hit as water.
        bodies, berths = np.array([(0, 1), *masks], self.dtype).T[:, :, None]
        has, units = np.array([(0, 0) if hits & 1 else every_stock, *takes], np.uint64).T[..., None]
        left = (stocks & has) >> units
        at = np.flatnonzero((profiles & bodies == 0) & (left != 0))
        edges = _Edges(at + first, (profiles | berths).take(at), left.take(at))
        if self.followed == self.graph.stocks:
            # After the last ship, only the hits tell profiles apart.
            edges.profiles[np.flatnonzero(edges.stocks == 1)] &= hits | 1
        return edges


def _by_next_open_cell(edges: _Edges, useless: int) -> list[tuple[int, tuple[Array, ...]]]:
    """How far ahead that cell is, and the edges that lead there, with their profiles from it on."""
    closed = edges.profiles | useless
    distances = np.bitwise_count(closed & ~(closed + 1)).astype(np.uint16)
    edges.profiles[:] >>= distances
    numbers, profiles, stocks = edges.only(distances.argsort(kind="stable"))
    bounds = pairwise([0, *np.bincount(distances).cumsum().tolist()])
    return [
        (distance, (numbers[start:stop], profiles[start:stop], stocks[start:stop]))
        for distance, (start, stop) in enumerate(bounds)
        if start < stop
    ]


def _merged(edges: _Edges) -> tuple[Array, Array, Array, Array]:
    """The edges' numbers and the node of each; and each node's profile and stocks.

    The nodes with the most room to their right come first, so that a pass can stop early in the
    row of a ship that lies across.
    """
    numbers, profiles, stocks = edges.only(edges.profiles.argsort())
    is_new = np.concatenate([[True], profiles[1:] != profiles[:-1]])
    firsts = np.flatnonzero(is_new)
    profiles, stocks = profiles[firsts], np.bitwise_or.reduceat(stocks, firsts)
    near = (profiles & 255).astype(np.uint8)
    order = (near | -near).argsort(kind="stable")
    place = np.empty_like(order)
    place[order] = np.arange(len(order))
    return numbers, place.take(is_new.cumsum() - 1), profiles[order], stocks[order]
