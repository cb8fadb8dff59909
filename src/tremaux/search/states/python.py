"""The state graph in dicts. It runs any problem, and defines what the compiled one must answer.

It calls each hook once for a state or an edge, as a search with a `seen` set would.
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import Any

from tremaux.errors import DepthError
from tremaux.problem import Choice, Solution, State
from tremaux.search.hooks import Hooks
from tremaux.search.states.graph import StateGraph, Steps, Trail

Edge = tuple[Choice, State]
"""A choice, and the child that it leads to, or None if that is rejected."""


class _Enough(Exception):
    """A count has reached its limit."""


class PythonGraph(StateGraph):
    def __init__(self, hooks: Hooks, limit: int | None) -> None:
        super().__init__(hooks, limit)
        self.root = hooks.roots.first
        self.is_root_solved = False
        self.totals: dict[State, int] = {}
        self.edges: dict[State, list[Edge]] = {}
        """Kept only for the questions that go over them again."""

    def _steps(self, state: State) -> Iterator[Edge]:
        hooks = self.hooks
        for choice in hooks.candidates(state):
            child = hooks.hashable(hooks.step(state, choice))
            yield choice, None if hooks.reject and hooks.reject(child) else child

    def _is_solution(self, state: State, path: list[Choice]) -> bool:
        return bool(self.hooks.is_solution(state)) if path else self.is_root_solved

    def layers(self) -> Steps:
        seen, layer = {self.root}, [self.root]
        self.answer = []
        for _ in self.hooks.depths():
            self.answer.append(len(layer))
            parents, layer = layer, []
            for parent in parents:
                for _, child in self._steps(parent):
                    if child is not None and child not in seen:
                        seen.add(child)
                        layer.append(child)
                yield 1
            if not layer:
                return

    def shortest(self) -> Steps:
        came_from: dict[State, Any] = {self.root: None}
        layer = [self.root]
        for _ in self.hooks.depths():
            parents, layer = layer, []
            for parent in parents:
                for choice, child in self._steps(parent):
                    if child is not None and child not in came_from:
                        came_from[child] = parent, choice
                        layer.append(child)
                        if self.hooks.is_solution(child):
                            self.answer = self._solution_at(child, came_from)
                            return
                yield 1
            if not layer:
                return

    def _solution_at(self, goal: State, came_from: dict[State, Any]) -> Solution:
        state, path = goal, []
        while came_from[state]:
            state, choice = came_from[state]
            path.append(choice)
        return Solution.at(self.hooks.problem, tuple(reversed(path)), goal)

    def _depth_first(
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
            stack.append((state, self._steps(state) if goes_on(state, path) else iter(()), []))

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

    def count(self, keeps_edges: bool = False) -> Steps:
        hooks, totals, found = self.hooks, self.totals, 0

        def add(more: int) -> None:
            nonlocal found
            found += more
            if self.limit is not None and found >= self.limit:
                raise _Enough

        def goes_on(state: State, path: list[Choice]) -> bool:
            is_solution = self._is_solution(state, path)
            totals[state] = hooks.weight(state) if is_solution else 0
            add(totals[state])
            return hooks.extend_solutions or not is_solution

        def close(state: State, edges: list[Edge]) -> None:
            totals[state] += sum([totals[child] for _, child in edges if child is not None])
            if keeps_edges:
                self.edges[state] = edges

        with suppress(_Enough):
            yield from self._depth_first(goes_on, close, lambda state: add(totals[state]))
        self.answer = found

    def sample(self) -> Steps:
        return self.count(keeps_edges=True)

    def tally(self) -> Steps:
        """A cost belongs to the last state, so count the paths that lead to each state."""
        solved, paths = [], {self.root: 1}

        def goes_on(state: State, path: list[Choice]) -> bool:
            if is_solution := self._is_solution(state, path):
                solved.append(state)
            return self.hooks.extend_solutions or not is_solution

        yield from self._depth_first(goes_on, self.edges.__setitem__)
        while self.edges:  # parents come out before their children
            state, edges = self.edges.popitem()
            for _, child in edges:
                if child is not None:
                    paths[child] = paths.get(child, 0) + paths[state]
            yield 1
        self.answer = {}
        for state in solved:
            self.add_to_tally(state, paths[state])
            yield 0

    def best(self) -> Steps:
        """A state that is met again has nothing cheaper below it than it had the first time."""
        hooks, bounds = self.hooks, dict[int, Any]()

        def goes_on(state: State, path: list[Choice]) -> bool:
            if self._is_solution(state, path):
                cost = hooks.measure("cost", state)
                if self.answer is None or cost < self.answer.cost:
                    hooks.check_bounds(bounds, tuple(path), cost)
                    self.answer = Solution.at(hooks.problem, tuple(path), state).costing(cost)
                if not hooks.extend_solutions:
                    return False
            if "bound" not in hooks.defined:
                return True
            bounds[len(path)] = hooks.measure("bound", state)
            return self.answer is None or not bounds[len(path)] >= self.answer.cost

        return self._depth_first(goes_on, lambda *_: None)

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
