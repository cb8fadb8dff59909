"""`first`: the first solution in depth-first order, or None.

A state that is met again is skipped: either it has proved a dead end, or the search is inside it.
"""

from __future__ import annotations

from contextlib import suppress
from typing import TYPE_CHECKING, Any

from tremaux.problem import Choice, Solution, State
from tremaux.search import replay
from tremaux.search.states.depth.search import depth_first, note_trail
from tremaux.search.states.expanding import SEARCH, Graph
from tremaux.search.states.graph import Steps
from tremaux.search.states.python import Enough, PythonGraph

if TYPE_CHECKING:
    from tremaux.search.states.compiled import CompiledGraph

PAYLOAD = 1


def in_python(graph: PythonGraph) -> Steps:
    def goes_on(state: State, _: Any, path: list[Choice]) -> bool:
        if graph.is_solution(state, path):
            graph.answer = Solution.at(graph.hooks.problem, tuple(path), state)
            raise Enough
        return True

    with suppress(Enough):
        yield from graph.depth_first(goes_on, allows_cycles=True)


def kernel(graph: Graph) -> int:
    return depth_first(graph, prunes=_stop_at_a_solution, allows_cycles=True)


def _stop_at_a_solution(graph: Graph, state: State, is_solution: bool) -> bool:
    work = graph.work
    if is_solution:
        work.has_news, work.fuel, work.trail.size = 1, 0, 0
        note_trail(graph, work.trail, work.depth)
    return is_solution


def in_machine_code(graph: CompiledGraph) -> Steps:
    yield from graph.run(SEARCH, lambda _: bool(graph.work.has_news))
    if graph.work.has_news:
        graph.answer = replay.solution_at(graph.hooks, graph.space.pile("trail").tolist())
