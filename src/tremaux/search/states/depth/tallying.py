"""`tally`: a cost belongs to the last state, so count the paths that lead to each state.

A first pass finds the states, children before their parents. A second goes through them in reverse,
and adds the paths of each to those of its children.
"""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice
from typing import TYPE_CHECKING

from tremaux.compiler.library.raw import word
from tremaux.problem import Choice, State
from tremaux.search import replay
from tremaux.search.states.depth import search
from tremaux.search.states.expanding import DONE, GROW, PAUSED, REVISIT, SEARCH, Graph
from tremaux.search.states.graph import StateGraph, Steps
from tremaux.search.states.python import Key, PythonGraph
from tremaux.search.states.table import items, push

if TYPE_CHECKING:
    from tremaux.search.states.compiled import CompiledGraph

PAYLOAD = 8


def in_python(graph: PythonGraph) -> Steps:
    solved, paths = [], {graph.key(graph.root): 1}

    def goes_on(state: State, key: Key, path: list[Choice]) -> bool:
        if is_solution := graph.is_solution(state, path):
            solved.append((state, key))
        return graph.hooks.extend_solutions or not is_solution

    yield from graph.depth_first(goes_on, graph.edges.__setitem__)
    while graph.edges:
        own_key, edges = graph.edges.popitem()
        for _, child, key in edges:
            if child is not None:
                paths[key] = paths.get(key, 0) + paths[own_key]
        yield 1
    yield from _add_up(graph, ((state, paths[key]) for state, key in solved))


def _add_up(graph: StateGraph, solutions: Iterator[tuple[State, int]]) -> Steps:
    hooks, graph.answer = graph.hooks, {}
    for state, paths in solutions:
        cost = hooks.statistic(hooks.problem.cost(state))
        graph.answer[cost] = graph.answer.get(cost, 0) + paths * hooks.weight(state)
        yield 0


def kernel(graph: Graph) -> int:
    if graph.work.verb == REVISIT:
        return _pass_paths_on(graph)
    return search.depth_first(graph, on_solution=_note_solution, on_close=_note_closed)


def _note_solution(graph: Graph, entry: int, state: State) -> None:
    """If its key may stand for several states, only its trail tells which this is."""
    work = graph.work
    push(work.found, entry)
    if graph.hooks.keeps_trails:
        push(work.found, work.depth - 1)
        search.note_trail(graph, work.found, work.depth - 1)


def _note_closed(graph: Graph, entry: int) -> None:
    push(graph.work.closed, entry)
    if graph.work.depth == 1:  # the root, to which one path leads
        search.add(graph, entry, 2 * word(1))


def _pass_paths_on(graph: Graph) -> int:
    work = graph.work
    while work.fuel > 0:
        if not work.closed.size:
            return DONE
        entry = graph.table.node = items(work.closed)[work.closed.size - 1]
        if search.expand(graph) == GROW:
            return GROW
        for edge in range(work.edges.size):
            if child := items(work.edges)[edge]:
                search.add(graph, child, search.total_of(graph, entry))
        work.closed.size, work.explored = work.closed.size - 1, work.explored + 1
        work.fuel -= 1
    return PAUSED


def in_machine_code(graph: CompiledGraph) -> Steps:
    yield from graph.run(SEARCH)
    yield from graph.run(REVISIT)
    yield from _add_up(graph, _solved(graph))


def _solved(graph: CompiledGraph) -> Iterator[tuple[State, int]]:
    noted = iter(graph.space.pile("found"))
    for entry in noted:
        if graph.kernel.keeps_trails:
            state = replay.state_at(graph.hooks, list(islice(noted, next(noted))))
        else:
            state = graph.state((entry, b""))
        yield state, graph.solutions_at((entry, b""))
