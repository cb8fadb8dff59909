"""The allow-list of classes: what a user's class may define, and still be compiled.

The translation knows a fixed set of special methods. Any other could change what an operator, an
attribute or a call means without the compiler seeing it, so a class that has one is refused.
"""

import abc
import enum
import functools
import hashlib
import inspect
import typing
from types import CodeType, FunctionType, MemberDescriptorType, ModuleType
from typing import Any, NamedTuple

from tremaux.compiler.frontend.source import digest_of
from tremaux.compiler.refusal import Unproved
from tremaux.support.inspection import CACHED, is_written
from tremaux.support.origins import is_generated

ARITHMETIC = {
    "+": "add",
    "-": "sub",
    "*": "mul",
    "/": "truediv",
    "//": "floordiv",
    "%": "mod",
    "&": "and",
    "|": "or",
    "^": "xor",
}
COMPARISONS = {"<": "lt", "<=": "le", ">": "gt", ">=": "ge", "==": "eq"}
METACLASSES = (type, abc.ABCMeta, enum.EnumType, type(typing.Protocol))


def _special(names: str) -> frozenset[str]:
    return frozenset(f"__{name}__" for name in names.split())


_OPERATORS = _special(" ".join(f"{n} r{n} i{n}" for n in ARITHMETIC.values()) + " lt le gt ge")
_TRANSLATED = _OPERATORS | _special("eq hash bool len iter contains getitem setitem delitem")
"""The translation calls these. On a tuple it calls only the operators."""
_NEVER_REACHED = _special(
    "new new_member init post_init init_subclass class_getitem annotate annotate_func repr str "
    "format neg pos abs call copy deepcopy replace reduce reduce_ex getstate setstate getnewargs "
    "dict weakref doc subclasshook"
)
"""Compiled code never runs these: whatever would is refused where it stands."""


class _Pair(NamedTuple):
    first: int


_FIELDS = (MemberDescriptorType, type(_Pair.first))
_BOUND_AT_ONCE = (FunctionType, staticmethod, classmethod, functools.cached_property, CACHED)


def is_users(cls: type) -> bool:
    """Whether a class is neither Python's, nor one of the compiler's stand-ins for a container."""
    return is_written(cls) and not cls.__module__.startswith("tremaux.compiler")


def written(cls: Any, name: str) -> Any:
    """The method `name` of `cls`, if someone wrote it: not inherited from C, nor generated."""
    method = member_of(cls.__mro__, name)
    return method if isinstance(method, FunctionType) and not is_generated(method) else None


def require_known(cls: type, fields: tuple[str, ...] = ()) -> None:
    """Raise `Unproved` unless instances of `cls` do only what the translation does for them."""
    if type(cls) not in METACLASSES:
        raise _refusal(cls, f"has the metaclass {type(cls).__name__}")
    is_enum = issubclass(cls, enum.Enum)
    allowed = _NEVER_REACHED | (_OPERATORS if issubclass(cls, tuple) else _TRANSLATED)
    for base in cls.__mro__:
        if base in (object, tuple) or base.__module__ in ("enum", "abc", "typing"):
            continue
        if not is_written(base):
            if is_enum and base in (int, str):  # no operation on such a member compiles
                continue
            raise _refusal(cls, f"is a kind of {base.__name__}")
        for name, member in vars(base).items():
            if name in fields and is_descriptor(member) and not isinstance(member, _FIELDS):
                raise _refusal(cls, f"works out its field `{name}`")
            if _is_override(name, member) and not _is_allowed(name, member, allowed):
                raise _refusal(cls, f"defines `{name}`")


def _is_override(name: str, member: Any) -> bool:
    """Whether `member` changes what Python does, and is not mere data such as `__module__`."""
    if not (name.startswith("__") and name.endswith("__")):
        return False
    if member is None:
        return name != "__hash__"
    return (callable(member) or is_descriptor(member)) and not is_generated(member)


def _is_allowed(name: str, member: Any, allowed: frozenset[str]) -> bool:
    return name in _NEVER_REACHED or (name in allowed and isinstance(member, FunctionType))


def _refusal(cls: type, trouble: str) -> Unproved:
    return Unproved(
        f"{cls.__name__} {trouble}, which compiled code would ignore; keep the data in a plain "
        "NamedTuple or dataclass, and call a method by its name"
    )


def shape(cls: type) -> str:
    """Changes whenever the class is given other members, so that compiled code can guard it."""
    fields = getattr(cls, "__dataclass_fields__", {}).values()
    parts: list[Any] = [type(cls).__name__, getattr(cls, "__dataclass_params__", None)]
    parts += [getattr(cls, "_fields", None), [(f.name, f.init, f.compare) for f in fields]]
    parts += [base.__name__ for base in cls.__mro__]
    for base in filter(is_written, cls.__mro__):
        for name, member in list(vars(base).items()):
            code = getattr(getattr(member, "__func__", member), "__code__", None)
            if isinstance(code, CodeType) or is_descriptor(member) or member is None:
                parts.append((name, digest_of(code) if code else type(member).__name__))
    return hashlib.sha256(repr(parts).encode()).hexdigest()


def class_member(owner: Any, name: str) -> Any:
    """What the class of `owner` has under `name`, found without running any code."""
    if type(owner) is not super:
        return member_of(type(owner).__mro__, name)
    bases = owner.__self_class__.__mro__  # type: ignore[attr-defined]
    return member_of(bases[bases.index(owner.__thisclass__) + 1 :], name)  # type: ignore[attr-defined]


def stored_attribute(owner: Any, name: str) -> Any:
    """`getattr`, refused where it would run code that might answer otherwise the next time."""
    cls = type(owner)
    if cls is super:
        member = class_member(owner, name)
    elif cls is ModuleType or not (is_written(cls) or isinstance(owner, type)):
        member = None
    elif written(cls, "__getattribute__"):
        raise _refusal(cls, "defines `__getattribute__`")
    else:
        member = inspect.getattr_static(owner, name, member_of)
        if member is member_of and written(cls, "__getattr__"):
            raise _refusal(cls, "defines `__getattr__`")
        if not isinstance(owner, type) and member is not class_member(owner, name):
            member = None  # it is on the instance, and so is only data
    is_from_class = isinstance(owner, type)  # which gives a property itself, or an enum's member
    harmless = (*_BOUND_AT_ONCE, *_FIELDS, *((property, enum.property) if is_from_class else ()))
    if is_descriptor(member) and type(member) not in harmless and _runs_code(member):
        raise _refusal(owner if is_from_class else cls, f"works out `{name}`")
    return getattr(owner, name)


def _runs_code(member: Any) -> bool:
    """Whether a descriptor runs Python code of its own."""
    return isinstance(member, property) or is_written(type(member))


def member_of(bases: tuple[type, ...], name: str) -> Any:
    return next((vars(base)[name] for base in bases if name in vars(base)), None)


def is_slot(member: Any) -> bool:
    return isinstance(member, MemberDescriptorType)


def is_descriptor(member: Any) -> bool:
    return hasattr(type(member), "__get__")
