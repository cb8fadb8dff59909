"""The compiled graph's table of states. This is Python that the compiler inlines into a kernel.

Entries lie end to end in a heap of bytes, in the order in which they were found: a payload, the
length of the key, and the key, which is the whole state. An entry is known by its offset. A hash
table holds each offset in 32 bits, with some bits of the hash in those that the offset leaves free.
"""

# mypy: allow-any-generics
from typing import Any, NamedTuple

from tremaux.compiler.library.raw import load, lowest, matches, prefetch, store
from tremaux.search.states.shared import Shared

FIRST_ENTRY = 8
LONG = 255  # this length byte is followed by the real length
WORD = 2**64 - 1
ADDRESS = 2**56 - 1  # masking with this tells the compiler that a sum cannot overflow

# A row of the stage, in bytes.
KEY, SLOT, LENGTH, PARENT, TAG, STAGE_ROW = 0, 8, 16, 20, 24, 32
MOST_STAGED = 2**20
SPARE_SLOTS = 4096
AHEAD = 16  # how far the hashing of staged keys runs ahead of their lookup


class Table(NamedTuple):
    """Children are *staged* before they are looked up, so that their cache misses overlap."""

    shared: Shared
    stage: int
    payload: int
    save: Any
    """`save(state, address, limit)` writes a key and returns where it ends."""

    def key_of(self, entry: int) -> tuple[int, int]:
        """The address and length of an entry's key."""
        at = self.shared.heap + entry + self.payload
        length = load(at, 1)
        return (at + 1, length) if length < LONG else (at + 5, load(at + 1, 4))

    def after(self, entry: int) -> int:
        key, length = self.key_of(entry)
        return key + length - self.shared.heap

    def clear_stage(self) -> None:
        self.shared.staged, self.shared.staged_end = 0, self.shared.scratch

    def put_on_stage(self, state: Any, parent: int) -> None:
        """None stands for a rejected state."""
        shared = self.shared
        row, key = self.stage + shared.staged * STAGE_ROW, shared.staged_end
        if shared.staged >= MOST_STAGED:
            raise OverflowError
        end = key if state is None else self.save(state, key, shared.scratch_end)
        shared.staged, shared.staged_end = shared.staged + 1, end
        store(row + KEY, 8, key)
        store(row + LENGTH, 4, end - key)
        store(row + PARENT, 4, parent)

    def parent_of(self, index: int) -> int:
        return load(self.stage + index * STAGE_ROW + PARENT, 4)

    def has_room(self) -> bool:
        """Whether all that is staged could be new. If so, it is made ready for `intern`."""
        shared = self.shared
        bytes_needed = shared.staged_end - shared.scratch + shared.staged * (self.payload + 5)
        fits_heap = not (shared.end + bytes_needed) >> shared.offset_bits
        if not fits_heap or (shared.states + shared.staged) * 4 // 3 >> shared.slot_bits:
            return False
        for index in range(min(shared.staged, AHEAD)):
            self.aim_staged(index)
        return True

    def aim_staged(self, index: int) -> None:
        row = self.stage + index * STAGE_ROW
        self.aim(row, _address(row + KEY), load(row + LENGTH, 4))

    def offsets(self) -> int:
        """The bits of a slot that hold an offset."""
        return (1 << (self.shared.offset_bits & 63)) - 1 & 2**32 - 1

    def aim(self, row: int, key: int, length: int) -> None:
        """Work out where the search for a key starts, and its tag."""
        digest = digest_of(key, length)
        slot = self.shared.slots + 4 * (digest >> (-self.shared.slot_bits & 63) & 2**40 - 8)
        store(row + SLOT, 8, slot)
        store(row + TAG, 4, (digest ^ digest >> 24) & ~self.offsets())
        prefetch(slot)

    def intern(self, index: int) -> int:
        """The entry of a staged state, which is added if it is new; 0 if it was rejected."""
        if index + AHEAD < self.shared.staged:
            self.aim_staged(index + AHEAD)
        row, offsets = self.stage + index * STAGE_ROW, self.offsets()
        key, length = _address(row + KEY), load(row + LENGTH, 4)
        slot, tag = _address(row + SLOT), load(row + TAG, 4)
        while length:
            free = matches(slot, -1, 0)
            alike = matches(slot, ~offsets, tag) & free - 1 & ~free
            while alike:
                entry = load(slot + 4 * lowest(alike), 4) & offsets
                if is_same(self.key_of(entry), key, length):
                    return entry
                alike &= alike - 1
            if free:
                entry = self.shared.end
                store(slot + 4 * lowest(free), 4, tag | entry)
                self.append(key, length)
                return entry
            slot = self.onward(slot)
        return 0

    def onward(self, slot: int) -> int:
        """The next eight slots. The table does not wrap round, but has spare ones at its end."""
        if slot - self.shared.slots >= (4 << (self.shared.slot_bits & 63)) + 4 * SPARE_SLOTS - 64:
            raise OverflowError
        return slot + 32 & ADDRESS

    def append(self, key: int, length: int) -> None:
        shared = self.shared
        at = shared.heap + shared.end
        store(at, 8, 0)
        at += self.payload
        store(at, 8, min(length, LONG) | length << 8)
        at += 1 if length < LONG else 5
        store(at, 8, load(key, 8))
        for i in range(8, length, 8):
            store(at + i, 8, load(key + i, 8))
        shared.end, shared.states = at + length - shared.heap, shared.states + 1

    def rehash(self) -> bool:
        """Put the entries into a new, empty hash table. Returns False if the fuel ran out."""
        shared = self.shared
        while shared.rehashed < shared.rehash_end and shared.fuel > 0:
            entry, end = shared.rehashed, self.stage
            while entry < shared.rehash_end and end < self.stage + 32 * STAGE_ROW:
                key, length = self.key_of(entry)
                self.aim(end, key, length)
                store(end + PARENT, 4, entry)
                entry, end = key + length - shared.heap & ADDRESS, end + STAGE_ROW & ADDRESS
            for row in range(self.stage, end, STAGE_ROW):
                slot = _address(row + SLOT)
                while not (free := matches(slot, -1, 0)):
                    slot = self.onward(slot)
                store(slot + 4 * lowest(free), 4, load(row + TAG, 4) | load(row + PARENT, 4))
            shared.rehashed, shared.fuel = entry, max(shared.fuel - 8, 0)
        return shared.rehashed >= shared.rehash_end


def _address(at: int) -> int:
    return load(at, 8) & ADDRESS


def digest_of(key: int, length: int) -> int:
    digest, at = 0, 0
    while length - at > 8:
        digest = _mix(digest ^ load(key + at, 8))
        at += 8
    return _mix(digest ^ _tail(key + at, length - at)) * 0xD6E8FEB86659FD93 & WORD


def is_same(other: tuple[int, int], key: int, length: int) -> bool:
    if other[1] != length:
        return False
    at = 0
    while length - at > 8:
        if load(key + at, 8) != load(other[0] + at, 8):
            return False
        at += 8
    return _tail(key + at, length - at) == _tail(other[0] + at, length - at)


def _tail(address: int, length: int) -> int:
    """The last 1 to 8 bytes of a key."""
    return load(address, 8) << (-8 * length & 63) & WORD


def _mix(number: int) -> int:
    number = (number ^ number >> 32) * 0x9E3779B97F4A7C15 & WORD
    return number ^ number >> 32
