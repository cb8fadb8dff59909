"""What is held as a list, though it is none."""

# mypy: allow-any-generics, no-warn-return-any
import operator
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from tremaux.compiler.library.prelude.primitives import is_array, read_ahead


@dataclass(frozen=True, eq=False)
class Deque:
    """Its items are those of `held` from `front[0]` on. Each operation takes O(1) on average."""

    held: list
    front: list[int]

    def __len__(self) -> int:
        return len(self.held) - self.front[0]

    def __iter__(self) -> Iterator:
        """Refused if the loop changes the deque, which is an error in CPython."""
        return read_ahead(lambda: self.held[self.front[0] :], lambda items: items)

    def __contains__(self, item: Any) -> bool:
        return any(self.held[at] == item for at in range(self.front[0], len(self.held)))

    def __getitem__(self, at: int) -> Any:
        if not -len(self) <= at < len(self):
            raise IndexError
        return self.held[operator.index(at) + (0 if at < 0 else self.front[0])]

    def append(self, item: Any) -> None:
        self.held.append(item)

    def appendleft(self, item: Any) -> None:
        if not self.front[0]:
            self.front[0] = len(self.held) // 2 + 1
            self.held[:0] = [item] * self.front[0]
        self.front[0] -= 1
        self.held[self.front[0]] = item

    def extend(self, items: Iterable) -> None:
        self.held.extend(items)

    def clear(self) -> None:
        self.front[0] = len(self.held)

    def pop(self) -> Any:
        if not self:
            raise IndexError
        return self.held.pop()

    def popleft(self) -> Any:
        item = self.held[self.front[0]]
        self.front[0] += 1
        if self.front[0] > 2 * len(self) + 256:
            del self.held[: self.front[0]]
            self.front[0] = 0
        return item


def new_deque(items: Any = ()) -> Deque:
    return Deque(list(items), [0])


@dataclass(frozen=True, eq=False)
class ByteArray:
    octets: list

    def __len__(self) -> int:
        return len(self.octets)

    def __iter__(self) -> Iterator[int]:
        yield from self.octets

    def __contains__(self, number: int) -> bool:
        return _octet(number) in self.octets

    def __getitem__(self, at: Any) -> Any:
        found = self.octets[at]
        return ByteArray(found) if isinstance(found, list) else found

    def __setitem__(self, at: int, number: int) -> None:
        self.octets[at] = _octet(number)

    def __eq__(self, other: Any) -> bool:
        return self.octets == other.octets

    def count(self, number: int) -> int:
        return self.octets.count(_sought(number))

    def index(self, number: int) -> int:
        return self.octets.index(_sought(number))

    def copy(self) -> "ByteArray":
        return self[:]


def _octet(number: int) -> int:
    if not 0 <= number < 256:
        raise ValueError
    return operator.index(number)


def _sought(number: int) -> int:
    if not isinstance(number, int):  # of a NumPy integer, CPython seeks the memory
        raise NotImplementedError
    return _octet(number)


def new_bytearray(source: Any = ()) -> ByteArray:
    if isinstance(source, int):
        if source < 0:
            raise ValueError
        return ByteArray([0] * source)
    if is_array(source) or isinstance(source, str):  # of an array, CPython takes the memory
        raise NotImplementedError
    return ByteArray([_octet(number) for number in source])
