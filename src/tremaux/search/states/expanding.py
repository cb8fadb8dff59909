"""Find the children of a state, in a kernel. This is Python that the compiler inlines."""

# mypy: allow-any-generics
from collections.abc import Callable
from ctypes import Structure
from typing import Any, NamedTuple

from tremaux.compiler.library.raw import at, word
from tremaux.search.states import table as tables
from tremaux.search.states.table import ROW, Pile, Row, Table, numbers

DONE, PAUSED, GROW, FULL, TOO_DEEP, CYCLE = range(10, 16)
"""Why a kernel has returned."""
ENCODE_STATE, ENCODE_KEY, SEARCH, REVISIT, READ, DUMP, TURN = range(7)
"""What a kernel can be asked to do. Each does the first three, and some of the others."""
REHASH_ROWS = 32
PILES = ("frames", "edges", "sources", "kept", "closed", "found", "trail", "layers", "samples")


class Work(Structure):
    """What one thread's kernel keeps between two calls, where Python can read and write it too.

    A kernel stops whenever its fuel runs out or its table must grow, and is then simply called
    again. So all that it must remember is here or in the table, and not in local variables. Each
    search says what it uses the other fields and the piles for.

    stage, staged  the address of the rows, and how many of them are in use
    scratch        the address of their keys, which reach to `staged_end` and may to `scratch_end`
    terms          the address of whatever else the question shares with Python
    explored       how many states this call has explored
    """

    _fields_ = (
        *numbers("verb fuel explored stage staged most_staged scratch staged_end scratch_end"),
        *numbers("depth max_depth source has_news has_recurred spare terms"),
        *numbers(
            "leaving delivered is_sorted own is_direct is_ordered may_turn batch cursor cursor_end"
        ),
        *numbers("shards window outbox chunk filled full_shard"),
        *numbers("layer_size layer_digest sample_mask"),
        *((name, Pile) for name in PILES),
    )


class Graph(NamedTuple):
    table: Table
    work: Work
    hooks: Any
    """A `compiled.Rules`."""

    def row(self, index: int) -> Any:
        return at(self.work.stage + index * ROW, Row)

    def clear_stage(self) -> None:
        self.work.staged, self.work.staged_end = 0, self.work.scratch

    def new_row(self) -> Any:
        if self.work.staged >= self.work.most_staged:
            raise MemoryError
        self.work.staged += 1
        return self.row(self.work.staged - 1)

    def put_on_stage(self, state: Any) -> Any:
        """Returns its row."""
        work, hooks, row = self.work, self.hooks, self.new_row()
        row.key = key = work.staged_end
        end = hooks.save_key(hooks.key(state), key, work.scratch_end)
        row.length, work.staged_end = end - key, end
        if hooks.keeps_states:
            row.state, work.staged_end = end, hooks.save(state, end, work.scratch_end)
            row.state_size = work.staged_end - end
        return row

    def kept_state(self, row: Row) -> Any:
        """What a cell must keep of a row's state: nothing, if the key is the state."""
        return (row.state, row.state_size) if self.hooks.keeps_states else None

    def children(self, state: Any) -> Any:
        """Each candidate's index with its child, and how many candidates there are."""
        choices, index = self.hooks.candidates(state), word(0)
        self.work.fuel -= 1 + len(choices)
        for choice in choices:
            yield index, self.hooks.step(state, choice), len(choices)
            index += 1

    def has_room(self) -> Any:
        work = self.work
        return tables.has_room(self.table, work.staged, work.staged_end - work.scratch)

    def look_up(self, has_rejected: bool = False, backwards: bool = False) -> Any:
        """Each row with its entry, or with 0 if it was rejected; and whether its state is new."""
        finder, size = tables.finder(self.table), self.work.staged * ROW
        first = self.work.stage + (size - ROW if backwards else 0)

        def row_at(offset: int) -> Any:
            return at(first - offset if backwards else first + offset, Row)

        for offset in range(0, size, ROW):
            finder.aim(row_at(offset))
        for offset in range(0, size, ROW):
            finder.peek(row_at(offset))
        for offset in range(0, size, ROW):
            row = row_at(offset)
            entry, is_new = (
                (word(0), False) if has_rejected and not row.length else finder.find(row)
            )
            yield row, entry, is_new


def run(graph: Graph, origin: Any, kernel: Callable[[Graph], int]) -> int:
    """One call of a question's `kernel`, once the hash table is in order.

    `origin` has two functions, which give the state or the key that Python has put there.
    """
    table, work = graph.table, graph.work
    if work.verb == ENCODE_STATE:
        graph.clear_stage()
        graph.put_on_stage(origin[0]())
        return DONE
    if graph.hooks.keeps_states and work.verb == ENCODE_KEY:
        work.staged_end = graph.hooks.save_key(origin[1](), work.scratch, work.scratch_end)
        return DONE
    tables.rehash(table, work.stage - REHASH_ROWS * ROW, 4 * work.fuel)
    return PAUSED if table.rehashed < table.end else kernel(graph)
