"""The compiled graph's table of states. This is Python that the compiler inlines into a kernel.

Entries lie end to end in a heap of bytes, in the order in which they were found: a payload, the
length of the key, and the key. An *entry* is known by its offset, which is never 0. A hash table
holds each offset in 32 bits, with some bits of the hash in those that the offset leaves free.

Numbers here are machine words, as in `tremaux.kernels`.
"""

from ctypes import Structure, c_int64
from typing import Any, NamedTuple

from tremaux.compiler.library.raw import at, load, lowest, matches, prefetch, select, store, word

FIRST_ENTRY = 64
LONG = 255  # this length byte is followed by the real length, in four more
SPARE_SLOTS = 4096
AHEAD = 16  # how far the hashing of staged keys runs ahead of their lookup
LOW_HALF = 2**32 - 1


def numbers(names: str) -> list[tuple[str, Any]]:
    """The fields of a structure, each of one word."""
    return [(name, c_int64) for name in names.split()]


class Pile(Structure):
    """A list of words at `address`, in memory that was set aside for `room` of them."""

    _fields_ = numbers("address room size")


def items(pile: Pile) -> Any:
    return at(pile.address, c_int64)


def reserve(pile: Pile, count: int) -> Any:
    """The index of the first of `count` more items."""
    if pile.size + count > pile.room:
        raise MemoryError
    pile.size += count
    return pile.size - count


def push(pile: Pile, item: int) -> None:
    items(pile)[reserve(pile, 1)] = item


class Table(Structure):
    """
    heap, end     its address, and the entry that the next new state will get
    payload       how many bytes of each entry are the question's own
    grain         entries are multiples of 2 ** grain, so that 32 bits reach past 4 GiB
    slots         the address of the hash table, which has 2 ** slot_bits slots, of
                  2 ** most_slot_bits that there is room for
    offsets       the bits of a slot that hold an entry
    states        how many entries the hash table holds
    most_states   with `most_bytes`, the point at which Python must make room
    sieve         the address of `sieve_bits` bits. Each is for the short key that spells its
                  number, and is set only if the table has that key
    rehashed      the entries from here to `end` are not yet in the hash table
    node          the entry to explore next
    layer_end     in a breadth-first search, the entry after the last one at that depth
    notes         what is known of the states after `layer_end`; `old_notes`, of those before it
    """

    _fields_ = (
        *numbers("heap end payload grain slots slot_bits offsets states most_states most_bytes"),
        *numbers("most_slot_bits sieve sieve_bits rehashed node layer_end"),
        ("notes", Pile),
        ("old_notes", Pile),
    )


class Row(Structure):
    """A state on the stage. States wait there to be looked up, so that their cache misses overlap.

    key, length        where its key is. A length of 0 stands for a state that was rejected
    slot, tag          where the search for the key starts, and what its slot would hold
    entry              its entry, or at first a guess at that
    parent, index      the entry that it came from, and by which candidate
    note, note_size    the words that it brings, such as a count of paths
    state, state_size  the bytes of the state itself, where those are not its key
    """

    _fields_ = numbers("key length slot tag entry parent index note note_size state state_size")


ROW = 88  # bytes


def part_at(address: int) -> tuple[Any, Any]:
    """The address and the length of the bytes that follow a length."""
    length = word(load(address, 1))
    return (address + 1, length) if length < LONG else (address + 5, word(load(address + 1, 4)))


def put_part(target: int, source: int, length: int) -> Any:
    """The inverse. Returns where the bytes end, and may spoil the eight after that."""
    if length < 8:  # in one store, which a load that soon follows need not wait for
        store(target, 8, word(load(source, 8)) << 8 | length)
        return target + 1 + length
    store(target, 8, length if length < LONG else LONG | length << 8)
    target += 1 if length < LONG else 5
    copy(target, source, length)
    return target + length


def copy(target: int, source: int, length: int) -> None:
    store(target, 8, load(source, 8))
    done = word(8)
    while done < length:
        store(target + done, 8, load(source + done, 8))
        done += 8


def key_of(table: Table, entry: int) -> tuple[Any, Any]:
    return part_at(table.heap + entry + table.payload)


def _next_entry(table: Table, key_end: int) -> Any:
    return -((table.heap - key_end) >> table.grain) << table.grain


def after(table: Table, entry: int) -> Any:
    key, length = key_of(table, entry)
    return _next_entry(table, key + length)


def has_room(table: Table, rows: int, key_bytes: int) -> Any:
    """Whether so many rows could all be new."""
    size = table.end + key_bytes + rows * (table.payload + 5 + (1 << table.grain))
    fits = size + 8 * (table.notes.size + table.old_notes.size) <= table.most_bytes
    return fits and table.states + rows <= table.most_states


class Finder(NamedTuple):
    """The fields of a table that lookups read and do not change, so that they stay in registers."""

    table: Table
    keys: int
    """The address of the heap, plus the payload."""
    grain: int
    slots: int
    shift: int
    offsets: int

    def aim(self, row: Row) -> None:
        digest = digest_of(row.key, row.length)
        row.slot = slot = self.slots + 4 * ((digest >> 1 & 2**63 - 1) >> self.shift & -8)
        row.tag = (digest ^ digest >> 24) & ~self.offsets & LOW_HALF
        prefetch(slot)

    def peek(self, row: Row) -> None:
        """Guess the entry of an aimed row, and start to fetch it. It takes no branch."""
        row.entry = entry = self._first_of(row, word(matches(row.slot, ~self.offsets, row.tag)))
        prefetch(self.keys + entry)

    def peek_further(self, row: Row) -> None:
        """After a wrong guess, start to fetch the next two. A large table has few bits of tag."""
        alike = word(matches(row.slot, ~self.offsets, row.tag))
        for _ in (0, 1):
            alike &= alike - 1
            prefetch(self.keys + self._first_of(row, alike))
        prefetch(row.slot + 32)

    def _first_of(self, row: Row, alike: int) -> Any:
        held = word(load(row.slot + 4 * lowest(alike | 128), 4)) & self.offsets
        return select(alike != 0, held, word(0)) << self.grain

    def has_guessed(self, row: Row) -> Any:
        return _difference(self.keys + row.entry, row.key, row.length) == 0

    def find(self, row: Row) -> tuple[Any, bool]:
        """The entry of a row that has been aimed, and whether it is new."""
        key, length, slot, tag = row.key, row.length, row.slot, row.tag
        while True:
            alike = word(matches(slot, ~self.offsets, tag))
            while alike:
                entry = (load(slot + 4 * lowest(alike), 4) & self.offsets) << self.grain
                if not entry:  # a free slot, and a tag of 0
                    break
                if not _difference(self.keys + entry, key, length):
                    return entry, False
                alike &= alike - 1
            if free := word(matches(slot, -1, 0)):
                store(slot + 4 * lowest(free), 4, tag | self.table.end >> self.grain)
                return append(self.table, key, length), True
            slot = _onward(self.table, slot)


def append(table: Table, key: int, length: int) -> Any:
    """A new entry. If an earlier one has the same key, a lookup finds that."""
    entry = table.end
    store(table.heap + entry, 8, 0)
    table.end = _next_entry(table, put_part(table.heap + entry + table.payload, key, length))
    table.rehashed, table.states = table.end, table.states + 1
    return entry


def finder(table: Table) -> Finder:
    keys, shift = table.heap + table.payload, 63 - table.slot_bits
    return Finder(table, keys, table.grain, table.slots, shift, table.offsets)


def _onward(table: Table, slot: int) -> int:
    """The next eight slots. The table does not wrap round, but has spare ones at its end."""
    if slot - table.slots >= (4 << table.slot_bits) + 4 * SPARE_SLOTS - 64:
        raise MemoryError
    return slot + 32


def rehash(table: Table, rows: int, fuel: int) -> None:
    """Put about `fuel` entries into the hash table. It uses 32 rows at the address `rows`."""
    while table.rehashed < table.end and fuel > 0:
        entry, end = table.rehashed, rows
        while entry < table.end and end < rows + 32 * ROW:
            row = at(end, Row)
            row.key, row.length = key_of(table, entry)
            row.parent = entry
            finder(table).aim(row)
            entry, end = _next_entry(table, row.key + row.length), end + ROW
        for address in range(rows, end, ROW):
            row = at(address, Row)
            slot = row.slot
            while not (free := word(matches(slot, -1, 0))):
                slot = _onward(table, slot)
            store(slot + 4 * lowest(free), 4, row.tag | row.parent >> table.grain)
        table.rehashed, fuel = entry, fuel - 32


def digest_of(key: int, length: int) -> Any:
    digest = word(0)
    while length > 8:
        digest, key, length = _mix(digest ^ load(key, 8)), key + 8, length - 8
    return _mix(digest ^ _tail(key, length)) * 0xD6E8FEB86659FD93


def sieve_bit(row: Row, bits: int) -> Any:
    """That of its key, or `bits` if it has none. No key begins with another, so none share one."""
    number = _tail(row.key, row.length) if row.length < 8 else bits
    return number if number < bits else bits


def _difference(part: int, key: int, length: int) -> Any:
    """0 if the key after the length at `part` is this one. No branch depends on that other key."""
    if length < 8:
        return _tail_of(load(part, 8) ^ (word(load(key, 8)) << 8 | length), length + 1)
    is_long = length >= LONG
    theirs, bits = part + (5 if is_long else 1), word(load(part, 1))
    bits = bits ^ LONG | load(part + 1, 4) ^ length if is_long else bits ^ length
    while length > 8:
        bits, key, theirs, length = (
            bits | load(key, 8) ^ load(theirs, 8),
            key + 8,
            theirs + 8,
            length - 8,
        )
    return bits | _tail_of(load(key, 8) ^ load(theirs, 8), length)


def _tail_of(number: Any, length: int) -> Any:
    return word(number) << 64 - 8 * length


def _tail(address: int, length: int) -> Any:
    """The last 1 to 8 bytes of a key."""
    return load(address, 8) & ~(word(-2) << 8 * length - 1)


def _mix(number: int) -> Any:
    number *= 0x9E3779B97F4A7C15
    return number ^ number >> 32 & LOW_HALF
