"""How sets and dicts find a key.

Each keeps its keys in a list. Those on `self` never change and have a hash index in `slots`;
those that a hook builds are small, have none, and are searched from the front.
"""

# mypy: allow-any-generics, no-warn-return-any
import enum
from dataclasses import dataclass
from typing import Any

from tremaux.compiler.library.prelude.primitives import is_always_empty, require_key, text_number
from tremaux.support.background import check_cancelled

_MASK = 2**30 - 1
SHORT = 6  # up to this many keys, a scan is quicker than hashing


def digest(key: Any) -> int:
    """A hash that the interpreter and compiled code agree on."""
    value = 0
    if key is None:
        return value
    if isinstance(key, enum.Enum):
        key = key.name
    if isinstance(key, str):
        value = text_number(key)
        value = _mix(value >> 30, value & _MASK)
    elif isinstance(key, tuple):
        for item in key:
            value = _mix(value, digest(item))
    elif isinstance(key, frozenset):
        value = sum(digest(item) for item in key) & _MASK
    else:
        number = int(key)
        value = _mix(number >> 60 & _MASK, (number ^ number >> 30) & _MASK)
    return value


def _mix(value: int, more: int) -> int:
    return (value ^ more) * 0x9E3779B1 + 0x7F4A7C15 >> 16 & _MASK


def index_of(keys: list) -> list[int]:
    """Open addressing: each slot holds the position of a key and then its digest, or else -1."""
    if len(keys) <= SHORT:
        return []
    slots = [-1] * (2 << len(keys).bit_length())
    last = len(slots) - 1
    for position, mark in enumerate(map(digest, keys)):
        if not position & 1023:
            check_cancelled()
        at = mark & last
        while slots[at] >= 0:
            at = at + 1 & last
        slots[at] = position << 30 | mark
    return slots


@dataclass(frozen=True, eq=False)
class Keyed:
    known: list
    slots: list[int]

    def position(self, key: Any) -> int:
        require_key(key)
        if is_always_empty(self.slots) or not self.slots:
            for i in range(len(self.known)):
                if self.known[i] == key:
                    return i
            return -1
        mark = digest(key)
        at = mark & len(self.slots) - 1
        while (slot := self.slots[at]) >= 0:
            if slot & _MASK == mark and self.known[slot >> 30] == key:
                return slot >> 30
            at = at + 1 & len(self.slots) - 1
        return -1

    def __contains__(self, key: Any) -> bool:
        return self.position(key) >= 0

    def __len__(self) -> int:
        return len(self.known)
