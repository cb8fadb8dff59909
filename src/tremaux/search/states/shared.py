"""What a kernel keeps between two calls, where Python can read and write it too.

A kernel stops whenever its fuel runs out or its table must grow, and is then simply called again.
So all that it must remember is here, and not in local variables.
"""

from dataclasses import dataclass


@dataclass
class Pile:
    """A list in memory that was set aside for it. Only its first `size` items count."""

    items: list[int]
    size: int

    def push(self, item: int) -> None:
        self.items[self.size] = item
        self.size += 1


@dataclass
class Shared:
    """An *entry* is a state's offset in the heap. No state has the entry 0."""

    # The table. Each of these is an address, unless it is said to be something else.
    heap: int
    end: int
    """The entry that the next new state will get."""
    states: int
    """How many there are."""
    slots: int
    slot_bits: int
    """The hash table has 2 ** slot_bits slots."""
    offset_bits: int
    """How many bits of a slot hold an entry."""
    rehashed: int
    rehash_end: int
    """The entries from `rehashed` to here are not yet in the hash table, which has just grown."""
    staged: int
    """How many children wait to be looked up."""
    scratch: int
    staged_end: int
    scratch_end: int
    """Their keys lie from `scratch` to `staged_end`, and may go on to here."""

    # The search.
    phase: int
    fuel: int
    explored: int
    """How many states this call has explored."""
    max_depth: int
    node: int
    """The entry to explore next."""
    depth: int
    layer_end: int
    """The entry after the last one of the layer that is being explored."""
    has_improved: int
    """Whether `trail` leads to a solution that Python has not yet seen."""

    frames: Pile
    edges: Pile
    """The entries of the children of all open states, with 0 for a child that is rejected."""
    layers: Pile
    """How many states there are up to the end of each layer."""
    closed: Pile
    """Entries in the order in which they were finished, so each comes after its children."""
    solved: Pile
    """The entries of solutions. If a key may stand for several states, each has its trail too."""
    trail: Pile
    """The indices of the candidates that lead to the best solution so far."""
    limbs: Pile
    """The digits of the totals that are too large for a word."""
