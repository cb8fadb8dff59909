"""Attributes and calls: of the problem, of modules, of records, and of built-in values."""

import collections
import dataclasses
import inspect
from itertools import chain
from operator import getitem
from types import BuiltinFunctionType, FunctionType, MethodType, ModuleType
from typing import Any

from tremaux.compiler import advice
from tremaux.compiler.frontend import classes, data, records
from tremaux.compiler.frontend.inputs import Ref
from tremaux.compiler.library import allowed, arrays, containers, prelude, tables
from tremaux.compiler.lowering.flow import Code
from tremaux.compiler.lowering.iteration import (
    fields_of,
    gather,
    is_array,
    is_box,
    is_tuple,
    note_use,
    present,
)
from tremaux.compiler.refusal import Unproved, Unsupported
from tremaux.compiler.types import sequences, wrapping
from tremaux.compiler.types.inference import Place, cells_in
from tremaux.compiler.types.values import (
    Callee,
    Int,
    Known,
    Lazy,
    Seq,
    Tuple,
    Value,
    Wrapping,
    constant,
)
from tremaux.support.inspection import CACHED
from tremaux.support.origins import is_generated, is_standard


def attribute(code: Code, owner: Value, name: str) -> Value:
    owner = present(code, owner)
    if isinstance(owner, Known):
        return _of_object(code, owner, name)
    if isinstance(owner, Callee) and name in owner.attributes:
        return owner.attributes[name]
    if isinstance(owner, Wrapping):
        pointer, is_number = wrapping.field(code, owner, name)
        return wrapping.get(code, pointer, constant(0)) if is_number else pointer
    if isinstance(owner, Tuple) and owner.cls is not tuple:
        found = _of_record(code, owner, name)
        if found is not None:
            return found
    if isinstance(owner, Seq) and (owner.kind, name) == ("array", "shape"):
        return code.inline(prelude.arrays.shape, owner)
    kind: str = owner.kind if isinstance(owner, Seq) else "tuple" if is_tuple(owner) else ""
    kind = "int" if isinstance(owner, Int) else "array" if is_array(owner) else kind
    emit = allowed.METHODS.get(kind, {}).get(name)
    if emit is None:
        others = ", ".join(sorted(allowed.METHODS.get(kind) or _methods(owner)))
        instead = f"make do with {others}" if others else "write it as a loop"
        raise Unsupported(f"`.{name}` of {owner.describe()} is not compiled; {instead}")
    return Callee(lambda args, keywords: allowed.invoke(emit, name, code, [owner, *args], keywords))


def _methods(owner: Value) -> list[str]:
    """Those that the stand-in for a container shares with the real one."""
    real = (*dir(set), *dir(collections.Counter), *dir(collections.deque))
    cls = owner.cls if isinstance(owner, Tuple) else object
    return [name for name in dir(cls) if name in real and not name.startswith("_")]


def set_attribute(code: Code, owner: Value, name: str, value: Value) -> None:
    owner = present(code, owner)
    if isinstance(owner, Wrapping):
        return wrapping.put(code, wrapping.field(code, owner, name)[0], constant(0), value)
    if isinstance(owner, Known):
        return code.inputs.set_attribute(code, owner, name, value)
    names = (records.fields(owner.cls) if isinstance(owner, Tuple) else None) or ()
    box = owner.items[names.index(name)] if isinstance(owner, Tuple) and name in names else owner
    if not is_box(box):
        raise Unsupported(f"`.{name}` is assigned to; {advice.KEEP_IN_STATE}")
    sequences.set_item(code, box, constant(0), value)


def _of_object(code: Code, owner: Known, name: str) -> Value:
    if type(classes.class_member(owner.object, name)) is property:
        getter = owner.ref.then(classes.class_member, name).then(getattr, "fget")
        is_super = type(owner.object) is super
        instance = (
            code.inputs.value(code, owner.ref.then(getattr, "__self__")) if is_super else owner
        )
        return call(code, code.inputs.value(code, getter), [instance], {})
    built_in = code.is_kernel or isinstance(owner.object, ModuleType | type)
    return code.inputs.attribute(code, owner, name, built_in)


def _of_record(code: Code, record: Tuple, name: str) -> Value | None:
    names = records.fields(record.cls) or ()
    if name in names:
        return fields_of(code, Tuple((record.items[names.index(name)],)))[0]
    member = classes.member_of(record.cls.__mro__, name)
    if name == "_replace" and is_tuple(record) and is_standard(member.__code__.co_filename):
        return Callee(lambda args, changes: _replaced(record, args, changes))
    note_use(code, record, name)
    ref = Ref.to(record.cls).then(getattr, name)
    if type(member) is property:
        return call(code, code.inputs.value(code, ref.then(getattr, "fget")), [record], {})
    if isinstance(member, FunctionType):
        method = code.inputs.value(code, ref)

        def bound(args: list[Value], keywords: dict[str, Value]) -> Value:
            result = call(code, method, [record, *args], keywords)
            if isinstance(result, Lazy) and record.cls.__module__ == containers.Dict.__module__:
                result.is_view = name in ("keys", "values", "items")
                result.is_set_like = name in ("keys", "items")
            return result

        return Callee(bound)
    if member is None or classes.is_descriptor(member):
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
    if result := code.special_call(callee, Tuple(tuple(args)), keywords):
        return result
    function = callee.object

    def part(name: str) -> Value:
        return code.inputs.value(code, callee.ref.then(getattr, name))

    if isinstance(function, BuiltinFunctionType) and function == chain.from_iterable:
        return code.inline(prelude.iterators.chain_all, *args)
    if isinstance(function, MethodType):
        return call(code, part("__func__"), [code.inputs.receiver(code, callee), *args], keywords)
    if type(function).__hash__ is not None and function in allowed.FUNCTIONS:
        return allowed.invoke(allowed.FUNCTIONS[function], function.__name__, code, args, keywords)
    if function is dataclasses.replace and args:
        return _replaced(args[0], args[1:], keywords)
    if isinstance(function, CACHED):
        return _uncached(code, callee, part("__wrapped__"), args, keywords)
    if isinstance(function, FunctionType) and not is_standard(function.__code__.co_filename):
        return code.inline(callee, *args, **keywords)
    if isinstance(function, type) and records.fields(function) is not None:
        return _construct(code, callee, args, keywords)
    if emit := arrays.stand_in(function):
        return allowed.invoke(emit, function.__name__, code, args, keywords)
    raise Unsupported(f"a call to {callee.describe()} is not compiled; {advice.for_call(function)}")


def _uncached(
    code: Code, cached: Known, function: Value, args: list[Value], keywords: dict[str, Value]
) -> Value:
    """Work out afresh what CPython would look up. `caches` checks the entries that are there."""
    name, key = cached.describe(), id(cached.object)
    given = Tuple(tuple(x for x in (*args, *keywords.values()) if not isinstance(x, Known)))
    for helper in (x.object for x in (*args, *keywords.values()) if isinstance(x, Known)):
        if classes.written(type(helper), "__eq__"):
            raise Unproved(f"{name} is cached, and two of a {type(helper).__name__} may be one key")
    outer, code.inside_cache = code.inside_cache, key
    try:
        result = call(code, function, args, keywords)
    finally:
        code.inside_cache = outer
    try:
        tables.require_key(code, given)
        keys = Place(code.inference, (key, len(given.items))).slot().accept(given.type)
        facts = {fact for cell in cells_in(result.type) for fact in cell.facts}
    except Unsupported as refusal:
        raise Unproved(f"{name} is cached, and {refusal.reason}") from None
    if not data.has_one_class(keys):
        raise Unproved(f"{name} is cached, and takes 1, 1.0 and True for one key; pass one kind")
    if any(isinstance(fact, tuple) and fact != ("changed in", key) for fact in facts):
        raise Unproved(f"{name} is cached, and what it returns is changed; change a copy")
    code.inputs.caches.add(cached.ref)
    return result


def is_inlined(callee: Value) -> bool:
    """Whether a call of `callee` is nothing but the body of one function."""
    function = getattr(callee, "object", None)
    function = function.__func__ if isinstance(function, MethodType) else function
    return isinstance(function, FunctionType) and function not in allowed.FUNCTIONS


def _check_plain(cls: Any) -> None:
    """A record that runs code of its own when made is more than its fields."""
    if issubclass(cls, tuple):
        is_plain = "_fields" in vars(cls)
    else:
        is_plain = dataclasses.is_dataclass(cls) and all(f.init for f in dataclasses.fields(cls))
    runs_code = any(classes.written(cls, name) for name in ("__init__", "__post_init__"))
    is_made_as_usual = cls.__new__ is object.__new__ or is_generated(cls.__new__)
    if not is_plain or runs_code or not is_made_as_usual or inspect.isabstract(cls):
        raise Unproved(f"make {cls.__name__} a plain NamedTuple or dataclass")


def _default_of(cls: type, name: str) -> Any:
    """The constructor's own default, which need not be the field's."""
    return inspect.signature(cls).parameters[name].default


def _construct(code: Code, cls: Known, args: list[Value], keywords: dict[str, Value]) -> Value:
    data.admit_class(cls.object, code.inference)
    _check_plain(cls.object)
    try:
        given = inspect.signature(cls.object).bind(*args, **keywords).arguments
    except TypeError as error:
        raise Unsupported(f"{cls.object.__name__}(): {error}") from None

    def default(name: str) -> Value:
        field = getattr(cls.object, "__dataclass_fields__", {}).get(name)
        if field and field.default_factory is not dataclasses.MISSING:
            ref = cls.ref.then(getattr, "__dataclass_fields__").then(getitem, name)
            return call(code, code.inputs.value(code, ref.then(getattr, "default_factory")), [], {})
        return code.inputs.value(code, cls.ref.then(_default_of, name), built_in=True)

    names = records.fields(cls.object) or ()
    items = [given.get(name) or default(name) for name in names]
    if records.is_changeable(cls.object):
        items = [gather(code, "box", Tuple((item,))) for item in items]
    return Tuple(tuple(items), cls.object)
