"""The built-in functions that need no loop, and so are emitted directly."""

import collections
import re
from dataclasses import replace
from typing import Any

from tremaux.compiler.frontend import classes
from tremaux.compiler.frontend.inputs import Ref, literal
from tremaux.compiler.library import containers, prelude, raw
from tremaux.compiler.lowering.flow import Code
from tremaux.compiler.lowering.iteration import (
    class_of,
    gather,
    is_array,
    is_record_of,
    is_tuple,
    present,
)
from tremaux.compiler.lowering.operators import binary, sequence_kind
from tremaux.compiler.refusal import Unproved, Unsupported
from tremaux.compiler.types import cursors, floats, integers, kinds, sequences, wrapping
from tremaux.compiler.types.inference import FLOAT, INFINITE, INT, PYTHON_KINDS
from tremaux.compiler.types.values import (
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
)

_DATA = (int, float, bool, str, tuple, list, set, frozenset, dict)
"""What no generator is an instance of."""


def whole(code: Code, value: Value) -> Int:
    value = present(code, value)
    if isinstance(value, Float) and value.kinds == INT | INFINITE:
        value = floats.to_int(code, value, "trunc")
    if not isinstance(value, Int) or value.kinds & kinds.NUMPY_BOOL:
        raise Unsupported(f"{value.describe()} stands where only an integer compiles")
    return value


def number(code: Code, value: Value) -> Int | Float:
    value = present(code, value)
    if not isinstance(value, Int | Float):
        raise Unsupported(f"{value.describe()} stands where a number is needed")
    return value


def range_(code: Code, first: Value, stop: Value | None = None, step: Value | None = None) -> Value:
    ends = (constant(0), first) if stop is None else (first, stop)
    if wrapping.is_among(*ends, step or first):
        return code.inline(raw.counted, *ends, step or constant(1))
    numbers = [whole(code, n) for n in (*ends, step or constant(1))]
    sources = tuple(n.ref or n.constant for n in numbers)
    ref = None if None in sources else Ref(range, sources)
    return replace(cursors.new_range(code, *numbers), ref=ref)


def abs_(code: Code, value: Value) -> Value:
    value = number(code, value)
    if isinstance(value, Float):
        return Float(code.intrinsic("fabs", value.ir), kinds.of_result("+", value.kinds, INT))
    return integers.absolute(code, value)


def rounded(rounding: str, code: Code, value: Value) -> Value:
    value = number(code, value)
    if isinstance(value, Float):
        return floats.to_int(code, value, rounding)
    if rounding != "trunc" and not value.kinds <= PYTHON_KINDS:  # these go through a float
        value = integers.within(code, value, -floats.EXACT, floats.EXACT)
    return integers.plain(code, value)


def whole_part(code: Code, value: Value) -> Value:
    value = number(code, value)
    if isinstance(value, Float):
        is_finite = floats.is_finite(code, value.ir)
        value = Float(code.b.select(is_finite, value.ir, value.ir.type(0.0)))
    return rounded("trunc", code, value)


def round_(code: Code, value: Value, ndigits: Value | None = None) -> Value:
    if ndigits is None:
        return rounded("roundeven", code, value)
    value = number(code, value)
    if not value.kinds <= PYTHON_KINDS:
        raise Unsupported("NumPy rounds to digits in a way of its own; wrap the value in float()")
    digits = integers.within(code, integers.plain(code, whole(code, ndigits)), 0, 15)
    if isinstance(value, Int):
        return integers.plain(code, value)
    result = number(code, code.inline(prelude.reals.rounded, Float(value.ir), digits))
    return Float(result.ir, kinds.of_result("+", value.kinds, INT))


def format_(code: Code, value: Value, spec: Value) -> Value:
    written = literal(spec)
    is_known = written is None or re.fullmatch("(?=.)[0-9]{0,6}[bdx]?", written)
    if not (is_known and isinstance(present(code, value), Int)):
        raise Unsupported(
            "a format compiles only for an integer, as a width and `b`, `d` or `x`, such as `08b`"
        )
    read = prelude.strings.read_format
    parts = Tuple(tuple(map(constant, read(written)))) if written else code.inline(read, spec)
    assert isinstance(parts, Tuple)
    return code.inline(prelude.strings.formatted, value, *parts.items)


def float_(code: Code, value: Value | None = None) -> Value:
    return Float(floats.as_float(code, number(code, value or constant(0))))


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


def iter_(code: Code, items: Value) -> Value:
    items = present(code, items)
    if isinstance(items, Int | Float):
        code.doubt()
    return code.inline(prelude.iterators.chain, items)


def next_(code: Code, items: Value, *default: Value) -> Value:
    if not isinstance(items, Lazy) or items.is_view:
        raise Unsupported("next() compiles only on a generator, once; keep an index instead")
    return code.inline(prelude.functions.next_, items, *default)


def _classes(value: Value) -> set[type]:
    """The classes that `value` may have in CPython."""
    match value:
        case Int() | Float():
            return set(map(kinds.as_class, value.kinds))
        case _ if is_array(value):
            return {kinds.numpy().ndarray}
        case Seq("tuple or list"):
            return {tuple, list}
        case Seq(kind):
            return {{"tuple": tuple, "list": list, "str": str}[kind]}
        case Tuple(_, cls) if not issubclass(cls, containers.Mapping):
            own: Any = (
                (containers.Set, set),
                (containers.FrozenSet, frozenset),
                (containers.Defaulting, collections.defaultdict),
                (containers.Dict | containers.DictRecord | containers.Switch, dict),
                (containers.Counter, collections.Counter),
                (containers.Deque, collections.deque),
                (containers.ByteArray, bytearray),
                (containers.Keys, type({}.keys())),
            )
            return {next((real for held, real in own if issubclass(cls, held)), cls)}
        case Bits() | Range() | Lazy():
            return {list if isinstance(value, Bits) else range if isinstance(value, Range) else map}
    raise Unsupported(f"isinstance() of {value.describe()} is not compiled")


def isinstance_(code: Code, value: Value, wanted: Value) -> Value:
    options = wanted.items if isinstance(wanted, Tuple) else (wanted,)
    named = tuple(option.object for option in options if isinstance(option, Known))
    if len(named) != len(options) or not all(isinstance(c, type) for c in named):
        raise Unsupported("isinstance() compiles only with classes named in the call")
    for cls in named:
        if type(cls) not in classes.METACLASSES or (isinstance(value, Lazy) and cls not in _DATA):
            raise Unproved(f"isinstance() with {cls.__name__} is not compiled here")
    if isinstance(value, Maybe):
        inner, if_none = value.inner, constant(isinstance(None, named))
        if inner is None:
            return if_none
        return code.choose(value.present, lambda: isinstance_(code, inner, wanted), lambda: if_none)
    if isinstance(value, Known):
        return constant(code.inputs.guard(Ref(isinstance, (value.ref, named))))
    answers = {code.inputs.guard(Ref(issubclass, (cls, named))) for cls in _classes(value)}
    if len(answers) > 1:
        raise Unsupported("isinstance() here depends on the path taken; keep to one class")
    return constant(answers.pop())


def ordered_if_float(code: Code, items: Value, item: Value) -> None:
    is_set = is_record_of(present(code, items), containers.FrozenSet)
    is_loose = items.met_a_set if isinstance(items, Lazy) else is_set
    if is_loose and isinstance(present(code, item), Float):
        raise Unsupported("a sum of floats depends on their order; loop over sorted(...)")


def int_(code: Code, value: Value | None = None, *base: Value) -> Value:
    value = value or constant(0)
    if sequence_kind(present(code, value)) == "str":
        return code.inline(prelude.strings.parsed, present(code, value), *base)
    if base:
        code.doubt()
    return rounded("trunc", code, value)


def built_in(code: Code, value: Value) -> Value:
    cls = class_of(present(code, value))
    if cls and classes.is_users(cls) and not issubclass(cls, tuple):
        raise Unproved(f"this function is not compiled for {value.describe()}; give it a list")
    return value


def is_python_float(code: Code, value: Value) -> Value:
    found = value.kinds if isinstance(value, Float) else INT
    if found > FLOAT:
        raise Unsupported("sum() of integers mixed with floats is not compiled; make all floats")
    return constant(found == FLOAT)


def is_constant(code: Code, value: Value) -> Value:
    return constant(isinstance(value, Int) and value.constant is not None)


def bit_count(code: Code, value: Any) -> Value:
    return integers.bit_count(code, whole(code, value))


def operator_(symbol: str, code: Code, a: Value, b: Value) -> Value:
    return binary(code, symbol, a, b)
