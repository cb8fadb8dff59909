"""Look inside a state: what can change in it, a copy of it, and whether two are alike.

None of this recurses on a long chain of objects, and a plain copy runs none of the user's code.
"""

import copy
import copyreg
import enum
import functools
import numbers
import operator
import sys
from array import array
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Container, Iterator
from contextlib import suppress
from types import BuiltinFunctionType, FunctionType, MethodType, ModuleType, SimpleNamespace
from typing import Any

from tremaux.support.origins import file_of, is_standard
from tremaux.support.sets import exact_copy

ATOMS: frozenset[type] = frozenset({int, bool, float, str, bytes, type(None), range})
_CODE = (type, ModuleType, FunctionType, MethodType, BuiltinFunctionType)
_FIXED: tuple[type, ...] = (*ATOMS, numbers.Number, enum.Enum, *_CODE)
_COLLECTIONS = (list, tuple, deque, set, frozenset)
_MIXINS = ("typing", "abc", "collections.abc")
CACHED = type(functools.cache(len))
BUILT_IN: frozenset[type] = frozenset({list, tuple, dict, set, frozenset})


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
    if cls is SimpleNamespace:
        return True
    bases = [base for base in cls.__mro__[1:-1] if base.__module__ not in _MIXINS]
    if hasattr(cls, "__del__") or not all(map(_only_holds_data, (cls, *bases))):
        return False
    try:
        object.__new__(cls)
    except TypeError:  # a part of it is written in C
        return False
    return True


def _only_holds_data(cls: type) -> bool:
    """Most of Python's own classes keep caches and locks, which are no part of a search."""
    if cls.__module__ in ("collections", "argparse"):
        return True
    file = file_of(cls)
    return is_written(cls) and file is not None and not is_standard(file)


def is_frozen_dataclass(cls: type) -> bool:
    return hasattr(cls, "__dataclass_params__") and cls.__dataclass_params__.frozen


def is_array(value: Any) -> bool:
    numpy = sys.modules.get("numpy")
    return numpy is not None and isinstance(value, getattr(numpy, "ndarray", ()))


def attributes(value: Any, with_cached: bool = False) -> dict[str, Any]:
    """Those of an object. The values of its `cached_property`s count only `with_cached`."""
    slots, cached = _layout_of(value.__class__)
    found = dict(getattr(value, "__dict__", ())) if type(value).__dictoffset__ else {}
    for name in slots:
        with suppress(AttributeError):
            found[name] = object.__getattribute__(value, name)
    for name in () if with_cached else cached:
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
        items = list(attributes(value, with_cached=True).values()) if is_plain_object(value) else []
    return [] if ATOMS.issuperset(map(type, items)) else items


def is_fixed(value: Any) -> bool:
    """Whether `value` is a number, a string or the like, with nothing inside to look at."""
    cls: Any = type(value)
    return _is_fixed_class(cls)


@functools.lru_cache(maxsize=256)
def _is_fixed_class(cls: Any) -> bool:
    is_numpy_scalar = any(base.__name__ == "generic" for base in cls.__mro__[1:])
    return issubclass(cls, _FIXED) or (cls.__module__ == "numpy" and is_numpy_scalar)


def is_immutable(value: Any) -> bool:
    return isinstance(value, tuple | frozenset) or is_frozen_dataclass(type(value))


def parts(state: Any, skipped: Container[int] = ()) -> Iterator[Any]:
    """Each container and object in `state`, once. `skipped` are `id`s to leave out."""
    seen, pending = set(), [state]
    while pending:
        part = pending.pop()
        if type(part) in ATOMS or id(part) in seen or id(part) in skipped or is_fixed(part):
            continue
        seen.add(id(part))
        yield part
        pending += contents(part)


def mutable_parts(state: Any, skipped: Container[int] = ()) -> Iterator[Any]:
    """Those of its `parts` that could be changed in place."""
    return (part for part in parts(state, skipped) if not is_immutable(part))


def is_private(holder: list[Any]) -> bool:
    """Whether the program has no way to reach what `holder` holds, except through `holder`.

    Reference counts show this.

    O(those parts), however large the rest of the program's data is. False may mean "not sure".
    """
    found: list[Any] = [
        [],
        *(part for part in parts(holder) if contents(part) or not is_immutable(part)),
    ]
    links = Counter(id(item) for part in found for item in contents(part))
    if any(is_array(part) and part.base is not None for part in found):
        return False
    alone, _, *counts = [sys.getrefcount(part) - links[id(part)] for part in found]
    return all(count <= alone for count in counts)


def can_change(state: Any) -> bool:
    return any(True for _ in mutable_parts(state))


def copied(
    state: Any,
    kept: Container[int] = (),
    twins: dict[int, Any] | None = None,
    is_root: bool = False,
) -> Any:
    """A copy of `state`, which shares with it only what cannot change and the `id`s in `kept`.

    `twins` is filled with the copy of each part, under the part's `id`. If it is given, an object
    that only its own code can copy is shared too. The sets of a root keep their order.
    """
    made: dict[int, Any] = {} if twins is None else twins
    changeable = list(mutable_parts(state, kept))
    for part in changeable:
        is_exact = is_root and type(part) is set and _are_values(part)
        made[id(part)] = exact_copy(part) if is_exact else _shallow_copy(part, twins is None)

    def is_pending(value: Any) -> bool:
        return is_immutable(value) and id(value) not in made and id(value) not in kept

    def twin(value: Any) -> Any:
        if type(value) in ATOMS:
            return value
        chain = [value] if is_pending(value) else []
        while chain:  # a tuple is made after the tuples inside it
            if inner := list(filter(is_pending, contents(chain[-1]))):
                made[id(chain[-1])] = chain[-1]  # so that a cycle ends
                chain += inner
            else:
                last = chain.pop()
                made[id(last)] = _rebuilt(last, twin)
        return made.get(id(value), value)

    for part in changeable:
        if made[id(part)] is not part:
            _fill(made[id(part)], part, twin)
    return twin(state) if changeable else state


def _are_values(keys: Any) -> bool:
    return not can_change(tuple(keys))


def _shallow_copy(part: Any, may_run_code: bool) -> Any:
    cls = type(part)
    if cls in (list, set, dict, bytearray) or is_array(part):
        return part.copy()
    if is_plain_object(part):  # with its attributes at once, which a set may need for a hash
        _fill(blank := cls() if cls is SimpleNamespace else object.__new__(cls), part, lambda x: x)
        return blank
    if cls is array or cls.__module__ == "collections":
        return copy.copy(part)
    with suppress(Exception):
        return copy.deepcopy(part) if may_run_code else part
    return part


def _fill(target: Any, part: Any, twin: Callable[[Any], Any]) -> None:
    if is_plain_object(part):
        for name, value in attributes(part, with_cached=True).items():
            set_attribute(target, name, twin(value))
    elif not (held := contents(part)):
        return
    elif isinstance(part, dict):
        refill(target, {twin(key): twin(value) for key, value in part.items()})
    elif isinstance(part, _COLLECTIONS):
        if not all(map(operator.is_, items := list(map(twin, held)), held)):
            refill(target, items)
    else:  # an array of objects
        for index, item in enumerate(held):
            target.flat[index] = twin(item)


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


def are_alike(first: Any, second: Any, exactly: bool = False, loosely: bool = False) -> bool:
    """Whether two values hold equal things in the same places.

    `exactly` tells 1 from 1.0. `loosely` overlooks the keys of a `Counter` or a `defaultdict` that
    only have its default, and the order of the others.
    """
    seen, pending = {}, [(first, second)]
    while pending:
        a, b = pending.pop()
        if a is b or (id(a), id(b)) in seen:
            continue
        if type(a) is not type(b) and (exactly or not (is_fixed(a) and is_fixed(b))):
            return False
        if is_plain_object(a) and not is_fixed(a):
            left, right = (sorted(attributes(x).items(), key=lambda pair: pair[0]) for x in (a, b))
        elif loosely and (default := _default_of(a)) is not None:
            left, right = ([(key, x.get(key, default)) for key in {**a, **b}] for x in (a, b))
        elif isinstance(a, dict):
            left, right = list(a.items()), list(b.items())
        elif isinstance(a, list | tuple | deque) and (
            exactly or contents(a) or contents(b) or not _are_equal(a, b)  # it may hold a NaN
        ):
            left, right = list(a), list(b)
        elif _are_equal(a, b):
            left = right = []
        else:
            return False
        if len(left) != len(right):
            return False
        seen[id(a), id(b)] = a, b  # kept, so that nothing else gets their ids
        pending += zip(left, right, strict=True)
    return True


def _default_of(table: Any) -> Any:
    if isinstance(table, defaultdict) and table.default_factory in (int, *BUILT_IN):
        return table.default_factory()
    return 0 if isinstance(table, Counter) else None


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
    own = {id(part) for part in mutable_parts(root)}
    again = [part for part in mutable_parts(start()) if id(part) in own] if own else []
    kept = {id(part) for part in again if not compares_by_value(part)}
    return copied(root, kept, is_root=True) if again else root


def compares_by_value(part: Any) -> bool:
    """If not, it is known by its identity, which a copy would lose."""
    equality: object = type(part).__eq__
    return equality is not object.__eq__ or part is None


def is_svg(drawn: str) -> bool:
    """Whether a state as `draw` gave it is a picture, and not text."""
    return drawn.lstrip().startswith(("<svg", "<?xml"))
