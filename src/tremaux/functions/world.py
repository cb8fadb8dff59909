"""All that one call can reach: as it is now, or as it was when the call began."""

import builtins
import dis
import enum
import functools
import time
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import suppress
from itertools import chain
from types import CodeType, FunctionType, MethodType, ModuleType, NoneType, SimpleNamespace
from typing import Any

from tremaux.compiler.refusal import Unproved
from tremaux.functions.insides import counts_of, entries_of
from tremaux.functions.variables import UNSET, Variable, unwrapped
from tremaux.support import inspection, origins
from tremaux.support.inspection import CACHED
from tremaux.support.memory import without_collections
from tremaux.support.sets import Table, table_of

_ATOMS = frozenset({int, bool, float, str, NoneType, bytes, complex, range})
_DEEPEST, _FEW = 40, 16
_REFLECTING = frozenset({"globals", "vars", "setattr", "delattr", "exec", "eval", "__dict__"})
_STORES = frozenset({"STORE_GLOBAL", "DELETE_GLOBAL", "STORE_ATTR", "DELETE_ATTR"})


class World:
    """The live objects. Nothing else may run while compiled code takes its copy of them."""

    yielded = 0
    """For a generator, how many items its caller has had."""

    def __init__(self, function: Any, args: tuple[Any, ...], keywords: dict[str, Any]) -> None:
        self.function, self.args, self.keywords = function, args, keywords

    def own(self, value: Any) -> Any:
        """What compiled code takes for `value`."""
        return unwrapped(value)

    def original(self, value: Any) -> Any:
        """The inverse of `own`."""
        return value

    def originals(self, values: Collection[Any]) -> list[Any]:
        return list(values)

    def copy_of(self, value: Any) -> Any:
        """As `own`, but it makes no new copy."""
        return value

    def read(self, variable: Variable) -> Any:
        return self.own(variable.get())

    def members(self, held: Any) -> list[Any]:
        """Those of a set, in the order in which CPython would give them."""
        return list(held)

    def table(self, held: Any) -> Table | None:
        return table_of(held)

    def counts(self, cached: Any) -> list[int]:
        return counts_of(cached)

    @property
    def is_intact(self) -> bool:
        return True


class TooCostly(Exception):
    """A snapshot would take too long."""


class Snapshot(World):
    """A copy, for compiled code to start from while the interpreter goes on with the real thing.

    It holds what the function's code names, what that names in turn, and so on. Whatever else
    could change is refused when the compiler asks for it.
    """

    def __init__(self, live: World, seconds: float) -> None:
        self._end, self._is_closed = time.perf_counter() + seconds, False
        self._copies: dict[int, Any] = {}
        self._originals: dict[int, Any] = {}
        self._orders: dict[int, list[Any]] = {}
        self._tables: dict[int, Table | None] = {}
        self._counts: dict[int, list[int]] = {}
        self._saved: dict[tuple[int, str], Any] = {}
        self._namespaces: list[Any] = []
        self.watched: dict[tuple[int, str], tuple[Any, str, Any]] = {}
        self.names: set[str] = set()
        self.live, self.variables = live, list[Variable]()
        self._may_change = False
        args = tuple([self._copy(arg, 0) for arg in live.args])
        keywords = {name: self._copy(arg, 0) for name, arg in live.keywords.items()}
        super().__init__(self._copy(live.function, 0), args, keywords)
        self._copy_attributes()
        self._is_closed = True

    @property
    def copied(self) -> list[Any]:
        """The caller's objects of which it has copies."""
        return list(self._originals.values())

    @property
    def is_constant(self) -> bool:
        """Whether the call can change nothing, so that a later snapshot would be the same."""
        return not (self._may_change or self.names & _REFLECTING or "print" in self.names)

    @property
    def is_intact(self) -> bool:
        """Classes and modules are not copied, so their attributes must still be what they were."""
        return all(vars(owner).get(name, UNSET) is v for owner, name, v in self.watched.values())

    def own(self, value: Any) -> Any:
        return self._copy(value, 0)

    def original(self, value: Any) -> Any:
        return self._originals.get(id(value), value)

    def originals(self, values: Collection[Any]) -> list[Any]:
        return list(map(self._originals.get, map(id, values), values))

    def copy_of(self, value: Any) -> Any:
        return self._copies.get(id(value), value)

    def read(self, variable: Variable) -> Any:
        if id(variable.holder) in self._originals:
            return self.own(variable.get())
        if variable.key not in self._saved:
            raise Unproved(f"`{variable.name}` may have changed since the call began")
        return self._saved[variable.key]

    def members(self, held: Any) -> list[Any]:
        return self._orders.get(id(held)) or list(held)

    def table(self, held: Any) -> Table | None:
        return self._tables[id(held)] if id(held) in self._tables else table_of(held)

    def counts(self, cached: Any) -> list[int]:
        return list(self._counts[id(cached)])

    def _copy(self, value: Any, depth: int) -> Any:
        cls = type(value)
        if cls in _ATOMS or id(value) in self._originals:
            return value
        if id(value) in self._copies:
            return self._copies[id(value)]
        if depth > _DEEPEST or (not self._is_closed and time.perf_counter() > self._end):
            raise TooCostly
        if value is print and "print" not in self.names:  # it goes by another name
            if self._is_closed:
                raise Unproved("what the call has printed so far is not known")
            self.names.add("print")
        if cls is MethodType:
            return MethodType(self._copy(value.__func__, 0), self._copy(value.__self__, depth))
        if cls is FunctionType or cls is CACHED or isinstance(value, type | ModuleType):
            return self._visited(unwrapped(value))
        if isinstance(value, tuple | frozenset) and not cls.__dictoffset__:
            items = self._copied(value, depth)
            if all(a is b for a, b in zip(items, value, strict=True)):
                return value
            if isinstance(value, tuple):
                return self._kept(value, tuple.__new__(cls, items))
        elif (empty := _emptied(value)) is not None and not self._is_closed:
            return self._filled(self._kept(value, empty), value, depth)
        elif empty is None and not _may_hide_data(value):
            return value
        if self._is_closed:
            raise Unproved(f"a {cls.__name__} may have changed since the call began")
        return value

    def _copied(self, items: Any, depth: int) -> Any:
        if _are_frozen(lambda: items):
            return items
        is_long = len(items) > _FEW and not self._is_closed
        copies = self._copied_at_once(list(items)) if is_long else None
        return copies or [self._copy(item, depth + 1) for item in items]

    def _copied_at_once(self, items: list[Any]) -> list[Any] | None:
        """The rows of a table or a graph, with no loop in Python; or None if they are not plain."""
        cls, *others = set(map(type, items))
        if others or cls not in (list, dict):
            return None
        names = list(map(id, items))
        are_new = self._copies.keys().isdisjoint(names) and self._originals.keys().isdisjoint(names)
        if not (are_new and len(set(names)) == len(names)):
            return None
        are_plain = _are_frozen(lambda: chain.from_iterable(items)) and (
            cls is list or _are_frozen(lambda: chain.from_iterable(map(dict.values, items)))
        )
        if not are_plain:
            return None
        with without_collections():
            copies = list(map(cls.copy, items))
        self._copies.update(zip(names, copies, strict=True))
        self._originals.update(zip(map(id, copies), items, strict=True))
        self._may_change = True
        return copies

    def _kept(self, value: Any, copy: Any) -> Any:
        self._copies[id(value)], self._originals[id(copy)] = copy, value
        self._may_change = True
        return copy

    def _filled(self, copy: Any, value: Any, depth: int) -> Any:
        if isinstance(value, dict):
            keys, held = self._copied(value.keys(), depth), self._copied(value.values(), depth)
            dict.update(copy, zip(keys, held, strict=True))
        elif isinstance(value, set):
            self._orders[id(copy)] = members = list(value)
            if any(a is not b for a, b in zip(self._copied(members, depth), members, strict=True)):
                raise TooCostly  # to hash a copy of an object could run the user's code
            self._tables[id(copy)] = table_of(value)
            copy |= value
        elif isinstance(value, list | deque | bytearray):
            copy.extend(self._copied(value, depth))
        elif inspection.is_array(value):
            copy[...] = value
        else:
            self._copy(type(value), 0)
            for name, item in inspection.attributes(value, with_cached=True).items():
                inspection.set_attribute(copy, name, self._copy(item, depth + 1))
        return copy

    def _visited(self, thing: Any) -> Any:
        """Code is not copied, but what it names is."""
        if self._is_closed or id(thing) in self._copies:
            return thing
        self._copies[id(thing)] = thing
        if type(thing) is CACHED:
            self._counts[id(thing)] = counts_of(thing)
            self._copy(thing.__wrapped__, 0)
            if thing.cache_parameters()["maxsize"] is None:
                self._copy(entries_of(thing), 0)
        elif type(thing) is FunctionType:
            if not origins.is_standard(thing.__code__.co_filename):
                self._save_variables(thing)
                self._namespaces.append(thing)
        elif isinstance(thing, type):
            self._namespaces += filter(inspection.is_written, thing.__mro__)
        elif origins.belongs_to_user(thing):
            self._namespaces.append(thing)
        return thing

    def _save_variables(self, function: FunctionType) -> None:
        names, stores = _facts(function.__code__)
        self.names |= names
        self._may_change |= stores
        for name in (*names, *function.__code__.co_freevars):
            variable = Variable.of(function, name)
            if variable.key not in self._saved:
                self._saved[variable.key] = value = variable.get()
                if value is not UNSET or hasattr(builtins, name):
                    self.variables.append(variable)
                if value is not UNSET:
                    self._saved[variable.key] = self._copy(value, 0)
        self.variables.append(Variable(function, "__code__"))
        if function.__defaults__:
            self.variables.append(Variable(function, "__defaults__"))
        for default in (*(function.__defaults__ or ()), *(function.__kwdefaults__ or {}).values()):
            self._copy(default, 0)

    def _copy_attributes(self) -> None:
        """Those of classes, modules and functions that any code names. That may name more."""
        size = None
        while size != (size := (len(self._namespaces), len(self.names))):
            for owner in list(self._namespaces):
                held = vars(owner)
                special = (n for n in held if n[:2] == "__") if isinstance(owner, type) else ()
                for name in (*(self.names & held.keys()), *special):
                    if (id(owner), name) not in self.watched:
                        self._watch(owner, name, held[name])
        for cls in (owner for owner in self._namespaces if isinstance(owner, type)):
            for base in filter(inspection.is_written, cls.__mro__[1:]):
                for name in (self.names & vars(base).keys()) - vars(cls).keys():
                    self.watched[id(cls), name] = cls, name, UNSET  # it would hide the base's

    def _watch(self, owner: Any, name: str, value: Any) -> None:
        inner: Any = value.fget if type(value) is property else value
        inner = inner.__func__ if type(inner) in (staticmethod, classmethod) else inner
        is_code = type(inner) in (FunctionType, CACHED)
        if is_code or name in self.names:
            self._copy(inner, 0)
        if not (is_code and hasattr(inner, "__wrapped__")):  # `jit` swaps its wrapper for a twin
            self.watched[id(owner), name] = owner, name, value


def _are_frozen(items: Callable[[], Iterable[Any]]) -> bool:
    """Whether all are numbers, strings and the like, or else all are tuples of those."""
    classes = set(map(type, items()))
    if classes == {tuple}:
        classes = set(map(type, chain.from_iterable(items())))
    return classes <= _ATOMS


def _emptied(value: Any) -> Any:
    """A new object of the class of `value`, with nothing in it; or None if none can be made."""
    cls = type(value)
    if cls in (list, dict, set, Counter, bytearray, SimpleNamespace):
        return cls()
    if cls is defaultdict:
        return defaultdict(value.default_factory)
    if cls is deque:
        return deque(maxlen=value.maxlen)
    if inspection.is_array(value) and cls.__module__ == "numpy" and value.dtype != object:
        return cls(value.shape, value.dtype) if cls.__name__ == "ndarray" else None
    is_plain = cls is not object and all(map(inspection.is_written, cls.__mro__[:-1]))
    if is_plain and not hasattr(cls, "__del__") and not isinstance(value, enum.Enum):
        with suppress(TypeError):  # a part of it is written in C, as a lock is
            return object.__new__(cls)
    return None


def _may_hide_data(value: Any) -> bool:
    """Whether the compiler would read the insides of something that cannot be copied."""
    is_users = inspection.is_written(type(value)) and not isinstance(value, enum.Enum)
    return is_users or isinstance(value, dict | list | set)


@functools.lru_cache(maxsize=4096)
def _facts(code: CodeType) -> tuple[frozenset[str], bool]:
    """The names that `code` uses, and whether it may assign to one that outlives it."""
    parts = list(nested_code(code))
    stores = any(
        step.opname in _STORES or (step.opname == "STORE_DEREF" and step.argval in code.co_freevars)
        for part in parts
        for step in dis.get_instructions(part)
    )
    return frozenset(name for part in parts for name in part.co_names), stores


def nested_code(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from nested_code(constant)
