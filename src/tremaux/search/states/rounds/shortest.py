"""`shortest`: the first of the solutions that are nearest to the root, or None.

In a single shard, the way by which a state is first met is the first way to it, so its entry need
only note its parent and the index of the choice. Several shards meet states in any order. Then each
state's note is its *label*: the indices of all the choices on its way, each in as few bits as its
siblings need. The least label wins. In each word of a label, a 1 marks the end of those bits.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from ctypes import c_int64
from typing import TYPE_CHECKING, Any

from tremaux.compiler.library.raw import at, highest, load, lowest, store, word
from tremaux.problem import Choice, Solution, State
from tremaux.search import replay
from tremaux.search.hooks import Hooks
from tremaux.search.states import cells
from tremaux.search.states.expanding import Graph
from tremaux.search.states.graph import Steps
from tremaux.search.states.python import PythonGraph
from tremaux.search.states.rounds import kernel, rule
from tremaux.search.states.table import FIRST_ENTRY, Row, copy

if TYPE_CHECKING:
    from tremaux.search.states.workspace import TableMemory, Workspace

EMPTY = 1 << 62
WAY_BYTES = 5  # at the end of an entry's payload: its parent, and the index of the choice
MOST_CHOICES = 256


def in_python(graph: PythonGraph) -> Steps:
    layer = [(graph.root, graph.key(graph.root))]
    came_from: dict[Any, Any] = {layer[0][1]: None}
    for _ in graph.hooks.depths():
        parents, layer = layer, []
        for parent, parent_key in parents:
            for choice, child, key in graph.expand(parent):
                if child is not None and key not in came_from:
                    came_from[key] = parent_key, choice
                    layer.append((child, key))
                    if graph.hooks.is_solution(child):
                        graph.answer = Solution.at(
                            graph.hooks.problem, _path(key, came_from), child
                        )
                        return
            yield 1
        if not layer:
            return


def _path(key: Any, came_from: dict[Any, Any]) -> tuple[Choice, ...]:
    path = []
    while came_from[key]:
        key, choice = came_from[key]
        path.append(choice)
    return tuple(reversed(path))


def bits_for(choices: int) -> Any:
    return highest(2 * choices - 1)


def appended(last: int, index: int, bits: int) -> Any:
    """The last word of a label with an index more. It must have room for so many bits."""
    end = lowest(last)
    return last ^ 1 << end | (2 * index + 1) << end - bits


def _kernel(graph: Graph) -> int:
    return kernel.breadth_first(graph, kernel.Steps(_explore, _meet, False, True))


def _explore(graph: Graph, entry: int, state: State) -> bool:
    work = graph.work
    for index, child, choices in graph.children(state):
        if graph.hooks.rejects(child):
            continue
        row = graph.put_on_stage(child)
        row.parent, row.index, row.note = entry, index, row.key
        if not work.is_ordered:
            _label(graph, row, choices)
        elif index >= MOST_CHOICES:
            work.has_news = -1
            break
        if graph.hooks.is_solution(child):
            if work.is_ordered:
                work.has_news, work.source = entry, index
                break
            cells.new_cell(work.found, (row.note, row.note_size), row.note_size, None)
    return False


def _label(graph: Graph, row: Row, choices: int) -> None:
    table, work, bits = graph.table, graph.work, bits_for(choices)
    note, size = cells.note_of(table.old_notes, kernel.cell_of(table, row.parent))
    row.note, last = work.staged_end, word(load(note + 8 * size - 8, 8))
    if row.note + 8 * size + 16 > work.scratch_end:
        raise MemoryError
    copy(row.note, note, 8 * size)
    if lowest(last) < bits:
        size, last = size + 1, word(EMPTY)
    store(row.note + 8 * size - 8, 8, appended(last, row.index, bits))
    row.note_size, work.staged_end = size, row.note + 8 * size


def _meet(graph: Graph, row: Row, entry: int, is_new: bool) -> None:
    table = graph.table
    if graph.work.is_ordered:
        if is_new:
            way = table.heap + entry + table.payload - WAY_BYTES
            store(way, 4, row.parent)
            store(way + 4, 1, row.index)
            if graph.hooks.keeps_states:
                kernel.keep(graph, row, entry, 0)
    elif is_new or _is_less(row, cells.note_of(table.notes, kernel.cell_of(table, entry))):
        kernel.keep(graph, row, entry, row.note_size)


def _is_less(row: Row, other: tuple[int, int]) -> Any:
    ours, theirs = at(row.note, c_int64), at(other[0], c_int64)
    for index in range(row.note_size if row.note_size < other[1] else other[1]):
        if ours[index] != theirs[index]:
            return ours[index] < theirs[index]
    return False


class Unordered(Exception):
    """The search must start again, with labels."""


class Shortest(rule.Rule):
    question, kernel = "shortest", staticmethod(_kernel)
    uses, root_note, can_be_ordered = ("is_solution",), (EMPTY,), True

    def explore(
        self, hooks: Hooks, state: State, note: Any, findings: rule.Findings
    ) -> Iterator[tuple[State, Any]]:
        for index, child, choices in rule.children(hooks, state):
            *front, last = note if lowest(note[-1]) >= bits_for(choices) else [*note, EMPTY]
            label = [*front, appended(last, index, bits_for(choices))]
            if hooks.is_solution(child):
                findings.label = min(findings.label or label, label)
            yield child, label

    def merged(self, old: tuple[State, Any], new: tuple[State, Any]) -> tuple[State, Any]:
        return new if new[1] < old[1] else old

    def collect(
        self, hooks: Hooks, space: Workspace, table: TableMemory, findings: rule.Findings
    ) -> None:
        for label, _ in space.cells("found", with_states=False):
            findings.label = min(findings.label or label, label)
        if (entry := space.work.has_news) < 0:
            raise Unordered
        if entry:
            trail = [space.work.source]
            while entry != FIRST_ENTRY:
                way = table.payload(entry, table.fields.payload - WAY_BYTES, WAY_BYTES)
                index, entry = divmod(way, 2**32)
                trail.append(index)
            findings.trail = trail[::-1]

    def answer(self, hooks: Hooks, findings: rule.Findings, depth: int) -> Solution | None:
        if findings.label:
            return replay.solution_at(hooks, _trail(hooks, findings.label, len(findings.sizes)))
        return replay.solution_at(hooks, findings.trail) if findings.trail else None


def _trail(hooks: Hooks, label: Sequence[int], length: int) -> list[int]:
    state, trail, words = hooks.root(), [], iter(label)
    last, end = next(words), lowest(EMPTY)
    for _ in range(length):
        choices = hooks.candidates(state)
        if end < (bits := bits_for(len(choices))):
            last, end = next(words), lowest(EMPTY)
        end -= bits
        trail.append(last >> end + 1 & (1 << bits) - 1)
        state = hooks.step(state, choices[trail[-1]])
    return trail
