"""`shortest`: the first of the solutions that are nearest to the root, or None.

In a single shard, the way by which a state is first met is the first way to it, so its entry need
only note its parent and the index of the choice. Several shards meet states in any order. Then each
state's note is its *label*: the indices of all the choices on its way, each in as few bits as its
siblings need. The least label wins. In each word of a label, a 1 marks the end of those bits.
"""

from __future__ import annotations

from array import array
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

from tremaux.compiler.library.raw import highest, load, lowest, store, word
from tremaux.errors import ProblemError
from tremaux.problem import Choice, Solution, State
from tremaux.search import replay
from tremaux.search.hooks import Hooks
from tremaux.search.states import cells
from tremaux.search.states.expanding import Graph
from tremaux.search.states.graph import Steps, key_function, key_hooks
from tremaux.search.states.python import PythonGraph
from tremaux.search.states.rounds import kernel, rule
from tremaux.search.states.table import FIRST_ENTRY, Row, copy

if TYPE_CHECKING:
    from tremaux.search.states.workspace import TableMemory, Workspace

EMPTY = 1 << 62
WAY_BYTES = 5  # at the end of an entry's payload: its parent, and the index of the choice
LATE = 255  # stands for this index and all later ones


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
    """Once a solution is known, `trail` has its label. This round is then the last one."""
    work, known = graph.work, graph.work.trail
    if known.size:
        note, size = cells.note_of(graph.table.old_notes, kernel.cell_of(graph.table, entry))
        if is_less((known.address, known.address + 8 * known.size), (note, note + 8 * size)):
            return False
    for index, child, choices in graph.children(state):
        if graph.hooks.rejects(child):
            continue
        row = graph.put_on_stage(child)
        row.parent, row.index, row.note = entry, index, row.key
        if not work.is_ordered:
            _label(graph, row, choices)
        if graph.hooks.is_solution(child):
            if work.is_ordered:
                work.has_news, work.source = entry, index
                break
            cells.new_cell(work.found, (row.note, row.note_size), row.note_size, None)
        work.staged -= known.size != 0
    return False


def _label(graph: Graph, row: Row, choices: int) -> None:
    table, row.note = graph.table, graph.work.staged_end
    note, size = cells.note_of(table.old_notes, kernel.cell_of(table, row.parent))
    graph.work.staged_end = put_label(graph, row.note, note, note + 8 * size, row.index, choices)
    row.note_size = graph.work.staged_end - row.note >> 3


def put_label(graph: Graph, target: int, start: int, end: int, index: int, choices: int) -> Any:
    """Write the label from `start` to `end`, with an index more. Returns where that ends."""
    last, bits = word(load(end - 8, 8)), bits_for(choices)
    if target + end - start + 16 > graph.work.scratch_end:
        raise MemoryError
    copy(target, start, end - start)
    target += end - start
    if lowest(last) < bits:
        target, last = target + 8, word(EMPTY)
    store(target - 8, 8, appended(last, index, bits))
    return target


def _meet(graph: Graph, row: Row, entry: int, is_new: bool) -> None:
    table = graph.table
    if graph.work.is_ordered:
        if is_new:
            way = table.heap + entry + table.payload - WAY_BYTES
            store(way, 4, row.parent)
            store(way + 4, 1, row.index if row.index < LATE else LATE)
            if graph.hooks.keeps_states:
                kernel.keep(graph, row, entry, 0)
    else:
        note, size = cells.note_of(table.notes, kernel.cell_of(table, entry))
        if is_new or is_less((row.note, row.note + 8 * row.note_size), (note, note + 8 * size)):
            kernel.keep(graph, row, entry, row.note_size)


def is_less(ours: tuple[int, int], theirs: tuple[int, int]) -> Any:
    """Each label is given by where it starts and ends."""
    (a, a_end), (b, b_end) = ours, theirs
    while a < a_end and b < b_end:
        if load(a, 8) != load(b, 8):
            return load(a, 8) < load(b, 8)
        a, b = a + 8, b + 8
    return False


class Unordered(Exception):
    """The search must start again, with labels."""


class Shortest(rule.Rule):
    question, kernel = "shortest", staticmethod(_kernel)
    uses, root_note, can_be_ordered, may_run_on = ("is_solution",), (EMPTY,), True, False

    def explore(
        self, hooks: Hooks, state: State, note: Any, findings: rule.Findings
    ) -> Iterator[tuple[State, Any]]:
        """An error counts only if no solution comes before it. So it ends the search as one would,
        and `answer` meets it again."""
        try:
            for index, child, choices in rule.children(hooks, state):
                *front, last = note if lowest(note[-1]) >= bits_for(choices) else [*note, EMPTY]
                label = [*front, appended(last, index, bits_for(choices))]
                if key_hooks(hooks):
                    key_function(hooks)(child)  # for its errors
                if hooks.is_solution(child):
                    break
                yield child, label
            else:
                return
        except Exception:
            label = note
        findings.label = min(findings.label or label, label)

    def merged(self, old: tuple[State, Any], new: tuple[State, Any]) -> tuple[State, Any]:
        return new if new[1] < old[1] else old

    def terms(self, findings: rule.Findings) -> list[int]:
        return findings.label or []

    def prepare(self, space: Workspace, terms: list[int]) -> None:
        space.piles["trail"].words[: len(terms)] = array("q", terms)
        space.work.trail.size = len(terms)

    def collect(
        self, hooks: Hooks, space: Workspace, table: TableMemory, findings: rule.Findings
    ) -> None:
        for label, _ in space.cells("found", with_states=False):
            findings.label = min(findings.label or label, label)
        if entry := space.work.has_news:
            steps = [(space.work.source, 0)]
            while entry != FIRST_ENTRY:
                way = table.payload(entry, table.fields.payload - WAY_BYTES, WAY_BYTES)
                steps.append((way >> 32, entry))
                entry = way % 2**32
            findings.trail = [index for index, _ in reversed(steps)]
            if LATE in findings.trail[:-1]:
                _find_late_choices(
                    hooks, space, findings.trail, [table.key(e) for _, e in steps[:0:-1]]
                )

    def answer(self, hooks: Hooks, findings: rule.Findings, depth: int) -> Solution | None:
        if findings.label:
            trail = trail_of(hooks, findings.label, len(findings.sizes) - 1)
            for index, child, _ in rule.children(hooks, replay.state_at(hooks, trail)):
                if hooks.is_solution(child):
                    return replay.solution_at(hooks, [*trail, index])
            raise ProblemError(*hooks.breach("a hook gave another result the second time").args)
        return replay.solution_at(hooks, findings.trail) if findings.trail else None


def _find_late_choices(hooks: Hooks, space: Workspace, trail: list[int], keys: list[bytes]) -> None:
    state = hooks.root()
    for depth, key in enumerate(keys):
        if trail[depth] == LATE:
            late = (pair for pair in rule.children(hooks, state) if pair[0] >= LATE)
            trail[depth] = next(i for i, child, _ in late if space.stage(child)[0] == key)
        state = hooks.step(state, hooks.candidates(state)[trail[depth]])
    space.work.staged = 0


def trail_of(hooks: Hooks, label: Sequence[int], length: int) -> list[int]:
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
