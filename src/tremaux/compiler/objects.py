"""Attributes and calls: of the problem, of modules, of records, and of built-in values."""

import collections
import dataclasses
import functools
import inspect
from itertools import chain
from operator import getitem
from types import BuiltinFunctionType, FunctionType, MethodType, ModuleType
from typing import Any

from tremaux.compiler import advice, arrays, containers, library, prelude, records, sequences
from tremaux.compiler.flow import Code
from tremaux.compiler.inputs import Ref
from tremaux.compiler.iteration import fields_of, gather, is_array, is_box, is_tuple, present
from tremaux.compiler.refusal import Unsupported
from tremaux.compiler.values import Callee, Int, Known, Lazy, Seq, Tuple, Value, constant
from tremaux.origins import is_standard

_CACHED = type(functools.cache(len))


def attribute(code: Code, owner: Value, name: str) -> Value:
    owner = present(code, owner)
    if isinstance(owner, Known):
        return _of_object(code, owner, name)
    if isinstance(owner, Tuple) and owner.cls is not tuple:
        found = _of_record(code, owner, name)
        if found is not None:
            return found
    if isinstance(owner, Seq) and (owner.kind, name) == ("array", "shape"):
        return code.inline(prelude.arrays.shape, owner)
    kind: str = owner.kind if isinstance(owner, Seq) else "tuple" if is_tuple(owner) else ""
    kind = "int" if isinstance(owner, Int) else "array" if is_array(owner) else kind
    emit = library.METHODS.get(kind, {}).get(name)
    if emit is None:
        others = ", ".join(sorted(library.METHODS.get(kind) or _methods(owner)))
        instead = f"make do with {others}" if others else "write it as a loop"
        raise Unsupported(f"`.{name}` of {owner.describe()} is not compiled; {instead}")
    return Callee(lambda args, keywords: library.invoke(emit, name, code, [owner, *args], keywords))


def _methods(owner: Value) -> list[str]:
    """Those that the stand-in for a container shares with the real one."""
    real = (*dir(set), *dir(collections.Counter), *dir(collections.deque))
    cls = owner.cls if isinstance(owner, Tuple) else object
    return [name for name in dir(cls) if name in real and not name.startswith("_")]


def set_attribute(code: Code, owner: Value, name: str, value: Value) -> None:
    owner = present(code, owner)
    names = (records.fields(owner.cls) if isinstance(owner, Tuple) else None) or ()
    box = owner.items[names.index(name)] if isinstance(owner, Tuple) and name in names else owner
    if not is_box(box):
        raise Unsupported(
            f"`.{name}` is assigned to. Hooks never change `self` or what it holds: keep what "
            "changes in the state"
        )
    sequences.set_item(code, box, constant(0), value)


def _of_object(code: Code, owner: Known, name: str) -> Value:
    if isinstance(getattr(type(owner.object), name, None), property):
        getter = owner.ref.then(type).then(getattr, name).then(getattr, "fget")
        return call(code, code.inputs.value(code, getter), [owner], {})
    built_in = isinstance(owner.object, ModuleType | type)
    return code.inputs.value(code, owner.ref.then(getattr, name), built_in)


def _of_record(code: Code, record: Tuple, name: str) -> Value | None:
    names = records.fields(record.cls) or ()
    if name in names:
        return fields_of(code, Tuple((record.items[names.index(name)],)))[0]
    if name == "_replace" and is_tuple(record):
        return Callee(lambda args, changes: _replaced(record, args, changes))
    member = inspect.getattr_static(record.cls, name, None)
    ref = Ref.to(record.cls).then(getattr, name)
    if isinstance(member, property):
        return call(code, code.inputs.value(code, ref.then(getattr, "fget")), [record], {})
    if isinstance(member, FunctionType):
        method = code.inputs.value(code, ref)

        def bound(args: list[Value], keywords: dict[str, Value]) -> Value:
            result = call(code, method, [record, *args], keywords)
            if isinstance(result, Lazy) and record.cls.__module__ == containers.Dict.__module__:
                result.is_view = name in ("keys", "values", "items")
            return result

        return Callee(bound)
    if member is None or inspect.ismethoddescriptor(member):
        return None
    return code.inputs.value(code, ref, built_in=True)


def _replaced(record: Value, args: list[Value], changes: dict[str, Value]) -> Value:
    names = records.fields(record.cls) if isinstance(record, Tuple) else None
    if not isinstance(record, Tuple) or names is None or args or changes.keys() - set(names):
        raise Unsupported("only fields of a named tuple or a frozen dataclass can be replaced")
    _check_plain(record.cls)
    if records.is_changeable(record.cls):
        raise Unsupported(f"replace() compiles if {record.cls.__name__} is a frozen dataclass")
    pairs = zip(names, record.items, strict=True)
    return Tuple(tuple(changes.get(name, item) for name, item in pairs), record.cls)


def call(code: Code, callee: Value, args: list[Value], keywords: dict[str, Value]) -> Value:
    if isinstance(callee, Callee):
        return callee.call(args, keywords)
    if not isinstance(callee, Known):
        raise Unsupported(f"{callee.describe()} cannot be called")
    function = callee.object

    def part(name: str) -> Value:
        return code.inputs.value(code, callee.ref.then(getattr, name))

    if isinstance(function, BuiltinFunctionType) and function == chain.from_iterable:
        return code.inline(prelude.iterators.chain_all, *args)
    if isinstance(function, MethodType):
        return call(code, part("__func__"), [part("__self__"), *args], keywords)
    if type(function).__hash__ is not None and function in library.FUNCTIONS:
        return library.invoke(library.FUNCTIONS[function], function.__name__, code, args, keywords)
    if function is dataclasses.replace and args:
        return _replaced(args[0], args[1:], keywords)
    if isinstance(function, _CACHED):
        return call(code, part("__wrapped__"), args, keywords)
    if isinstance(function, FunctionType) and not is_standard(function.__code__.co_filename):
        return code.inline(callee, *args, **keywords)
    if isinstance(function, type) and records.fields(function) is not None:
        return _construct(code, callee, args, keywords)
    if emit := arrays.stand_in(function):
        return library.invoke(emit, function.__name__, code, args, keywords)
    raise Unsupported(f"a call to {callee.describe()} is not compiled; {advice.for_call(function)}")


def is_inlined(callee: Value) -> bool:
    """Whether a call of `callee` is nothing but the body of one function."""
    function = getattr(callee, "object", None)
    function = function.__func__ if isinstance(function, MethodType) else function
    return isinstance(function, FunctionType) and function not in library.FUNCTIONS


def _check_plain(cls: Any) -> None:
    """A record that runs code of its own when made is more than its fields."""
    if issubclass(cls, tuple):
        is_plain = "_fields" in vars(cls)
    else:
        is_plain = dataclasses.is_dataclass(cls) and all(f.init for f in dataclasses.fields(cls))
    if not is_plain or records.written(cls, "__post_init__") or records.written(cls, "__init__"):
        raise Unsupported(f"make {cls.__name__} a plain NamedTuple or dataclass")


def _construct(code: Code, cls: Known, args: list[Value], keywords: dict[str, Value]) -> Value:
    _check_plain(cls.object)
    try:
        given = inspect.signature(cls.object).bind(*args, **keywords).arguments
    except TypeError as error:
        raise Unsupported(f"{cls.object.__name__}(): {error}") from None

    def default(name: str) -> Value:
        if issubclass(cls.object, tuple):
            ref = cls.ref.then(getattr, "_field_defaults").then(getitem, name)
        else:
            ref = cls.ref.then(getattr, "__dataclass_fields__").then(getitem, name)
            if ref.follow(code.inputs.problem).default is dataclasses.MISSING:
                return call(
                    code, code.inputs.value(code, ref.then(getattr, "default_factory")), [], {}
                )
            ref = ref.then(getattr, "default")
        return code.inputs.value(code, ref, built_in=True)

    names = records.fields(cls.object) or ()
    items = [given.get(name) or default(name) for name in names]
    if records.is_changeable(cls.object):
        items = [gather(code, "box", Tuple((item,))) for item in items]
    return Tuple(tuple(items), cls.object)
