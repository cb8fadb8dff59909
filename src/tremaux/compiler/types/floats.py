"""Python's floats, which are the machine's, and their meetings with integers."""

import math

from tremaux.compiler.backend.emitter import Doubt, Emitter, call
from tremaux.compiler.refusal import Unsupported
from tremaux.compiler.types import integers, kinds
from tremaux.compiler.types.inference import FLOAT, INFINITE, PYTHON_KINDS, Kinds
from tremaux.compiler.types.values import F64, I64, IR, Float, Int

EXACT = 2**53  # every integer up to here is a float
_FLOATS = FLOAT | INFINITE | {"float64"}
_SIGN_SHOWS = "the sign of a zero shows"


def written(code: Emitter, number: float) -> Float:
    """A constant."""
    is_told_apart = code.is_whole and math.isinf(number)
    return Float(F64(number), INFINITE if is_told_apart else FLOAT)


def with_plain_zero(code: Emitter, a: Float) -> Float:
    """`a`, where the operation that made it may have given -0.0 in the place of the integer 0."""
    if not code.is_whole or a.kinds <= _FLOATS:
        return a
    if not a.kinds & (_FLOATS - INFINITE):
        return Float(code.b.fadd(a.ir, F64(0.0)), a.kinds)
    code.inference.memory.setdefault(_SIGN_SHOWS, False)
    if code.inference.memory[_SIGN_SHOWS]:
        code.doubt_if(code.b.icmp_unsigned("==", code.b.bitcast(a.ir, I64), I64(-(2**63))))
    return a


def show_zeros(code: Emitter) -> None:
    """Say that floats are handed back. Nothing else that compiles can tell 0.0 from -0.0."""
    if code.inference.memory.get(_SIGN_SHOWS) is False:
        code.inference.memory[_SIGN_SHOWS] = code.inference.changed = True


def as_float(code: Emitter, a: Int | Float) -> IR:
    if isinstance(a, Float):
        return a.ir
    if a.constant is not None and abs(a.lo) <= EXACT:
        return F64(float(a.lo))
    a = integers.within(code, a, -EXACT, EXACT)
    return code.b.sitofp(integers.low_bits(code, a, 64), F64)


def binary(code: Emitter, op: str, a: Int | Float, b: Int | Float) -> Float:
    x, y = as_float(code, a), as_float(code, b)
    result_kinds = kinds.of_result(op, a.kinds, FLOAT if op == "/" else b.kinds)
    if op == "/":
        code.doubt_if(code.b.fcmp_ordered("==", y, F64(0.0)))
        is_python = a.kinds | b.kinds <= PYTHON_KINDS
        return Float(code.b.fdiv(x, y), FLOAT if is_python else result_kinds | {"float64"})
    if op == "**" and result_kinds <= _FLOATS and a.kinds | b.kinds <= PYTHON_KINDS:
        return library(code, "pow", a, b)
    if op not in ("+", "-", "*"):
        raise Unsupported(f"`{op}` on these floats is not compiled; wrap them in float() or int()")
    result = {"+": code.b.fadd, "-": code.b.fsub, "*": code.b.fmul}[op](x, y)
    exact = of_kinds(code, result, result_kinds)
    return with_plain_zero(code, exact) if op == "*" else exact


def of_kinds(code: Emitter, result: IR, result_kinds: Kinds) -> Float:
    if not result_kinds <= _FLOATS:  # CPython may be working on integers, which never round
        limit = kinds.limits(result_kinds) or (-EXACT, EXACT)
        outside = code.b.or_(
            code.b.fcmp_ordered("<", result, F64(float(max(limit[0], 1 - EXACT)))),
            code.b.fcmp_ordered(">", result, F64(float(min(limit[1], EXACT - 1)))),
        )
        code.doubt_if(code.b.and_(outside, is_finite(code, result)))
    return Float(result, result_kinds)


def compare(code: Emitter, op: str, a: Int | Float, b: Int | Float) -> IR:
    x, y = as_float(code, a), as_float(code, b)
    if (op in ("==", "!=") or code.is_whole) and isinstance(a, Float) and isinstance(b, Float):
        # In a list a NaN equals itself, and in a sort it shows the method.
        code.doubt_if(code.b.fcmp_unordered("uno", x, y))
    return (code.b.fcmp_unordered if op == "!=" else code.b.fcmp_ordered)(op, x, y)


def library(code: Emitter, name: str, *args: Int | Float) -> Float:
    """A function of the C library that CPython calls too. It may raise where this is infinite."""
    values = [as_float(code, arg) for arg in args]
    if name == "sqrt":
        result = code.intrinsic(name, *values)
    elif name == "fmod" and isinstance(args[1], Int) and args[1].constant == 1:
        fraction = code.b.fsub(values[0], code.intrinsic("trunc", values[0]))
        result = code.intrinsic("copysign", fraction, values[0])
    else:
        code.need("calls", f"call {name}")
        result = call(code.b, name, F64, *values)
        result.callee.attributes.add("nobuiltin")  # a rewritten call could round otherwise
    code.doubt_if(code.negate(is_finite(code, result)))
    return Float(result)


def to_int(code: Emitter, a: Float, rounding: str) -> Int:
    """`a` rounded by the LLVM intrinsic of that name."""
    limit = min(code.word.roomy, EXACT)
    whole = code.intrinsic(rounding, a.ir)
    size = code.intrinsic("fabs", whole)
    doubt = Doubt.WIDTH if limit < EXACT else Doubt.OTHER
    code.doubt_if(code.b.fcmp_unordered(">", size, F64(float(limit))), doubt)
    return Int(code.b.fptosi(whole, code.size), -limit, limit)


def is_finite(code: Emitter, value: IR) -> IR:
    return code.b.fcmp_ordered("<", code.intrinsic("fabs", value), F64(math.inf))
