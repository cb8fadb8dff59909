"""The state graph in dicts. It runs any problem, and defines what the compiled one must answer.

It calls each hook once for a state or an edge, as a search with a `seen` set would.
"""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

from tremaux.errors import CycleError, DepthError
from tremaux.problem import Choice, Solution, State
from tremaux.search.hooks import Hooks
from tremaux.search.states.graph import StateGraph, Steps, Trail, Uncounted, key_function, key_hooks

Key = Any
"""Two states with equal keys count as one. Unless there is a `merge_key`, a state is its own."""
Edge = tuple[Choice, State, Key]
"""A choice, and the child that it leads to with its key; or None if that is rejected."""


class Enough(Exception):
    """Ends a search that has its answer."""


class PythonGraph(StateGraph):
    def __init__(
        self, hooks: Hooks, limit: int | None, is_sampled: bool, is_root_solved: bool
    ) -> None:
        super().__init__(hooks)
        self.root, self.key, self.limit = hooks.roots.first, key_function(hooks), limit
        self.is_sampled, self.is_root_solved = is_sampled, is_root_solved
        self.totals: dict[Key, int] = {}
        self.edges: dict[Key, list[Edge]] = {}
        """Kept only for the questions that go over them again."""
        self._is_open: dict[Key, bool] = {}
        self._path: list[Choice] = []

    def expand(self, state: State) -> Iterator[Edge]:
        hooks = self.hooks
        for choice in hooks.candidates(state):
            child = hooks.step(state, choice)
            if hooks.reject and hooks.reject(child):
                yield choice, None, None
            else:
                yield choice, child, self.key(child)

    def is_solution(self, state: State, path: list[Choice]) -> bool:
        return bool(self.hooks.is_solution(state)) if path else self.is_root_solved

    @property
    def is_mostly_stack(self) -> bool:
        return 16 * len(self._path) > len(self._is_open)

    def depth_first(
        self,
        goes_on: Callable[[State, Key, list[Choice]], bool],
        close: Callable[[Key, list[Edge]], object] = lambda *_: None,
        meet_again: Callable[[Key], object] = lambda _: None,
        allows_cycles: bool = False,
    ) -> Steps:
        """Show each state to `goes_on` with its path, and to `close` after all below it."""
        is_open, path = self._is_open, self._path
        stack: list[tuple[Key, Iterator[Edge], list[Edge]]] = []

        def open_(state: State, key: Key) -> None:
            is_open[key] = True
            stack.append((key, self.expand(state) if goes_on(state, key, path) else iter(()), []))

        open_(self.root, self.key(self.root))
        while stack:
            own_key, untried, edges = stack[-1]
            for edge in untried:
                if len(stack) > self.hooks.max_depth:
                    raise DepthError.at(self.hooks.max_depth)
                edges.append(edge)
                choice, child, key = edge
                if child is None:
                    continue
                if key not in is_open:
                    path.append(choice)
                    open_(child, key)
                    yield 0
                    break
                if is_open[key] and not allows_cycles:
                    raise CycleError.at(f"the state {child!r}")
                meet_again(key)
            else:
                is_open[own_key] = False
                del stack[-1], path[-1:]
                close(own_key, edges)
                yield 1

    def _edges_of(self, state: State) -> list[Edge]:
        """Those that were kept may be another state's, if the two only share their key."""
        kept = self.edges[self.key(state)]
        hooks = self.hooks
        if not key_hooks(hooks):
            return kept
        is_leaf = hooks.is_solution(state) and not hooks.extend_solutions
        return [] if is_leaf else list(self.expand(state))

    def children(self, node: State) -> list[State | None]:
        return [child for _, child, _ in self._edges_of(node)]

    def solutions_at(self, node: State) -> int:
        if (key := self.key(node)) not in self.totals:
            raise Uncounted
        return self.totals[key]

    def solutions(self, trails: Iterable[Trail]) -> Iterator[Solution]:
        for trail in trails:
            state, path = self.root, []
            for index in trail:
                choice, state, _ = self._edges_of(state)[index]
                path.append(choice)
            yield Solution.at(self.hooks.problem, tuple(path), state)
