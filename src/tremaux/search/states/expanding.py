"""Find the children of a state, in a kernel. This is Python that the compiler inlines."""

# mypy: allow-any-generics
from collections.abc import Callable
from typing import Any, NamedTuple

from tremaux.compiler.library.raw import load, store
from tremaux.search.states import totals
from tremaux.search.states.shared import Shared
from tremaux.search.states.table import Table

DONE, PAUSED, GROW, TOO_DEEP, CYCLE = range(10, 15)
"""Why a kernel has returned."""
START, SEARCH, REVISIT = range(3)
"""Its phases. In the last, the search is over, and a question goes back to some of the states."""


class Graph(NamedTuple):
    """For a depth-first search, each entry starts with two bits of a mark, and then its total."""

    table: Table
    shared: Shared
    hooks: Any

    def state_of(self, entry: int) -> Any:
        self.shared.fuel = max(self.shared.fuel - 1, 0)
        return self.hooks.load(self.table.key_of(entry)[0])

    def stage_children(
        self, state: Any, entry: int, rejected_too: bool = True, to_a_solution: bool = False
    ) -> bool:
        """Returns True if it has stopped at a solution, which is then the last on the stage."""
        hooks = self.hooks
        choices = hooks.candidates(state)
        self.shared.fuel = max(self.shared.fuel - len(choices), 0)
        for choice in choices:
            child = hooks.step(state, choice)
            if not hooks.rejects(child):
                self.table.put_on_stage(child, entry)
                if to_a_solution and hooks.is_solution(child):
                    return True
            elif rejected_too:
                self.table.put_on_stage(None, entry)
        return False

    def add_edges(self) -> bool:
        """Look up all that is staged, and put it on `edges`. Returns False if the table is full."""
        if not self.table.has_room():
            return False
        for index in range(self.shared.staged):
            self.shared.edges.push(self.table.intern(index))
        return True

    def expand(self, entry: int, to_a_solution: bool = False) -> int:
        """Make `edges` the children of a state. Returns `DONE`, or else `GROW`."""
        state = self.state_of(entry)
        self.table.clear_stage()
        if self.hooks.extends or not self.hooks.is_solution(state):
            self.stage_children(state, entry, to_a_solution=to_a_solution)
        self.shared.edges.size = 0
        return DONE if self.add_edges() else GROW

    def mark(self, entry: int) -> int:
        return load(self.shared.heap + entry, 1) & 3

    def set_mark(self, entry: int, mark: int) -> None:
        store(self.shared.heap + entry, 1, load(self.shared.heap + entry, 1) & ~3 | mark)

    def total(self, entry: int) -> int:
        return load(self.shared.heap + entry, 8) >> 2

    def add(self, entry: int, more: int) -> None:
        total = totals.added(self.shared.limbs, self.total(entry), more)
        store(self.shared.heap + entry, 8, total << 2 | self.mark(entry))


def run(graph: Graph, root: Any, kernel: Callable[[Graph], int]) -> int:
    """One call of a question's `kernel`, once the table is in order and holds the root."""
    shared = graph.shared
    if not graph.table.rehash():
        return PAUSED
    if shared.phase == START:
        graph.table.clear_stage()
        graph.table.put_on_stage(root, 0)
        if not graph.table.has_room():
            return GROW
        shared.phase, shared.node = SEARCH, graph.table.intern(0)
    return kernel(graph)
