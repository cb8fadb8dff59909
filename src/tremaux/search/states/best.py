"""`best`: the first solution of least cost, or None.

A state that is met again is skipped, since it has nothing cheaper below it than the first time.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from tremaux.problem import Choice, Solution, State
from tremaux.search import replay
from tremaux.search.states.depth_first import choice_at, depth_first
from tremaux.search.states.expanding import START, Graph
from tremaux.search.states.graph import Steps
from tremaux.search.states.python import PythonGraph

if TYPE_CHECKING:
    from tremaux.search.states.compiled import CompiledGraph

PAYLOAD, PILES = 1, ("frames", "edges", "trail")


def in_python(graph: PythonGraph) -> Steps:
    hooks, bounds = graph.hooks, dict[int, Any]()

    def goes_on(state: State, path: list[Choice]) -> bool:
        if graph.is_solution(state, path):
            cost = hooks.measure("cost", state)
            if graph.answer is None or cost < graph.answer.cost:
                hooks.check_bounds(bounds, tuple(path), cost)
                graph.answer = Solution.at(hooks.problem, tuple(path), state).costing(cost)
            if not hooks.extend_solutions:
                return False
        if "bound" not in hooks.defined:
            return True
        bounds[len(path)] = hooks.measure("bound", state)
        return graph.answer is None or not bounds[len(path)] >= graph.answer.cost

    return graph.depth_first(goes_on, lambda *_: None)


def kernel(graph: Graph) -> int:
    return depth_first(graph, prunes=_judge)


def _judge(graph: Graph, state: State, is_solution: bool) -> Any:
    """Keep a better solution, and say whether `bound` rules out all that lies below."""
    shared = graph.shared
    if is_solution and graph.hooks.improves(state):
        shared.has_improved, shared.trail.size = 1, 0
        for depth in range(shared.depth):
            shared.trail.push(choice_at(graph, depth))
    return (graph.hooks.extends or not is_solution) and graph.hooks.prunes(state)


def in_machine_code(graph: CompiledGraph) -> Steps:
    trail: list[int] = []
    for explored in graph.run(START):
        if graph.shared.has_improved:
            trail, graph.shared.has_improved = graph.pile("trail").tolist(), 0
            graph.answer = replay.solution_at(graph.hooks, trail)
        yield explored
    if graph.answer and "bound" in graph.hooks.defined:
        replay.check_bounds(graph.hooks, trail, graph.answer.cost)
