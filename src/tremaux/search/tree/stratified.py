"""Walk a random thin slice of a tree, such that the weighted nodes add up to the whole on average.

This is stratified sampling in depth-first order. Each stratum keeps about `breadth` of its nodes,
which then stand for the others too, picked by a comb with one random tooth in each of its equal
parts. Knuth's independent probes run low on lopsided trees, since they nearly always miss the heavy
part. So nodes fall into strata by their depth and by two signs of a rare, heavy one: its number of
candidates, and how often its path has strayed from the left or right edge of the tree.

The engines share these functions: the Python engine calls them, and the native one compiles them.
"""

from array import array
from collections.abc import MutableSequence
from typing import Any

from tremaux.problem import State
from tremaux.search.tree.folds import Fold
from tremaux.search.tree.python import Walker

Table = MutableSequence[float]

DEPTHS = 512  # deeper levels share the last row, and keep every node
STEPS, NODES, SOLUTIONS, BREADTH, RANDOM, IS_SAMPLED, LEVELS = range(7)
"""The table starts with these totals and settings."""
WEIGHT, SIBLINGS, TAKEN, OFF_LEFT, OFF_RIGHT, LEVEL = range(6)
"""Then each depth has a row about the node that is being visited there, and its siblings."""
SEEN, EXPECTED, PHASE, TOOTH, STRATUM = range(5)
"""Then each stratum has a row."""
SIZES, STRAYS = 16, 4
STRATA = LEVELS + (DEPTHS + 1) * LEVEL
LENGTH = STRATA + DEPTHS * SIZES * STRAYS * STRATUM


def level(depth: int) -> int:
    return LEVELS + min(depth, DEPTHS) * LEVEL


def note(table: Table, total: int, depth: int, amount: float) -> None:
    table[total] += amount * table[level(depth) + WEIGHT]
    if total == STEPS:
        table[level(depth) + TAKEN] += 1


def is_dropped(table: Table, depth: int, candidates: int) -> bool:
    """Whether to skip the children of a node. If not, they are given their weight."""
    if depth >= DEPTHS:
        return False
    here, below = level(depth), level(depth + 1)
    off_left = table[here + OFF_LEFT] + (table[here + TAKEN] > 1)
    off_right = table[here + OFF_RIGHT] + (table[here + TAKEN] < table[here + SIBLINGS])
    strays = min(int(min(off_left, off_right)).bit_length(), STRAYS - 1)
    size = min((min(candidates, 256) ** 2).bit_length(), SIZES) - 1  # two for each doubling
    stratum = STRATA + ((depth * SIZES + size) * STRAYS + strays) * STRATUM
    weight = _combed(table, stratum, table[here + WEIGHT])
    table[below + WEIGHT], table[below + SIBLINGS] = weight, float(candidates)
    table[below + TAKEN], table[below + OFF_LEFT], table[below + OFF_RIGHT] = (
        0.0,
        off_left,
        off_right,
    )
    return weight == 0


def _combed(table: Table, stratum: int, weight: float) -> float:
    """A node's new weight, which on average is its old one. It is 0 if no tooth hits the node."""
    table[stratum + SEEN] += weight
    share = weight * table[BREADTH] / max(table[stratum + SEEN], table[stratum + EXPECTED])
    if share >= 1:
        return weight
    table[IS_SAMPLED] = 1.0
    before, after = table[stratum + PHASE], table[stratum + PHASE] + share
    if before == 0:
        table[stratum + TOOTH] = _random(table)
    teeth = int(before <= table[stratum + TOOTH] < after)
    if after >= 1:
        after, table[stratum + TOOTH] = after - 1, _random(table)
        teeth += table[stratum + TOOTH] < after
    table[stratum + PHASE] = after
    return weight * teeth / share if teeth else 0.0


def _random(table: Table) -> float:
    """The generator of POSIX's drand48, whose state a float holds exactly."""
    table[RANDOM] = float(int(table[RANDOM]) * 0x5DEECE66D + 11 & 2**48 - 1)
    return table[RANDOM] / 2**48


class Thin(Fold[None]):
    """Its results are in `table`, so it runs on one worker."""

    needs_paths = True

    def __init__(self) -> None:
        self.table = array("d", bytes(8 * LENGTH))

    def reset(self, breadth: float, seed: int, learns: bool) -> None:
        """Begin another run. If it `learns`, each stratum is expected to be as it was in this."""
        expected = self.table[STRATA + (SEEN if learns else EXPECTED) :: STRATUM]
        self.table[:] = array("d", bytes(8 * LENGTH))
        self.table[BREADTH], self.table[RANDOM], self.table[LEVELS + WEIGHT] = breadth, seed, 1
        self.table[STRATA + EXPECTED :: STRATUM] = expected

    def empty(self) -> None:
        return None

    def combine(self, earlier: None, later: None) -> None:
        return None

    def follow(self, walker: Walker) -> None:
        hooks, table = walker.hooks, self.table

        def reject(state: State) -> Any:
            note(table, STEPS, walker.depth, 1.0)
            return hooks.reject and hooks.reject(state)

        def is_solution(state: State) -> Any:
            note(table, NODES, walker.depth, 1.0)
            return hooks.is_solution(state)

        def expand(state: State, depth: int) -> Any:
            choices = hooks.candidates(state)
            return () if choices and is_dropped(table, depth, len(choices)) else choices

        def found(state: State, depth: int) -> None:
            note(table, SOLUTIONS, depth, float(hooks.weight(state)))

        walker.reject, walker.is_solution, walker.is_stepwise = reject, is_solution, True
        walker.expand, walker.found = expand, found
