"""The compiled graph's searches. This is Python that the compiler inlines into a kernel.

All their state is in registers and lists that the caller owns, so each can stop when its fuel runs
out or the table must grow, and is then simply called again.
"""

# mypy: allow-any-generics
from typing import Any, NamedTuple

from tremaux.compiler.library.raw import load, store
from tremaux.search.states import totals
from tremaux.search.states.table import (
    DEPTH,
    EDGES,
    END,
    EXPLORED,
    FIRST_ENTRY,
    FOUND,
    FUEL,
    HEAP,
    LAYER_END,
    LISTED,
    MAX_DEPTH,
    NODE,
    PHASE,
    STAGED,
    STATES,
    Table,
)

DONE, PAUSED, GROW, TOO_DEEP, CYCLE = range(10, 15)
START, SEARCH, SPREAD, EXPAND = range(4)
LAYERS, SHORTEST, COUNT, TALLY, BEST = range(5)
PAYLOADS = (0, 4, 8, 8, 1)
"""The bytes that an entry needs for each question: its parent; or a total, times 4, and a mark."""

NEW, OPEN, CLOSED = range(3)
ENTRY, FIRST_EDGE, NEXT_EDGE, FRAME = range(4)
BATCH = 256  # children that a breadth-first search stages at a time


class Graph(NamedTuple):
    question: int
    table: Table
    r: list[int]
    frames: list[int]
    edges: list[int]
    """The entries of the children of all open states."""
    listed: list[int]
    """The states up to the end of each layer; or all entries, children first; or the best trail."""
    found: list[int]
    limbs: list[int]
    hooks: Any

    def stage_children(self, state: Any, entry: int) -> bool:
        """Returns True, with that child staged last, if `shortest` has found its solution."""
        hooks = self.hooks
        choices = hooks.candidates(state)
        self.r[FUEL] = max(self.r[FUEL] - len(choices), 0)
        for choice in choices:
            child = hooks.step(state, choice)
            if not hooks.rejects(child):
                self.table.put_on_stage(child, entry)
                if self.question == SHORTEST and hooks.is_solution(child):
                    return True
            elif self.question != LAYERS:
                self.table.put_on_stage(None, entry)
        return False

    def state_of(self, entry: int) -> Any:
        self.r[FUEL] = max(self.r[FUEL] - 1, 0)
        return self.hooks.load(self.table.key_of(entry)[0])

    def mark(self, entry: int) -> int:
        return load(self.r[HEAP] + entry, 1) & 3

    def set_mark(self, entry: int, mark: int) -> None:
        store(self.r[HEAP] + entry, 1, load(self.r[HEAP] + entry, 1) & ~3 | mark)

    def total(self, entry: int) -> int:
        return load(self.r[HEAP] + entry, 8) >> 2

    def add(self, entry: int, more: int) -> None:
        total = totals.added(self.r, self.limbs, self.total(entry), more)
        store(self.r[HEAP] + entry, 8, total << 2 | self.mark(entry))

    def choice_at(self, depth: int) -> int:
        """The index of the candidate that the search has taken at that depth."""
        return self.frames[depth * FRAME + NEXT_EDGE] - self.frames[depth * FRAME + FIRST_EDGE]

    def push(self, items: list[int], register: int, item: int) -> None:
        items[self.r[register]] = item
        self.r[register] += 1


def run(g: Graph, root: Any) -> int:
    r = g.r
    if not g.table.rehash():
        return PAUSED
    if r[PHASE] == START:
        g.table.clear_stage()
        g.table.put_on_stage(root, 0)
        if not g.table.has_room():
            return GROW
        r[PHASE], r[NODE] = SEARCH, g.table.intern(0)
    if r[PHASE] != SEARCH and g.question != LAYERS and g.question != BEST:
        return revisit(g)
    return breadth_first(g) if g.question <= SHORTEST else depth_first(g)


def breadth_first(g: Graph) -> int:
    """The heap is the queue. `shortest` ends with its solution in `NODE`, or else with 0."""
    r, table = g.r, g.table
    while r[FUEL] > 0:
        if r[NODE] >= r[LAYER_END]:
            if r[NODE] == r[END]:
                r[NODE] = 0
                return DONE
            if r[LISTED] > r[MAX_DEPTH]:
                return TOO_DEEP
            r[LAYER_END] = r[END]
            g.push(g.listed, LISTED, r[STATES])
        table.clear_stage()
        entry, explored, is_solved = r[NODE], 0, False
        while entry < r[LAYER_END] and r[STAGED] < BATCH and not is_solved and explored < BATCH:
            is_solved = g.stage_children(g.state_of(entry), entry)
            entry, explored = table.after(entry), explored + 1
        if not table.has_room():
            return GROW
        child = 0
        for index in range(r[STAGED]):
            end = r[END]
            child = table.intern(index)
            if g.question == SHORTEST and child == end:
                store(r[HEAP] + child, 4, table.parent_of(index))
        r[NODE], r[EXPLORED] = child if is_solved else entry, r[EXPLORED] + explored
        if is_solved:
            return DONE
    return PAUSED


def depth_first(g: Graph) -> int:
    """`NODE` is a state to open next, or 0. After a cycle it is a state on it."""
    r, frames = g.r, g.frames
    while r[FUEL] > 0:
        if r[NODE] and (trouble := _open(g, r[NODE])):
            return trouble
        frame = (r[DEPTH] - 1) * FRAME
        entry, edge = frames[frame + ENTRY], frames[frame + NEXT_EDGE]
        while edge < r[EDGES] and (not g.edges[edge] or g.mark(g.edges[edge]) == CLOSED):
            if g.question == COUNT and g.edges[edge]:
                g.add(entry, g.total(g.edges[edge]))
            edge += 1
        if edge < r[EDGES]:
            frames[frame + NEXT_EDGE], r[NODE] = edge, g.edges[edge]
            if g.mark(r[NODE]) == OPEN:
                return CYCLE
            continue
        g.set_mark(entry, CLOSED)
        if g.question == TALLY:
            g.push(g.listed, LISTED, entry)
        r[NODE], r[EDGES], r[DEPTH] = 0, frames[frame + FIRST_EDGE], r[DEPTH] - 1
        if not r[DEPTH]:
            if g.question == TALLY:
                g.add(FIRST_ENTRY, totals.small(1))
            return DONE
    return PAUSED


def _open(g: Graph, entry: int) -> int:
    """Give `entry` a frame and edges. Returns 0, or why it cannot."""
    r, hooks = g.r, g.hooks
    state = g.state_of(entry)
    is_solution = hooks.is_solution(state)
    if g.question == BEST and is_solution and hooks.improves(state):
        r[FOUND], r[LISTED] = 1, r[DEPTH]
        for depth in range(r[DEPTH]):
            g.listed[depth] = g.choice_at(depth)
    g.table.clear_stage()
    if (hooks.extends or not is_solution) and not (g.question == BEST and hooks.prunes(state)):
        g.stage_children(state, entry)
    if r[STAGED] and r[DEPTH] >= r[MAX_DEPTH]:
        return TOO_DEEP
    frame = r[DEPTH] * FRAME
    g.frames[frame + ENTRY] = entry
    g.frames[frame + FIRST_EDGE] = g.frames[frame + NEXT_EDGE] = r[EDGES]
    if not _add_edges(g):
        return GROW
    r[DEPTH], r[EXPLORED] = r[DEPTH] + 1, r[EXPLORED] + 1
    g.set_mark(entry, OPEN)
    if is_solution and g.question == COUNT:
        g.add(entry, totals.small(hooks.weight(state)))
    elif is_solution and g.question == TALLY:
        g.push(g.found, FOUND, entry)
        if hooks.keeps_trails:
            g.push(g.found, FOUND, r[DEPTH] - 1)
            for depth in range(r[DEPTH] - 1):
                g.push(g.found, FOUND, g.choice_at(depth))
    return 0


def _add_edges(g: Graph) -> bool:
    if not g.table.has_room():
        return False
    for index in range(g.r[STAGED]):
        g.push(g.edges, EDGES, g.table.intern(index))
    return True


def revisit(g: Graph) -> int:
    """Find the children of `NODE` again; or for a tally, pass each total on to the children."""
    r = g.r
    while r[FUEL] > 0:
        if g.question == TALLY and not r[LISTED]:
            return DONE
        entry = g.listed[r[LISTED] - 1] if g.question == TALLY else r[NODE]
        state = g.state_of(entry)
        g.table.clear_stage()
        if g.hooks.extends or not g.hooks.is_solution(state):
            g.stage_children(state, entry)
        r[EDGES] = 0
        if not _add_edges(g):
            return GROW
        if g.question != TALLY:
            return DONE
        for edge in range(r[EDGES]):
            if g.edges[edge]:
                g.add(g.edges[edge], g.total(entry))
        r[LISTED], r[EXPLORED] = r[LISTED] - 1, r[EXPLORED] + 1
    return PAUSED
