"""The patterns of `match`."""

import ast
from contextlib import suppress

from tremaux.compiler.backend.emitter import DeadEnd
from tremaux.compiler.lowering import operators, subscripts
from tremaux.compiler.lowering.expressions import Expressions
from tremaux.compiler.lowering.flow import Label
from tremaux.compiler.refusal import Unsupported
from tremaux.compiler.types import integers
from tremaux.compiler.types.values import NONE, Float, Int, Maybe, Value, constant


def match(
    source: Expressions, pattern: ast.pattern, subject: Value, failed: Label
) -> dict[str, Value]:
    """Jump to `failed` unless `subject` matches. Returns what the pattern captures."""
    code = source.code

    def require(op: str, expected: Value) -> None:
        test = operators.truth(code, operators.compare(code, op, subject, expected))
        failed.jump_if(code.negate(test))

    match pattern:
        case ast.MatchValue(value):
            require("==", source.evaluate(value))
        case ast.MatchSingleton(value):
            require("is", NONE if value is None else constant(value))
        case ast.MatchStar(name):
            return {name: subject} if name else {}
        case ast.MatchAs(inner, name):
            captured = match(source, inner, subject, failed) if inner else {}
            return {**captured, name: subject} if name else captured
        case ast.MatchOr(options):
            _match_any(source, options, subject, failed)
        case ast.MatchSequence(parts):
            return _match_items(source, parts, subject, failed)
        case _:
            raise Unsupported("`match` on classes and dicts is not compiled; write this as an `if`")
    return {}


def _match_any(
    source: Expressions, options: list[ast.pattern], subject: Value, failed: Label
) -> None:
    matched = Label(source.code)
    with suppress(DeadEnd):
        for option in options:
            other = Label(source.code)
            with suppress(DeadEnd):
                if match(source, option, subject, other):
                    raise Unsupported("a name inside `|` is not compiled; write a case for each")
                matched.jump()
            other.place()
        failed.jump()
    matched.place()


def _match_items(
    source: Expressions, parts: list[ast.pattern], subject: Value, failed: Label
) -> dict[str, Value]:
    code = source.code
    if isinstance(subject, Maybe):
        failed.jump_if(code.negate(subject.present))
        subject = subject.inner or NONE
    kind = operators.sequence_kind(subject)
    if kind == "str" or isinstance(subject, Int | Float):
        failed.jump()
    if kind is None:
        raise Unsupported(f"`match` on the items of {subject.describe()} is not compiled")
    star = next((i for i, part in enumerate(parts) if isinstance(part, ast.MatchStar)), None)
    size = operators.length(code, subject)
    assert isinstance(size, Int)
    op, count = ("!=", len(parts)) if star is None else ("<", len(parts) - 1)
    failed.jump_if(integers.compare(code, op, size, constant(count)))
    captured: dict[str, Value] = {}
    for part, item in zip(parts, subscripts.unpack(code, subject, len(parts), star), strict=True):
        captured |= match(source, part, item, failed)
    return captured
