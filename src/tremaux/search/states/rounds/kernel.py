"""The work on one shard. This is Python that the compiler inlines.

States lie in the table in the order found, so its heap is also the queue. Whatever the verb, rows
are put on the stage and then *delivered*. Those of the table's `own` shard go into it, if
`is_direct`. The others go to the outbox, which has `chunk` bytes for each of `shards`, and at
`filled` how many of those are in use. There a state is a *record*: its key, its note and its own
bytes, each after its length.

SEARCH  stages the children of the layer's states, from `table.node` on, up to `cursor_end`
READ    stages the records from `cursor` to `cursor_end`
DUMP    stages the entries from `cursor` to `cursor_end`
TURN    makes the states that have arrived the layer to explore

An entry with a note, or with a state beside its key, starts with the index of a cell that has them.
"""

from collections.abc import Callable
from ctypes import c_int64
from typing import Any, NamedTuple

from tremaux.compiler.library.raw import at, highest, load, prefetch, select, store, word
from tremaux.search.states import cells
from tremaux.search.states import table as tables
from tremaux.search.states.expanding import (
    DONE,
    DUMP,
    FULL,
    GROW,
    PAUSED,
    READ,
    TOO_DEEP,
    TURN,
    Graph,
)
from tremaux.search.states.rounds import homes
from tremaux.search.states.table import (
    AHEAD,
    FIRST_ENTRY,
    ROW,
    Pile,
    Row,
    Table,
    key_of,
    part_at,
    put_part,
)

BATCH = 512  # rows that are staged at a time
CELL_BYTES = 4
FEW_TAG_BITS = 26  # of a slot that its entry takes, past which wrong guesses are common
AMPLE = 2048  # samples, after which half as many will do


class Steps(NamedTuple):
    """What a question does in a round."""

    explore: Callable[[Graph, int, Any], Any]
    """Stage the children of an entry and its state. It returns True if they lie too deep."""
    meet: Callable[[Graph, Row, int, bool], object]
    """Take a row into its entry, which may be new. That entry is in the next layer."""
    forgets: bool
    has_notes: bool
    keeps_notes: bool = False
    """See `Rule`. Then `meet` is given old entries too, and an entry with no cell is skipped."""


def breadth_first(graph: Graph, steps: Steps) -> int:
    table, work = graph.table, graph.work
    while True:
        if (work.staged or work.leaving) and (trouble := _deliver(graph, steps)):
            return trouble
        graph.clear_stage()
        work.is_sorted, work.batch = 0, work.cursor
        is_explored = table.node >= _stop(graph) or work.has_news
        if work.verb in (READ, DUMP) and work.cursor >= work.cursor_end:
            return DONE
        if work.fuel <= 0:
            return PAUSED
        if work.verb == READ:
            _read(graph, steps)
        elif work.verb == DUMP:
            _dump(graph, steps)
        elif work.verb != TURN and not is_explored:
            if _explore(graph, steps):
                return TOO_DEEP
        elif work.verb == TURN or _may_go_on(graph):
            _turn(table, steps)
            if work.verb == TURN:
                return DONE
            tables.push(work.layers, work.layer_size)
            tables.push(work.layers, work.layer_digest)
            work.layer_size = work.layer_digest = 0
            work.depth, work.fuel = work.depth + 1, work.fuel - 8
        else:
            return DONE


def _stop(graph: Graph) -> Any:
    layer_end, end = graph.table.layer_end, graph.work.cursor_end
    return end if end < layer_end else layer_end


def _may_go_on(graph: Graph) -> Any:
    """A shard that has all the states need not wait for the next round."""
    table, work = graph.table, graph.work
    is_alone = work.may_turn and work.is_direct and not work.has_news
    return is_alone and table.end > table.layer_end and work.depth < work.max_depth


def cell_of(table: Table, entry: int) -> Any:
    return word(load(table.heap + entry, CELL_BYTES))


def set_cell(table: Table, entry: int, cell: int) -> None:
    store(table.heap + entry, CELL_BYTES, cell)


def state_bytes(graph: Graph, entry: int, notes: Pile) -> tuple[Any, Any]:
    if graph.hooks.keeps_states:
        return part_at(cells.state_in(notes, cell_of(graph.table, entry)))
    return key_of(graph.table, entry)


def keep(graph: Graph, row: Row, entry: int, note_size: int) -> None:
    """Give an entry a new cell, with the row's note and state."""
    table, note = graph.table, (row.note, word(note_size))
    set_cell(table, entry, cells.new_cell(table.notes, note, note_size, graph.kept_state(row)))


def _explore(graph: Graph, steps: Steps) -> Any:
    table, work, stop = graph.table, graph.work, _stop(graph)
    while table.node < stop and work.staged < BATCH and work.fuel > 0:
        entry, first_child = table.node, work.staged
        if not steps.keeps_notes or cell_of(table, entry):
            state = graph.hooks.load(state_bytes(graph, entry, table.old_notes)[0])
            if steps.explore(graph, entry, state):
                return True
        key, length = key_of(table, entry)
        if not steps.keeps_notes and work.staged >= BATCH:
            _sample_step(graph, homes.ending_of(key, length), first_child)
        if not steps.keeps_notes and steps.forgets:
            digest = tables.digest_of(key, length)
            work.layer_digest += digest
            if not digest >> 32 & work.sample_mask:
                tables.push(work.samples, digest)
                if not work.samples.size & AMPLE - 1:
                    work.sample_mask = 2 * work.sample_mask + 1
        table.node, work.fuel = key + length - table.heap, work.fuel - 1
        work.explored, work.layer_size = work.explored + 1, work.layer_size + 1
        if work.has_news:
            break
    return False


def _sample_step(graph: Graph, parent: int, first_child: int) -> None:
    """Put a `homes.Step` on `edges`, to one of the last rows."""
    work = graph.work
    chance = homes.window_digest(parent)
    child = graph.row(first_child + homes.shard_of(chance, work.staged - first_child))
    tables.push(work.edges, work.depth)
    tables.push(work.edges, parent)
    tables.push(work.edges, homes.ending_of(child.key, child.length))


def _read(graph: Graph, steps: Steps) -> None:
    work, cursor = graph.work, graph.work.cursor
    count, end = word(0), work.cursor_end
    while cursor < end and count < BATCH:
        row = graph.row(count)
        row.key, row.length = key, length = part_at(cursor)
        cursor, count = key + length, count + 1
        if steps.has_notes:
            note, length = part_at(cursor)
            row.note, row.note_size, cursor = note, length >> 3, note + length
        if graph.hooks.keeps_states:
            row.state, row.state_size = state, length = part_at(cursor)
            cursor = state + length
    work.staged_end += cursor - work.cursor  # for `has_room`
    work.staged, work.cursor, work.fuel = count, cursor, work.fuel - (count >> 2)


def _dump(graph: Graph, steps: Steps) -> None:
    """A state that has been explored needs nothing but its key."""
    table, work = graph.table, graph.work
    while work.cursor < work.cursor_end and work.staged < BATCH:
        entry, row = work.cursor, graph.new_row()
        row.key, row.length = key_of(table, entry)
        row.note = row.state = row.key
        row.note_size = row.state_size = 0
        notes = table.old_notes if entry < table.layer_end else table.notes
        if steps.keeps_notes and not cell_of(table, entry):
            work.staged -= 1
        elif steps.keeps_notes or (steps.has_notes and entry >= table.node):
            row.note, row.note_size = cells.note_of(notes, cell_of(table, entry))
        if graph.hooks.keeps_states and entry >= table.node and cell_of(table, entry):
            row.state, row.state_size = state_bytes(graph, entry, notes)
        work.cursor = row.key + row.length - table.heap
    work.fuel -= BATCH >> 2


def _deliver(graph: Graph, steps: Steps) -> int:
    """Returns 0, or why it could not deliver all."""
    work = graph.work
    is_for_one = work.is_direct and (work.shards == 1 or work.verb == READ)
    if not (is_for_one or work.is_sorted):
        _sort_out(graph, steps)
    if work.leaving and not _post(graph, steps):
        return FULL
    if work.staged:
        if not graph.has_room():
            return GROW
        _take_in(graph, steps)
    return 0


def _take_in(graph: Graph, steps: Steps) -> None:
    """The slot, the entry and the cell are a cache miss each, so each has a pass over the batch."""
    table, work, finder = graph.table, graph.work, tables.finder(graph.table)
    unknown, size = _second_stage(graph), work.staged
    known = known_end = unknown + 8 * size
    is_sifted = not steps.forgets or work.shards > 1
    if _suits_the_sieve(graph, steps):
        size = _strain(graph, unknown)
    elif is_sifted:
        size, known_end = _sift(graph, steps, unknown, known)
        for index in range(size if table.offsets >> FEW_TAG_BITS else word(0)):
            finder.peek_further(_listed(unknown + 8 * index))
    for index in range(word(0) if is_sifted else word(-AHEAD), size):
        if not is_sifted and index + AHEAD < size:
            finder.aim(graph.row(index + AHEAD))
            store(unknown + 8 * (index + AHEAD), 8, work.stage + (index + AHEAD) * ROW)
        if index < 0:
            continue
        row = _listed(place := unknown + 8 * index)
        row.entry, is_new = finder.find(row)
        if is_new:
            steps.meet(graph, row, row.entry, True)
        elif steps.has_notes:
            known_end = _put_off(graph, steps, load(place, 8), word(1), known_end)
    for place in range(known, known_end if steps.has_notes else known, 8):
        row = _listed(place)
        if steps.keeps_notes:
            work.has_recurred |= row.entry < table.layer_end
        steps.meet(graph, row, row.entry, False)


def _listed(place: int) -> Any:
    return at(word(load(place, 8)), Row)


def _suits_the_sieve(graph: Graph, steps: Steps) -> Any:
    """Whether a row that the table has can simply be dropped, and the keys look short."""
    if steps.forgets or steps.keeps_notes or (steps.has_notes and not graph.work.is_ordered):
        return False
    bits, last = graph.table.sieve_bits, graph.row(graph.work.staged - 1)
    return tables.sieve_bit(graph.row(0), bits) < bits and tables.sieve_bit(last, bits) < bits


def _strain(graph: Graph, unknown: int) -> Any:
    """List and aim the rows whose bits are not yet set, set those, and return how many they are."""
    sieve, bits, start = graph.table.sieve, graph.table.sieve_bits, graph.work.stage
    end, count = start + graph.work.staged * ROW, word(0)
    for address in range(start, end, ROW):
        at(address, Row).entry = bit = tables.sieve_bit(at(address, Row), bits)
        prefetch(sieve + (bit >> 3))
    for address in range(start, end, ROW):
        bit = at(address, Row).entry
        store(unknown + 8 * count, 8, address)
        count += ~word(load(sieve + (bit >> 3), 1)) >> (bit & 7) & 1
    for index in range(count):
        tables.finder(graph.table).aim(row := _listed(unknown + 8 * index))
        place = sieve + (row.entry >> 3)
        store(place, 1, load(place, 1) | word(row.entry < bits) << (row.entry & 7))
    return count


def _sift(graph: Graph, steps: Steps, unknown: int, known: int) -> tuple[Any, Any]:
    """List the rows that are soon found apart from the others, with no branch. Returns where the
    two lists end. Whether a row is new cannot be foreseen, but nearly all of the others are."""
    finder, start, count = tables.finder(graph.table), graph.work.stage, word(0)
    end, lag = start + graph.work.staged * ROW, AHEAD * ROW
    for address in range(start - 3 * lag, end, ROW):
        if address + 3 * lag < end:
            finder.aim(at(address + 3 * lag, Row))
        if start <= address + lag < end:
            finder.peek(at(address + lag, Row))
        if start <= address:
            is_found = word(finder.has_guessed(at(address, Row)))
            store(unknown + 8 * count, 8, address)
            count += 1 - is_found
            if steps.has_notes:
                known = _put_off(graph, steps, address, is_found, known)
    return count, known


def _put_off(graph: Graph, steps: Steps, address: int, is_found: int, end: int) -> Any:
    """List a row at `end`, if it must meet its entry's note. Returns where the list then ends."""
    table, entry = graph.table, at(address, Row).entry
    if not (steps.keeps_notes or steps.forgets):
        is_found &= word(entry >= table.layer_end) & word(not graph.work.is_ordered)
    prefetch(table.notes.address + 8 * cell_of(table, entry) * is_found)
    store(end, 8, address)
    return end + 8 * is_found


def _second_stage(graph: Graph) -> Any:
    """Behind the first, and a little farther, so that it falls in other sets of the cache."""
    return graph.work.stage + (graph.work.most_staged + 25) * ROW


def _sort_out(graph: Graph, steps: Steps) -> None:
    """Move the rows of other shards to a second stage. Which those are cannot be foreseen, so it
    takes no branch on it."""
    work = graph.work
    own, shards, window = work.own if work.is_direct else word(-1), work.shards, work.window
    staying, leaving, count = work.stage, _second_stage(graph), word(0)
    for address in range(work.stage, work.stage + work.staged * ROW, ROW):
        row = at(address, Row)
        if window:
            digest = homes.window_digest(homes.ending_of(row.key, row.length) & window)
        else:
            digest = tables.digest_of(row.key, row.length)
        shard = homes.shard_of(digest, shards)
        moved = at(select(shard == own, staying, leaving), Row)
        moved.key, moved.length, moved.slot = row.key, row.length, shard
        if steps.has_notes:
            moved.note, moved.note_size = row.note, row.note_size
        if graph.hooks.keeps_states:
            moved.state, moved.state_size = row.state, row.state_size
        stays = word(shard == own)
        staying, leaving, count = staying + stays * ROW, leaving + ROW - stays * ROW, count + stays
    work.staged, work.leaving, work.delivered, work.is_sorted = count, work.staged - count, 0, 1


def _post(graph: Graph, steps: Steps) -> bool:
    """Write the rows of the second stage to the outbox. Returns False if a chunk is full."""
    work = graph.work
    filled, chunk, outbox = at(work.filled, c_int64), work.chunk, work.outbox
    for index in range(work.delivered, work.leaving):
        row = at(_second_stage(graph) + index * ROW, Row)
        shard, size = row.slot, row.length + (8 * row.note_size if steps.has_notes else 0)
        size += row.state_size if graph.hooks.keeps_states else 0
        if filled[shard] + size + 24 > chunk:
            work.delivered, work.full_shard = index, shard
            return False
        end = put_part(outbox + shard * chunk + filled[shard], row.key, row.length)
        if steps.has_notes:
            end = put_part(end, row.note, 8 * row.note_size)
        if graph.hooks.keeps_states:
            end = put_part(end, row.state, row.state_size)
        filled[shard] = end - outbox - shard * chunk
    work.leaving = 0
    return True


def _turn(table: Table, steps: Steps) -> None:
    new, old = table.notes, table.old_notes
    if steps.keeps_notes and not steps.forgets:
        old.address = new.address
    else:
        new.address, old.address, new.size, old.size = old.address, new.address, 1, new.size
    if steps.forgets:
        size = table.end - table.layer_end
        tables.copy(table.heap + FIRST_ENTRY, table.heap + table.layer_end, size)
        table.node, table.end = FIRST_ENTRY, FIRST_ENTRY + size
        _empty_slots(table)
    table.layer_end = table.rehashed = table.end


def _empty_slots(table: Table) -> None:
    """The next layer is likely to be as large as the last, so the slots are cut to that, with
    room for a batch of rows."""
    pairs, used = at(table.slots, c_int64), word(1) << table.slot_bits - 1
    for index in range(used):
        pairs[index] = 0
    while pairs[used]:  # among the spare slots, those in use come first
        pairs[used], used = 0, used + 1
    staged = 32 * table.states + 16 if table.states < BATCH // 32 else BATCH
    bits = highest(2 * table.states + 2 * staged) + 1
    table.slot_bits = bits if bits < table.most_slot_bits else table.most_slot_bits
    table.states, table.most_states = 0, 3 << table.slot_bits - 2
