"""Dicts and their kin. Each keeps its values in the order of its keys."""

# mypy: allow-any-generics, no-warn-return-any
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from tremaux.compiler.library.containers.hashing import (
    Keyed,
    add_key,
    drop_key,
    drop_key_in_order,
    drop_keys,
    indexed,
    value_at,
)
from tremaux.compiler.library.prelude.primitives import (
    field,
    has_field,
    is_whole,
    may_change,
    order_shows,
    require_key,
    set_field,
    show_order,
)

_FAR = 256


@dataclass(frozen=True, eq=False)
class Keys:
    """`table.keys()`. Beside an operator it stands for the set of those keys."""

    table: Any

    def __iter__(self) -> Iterator:
        yield from self.table

    def __len__(self) -> int:
        return len(self.table)

    def __contains__(self, key: Any) -> bool:
        return key in self.table

    def isdisjoint(self, other: Any) -> bool:
        return not any(key in self.table for key in other)


@dataclass(frozen=True, eq=False)
class Dict(Keyed):
    held: list
    IS_PLAIN = True

    def __iter__(self) -> Iterator:
        show_order(self.known)
        size = len(self.known)
        for i, key in enumerate(self.known):
            yield key
            if may_change(self.known) and (len(self.known) != size or self.known[i] != key):
                raise RuntimeError

    def __getitem__(self, key: Any) -> Any:
        if (at := self.position(key)) < 0:
            raise KeyError
        return value_at(self.held, at)

    def __setitem__(self, key: Any, value: Any) -> None:
        if (at := self.position(key)) >= 0:
            self.held[at] = value
        else:
            add_key(self.known, self.slots, key)
            self.held.append(value)

    def __delitem__(self, key: Any) -> None:
        self.pop(key)

    def pop(self, key: Any, *default: Any) -> Any:
        if (at := self.latest_position(key)) < 0:
            return default[0]
        if at == len(self.known) - 1:
            drop_key(self.known, self.slots, at)
            return self.held.pop()
        if not order_shows(self.known):
            self.held[at], self.held[-1] = self.held[-1], self.held[at]
            drop_key(self.known, self.slots, at)
            return self.held.pop()
        if is_whole() and len(self.known) - at > _FAR:  # the interpreter will be faster
            raise NotImplementedError
        drop_key_in_order(self.known, self.slots, at)
        return self.held.pop(at)

    def popitem(self) -> tuple:
        show_order(self.known)
        key = self.known[-1]
        return key, self.pop(key)

    def clear(self) -> None:
        drop_keys(self.known, self.slots)
        self.held.clear()

    def get(self, key: Any, default: Any = None) -> Any:
        at = self.position(key)
        return value_at(self.held, at) if at >= 0 else default

    def setdefault(self, key: Any, default: Any = None) -> Any:
        if key not in self:
            self[key] = default
        return self[key]

    def update(self, other: "Dict") -> None:
        for key, value in other.items():
            self[key] = value

    def keys(self) -> "Keys":
        return Keys(self)

    def values(self) -> Iterator:
        for _, value in self.items():
            yield value

    def items(self) -> Iterator:
        for i, key in enumerate(self):
            yield key, self.held[i]

    def __eq__(self, other: Any) -> bool:
        return len(self) == len(other) and all(
            other.position(k) >= 0 and other[k] == v for k, v in self.items()
        )

    def copy(self) -> "Dict":
        show_order(self.known)
        return indexed(Dict(list(self.known), [], list(self.held)))


def new_dict(pairs: Any = ()) -> Any:
    result = Dict([], [], [])
    for key, value in pairs:
        result[key] = value
    return result


@dataclass(frozen=True, eq=False)
class Mapping(Dict):
    """On `self`, one of a dict's kin, such as an `OrderedDict`, while it is read as a dict is."""

    IS_PLAIN = False

    def __eq__(self, other: Any) -> bool:
        raise NotImplementedError


@dataclass(frozen=True, eq=False)
class StoredDefaultDict(Mapping):
    """One on `self`. A key that is missing goes to the interpreter, which adds it."""


@dataclass(frozen=True, eq=False)
class Defaulting(Dict):
    IS_PLAIN = False

    def __getitem__(self: Any, key: Any) -> Any:
        if (at := self.position(key)) < 0:
            self[key] = self.factory()
        return self.held[at]

    def copy(self: Any) -> Any:
        show_order(self.known)
        return indexed(self.like(list(self.known), list(self.held)))


@dataclass(frozen=True, eq=False)
class DefaultDict(Defaulting):
    """It holds a function, so it cannot be stored. Those below, for the usual ones, can."""

    factory: Any

    def like(self, known: list, held: list) -> Any:
        return DefaultDict(known, [], held, self.factory)


@dataclass(frozen=True, eq=False)
class DictOfIntegers(Defaulting):
    def factory(self) -> int:
        return 0

    def like(self, known: list, held: list) -> Any:
        return DictOfIntegers(known, [], held)


@dataclass(frozen=True, eq=False)
class DictOfLists(Defaulting):
    def factory(self) -> list:
        return []

    def like(self, known: list, held: list) -> Any:
        return DictOfLists(known, [], held)


@dataclass(frozen=True, eq=False)
class DictOfSets(Defaulting):
    def factory(self) -> set:
        return set()

    def like(self, known: list, held: list) -> Any:
        return DictOfSets(known, [], held)


WITH_DEFAULTS: dict[Any, type] = {
    (defaultdict, int): DictOfIntegers,
    (defaultdict, list): DictOfLists,
    (defaultdict, set): DictOfSets,
}


@dataclass(frozen=True, eq=False)
class Counter(Keyed):
    """It has only these methods, since those that it inherits from a dict mean other things."""

    held: list
    IS_PLAIN = False
    __iter__, __setitem__, get = Dict.__iter__, Dict.__setitem__, Dict.get
    keys, values, items = Dict.keys, Dict.values, Dict.items

    def __getitem__(self, key: Any) -> Any:
        at = self.position(key)
        return value_at(self.held, at) if at >= 0 else 0

    def __sub__(self, other: "Counter") -> "Counter":
        if any(count < 0 for count in other.held):
            raise NotImplementedError
        kept = [key for key in self.known if self[key] > other.total_of(key)]
        return indexed(Counter(kept, [], [self[key] - other[key] for key in kept]))

    total_of = __getitem__  # which a dict lacks, so that only a Counter can be subtracted

    def update(self: Any, items: Any) -> None:
        if isinstance(items, dict):
            for key, count in items.items():
                self[key] = self[key] + count if key in self else count
        else:
            for item in items:
                self[item] += 1

    def most_common(self: Any, n: Any = None) -> list:
        ranked = sorted(self.items(), key=lambda pair: pair[1], reverse=True)
        return ranked if n is None else ranked[: max(n, 0)]

    def copy(self) -> "Counter":
        return indexed(Counter(list(self.known), [], list(self.held)))


def new_counter(items: Any = ()) -> Any:
    result: Any = Counter([], [], [])
    result.update(items)
    return result


class DictRecord:
    """A dict whose keys are strings and whose values differ in kind. Each key is a field."""

    def __contains__(self, key: str) -> bool:
        return has_field(self, key)

    def __getitem__(self, key: str) -> Any:
        if key not in self:
            raise KeyError
        return field(self, key)

    def __setitem__(self, key: str, value: Any) -> None:
        set_field(self, key, value)

    def get(self, key: str, default: Any = None) -> Any:
        return self[key] if key in self else default  # noqa: SIM401

    def copy(self) -> Any:
        return dict(self)  # type: ignore[call-overload]


@dataclass(frozen=True, eq=False)
class Switch:
    """A dict of a few functions, on `self`. To look one up and call it is a chain of `if`s."""

    names: tuple
    functions: tuple

    def __iter__(self) -> Iterator:
        yield from self.names

    keys = __iter__

    def values(self) -> Iterator:
        yield from self.functions

    def items(self) -> Iterator:
        for name in self.names:
            yield name, self[name]

    def __getitem__(self, key: Any) -> Any:
        require_key(key)
        at = self.names.index(key)
        return lambda *args: _call_one(at, self.functions, args)


def _call_one(at: int, functions: tuple, args: tuple) -> Any:
    if len(functions) == 1 or at == 0:
        return functions[0](*args)
    return _call_one(at - 1, functions[1:], args)
