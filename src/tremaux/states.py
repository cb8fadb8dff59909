"""What can change inside a state, so that a search never works on data that it shares."""

import copy
import dataclasses
import enum
import numbers
import pickle
from collections.abc import Callable, Iterator
from typing import Any

_ATOMS = (int, str, type(None), bytes, frozenset, range, numbers.Number, enum.Enum)


def mutable_parts(state: Any) -> Iterator[Any]:
    """Each object in `state` that could be changed in place."""
    seen, pending = set(), [state]
    while pending:
        part = pending.pop()
        if isinstance(part, _ATOMS) or callable(part) or id(part) in seen:
            continue
        seen.add(id(part))
        if isinstance(part, tuple):
            pending += part
        elif is_frozen_dataclass(type(part)):
            pending += [getattr(part, field.name) for field in dataclasses.fields(part)]
        else:
            yield part
            if isinstance(part, list) and not set(map(type, part)) <= {int, bool, float}:
                pending += part
            elif isinstance(part, dict):
                pending += part.values()


def is_hashable(value: Any) -> bool:
    try:
        hash(value)
    except TypeError:
        return False
    return True


def is_frozen_dataclass(cls: type) -> bool:
    return dataclasses.is_dataclass(cls) and cls.__dataclass_params__.frozen  # type: ignore[attr-defined]


def fresh_root(start: Callable[[], Any]) -> Any:
    """What `start` returns, copied if it hands out the same list or array every time."""
    root = start()
    return copy.deepcopy(root) if is_handed_out_again(root, start) else root


def is_handed_out_again(root: Any, start: Callable[[], Any]) -> bool:
    parts = {id(part) for part in mutable_parts(root)}
    again = mutable_parts(start()) if parts else ()
    return any(id(part) in parts and compares_by_value(part) for part in again)


def compares_by_value(part: Any) -> bool:
    """If not, it is known by its identity, which a copy would lose."""
    equality: object = type(part).__eq__
    return equality is not object.__eq__


def snapshot(state: Any) -> bytes:
    """Bytes that differ once `state` has been changed in place."""
    try:
        return pickle.dumps(state)
    except (pickle.PicklingError, AttributeError, TypeError):  # it holds a local class or a lambda
        return repr(state).encode()


def is_svg(drawn: str) -> bool:
    """Whether a state as `draw` gave it is a picture, and not text."""
    return drawn.lstrip().startswith(("<svg", "<?xml"))
