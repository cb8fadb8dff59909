"""What the graph in dicts and the graph in machine code have in common."""

from abc import ABC, abstractmethod
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from itertools import accumulate
from typing import Any

from tremaux.errors import CycleError
from tremaux.problem import Solution
from tremaux.search.hooks import Hooks

Steps = Iterator[int]
"""Work in progress. Each step yields how many states it explored, and updates `answer`."""
Trail = tuple[int, ...]


class StateGraph(ABC):
    """Each graph answers one question. The root is not rejected: the caller has seen to that."""

    root: Any

    def __init__(self, hooks: Hooks, limit: int | None) -> None:
        self.hooks, self.limit = hooks, limit
        self.answer: Any = None
        self._forks: dict[Any, tuple[list[int], list[Any]]] = {}

    @abstractmethod
    def children(self, node: Any) -> list[Any]:
        """A node for each candidate, or None for one that is rejected."""

    @abstractmethod
    def solutions_at(self, node: Any) -> int:
        """After `count`: how many solutions lie at or below `node`."""

    @abstractmethod
    def solutions(self, trails: Iterable[Trail]) -> Iterable[Solution]:
        """Those that `unrank` has found."""

    def unrank(self, rank: int) -> Trail:
        """After `count`: the trail of the solution at that place in depth-first order."""
        node, trail = self.root, list[int]()
        while True:
            starts, children = self._forks.get(node) or self._fork(node)
            index = bisect_right(starts, rank) - 1
            if index < 0:
                return tuple(trail)
            node, rank = children[index], rank - starts[index]
            trail.append(index)

    def _fork(self, node: Any) -> tuple[list[int], list[Any]]:
        """The first rank below each child of `node`. A solution comes before its children."""
        children = self.children(node)
        counts = [0 if child is None else self.solutions_at(child) for child in children]
        starts = list(accumulate(counts, initial=self.solutions_at(node) - sum(counts)))[:-1]
        if len(self._forks) < 100_000:
            self._forks[node] = starts, children
        return starts, children

    def cycle(self, state: Any) -> CycleError:
        return CycleError(
            f"the state {state!r} leads back to itself. With such a cycle there is no end to the "
            "paths: keep the visited states out of `candidates`, or ask `shortest` or `layers`."
        )
