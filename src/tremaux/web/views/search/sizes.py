"""The size of a subtree: counted if it is small, and else estimated by Knuth's random probes."""

import enum
import random
import time
from collections.abc import Iterable
from decimal import Decimal
from typing import NamedTuple

from tremaux.search.tree.sizing import probe
from tremaux.web.views.search.cursor import DEEPEST, Cursor, Trail, written

TINY, SMALL = 100, 5000
PROBES = 100


class Doubt(enum.IntEnum):
    NONE = enum.auto()
    ESTIMATED = enum.auto()
    CUT_SHORT = enum.auto()
    """The depth limit or a hook that raised hid what lies below, so there is more."""


class Size(NamedTuple):
    nodes: int
    """With the rejected states, which the page draws too."""
    solutions: int
    doubt: Doubt = Doubt.NONE

    def times(self, factor: int, divisor: int) -> "Size":
        doubt = max(self.doubt, Doubt.ESTIMATED)
        return Size(self.nodes * factor // divisor, self.solutions * factor // divisor, doubt)


def total(sizes: Iterable[Size]) -> Size:
    nodes, solutions, doubts = zip(Size(0, 0), *sizes, strict=True)
    return Size(sum(nodes), sum(solutions), max(doubts))


def lone(kind: str) -> Size:
    """Of one node, without its children."""
    return Size(1, int(kind == "solution"), Doubt.CUT_SHORT if kind == "raised" else Doubt.NONE)


def measure(cursor: Cursor, trail: Trail, children: range, deadline: float) -> Size:
    """Of the subtrees of some children of a node, of which there must be one at least.

    It makes one probe however late it is. O(SMALL + PROBES * depth) steps.
    """
    if counted := _count(cursor, trail, children, TINY, deadline):
        return counted
    chance = random.Random(written(trail))
    probes: list[Size] = []
    while not probes or (len(probes) < PROBES and time.monotonic() < deadline):
        probes.append(_probe(cursor, (*trail, chance.choice(children)), chance))
    guess = total(probes).times(len(children), len(probes))
    return (guess.nodes < SMALL and _count(cursor, trail, children, 2 * SMALL, deadline)) or guess


def _count(
    cursor: Cursor, trail: Trail, children: range, most: int, deadline: float
) -> Size | None:
    nodes = solutions = 0
    for index in children:
        cursor.go((*trail, index))
        while True:
            nodes, solutions = nodes + 1, solutions + cursor.is_solution
            is_cut = cursor.failure or cursor.depth == DEEPEST
            if is_cut or nodes == most or time.monotonic() > deadline:
                return None
            if not cursor.advance(top=len(trail) + 1):
                break
    return Size(nodes, solutions)


def _probe(cursor: Cursor, trail: Trail, chance: random.Random) -> Size:
    cursor.go(trail)
    nodes = solutions = 0
    for weight in probe(lambda: cursor.width * (cursor.depth < DEEPEST), cursor.down, chance):
        nodes, solutions = nodes + weight, solutions + weight * cursor.is_solution
    is_cut = cursor.width or cursor.failure
    return Size(nodes, solutions, Doubt.CUT_SHORT if is_cut else Doubt.ESTIMATED)


def brief(number: int, doubt: Doubt) -> str:
    """
    >>> [brief(2057, doubt) for doubt in Doubt]
    ['2,057', '~2.1k', '>2.1k']
    >>> brief(999_999, Doubt.NONE), brief(2**64, Doubt.NONE)
    ('~1M', '~2e19')
    """
    if doubt is Doubt.NONE and number < 100_000:
        return f"{number:,}"
    mark = ">" if doubt is Doubt.CUT_SHORT else "~"
    rounded = Decimal(f"{Decimal(number):.1e}")
    thousands = rounded.adjusted() // 3 if number else 0
    if thousands > 4:
        return f"{mark}{Decimal(number):.0e}".replace("+", "")
    return f"{mark}{float(rounded) / 1000**thousands:g}{' kMGT'[thousands]}".strip()
