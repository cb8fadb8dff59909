"""`count` and `sample`: each state's total is its own weight, plus the totals of its children.

The answer is the root's total. With a `limit`, it may instead be any number that reaches that.
"""

from __future__ import annotations

import time
from contextlib import suppress
from typing import TYPE_CHECKING

from tremaux.compiler.library.raw import word
from tremaux.problem import Choice, State
from tremaux.search.states.depth import search
from tremaux.search.states.expanding import REVISIT, SEARCH, Graph
from tremaux.search.states.graph import Steps
from tremaux.search.states.python import Edge, Enough, Key, PythonGraph

if TYPE_CHECKING:
    from tremaux.search.states.compiled import CompiledGraph

PAYLOAD = 8


def in_python(graph: PythonGraph) -> Steps:
    hooks, below, found = graph.hooks, graph.totals, 0

    def add(more: int) -> None:
        nonlocal found
        found += more
        if graph.limit is not None and found >= graph.limit:
            raise Enough

    def goes_on(state: State, key: Key, path: list[Choice]) -> bool:
        is_solution = graph.is_solution(state, path)
        below[key] = hooks.weight(state) if is_solution else 0
        add(below[key])
        return hooks.extend_solutions or not is_solution

    def close(own_key: Key, edges: list[Edge]) -> None:
        below[own_key] += sum([below[key] for _, child, key in edges if child is not None])
        if graph.is_sampled:
            graph.edges[own_key] = edges

    with suppress(Enough):
        yield from graph.depth_first(goes_on, close, lambda key: add(below[key]))
    graph.answer = found


def kernel(graph: Graph) -> int:
    if graph.work.verb == REVISIT:
        return search.expand(graph)
    return search.depth_first(graph, on_solution=_add_weight, on_edge=_add_child)


def _add_weight(graph: Graph, entry: int, state: State) -> None:
    weight = graph.hooks.weight(state)
    if not 0 <= weight < 2**59:
        raise OverflowError
    search.add(graph, entry, 2 * word(weight))


def _add_child(graph: Graph, entry: int, child: int) -> None:
    search.add(graph, entry, search.total_of(graph, child))


def in_machine_code(graph: CompiledGraph) -> Steps:
    next_look = 0.0

    def has_enough(is_last_chance: bool) -> bool:
        """All that has been found so far is in the totals of the open states."""
        nonlocal next_look
        began = time.perf_counter()
        if graph.limit is None or not (is_last_chance or began >= next_look):
            return False
        entries = graph.space.piles["frames"].words[: graph.work.depth * search.FRAME]
        found = sum(graph.solutions_at((entry, b"")) for entry in entries[:: search.FRAME])
        next_look = began + 10 * (time.perf_counter() - began)
        graph.answer = found if found >= graph.limit else None
        return graph.answer is not None

    yield from graph.run(SEARCH, has_enough)
    if graph.answer is None:
        graph.answer = graph.solutions_at(graph.root)
