"""The memory in which a graph's kernel works: a table of states, and one thread's own."""

import ctypes
import mmap
import time
from array import array
from collections.abc import Iterator
from typing import Any, TypeVar

from tremaux.compiler.backend.emitter import Doubt
from tremaux.compiler.frontend import data
from tremaux.compiler.frontend.inputs import Binding
from tremaux.problem import State
from tremaux.search import shapes
from tremaux.search.states import cells, expanding, table
from tremaux.search.states.table import FIRST_ENTRY, Pile, Row
from tremaux.search.tree.compiled.arena import Arena
from tremaux.search.tree.compiled.kernel import Register
from tremaux.search.tree.engine import Doubted
from tremaux.support import memory
from tremaux.support.memory import Memory

SCRATCH_WORDS, MOST_STAGED = 2**24, 2**20
HUGE_PAGES = getattr(mmap, "MADV_HUGEPAGE", None)
WORTH_HUGE_PAGES = 2**21  # bytes
FEWEST_SLOT_BITS, SIEVED_SLOT_BITS = 10, 16
CALL_SECONDS, MOST_FUEL = 0.004, 2**19
Fields = TypeVar("Fields", bound=ctypes.Structure)
_DOUBTS = frozenset(Doubt)


def _alone(structure: type[Fields]) -> Fields:
    """On a page of its own, so that no two threads write to one line of the cache."""
    return structure.from_buffer(Memory(ctypes.sizeof(structure) // 8).bytes)


def _pile(held: Memory, size: int = 0) -> Pile:
    return Pile(held.address, len(held.words) - 2, size)  # a copy may run past its end


class TableMemory:
    """A `table.Table` that may grow to about `quota` bytes."""

    def __init__(self, quota: int, payload: int) -> None:
        self.quota = quota
        words = quota // 8 + memory.scaled(SCRATCH_WORDS)
        self.heap, *self._notes = (Memory(words) for _ in range(3))
        self._slots = Memory(0)
        self.fields = _alone(table.Table)
        self.fields.heap, self.fields.payload = self.heap.address, payload
        self.fields.grain = max((quota - 1).bit_length() - 32, 0)
        self.clear()

    def clear(self) -> None:
        fields = self.fields
        fields.end = fields.node = fields.layer_end = FIRST_ENTRY
        fields.states = fields.most_bytes = fields.sieve_bits = 0
        self._sieve: Memory | None = None
        """It is so small a part of the quota that it is not counted."""
        fields.notes, fields.old_notes = (_pile(held, 1) for held in self._notes)
        self._new_slots(FEWEST_SLOT_BITS, FIRST_ENTRY)

    @property
    def size(self) -> int:
        fields = self.fields
        notes = fields.notes.size + fields.old_notes.size
        return int(fields.end + 8 * notes + len(self._slots.bytes))

    def make_room(self, work: expanding.Work, first_hashed: int = FIRST_ENTRY) -> bool:
        """For all that is on the stage. Returns False if that would pass the quota."""
        fields, bits = self.fields, self.fields.slot_bits
        while fields.states + work.staged > 3 << bits - 2:
            bits += 2 if bits < 14 else 1
        needed = self.size - len(self._slots.bytes) + work.staged_end - work.scratch
        needed += work.staged * (fields.payload + 5 + (1 << fields.grain))
        allowed = self.quota - (4 << bits)
        if needed > allowed:
            return False
        fields.most_bytes = max(fields.most_bytes, 5 * needed // 2, 2**20)
        fields.most_bytes = min(fields.most_bytes, allowed)
        if needed > WORTH_HUGE_PAGES and self.quota > 32 * WORTH_HUGE_PAGES:
            for held in (self.heap, *self._notes):
                held.advise(HUGE_PAGES)
        offsets = max((1 << (fields.most_bytes >> fields.grain).bit_length()) - 1, fields.offsets)
        if (bits, offsets) != (fields.slot_bits, fields.offsets):
            fields.offsets = offsets
            self._new_slots(bits, first_hashed)
        return True

    def _new_slots(self, bits: int, first_hashed: int) -> None:
        """An empty hash table, which the kernel then fills."""
        fields, words = self.fields, (2**bits + table.SPARE_SLOTS) // 2
        if words <= len(self._slots.words):
            ctypes.memset(fields.slots, 0, 4 * (2**fields.slot_bits + table.SPARE_SLOTS))
        else:
            self._slots, fields.most_slot_bits = (
                Memory(words, HUGE_PAGES if bits > 19 else None),
                bits,
            )
        fields.slots, fields.slot_bits = self._slots.address, bits
        if bits >= SIEVED_SLOT_BITS and (size := 2 << max(bits, 20)) < self.quota // 32:
            self._sieve = self._sieve or Memory(self.quota // 32 // 8 + 1, HUGE_PAGES)
            fields.sieve, fields.sieve_bits = self._sieve.address, 8 * size
        fields.most_states, fields.rehashed = 3 << bits - 2, first_hashed

    def payload(self, entry: int, start: int, size: int) -> int:
        return int.from_bytes(self.heap.bytes[entry + start : entry + start + size], "little")

    def key(self, entry: int) -> bytes:
        return part_at(self.heap.bytes, entry + self.fields.payload)[0]

    def count_in(self, cell: int) -> int:
        return cells.value(cells.read(self._notes[0].words, cell)[0])


def part_at(octets: Any, at: int) -> tuple[bytes, int]:
    """As `table.part_at`: the bytes that follow a length, and where they end."""
    start, length = at + 1, octets[at]
    if length == table.LONG:
        start, length = at + 5, int.from_bytes(octets[at + 1 : at + 5], "little")
    return bytes(octets[start : start + length]), start + length


def part(octets: bytes) -> bytes:
    """The inverse."""
    size = len(octets)
    return (bytes([size]) if size < table.LONG else b"\xff" + size.to_bytes(4, "little")) + octets


class Workspace:
    """One thread's `expanding.Work`, for a `GraphKernel`. Each pile has room for `room` words."""

    def __init__(self, kernel: Any, binding: Binding, max_depth: int, room: int) -> None:
        self.kernel, self.binding, self.fuel = kernel, binding, 2_000
        self.scratch, self._arena = Memory(memory.scaled(SCRATCH_WORDS)), Arena()
        rows = memory.scaled(MOST_STAGED)
        self._stage = Memory((2 * rows + 64) * table.ROW // 8)
        self.output, self._registers = Memory(1024), Memory(len(Register))
        self.piles = {name: Memory(room) for name in expanding.PILES}
        self.work = work = _alone(expanding.Work)
        work.max_depth = min(max_depth, 2**60)
        for name, held in self.piles.items():
            setattr(work, name, _pile(held))
        work.stage = self._stage.address + expanding.REHASH_ROWS * table.ROW
        work.most_staged = rows
        work.terms = self.output.address
        work.spare, work.scratch = self.scratch.address, self.scratch.address + 8
        work.scratch_end, work.staged_end = (
            work.scratch + len(self.scratch.bytes) // 2,
            work.scratch,
        )
        self._set(INPUTS=binding.address, OUTPUT=self.output.address)
        self._set(STAGE=ctypes.addressof(work), ARENA_START=self._arena.start)
        self._set(ARENA_BASE=self._arena.top, ARENA_END=self._arena.end)

    def _set(self, **registers: int) -> None:
        for name, value in registers.items():
            self._registers.words[Register[name]] = value

    def call(self, states: TableMemory | None, verb: int, fuel: int | None = None) -> int:
        """Run the kernel for a moment, and return why it stopped. Raises `Doubted`."""
        work, began = self.work, time.perf_counter()
        work.verb, work.fuel, work.explored = verb, self.fuel if fuel is None else fuel, 0
        self._registers.words[Register.STACK] = ctypes.addressof(states.fields) if states else 0
        status: int = self.kernel.code.call(self._registers.address)
        if status in _DOUBTS:
            raise Doubted(too_narrow=status == Doubt.WIDTH)
        if status == expanding.PAUSED and work.explored and fuel is None:
            growth = min(CALL_SECONDS / (time.perf_counter() - began + 1e-6), 4)
            self.fuel = min(int(self.fuel * growth) + 1, MOST_FUEL)
        return status

    def stage(self, state: State) -> tuple[bytes, bytes]:
        """Put a state on the stage. Returns its key, and its own bytes if those are others."""
        self._encode(expanding.ENCODE_STATE, state, self.kernel.unit.state_type)
        row = Row.from_address(self.work.stage)
        own = ctypes.string_at(row.state, row.state_size) if self.kernel.keeps_states else b""
        return ctypes.string_at(row.key, row.length), own

    def key_bytes(self, key: Any) -> bytes:
        if not self.kernel.keeps_states:
            return self.stage(key)[0]
        self._encode(expanding.ENCODE_KEY, key, self.kernel.key_type)
        return ctypes.string_at(self.work.scratch, self.work.staged_end - self.work.scratch)

    def _encode(self, verb: int, value: Any, type_: Any) -> None:
        arena = self._arena
        arena.clear()
        try:
            words = data.Image(self.kernel.unit.word, arena.place, False).words(value, type_)
        except data.Misfit:
            raise Doubted(too_narrow=True) from None
        self._set(ORIGIN=arena.place(array("Q", words)))
        self._set(ARENA_BASE=arena.top)
        self.call(None, verb)

    def state(self, octets: bytes) -> State:
        return shapes.read(iter(octets), self.kernel.shapes[1])

    def pile(self, name: str) -> memoryview:
        return self.piles[name].words[: getattr(self.work, name).size]

    def cells(self, name: str, with_states: bool) -> Iterator[tuple[list[int], bytes]]:
        """The note and the state of each cell of a pile, which is then empty."""
        held, pile, index = self.piles[name], getattr(self.work, name), 0
        while index < pile.size:
            note, end = cells.read(held.words, index)
            state = part_at(held.bytes, end)[0] if with_states else b""
            index = end // 8 + (len(state) + 12 >> 3) * with_states
            yield note, state
        pile.size = 0
