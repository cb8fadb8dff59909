"""A thread's work on shards, in machine code. `site.Hand` says what each method does."""

from array import array
from collections import deque
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import Any

from tremaux.compiler.frontend.inputs import Binding
from tremaux.errors import DepthError
from tremaux.search import shapes
from tremaux.search.hooks import Hooks
from tremaux.search.states import expanding
from tremaux.search.states.compiled import GraphKernel
from tremaux.search.states.expanding import DONE, FULL, GROW, PAUSED
from tremaux.search.states.rounds import homes
from tremaux.search.states.rounds.bags import Piece
from tremaux.search.states.rounds.kernel import CELL_BYTES
from tremaux.search.states.rounds.questions.shortest import WAY_BYTES, Unordered
from tremaux.search.states.rounds.rule import Rule
from tremaux.search.states.rounds.site import SMALLEST_CHUNK, Layout, Post, Report, Terms
from tremaux.search.states.table import FIRST_ENTRY
from tremaux.search.states.workspace import SCRATCH_WORDS, TableMemory, Workspace, part, part_at
from tremaux.support import memory
from tremaux.support.memory import Memory

SMALLEST_PORTION = 2**14  # bytes


class ShardTable(TableMemory):
    """A *portion* is a stretch of the layer's entries, which any thread may take and explore."""

    is_ordered = False

    def clear(self) -> None:
        super().clear()
        self.kept_end = FIRST_ENTRY
        """The entries before this were absorbed as seen."""
        self.has_overflowed = False
        self.portions: deque[tuple[int, int]] = deque()
        self.cuts = [0]
        """Where the next layer can be cut into portions, measured from its start."""

    def note_cut(self) -> None:
        size = self.fields.end - self.fields.layer_end
        if size - self.cuts[-1] > SMALLEST_PORTION:
            self.cuts.append(size)

    def cut_layer(self) -> None:
        """After a turn. The portions shrink, so that they are few and all threads end together."""
        start, end = self.fields.node, self.fields.layer_end
        ends = [start]
        for cut in self.cuts:
            if start + cut - ends[-1] > (end - ends[-1]) // 4:
                ends.append(start + cut)
        self.portions, self.cuts = deque(pairwise([*ends, end])), [0]

    def stretches(self, start: int) -> Iterator[tuple[int, int, int]]:
        """All entries from `start` on: each stretch after its layer, as `Hand.dump` has them."""
        for begin, end in sorted(self.portions):
            yield from ((-1, start, begin), (0, begin, end))
            start = end
        yield -1, start, self.fields.layer_end
        yield 1, self.fields.layer_end, self.fields.end


class Outbox:
    post: Post
    depth, window = 0, homes.WHOLE_KEY

    def __init__(self, shards: int, chunk: int) -> None:
        self.shards, self.chunk = shards, chunk
        self.memory, self.filled = Memory(shards * chunk // 8 + 1), Memory(shards)

    def seal(self, shard: int) -> None:
        if size := self.filled.words[shard]:
            start, self.filled.words[shard] = shard * self.chunk, 0
            self.post(self.depth, shard, self.memory.bytes[start : start + size])

    def flush(self) -> None:
        for shard, size in enumerate(self.filled.words.tolist()):
            if size:
                self.seal(shard)

    def make_room(self, shard: int) -> None:
        if self.filled.words[shard]:
            self.seal(shard)
        else:  # one record is larger than a chunk
            self.flush()
            self.chunk *= 2
            self.memory = Memory(self.shards * self.chunk // 8 + 1)


class CompiledHand:
    def __init__(
        self, rule: Rule, hooks: Hooks, kernel: GraphKernel, binding: Binding, classes: Any
    ) -> None:
        self.rule, self.hooks, self.kernel = rule, hooks, kernel
        self.space = Workspace(kernel, binding, hooks.max_depth, memory.scaled(SCRATCH_WORDS))
        self.work = self.space.work
        self.work.kept.size = 1
        key, state = classes.to_json(kernel.shapes)
        self.form = {"key": key, "state": state if kernel.keeps_states else None}
        if rule.keeps_notes:
            self.form["numbers"] = [
                kernel.bits,
                *(type(kernel.unit.slot(n).type).__name__ for n in ("total", "amount")),
            ]
        self._outbox = Outbox(1, SMALLEST_CHUNK)
        self._dumped = Outbox(1, SMALLEST_CHUNK)
        self._input, self._no_table = Memory(2**15), ShardTable(0, 0)
        self._borrowed = ShardTable(0, 0)

    def new_table(self, quota: int, is_ordered: bool) -> ShardTable:
        has_cells = self.kernel.keeps_states or (self.rule.root_note and not is_ordered)
        table = ShardTable(
            quota, CELL_BYTES * bool(has_cells) + (WAY_BYTES if is_ordered else self.rule.payload)
        )
        table.is_ordered = is_ordered
        return table

    def prepare(self, terms: Terms) -> None:
        self.work.sample_mask = terms[0]
        self.rule.prepare(self.space, terms[1])

    def aim(self, post: Post, depth: int, layout: Layout, chunk: int) -> None:
        outbox, shards = self._outbox, layout.shards
        if outbox.shards != shards or outbox.chunk < chunk or any(outbox.filled.words):
            self._outbox = Outbox(shards, chunk)
        self._outbox.post, self._outbox.depth, self._outbox.window = post, depth, layout.window

    def flush(self) -> None:
        self._outbox.flush()

    def _run(self, table: ShardTable, verb: int, outbox: Outbox, is_direct: bool) -> int:
        """Until the stage is empty; but `GROW` if a piece is being read, and there is no room."""
        work = self.work
        work.is_direct, work.is_ordered = is_direct, table.is_ordered
        fuel, unsealed = None, outbox.shards // 2
        while True:
            work.outbox, work.filled = outbox.memory.address, outbox.filled.address
            work.shards, work.window, work.chunk = outbox.shards, outbox.window, outbox.chunk
            status = self.space.call(table, verb, fuel)
            fuel = max(work.fuel, 0) if status == FULL else None
            if status == FULL:
                outbox.make_room(work.full_shard)
                unsealed -= 1
                if unsealed <= 0 and verb == expanding.SEARCH:  # so that the bags stay small
                    fuel = 0
            elif status == GROW:
                first = table.fields.layer_end if self.rule.forgets else FIRST_ENTRY
                if not table.make_room(work, first):
                    if table.is_ordered:
                        raise Unordered
                    if verb == expanding.READ:
                        return GROW
                    work.is_direct, work.is_sorted, table.has_overflowed = False, False, True
                    outbox.depth = work.depth + 1  # the kernel may have gone on to deeper layers
            elif status == expanding.TOO_DEEP:
                raise DepthError.at(self.hooks.max_depth)
            elif status == DONE or (status == PAUSED and not work.staged):
                return status

    def _read(self, table: ShardTable, piece: Piece, is_direct: bool) -> Piece:
        work = self.work
        if len(piece) + 8 > len(self._input.bytes):  # the kernel reads whole words
            self._input = Memory(len(piece) // 4)
        self._input.bytes[: len(piece)], start = piece, self._input.address
        work.cursor, work.cursor_end, work.staged, work.has_news = start, start + len(piece), 0, 0
        while (status := self._run(table, expanding.READ, self._outbox, is_direct)) == PAUSED:
            pass
        work.staged = 0
        return piece[work.batch - start :] if status == GROW else b""

    def scatter(self, piece: bytes) -> None:
        self._read(self._no_table, piece, is_direct=False)

    def absorb(self, table: ShardTable, piece: Piece, are_seen: bool) -> Piece:
        has_recurred = self.work.has_recurred
        rest, fields = self._read(table, piece, is_direct=True), table.fields
        if are_seen:
            fields.node = fields.layer_end = table.kept_end = fields.end
            self.work.has_recurred = has_recurred
            if not self.rule.keeps_notes:
                fields.notes.size = 1
        table.note_cut()
        return rest

    def turn(self, table: ShardTable) -> None:
        table.has_overflowed, table.fields.node = False, table.fields.layer_end
        while self._run(table, expanding.TURN, self._outbox, False) == PAUSED:
            pass
        table.cut_layer()

    def explore(self, table: ShardTable, report: Report, own: int, is_alone: bool) -> bool:
        work, fields, portions = self.work, table.fields, table.portions
        work.own, is_direct = own, own >= 0 and not table.has_overflowed
        work.may_turn = is_alone and (table.is_ordered or self.rule.may_run_on)
        if work.may_turn:
            fields.node = portions[0][0] if portions else fields.layer_end
            is_done = self._explore(table, report, 2**62, is_direct)
            table.portions, table.cuts = deque([(fields.node, fields.layer_end)]), [0]
            return is_done
        self._explore_portion(table, portions, report, is_direct)
        table.note_cut()
        return not portions

    def assist(self, table: ShardTable, report: Report) -> bool:
        """The owner goes on adding to the next layer. What lies in this one does not change."""
        ours, theirs = self._borrowed.fields, table.fields
        ours.heap, ours.payload, ours.layer_end = theirs.heap, theirs.payload, theirs.layer_end
        ours.old_notes, self.work.may_turn = theirs.old_notes, False
        return self._explore_portion(self._borrowed, table.portions, report, False)

    def _explore_portion(
        self, table: ShardTable, portions: deque[tuple[int, int]], report: Report, is_direct: bool
    ) -> bool:
        """Returns False if none is left."""
        try:
            table.fields.node, end = portions.popleft()
        except IndexError:
            return False
        if not self._explore(table, report, end, is_direct):
            portions.appendleft((table.fields.node, end))
        return True

    def _explore(self, table: ShardTable, report: Report, end: int, is_direct: bool) -> bool:
        work, sizes, digests = self.work, report.findings.sizes, report.digests
        work.depth, work.cursor_end = report.findings.depth + len(sizes) - 1, end
        work.layer_size = work.layer_digest = work.layers.size = 0
        work.samples.size = work.edges.size = 0
        status = self._run(table, expanding.SEARCH, self._outbox, is_direct)
        layers = self.space.piles["layers"].words[: work.layers.size + 2]
        layers[-2], layers[-1] = work.layer_size, work.layer_digest
        for column, totals in enumerate((sizes, digests)):
            totals[-1] += layers[column]
            totals += layers[column + 2 :: 2].tolist()
        if not self.rule.keeps_notes:
            report.samples += self.space.pile("samples")
        edges = self.space.pile("edges")
        report.steps += zip(*(homes.thinned(edges[i::3]) for i in range(3)), strict=True)
        self.rule.collect(self.hooks, self.space, table, report.findings)
        return status == DONE

    def dump(self, table: ShardTable, with_kept: bool) -> Iterator[tuple[int, bytes]]:
        fields, work, pieces = table.fields, self.work, list[bytes]()
        if self._dumped.chunk < (chunk := min(table.quota // 16, 2**18)):
            self._dumped = Outbox(1, chunk)
        for layer, start, end in table.stretches(FIRST_ENTRY if with_kept else table.kept_end):
            while start < end and (layer >= 0 or not self.rule.forgets):
                fields.node = end if layer < 0 else start
                work.cursor, work.staged = start, 0
                work.cursor_end = min(end, start + self._dumped.chunk // 4)
                self._dumped.post = lambda _, __, piece: pieces.append(bytes(piece))
                self._run(table, expanding.DUMP, self._dumped, False)
                self._dumped.flush()
                start = work.cursor
                while pieces:
                    yield layer, pieces.pop()

    def record(self, key: Any, state: Any, note: Iterable[int]) -> bytes:
        key, own = (self.space.key_bytes(key), b"") if state is None else self.space.stage(state)
        self.work.staged = 0
        parts = [key, *[array("q", note).tobytes()] * bool(self.rule.root_note)]
        return b"".join(map(part, [*parts, *[own] * self.kernel.keeps_states]))

    def check(self) -> None:
        """Compiled hooks change nothing."""


def records(rule: Rule, form: Any, piece: bytes) -> Iterator[tuple[Any, Any, list[int]]]:
    """The key, the state and the note of each record. `form` has its shapes, with their classes.

    Where the key is the state, so is the state; and else it is None if the record has none.
    """
    at = 0
    while at < len(piece):
        octets, at = part_at(piece, at)
        key = state = shapes.read(iter(octets), form["key"])
        note, at = part_at(piece, at) if rule.root_note else (b"", at)
        if form["state"]:
            octets, at = part_at(piece, at)
            state = shapes.read(iter(octets), form["state"]) if octets else None
        yield key, state, array("q", note).tolist()
