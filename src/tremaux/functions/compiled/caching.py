"""`functools.cache` and `lru_cache`, as a dict from arguments to results."""

import functools
from typing import Any

from tremaux.compiler.frontend import data
from tremaux.compiler.library import containers
from tremaux.compiler.lowering import objects
from tremaux.compiler.lowering.flow import Code
from tremaux.compiler.lowering.operators import sequence_kind
from tremaux.compiler.refusal import Unproved, Unsupported
from tremaux.compiler.types import layout
from tremaux.compiler.types.inference import INT, Place
from tremaux.compiler.types.values import NONE, Callee, Int, Known, Tuple, Value, constant
from tremaux.functions.insides import entries_of

_USUAL_SIZE = 128


def looked_up(table: Any, key: Any, work_out: Any, most: Any, counts: Any) -> Any:
    """This is itself compiled. A cache that would drop an entry is left to the interpreter."""
    at = table.position(key)
    if counts is not None:
        counts[at < 0] += 1
    if at >= 0:
        return table.held[at]
    table[key] = result = work_out()
    if most is not None and len(table) > most:
        raise NotImplementedError
    return result


def decorate(code: Code, decorator: Any, args: Value, keywords: dict[str, Value]) -> Value:
    """A cache that is made during the call."""
    given = (*args.items, *keywords.values()) if isinstance(args, Tuple) else None
    if given is None or len(given) > 1 or keywords.keys() - {"maxsize"}:
        raise Unsupported("`lru_cache` is compiled with no argument but `maxsize`")
    most: Value = NONE if decorator is functools.cache else constant(_USUAL_SIZE)
    if given and isinstance(given[0], Callee | Known) and not keywords:
        return _cached(code, given[0], most)
    most = given[0] if given else most
    if decorator is functools.cache or not (most is NONE or getattr(most, "constant", None)):
        raise Unsupported("`maxsize` is compiled if it is None, or a number that is written out")
    return Callee(lambda functions, _: _cached(code, functions[0], most))


def _cached(code: Code, function: Value, most: Value) -> Value:
    place = code.place("cache")
    name = place.key, "cache"  # a variable, so that a recursive function is handed it
    code.variables[name] = code.inline(containers.new_dict)

    def table() -> Value:
        if not isinstance(found := code.variables.get(name), Tuple):
            raise Unsupported("this cached function outlives the code that made it")
        return found

    def cached(args: list[Value], keywords: dict[str, Value]) -> Value:
        key = _key(code, place, Tuple(tuple(args)), keywords)
        work_out = Callee(lambda *_: objects.call(code, function, args, {}))
        return code.inline(looked_up, table(), key, work_out, most, NONE)

    clear = Callee(lambda *_: code.inline(containers.Dict.clear, table()))
    return Callee(cached, {"cache_clear": clear})


def call(code: Code, cached: Known, args: Value, keywords: dict[str, Value]) -> Value:
    """A cache that was there before. Its own dict is an input, and is written back."""
    if not code.inputs.guard(cached.ref.then(_is_plain)):
        raise Unproved(
            f"the cache of {cached.describe()} has a `maxsize` or is `typed`; use `functools.cache`"
        )
    given = list(args.items) if isinstance(args, Tuple) else []
    owner = given[0] if given and isinstance(given[0], Known) else None
    place = Place(code.inference, (id(cached.object), "cache"))
    key: Value = _key(code, place, Tuple(tuple(given[1:])) if owner else args, keywords)
    if len(given) == 1 and _stands_alone(given[0]):
        key = key.items[0]  # type: ignore[attr-defined]
    function = code.inputs.value(code, cached.ref.then(getattr, "__wrapped__"))
    table, counts = code.inputs.cache(code, cached, owner)  # type: ignore[attr-defined]
    table.items[0].cell.mark("hidden")
    work_out = Callee(lambda *_: objects.call(code, function, given, {}))
    return code.inline(looked_up, table, key, work_out, NONE, counts)


def _key(code: Code, place: Place, args: Value, keywords: dict[str, Value]) -> Value:
    if keywords or not isinstance(args, Tuple):
        raise Unsupported("a cached function is compiled only with its arguments in their places")
    key = layout.settle(code, args)
    if len(args.items) == 1:  # as a lone argument, 1 is not the same key as 1.0 or True
        kind = place.inside("lone").slot().accept(key.type).items[0]  # type: ignore[union-attr]
        if not data.has_one_class(kind) or hasattr(kind, "inner"):
            raise Unproved("a cached function takes one argument, of several kinds; keep to one")
    return key


def _is_plain(cached: Any) -> bool:
    return bool(cached.cache_parameters() == {"maxsize": None, "typed": False})


def _stands_alone(argument: Value) -> bool:
    """Whether `functools` takes such a lone argument for the key, and not a tuple of it."""
    is_int = isinstance(argument, Int) and argument.kinds == INT
    if not (is_int or sequence_kind(argument) == "str"):
        return False
    sample, probe = 0 if is_int else "", functools.cache(repr)
    probe(sample)
    return sample in entries_of(probe)
