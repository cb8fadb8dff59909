"""What the graph in dicts and the graph in machine code have in common."""

from abc import ABC, abstractmethod
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator
from itertools import accumulate
from typing import Any

from tremaux.errors import ProblemError
from tremaux.problem import GRAPH_HOOKS, Solution, State
from tremaux.search.hooks import Hooks

Steps = Iterator[int]
"""Work in progress. Each step yields how many states it explored, and updates `answer`."""
Trail = tuple[int, ...]


class Uncounted(Exception):
    """A sample has come to a state whose key was never met. Equal keys promise equal counts, but
    not that their children have equal keys."""


class StateGraph(ABC):
    """Each graph answers one question. The root is not rejected: the caller has seen to that."""

    root: Any

    limit: int | None = None
    """A count may stop once it reaches this."""

    def __init__(self, hooks: Hooks) -> None:
        self.hooks = hooks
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


def key_hooks(hooks: Hooks) -> list[str]:
    """Those whose results make a state's key. With none, a state is its own key."""
    names = ["merge_key", *["resources"] * hooks.keys_hold_resources]
    return [name for name in names if {name, "merge_key"} <= hooks.defined]


def key_function(hooks: Hooks) -> Callable[[State], Any]:
    """Raises `ProblemError` for a state or a key that cannot be merged."""
    methods = [(name, getattr(hooks.problem, name)) for name in key_hooks(hooks)]

    def key(state: State) -> Any:
        hooks.hashable(state)
        return tuple([hooks.key(name, method(state)) for name, method in methods])

    return key if methods else hooks.hashable


def require_keys(hooks: Hooks) -> None:
    if hooks.is_path_form or hooks.undo:
        trouble = "no two paths are equal" if hooks.is_path_form else "it is changed in place"
        raise ProblemError(
            f"merge, shortest, layers and cheapest need a hashable state of the problem's own, and "
            f"in {hooks.name} {trouble}. Write `start` and `step`, and return a new tuple that "
            "holds only what the rest of the search depends on."
        )
    hooks.check_signatures({name: GRAPH_HOOKS[name] for name in key_hooks(hooks)})
    hooks.hashable(hooks.roots.first)
    hooks.roots.pin()
