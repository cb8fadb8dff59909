"""Sets and frozensets."""

# mypy: allow-any-generics, no-warn-return-any
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from tremaux.compiler.library.containers.hashing import Keyed
from tremaux.compiler.library.prelude.primitives import in_any_order, require_key, unordered


@dataclass(frozen=True, eq=False)
class FrozenSet(Keyed):
    """It cannot be iterated, since CPython's order would be another."""

    def like(self, items: list) -> Any:
        return FrozenSet(items, [])

    def copy(self) -> Any:
        return self.like(list(self.known))

    def union(self, *others: Iterable) -> Any:
        known = list(self.known)
        for other in others:
            distinct(other, known)
        return self.like(known)

    def intersection(self, other: Iterable) -> Any:
        return self.like(distinct(item for item in in_any_order(other) if item in self))

    def difference(self, other: Iterable) -> Any:
        return self - set(other)

    def isdisjoint(self, other: Iterable) -> bool:
        return not any(item in self for item in in_any_order(other))

    def issubset(self, other: Iterable) -> bool:
        return self <= set(other)

    def issuperset(self, other: Iterable) -> bool:
        return all(item in self for item in in_any_order(other))

    def __or__(self, other: Any) -> Any:
        return self.like(self.known + (other - self).known)

    def __and__(self, other: Any) -> Any:
        return self.like([item for item in self.known if other.position(item) >= 0])

    def __sub__(self, other: Any) -> Any:
        return self.like([item for item in self.known if other.position(item) < 0])

    def __xor__(self, other: Any) -> Any:
        return self.like((self - other).known + (other - self).known)

    def __le__(self, other: Any) -> bool:
        return all(other.position(item) >= 0 for item in self.known)

    def __ge__(self, other: Any) -> bool:
        return other <= self

    def __lt__(self, other: Any) -> bool:
        return len(self) < len(other) and self <= other

    def __gt__(self, other: Any) -> bool:
        return other < self

    def __eq__(self, other: Any) -> bool:
        return len(self) == len(other) and self <= other


@dataclass(frozen=True, eq=False)
class Set(FrozenSet):
    def like(self, items: list) -> Any:
        return Set(items, [])

    def add(self, item: Any) -> None:
        distinct((item,), self.known)

    def update(self, other: Iterable) -> None:
        distinct(other, self.known)

    def clear(self) -> None:
        self.known.clear()

    def difference_update(self, other: Iterable) -> None:
        self.__isub__(set(other))

    def discard(self, item: Any) -> None:
        if item in self:
            self.remove(item)

    def remove(self, item: Any) -> None:
        unordered(self.known)
        self.known[self.known.index(item)] = self.known[-1]
        self.known.pop()

    def __ior__(self, other: Any) -> Any:
        self.update(other.known)
        return self

    def __isub__(self, other: Any) -> Any:
        for item in list(other.known):
            self.discard(item)
        return self

    def __iand__(self, other: Any) -> Any:
        return self.__isub__(self - other)

    def __ixor__(self, other: Any) -> Any:
        shared = self & other
        return self.__ior__(other).__isub__(shared)


@dataclass(frozen=True, eq=False)
class StoredFrozenSet(FrozenSet):
    """One on `self`, whose keys were listed in CPython's order."""

    def __iter__(self) -> Iterator:
        yield from self.known


@dataclass(frozen=True, eq=False)
class StoredSet(Set):
    __iter__ = StoredFrozenSet.__iter__


def distinct(items: Iterable, known: Any = None) -> list:
    result = [] if known is None else known
    for item in in_any_order(items):
        require_key(item)
        if item not in result:
            result.append(item)
    return result


def _keys(items: Any) -> list:
    return list(items.known) if isinstance(items, (set, frozenset)) else distinct(items)  # type: ignore[union-attr]


def new_set(items: Iterable = ()) -> Set:
    return Set(_keys(items), [])


def new_frozenset(items: Iterable = ()) -> FrozenSet:
    return FrozenSet(_keys(items), [])
