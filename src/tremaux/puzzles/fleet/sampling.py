"""Exactly uniform boards.

Two methods give them. *Rejection* drops every ship at random and starts afresh on any clash.
*Unranking* draws a number below the count, and finds the board with that number. Which one runs
depends on how many trials failed and never on the boards drawn, so the mix is uniform too.
"""

import random
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tremaux.errors import InputError
from tremaux.puzzles.fleet.counting import completions, total
from tremaux.puzzles.fleet.profiles import NOWHERE, Array, Graph, TooLarge
from tremaux.puzzles.fleet.rules import CLASSIC, Board, Fleet
from tremaux.puzzles.fleet.shots import NO_SHOTS, Afloat, Shots
from tremaux.support.deadline import Deadline

# Work is counted in comparisons of two ships, and not in seconds, so that a seed is repeatable.
FIRST_WORK = 5 * 10**6  # before rejection is judged
TABLE_WORK = 10**8  # about what the table for unranking costs on a board of 10x10
MOST_WORK = 10**9  # before a board on which nothing is accepted is refused
BATCH_CELLS = 2**22
LARGEST_BATCH = 2**15


class Batch:
    """Some boards, each a row of indices into the placements."""

    def __init__(self, shapes: "_Shapes", chosen: Array) -> None:
        self._shapes, self._chosen = shapes, chosen

    def __len__(self) -> int:
        return len(self._chosen)

    def __iter__(self) -> Iterator[Board]:
        afloat = self._shapes.afloat
        ship = afloat.placements.__getitem__
        for row in self._chosen.tolist():
            yield Board(afloat.fleet, tuple(sorted([*afloat.sunk, *map(ship, row)])))

    def cells(self) -> Array:
        """Booleans indexed by board, row and column: whether a ship is there."""
        shapes, fleet = self._shapes, self._shapes.afloat.fleet
        size = fleet.height * fleet.width
        cells = np.zeros((len(self), fleet.height, fleet.width), bool)
        corners = shapes.top.astype(np.intp) * fleet.width + shapes.left
        steps = np.where(shapes.bottom > shapes.top, fleet.width, 1)
        for chosen in self._chosen.T:
            at, step = np.arange(len(self)) * size + corners[chosen], steps[chosen]
            last = at + step * (shapes.lengths[chosen] - 1)
            for _ in range(shapes.lengths[chosen].max(initial=0)):
                cells.ravel()[at] = True
                at = np.minimum(at + step, last)
        for row, column in shapes.afloat.shots.wrecks:
            cells[:, row, column] = True
        return cells

    def text(self, blank: str) -> str:
        """A copy of `blank` for each board. Its dots are the cells, and ships turn them to `#`."""
        template = np.frombuffer(blank.encode(), np.uint8)
        copies = np.tile(template, (len(self), 1))
        marks = np.where(self.cells(), np.uint8(ord("#")), np.uint8(ord(".")))
        copies[:, template == ord(".")] = marks.reshape(len(self), -1)
        return copies.tobytes().decode()


def deal(
    fleet: Fleet = CLASSIC,
    shots: Shots = NO_SHOTS,
    *,
    seed: int | None = None,
    timeout: float | None = None,
) -> Board:
    """One board, exactly uniform over those that agree with `shots`. See `sample`."""
    return sample(fleet, 1, shots, seed=seed, timeout=timeout)[0]


def sample(
    fleet: Fleet,
    k: int,
    shots: Shots = NO_SHOTS,
    *,
    seed: int | None = None,
    timeout: float | None = None,
) -> list[Board]:
    """`k` independent, exactly uniform boards.

    O(k * cells) after the cost of a `count`, or O(k * trials for a board) where that is less.
    Raises `DoesNotFit`, or `TooLarge` where neither counting nor rejection can serve.
    """
    return [
        board for some in batches(fleet, k, shots, seed=seed, timeout=timeout) for board in some
    ]


def batches(
    fleet: Fleet,
    k: int,
    shots: Shots = NO_SHOTS,
    *,
    seed: int | None = None,
    timeout: float | None = None,
) -> Iterator[Batch]:
    """`sample`, a batch at a time, in memory that does not grow with `k`."""
    if not isinstance(k, int) or k < 0:
        raise InputError(f"k must be a whole number, 0 or more, not {k!r}")
    afloat, deadline = Afloat(fleet, shots), Deadline(timeout)
    if fleet.misfit() or {ship.length for ship in afloat.placements} != afloat.lengths.keys():
        raise afloat.no_board()
    rng = np.random.default_rng(seeded(seed).getrandbits(128))
    shapes = _Shapes(afloat)
    return (Batch(shapes, chosen) for chosen in _draws(shapes, k, rng, deadline))


def seeded(seed: int | None) -> random.Random:
    """Seeded by text, since Python gives an integer and its negative the same stream."""
    return random.Random(None if seed is None else str(seed))


def _draws(
    shapes: "_Shapes", k: int, rng: np.random.Generator, deadline: Deadline
) -> Iterator[Array]:
    rejection, table, may_count = _Rejection(shapes), None, True
    # The table grows about threefold with each column, and a sparse board needs none.
    fleet = shapes.afloat.fleet
    table_work = TABLE_WORK * 3 ** max(min(fleet.height, fleet.width) - 10, 0)
    while k:
        deadline.check()
        is_slow = rejection.work > FIRST_WORK and (
            not rejection.accepted
            or k * (rejection.work / rejection.accepted - 10 * fleet.height * fleet.width)
            > table_work
        )
        if may_count and is_slow:
            table, may_count = _Unranking.if_possible(shapes, deadline), False
        if not table and not rejection.accepted and rejection.work > MOST_WORK:
            raise TooLarge(
                "this board is too large to count and too crowded to sample by rejection: none of "
                f"{rejection.trials:,} random boards was legal. Use fewer ships or a larger board"
            )
        chosen = table.draw(min(k, shapes.batch), rng) if table else rejection.draw(rng)[:k]
        if len(chosen):
            yield chosen
        k -= len(chosen)


class _Shapes:
    """The placements as arrays."""

    def __init__(self, afloat: Afloat) -> None:
        self.afloat = afloat
        ships = np.array(afloat.placements, np.int8).reshape(-1, 4)
        self.top, self.left, self.lengths, vertical = ships.T.copy()
        self.bottom = self.top + (self.lengths - 1) * vertical
        self.right = self.left + (self.lengths - 1) * (1 - vertical)
        self.batch = min(BATCH_CELLS // (afloat.fleet.height * afloat.fleet.width), LARGEST_BATCH)

    @cached_property
    def hits(self) -> Array:
        """How many hits each placement covers."""
        fleet = self.afloat.fleet
        hits = fleet.mask(self.afloat.hits)
        return np.array([(fleet.body(s) & hits).bit_count() for s in self.afloat.placements], int)


@dataclass
class _Rejection:
    """Drop each ship at random, and keep the trials in which none clash.

    This is uniform: every board arises in equally many ways, one for each order of its equal ships.
    """

    shapes: _Shapes
    trials: int = 0
    accepted: int = 0
    work: int = 0

    def draw(self, rng: np.random.Generator) -> Array:
        """The boards that one batch of trials yields: it may be none."""
        shapes, afloat = self.shapes, self.shapes.afloat
        gap = 0 if afloat.fleet.touching else 1
        alive = min(max(self.trials, 64), shapes.batch)
        self.trials += alive
        corners = np.stack([shapes.top, shapes.left, shapes.bottom, shapes.right])
        chosen, placed = np.empty((0, alive), np.int32), np.empty((4, 0, alive), np.int8)
        for length in afloat.lengths.elements():
            new = self._choices[length][rng.integers(len(self._choices[length]), size=alive)]
            top, left, bottom, right = box = corners.take(new, axis=1)
            clash = (placed[0] <= bottom + gap) & (placed[2] >= top - gap)
            clash &= (placed[1] <= right + gap) & (placed[3] >= left - gap)
            kept = np.flatnonzero(~clash.any(axis=0))
            chosen = np.concatenate([chosen, new[None]]).take(kept, axis=1)
            placed = np.concatenate([placed, box[:, None]], axis=1).take(kept, axis=2)
            self.work += (len(chosen) + 3) * alive + 10_000
            alive = len(kept)
            if not alive:
                return chosen.T
        if afloat.hits:
            chosen = chosen[:, shapes.hits[chosen].sum(axis=0) == len(afloat.hits)]
        self.accepted += chosen.shape[1]
        self.work += 10_000
        return chosen.T

    @cached_property
    def _choices(self) -> dict[int, Array]:
        lengths = self.shapes.lengths
        return {
            n: np.flatnonzero(lengths == n).astype(np.int32) for n in self.shapes.afloat.lengths
        }


class _Unranking:
    """The boards in order: at each node, those with water first, then each placement's."""

    @classmethod
    def if_possible(cls, shapes: _Shapes, deadline: Deadline) -> "_Unranking | None":
        try:
            return cls(Graph(shapes.afloat, deadline))
        except TooLarge:
            return None

    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self.table, may_have_wrapped = completions(graph, np.uint64, graph.nodes)
        # A count that wraps is never read: each one on the way to a board is at most the total.
        if may_have_wrapped and total(graph) >= 2**64:
            self.table = completions(graph, object, graph.nodes).values
        self.total = int(self.table[0, -1])
        if not self.total:
            raise graph.afloat.no_board()

    def draw(self, k: int, rng: np.random.Generator) -> Array:
        if self.table.dtype == np.uint64:
            return self.boards(rng.integers(self.total, size=k, dtype=np.uint64))
        wide = random.Random(rng.bytes(16))
        return self.boards(np.array([wide.randrange(self.total) for _ in range(k)], object))

    def boards(self, ranks: Array) -> Array:
        graph, table, k = self.graph, self.table, len(ranks)
        nodes, stocks, placed = np.zeros(k, np.intp), np.full(k, graph.stocks - 1), np.zeros(k, int)
        chosen = np.empty((k, graph.afloat.lengths.total()), np.int32)
        for layer in graph.layers:
            graph.deadline.check()
            here = np.flatnonzero(nodes < layer.first + layer.size)
            node, stock, rank = nodes[here] - layer.first, stocks[here], ranks[here]
            for targets, placement in zip(layer.targets, [None, *layer.placements], strict=True):
                target, left = targets.take(node).astype(np.intp), stock
                if placement is not None:
                    digit = graph.digit(placement)
                    left = stock - digit.unit
                    target[digit.of(stock) == 0] = NOWHERE
                ways = table.take(target * graph.stocks + np.maximum(left, 0))
                is_taken = rank < ways
                taken, passed = np.flatnonzero(is_taken), np.flatnonzero(~is_taken)
                boards = here.take(taken)
                nodes[boards], ranks[boards] = target.take(taken), rank.take(taken)
                if placement is not None:
                    stocks[boards], chosen[boards, placed[boards]] = left.take(taken), placement
                    placed[boards] += 1
                here, node, stock = here.take(passed), node.take(passed), stock.take(passed)
                rank = rank.take(passed) - ways.take(passed)
        return chosen
