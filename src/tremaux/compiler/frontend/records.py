"""Classes whose instances compile as a fixed group of fields.

Those are named tuples, dataclasses, enums, plain objects that hold data, and some dicts. An
object that compares by identity has that as its first field.
"""

import copyreg
import dataclasses
import enum
import functools
from typing import Any
from weakref import WeakKeyDictionary

from tremaux.compiler.frontend import classes
from tremaux.compiler.library.containers import DictRecord
from tremaux.compiler.refusal import Unproved
from tremaux.support.inspection import attributes, is_frozen_dataclass, is_written

IDENTITY = "__identity__"
_PYTHONS_OWN = {"_value_", "_name_", "_sort_order_", "__objclass__", "__orig_class__"}

_learnt: WeakKeyDictionary[type, tuple[str, ...]] = WeakKeyDictionary()


class _OfKeys(type):
    """A class of `DictRecord`s, which is made again when it is unpickled."""

    names: tuple[str, ...]


@functools.cache
def of_keys(names: tuple[str, ...]) -> type:
    """The class of the dicts that have these fields. See `field_for`."""
    return _OfKeys(f"dict of {', '.join(names)}", (DictRecord,), {"names": names})


copyreg.pickle(_OfKeys, lambda cls: (of_keys, (cls.names,)))  # type: ignore[arg-type,return-value]


def field_for(key: str) -> str:
    """The name of the field for a key of a dict. No attribute can have it."""
    return repr(key)


def fields(cls: Any) -> tuple[str, ...] | None:
    """The names of the fields of `cls`, or None if it is no record."""
    if isinstance(cls, _OfKeys):
        return cls.names
    if issubclass(cls, tuple):
        return getattr(cls, "_fields", None)
    if dataclasses.is_dataclass(cls):
        return tuple(field.name for field in dataclasses.fields(cls))
    if issubclass(cls, enum.Enum):
        return None if issubclass(cls, enum.Flag) else (IDENTITY, "name", "value")
    return _learnt.get(cls)


def values(record: Any) -> list[Any] | None:
    """The fields of `record`. Those of a plain class are the attributes of the first one seen.

    Raises `Unproved` if it has any other attribute, or lacks one.
    """
    cls = type(record)
    is_plain = all(is_written(base) for base in cls.__mro__[:-1]) and hasattr(record, "__dict__")
    if (
        fields(cls) is None
        and is_plain
        and not callable(record)
        and not isinstance(record, enum.Enum)
    ):
        _learnt[cls] = (IDENTITY, *sorted(vars(record)))
    names = fields(cls)
    if names is None:
        return None
    own = attributes(record, with_cached=cls in _learnt).keys()
    missing = {*names[1:]} - own if cls in _learnt else set[str]()
    if odd := own - {*names} - _PYTHONS_OWN or missing:
        raise Unproved(
            f"`{min(odd)}` is no field of every {cls.__name__}; make it a field of a dataclass"
        )
    return [id(record) if name == IDENTITY else getattr(record, name) for name in names]


def shape(cls: type) -> str:
    """All that the translation takes for granted about a record's class."""
    return f"{fields(cls)} {classes.shape(cls)}"


def has_identity(cls: Any) -> bool:
    return IDENTITY in (fields(cls) or ())


def is_changeable(cls: Any) -> bool:
    """Whether a hook may assign to its fields."""
    return not (issubclass(cls, tuple | enum.Enum) or is_frozen_dataclass(cls))


def compares_fields(cls: Any) -> bool:
    """Whether `==` on the dataclass `cls` compares all of its fields."""
    if not dataclasses.is_dataclass(cls) or not cls.__dataclass_params__.eq:  # type: ignore[union-attr]
        return False
    return all(field.compare for field in dataclasses.fields(cls))
