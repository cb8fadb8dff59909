"""The state graph in dicts. It runs any problem, and defines what the compiled one must answer.

It calls each hook once for a state or an edge, as a search with a `seen` set would.
"""

from collections.abc import Callable, Iterable, Iterator

from tremaux.errors import DepthError
from tremaux.problem import Choice, Solution, State
from tremaux.search.hooks import Hooks
from tremaux.search.states.graph import StateGraph, Steps, Trail

Edge = tuple[Choice, State]
"""A choice, and the child that it leads to, or None if that is rejected."""


class PythonGraph(StateGraph):
    def __init__(self, hooks: Hooks, limit: int | None, is_sampled: bool) -> None:
        super().__init__(hooks, limit)
        self.root = hooks.roots.first
        self.is_sampled, self.is_root_solved = is_sampled, False
        self.totals: dict[State, int] = {}
        self.edges: dict[State, list[Edge]] = {}
        """Kept only for the questions that go over them again."""

    def expand(self, state: State) -> Iterator[Edge]:
        hooks = self.hooks
        for choice in hooks.candidates(state):
            child = hooks.hashable(hooks.step(state, choice))
            yield choice, None if hooks.reject and hooks.reject(child) else child

    def is_solution(self, state: State, path: list[Choice]) -> bool:
        return bool(self.hooks.is_solution(state)) if path else self.is_root_solved

    def depth_first(
        self,
        goes_on: Callable[[State, list[Choice]], bool],
        close: Callable[[State, list[Edge]], object],
        meet_again: Callable[[State], object] = lambda _: None,
    ) -> Steps:
        """Show each state to `goes_on` with its path, and to `close` after all below it."""
        is_open, path = dict[State, bool](), list[Choice]()
        stack: list[tuple[State, Iterator[Edge], list[Edge]]] = []

        def open_(state: State) -> None:
            is_open[state] = True
            stack.append((state, self.expand(state) if goes_on(state, path) else iter(()), []))

        open_(self.root)
        while stack:
            state, untried, edges = stack[-1]
            for choice, child in untried:
                if len(stack) > self.hooks.max_depth:
                    raise DepthError.at(self.hooks.max_depth)
                edges.append((choice, child))
                if child is None:
                    continue
                if child not in is_open:
                    path.append(choice)
                    open_(child)
                    yield 0
                    break
                if is_open[child]:
                    raise self.cycle(child)
                meet_again(child)
            else:
                is_open[state] = False
                del stack[-1], path[-1:]
                close(state, edges)
                yield 1

    def children(self, node: State) -> list[State | None]:
        return [child for _, child in self.edges[node]]

    def solutions_at(self, node: State) -> int:
        return self.totals[node]

    def solutions(self, trails: Iterable[Trail]) -> Iterator[Solution]:
        for trail in trails:
            state, path = self.root, []
            for index in trail:
                choice, state = self.edges[state][index]
                path.append(choice)
            yield Solution.at(self.hooks.problem, tuple(path), state)
