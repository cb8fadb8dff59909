"""Python's integers in a fixed word: exact, or else in doubt.

Each operation works out the bounds of its result. If they fit the word it needs no check.
"""

import operator
from collections.abc import Callable
from dataclasses import replace
from itertools import product

from llvmlite import ir

from tremaux.compiler.backend.emitter import Doubt, Emitter, Limit
from tremaux.compiler.refusal import TooWide
from tremaux.compiler.types import kinds as number_kinds
from tremaux.compiler.types.inference import INT
from tremaux.compiler.types.values import I1, I64, IR, Int, constant

FOLD: dict[str, Callable[[int, int], int]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "&": operator.and_,
    "|": operator.or_,
    "^": operator.xor,
    "<<": operator.lshift,
    ">>": operator.rshift,
    "//": operator.floordiv,
    "%": operator.mod,
}
_INSTRUCTIONS = {"+": "add", "-": "sub", "*": "mul", "&": "and_", "|": "or_", "^": "xor"}


def low_bits(code: Emitter, a: Int, width: int) -> IR:
    """`a` modulo `2 ** width`."""
    if a.constant is not None:
        half = 1 << width - 1
        return ir.IntType(width)((a.lo + half) % (2 * half) - half if width > 1 else a.lo & 1)
    return code.resize(a.ir, ir.IntType(width), signed=a.lo < 0)


def bounded(code: Emitter, value: IR, lo: int, hi: int) -> Int:
    """The machine value of an integer that is known to lie from `lo` to `hi`."""
    return Int(code.resize(value, ir.IntType(code.word.width(lo, hi)), signed=lo < 0), lo, hi)


def exact(code: Emitter, a: Int) -> Int:
    """`a` with no high bits lost."""
    word = code.word
    if a.constant is not None and not word.holds(a.lo, a.hi):
        raise TooWide(f"an integer here needs {a.lo.bit_length()} bits")
    if a.wraps is None:
        return a
    code.doubt_if(a.wraps, Doubt.WIDTH)
    lo, hi = (0, word.unsigned_max) if a.unsigned else (word.min, word.max)
    return _clipped(code, a, lo, hi, Doubt.WIDTH)


def within(code: Emitter, a: Int, lo: int, hi: int, doubt: Doubt | Limit = Doubt.OTHER) -> Int:
    """`a`, doubting unless it lies from `lo` to `hi`."""
    a = exact(code, a)
    if lo <= a.lo and a.hi <= hi:
        return a
    if a.lo < lo:
        code.doubt_if(compare(code, "<", a, constant(min(lo, a.hi + 1)), checked=True), doubt)
    if a.hi > hi:
        code.doubt_if(compare(code, ">", a, constant(max(hi, a.lo - 1)), checked=True), doubt)
    return _clipped(code, a, lo, hi, doubt)


def _clipped(code: Emitter, a: Int, lo: int, hi: int, doubt: Doubt | Limit) -> Int:
    lo, hi = max(a.lo, lo), min(a.hi, hi)
    if lo > hi:
        code.doubt(doubt)
    value = a.ir if a.type.is_flag else low_bits(code, a, code.word.width(lo, hi))
    return Int(value, lo, hi, a.kinds)


def non_negative(code: Emitter, a: Int) -> Int:
    return within(code, a, 0, code.word.unsigned_max)


def signed(code: Emitter, a: Int) -> Int:
    """`a` in a form that can also be negated."""
    return within(code, a, -code.word.max, code.word.max, Doubt.WIDTH)


def compare(code: Emitter, op: str, a: Int, b: Int, checked: bool = False) -> IR:
    """`a op b` as a machine flag. `checked` says that both are exact already."""
    if not checked:
        a, b = exact(code, a), exact(code, b)
    always = {
        "<": (a.hi < b.lo, a.lo >= b.hi),
        "<=": (a.hi <= b.lo, a.lo > b.hi),
        ">": (a.lo > b.hi, a.hi <= b.lo),
        ">=": (a.lo >= b.hi, a.hi < b.lo),
        "==": (a.lo == a.hi == b.lo == b.hi, a.hi < b.lo or b.hi < a.lo),
        "!=": (a.hi < b.lo or b.hi < a.lo, a.lo == a.hi == b.lo == b.hi),
    }[op]
    if any(always):
        return I1(int(always[0]))
    lo, hi = min(a.lo, b.lo), max(a.hi, b.hi)
    width = code.word.width(lo, hi) if code.word.holds(lo, hi) else 2 * code.word.bits
    x, y = low_bits(code, a, width), low_bits(code, b, width)
    # AVX2 compares only signed lanes, so prefer that where both would do.
    return (code.b.icmp_unsigned if hi >> width - 1 else code.b.icmp_signed)(op, x, y)


def binary(code: Emitter, op: str, a: Int, b: Int) -> Int:
    kinds = number_kinds.of_result(op, a.kinds, b.kinds)
    limits = number_kinds.limits(kinds)
    if limits:  # NumPy wraps or raises outside these
        a, b = within(code, a, *limits), within(code, b, *limits)
    result = _python_binary(code, op, a, b)
    if limits:
        result = within(code, result, *limits)
    result = replace(result, kinds=kinds, ref=None)
    if result.type.is_flag:
        result.ir = low_bits(code, result, 1)
    return result


def _python_binary(code: Emitter, op: str, a: Int, b: Int) -> Int:
    if op in _INSTRUCTIONS:
        return _ring(code, op, a, b)
    if op == "<<":
        return _shift_left(code, a, non_negative(code, b))
    if op == ">>":
        return _shift_right(code, exact(code, a), non_negative(code, b))
    if b.constant and b.lo > 0 and b.lo.bit_count() == 1:
        if op == "%":
            return _ring(code, "&", a, constant(b.lo - 1))
        return _shift_right(code, exact(code, a), constant(b.lo.bit_length() - 1))
    return _divide(code, op, exact(code, a), exact(code, b))


def _bounds(op: str, a: Int, b: Int) -> tuple[int, int]:
    if op not in "&|^" or (a.lo == a.hi and b.lo == b.hi):
        corners = [FOLD[op](x, y) for x, y in product((a.lo, a.hi), (b.lo, b.hi))]
        return min(corners), max(corners)
    if op == "&" and (a.lo >= 0 or b.lo >= 0):
        return 0, min(side.hi for side in (a, b) if side.lo >= 0)
    ones = (1 << max(a.hi, b.hi, ~a.lo, ~b.lo).bit_length()) - 1
    return (0 if a.lo >= 0 and b.lo >= 0 else ~ones), ones


def _ring(code: Emitter, op: str, a: Int, b: Int) -> Int:
    """An operation whose low bits depend only on the low bits of its operands."""
    word = code.word
    lo, hi = _bounds(op, a, b)
    if lo == hi:
        return constant(lo)
    width = word.width(lo, hi)
    x, y = low_bits(code, a, width), low_bits(code, b, width)
    result = getattr(code.b, _INSTRUCTIONS[op])(x, y)
    if word.holds(lo, hi):
        return Int(result, lo, hi)
    if op == "&" and lo == 0:
        mask = a if a.lo >= 0 else b
        return Int(result, lo, hi, INT, _outside(code, mask, mask.unsigned), mask.unsigned)
    unsigned = a.lo >= 0 and b.lo >= 0 and (_is_mask(code, a) or (op != "-" and _is_mask(code, b)))
    overflow = _overflow(code, op, x, y, result, unsigned)
    wraps = code.either(_outside(code, a, unsigned), _outside(code, b, unsigned), overflow)
    return Int(result, lo, hi, INT, wraps, unsigned)


def _is_mask(code: Emitter, a: Int) -> bool:
    """Whether `a` may use the top bit of a machine word, as every 8x8 board does."""
    if code.word.bits > 64:
        return False
    return a.unsigned if a.wraps else a.hi in (code.word.unsigned_max, code.word.max + 1)


def _outside(code: Emitter, a: Int, unsigned: bool) -> IR:
    """Whether the word that holds `a`, read as signed or unsigned, is not `a`."""
    word = code.word
    lo, hi = (0, word.unsigned_max) if unsigned else (word.min, word.max)
    if a.constant is not None or (lo <= a.lo and a.hi <= hi):
        return I1(int(not lo <= a.lo <= hi))
    if a.wraps and a.unsigned == unsigned:
        return a.wraps
    value = low_bits(code, a, word.bits)
    return code.either(a.wraps, code.b.icmp_signed("<", value, value.type(0)))


def _overflow(code: Emitter, op: str, x: IR, y: IR, result: IR, unsigned: bool) -> IR | None:
    b = code.b
    if op in "+-*" and x.type.width == 64 and not code.runs_on_lanes:  # the processor has a flag
        name = f"{'u' if unsigned else 's'}{_INSTRUCTIONS[op]}.with.overflow"
        both = code.intrinsic(name, x, y, returns=ir.LiteralStructType([x.type, I1]))
        return b.extract_value(both, 1)
    if op == "*" and x.type.width > 128:  # it errs by a bit at most, and saves a longer product
        sizes = (code.intrinsic("abs", v, I1(0)) for v in (x, y))
        zeros = [b.trunc(code.intrinsic("ctlz", size, I1(0)), I64) for size in sizes]
        return b.icmp_unsigned("<=", b.add(*zeros), I64(x.type.width))
    if op == "*":
        double = ir.IntType(2 * x.type.width)
        x, y, result = (code.resize(v, double, not unsigned) for v in (x, y, result))
        return b.icmp_unsigned("!=", b.mul(x, y), result)
    if op not in "+-":
        return None
    if unsigned:
        return b.icmp_unsigned("<" if op == "+" else ">", result, x)
    other = b.xor(y, result) if op == "+" else b.xor(x, y)
    return b.icmp_signed("<", b.and_(b.xor(x, result), other), x.type(0))


def _shift_left(code: Emitter, a: Int, k: Int) -> Int:
    b, word = code.b, code.word
    if k.lo > 2 * word.bits:
        raise TooWide(f"a shift here needs {k.lo} bits")
    # Any bound beyond a few words behaves alike, and this one stays cheap to compute.
    lo, hi = _bounds("<<", a, Int(None, k.lo, min(k.hi, 4 * word.bits)))
    if lo == hi:
        return constant(lo)
    width = word.width(lo, hi)
    x, by = low_bits(code, a, width), low_bits(code, k, width)
    if k.power is not None and a.constant is not None and word.holds(lo, hi):
        return Int(b.mul(code.resize(k.power, x.type), x), lo, hi)
    too_far = compare(code, ">=", k, constant(width))
    result = code.shifted("shl", x, by, too_far)
    if word.holds(lo, hi):
        return Int(result, lo, hi)
    unsigned = a.lo >= 0 and word.bits <= 64
    wraps = too_far
    if not (unsigned and a.constant == 1):
        if unsigned and code.runs_on_lanes:
            back = code.shifted("lshr", result, by, too_far)
        else:
            back = (b.lshr if unsigned else b.ashr)(result, b.and_(by, x.type(width - 1)))
        wraps = code.either(_outside(code, a, unsigned), b.icmp_unsigned("!=", back, x))
    return Int(result, lo, hi, INT, wraps, unsigned)


def _shift_right(code: Emitter, a: Int, k: Int) -> Int:
    b = code.b
    lo, hi = _bounds(">>", a, Int(None, min(k.lo, code.word.bits), min(k.hi, code.word.bits)))
    if lo == hi:
        return constant(lo)
    width = code.word.width(a.lo, a.hi)
    x, by = low_bits(code, a, width), low_bits(code, k, width)
    too_far = compare(code, ">=", k, constant(width))
    if a.lo < 0:
        return bounded(code, b.ashr(x, b.select(too_far, x.type(width - 1), by)), lo, hi)
    return bounded(code, code.shifted("lshr", x, by, too_far), lo, hi)


def needs_long_division(code: Emitter, a: Int, d: Int) -> bool:
    """Whether the operands may be wider than the processor can divide."""
    is_shift = d.constant is not None and d.lo > 0 and d.lo.bit_count() == 1
    return code.word.bits > 64 and not is_shift and max(a.hi, -a.lo, d.hi, -d.lo) >= 2**63


def _divide(code: Emitter, op: str, a: Int, d: Int) -> Int:
    b = code.b
    code.doubt_if(compare(code, "==", d, constant(0)))
    if a.constant is not None and d.constant is not None:
        return constant(FOLD[op](a.lo, d.lo))
    plain = a.lo >= 0 and d.lo >= 0
    width = code.word.narrow
    lo, hi = (0, (1 << width) - 1) if plain else (1 - (1 << width - 1), (1 << width - 1) - 1)
    a, d = within(code, a, lo, hi, Doubt.WIDTH), within(code, d, lo, hi, Doubt.WIDTH)
    x, y = low_bits(code, a, width), low_bits(code, d, width)
    if plain and op == "//":
        return bounded(code, b.udiv(x, y), 0, a.hi // max(d.lo, 1))
    if plain:
        return bounded(code, b.urem(x, y), 0, min(a.hi, d.hi - 1))
    # The machine rounds towards zero, and Python down.
    zero, rest = x.type(0), b.srem(x, y)
    rounded_up = b.and_(b.icmp_signed("!=", rest, zero), b.icmp_signed("<", b.xor(rest, y), zero))
    if op == "%":
        rest = b.add(rest, b.select(rounded_up, y, zero))
        return bounded(code, rest, min(d.lo + 1, 0), max(d.hi - 1, 0))
    size = max(a.hi, -a.lo)
    return bounded(code, b.sub(b.sdiv(x, y), b.zext(rounded_up, x.type)), -size, size)


def invert(code: Emitter, a: Int) -> Int:
    ones = constant(number_kinds.all_ones(a.kinds))
    if a.kinds == number_kinds.NUMPY_BOOL:
        return binary(code, "^", a, constant(True))
    return binary(code, "-", ones, a)


def absolute(code: Emitter, a: Int) -> Int:
    a = exact(code, a)
    if a.lo < 0:
        a = signed(code, a)
        lo, hi = max(-a.hi, 0), max(a.hi, -a.lo)
        value = low_bits(code, a, code.word.width(-hi, hi))
        a = replace(bounded(code, code.intrinsic("abs", value, I1(0)), lo, hi), kinds=a.kinds)
    return a if a.kinds == number_kinds.NUMPY_BOOL else binary(code, "+", a, constant(0))


def bit_count(code: Emitter, a: Int) -> Int:
    a = absolute(code, a)
    value = low_bits(code, a, code.word.width(a.lo, a.hi))
    return bounded(code, code.intrinsic("ctpop", value), 0, a.hi.bit_length())


def bit_length(code: Emitter, a: Int) -> Int:
    a = absolute(code, a)
    value = low_bits(code, a, code.word.width(a.lo, a.hi))
    length = code.b.sub(value.type(value.type.width), code.intrinsic("ctlz", value, I1(0)))
    return bounded(code, length, a.lo.bit_length(), a.hi.bit_length())


def plain(code: Emitter, a: Int) -> Int:
    """`int(a)`."""
    if a.kinds == INT:
        return a
    value = low_bits(code, a, code.word.width(a.lo, a.hi))
    return replace(a, ir=value, kinds=INT)
