"""Breadth-first search, in a kernel. States lie in the order found, so the heap is the queue."""

from tremaux.compiler.library.raw import store
from tremaux.search.states.expanding import DONE, GROW, PAUSED, TOO_DEEP, Graph

BATCH = 256  # children that are staged at a time


def breadth_first(graph: Graph, to_a_solution: bool) -> int:
    """With `to_a_solution`, each entry notes its parent, and `node` ends as the solution or 0."""
    shared, table = graph.shared, graph.table
    while shared.fuel > 0:
        if shared.node >= shared.layer_end:
            if shared.node == shared.end:
                shared.node = 0
                return DONE
            if shared.layers.size > shared.max_depth:
                return TOO_DEEP
            shared.layer_end = shared.end
            shared.layers.push(shared.states)
        table.clear_stage()
        entry, explored, is_solved = shared.node, 0, False
        while (
            entry < shared.layer_end
            and shared.staged < BATCH
            and not is_solved
            and explored < BATCH
        ):
            is_solved = graph.stage_children(graph.state_of(entry), entry, False, to_a_solution)
            entry, explored = table.after(entry), explored + 1
        if not table.has_room():
            return GROW
        child = 0
        for index in range(shared.staged):
            end = shared.end
            child = table.intern(index)
            if to_a_solution and child == end:
                store(shared.heap + child, 4, table.parent_of(index))
        shared.node, shared.explored = child if is_solved else entry, shared.explored + explored
        if is_solved:
            return DONE
    return PAUSED
