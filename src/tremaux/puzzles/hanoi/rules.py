"""Positions, moves, and what is legal."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from tremaux.errors import InputError
from tremaux.problem import Problem
from tremaux.support.painters import paint

Position = tuple[int, ...]
"""The peg of each disc, smallest first."""

MAX_DISCS, MAX_PEGS = 100_000, 64
MAX_DRAWN = 64


class Move(NamedTuple):
    disc: int
    source: int
    target: int

    def __str__(self) -> str:
        return f"{self.source} -> {self.target}"


class IllegalMove(InputError):
    """The message gives the reason."""


def check_size(discs: int, pegs: int = 3) -> None:
    if not (isinstance(discs, int) and 0 <= discs <= MAX_DISCS):
        raise InputError(f"the number of discs must be from 0 to {MAX_DISCS:,}, not {discs!r}")
    if not (isinstance(pegs, int) and 3 <= pegs <= MAX_PEGS):
        raise InputError(f"the number of pegs must be from 3 to {MAX_PEGS}, not {pegs!r}")


def position(given: str | Iterable[int], pegs: int = 3) -> Position:
    """A checked position, from numbers or from text.

    >>> position("112"), position("A, a, B"), position("1,10", pegs=10)
    ((1, 1, 2), (1, 1, 2), (1, 10))
    """
    if isinstance(given, str):
        words = re.split(r"[\s,;]+", given.strip())
        is_packed = len(words) == 1 and not re.search("[,;]", given)
        given = [peg_number(word) for word in (words[0] if is_packed else words) if word]
    placed = tuple(given)
    check_size(len(placed), pegs)
    for disc, peg in enumerate(placed, 1):
        if peg not in range(1, pegs + 1):
            raise InputError(f"disc {disc} is on peg {peg!r}, but the pegs are 1 to {pegs}")
    return tuple(map(int, placed))


def peg_number(word: str) -> int:
    if re.fullmatch("[0-9]{1,9}", word):
        return int(word)
    if re.fullmatch("[A-Za-z]", word):
        return ord(word.upper()) - ord("A") + 1
    raise InputError(f"{word[:20]!r} is not a peg. Write 1, 2, 3 or A, B, C")


def written(placed: Position) -> str:
    """The text that `position` reads."""
    if max(placed, default=0) <= 9:
        return "".join(map(str, placed))
    return ",".join(map(str, placed)) + "," * (len(placed) == 1)


class Towers:
    """Discs on pegs, moved by the rules.

    >>> towers = Towers("111")
    >>> towers.move(1, 3)
    Move(disc=1, source=1, target=3)
    >>> towers.refusal(1, 3)
    'disc 2 cannot go on the smaller disc 1'
    """

    def __init__(self, start: str | Iterable[int], pegs: int = 3) -> None:
        self._placed = list(position(start, pegs))
        self.stacks: dict[int, list[int]] = {peg: [] for peg in range(1, pegs + 1)}
        """The discs on each peg, from the bottom."""
        for disc in range(len(self._placed), 0, -1):
            self.stacks[self._placed[disc - 1]].append(disc)

    @property
    def position(self) -> Position:
        return tuple(self._placed)

    def refusal(self, source: int, target: int, disc: int | None = None) -> str | None:
        """Why the move is illegal, or None. If `disc` is given, it must be the one that moves."""
        try:
            here, there = self.stacks[source], self.stacks[target]
        except KeyError as peg:
            return f"there is no peg {peg}; the pegs are 1 to {len(self.stacks)}"
        if source == target:
            return "a disc must go to another peg"
        if not here:
            return f"peg {source} is empty"
        top = here[-1]
        if disc is not None and disc != top:
            return f"the top disc of peg {source} is {top}, not {disc}"
        if there and there[-1] < top:
            return f"disc {top} cannot go on the smaller disc {there[-1]}"
        return None

    def move(self, source: int, target: int, disc: int | None = None) -> Move:
        """Move the top disc of `source`, or raise `IllegalMove` and change nothing."""
        return Move(self.shift(source, target, disc), source, target)

    def shift(self, source: int, target: int, disc: int | None = None) -> int:
        """`move`, in half the time: it returns only the disc."""
        if reason := self.refusal(source, target, disc):
            raise IllegalMove(reason)
        top = self.stacks[source].pop()
        self.stacks[target].append(top)
        self._placed[top - 1] = target
        return top

    def __str__(self) -> str:
        discs = len(self._placed)
        if discs * len(self.stacks) > 3 * 12:  # too wide for a terminal
            stacks = (" ".join(map(str, [f"{peg}:", *stack])) for peg, stack in self.stacks.items())
            return "\n".join(stacks)
        rows = [
            [_disc(stack[level]) if level < len(stack) else "|" for stack in self.stacks.values()]
            for level in range(discs, -1, -1)
        ]
        rows.append([str(peg).center(2 * discs + 1, "-") for peg in self.stacks])
        return "\n".join(" ".join(c.center(2 * discs + 1) for c in row).rstrip() for row in rows)

    def _repr_svg_(self) -> str | None:
        return paint(self) if len(self._placed) <= MAX_DRAWN else None


def _disc(size: int) -> str:
    return str(size).center(2 * size + 1, "=")


class Hanoi(Problem):
    """The puzzle as a graph for `shortest` and `layers`. A choice is a (source, target) pair."""

    def __init__(self, start: str | Iterable[int], goal: str | Iterable[int], pegs: int = 3):
        self.first, self.goal, self.pegs = position(start, pegs), position(goal, pegs), pegs

    def start(self) -> Position:
        return self.first

    def candidates(self, state: Position) -> Iterator[tuple[int, int]]:
        occupied: list[int] = []  # by the discs so far, which are smaller
        for source in state:
            if source not in occupied:
                occupied.append(source)
                for target in range(1, self.pegs + 1):
                    if target not in occupied:
                        yield source, target

    def step(self, state: Position, choice: tuple[int, int]) -> Position:
        source, target = choice
        top = state.index(source)
        return (*state[:top], target, *state[top + 1 :])

    def is_solution(self, state: Position) -> bool:
        return state == self.goal

    def draw(self, state: Position) -> str:
        return str(Towers(state, self.pegs))
