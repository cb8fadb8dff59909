"""A* in a kernel: the same steps as `astar.PythonAStar`. This is Python that the compiler inlines.

An entry's payload is the first of its useful nodes. Of `Work`, it uses:

kept     the nodes: each a `Node`, its mark, and its state if that is not its key
sources  the links of lists: each has a node and the index of the next link; and if the key is the
         state, a second word with the node's entry
frames   a binary heap of *buckets*, which are lists of nodes with one estimate, the newest first.
         Each item has the bucket's first link, its serial number, and the estimate
layers   a cache of the newest bucket for some estimates, so that most nodes skip the heap
source   the node that was expanded last
"""

from ctypes import Structure, c_int32
from typing import Any

from tremaux.compiler.library.raw import at, load, prefetch, store, word
from tremaux.search.cheapest import marks
from tremaux.search.cheapest.costs import ROUNDING
from tremaux.search.cheapest.marks import terms_of
from tremaux.search.states.expanding import DONE, GROW, PAUSED, Graph
from tremaux.search.states.table import (
    FIRST_ENTRY,
    LOW_HALF,
    Row,
    copy,
    items,
    key_of,
    part_at,
    put_part,
    reserve,
)

AT_A_TIME = 16
PAYLOAD, ROOT, MOST_WORDS = 4, 1, 2**31 - 2**23
CACHE_BITS = 10
BUCKET, SERIAL, ESTIMATE = range(3)


class Node(Structure):
    """`choice` is twice the index of the choice, plus 1 while the node is open.

    Only where there are resources may a key have several useful nodes, so only there has it a
    `rival`, which is the next of them.
    """

    _fields_ = tuple((name, c_int32) for name in ("parent", "choice", "rival"))


def kernel(graph: Graph) -> int:
    work, terms = graph.work, terms_of(graph)
    while True:
        if graph.table.end == FIRST_ENTRY:
            if not _begin(graph):
                return GROW
        elif not work.staged:
            if work.fuel <= 0 or terms.generated >= terms.budget:
                return PAUSED
            if not _expand_a_few(graph):
                return DONE
        if not graph.has_room():
            return GROW
        for row, entry, _ in graph.look_up(backwards=True):
            _add(graph, row, entry)
        terms.generated += work.staged
        graph.clear_stage()


def _node(graph: Graph, index: int) -> Any:
    return at(graph.work.kept.address + 8 * index, Node)


def _mark(graph: Graph, index: int) -> Any:
    return graph.work.kept.address + 8 * index + _node_size(graph)


def _node_size(graph: Graph) -> int:
    return 16 if graph.hooks.has_resources else 8


def _begin(graph: Graph) -> bool:
    """The root is on the stage. Its mark is all zeros, so it is kept from being anyone's rival."""
    work = graph.work
    if not graph.has_room():
        return False
    work.kept.size = work.sources.size = 1
    for row, entry, _ in graph.look_up():
        row.parent, row.index, row.note = 0, 0, work.layers.address
        row.note_size = marks.mark_end(graph, row.note) - row.note
        _push(graph, _new_node(graph, row, word(0)), entry, work.layers.address + 8 * 2**20)
    graph.clear_stage()
    return True


def _expand_a_few(graph: Graph) -> Any:
    """Returns False if no node is left that could lead to a better solution."""
    work, totals, batch = graph.work, graph.hooks.totals, items(graph.work.edges)
    count, least = word(0), work.edges.address + 16 * AT_A_TIME
    while work.frames.size and count < AT_A_TIME:
        estimate = totals.get(work.frames.address + 8 * ESTIMATE)
        if work.source and marks.is_hopeless(graph, estimate):
            break
        if count and estimate != totals.get(least):
            break
        totals.put(least, estimate)
        index, entry = _pop(graph)
        prefetch(graph.table.heap + entry)
        if _node(graph, index).choice & 1:
            _node(graph, index).choice -= 1
            batch[2 * count], batch[2 * count + 1], count = index, entry, count + 1
    for place in range(count):
        _expand(graph, batch[2 * place], batch[2 * place + 1])
    work.explored, work.fuel = work.explored + count, work.fuel - 1
    return count != 0


def _expand(graph: Graph, index: int, entry: int) -> None:
    work, hooks, terms = graph.work, graph.hooks, terms_of(graph)
    if hooks.keeps_states:
        state = hooks.load(part_at(marks.mark_end(graph, _mark(graph, index)))[0])
    else:
        state = hooks.load(key_of(graph.table, entry)[0])
    work.source = index
    if hooks.has_heuristic and hooks.totals.are_floats():
        size = abs(hooks.totals.get(_mark(graph, index)))
        hooks.totals.put(_largest(graph), max(size, hooks.totals.get(_largest(graph))))
    for choice, child, cost, _ in marks.children(
        graph, state, hooks.totals.get(_mark(graph, index))
    ):
        is_solution = hooks.is_solution(child)
        if is_solution and not marks.is_hopeless(graph, cost):
            hooks.totals.put(work.terms, cost)
            terms.has_limit, terms.best_parent, terms.best_index, work.has_news = (
                1,
                index,
                choice,
                1,
            )
        if hooks.extends or not is_solution:
            estimate = marks.estimate_of(graph, child, cost)
            if not marks.is_hopeless(graph, estimate):
                row = graph.put_on_stage(child)
                row.parent, row.index, row.note = index, choice, work.staged_end
                end = marks.put_mark(graph, row.note, child, cost)
                hooks.totals.put(end, estimate)
                row.note_size, work.staged_end = end - row.note, end + 8 * hooks.totals.size()


def _add(graph: Graph, row: Row, entry: int) -> None:
    """Here `note_size` counts bytes. The estimate follows the mark."""
    link, spare = graph.table.heap + entry, word(0)
    is_root = entry == FIRST_ENTRY and not graph.hooks.has_resources
    if is_root and _gains_only_by_rounding(graph, row, word(ROOT)):
        return
    while rival := word(load(link, 4)):
        is_no_worse, is_no_better = marks.compare(graph, row.note, _mark(graph, rival))
        if is_no_better:
            return
        node = _node(graph, rival)
        if not node.choice & 1 and _gains_only_by_rounding(graph, row, rival):
            return
        if is_no_worse:
            spare = rival if node.choice & 1 else spare
            node.choice &= ~1
            store(link, 4, node.rival if graph.hooks.has_resources else 0)
        elif graph.hooks.has_resources:
            link = _mark(graph, rival) - 8
    # A node that was never expanded is nobody's parent. If the key is the state, its place can be
    # taken: the new estimate is lower, so the old link will find it closed.
    index = _new_node(graph, row, word(0) if graph.hooks.keeps_states else spare)
    store(link, 4, index)
    terms_of(graph).added += 1
    _push(graph, index, entry, row.note + row.note_size)


def _largest(graph: Graph) -> Any:
    """The address of the greatest size of a cost that was expanded, if costs are floats."""
    return graph.work.edges.address + 16 * AT_A_TIME + 64


def _gains_only_by_rounding(graph: Graph, row: Row, rival: int) -> Any:
    totals = graph.hooks.totals
    if not graph.hooks.has_heuristic or not totals.are_floats():
        return False
    ours, theirs = totals.get(row.note), totals.get(_mark(graph, rival))
    is_close = 0 < theirs - ours <= ROUNDING * totals.get(_largest(graph))
    if not (is_close and terms_of(graph).has_been_negative):
        return False
    totals.put(row.note, theirs)  # so that only the resources are compared
    is_no_better = marks.compare(graph, row.note, _mark(graph, rival))[1]
    totals.put(row.note, ours)
    return is_no_better


def _new_node(graph: Graph, row: Row, spare: int) -> Any:
    size = (
        _node_size(graph) + row.note_size + (row.state_size + 12 if graph.hooks.keeps_states else 0)
    )
    index = spare or reserve(graph.work.kept, size >> 3)
    node = _node(graph, index)
    node.parent, node.choice = row.parent, 2 * row.index + 1
    if graph.hooks.has_resources:
        node.rival = 0
    copy(_mark(graph, index), row.note, row.note_size)
    if graph.hooks.keeps_states:
        put_part(_mark(graph, index) + row.note_size, row.state, row.state_size)
    return index


def _new_link(graph: Graph, content: int) -> Any:
    links, terms = items(graph.work.sources), terms_of(graph)
    link = terms.free
    if link:
        terms.free = links[link]
    else:
        link = reserve(graph.work.sources, 1 if graph.hooks.keeps_states else 2)
    links[link] = content
    return link


def _free(graph: Graph, link: int) -> None:
    items(graph.work.sources)[link], terms_of(graph).free = terms_of(graph).free, link


def _cached(graph: Graph, estimate: int) -> Any:
    """The address at which the cache would have the bucket for the estimate at an address."""
    slot = word(load(estimate, 8)) * 0x9E3779B97F4A7C15 >> 64 - CACHE_BITS & (1 << CACHE_BITS) - 1
    return graph.work.layers.address + 8 * (1 + graph.hooks.totals.size()) * (slot + marks.WIDEST)


def _push(graph: Graph, index: int, entry: int, estimate: int) -> None:
    """`estimate` is an address."""
    totals, links, cached = graph.hooks.totals, items(graph.work.sources), _cached(graph, estimate)
    bucket = word(load(cached, 8))
    if not bucket or totals.get(cached + 8) != totals.get(estimate):
        bucket = _new_link(graph, 0)
        store(cached, 8, bucket)
        copy(cached + 8, estimate, 8 * totals.size())
        _push_bucket(graph, bucket, estimate)
    links[bucket] = link = _new_link(graph, index << 32 | links[bucket])
    if not graph.hooks.keeps_states:
        links[link + 1] = entry


def _pop(graph: Graph) -> tuple[Any, Any]:
    """A node, and its entry if that has its state."""
    links, bucket = items(graph.work.sources), items(graph.work.frames)[BUCKET]
    link = links[bucket]
    index, links[bucket] = links[link] >> 32, links[link] & LOW_HALF
    _free(graph, link)
    if not links[bucket]:
        cached = _cached(graph, graph.work.frames.address + 8 * ESTIMATE)
        if load(cached, 8) == bucket:
            store(cached, 8, 0)
        _free(graph, bucket)
        _pop_bucket(graph)
    return index, word(0) if graph.hooks.keeps_states else links[link + 1]


def _push_bucket(graph: Graph, bucket: int, estimate: int) -> None:
    """It is the newest, so it rises past all that are not cheaper."""
    totals, heap, terms = graph.hooks.totals, graph.work.frames.address, terms_of(graph)
    size = 8 * (ESTIMATE + totals.size())
    reserve(graph.work.frames, size >> 3)
    place, terms.serial = graph.work.depth, terms.serial + 1
    graph.work.depth = place + 1
    while place and totals.get(heap + (place - 1 >> 1) * size + 16) >= totals.get(estimate):
        copy(heap + place * size, heap + (place - 1 >> 1) * size, size)
        place = place - 1 >> 1
    store(heap + place * size, 8, bucket)
    store(heap + place * size + 8 * SERIAL, 8, terms.serial)
    copy(heap + place * size + 8 * ESTIMATE, estimate, size - 8 * ESTIMATE)


def _pop_bucket(graph: Graph) -> None:
    work, size = graph.work, 8 * (ESTIMATE + graph.hooks.totals.size())
    work.frames.size, work.depth = work.frames.size - (size >> 3), work.depth - 1
    heap, place, count = work.frames.address, word(0), work.depth
    last = heap + count * size
    while (child := 2 * place + 1) < count:
        # The last item still lies just past the end, so a lone child has something beside it.
        child += word(_is_before(graph, heap + child * size + size, heap + child * size))
        if not _is_before(graph, heap + child * size, last):
            break
        copy(heap + place * size, heap + child * size, size)
        place = child
    copy(heap + place * size, last, size)


def _is_before(graph: Graph, ours: int, theirs: int) -> Any:
    a, b = (
        graph.hooks.totals.get(ours + 8 * ESTIMATE),
        graph.hooks.totals.get(theirs + 8 * ESTIMATE),
    )
    is_newer = word(load(ours + 8 * SERIAL, 8)) > word(load(theirs + 8 * SERIAL, 8))
    return (a < b) | (a == b) & is_newer
