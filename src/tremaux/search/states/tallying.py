"""`tally`: a cost belongs to the last state, so count the paths that lead to each state.

A first pass finds the states, children before their parents. A second goes through them in reverse,
and adds the paths of each to those of its children.
"""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice
from typing import TYPE_CHECKING

from tremaux.problem import Choice, State
from tremaux.search import replay
from tremaux.search.states import totals
from tremaux.search.states.depth_first import choice_at, depth_first
from tremaux.search.states.expanding import DONE, GROW, PAUSED, REVISIT, START, Graph
from tremaux.search.states.graph import StateGraph, Steps
from tremaux.search.states.python import PythonGraph

if TYPE_CHECKING:
    from tremaux.search.states.compiled import CompiledGraph

PAYLOAD, PILES = 8, ("frames", "edges", "limbs", "closed", "solved")


def in_python(graph: PythonGraph) -> Steps:
    solved, paths = [], {graph.root: 1}

    def goes_on(state: State, path: list[Choice]) -> bool:
        if is_solution := graph.is_solution(state, path):
            solved.append(state)
        return graph.hooks.extend_solutions or not is_solution

    yield from graph.depth_first(goes_on, graph.edges.__setitem__)
    while graph.edges:
        state, edges = graph.edges.popitem()
        for _, child in edges:
            if child is not None:
                paths[child] = paths.get(child, 0) + paths[state]
        yield 1
    yield from _add_up(graph, ((state, paths[state]) for state in solved))


def _add_up(graph: StateGraph, solutions: Iterator[tuple[State, int]]) -> Steps:
    hooks, graph.answer = graph.hooks, {}
    for state, paths in solutions:
        cost = hooks.statistic(hooks.problem.cost(state))
        graph.answer[cost] = graph.answer.get(cost, 0) + paths * hooks.weight(state)
        yield 0


def kernel(graph: Graph) -> int:
    if graph.shared.phase == REVISIT:
        return _pass_paths_on(graph)
    return depth_first(graph, on_solution=_note_solution, on_close=_note_closed)


def _note_solution(graph: Graph, entry: int, state: State) -> None:
    shared = graph.shared
    shared.solved.push(entry)
    if graph.hooks.keeps_trails:
        shared.solved.push(shared.depth - 1)
        for depth in range(shared.depth - 1):
            shared.solved.push(choice_at(graph, depth))


def _note_closed(graph: Graph, entry: int) -> None:
    graph.shared.closed.push(entry)
    if graph.shared.depth == 1:  # the root, to which one path leads
        graph.add(entry, totals.small(1))


def _pass_paths_on(graph: Graph) -> int:
    shared = graph.shared
    while shared.fuel > 0:
        if not shared.closed.size:
            return DONE
        entry = shared.closed.items[shared.closed.size - 1]
        if graph.expand(entry) == GROW:
            return GROW
        for edge in range(shared.edges.size):
            if child := shared.edges.items[edge]:
                graph.add(child, graph.total(entry))
        shared.closed.size, shared.explored = shared.closed.size - 1, shared.explored + 1
    return PAUSED


def in_machine_code(graph: CompiledGraph) -> Steps:
    yield from graph.run(START)
    yield from graph.run(REVISIT)
    yield from _add_up(graph, _solved(graph))


def _solved(graph: CompiledGraph) -> Iterator[tuple[State, int]]:
    noted = iter(graph.pile("solved"))
    for entry in noted:
        if graph.kernel.keeps_trails:
            state = replay.state_at(graph.hooks, list(islice(noted, next(noted))))
        else:
            state = graph.state(entry)
        yield state, graph.solutions_at(entry)
