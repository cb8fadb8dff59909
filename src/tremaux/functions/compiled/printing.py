"""`print`. Compiled code only notes what it was given. Python makes the calls afterwards."""

from typing import Any

from tremaux.compiler.library import containers, tables
from tremaux.compiler.lowering.iteration import each, is_tuple, known_length
from tremaux.compiler.refusal import Unsupported
from tremaux.compiler.types import sequences
from tremaux.compiler.types.values import (
    I64,
    NONE,
    Float,
    Int,
    Maybe,
    Seq,
    Tuple,
    Value,
)


def postpone(code: Any, function: Any, args: Value, keywords: dict[str, Value]) -> Value:
    if "file" in keywords:
        raise Unsupported("`print` is compiled only without `file`")
    given = _as_now(code, Tuple((args, Tuple(tuple(keywords.values())))))
    note(code, function, tuple(keywords), given)
    return NONE


def note(code: Any, function: Any, keywords: tuple[str, ...], given: Value) -> None:
    """Add to this place's list of outputs, with a number that orders it among all the others."""
    number = code.control("outputs")
    code.set_control("outputs", code.b.add(number, I64(1)))
    outputs = code.inputs.outputs(code, function, keywords)
    sequences.append(code, outputs, Tuple((Int(number, 0, 2**60), given)))


def _as_now(code: Any, value: Value) -> Value:
    """A copy that later changes leave alone."""
    match value:
        case Int() | Float() | Seq("str") | Maybe(inner=None):
            return value
        case Maybe(is_there, Value() as inner):
            return code.choose(is_there, lambda: _as_now(code, inner), lambda: NONE)  # type: ignore[no-any-return]
        case Seq("tuple" | "list" as kind):
            return sequences.collect(
                code,
                kind,
                lambda add: each(code, value, lambda item: add(_as_now(code, item))),
                known_length(code, value),
            )
        case Tuple(items, cls) if is_tuple(value) or cls is containers.Dict:
            if cls is containers.Dict:
                tables.show_order(code, items[0])  # type: ignore[arg-type]
            return Tuple(tuple(_as_now(code, item) for item in items), cls)
    raise Unsupported(f"printing {value.describe()} is not compiled; make it a list or a tuple")
