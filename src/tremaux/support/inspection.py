"""Look inside a state: what can change in it, a copy of it, and whether two are alike.

None of this recurses on a long chain of objects, and a plain copy runs none of the user's code.
"""

import copy
import copyreg
import enum
import functools
import numbers
import sys
from array import array
from collections import deque
from collections.abc import Callable, Container, Iterator
from contextlib import suppress
from types import BuiltinFunctionType, FunctionType, MethodType, ModuleType, SimpleNamespace
from typing import Any

from tremaux.support.origins import file_of, is_standard

ATOMS: frozenset[type] = frozenset({int, bool, float, str, bytes, type(None), range})
_CODE = (type, ModuleType, FunctionType, MethodType, BuiltinFunctionType)
_FIXED: tuple[type, ...] = (*ATOMS, numbers.Number, enum.Enum, *_CODE)
_COLLECTIONS = (list, tuple, deque, set, frozenset)


def is_written(cls: type) -> bool:
    """Whether a class is someone's own, and not one of Python's containers or numbers."""
    is_made_at_run_time = bool(cls.__flags__ & 1 << 9)
    return is_made_at_run_time and cls.__module__ not in ("collections", "fractions", "decimal")


def is_plain_object(value: Any) -> bool:
    """Whether `value` is nothing more than its attributes."""
    cls: Any = type(value)
    return _is_plain_class(cls)


@functools.lru_cache(maxsize=256)
def _is_plain_class(cls: Any) -> bool:
    files = (file_of(base) for base in cls.__mro__[:-1] if base.__module__ not in ("typing", "abc"))
    is_pure = all(file is not None and not is_standard(file) for file in files)
    return cls is SimpleNamespace or (is_pure and is_written(cls) and not hasattr(cls, "__del__"))


def is_frozen_dataclass(cls: type) -> bool:
    return hasattr(cls, "__dataclass_params__") and cls.__dataclass_params__.frozen


def is_array(value: Any) -> bool:
    numpy = sys.modules.get("numpy")
    return numpy is not None and isinstance(value, getattr(numpy, "ndarray", ()))


def attributes(value: Any) -> dict[str, Any]:
    """Those of an object, less the ones that it works out and keeps when first asked."""
    slots, cached = _layout_of(value.__class__)
    found = dict(vars(value)) if type(value).__dictoffset__ else {}
    for name in slots:
        with suppress(AttributeError):
            found[name] = object.__getattribute__(value, name)
    for name in cached:
        found.pop(name, None)
    return found


@functools.lru_cache(maxsize=256)
def _layout_of(cls: Any) -> tuple[list[str], list[str]]:
    members = (member for base in cls.__mro__ for member in list(vars(base).items()))
    cached = [name for name, member in members if isinstance(member, functools.cached_property)]
    return copyreg._slotnames(cls), cached  # type: ignore[attr-defined]


def contents(value: Any) -> list[Any]:
    """What `value` holds, if it is a container or a plain object and not only of atoms."""
    if isinstance(value, _COLLECTIONS):
        items = list(value)
    elif isinstance(value, dict):
        items = [*value, *value.values()]
    elif is_array(value):
        items = value.ravel().tolist() if value.dtype.hasobject else []
    else:
        items = list(attributes(value).values()) if is_plain_object(value) else []
    return [] if ATOMS.issuperset(map(type, items)) else items


def is_fixed(value: Any) -> bool:
    """Whether `value` is a number, a string or the like, with nothing inside to look at."""
    is_numpy_scalar = type(value).__module__ == "numpy" and not is_array(value)
    return isinstance(value, _FIXED) or is_numpy_scalar


def is_immutable(value: Any) -> bool:
    return isinstance(value, tuple | frozenset) or is_frozen_dataclass(type(value))


def mutable_parts(state: Any, skipped: Container[int] = ()) -> Iterator[Any]:
    """Each object in `state` that could be changed in place. `skipped` are `id`s to leave out."""
    seen, pending = set(), [state]
    while pending:
        part = pending.pop()
        if type(part) in ATOMS or id(part) in seen or id(part) in skipped or is_fixed(part):
            continue
        seen.add(id(part))
        if not is_immutable(part):
            yield part
        pending += contents(part)


def can_change(state: Any) -> bool:
    return any(True for _ in mutable_parts(state))


def copied(state: Any, kept: Container[int] = (), twins: dict[int, Any] | None = None) -> Any:
    """A copy of `state`, which shares with it only what cannot change and the `id`s in `kept`.

    `twins` is filled with the copy of each part, under the part's `id`. If it is given, an object
    that only its own code can copy is shared too.
    """
    made: dict[int, Any] = {} if twins is None else twins
    parts = list(mutable_parts(state, kept))
    for part in parts:
        made[id(part)] = _shallow_copy(part, may_run_code=twins is None)

    def twin(value: Any) -> Any:
        if type(value) in ATOMS or id(value) in kept:
            return value
        if id(value) not in made and is_immutable(value):
            made[id(value)] = _rebuilt(value, twin)
        return made.get(id(value), value)

    try:
        # Objects come before the sets and dicts that may need their attributes for a hash.
        for part in sorted(parts, key=lambda part: isinstance(part, set | dict)):
            if made[id(part)] is not part:
                _fill(made[id(part)], part, twin)
        return twin(state) if parts else state
    except RecursionError:  # a very long chain of tuples
        return state


def _shallow_copy(part: Any, may_run_code: bool) -> Any:
    cls = type(part)
    if is_plain_object(part):
        return cls() if cls is SimpleNamespace else object.__new__(cls)
    if cls in (list, set, dict, bytearray) or is_array(part):
        return part.copy()
    if cls is array or cls.__module__ == "collections":
        return copy.copy(part)
    with suppress(Exception):
        return copy.deepcopy(part) if may_run_code else part
    return part


def _fill(target: Any, part: Any, twin: Callable[[Any], Any]) -> None:
    if is_plain_object(part):
        for name, value in attributes(part).items():
            set_attribute(target, name, twin(value))
    elif isinstance(part, dict) and contents(part):
        pairs = {twin(key): twin(value) for key, value in part.items()}
        refill(target, pairs)
    elif isinstance(part, _COLLECTIONS) and contents(part):
        refill(target, list(map(twin, part)))


def set_attribute(target: Any, name: str, value: Any) -> None:
    """Store `value`, with no thought of a property or of `__setattr__`."""
    if name in _layout_of(target.__class__)[0]:
        object.__setattr__(target, name, value)
    else:
        vars(target)[name] = value


def refill(container: Any, items: Any) -> None:
    container.clear()
    if isinstance(container, dict):
        for key, value in items.items():
            container[key] = value
    else:
        (container.update if isinstance(container, set) else container.extend)(items)


def _rebuilt(value: Any, twin: Callable[[Any], Any]) -> Any:
    """A tuple, frozenset or frozen dataclass, with the twin of each thing that it holds."""
    held = contents(value)
    items = list(map(twin, held))
    if all(new is old for new, old in zip(items, held, strict=True)):
        return value
    if isinstance(value, tuple | frozenset):
        base: Any = tuple if isinstance(value, tuple) else frozenset
        return base.__new__(type(value), items)
    _fill(rebuilt := object.__new__(type(value)), value, twin)
    return rebuilt


def are_alike(first: Any, second: Any, exactly: bool = False) -> bool:
    """Whether two values hold equal things in the same places. `exactly` tells 1 from 1.0."""
    seen, pending = {}, [(first, second)]
    while pending:
        a, b = pending.pop()
        if a is b or (id(a), id(b)) in seen:
            continue
        if type(a) is not type(b) and (exactly or not (is_fixed(a) and is_fixed(b))):
            return False
        if is_plain_object(a) and not is_fixed(a):
            left, right = (sorted(attributes(x).items(), key=lambda pair: pair[0]) for x in (a, b))
        elif isinstance(a, dict):
            left, right = list(a.items()), list(b.items())
        elif isinstance(a, list | tuple | deque) and (exactly or contents(a) or contents(b)):
            left, right = list(a), list(b)
        elif _are_equal(a, b):
            continue
        else:
            return False
        if len(left) != len(right):
            return False
        seen[id(a), id(b)] = a, b  # kept, so that nothing else gets their ids
        pending += zip(left, right, strict=True)
    return True


def _are_equal(a: Any, b: Any) -> bool:
    """Objects that are known only by their identity cannot be told from their copies."""
    if is_array(a):
        return bool(a.shape == b.shape and (a.dtype.hasobject or a.tobytes() == b.tobytes()))
    if isinstance(a, set | frozenset) and not all(map(compares_by_value, contents(a))):
        return len(a) == len(b)
    if isinstance(a, enum.Enum | type):
        return bool(a == b)
    try:
        return not compares_by_value(a) or callable(a) or bool(a == b) or bool(a != a and b != b)
    except Exception:
        return True


def is_hashable(value: Any) -> bool:
    try:
        hash(value)
    except TypeError:
        return False
    return True


def fresh_root(start: Callable[[], Any]) -> Any:
    """What `start` returns, copied if it hands out the same list or array every time."""
    root = start()
    parts = {id(part) for part in mutable_parts(root)}
    again = [part for part in mutable_parts(start()) if id(part) in parts] if parts else []
    kept = {id(part) for part in again if not compares_by_value(part)}
    return copied(root, kept) if again else root


def compares_by_value(part: Any) -> bool:
    """If not, it is known by its identity, which a copy would lose."""
    equality: object = type(part).__eq__
    return equality is not object.__eq__ or part is None


def is_svg(drawn: str) -> bool:
    """Whether a state as `draw` gave it is a picture, and not text."""
    return drawn.lstrip().startswith(("<svg", "<?xml"))
