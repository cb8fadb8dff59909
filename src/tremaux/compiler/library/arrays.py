"""NumPy's operations on whole arrays, which are held as arrays of rows."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from tremaux.compiler.frontend import data
from tremaux.compiler.library import builtins, containers, prelude
from tremaux.compiler.lowering.flow import Code
from tremaux.compiler.lowering.iteration import each, gather, is_array, is_record_of, present
from tremaux.compiler.refusal import Unsupported
from tremaux.compiler.types import integers, kinds, sequences
from tremaux.compiler.types.inference import BOOL, PYTHON_KINDS, FloatType, IntType, Kinds, SeqType
from tremaux.compiler.types.values import Int, Lazy, Seq, Tuple, Value, constant


def copy(code: Code, array: Value) -> Seq:
    """`array` may be a view, or a generator of rows."""
    if is_record_of(array, containers.Window):
        array = code.inline(containers.Window.lines, array)

    def produce(add: Callable[[Value], object]) -> None:
        each(code, array, lambda x: add(copy(code, x) if isinstance(x, Seq | Lazy) else x))

    return sequences.collect(
        code, "array", produce, array.length if isinstance(array, Seq) else None
    )


def _in_memory(code: Code, array: Value) -> Seq:
    array = present(code, array)
    if not is_array(array):
        raise Unsupported(f"NumPy's functions compile on arrays, not on {array.describe()}")
    return array if isinstance(array, Seq) else copy(code, array)


def _elements(array: Seq) -> tuple[int, Kinds]:
    """How many axes `array` has, and its dtype."""
    axes, inner = 1, array.cell.type
    while isinstance(inner, SeqType) and inner.kind == "array":
        axes, inner = axes + 1, inner.cell.type
    if not isinstance(inner, IntType | FloatType) or inner.kinds & PYTHON_KINDS:
        raise Unsupported("a whole array compiles only if it holds numbers of a NumPy dtype")
    return axes, inner.kinds


def elementwise(code: Code, operation: Callable[..., Value], *operands: Value) -> Seq:
    """`operation` on the cells of arrays of one shape, and on numbers."""
    held = [_in_memory(code, x) if is_array(x) else builtins.number(code, x) for x in operands]
    first, *others = (x for x in held if isinstance(x, Seq))
    axes, dtype = _elements(first)
    if len(held) > 1 and not others and "float64" not in dtype:
        with code.when(code.is_zero(first.length)):  # NumPy checks the number all the same
            operation(*(constant(1, dtype) if x is first else x for x in held))
    for other in others:
        if _elements(other)[0] != axes:
            raise Unsupported("arrays with different numbers of axes meet here; loop over the rows")
        code.doubt_if(code.b.icmp_unsigned("!=", first.length, other.length))
        if axes > 1:  # with no rows, their lengths are not known
            code.doubt_if(code.is_zero(first.length))

    def cell(at: Any) -> Value:
        items = [sequences.item_at(code, x, at) if isinstance(x, Seq) else x for x in held]
        return elementwise(code, operation, *items) if axes > 1 else operation(*items)

    def produce(add: Callable[[Value], object]) -> None:
        code.count_to(first.length, lambda at: add(cell(at)))

    return sequences.collect(code, "array", produce, first.length)


def apply(code: Code, operation: Callable[..., Value], op: str, *operands: Value) -> Value:
    """`operation(code, op, *operands)`, cell by cell if there is an array among them."""
    if op in ("in", "not in", "is", "is not") or not any(map(is_array, operands)):
        return operation(code, op, *operands)
    return elementwise(code, partial(operation, code, op), *operands)


def _cells(code: Code, array: Value) -> Value:
    return code.inline(prelude.arrays.cells, _in_memory(code, array))


def _reduced(function: Callable[..., Any], code: Code, array: Value) -> Value:
    result = code.inline(function, _cells(code, array))
    if isinstance(result, Int) and result.type.is_flag:
        return replace(result, kinds=kinds.NUMPY_BOOL)
    return result


def _as_dtype(code: Code, number: Value, kind: str) -> Int:
    dtype, number = frozenset({kind}), builtins.whole(code, number)
    limits = kinds.limits(dtype)
    return replace(integers.within(code, number, *limits) if limits else number, kinds=dtype)


def _sum(code: Code, array: Value) -> Value:
    array = _in_memory(code, array)
    dtype = _elements(array)[1]
    if len(dtype) > 1 or "float64" in dtype:
        raise Unsupported("NumPy adds floats in an order of its own; write sum(row)")
    (kind,) = dtype
    result = str(kinds.numpy().zeros(1, kinds.as_class(kind)).sum().dtype)
    return _as_dtype(code, code.inline(prelude.arrays.total, _cells(code, array)), result)


def _count_nonzero(code: Code, array: Value) -> Value:
    kind = data.number_kind(kinds.numpy().count_nonzero([1]))  # it changed in NumPy 2.3
    return _as_dtype(code, code.inline(prelude.arrays.count, _cells(code, array)), str(kind))


def _argwhere(code: Code, array: Value) -> Value:
    places = code.inline(prelude.arrays.nonzero, _in_memory(code, array), Tuple(()))

    def row(place: Any) -> Seq:
        return gather(code, "array", Tuple(tuple(_as_dtype(code, i, "int64") for i in place.items)))

    return sequences.collect(code, "array", lambda add: each(code, places, lambda p: add(row(p))))


def _to_list(code: Code, array: Value) -> Value:
    array = _in_memory(code, array)
    _elements(array)

    def plain(item: Value) -> Value:
        if is_array(item):
            return _to_list(code, item)
        if not isinstance(item, Int):
            return builtins.float_(code, item)
        return replace(item, kinds=BOOL) if item.type.is_flag else integers.plain(code, item)

    return sequences.collect(
        code, "list", lambda add: each(code, array, lambda x: add(plain(x))), array.length
    )


def absolute(code: Code, value: Value) -> Value:
    if is_array(value):
        return elementwise(code, partial(builtins.abs_, code), value)
    return builtins.abs_(code, value)


METHODS: dict[str, Callable[..., Value]] = {
    "all": partial(_reduced, prelude.functions.all_),
    "any": partial(_reduced, prelude.functions.any_),
    "copy": copy,
    "max": partial(_reduced, prelude.arrays.greatest),
    "min": partial(_reduced, prelude.arrays.least),
    "sum": _sum,
    "tolist": _to_list,
}
_FUNCTIONS = {
    **{name: emit for name, emit in METHODS.items() if name not in ("copy", "tolist")},
    "absolute": lambda code, array: absolute(code, _in_memory(code, array)),
    "argwhere": _argwhere,
    "count_nonzero": _count_nonzero,
}


def stand_in(function: Any) -> Callable[..., Value] | None:
    """The code for a function of NumPy's, if there is any."""
    name = str(getattr(function, "__name__", ""))
    return (
        _FUNCTIONS[name]
        if name in _FUNCTIONS and getattr(kinds.numpy(), name, None) is function
        else None
    )
