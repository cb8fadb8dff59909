"""The recursion as data: a call moves one tower, and knows its length without making the moves."""

import functools
from math import comb
from typing import NamedTuple

from tremaux.puzzles.hanoi.rules import Move


class Call(NamedTuple):
    """Move a tower of `discs` discs, from size `smallest` up, with the help of the `spares`."""

    discs: int
    source: int
    target: int
    spares: tuple[int, ...] = ()
    smallest: int = 1

    @property
    def length(self) -> int:
        if len(self.spares) <= 1:
            return (1 << self.discs) - 1
        return _frame_stewart(self.discs, len(self.spares) + 2)[0]

    @property
    def move(self) -> Move:
        """The move of the tower's largest disc."""
        return Move(self.smallest + self.discs - 1, self.source, self.target)

    def parts(self) -> tuple["Call", "Call", "Call"]:
        """Park the top of the tower, move the rest without that peg, and bring the top back.

        With three pegs the top is all but the largest disc. Needs two discs or more.
        """
        discs, source, target, spares, smallest = self
        parking, others = spares[0], spares[1:]
        top = _frame_stewart(discs, len(spares) + 2)[1] if others else discs - 1
        return (
            Call(top, source, parking, (*others, target), smallest),
            Call(discs - top, source, target, others, smallest + top),
            Call(top, parking, target, (*others, source), smallest),
        )

    def __str__(self) -> str:
        pegs = ", ".join(map(str, (self.source, self.target, *self.spares)))
        return f"hanoi({self.discs}, {pegs})"


@functools.lru_cache(maxsize=4096)
def _frame_stewart(discs: int, pegs: int) -> tuple[int, int]:
    """The number of moves, and how many discs to park.

    From the largest down, the discs form groups t = 0, 1, 2, ... Group t has C(t + pegs - 3, t)
    discs, and each of them moves 2^t times. A parked disc moves out and back, so it is in a group
    one higher than in the parked tower alone. Each group thus parks as many as the one before has.
    """
    moves = parked = previous = t = 0
    while discs:
        group = min(discs, comb(t + pegs - 3, t))
        moves += group << t
        parked += min(group, previous)
        discs, previous, t = discs - group, group, t + 1
    return moves, parked
