"""Sets and frozensets."""

# mypy: allow-any-generics, no-warn-return-any
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from tremaux.compiler.library.containers.hashing import Keyed, add_key, drop_key, drop_keys, indexed
from tremaux.compiler.library.prelude.primitives import in_any_order, unordered


@dataclass(frozen=True, eq=False)
class FrozenSet(Keyed):
    """It cannot be iterated, since CPython's order would be another."""

    def like(self, items: list) -> Any:
        return indexed(FrozenSet(items, []))

    def copy(self) -> Any:
        return self.like(list(self.known))

    def union(self, *others: Iterable) -> Any:
        result = self.copy()
        for other in others:
            _add_all(result, other)
        return result

    def intersection(self, other: Iterable) -> Any:
        return _add_all(self.like([]), (item for item in in_any_order(other) if item in self))

    def difference(self, other: Iterable) -> Any:
        return self - set(other)

    def isdisjoint(self, other: Iterable) -> bool:
        return not any(item in self for item in in_any_order(other))

    def issubset(self, other: Iterable) -> bool:
        return self <= set(other)

    def issuperset(self, other: Iterable) -> bool:
        return all(item in self for item in in_any_order(other))

    def __or__(self, other: Any) -> Any:
        return self.like(self.known + [item for item in other.known if self.position(item) < 0])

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
        return indexed(Set(items, []))

    def add(self, item: Any) -> None:
        if item not in self:
            add_key(self.known, self.slots, item)

    def update(self, other: Iterable) -> None:
        _add_all(self, other)

    def clear(self) -> None:
        drop_keys(self.known, self.slots)

    def difference_update(self, other: Iterable) -> None:
        self.__isub__(set(other))

    def discard(self, item: Any) -> None:
        unordered(self.known)
        if (at := self.latest_position(item)) >= 0:
            drop_key(self.known, self.slots, at)

    def remove(self, item: Any) -> None:
        unordered(self.known)
        if (at := self.latest_position(item)) < 0:
            raise KeyError
        drop_key(self.known, self.slots, at)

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


def _add_all(table: Any, items: Iterable) -> Any:
    for item in in_any_order(items):
        if item not in table:
            add_key(table.known, table.slots, item)
    return table


def new_set(items: Any = ()) -> Set:
    if isinstance(items, (set, frozenset)):
        return indexed(Set(list(items.known), []))  # type: ignore[union-attr]
    return _add_all(Set([], []), items)


def new_frozenset(items: Any = ()) -> FrozenSet:
    made = new_set(items)
    return FrozenSet(made.known, made.slots)
