"""`count` and `tally`: each state's note is the number of paths that lead to it.

States merge only within a layer. On a graph with no cycle that is always right, and it needs no
layer but the present one and the next.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any, ClassVar

from tremaux.compiler.library.raw import lowest, word
from tremaux.errors import DepthError
from tremaux.problem import State
from tremaux.search.hooks import Hooks
from tremaux.search.states import cells
from tremaux.search.states.expanding import Graph
from tremaux.search.states.rounds import kernel, rule
from tremaux.search.states.table import Row, items

if TYPE_CHECKING:
    from tremaux.search.states.workspace import TableMemory, Workspace

WEIGHT_BITS = 62


def _count(graph: Graph) -> int:
    return _rounds(graph, _add_weighted)


def _tally(graph: Graph) -> int:
    return _rounds(graph, _note_solution)


def _rounds(graph: Graph, on_solution: Any) -> int:
    def explore(graph: Graph, entry: int, state: State) -> bool:
        paths = cells.note_of(graph.table.old_notes, kernel.cell_of(graph.table, entry))
        is_solution = graph.hooks.is_solution(state)
        if is_solution:
            on_solution(graph, entry, state, paths)
        if graph.hooks.extends or not is_solution:
            for _, child, _ in graph.children(state):
                if graph.work.depth >= graph.work.max_depth:
                    return True
                if not graph.hooks.rejects(child):
                    row = graph.put_on_stage(child)
                    row.note, row.note_size = paths
        return False

    return kernel.breadth_first(graph, kernel.Steps(explore, _meet, True, True))


def _meet(graph: Graph, row: Row, entry: int, is_new: bool) -> None:
    table, paths = graph.table, (row.note, row.note_size)
    cell = 0 if is_new else kernel.cell_of(table, entry)
    kernel.set_cell(table, entry, cells.added(table.notes, cell, paths, graph.kept_state(row)))


def _add_weighted(graph: Graph, entry: int, state: State, paths: Any) -> None:
    """`frames` has a cell of `kept` for each bit of a weight, so that nothing is multiplied."""
    weight = graph.hooks.weight(state)
    if not 0 <= weight < 1 << WEIGHT_BITS:
        raise OverflowError
    bits, totals = word(weight), items(graph.work.frames)
    while bits:
        totals[lowest(bits)] = cells.added(graph.work.kept, totals[lowest(bits)], paths, None)
        bits &= bits - 1


def _note_solution(graph: Graph, entry: int, state: State, paths: Any) -> None:
    """A cost may be anything, so Python works it out."""
    state_bytes = kernel.state_bytes(graph, entry, graph.table.old_notes)
    cells.new_cell(graph.work.found, paths, paths[1], state_bytes)


class Count(rule.Rule):
    question, kernel = "count", staticmethod(_count)
    uses: ClassVar[tuple[str, ...]] = ("is_solution", "weight")
    forgets, root_note = True, (1,)

    def explore(
        self, hooks: Hooks, state: State, note: Any, findings: rule.Findings
    ) -> Iterator[tuple[State, Any]]:
        if hooks.is_solution(state):
            self.add(hooks, state, note, findings)
            if not hooks.extend_solutions:
                return
        if findings.depth >= hooks.max_depth and hooks.candidates(state):
            raise DepthError.at(hooks.max_depth)
        yield from ((child, note) for _, child, _ in rule.children(hooks, state))

    def add(self, hooks: Hooks, state: State, paths: int, findings: rule.Findings) -> None:
        findings.counts[None] = findings.counts.get(None, 0) + paths * hooks.weight(state)

    def merged(self, old: tuple[State, Any], new: tuple[State, Any]) -> tuple[State, Any]:
        return old[0], old[1] + new[1]

    def note_of(self, words: Sequence[int]) -> int:
        return cells.value(words)

    def words_of(self, note: Any) -> Sequence[int]:
        return cells.limbs_of(note)

    def collect(
        self, hooks: Hooks, space: Workspace, table: TableMemory, findings: rule.Findings
    ) -> None:
        totals, kept = space.piles["frames"].words, space.piles["kept"]
        for bit in range(WEIGHT_BITS if space.work.kept.size > 1 else 0):
            if totals[bit]:
                more, totals[bit] = cells.value(cells.read(kept.words, totals[bit])[0]) << bit, 0
                findings.counts[None] = findings.counts.get(None, 0) + more
        space.work.kept.size = 1

    def answer(self, hooks: Hooks, findings: rule.Findings, depth: int) -> Any:
        return findings.counts.get(None, 0)


def _classes(cost: Any) -> Any:
    return (type(cost), *map(_classes, cost)) if isinstance(cost, tuple) else type(cost)


class Tally(Count):
    question, kernel = "tally", staticmethod(_tally)
    uses = (*Count.uses, "cost")

    def add(self, hooks: Hooks, state: State, paths: int, findings: rule.Findings) -> None:
        with hooks.lock:
            cost, weight = hooks.statistic(hooks.problem.cost(state)), hooks.weight(state)
        findings.counts[cost] = findings.counts.get(cost, 0) + paths * weight
        findings.spellings.add((cost, _classes(cost)))

    def collect(
        self, hooks: Hooks, space: Workspace, table: TableMemory, findings: rule.Findings
    ) -> None:
        for paths, state in space.cells("found", with_states=True):
            self.add(hooks, space.state(state), cells.value(paths), findings)

    def answer(self, hooks: Hooks, findings: rule.Findings, depth: int) -> Any:
        return findings.counts
