"""The built-in functions that need no loop, and so are emitted directly."""

import collections
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from tremaux.compiler import containers, cursors, floats, integers, kinds, prelude, sequences
from tremaux.compiler.flow import Code
from tremaux.compiler.inputs import Ref
from tremaux.compiler.iteration import each, gather, is_tuple, present
from tremaux.compiler.operators import binary, sequence_kind
from tremaux.compiler.refusal import Unsupported
from tremaux.compiler.types import FLOAT, INT, PYTHON_KINDS
from tremaux.compiler.values import (
    Bits,
    Float,
    Int,
    Known,
    Lazy,
    Maybe,
    Range,
    Seq,
    Tuple,
    Value,
    constant,
    flag,
)


def whole(code: Code, value: Value) -> Int:
    value = present(code, value)
    if not isinstance(value, Int) or value.kinds & kinds.NUMPY_BOOL:
        raise Unsupported(f"{value.describe()} stands where an integer is needed")
    return value


def number(code: Code, value: Value) -> Int | Float:
    value = present(code, value)
    if not isinstance(value, Int | Float):
        raise Unsupported(f"{value.describe()} stands where a number is needed")
    return value


def range_(code: Code, first: Value, stop: Value | None = None, step: Value | None = None) -> Value:
    ends = (constant(0), first) if stop is None else (first, stop)
    numbers = [whole(code, n) for n in (*ends, step or constant(1))]
    sources = tuple(n.ref or n.constant for n in numbers)
    ref = None if None in sources else Ref(range, sources)
    return replace(cursors.new_range(code, *numbers), ref=ref)


def abs_(code: Code, value: Value) -> Value:
    value = number(code, value)
    if isinstance(value, Float):
        return replace(value, ir=code.intrinsic("fabs", value.ir))
    return integers.absolute(code, value)


def rounded(rounding: str, code: Code, value: Value) -> Value:
    value = number(code, value)
    if isinstance(value, Float):
        return floats.to_int(code, value, rounding)
    if rounding != "trunc" and not value.kinds <= PYTHON_KINDS:  # these go through a float
        value = integers.within(code, value, -floats.EXACT, floats.EXACT)
    return integers.plain(code, value)


def float_(code: Code, value: Value) -> Value:
    return Float(floats.as_float(code, number(code, value)))


def from_libm(name: str, code: Code, value: Value) -> Value:
    return floats.library(code, name, number(code, value))


def tuple_(code: Code, items: Value | None = None) -> Value:
    items = Tuple(()) if items is None else present(code, items)
    if isinstance(items, Tuple) and is_tuple(items):
        return Tuple(items.items)
    return items if sequence_kind(items) == "tuple" else gather(code, "tuple", items)


def ord_(code: Code, character: Value) -> Value:
    character = present(code, character)
    if not (isinstance(character, Seq) and character.kind == "str"):
        raise Unsupported(f"ord() of {character.describe()} is not compiled")
    code.doubt_if(code.b.icmp_unsigned("!=", character.length, code.size(1)))
    return sequences.item_at(code, replace(character, kind="tuple"), code.size(0))


def chr_(code: Code, point: Value) -> Value:
    point = integers.within(code, integers.plain(code, whole(code, point)), 0, 0x10FFFF)
    return gather(code, "str", Tuple((point,)))


def next_(code: Code, items: Value, *default: Value) -> Value:
    if not isinstance(items, Lazy):
        raise Unsupported("next() compiles only on a generator")
    return code.inline(prelude.functions.next_, items, *default)


def _classes(value: Value) -> set[type]:
    """The classes that `value` may have in CPython."""
    match value:
        case Int() | Float():
            return set(map(kinds.as_class, value.kinds))
        case Seq("array"):
            return {kinds.numpy().ndarray}
        case Seq(kind):
            return {{"tuple": tuple, "list": list, "str": str}[kind]}
        case Tuple(_, cls):
            own = (
                (containers.Set, set),
                (containers.FrozenSet, frozenset),
                (containers.Dict, dict),
                (containers.Counter, collections.Counter),
            )
            return {next((real for held, real in own if issubclass(cls, held)), cls)}
        case Bits() | Range() | Lazy():
            return {list if isinstance(value, Bits) else range if isinstance(value, Range) else map}
    raise Unsupported(f"isinstance() of {value.describe()} is not compiled")


def isinstance_(code: Code, value: Value, wanted: Value) -> Value:
    options = wanted.items if isinstance(wanted, Tuple) else (wanted,)
    classes = tuple(option.object for option in options if isinstance(option, Known))
    if len(classes) != len(options) or not all(isinstance(c, type) for c in classes):
        raise Unsupported("isinstance() compiles only with classes named in the call")
    if isinstance(value, Maybe):
        inner, if_none = value.inner, constant(isinstance(None, classes))
        if inner is None:
            return if_none
        return code.choose(value.present, lambda: isinstance_(code, inner, wanted), lambda: if_none)
    answers = {issubclass(cls, classes) for cls in _classes(value)}
    if len(answers) > 1:
        raise Unsupported("isinstance() here depends on the path taken; keep to one class")
    return constant(answers.pop())


def ordered_if_float(code: Code, items: Value, item: Value) -> None:
    is_set = isinstance(items, Tuple) and issubclass(items.cls, containers.FrozenSet)
    is_loose = items.met_a_set if isinstance(items, Lazy) else is_set
    if is_loose and isinstance(present(code, item), Float):
        raise Unsupported("a sum of floats depends on their order; loop over sorted(...)")


def is_same_list(code: Code, a: Seq, b: Seq) -> Value:
    code.refuse_on_lanes("tell a list from an equal one")
    same = code.b.icmp_unsigned("==", a.header or a.data, b.header or b.data)
    return flag(same if a.header else code.b.and_(same, code.negate(code.is_zero(a.length))))


def int_(code: Code, value: Value, *base: Value) -> Value:
    if sequence_kind(present(code, value)) == "str":
        return code.inline(prelude.strings.parsed, present(code, value), *base)
    if base:
        code.doubt()
    return rounded("trunc", code, value)


def is_python_float(code: Code, value: Value) -> Value:
    found = value.kinds if isinstance(value, Float) else INT
    if found > FLOAT:
        raise Unsupported("sum() of integers mixed with floats is not compiled; make all floats")
    return constant(found == FLOAT)


def bit_count(code: Code, value: Any) -> Value:
    return integers.bit_count(code, whole(code, value))


def over_cells(function: Callable[..., Any], code: Code, array: Value) -> Value:
    result = code.inline(function, code.inline(prelude.arrays.cells, array))
    if isinstance(result, Int) and result.type.is_flag:
        return replace(result, kinds=kinds.NUMPY_BOOL)
    return result


def copy_array(code: Code, value: Any) -> Value:
    def produce(add: Callable[[Value], object]) -> None:
        each(code, value, lambda x: add(copy_array(code, x) if isinstance(x, Seq) else x))

    return sequences.collect(code, "array", produce, value.length)


def operator_(symbol: str, code: Code, a: Value, b: Value) -> Value:
    return binary(code, symbol, a, b)
