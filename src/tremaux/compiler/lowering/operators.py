"""Python's operators, dispatched on what the operands are."""

import operator
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from tremaux.compiler import advice
from tremaux.compiler.backend.emitter import used
from tremaux.compiler.frontend import classes, records
from tremaux.compiler.frontend.inputs import Ref
from tremaux.compiler.library import containers, prelude
from tremaux.compiler.lowering.flow import Code
from tremaux.compiler.lowering.iteration import (
    class_of,
    fields_of,
    gather,
    in_memory,
    is_array,
    is_box,
    is_record_of,
    is_tuple,
    known_length,
    present,
    special,
    special_method,
)
from tremaux.compiler.refusal import TooWide, Unproved, Unsupported
from tremaux.compiler.types import cursors, floats, integers, kinds, sequences, wrapping
from tremaux.compiler.types.inference import (
    BOOL,
    INT,
    MAX_LENGTH,
    PYTHON_KINDS,
    IntType,
    SeqKind,
    SeqType,
    TupleType,
    Type,
)
from tremaux.compiler.types.values import (
    F64,
    I1,
    IR,
    Bits,
    Callee,
    Float,
    Int,
    Known,
    Lazy,
    Maybe,
    Range,
    Seq,
    Tuple,
    Value,
    Wrapping,
    constant,
    flag,
    note_held,
)


def _refusal(operation: str, *operands: Value) -> Unsupported:
    described = [operand.describe() for operand in operands]
    instead = advice.for_operands(*described)
    return Unsupported(f"{operation} {' and '.join(described)} is not compiled; {instead}")


def truth(code: Code, value: Value) -> IR:
    match value:
        case Int() if value.constant is None and value.ir.type == I1:
            return value.ir
        case Int():
            return integers.compare(code, "!=", value, constant(0))
        case Wrapping():
            return code.negate(code.is_zero(wrapping.converted(code, value)))
        case Float():
            return code.b.fcmp_unordered("!=", value.ir, F64(0.0))
        case Maybe(is_there, inner):
            return both(code, is_there, lambda: truth(code, inner)) if inner else I1(0)
        case _ if is_array(value):
            raise Unsupported("an array has no one truth; test its any(), all() or len()")
        case Bits() | Range():
            return code.negate(cursors.is_empty(code, value))
        case Tuple(_, cls) if _is_always_true(cls):
            return I1(1)
        case Known(thing) if not special_method(code, "bool", value) and _is_always_true(
            type(thing)
        ):
            return I1(1)
    verdict = special(code, "bool", value)
    if verdict and not (isinstance(verdict, Int) and verdict.kinds == BOOL):
        raise Unproved(f"`__bool__` of {value.describe()} compiles only if it gives True or False")
    return truth(code, verdict or length(code, value))


def _is_always_true(cls: type) -> bool:
    return not any({"__bool__", "__len__"} & vars(base).keys() for base in cls.__mro__)


def both(code: Code, first: IR, second: Callable[[], IR]) -> IR:
    """`first and second()`."""
    return truth(code, code.choose(first, lambda: flag(second()), lambda: constant(False)))


def length(code: Code, value: Value) -> Value:
    value = present(code, value)
    if (result := special(code, "len", value)) is not None:
        if not isinstance(result, Int):
            raise _refusal("the length of", value)
        code.doubt_if(integers.compare(code, "<", result, constant(0)))
        return result
    match value:
        case Tuple(items) if is_tuple(value):
            return constant(len(items))
        case Seq():
            return sequences.size(code, sequences.view(code, value).length)
        case Bits() | Range():
            return sequences.size(code, known_length(code, value))
    raise _refusal("the length of", value)


def unary(code: Code, op: str, value: Value) -> Value:
    value = present(code, value)
    if isinstance(value, Wrapping):
        return wrapping.binary(
            code, *(("^", constant(-1)) if op == "~" else (op, constant(0))), value
        )
    if isinstance(value, Float) and op != "~":
        value = replace(value, kinds=kinds.of_result("+", value.kinds, INT))
        return (
            floats.with_plain_zero(code, replace(value, ir=code.b.fneg(value.ir)))
            if op == "-"
            else value
        )
    if not isinstance(value, Int) or (op != "~" and value.kinds & kinds.NUMPY_BOOL):
        raise _refusal(f"`{op}` on", value)
    return integers.invert(code, value) if op == "~" else binary(code, op, constant(0), value)


def binary(code: Code, op: str, a: Value, b: Value, in_place: bool = False) -> Value:
    a, b = present(code, a), present(code, b)
    if wrapping.is_among(a, b):
        return wrapping.binary(code, op, a, b)
    if op == "@":
        raise Unsupported("`@` is not compiled; write sum(x * y for x, y in zip(a, b))")
    if isinstance(a, Int) and isinstance(b, Int) and op != "/":
        return _power(code, a, b) if op == "**" else _arithmetic(code, op, a, b)
    if isinstance(a, Int | Float) and isinstance(b, Int | Float):
        return (
            _float_division(code, op, a, b) if op in ("//", "%") else floats.binary(code, op, a, b)
        )
    if _is_view(a) or _is_view(b):
        a, b, in_place = _as_set(code, a), _as_set(code, b), False  # even `|=` makes a new set
    if _is_set(a) != _is_set(b):
        raise _refusal(f"`{op}` on", a, b)
    if result := _overloaded(code, op, a, b, in_place):
        return result
    kind = sequence_kind(a)
    if in_place and kind == "list" and not is_array(b):  # NumPy would add cell by cell
        if op != "+":
            raise Unsupported(f"`{op}=` on a list is not compiled; write `a = a {op} b`")
        code.inline(prelude.sequences.extend, a, b)
        return a
    if op == "+" and kind and kind == sequence_kind(b):
        if isinstance(a, Tuple) and isinstance(b, Tuple):
            return Tuple(a.items + b.items)
        return concatenated(code, a, b)
    if op == "*" and isinstance(a, Int) and sequence_kind(b):
        a, b, kind = b, a, sequence_kind(b)
    if op == "*" and kind and isinstance(b, Int) and b.kinds <= PYTHON_KINDS:
        if isinstance(a, Tuple) and b.constant is not None and len(a.items) * b.lo <= 16:
            note_held(a)
            return Tuple(a.items * b.lo)
        items = code.inline(prelude.sequences.repeated, _stored_items(a), b)
        return gather(code, kind, items, total=_repeated_length(code, a, b))
    raise _refusal(f"`{op}` on", a, b)


def is_lasting(value: Value, like: Value) -> bool:
    """Whether both are sequences of one kind in memory, which no later code changes."""
    if not (isinstance(value, Seq) and isinstance(like, Seq) and value.kind == like.kind):
        return False
    is_stored = value.cell.is_marked("stored") or like.cell.is_marked("stored")
    return value.kind in ("str", "tuple") or (value.kind == "list" and not is_stored)


def concatenated(code: Code, first: Value, *rest: Value) -> Value:
    """The sum of sequences of one kind."""
    if not rest:
        return first
    return gather(code, sequence_kind(first) or "tuple", *map(_stored_items, (first, *rest)))


def _repeated_length(code: Code, items: Value, times: Int) -> IR | None:
    if not code.is_whole:
        return None
    count = length(code, items)
    assert isinstance(count, Int)
    total = integers.within(
        code, integers.binary(code, "*", count, times), code.word.min, MAX_LENGTH
    )
    return code.intrinsic("smax", integers.low_bits(code, total, 64), code.size(0))


def _overloaded(code: Code, op: str, a: Value, b: Value, in_place: bool) -> Value | None:
    """What the operands' own methods make of an operator, if they have any."""
    if (name := classes.ARITHMETIC.get(op)) is None:
        return None
    if in_place and (result := special(code, "i" + name, a, b)):
        return result
    if class_of(a) is not class_of(b) and special_method(code, "r" + name, b):
        if not (_is_python_number(a) or isinstance(a, Seq) or class_of(a) is tuple) or is_array(a):
            raise _undecided(op, a, b)
        return special(code, "r" + name, b, a)
    return special(code, name, a, b)


def _undecided(op: str, a: Value, b: Value) -> Unproved:
    return Unproved(
        f"`{op}` on {a.describe()} and {b.describe()} may call a method of either; call the one "
        "that you mean by its name"
    )


def sequence_kind(value: Value) -> SeqKind | None:
    """Which of Python's own sequences `value` is, if any."""
    if isinstance(value, Seq):
        return None if value.kind in ("array", "tuple or list") else value.kind
    return "list" if isinstance(value, Bits) else "tuple" if is_tuple(value) else None


def _is_set(value: Value) -> bool:
    return is_record_of(value, containers.FrozenSet)


def _is_view(value: Value) -> bool:
    """Whether `value` is the keys or the items of a dict."""
    return is_record_of(value, containers.Keys) or (isinstance(value, Lazy) and value.is_set_like)


def _as_set(code: Code, value: Value) -> Value:
    """An operand beside a view, whose operators give sets and never frozensets."""
    is_like_a_set = _is_view(value) or _is_set(value)
    return code.inline(containers.unknown_set, value) if is_like_a_set else value


def _stored_items(value: Value) -> Value:
    """A string as its code points; any other sequence as it is."""
    is_text = isinstance(value, Seq) and value.kind == "str"
    return replace(value, kind="tuple", ref=None) if isinstance(value, Seq) and is_text else value


def _arithmetic(code: Code, op: str, a: Int, b: Int) -> Value:
    """What depends on the problem alone is left to the interpreter, where it might overflow.

    So `(1 << self.n) - 1` is one more input, and fits a word even if `n` is 64.
    """
    is_long = op in ("//", "%") and integers.needs_long_division(code, a, b)
    if is_long and a.kinds | b.kinds <= PYTHON_KINDS:
        return code.inline(prelude.numbers.long_division, a, b, constant(op == "%"))
    result = integers.binary(code, op, a, b)
    operands = [n.ref or n.constant for n in (a, b)]
    if None in operands or not (a.ref or b.ref) or result.kinds != INT:
        return result
    ref = Ref(_fold, (op, *operands))
    if result.wraps is not None:
        try:
            return code.inputs.value(code, ref)
        except Unsupported:
            pass  # too wide so far; the next operation may bring it back
    return replace(result, ref=ref)


def _float_division(code: Code, op: str, a: Int | Float, b: Int | Float) -> Value:
    x, y = floats.as_float(code, a), floats.as_float(code, b)
    rest = floats.library(code, "fmod", a, b)
    result = code.inline(prelude.reals.divided, Float(x), Float(y), rest, constant(op == "%"))
    assert isinstance(result, Float)
    exact = floats.of_kinds(code, result.ir, kinds.of_result(op, a.kinds, b.kinds))
    return floats.with_plain_zero(code, exact)


def _fold(op: str, a: int, b: int) -> int:
    if op == "<<" and b > 4096:
        raise TooWide("a shift is too long")
    return integers.FOLD[op](a, b)


def _power(code: Code, base: Int, exponent: Int) -> Value:
    if exponent.kinds - PYTHON_KINDS or base.kinds & kinds.NUMPY_BOOL:
        raise Unsupported("`**` on these NumPy values is not compiled; wrap them in int()")
    if base.constant == 2 and base.kinds == INT:
        return _arithmetic(code, "<<", constant(1), exponent)
    if exponent.constant is not None and 1 <= exponent.lo <= (4 if base.constant is None else 512):
        result: Value = constant(1)
        for _ in range(exponent.lo):
            result = binary(code, "*", result, base)
        return result
    return code.inline(prelude.numbers.power, base, exponent)


def compare(code: Code, op: str, a: Value, b: Value) -> Any:
    """An `Int` that is 0 or 1; or in a kernel, a vector of those."""
    if wrapping.is_among(a, b) and op in (*classes.COMPARISONS, "!="):
        return wrapping.compare(code, op, a, b)
    if op in ("!=", "not in", "is not") and not _are_numbers(op, a, b):
        opposite = compare(code, {"!=": "==", "not in": "in", "is not": "is"}[op], a, b)
        return flag(code.negate(truth(code, opposite)), opposite.kinds)
    if op == "in":
        return flag(_contains(code, present(code, b), a))
    if op == "is":
        return flag(_is(code, a, b))
    if op == "==" and (isinstance(a, Maybe) or isinstance(b, Maybe)):
        return _equal_or_none(code, a, b)
    a, b = present(code, a), present(code, b)
    if isinstance(a, Int) and isinstance(b, Int):
        return flag(integers.compare(code, op, a, b), kinds.of_comparison(a.kinds, b.kinds))
    if isinstance(a, Int | Float) and isinstance(b, Int | Float):
        return flag(floats.compare(code, op, a, b), kinds.of_comparison(a.kinds, b.kinds))
    return flag(_compare_objects(code, op, a, b))


def _are_numbers(op: str, a: Value, b: Value) -> bool:
    return op == "!=" and isinstance(a, Int | Float) and isinstance(b, Int | Float)


def _equal_or_none(code: Code, a: Value, b: Value) -> Int:
    x, y = (v if isinstance(v, Maybe) else Maybe(I1(1), v) for v in (a, b))
    neither = code.negate(code.either(x.present, y.present))
    first, second = x.inner, y.inner
    if any(held and _compares_itself(code, held, "==") for held in (first, second)):
        raise Unproved("`==` here may call `__eq__` with None; test `is None` first")
    if first is None or second is None:
        return flag(neither)
    result = code.choose(
        code.b.and_(x.present, y.present),
        lambda: compare(code, "==", first, second),
        lambda: flag(neither),
    )
    assert isinstance(result, Int)
    return result


def _compares_itself(code: Code, value: Value, *ops: str) -> bool:
    """Whether the user's class of `value` has a method for any of these comparisons."""
    cls = class_of(value)
    methods = (special_method(code, classes.COMPARISONS[op], value) for op in ops)
    return bool(cls and classes.is_users(cls) and any(methods))


def _pairs_of_numbers(a: Value, b: Value) -> list[tuple[Value, Value]]:
    """The items of two tuples side by side, if they are numbers, and equally many."""
    if not _are_side_by_side(a, b):
        return []
    assert isinstance(a, Tuple) and isinstance(b, Tuple)
    are_numbers = all(isinstance(item, Int | Float) for item in (*a.items, *b.items))
    return list(zip(a.items, b.items, strict=True)) if are_numbers else []


def _require_reflexive(code: Code, a: Value, b: Value, are_equal: IR, since: int) -> None:
    """A container does not ask `__eq__` about an object and itself. So that must change nothing,
    and may say no only to objects that are surely two."""
    if used(code.uses[since:], "changed"):
        raise Unproved(f"`__eq__` of {a.describe()} changes something; let it only compare")
    if class_of(a) is not class_of(b):
        return
    differences = []
    if isinstance(a, Tuple) and isinstance(b, Tuple):
        for x, y in zip(a.items, b.items, strict=True):
            if is_box(x) and isinstance(y, Seq):
                differences.append(code.b.icmp_unsigned("!=", x.data, y.data))
            elif isinstance(x, Float) and isinstance(y, Float):
                differences.append(code.b.fcmp_ordered("!=", x.ir, y.ir))
            elif isinstance(x, Int | Seq | Tuple) and not _may_hold_objects(x.type):
                differences.append(code.negate(truth(code, compare(code, "==", x, y))))
    are_two = I1(isinstance(a, Known) and isinstance(b, Known) and a.object is not b.object)
    code.doubt_if(code.negate(code.either(are_equal, are_two, *differences)))


def _may_hold_objects(type_: Type | None) -> bool:
    if isinstance(type_, TupleType):
        return type_.cls is not tuple or any(map(_may_hold_objects, type_.items))
    if isinstance(type_, SeqType):
        return type_.kind not in ("str", "tuple", "list") or _may_hold_objects(type_.cell.type)
    return not isinstance(type_, IntType | None)


def _compare_objects(code: Code, op: str, a: Value, b: Value) -> IR:
    if _is_view(a) or _is_view(b):
        a, b = _as_set(code, a), _as_set(code, b)
    if class_of(a) is not class_of(b) and _compares_itself(code, b, *classes.COMPARISONS):
        raise _undecided(op, a, b)
    since = len(code.uses)
    if _is_set(a) == _is_set(b) and (result := special(code, classes.COMPARISONS[op], a, b)):
        if not (isinstance(result, Int) and result.kinds == BOOL):
            raise Unproved(f"`{op}` on {a.describe()} compiles only if it gives True or False")
        if op == "==" and _compares_itself(code, a, op):
            _require_reflexive(code, a, b, truth(code, result), since)
        return truth(code, result)
    left, right = sequence_kind(a), sequence_kind(b)
    if op == "==" and isinstance(a, Tuple) and isinstance(b, Tuple) and _compare_by_fields(a, b):
        compared = slice(1 if records.has_identity(a.cls) else None)
        return _all_equal(code, fields_of(code, a)[compared], fields_of(code, b)[compared])
    if left == right == "tuple" and (pairs := _pairs_of_numbers(a, b)):  # so that no list is made
        holds = I1(op in ("<=", ">="))
        for x, y in reversed(pairs):
            decides = truth(code, compare(code, op, x, y))
            holds = code.b.select(_all_equal(code, (x,), (y,)), holds, decides)
        return holds
    if left == right == "tuple" and op != "==" and _are_side_by_side(a, b):
        return _in_order(code, op, a.items, b.items)  # type: ignore[attr-defined]
    if left and left == right:
        a, b = (_comparable(code, v) for v in (a, b))
        if op == "==":
            return truth(code, code.inline(prelude.scans.equal, a, b))
        holds = Callee(lambda pair, _: compare(code, op, *pair))
        return truth(code, code.inline(prelude.sequences.ordered, a, b, holds))
    if op == "==" and all(kind or _is_python_number(v) for kind, v in ((left, a), (right, b))):
        return I1(0)
    raise _refusal(f"`{op}` on", a, b)


def _are_side_by_side(a: Value, b: Value) -> bool:
    return isinstance(a, Tuple) and isinstance(b, Tuple) and len(a.items) == len(b.items)


def _in_order(code: Code, op: str, xs: tuple[Value, ...], ys: tuple[Value, ...]) -> IR:
    """`xs op ys`, for equally many items, which may be of several kinds."""
    if not xs:
        return I1(op in ("<=", ">="))
    verdict = code.choose(
        _all_equal(code, xs[:1], ys[:1]),
        lambda: flag(_in_order(code, op, xs[1:], ys[1:])),
        lambda: flag(truth(code, compare(code, op, xs[0], ys[0]))),
    )
    return truth(code, verdict)


def _compare_by_fields(a: Tuple, b: Tuple) -> bool:
    is_by_value = records.compares_fields(a.cls) or issubclass(a.cls, containers.DictRecord)
    return (is_tuple(a) and is_tuple(b)) or (
        a.cls is b.cls and (is_by_value or records.has_identity(a.cls))
    )


def _is_python_number(value: Value) -> bool:
    return isinstance(value, Int | Float) and value.kinds <= PYTHON_KINDS


def _comparable(code: Code, value: Value) -> Value:
    if isinstance(value, Tuple):
        return in_memory(code, value)
    return gather(code, "tuple", value) if isinstance(value, Bits) else _stored_items(value)


def _all_equal(code: Code, xs: tuple[Value, ...], ys: tuple[Value, ...]) -> IR:
    if len(xs) != len(ys) or not xs:
        return I1(int(len(xs) == len(ys)))
    first = truth(code, compare(code, "==", xs[0], ys[0]))
    if all(isinstance(x, Int) for x in xs + ys):  # one branch is easier to predict than several
        rest = _all_equal(code, xs[1:], ys[1:])
        return code.negate(code.either(code.negate(first), code.negate(rest)))
    return both(code, first, lambda: _all_equal(code, xs[1:], ys[1:]))


def _is_known_by_identity(cls: type) -> bool:
    return records.has_identity(cls) and not classes.written(cls, "__eq__")


def _is(code: Code, a: Value, b: Value) -> IR:
    for one, other in ((a, b), (b, a)):
        if isinstance(one, Maybe) and one.inner is None:
            return code.negate(other.present) if isinstance(other, Maybe) else I1(0)
        if isinstance(one, Known) and isinstance(other, Known):
            return I1(int(code.inputs.guard(Ref(operator.is_, (one.ref, other.ref)))))
        if isinstance(one, Known) and one.object is Ellipsis:
            return I1(0)
    held = [v.inner if isinstance(v, Maybe) else v for v in (a, b)]
    are_objects = all(isinstance(v, Tuple) and _is_known_by_identity(v.cls) for v in held)
    if are_objects or all(isinstance(v, Int) and v.kinds == BOOL for v in held):
        return truth(code, compare(code, "==", a, b))
    raise Unsupported("`is` compiles only with None, bools and objects; write `==`")


def _contains(code: Code, items: Value, wanted: Value) -> IR:
    def scan(over: Value = items) -> Value:
        return code.inline(prelude.sequences.contains, over, wanted)

    if (result := special(code, "contains", items, wanted)) is not None:
        return truth(code, result)
    match items, wanted:
        case Known(thing), _ if hasattr(type(thing), "__contains__") and not isinstance(
            thing, type
        ):
            raise _refusal("`in` on", items)
        case Seq("str"), Seq("str"):
            found = code.inline(prelude.strings.find, items, wanted)
            return truth(code, compare(code, ">=", found, constant(0)))
        case Seq("str"), _:
            raise Unsupported(f"{wanted.describe()} cannot be in a string")
        case Seq("array"), _:
            return truth(code, scan(code.inline(prelude.arrays.cells, items)))
        case Seq(members=mask), Int() if mask is not None:
            is_small, bit = member_bit(code, wanted)
            found = code.negate(code.is_zero(code.b.and_(mask, bit)))
            return truth(code, code.choose(is_small, lambda: flag(found), scan))
        case Range(first, step, count), Int():
            size = integers.bounded(
                code, count, 0, code.word.max >> code.word.bits - count.type.width
            )
            return truth(
                code, code.inline(prelude.sequences.range_contains, first, step, size, wanted)
            )
    return truth(code, scan())


def member_bit(code: Code, number: Int) -> tuple[IR, IR]:
    """Whether `number` has a bit in a machine word, and that bit if so, else 0."""
    number, size = integers.exact(code, number), code.size
    ends = ("<", 0), (">", size.width - 1)
    below, above = (integers.compare(code, op, number, constant(n)) for op, n in ends)
    is_small = code.negate(code.either(below, above))
    at = code.b.and_(integers.low_bits(code, number, size.width), size(size.width - 1))
    return is_small, code.b.select(is_small, code.b.shl(size(1), at), size(0))
