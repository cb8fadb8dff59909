"""Depth-first search, in a kernel. A state is *open* while the search is at or below it.

Each entry starts with two bits of a mark, and may go on with a total. Of `Work`, it uses:

frames   a `Frame` for each of the `depth` open states
edges    the entries of their children, with 0 for a child that is rejected
sources  if keys are not states: for each edge, the cell of `kept` that has its state
source   and that cell for `table.node`, which is the state to open next, or 0
"""

from collections.abc import Callable
from ctypes import Structure
from typing import Any

from tremaux.compiler.library.raw import at, load, store, word
from tremaux.search.states import cells
from tremaux.search.states.expanding import CYCLE, DONE, GROW, PAUSED, TOO_DEEP, Graph
from tremaux.search.states.table import FIRST_ENTRY, items, key_of, numbers, part_at, push, reserve

NEW, OPEN, CLOSED = range(3)


class Frame(Structure):
    _fields_ = numbers("entry first_edge next_edge kept_size")


FRAME = 4  # words


def _nothing(*_: Any) -> bool:
    return False


def depth_first(
    graph: Graph,
    prunes: Callable[[Graph, Any, bool], bool] = _nothing,
    on_solution: Callable[[Graph, int, Any], object] = _nothing,
    on_edge: Callable[[Graph, int, int], object] = _nothing,
    on_close: Callable[[Graph, int], object] = _nothing,
    allows_cycles: bool = False,
) -> int:
    """After a cycle, `table.node` is a state on it.

    `prunes(graph, state, is_solution)` may be asked again after the table has grown. The others
    are called once: for a solution when it is opened, for an edge when the state at its end is
    closed, and for a state when it is closed.
    """
    table, work, edges = graph.table, graph.work, items(graph.work.edges)
    if table.end == FIRST_ENTRY:  # the root is on the stage
        if not add_edges(graph):
            return GROW
        _choose(graph, word(0))
    while work.fuel > 0:
        if table.node and (trouble := _open(graph, prunes, on_solution)):
            return trouble
        frame = frame_at(graph, work.depth - 1)
        edge = frame.next_edge
        while edge < work.edges.size and _is_passed(graph, edges[edge], allows_cycles):
            if edges[edge]:
                on_edge(graph, frame.entry, edges[edge])
            edge += 1
        if edge < work.edges.size:
            frame.next_edge = edge
            _choose(graph, edge)
            if _mark(graph, table.node) == OPEN:
                return CYCLE
            continue
        _set_mark(graph, frame.entry, CLOSED)
        on_close(graph, frame.entry)
        table.node, work.depth, work.fuel = 0, work.depth - 1, work.fuel - 1
        work.edges.size = work.sources.size = frame.first_edge
        work.kept.size = frame.kept_size
        if not work.depth:
            return DONE
    return PAUSED


def _is_passed(graph: Graph, entry: int, allows_cycles: bool) -> Any:
    return not entry or _mark(graph, entry) >= (OPEN if allows_cycles else CLOSED)


def _choose(graph: Graph, edge: int) -> None:
    graph.table.node = items(graph.work.edges)[edge]
    if graph.hooks.keeps_states:
        graph.work.source = items(graph.work.sources)[edge]


def _state(graph: Graph) -> Any:
    if graph.hooks.keeps_states:
        return graph.hooks.load(part_at(cells.state_in(graph.work.kept, graph.work.source))[0])
    return graph.hooks.load(key_of(graph.table, graph.table.node)[0])


def _open(graph: Graph, prunes: Any, on_solution: Any) -> int:
    """Give `table.node` a frame and edges. Returns 0, or why it cannot."""
    work, entry, state = graph.work, graph.table.node, _state(graph)
    is_solution = graph.hooks.is_solution(state)
    graph.clear_stage()
    if not prunes(graph, state, is_solution) and (graph.hooks.extends or not is_solution):
        _stage_children(graph, state)
    if work.staged and work.depth >= work.max_depth:
        return TOO_DEEP
    work.frames.size = work.depth * FRAME
    reserve(work.frames, FRAME)
    frame = frame_at(graph, work.depth)
    frame.entry, frame.kept_size = entry, work.kept.size
    frame.first_edge = frame.next_edge = work.edges.size
    if not add_edges(graph):
        return GROW
    work.depth, work.explored = work.depth + 1, work.explored + 1
    _set_mark(graph, entry, OPEN)
    if is_solution:
        on_solution(graph, entry, state)
    return 0


def _stage_children(graph: Graph, state: Any) -> None:
    for _, child, _ in graph.children(state):
        if graph.hooks.rejects(child):
            row = graph.new_row()
            row.length = row.state_size = 0
            row.key = row.state = graph.work.scratch
        else:
            graph.put_on_stage(child)


def add_edges(graph: Graph) -> bool:
    """Look up all that is staged, and put it on `edges`. Returns False if the table is full."""
    work = graph.work
    if not graph.has_room():
        return False
    for row, entry, _ in graph.look_up(has_rejected=True):
        push(work.edges, entry)
        if graph.hooks.keeps_states:
            no_note = work.scratch, word(0)
            push(work.sources, cells.new_cell(work.kept, no_note, 0, graph.kept_state(row)))
    return True


def expand(graph: Graph) -> int:
    """After the search: make `edges` the children of `table.node`."""
    state = _state(graph)
    graph.clear_stage()
    if graph.hooks.extends or not graph.hooks.is_solution(state):
        _stage_children(graph, state)
    graph.work.edges.size = graph.work.sources.size = 0
    return DONE if add_edges(graph) else GROW


def frame_at(graph: Graph, depth: int) -> Any:
    return at(graph.work.frames.address + 8 * FRAME * depth, Frame)


def note_trail(graph: Graph, pile: Any, depth: int) -> None:
    """Push the index of the candidate that the search has taken at each level above `depth`."""
    for level in range(depth):
        push(pile, frame_at(graph, level).next_edge - frame_at(graph, level).first_edge)


def _mark(graph: Graph, entry: int) -> Any:
    return word(load(graph.table.heap + entry, 1) & 3)


def _set_mark(graph: Graph, entry: int, mark: int) -> None:
    store(graph.table.heap + entry, 1, load(graph.table.heap + entry, 1) & ~3 | mark)


def total_of(graph: Graph, entry: int) -> Any:
    """An even total is twice a count. An odd one is twice a cell of `table.notes`, plus 1."""
    return word(load(graph.table.heap + entry, 8) >> 2)


def add(graph: Graph, entry: int, more: int) -> None:
    """Add one total to that of an entry, which shares no cell with it afterwards."""
    total, notes = total_of(graph, entry), graph.table.notes
    if (total | more) & 1 or total + more >> 61:
        index = total >> 1 if total & 1 else cells.added(notes, 0, _limbs(graph, total), None)
        total = 2 * cells.added(notes, index, _limbs(graph, more), None) + 1
    else:
        total += more
    store(graph.table.heap + entry, 8, total << 2 | _mark(graph, entry))


def _limbs(graph: Graph, total: int) -> tuple[Any, Any]:
    if total & 1:
        return cells.note_of(graph.table.notes, total >> 1)
    store(graph.work.spare, 8, total >> 1)
    return graph.work.spare, word(1)
