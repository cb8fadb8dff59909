"""`shortest`: the first of the solutions that are nearest to the root, or None."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from tremaux.problem import Choice, Solution, State
from tremaux.search import replay
from tremaux.search.states.breadth_first import breadth_first
from tremaux.search.states.expanding import REVISIT, START, Graph
from tremaux.search.states.graph import Steps
from tremaux.search.states.python import PythonGraph

if TYPE_CHECKING:
    from tremaux.search.states.compiled import CompiledGraph

PAYLOAD, PILES = 4, ("layers", "edges")  # an entry holds its parent's


def in_python(graph: PythonGraph) -> Steps:
    came_from: dict[State, Any] = {graph.root: None}
    layer = [graph.root]
    for _ in graph.hooks.depths():
        parents, layer = layer, []
        for parent in parents:
            for choice, child in graph.expand(parent):
                if child is not None and child not in came_from:
                    came_from[child] = parent, choice
                    layer.append(child)
                    if graph.hooks.is_solution(child):
                        graph.answer = Solution.at(
                            graph.hooks.problem, _path(child, came_from), child
                        )
                        return
            yield 1
        if not layer:
            return


def _path(state: State, came_from: dict[State, Any]) -> tuple[Choice, ...]:
    path = []
    while came_from[state]:
        state, choice = came_from[state]
        path.append(choice)
    return tuple(reversed(path))


def kernel(graph: Graph) -> int:
    if graph.shared.phase == REVISIT:
        return graph.expand(graph.shared.node, to_a_solution=True)
    return breadth_first(graph, to_a_solution=True)


def in_machine_code(graph: CompiledGraph) -> Steps:
    yield from graph.run(START)
    entry, trail = graph.shared.node, []
    if entry:
        while parent := graph.payload(entry):
            trail.append(graph.children(parent).index(entry))
            entry = parent
            yield 0
        graph.answer = replay.solution_at(graph.hooks, trail[::-1])
