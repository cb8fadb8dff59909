"""A beam's round in a kernel, on the shards of `states.rounds`. The compiler inlines this Python.

A note has the estimate as a float, the pedigree, the mark, and the label of `shortest`. Each
useful node has an entry of its own. Those with one key are linked, from the first that was met. A
payload is the node's cell, or 0 once it is dominated, and that link.
"""

from typing import Any

from tremaux.compiler.library.raw import load, store, word
from tremaux.problem import State
from tremaux.search.cheapest import marks
from tremaux.search.cheapest.marks import terms_of
from tremaux.search.states import cells
from tremaux.search.states import table as tables
from tremaux.search.states.expanding import Graph
from tremaux.search.states.rounds import kernel as rounds
from tremaux.search.states.rounds.questions import shortest
from tremaux.search.states.table import Row

ESTIMATE, PEDIGREE, MARK = 0, 8, 16  # bytes
LINK = rounds.CELL_BYTES
ROOT_NOTE = 2  # words: it has no mark and no label


def pedigree_of(parent: int, index: int) -> Any:
    """A hash of a trail. It picks the sample and breaks ties, the same way on every engine."""
    mixed = word((parent + index + 1) * 0x9E3779B97F4A7C15)
    return (mixed ^ mixed >> 29) & 2**62 - 1


def kernel(graph: Graph) -> int:
    steps = rounds.Steps(_explore, _meet, terms_of(graph).forgets, True, keeps_notes=True)
    return rounds.breadth_first(graph, steps)


def _explore(graph: Graph, entry: int, state: State) -> bool:
    work, hooks, terms = graph.work, graph.hooks, terms_of(graph)
    note, size = cells.note_of(graph.table.old_notes, rounds.cell_of(graph.table, entry))
    mark, label = work.layers.address + 64, work.spare  # all zeros, and an empty label
    store(work.spare, 8, shortest.EMPTY)
    label_end = label + 8
    if size > ROOT_NOTE:
        mark, label, label_end = note + MARK, marks.mark_end(graph, note + MARK), note + 8 * size
        if _is_cut(graph, note):
            return False
    pedigree = word(load(note + PEDIGREE, 8))
    for index, child, cost, choices in marks.children(graph, state, hooks.totals.get(mark)):
        is_solution = hooks.is_solution(child)
        if is_solution and not marks.is_hopeless(graph, cost):
            start = work.staged_end + 8 * hooks.totals.size()
            hooks.totals.put(work.staged_end, cost)
            _offer(graph, start, shortest.put_label(graph, start, label, label_end, index, choices))
        if hooks.extends or not is_solution:
            estimate = marks.estimate_of(graph, child, cost)
            if not marks.is_hopeless(graph, estimate):
                row, own = graph.put_on_stage(child), pedigree_of(pedigree, index)
                row.note = work.staged_end
                hooks.reals.put(row.note + ESTIMATE, hooks.approximately(estimate))
                store(row.note + PEDIGREE, 8, own)
                end = marks.put_mark(graph, row.note + MARK, child, cost)
                work.staged_end = shortest.put_label(graph, end, label, label_end, index, choices)
                row.note_size, terms.generated = (
                    work.staged_end - row.note >> 3,
                    terms.generated + 1,
                )
                if not own & terms.pedigree_mask:
                    sample = work.samples.address + 8 * tables.reserve(work.samples, 3)
                    tables.copy(sample, row.note, MARK)
                    hooks.reals.put(sample + MARK, -hooks.approximately(cost))
    return False


def _is_cut(graph: Graph, note: int) -> Any:
    terms, reals = terms_of(graph), graph.hooks.reals
    if not terms.has_cutoff:
        return False
    estimate, cost = (
        reals.get(note + ESTIMATE),
        graph.hooks.approximately(graph.hooks.totals.get(note + MARK)),
    )
    cutoff = (
        reals.get(graph.work.terms + marks.CUTOFF),
        reals.get(graph.work.terms + marks.CUTOFF + 8),
    )
    if (estimate, -cost) < cutoff:
        return False
    if (estimate, -cost) == cutoff and load(note + PEDIGREE, 8) <= terms.cutoff_pedigree:
        return False
    if not terms.has_cut or estimate < reals.get(graph.work.terms + marks.LEAST_CUT):
        reals.put(graph.work.terms + marks.LEAST_CUT, estimate)
    terms.has_cut = 1
    return True


def _offer(graph: Graph, label: int, end: int) -> None:
    """The cost of a solution lies at the end of the stage, before its label."""
    work, totals, terms = graph.work, graph.hooks.totals, terms_of(graph)
    if terms.best:
        note, size = cells.note_of(work.found, terms.best)
        ours, theirs = totals.get(work.staged_end), totals.get(note)
        other = note + 8 * totals.size(), note + 8 * size
        if ours > theirs or (ours == theirs and not shortest.is_less((label, end), other)):
            return
    work.found.size, size = 1, end - work.staged_end >> 3
    terms.best = cells.new_cell(work.found, (work.staged_end, size), size, None)


def _meet(graph: Graph, row: Row, first: int, is_new: bool) -> None:
    """Only a node of the same layer can lose its place, so the order of arrival does not matter."""
    table, entry, last = graph.table, word(0) if is_new else first, first
    while entry and row.note_size > ROOT_NOTE:
        cell = rounds.cell_of(table, entry)
        note, size = cells.note_of(table.notes, cell)
        if cell and size > ROOT_NOTE:
            is_no_worse, is_no_better = marks.compare(graph, row.note + MARK, note + MARK)
            may_lose = is_no_worse and entry >= table.layer_end
            if may_lose and is_no_better:
                label = marks.mark_end(graph, note + MARK) - note
                ours = row.note + label, row.note + 8 * row.note_size
                may_lose = shortest.is_less(ours, (note + label, note + 8 * size))
            if may_lose:
                rounds.set_cell(table, entry, 0)
            elif is_no_better:
                return
        last, entry = entry, word(load(table.heap + entry + LINK, 4))
    entry = first
    while entry and not (entry >= table.layer_end and not rounds.cell_of(table, entry)):
        last, entry = entry, word(load(table.heap + entry + LINK, 4))
    if not entry:  # there is no entry to take over
        entry = tables.append(table, row.key, row.length)
        store(table.heap + last + LINK, 4, entry)
    rounds.keep(graph, row, entry, row.note_size)
