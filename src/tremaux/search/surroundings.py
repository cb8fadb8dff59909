"""What hooks can reach besides their state: `self`, and the globals and closures that they name."""

import functools
import itertools
import operator
import random
from array import array
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from types import CellType, CodeType, FunctionType, MethodType, ModuleType
from typing import Any

from tremaux.problem import HOOKS, Problem
from tremaux.support import inspection
from tremaux.support.origins import belongs_to_user, is_users

Named = tuple[str, Any]
"""An object, after the name by which a message can call it."""

_UNSET = object()


@dataclass
class _Variable:
    """A name in a module or a class."""

    owner: Any
    """The class, or the module's dict."""
    name: str

    @property
    def value(self) -> Any:
        names = self.owner if isinstance(self.owner, dict) else vars(self.owner)
        return names.get(self.name, _UNSET)


def surroundings(problem: Problem) -> Iterator[Named]:
    """Each container, object and variable around the hooks, before whatever it holds."""
    return _Reach().everything_from([("self", problem)])


def mentioned_names(problem: Problem) -> set[str]:
    """Every name in the hooks, and in the user's code that they lead to."""
    reach = _Reach()
    deque(reach.everything_from([("self", type(problem))]), maxlen=0)
    return reach.names


def copy_times(problem: Problem) -> Iterator[float]:
    """About how many seconds it would take to copy each of those for a kernel."""
    for _, part in surroundings(problem):
        if isinstance(part, dict | set | frozenset):
            yield 1e-6 * len(part)
        elif isinstance(part, list | tuple):
            yield 1e-6 + 5e-8 * len(part)
        else:
            yield 1e-6 + (1e-8 * part.size if inspection.is_array(part) else 0)


def parts_of(value: Any) -> Iterator[Named]:
    return (("the state", part) for part in inspection.mutable_parts(value))


class _Reach:
    """Follows the user's code by the names that it mentions, and data by what it holds."""

    def __init__(self) -> None:
        self.names = set(HOOKS)
        self.owners: list[type | ModuleType] = []
        """The user's classes and modules, in which those names are looked up."""

    def everything_from(self, pending: list[Named]) -> Iterator[Named]:
        seen: dict[int, Any] = {}
        looked_up: set[tuple[int, str]] = set()
        while pending:
            label, part = pending.pop()
            if type(part) not in inspection.ATOMS and id(part) not in seen:
                seen[id(part)] = part
                if not inspection.is_fixed(part):
                    yield label, part
                pending += self._inside(label, part)
            if not pending:
                pending += self._members(looked_up)

    def _members(self, looked_up: set[tuple[int, str]]) -> Iterator[Named]:
        for owner in self.owners:
            is_class = isinstance(owner, type)
            operators = {name for name in vars(owner) if is_class and _is_operator(name)}
            for name in self.names & vars(owner).keys() | operators:
                if (id(owner), name) not in looked_up:
                    looked_up.add((id(owner), name))
                    variable = _Variable(owner if is_class else vars(owner), name)
                    yield f"{owner.__name__}.{name}", variable

    def _inside(self, label: str, part: Any) -> Iterable[Named]:
        match part:
            case list() | tuple() | dict() | set() if not inspection.is_written(type(part)):
                held = inspection.contents(part)
            case _Variable():
                held = [part.value]
            case CellType():
                held = _read(part)
            case FunctionType():
                return self._named_by(part) if is_users(part.__code__.co_filename) else ()
            case type() | ModuleType():
                owners = getattr(part, "__mro__", [part])
                self.owners += [o for o in owners if belongs_to_user(o) and o not in self.owners]
                held = []
            case MethodType():
                held = [part.__func__, part.__self__]
            case functools.partial():
                held = [part.func, part.args, part.keywords]
            case property() | functools.cached_property():
                held = [getattr(part, name, None) for name in ("fget", "fset", "func")]
            case _ if inspection.is_plain_object(part):
                found = {**getattr(part, "__dict__", {}), **inspection.attributes(part)}.items()
                return [(label, type(part)), *((f"{label}.{name}", v) for name, v in found)]
            case _:  # a cached or static function, a bound method of a list, or a library's object
                held = [type(part), *inspection.contents(part)]
                if callable(part) or isinstance(part, classmethod):
                    held += [getattr(part, name, None) for name in ("__wrapped__", "__self__")]
        return zip(itertools.repeat(label), held)

    def _named_by(self, function: FunctionType) -> Iterator[Named]:
        code, names = function.__code__, _names_in(function.__code__)
        self.names |= names
        for name in names & function.__globals__.keys():
            yield name, _Variable(function.__globals__, name)
        yield from zip(code.co_freevars, function.__closure__ or (), strict=True)
        defaults = function.__defaults__, function.__kwdefaults__
        yield f"a default argument of {function.__name__}", defaults
        yield f"an attribute of {function.__name__}", vars(function)


@functools.lru_cache(maxsize=1024)
def _names_in(code: CodeType) -> frozenset[str]:
    """Strings count too, since `getattr` can take one."""
    inner = (_names_in(c) for c in code.co_consts if isinstance(c, CodeType))
    strings = (c for c in code.co_consts if isinstance(c, str) and c.isidentifier())
    return frozenset(code.co_names).union(strings, *inner)


def _is_operator(name: str) -> bool:
    unused = ("__init__", "__post_init__", "__dict__", "__slotnames__")
    return name.startswith("__") and name not in unused and not name.startswith("__annota")


class Watch:
    """Remembers what some objects hold, to tell later whether that has changed, or to put it back.

    O(their size) for each of the three.
    """

    def __init__(self, parts: Iterable[Named]) -> None:
        self._held = [
            (label, part, _read(part)) for label, part in parts if not inspection.is_immutable(part)
        ]
        self.allows_defaults = True
        """Whether a `defaultdict` may gain keys that still have their default."""

    def change(self) -> str | None:
        """The name of something that has changed, if anything has."""
        for label, part, before in self._held:
            now = _read(part)
            if not _is_same(now, before) and not self._has_only_grown(part, now, before):
                names = now.keys() | before.keys() if isinstance(before, dict) else ()
                differing = (n for n in names if not _is_same([now.get(n)], [before.get(n)]))
                return f"{label}.{min(differing, default='')}".rstrip(".")
        return None

    def _has_only_grown(self, part: Any, now: Any, before: Any) -> bool:
        if not (self.allows_defaults and isinstance(part, defaultdict) and part.default_factory):
            return False
        size, default = len(before[0]), part.default_factory()
        is_kept = _is_same([column[:size] for column in now], before)
        return is_kept and all(inspection.are_alike(value, default) for value in now[1][size:])

    def restore(self) -> None:
        for _, part, before in self._held:
            if not _is_same(_read(part), before):
                _write(part, before)


def _is_same(now: Any, before: Any) -> bool:
    try:
        return bool(now == before)
    except Exception:  # an array has taken the place of another
        return False


def _read(part: Any) -> Any:
    """A shallow copy of what `part` holds, or None if there is no telling."""
    match part:
        case list() | deque():
            return list(part)
        case dict():
            return [list(part), list(part.values())]
        case set():
            return set(part)
        case bytearray() | array():
            return part[:]
        case _Variable():
            return [part.value]
        case CellType():
            with suppress(ValueError):
                return [part.cell_contents]
            return []
        case _ if type(part) is random.Random:
            return part.getstate()
        case itertools.count():
            return repr(part)
        case _ if inspection.is_array(part):
            return part.tobytes() if part.flags.writeable else None
        case _ if inspection.is_plain_object(part):
            return inspection.attributes(part)
        case Iterator():
            return operator.length_hint(part)
    return None


def _write(part: Any, held: Any) -> None:
    """The inverse of `_read`, where there is one."""
    match part:
        case list() | deque() | set():
            inspection.refill(part, held)
        case dict():
            inspection.refill(part, dict(zip(*held, strict=True)))
        case bytearray() | array():
            part[:] = held
        case _Variable(dict() as names, name):
            names[name] = held[0]
        case _Variable(owner, name):
            setattr(owner, name, held[0])
        case CellType() if held:
            part.cell_contents = held[0]
        case random.Random():
            part.setstate(held)
        case _ if inspection.is_array(part) and not part.dtype.hasobject:
            part[...] = type(part)(part.shape, part.dtype, held)
        case _ if isinstance(held, dict):
            for name in inspection.attributes(part).keys() - held.keys():
                object.__delattr__(part, name)
            for name, value in held.items():
                inspection.set_attribute(part, name, value)
