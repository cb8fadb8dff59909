"""Depth-first search, in a kernel. A state is *open* while the search is at or below it."""

from collections.abc import Callable
from typing import Any

from tremaux.search.states.expanding import CYCLE, DONE, GROW, PAUSED, TOO_DEEP, Graph

NEW, OPEN, CLOSED = range(3)
"""The marks of a state."""
ENTRY, FIRST_EDGE, NEXT_EDGE, FRAME = range(4)
"""The words that `frames` has for each open state, and their number."""


def _nothing(*_: Any) -> bool:
    return False


def depth_first(
    graph: Graph,
    prunes: Callable[[Graph, Any, bool], bool] = _nothing,
    on_solution: Callable[[Graph, int, Any], object] = _nothing,
    on_edge: Callable[[Graph, int, int], object] = _nothing,
    on_close: Callable[[Graph, int], object] = _nothing,
) -> int:
    """`node` is a state to open next, or 0. After a cycle it is a state on that cycle.

    `prunes(graph, state, is_solution)` may be asked again after the table has grown. The others
    are called once: for a solution when it is opened, for an edge when the state at its end is
    closed, and for a state when it is closed.
    """
    shared = graph.shared
    frames, edges = shared.frames.items, shared.edges.items
    while shared.fuel > 0:
        if shared.node and (trouble := _open(graph, shared.node, prunes, on_solution)):
            return trouble
        frame = (shared.depth - 1) * FRAME
        entry, edge = frames[frame + ENTRY], frames[frame + NEXT_EDGE]
        while edge < shared.edges.size and (not edges[edge] or graph.mark(edges[edge]) == CLOSED):
            if edges[edge]:
                on_edge(graph, entry, edges[edge])
            edge += 1
        if edge < shared.edges.size:
            frames[frame + NEXT_EDGE], shared.node = edge, edges[edge]
            if graph.mark(shared.node) == OPEN:
                return CYCLE
            continue
        graph.set_mark(entry, CLOSED)
        on_close(graph, entry)
        shared.node, shared.edges.size = 0, frames[frame + FIRST_EDGE]
        shared.depth -= 1
        if not shared.depth:
            return DONE
    return PAUSED


def _open(graph: Graph, entry: int, prunes: Any, on_solution: Any) -> int:
    """Give `entry` a frame and edges. Returns 0, or why it cannot."""
    shared, state = graph.shared, graph.state_of(entry)
    is_solution = graph.hooks.is_solution(state)
    graph.table.clear_stage()
    if not prunes(graph, state, is_solution) and (graph.hooks.extends or not is_solution):
        graph.stage_children(state, entry)
    if shared.staged and shared.depth >= shared.max_depth:
        return TOO_DEEP
    frames, frame = shared.frames.items, shared.depth * FRAME
    frames[frame + ENTRY] = entry
    frames[frame + FIRST_EDGE] = frames[frame + NEXT_EDGE] = shared.edges.size
    if not graph.add_edges():
        return GROW
    shared.depth, shared.explored = shared.depth + 1, shared.explored + 1
    graph.set_mark(entry, OPEN)
    if is_solution:
        on_solution(graph, entry, state)
    return 0


def choice_at(graph: Graph, depth: int) -> int:
    """The index of the candidate that the search has taken at that depth."""
    frames = graph.shared.frames.items
    return frames[depth * FRAME + NEXT_EDGE] - frames[depth * FRAME + FIRST_EDGE]
