"""The items of a compiled generator, on their way out in batches.

Each is copied to a part of the arena of its own, where it stays as it is while the code runs on.
When a batch is full, the code waits until its caller has asked for more.
"""

from typing import Any

from tremaux.compiler.backend.emitter import call_at
from tremaux.compiler.lowering.iteration import each, is_tuple, known_length
from tremaux.compiler.refusal import Unproved
from tremaux.compiler.types import layout, sequences
from tremaux.compiler.types.inference import Slot
from tremaux.compiler.types.values import I64, NONE, Float, Int, Maybe, Seq, Tuple, Value
from tremaux.functions.compiled.code import FunctionCode

LARGEST_BATCH = 4096
ROOM = 2**26  # bytes: the first quarter for the items, and the rest for the sequences in them


def hand_out(code: FunctionCode, slot: Slot, item: Value) -> None:
    b, skipped = code.b, code.control("skipped")
    if isinstance(item, Seq) and item.kind == "list":
        if not item.is_fresh:
            if code.inference.memory.setdefault(hand_out, code) is not code:
                raise Unproved("this list may change after it is yielded; yield a copy, as in x[:]")
            code.inference.changed = True  # this pass may yet find that the generator is recursive
            code.doubt()
        code.doubt_if(code.negate(item.is_fresh))

    def skip() -> Value:
        code.set_control("skipped", b.sub(skipped, I64(1)))
        return NONE

    def add() -> Value:
        with code.allocating_from("batch_top", "batch_end"):
            leaves = layout.admit(code, _copied(code, item, may_be_list=True), slot)
        if layout.words(slot.type, code.word) * 8 * LARGEST_BATCH > ROOM // 4:
            raise Unproved("what is yielded is too large")
        count = code.control("batch_count")
        at = code.offset(code.control("batch"), count, layout.words(slot.type, code.word))
        layout.store(code, leaves, at)
        count = b.add(count, I64(1))
        b.fence("release")  # the caller may read the items that are counted at any time
        code.set_control("batch_count", count)
        b.fence("release")
        room = b.sub(code.control("batch_end"), code.control("batch_top"))
        is_full = b.icmp_signed(">=", count, code.control("batch_size"))
        with code.when(b.or_(is_full, b.icmp_signed("<", room, I64(ROOM // 2))), is_rare=True):
            code.doubt_if(code.negate(code.is_zero(call_at(b, code.control("pause")))))
        return NONE

    code.choose(code.is_zero(skipped), add, skip)


def _copied(code: FunctionCode, value: Any, may_be_list: bool = False) -> Value:
    match value:
        case Int() | Float() | Maybe(inner=None):
            return value
        case Maybe(is_there, Value() as inner):
            return code.choose(is_there, lambda: _copied(code, inner), lambda: NONE)
        case Seq(kind, cell) if kind in ("tuple", "str") or (kind == "list" and may_be_list):
            items = sequences.as_tuple(code, value)
            return sequences.collect(
                code,
                kind,
                lambda add: each(code, items, lambda item: add(_copied(code, item))),
                known_length(code, items),
                cell if kind == "str" else None,
            )
        case Tuple(items, cls) if is_tuple(value):
            return Tuple(tuple(_copied(code, item) for item in items), cls)
    raise Unproved(f"{value.describe()} in what is yielded could be shared; make it a tuple")
