"""Sets and frozensets. Each operation has a quick way, and one that keeps CPython's order."""

# mypy: allow-any-generics, no-warn-return-any
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from tremaux.compiler.library.containers import ordering
from tremaux.compiler.library.containers.hashing import Keyed, add_key, drop_key, drop_keys, indexed
from tremaux.compiler.library.prelude.primitives import (
    hide_order,
    in_any_order,
    keeps_order,
    made_either_way,
    require_key,
    unordered,
)


@dataclass(frozen=True, eq=False)
class FrozenSet(Keyed):
    """It has no `__iter__`, since `known` is not in CPython's order."""

    def like(self, items: list) -> Any:
        return indexed(FrozenSet(items, []))

    def position(self, key: Any) -> int:
        if not keeps_order(self.known):
            return Keyed.position(self, key)
        require_key(key)
        return ordering.position_of(self.known, self.slots, key)

    def copy(self) -> Any:
        return FrozenSet(self.known, self.slots)

    def union(self, *others: Iterable) -> Any:
        def quickly() -> Any:
            result = self.like(list(self.known))
            for other in others:
                _add_all(result, other)
            return result

        return made_either_way(quickly, lambda: ordering.union(self, others))

    def intersection(self, other: Iterable) -> Any:
        return made_either_way(
            lambda: _add_all(self.like([]), (item for item in in_any_order(other) if item in self)),
            lambda: ordering.intersection(self, other),
        )

    def difference(self, other: Iterable) -> Any:
        return made_either_way(
            lambda: _without(self, loose_set(other)), lambda: ordering.difference(self, other)
        )

    def isdisjoint(self, other: Iterable) -> bool:
        return not any(item in self for item in in_any_order(other))

    def issubset(self, other: Iterable) -> bool:
        return self <= set(other)

    def issuperset(self, other: Iterable) -> bool:
        return all(item in self for item in in_any_order(other))

    def __or__(self, other: Any) -> Any:
        return made_either_way(
            lambda: self.like(self.known + [x for x in other.known if self.position(x) < 0]),
            lambda: ordering.union(self, (other,)),
        )

    def __and__(self, other: Any) -> Any:
        return made_either_way(
            lambda: self.like([item for item in self.known if other.position(item) >= 0]),
            lambda: ordering.intersection(self, other),
        )

    def __sub__(self, other: Any) -> Any:
        return made_either_way(
            lambda: _without(self, other), lambda: ordering.difference(self, other)
        )

    def __xor__(self, other: Any) -> Any:
        return made_either_way(
            lambda: self.like(_without(self, other).known + _without(other, self).known),
            lambda: ordering.toggle(ordering.update(ordering.started(self.like([])), other), self),
        )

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

    def copy(self) -> Any:
        return made_either_way(lambda: self.like(list(self.known)), lambda: ordering.copy(self))

    def add(self, item: Any) -> None:
        if keeps_order(self.known):
            require_key(item)
            ordering.add(self.known, self.slots, item)
        elif item not in self:
            add_key(self.known, self.slots, item)

    def update(self, other: Iterable) -> None:
        (ordering.update if keeps_order(self.known) else _add_all)(self, other)

    def clear(self) -> None:
        ordering.clear(self) if keeps_order(self.known) else drop_keys(self.known, self.slots)

    def pop(self) -> Any:
        return ordering.pop(self)

    def difference_update(self, other: Iterable) -> None:
        self.__isub__(other if keeps_order(self.known) else set(other))

    def discard(self, item: Any) -> None:
        _drop(self, item)

    def remove(self, item: Any) -> None:
        if not _drop(self, item):
            raise KeyError

    def __ior__(self, other: Any) -> Any:
        self.update(other)
        return self

    def __isub__(self, other: Any) -> Any:
        if keeps_order(self.known):
            return ordering.remove_all(self, other)
        for item in list(other.known):
            self.discard(item)
        return self

    def __iand__(self, other: Any) -> Any:
        if keeps_order(self.known):
            return ordering.keep_only(self, other)
        return self.__isub__(self - other)

    def __ixor__(self, other: Any) -> Any:
        if keeps_order(self.known):
            return ordering.toggle(self, other)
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


def _drop(table: Any, item: Any) -> bool:
    unordered(table.known)
    if keeps_order(table.known):
        require_key(item)
        at = ordering.slot_of(table.known, table.slots, item)
        if is_there := table.slots[at] >= 0:
            ordering.drop(table.known, table.slots, at)
    elif is_there := (at := table.latest_position(item)) >= 0:
        drop_key(table.known, table.slots, at)
    return is_there


def _without(table: Any, other: Any) -> Any:
    return table.like([item for item in table.known if other.position(item) < 0])


def _add_all(table: Any, items: Iterable) -> Any:
    for item in in_any_order(items):
        if item not in table:
            add_key(table.known, table.slots, item)
    return table


def loose_set(items: Any) -> Set:
    if isinstance(items, (set, frozenset)):
        return indexed(Set(list(items.known), []))  # type: ignore[union-attr]
    return _add_all(Set([], []), items)


def unknown_set(items: Any) -> Set:
    """One that CPython makes in a way that is not written here, so its order must not show."""
    made = loose_set(items)
    hide_order(made.known)
    return made


def small_set(items: Any) -> Set:
    """A display of constants, which CPython copies from a frozenset. None of them collide."""
    return made_either_way(
        lambda: loose_set(items),
        lambda: ordering.copy(ordering.update(ordering.started(Set([], [])), items)),
    )


def new_set(items: Any = ()) -> Set:
    return made_either_way(
        lambda: loose_set(items), lambda: ordering.update(ordering.started(Set([], [])), items)
    )


def lone_set(items: Any) -> Set:
    """`new_set`, for a tuple of one."""
    require_key(items[0])
    return made_either_way(
        lambda: Set([items[0]], []), lambda: ordering.update(ordering.started(Set([], [])), items)
    )


def new_frozenset(items: Any = ()) -> FrozenSet:
    if isinstance(items, frozenset):
        return items.copy()  # type: ignore[return-value]
    made = new_set(items)
    return FrozenSet(made.known, made.slots)
