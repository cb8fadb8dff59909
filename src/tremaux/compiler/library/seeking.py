"""Finding an integer, or a pair of them, in a sequence: a vector of words at a time."""

from tremaux.compiler.backend.machine import has_feature
from tremaux.compiler.lanes.vectors import Lanes
from tremaux.compiler.lowering.flow import Code, Label
from tremaux.compiler.types import integers, layout, sequences
from tremaux.compiler.types.inference import BOOL, INT, MAX_LENGTH, IntType, TupleType, Type
from tremaux.compiler.types.values import I1, I64, IR, NONE, Int, Seq, Tuple, Value, constant

WORDS = 8


def seek(code: Code, items: Value, wanted: Value) -> Value:
    """The position of the first item that equals `wanted`, or -1. None if this way will not do."""
    if code.runs_on_lanes or not has_feature("avx2") or code.word.narrow < 64:
        return NONE
    if not isinstance(items, Seq) or items.kind not in ("tuple", "list"):
        return NONE
    if not (code.copies_at_once or items.cell.is_marked("shared")):
        return NONE  # it was just written a word at a time, and a vector's load would wait for that
    words = _as_words(code, items.cell.type, layout.settle(code, wanted))
    if not words or sequences.stride(code, items.cell) != len(words):
        return NONE
    b, lanes, items, name = (
        code.b,
        Lanes(code, WORDS),
        sequences.view(code, items),
        code.place("at"),
    )
    code.uses.append(("read", items.cell))
    size = b.mul(items.length, I64(len(words)))
    is_second = lanes.vector_type(I1)([0, 1] * (WORDS // 2))
    pattern = b.select(is_second, lanes.splat(words[-1]), lanes.splat(words[0]))

    def turn(done: Label) -> None:
        at = code[name]
        done.jump_if(b.icmp_signed(">=", at, size), constant(-1))
        some, exist = lanes.words_from(code.offset(items.data, at), 0, b.sub(size, at))
        equal = lanes.bits(b.and_(exist, b.icmp_unsigned("==", some, pattern)))
        if len(words) == 2:
            equal = b.and_(b.and_(equal, b.lshr(equal, I64(1))), I64(0x55))
        with code.when(code.negate(code.is_zero(equal))):
            first = b.add(at, code.intrinsic("cttz", equal, I1(1)))
            done.jump(Int(b.udiv(first, I64(len(words))), 0, MAX_LENGTH))
        code[name] = b.add(at, I64(WORDS))
        code.spend(may_run_away=False)

    code[name] = I64(0)
    found = code.loop(turn)
    del code.variables[name]
    return found


def _as_words(code: Code, type_: Type | None, value: Value) -> list[IR] | None:
    """Words that are those of an item of `type_` just if the item equals `value`."""
    match type_, value:
        case IntType(lo, hi, kinds), Int() if lo < hi and kinds | value.kinds <= INT | BOOL:
            if code.word.holds(min(lo, value.lo), max(hi, value.hi), 64):
                return [integers.low_bits(code, value, 64)]
        case TupleType((IntType() as a, IntType() as b), cls), Tuple((x, y)) if cls is tuple:
            first, second = _as_words(code, a, x), _as_words(code, b, y)
            return first + second if first and second and value.cls is tuple else None
    return None
