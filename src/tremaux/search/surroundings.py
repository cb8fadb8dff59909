"""What hooks can reach besides their state: `self`, and the globals and closures that they name."""

import dis
import functools
import gc
import importlib
import itertools
import operator
import pickle
import random
import sys
from array import array
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from types import CellType, CodeType, FunctionType, MethodType, ModuleType
from typing import Any

from tremaux.problem import GRAPH_HOOKS, HOOKS, Problem, defines, unwrapped
from tremaux.support import inspection, keeping
from tremaux.support.origins import belongs_to_user, is_users

Named = tuple[str, Any]
"""An object, after the name by which a message can call it."""

HASHING = 1e-6  # seconds for each key

_UNSET = object()
_BY_NAME = {"getattr", "setattr", "vars", "attrgetter", "__dict__"}
"""Code that mentions one of these may reach any attribute."""


@dataclass
class _Variable:
    """A name in a module, a class or the problem. It may not be set yet."""

    owner: Any
    """The class, the problem, or the module's dict."""
    name: str

    @property
    def value(self) -> Any:
        if isinstance(self.owner, Problem):
            return inspection.attributes(self.owner, with_cached=True).get(self.name, _UNSET)
        names = self.owner if isinstance(self.owner, dict) else vars(self.owner)
        return names.get(self.name, _UNSET)

    def set(self, value: Any) -> None:
        owner, name = self.owner, self.name
        if value is _UNSET:
            owner.pop(name) if isinstance(owner, dict) else delattr(owner, name)
        elif isinstance(owner, dict):
            owner[name] = value
        else:
            (setattr if isinstance(owner, type) else inspection.set_attribute)(owner, name, value)


@dataclass
class _Attributes:
    """All those of one object, which may be a container as well."""

    owner: Any

    @classmethod
    def of(cls, part: Any) -> "_Attributes | None":
        is_watched = _has_attributes(part) and not inspection.is_immutable(part)
        return cls(part) if is_watched and type(part) is not _Variable else None


def surroundings(problem: Problem, settles: bool = False) -> Iterator[Named]:
    """Each container, object and variable that the hooks name, before whatever it holds.

    Some of them exist only once a hook has asked: a `cached_property`, or a module that the hook
    imports. With `settles` they are made now, so that a later change to them can be seen.
    """
    return _Reach(unwrapped(problem), settles).everything()


def classes_named(problem: Problem) -> list[type]:
    """The user's classes that the hooks can reach."""
    reach = _Reach(problem, settles=False)
    for _ in reach.everything():
        pass
    return [owner for owner in reach.owners if isinstance(owner, type)]


def copy_times(problem: Problem) -> Iterator[tuple[float, float]]:
    """About how many seconds it would take to copy each of those for a kernel: what every search
    must pay, and what only the first does."""
    for _, part in surroundings(problem):
        if keeping.may_be_kept(part):
            each = 1.5e-7 if isinstance(next(iter(part)), int) else 5e-7
            yield each * len(part), 0 if keeping.is_kept(part) else HASHING * len(part)
        elif isinstance(part, dict | set | frozenset):
            yield HASHING * len(part), 0
        elif isinstance(part, list | tuple):
            yield 1e-6 + (3e-8 if part and type(part[0]) is int else 1e-7) * len(part), 0
        else:
            yield 1e-6 + (1e-8 * part.size if inspection.is_array(part) else 0), 0


def parts_of(value: Any) -> Iterator[Named]:
    return (("the state", part) for part in inspection.mutable_parts(value))


class _Reach:
    """Follows the user's code by the names that it mentions, and data by what it holds."""

    def __init__(self, problem: Problem, settles: bool) -> None:
        self.problem, self.settles = problem, settles
        self.names = {*HOOKS, *(hook for hook in GRAPH_HOOKS if defines(problem, hook))}
        self.owners: list[type | ModuleType] = []
        """The user's classes and modules, in which those names are looked up."""

    def everything(self) -> Iterator[Named]:
        pending: list[Named] = [("self", type(self.problem))]
        seen: dict[int, Any] = {id(self.problem): self.problem}
        looked_up: set[tuple[int, str]] = set()
        while pending:
            label, part = pending.pop()
            if type(part) in inspection.BUILT_IN:
                others: list[Any] = []
                yield from zip(itertools.repeat(label), _containers(part, seen, others))
                pending += zip(itertools.repeat(label), others)
            elif type(part) not in inspection.ATOMS and id(part) not in seen:
                seen[id(part)] = part
                if not inspection.is_fixed(part):
                    yield label, part
                pending += self._inside(label, part)
            if not pending:
                pending += (m for m in self._members() if _is_new(m[1], looked_up))

    def _members(self) -> Iterator[tuple[str, _Variable]]:
        problem, names = self.problem, set(self.names)
        if names & _BY_NAME:
            names |= inspection.attributes(problem).keys()
        for name in sorted(names):
            if isinstance(getattr(type(problem), name, None), functools.cached_property):
                with suppress(Exception):  # the search may never ask for it
                    self.settles and getattr(problem, name)
                if name not in vars(problem):
                    continue
            yield f"self.{name}", _Variable(problem, name)
        for owner in self.owners:
            is_class = isinstance(owner, type)
            operators = {name for name in vars(owner) if is_class and _is_operator(name)}
            for name in names & vars(owner).keys() | operators:
                yield (
                    f"{owner.__name__}.{name}",
                    _Variable(owner if is_class else vars(owner), name),
                )

    def _inside(self, label: str, part: Any) -> Iterable[Named]:
        match part:
            case _Variable():
                held = [part.value]
            case CellType():
                held = _read(part)
            case FunctionType():
                return self._named_by(part) if is_users(part.__code__.co_filename) else ()
            case type() | ModuleType():
                owners = getattr(part, "__mro__", [part])
                self.owners += [o for o in owners if belongs_to_user(o) and o not in self.owners]
                held = _shared_generators(part, self.names)
            case MethodType():
                held = [part.__func__, part.__self__]
            case functools.partial():
                held = [part.func, part.args, part.keywords]
            case property() | functools.cached_property():
                held = [getattr(part, name, None) for name in ("fget", "fset", "func")]
            case _ if _has_attributes(part):
                found = inspection.attributes(part, with_cached=True).items()
                named = [(f"{label}.{name}", value) for name, value in found]
                held = [] if inspection.is_plain_object(part) else inspection.contents(part)
                return [(label, type(part)), *named, *zip(itertools.repeat(label), held)]
            case _:  # a cached or static function, a bound method of a list, or a library's object
                held = [type(part), *inspection.contents(part)]
                if callable(part) or isinstance(part, classmethod):
                    held += [getattr(part, name, None) for name in ("__wrapped__", "__self__")]
        return zip(itertools.repeat(label), held)

    def _named_by(self, function: FunctionType) -> Iterator[Named]:
        code, names = function.__code__, _names_in(function.__code__)
        self.names |= names
        used = names if "globals" in names else _operands(code, "_GLOBAL")
        for name in used & function.__globals__.keys():
            yield name, _Variable(function.__globals__, name)
        for name in _operands(code, "IMPORT_NAME"):
            with suppress(Exception):
                yield name, importlib.import_module(name) if self.settles else sys.modules[name]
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


@functools.lru_cache(maxsize=1024)
def _operands(code: CodeType, ending: str) -> frozenset[str]:
    """The names given to each instruction whose own name has this ending."""
    inner = (_operands(c, ending) for c in code.co_consts if isinstance(c, CodeType))
    own = (step.argval for step in dis.get_instructions(code) if step.opname.endswith(ending))
    return frozenset(own).union(*inner)


def _containers(top: Any, seen: dict[int, Any], others: list[Any]) -> Iterator[Any]:
    """The built-in containers in and below `top`, a level at a time, since tables can be vast.

    Whatever else they hold is added to `others`.
    """
    atoms, built_in, level = inspection.ATOMS, inspection.BUILT_IN, [top]
    while fresh := {id(x): x for x in level if type(x) in built_in and id(x) not in seen}:
        seen.update(fresh)
        yield from fresh.values()
        level = gc.get_referents(*fresh.values())
        if len(level) >= keeping.LARGE and keeping.are_constants(level):
            return
        level = [x for x in level if type(x) not in atoms]
        others += [x for x in level if type(x) not in built_in]


def _is_new(variable: _Variable, looked_up: set[tuple[int, str]]) -> bool:
    before = len(looked_up)
    looked_up.add((id(variable.owner), variable.name))
    return len(looked_up) > before


def _has_attributes(part: Any) -> bool:
    """Whether its attributes are its data, and not a library's private workings."""
    return inspection.is_plain_object(part) or (
        inspection.is_written(type(part))
        and not inspection.is_fixed(part)
        and belongs_to_user(type(part))
    )


def _shared_generators(module: Any, names: set[str]) -> list[Any]:
    """Where the functions of `random` and `numpy.random` keep their state."""
    if module.__name__ == "numpy.random" or (module.__name__ == "numpy" and "random" in names):
        return [importlib.import_module("numpy.random").rand.__self__]
    return [random._inst] if module is random else []


def _is_operator(name: str) -> bool:
    unused = ("__init__", "__post_init__", "__dict__", "__slotnames__")
    return name.startswith("__") and name not in unused and not name.startswith("__annota")


class Watch:
    """Remembers what some objects hold, to tell later whether that has changed, or to put it back.

    O(their size) for each of the three.
    """

    def __init__(self, parts: Iterable[Named]) -> None:
        self._held: list[tuple[str, Any, Any]] = []
        for label, part in parts:
            if type(part) is not tuple and (held := _read(part)) is not None:
                self._held.append((label, part, held))
            if type(part) not in inspection.BUILT_IN and (own := _Attributes.of(part)):
                self._held.append((label, own, _read(own)))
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
        case _Attributes(owner):
            return inspection.attributes(owner)
        case _ if type(part) is random.Random:
            return part.getstate()
        case _ if bits := _bit_generator(part):
            return pickle.dumps(bits.state)
        case itertools.count():
            return repr(part)
        case _ if inspection.is_array(part):
            return part.tobytes() if part.flags.writeable else None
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
        case _Variable():
            part.set(held[0])
        case CellType() if held:
            part.cell_contents = held[0]
        case random.Random():
            part.setstate(held)
        case _ if bits := _bit_generator(part):
            bits.state = pickle.loads(held)
        case _ if inspection.is_array(part) and not part.dtype.hasobject:
            part[...] = sys.modules["numpy"].ndarray(part.shape, part.dtype, held)
        case _Attributes(owner):
            for name in inspection.attributes(owner).keys() - held.keys():
                object.__delattr__(owner, name)
            for name, value in held.items():
                inspection.set_attribute(owner, name, value)


def _bit_generator(part: Any) -> Any:
    """What holds the state of one of NumPy's random generators."""
    is_numpys = type(part).__module__.startswith("numpy.random")
    return getattr(part, "_bit_generator", None) if is_numpys else None
