"""`count` and `sample`: each state's total is its own weight, plus the totals of its children.

The answer is the root's total. With a `limit`, it may instead be any number that reaches that.
"""

from __future__ import annotations

import time
from contextlib import suppress
from typing import TYPE_CHECKING

from tremaux.problem import Choice, State
from tremaux.search.states import totals
from tremaux.search.states.depth_first import ENTRY, FRAME, depth_first
from tremaux.search.states.expanding import REVISIT, START, Graph
from tremaux.search.states.graph import Steps
from tremaux.search.states.python import Edge, PythonGraph

if TYPE_CHECKING:
    from tremaux.search.states.compiled import CompiledGraph

PAYLOAD, PILES = 8, ("frames", "edges", "limbs")


class _Enough(Exception):
    """The count has reached its limit."""


def in_python(graph: PythonGraph) -> Steps:
    hooks, below, found = graph.hooks, graph.totals, 0

    def add(more: int) -> None:
        nonlocal found
        found += more
        if graph.limit is not None and found >= graph.limit:
            raise _Enough

    def goes_on(state: State, path: list[Choice]) -> bool:
        is_solution = graph.is_solution(state, path)
        below[state] = hooks.weight(state) if is_solution else 0
        add(below[state])
        return hooks.extend_solutions or not is_solution

    def close(state: State, edges: list[Edge]) -> None:
        below[state] += sum([below[child] for _, child in edges if child is not None])
        if graph.is_sampled:
            graph.edges[state] = edges

    with suppress(_Enough):
        yield from graph.depth_first(goes_on, close, lambda state: add(below[state]))
    graph.answer = found


def kernel(graph: Graph) -> int:
    if graph.shared.phase == REVISIT:
        return graph.expand(graph.shared.node)
    return depth_first(graph, on_solution=_add_weight, on_edge=_add_child)


def _add_weight(graph: Graph, entry: int, state: State) -> None:
    graph.add(entry, totals.small(graph.hooks.weight(state)))


def _add_child(graph: Graph, entry: int, child: int) -> None:
    graph.add(entry, graph.total(child))


def in_machine_code(graph: CompiledGraph) -> Steps:
    next_look = 0.0

    def has_enough(is_last_chance: bool) -> bool:
        """All that has been found so far is in the totals of the open states."""
        nonlocal next_look
        began = time.perf_counter()
        if graph.limit is None or not (is_last_chance or began >= next_look):
            return False
        frames = graph.memory["frames"].words[: graph.shared.depth * FRAME]
        found = sum(map(graph.solutions_at, frames[ENTRY::FRAME]))
        next_look = began + 10 * (time.perf_counter() - began)
        graph.answer = found if found >= graph.limit else None
        return graph.answer is not None

    yield from graph.run(START, has_enough)
    if graph.answer is None:
        graph.answer = graph.solutions_at(graph.root)
