"""`best`: the first solution of least cost, or None.

A state that is met again is skipped, since it has nothing cheaper below it than the first time.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from tremaux.problem import Choice, Solution, State
from tremaux.search import replay
from tremaux.search.states.depth.search import depth_first, note_trail
from tremaux.search.states.expanding import SEARCH, Graph
from tremaux.search.states.graph import Steps
from tremaux.search.states.python import PythonGraph

if TYPE_CHECKING:
    from tremaux.search.states.compiled import CompiledGraph

PAYLOAD = 1


def in_python(graph: PythonGraph) -> Steps:
    hooks, bounds = graph.hooks, dict[int, Any]()

    def can_win(cost: Any) -> bool:
        is_allowed = hooks.ceiling is None or hooks.ceiling.allows(cost)
        return is_allowed and (graph.answer is None or not cost >= graph.answer.cost)

    def goes_on(state: State, _: Any, path: list[Choice]) -> bool:
        if graph.is_solution(state, path):
            cost = hooks.measure("cost", state)
            if can_win(cost):
                hooks.check_bounds(bounds, tuple(path), cost)
                graph.answer = Solution.at(hooks.problem, tuple(path), state).costing(cost)
            if not hooks.extend_solutions:
                return False
        if "bound" not in hooks.defined:
            return True
        bounds[len(path)] = hooks.measure("bound", state)
        return can_win(bounds[len(path)])

    return graph.depth_first(goes_on)


def kernel(graph: Graph) -> int:
    return depth_first(graph, prunes=_judge)


def _judge(graph: Graph, state: State, is_solution: bool) -> Any:
    """Keep a better solution, and say whether `bound` rules out all that lies below."""
    work = graph.work
    if is_solution and graph.hooks.improves(state):
        work.has_news, work.trail.size = 1, 0
        note_trail(graph, work.trail, work.depth)
    return (graph.hooks.extends or not is_solution) and graph.hooks.prunes(state)


def in_machine_code(graph: CompiledGraph) -> Steps:
    trail: list[int] = []
    if graph.hooks.ceiling:
        graph.set_ceiling(graph.hooks.ceiling)
    for explored in graph.run(SEARCH):
        if graph.work.has_news:
            trail, graph.work.has_news = graph.space.pile("trail").tolist(), 0
            graph.answer = replay.solution_at(graph.hooks, trail)
        yield explored
    if graph.answer and "bound" in graph.hooks.defined:
        replay.check_bounds(graph.hooks, trail, graph.answer.cost)
