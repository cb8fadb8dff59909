"""Unexplored parts of a search tree, as plain data."""

from array import array
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import compress, count
from operator import lt, ne

from tremaux.problem import State


def indices(values: Iterable[int] = ()) -> "array[int]":
    return array("q", values)


@dataclass(frozen=True)
class Subtrees:
    """An origin, and for each level below it a range of candidates still to be tried.

    Level `k` has the candidates `nexts[k] <= i < ends[k]` left. The state at level `k + 1` is
    the child that candidate `nexts[k] - 1` leads to, so replaying `step` rebuilds every state.
    Deeper levels come first in depth-first order. With no levels, the origin is yet to be visited.
    """

    nexts: "array[int]" = field(default_factory=indices)
    ends: "array[int]" = field(default_factory=indices)
    origin: State = None
    """A state made of integers, or None for `start()`."""
    depth: int = 0
    """The depth of the origin."""
    pace: int = field(default=0, compare=False)
    """The level whose subtrees take about one slice each: a hint for `split`."""
    stride: int = field(default=1, compare=False)
    """How many candidates of the last level `split` cuts off the front. It doubles each time, or
    else a level with a million small subtrees would make a million tasks."""
    digests: tuple[int, ...] = field(default=(), compare=False)
    """For a task that has left its process: a digest of the candidates at each level."""
    state_digest: int | None = field(default=None, compare=False)
    """And one of the whole state at its last level."""

    @property
    def height(self) -> int:
        return len(self.nexts)

    @property
    def is_empty(self) -> bool:
        return bool(self.nexts) and self.nexts == self.ends

    def at(self, nexts: "array[int]", ends: "array[int]") -> "Subtrees":
        """What is left of this task once the walk has reached the given levels."""
        pace = next(compress(count(), map(ne, nexts, self.nexts)), len(self.nexts))
        return Subtrees(nexts, ends, self.origin, self.depth, pace)

    def split(self, near_front: bool) -> list["Subtrees"]:
        """Two tasks in order: cut near the root for balance, or else just ahead of the walk."""
        open_levels = list(compress(count(), map(lt, self.nexts, self.ends)))
        if not open_levels:
            return [self]
        level = open_levels[0]
        if near_front:
            level = max((k for k in open_levels if k < self.pace), default=level)
        first, end = self.nexts[level], self.ends[level]
        cut = first if near_front else (first + end) // 2
        if level == open_levels[-1]:  # nothing deeper is left, so the front needs a candidate
            stride = self.stride if level == self.height - 1 else 1
            cut = max(cut, first + 1, min(first + stride, (first + end) // 2))
            if cut == end and level == open_levels[0]:
                return [self]
        front_ends = self.nexts[:level] + indices([cut]) + self.ends[level + 1 :]
        back_nexts = self.nexts[:level] + indices([cut])
        back = replace(self, nexts=back_nexts, ends=self.ends[: level + 1], state_digest=None)
        return [
            replace(self, ends=front_ends, stride=1),
            replace(back, stride=2 * (cut - first) or 1),
        ]

    def peel(self, hooks: object) -> tuple["Subtrees", list["Subtrees"]]:
        return self, []

    def position(self) -> tuple[int, ...]:
        """The candidate indices that lead to the next node. They sort in depth-first order."""
        return (*(taken - 1 for taken in self.nexts[:-1]), *self.nexts[-1:])


@dataclass(frozen=True)
class Bundle:
    """Many small tasks, in no order."""

    tasks: tuple[Subtrees, ...]

    @property
    def height(self) -> int:
        return 0

    def split(self, near_front: bool) -> Sequence["Bundle | Subtrees"]:
        if len(self.tasks) == 1:
            return self.tasks[0].split(near_front)
        return [Bundle(self.tasks[::2]), Bundle(self.tasks[1::2])]

    def peel(self, hooks: object) -> tuple[Subtrees, list["Bundle"]]:
        return self.tasks[0], [Bundle(self.tasks[1:])] if self.tasks[1:] else []
