"""Tuples, lists, strings and arrays in the arena.

The arena is reset when the search retreats, so an older list must never be given the address of
something younger. `_guard_store` doubts where that would happen.
"""

from collections.abc import Callable
from dataclasses import replace

from llvmlite import ir

from tremaux.compiler import advice
from tremaux.compiler.backend.emitter import TOP, Doubt, Emitter
from tremaux.compiler.lowering.checksum import CHECKSUM, count_item
from tremaux.compiler.lowering.flow import Code
from tremaux.compiler.refusal import Unsupported
from tremaux.compiler.types import floats, integers, kinds, layout
from tremaux.compiler.types.inference import (
    MAX_LENGTH,
    FloatType,
    IntType,
    SeqKind,
    Slot,
    Type,
    cells_in,
)
from tremaux.compiler.types.values import I1, I64, IR, Float, Int, Seq, Value, constant, flag

DATA, LENGTH, CAPACITY = range(3)  # the words of a list's header
FIRST_CAPACITY = 16
QUADRUPLED = 2**20, 2**26  # between so many bytes, a whole function's list grows fourfold
ROOM_ON_LANES = 48  # items that a list can grow by there, since it cannot be moved

Producer = Callable[[Callable[[Value], object]], object]


def view(code: Emitter, seq: Seq) -> Seq:
    """`seq` with its `data` and `length` as they are now."""
    if seq.data is not None:
        return seq
    code.uses.append(("read", seq.cell))
    return replace(seq, data=_field(code, seq, DATA), length=_field(code, seq, LENGTH))


def _field(code: Emitter, seq: Seq, field: int) -> IR:
    with code.touching(seq.cell, field, is_written_once=field != LENGTH):
        return code.load(I64 if field == DATA else code.size, seq.header, field)


def _set_field(code: Emitter, seq: Seq, field: int, value: IR) -> None:
    with code.touching(seq.cell, field, is_written_once=field != LENGTH):
        code.store(value, seq.header, field)


def as_tuple(code: Emitter, seq: Seq) -> Seq:
    """The present items of `seq`, sharing its memory. For a string, they are code points."""
    now = view(code, seq)
    return Seq("tuple", now.cell, now.data, now.length)


def size(code: Emitter, length: IR) -> Int:
    return integers.bounded(code, length, 0, MAX_LENGTH)


def stride(code: Emitter, cell: Slot) -> float:
    """The words that an item takes: a fraction, for a packed character."""
    size = layout.character_bytes(cell)
    return size / 8 if size else layout.words(cell.type, code.word)


def position(code: Code, index: Int, length: IR) -> IR:
    """`index` counted from the front, doubting unless it is in range."""
    if index.kinds & kinds.NUMPY_BOOL:
        raise Unsupported("a NumPy bool is no index; wrap it in int()")
    if code.is_unchecked and not code.runs_on_lanes:
        return integers.low_bits(code, index, code.word.narrow)
    half = 1 << code.word.narrow - 1
    index = integers.within(code, index, -half, half - 1)
    at = integers.low_bits(code, index, code.word.narrow)
    if index.lo < 0 < index.hi and not code.runs_on_lanes:  # it is seldom negative
        name = code.place("index")
        code[name] = at
        with code.when(code.b.icmp_unsigned(">=", at, length), is_rare=True):
            code[name] = code.b.add(at, length)
            code.doubt_if(code.b.icmp_unsigned(">=", code[name], length))
        at = code[name]
        del code.variables[name]
        return at
    if index.lo < 0:
        is_negative = integers.compare(code, "<", index, constant(0))
        at = code.b.select(is_negative, code.b.add(at, length), at)
    code.doubt_if(code.b.icmp_unsigned(">=", at, length))
    return at


def item_at(code: Emitter, seq: Seq, at: IR) -> Value:
    """Item `at` of a viewed sequence, unchecked."""
    if seq.kind == "str":
        return part(code, seq, at, code.size(1))
    if seq.cell.type is None:
        code.doubt()  # nothing was ever put in
    code.uses.append(("read", seq.cell))
    if size := layout.character_bytes(seq.cell):
        unit = ir.IntType(8 * size)
        point = code.b.load(code.pointer(seq.data, at, unit), typ=unit, align=1)
        return integers.bounded(code, point, 0, 256**size - 1)
    with code.touching(seq.cell, "items"):
        return layout.load(code, seq.cell.type, seq.data, _word(code, seq.cell, at))


def part(code: Emitter, seq: Seq, first: IR, length: IR) -> Seq:
    """Some neighbouring items, sharing their memory with `seq`."""
    return Seq(seq.kind, seq.cell, code.offset(seq.data, first, stride(code, seq.cell)), length)


def _word(code: Emitter, cell: Slot, at: IR) -> IR:
    words = stride(code, cell)
    return at if words == 1 else code.b.mul(at, at.type(words))


def put(code: Code, seq: Seq, at: IR, value: Value) -> None:
    """Write item `at` of a viewed sequence, unchecked."""
    if (size := layout.character_bytes(seq.cell)) and isinstance(value, Int):
        point = integers.within(code, value, 0, 256**size - 1, Doubt.WIDTH)
        stored = integers.low_bits(code, point, 8 * size)
        code.b.store(stored, code.pointer(seq.data, at, stored.type), align=1)
        return
    leaves = layout.admit(code, value, seq.cell)
    with code.touching(seq.cell, "items"):
        layout.store(code, leaves, seq.data, _word(code, seq.cell, at))
    for leaf, is_address in zip(leaves, layout.addresses(code, seq.cell.type), strict=True):
        if is_address:
            code.note_address(seq.data, leaf)


def set_item(code: Code, seq: Seq, index: Int, value: Value) -> None:
    if seq.kind not in ("list", "array", "box"):
        raise Unsupported(f"{seq.describe()} cannot be changed")
    seq = view(code, seq)
    at = position(code, index, seq.length)
    if seq.kind == "array":
        value = _as_element(code, seq.cell.type, value)
    value = _guard_store(code, seq, value)
    if code.journal and code.journal.takes(seq, at):
        put(code, seq, at, value)
        return
    count_item(code, seq, at, -1)
    put(code, seq, at, value)
    count_item(code, seq, at, 1)


def _as_element(code: Code, element: Type | None, value: Value) -> Value:
    """`value` as a NumPy array of `element` would hold it."""
    if element is None:
        code.doubt()
    if isinstance(element, FloatType) and isinstance(value, Int | Float):
        return Float(floats.as_float(code, value), element.kinds)
    if not (isinstance(element, IntType) and isinstance(value, Int) and len(element.kinds) == 1):
        raise Unsupported(f"storing {value.describe()} in this NumPy array is not compiled")
    limits = kinds.limits(element.kinds)
    if limits is None:
        return flag(integers.compare(code, "!=", value, constant(0)), element.kinds)
    value = integers.within(code, value, *limits)
    wide = integers.low_bits(code, value, code.word.width(value.lo, value.hi))
    return Int(wide, value.lo, value.hi, element.kinds)


def append(code: Code, seq: Seq, value: Value) -> None:
    seq = _resizing(seq)
    value = _guard_store(code, seq, value)
    now = view(code, seq)
    with code.when(
        code.b.icmp_unsigned(">=", now.length, _field(code, seq, CAPACITY)), is_rare=True
    ):
        code.doubt_if(code.is_old(seq))
        data, capacity = _grown(code, now)
        _move(code, seq, data, capacity)
    now = replace(now, data=_field(code, seq, DATA))
    put(code, now, now.length, value)
    count_item(code, now, now.length, 1)
    _set_field(code, seq, LENGTH, code.b.add(now.length, code.size(1)))


def _move(code: Code, seq: Seq, data: IR, capacity: IR) -> None:
    if code.is_whole:
        size = code.offset(I64(0), _field(code, seq, CAPACITY), stride(code, seq.cell))
        code.abandon(_field(code, seq, DATA), size)
    code.note_address(seq.header, data)
    _set_field(code, seq, DATA, data)
    _set_field(code, seq, CAPACITY, capacity)


def truncate(code: Code, seq: Seq, length: Int) -> None:
    seq = _resizing(seq)
    _guard_store(code, seq, None)
    end = integers.low_bits(code, length, code.word.narrow)
    if CHECKSUM in code.variables:
        now = view(code, seq)
        dropped = code.b.sub(now.length, end)
        code.count_to(dropped, lambda i: count_item(code, now, code.b.add(end, i), -1))
    _set_field(code, seq, LENGTH, end)


def shift(code: Code, seq: Seq, source: Int, target: Int, count: Int) -> Value:
    """Move items within a list at one go, if this code can. Returns whether it has."""
    if not code.is_whole:  # a search must see each write, for its checksum
        return constant(False)
    _guard_store(code, seq, None)
    now, words = view(code, seq), stride(code, seq.cell)
    at, to, size = (integers.low_bits(code, n, 64) for n in (source, target, count))
    code.copy(code.offset(now.data, to, words), code.offset(now.data, at, words), size, words)
    return constant(True)


def drop_first(code: Code, seq: Seq) -> Value:
    """As `shift`: take out the first item by leaving it behind."""
    if not code.is_whole:
        return constant(False)
    seq = _resizing(seq)
    _guard_store(code, seq, None)
    _set_field(
        code, seq, DATA, code.offset(_field(code, seq, DATA), I64(1), stride(code, seq.cell))
    )
    for field in (LENGTH, CAPACITY):
        _set_field(code, seq, field, code.b.sub(_field(code, seq, field), code.size(1)))
    return constant(True)


def has_room(code: Code, index: Seq, length: Int) -> Value:
    """Whether `refill` could give a hash index that many slots."""
    if code.runs_on_lanes:
        return constant(False)
    index.cell.mark("index")
    if length.constant == 0:
        return constant(True)
    index, wanted = _resizing(index), integers.low_bits(code, length, code.word.narrow)
    fits = code.b.icmp_unsigned("<=", wanted, _field(code, index, CAPACITY))
    return flag(code.either(fits, code.negate(code.is_old(index))))


def refill(code: Code, index: Seq, length: Int, item: Int) -> None:
    """Make a hash index into `[item] * length`. There must be room."""
    index = _resizing(index)
    _guard_store(code, index, item)
    count = integers.within(code, length, 0, MAX_LENGTH)
    wanted = integers.low_bits(code, count, code.word.narrow)
    with code.when(code.b.icmp_unsigned(">", wanted, _field(code, index, CAPACITY))):
        code.doubt_if(code.is_old(index))
        _move(code, index, code.allocate(wanted, stride(code, index.cell)), wanted)
    _set_field(code, index, LENGTH, wanted)
    now = view(code, index)
    code.count_to(wanted, lambda at: put(code, now, at, item))


def _resizing(seq: Seq) -> Seq:
    seq.cell.mark("resized")
    if seq.header is None and not seq.cell.inference.changed:
        raise Unsupported("this list cannot change its length")
    return replace(seq, header=seq.header or I64(0))  # the next pass gives it a real one


def _grown(code: Code, seq: Seq) -> tuple[IR, IR]:
    """The address and capacity of a larger copy of a full sequence."""
    if code.runs_on_lanes:
        code.doubt()
    words = stride(code, seq.cell)
    more = code.size(
        FIRST_CAPACITY // 4 if code.is_whole else FIRST_CAPACITY
    )  # it may keep millions
    capacity = code.b.add(code.b.add(seq.length, seq.length), more)
    if code.is_whole and words:  # room costs nothing until it is used, but to copy is dear
        least, most = (int(size / words) >> 3 for size in QUADRUPLED)
        is_large = code.b.icmp_unsigned("<", code.b.sub(seq.length, I64(least)), I64(most - least))
        capacity = code.b.select(is_large, code.b.shl(seq.length, I64(2)), capacity)
    code.doubt_if(code.b.icmp_unsigned(">", capacity, code.size(MAX_LENGTH)))
    data = code.allocate(capacity, words)
    code.copy(data, seq.data, seq.length, words)
    return data, capacity


def _guard_store(code: Code, seq: Seq, value: Value | None) -> Value:
    """Doubt unless `seq` may be changed, and may hold `value`. Returns `value` as it is held."""
    b, address = code.b, seq.header or seq.data
    seq.cell.mark("stored")
    seq.cell.note(("changed in", code.inside_cache))
    code.uses.append(("changed", seq.cell))
    is_old = code.is_old(seq)
    if seq.cell.is_marked("shared"):
        if not seq.cell.is_marked("made"):
            raise Unsupported(f"what is changed here outlives the search; {advice.KEEP_IN_STATE}")
        code.doubt_if(_outside(code, address, code.arena_start))
    if not code.may_change_state:
        code.doubt_if(is_old, Doubt.OTHER if code.runs_on_lanes else Doubt.TRACE)
    if value is None:
        return constant(0)
    note_size(code, seq.cell, value)
    value = layout.convert(code, value, seq.cell)
    leaves = [] if code.is_whole else layout.flatten(code, value, value.type)
    for leaf, is_address in zip(leaves, layout.addresses(code, value.type), strict=False):
        if is_address:
            younger_from = code.intrinsic("umax", address, code.arena_base)
            code.doubt_if(b.and_(is_old, code.negate(_outside(code, leaf, younger_from))))
    return value


def note_size(code: Code, cell: Slot, item: Value) -> None:
    if code.runs_on_lanes and not (isinstance(item, Int) and 0 <= item.lo <= item.hi <= 1):
        cell.mark("counts")


def _outside(code: Code, address: IR, start: IR) -> IR:
    b = code.b
    return b.icmp_unsigned(">", b.sub(address, start), b.sub(code.arena_end, start))


def collect(
    code: Code, kind: SeqKind, produce: Producer, most: IR | None = None, cell: Slot | None = None
) -> Seq:
    """A new sequence of the values that `produce` emits: at `most` so many, if that is known.

    `produce` may pass a second argument, a flag: whether to keep the value. That needs no branch.
    """
    place = code.place("collect")
    if cell is None:
        cell = place.slot()
        code.uses.append(("made", cell))
    cell.note("made")
    cell.mark("built")
    data, length, capacity = (place.inside(name) for name in ("data", "length", "capacity"))
    words = stride(code, cell)
    code[capacity] = code.size(FIRST_CAPACITY) if most is None else most
    if code.runs_on_lanes:
        code[capacity] = code.b.add(code[capacity], code.size(ROOM_ON_LANES))
    code[data], code[length] = code.allocate(code[capacity], words), code.size(0)

    def so_far() -> Seq:
        return Seq(kind, cell, code[data], code[length])

    def add(value: Value, keep: IR | None = None) -> None:
        if most is None:
            with code.when(code.b.icmp_unsigned("==", code[length], code[capacity]), is_rare=True):
                code[data], code[capacity] = _grown(code, so_far())
        note_size(code, cell, value)
        put(code, so_far(), code[length], value)
        code[length] = code.b.add(code[length], code.b.zext(keep or I1(1), code.size))

    def add_all(items: Seq) -> bool:
        """Copy the words of a viewed sequence, if they need no change."""
        held = items.cell.type
        if most is None or not code.copies_at_once or held is None or cell.accept(held) != held:
            return False
        if stride(code, items.cell) != words:
            return False
        code.uses.append(("read", items.cell))
        target = code.offset(code[data], code[length], words)
        copy = code.copy_to_newest if kind == "str" else code.copy
        copy(target, items.data, items.length, words)
        code[length] = code.b.add(code[length], items.length)
        return True

    add.all = add_all  # type: ignore[attr-defined]
    was_hoarding, code.is_hoarding = code.is_hoarding, bool(cells_in(cell.type))
    try:
        produce(add)
    finally:
        code.is_hoarding = was_hoarding
    seq, room = so_far(), code[capacity if code.runs_on_lanes else length]
    if most is None and not (code.runs_on_lanes or code.is_whole):  # give back what was not needed
        is_last = code.b.icmp_unsigned(
            "==", code[TOP], code.offset(seq.data, code[capacity], words)
        )
        code.lower_top(code.b.select(is_last, code.offset(seq.data, seq.length, words), code[TOP]))
    for name in (data, length, capacity):
        del code.variables[name]
    return replace(_with_header(code, seq, room), is_fresh=I1(1))


def reserve(code: Code, kind: SeqKind, cell: Slot, length: IR) -> Seq:
    """A new sequence, whose items are yet to be written."""
    room = code.b.add(length, code.size(ROOM_ON_LANES)) if code.runs_on_lanes else length
    return _with_header(
        code, Seq(kind, cell, code.allocate(room, stride(code, cell)), length), room
    )


def _with_header(code: Code, seq: Seq, room: IR) -> Seq:
    if not seq.type.has_header:
        if code.is_whole and seq.kind == "list":  # even an empty one has an address of its own
            code.allocate(I64(1))
        return seq
    headed = Seq(seq.kind, seq.cell, header=code.allocate(I64(3)))
    for field, value in ((DATA, seq.data), (LENGTH, seq.length), (CAPACITY, room)):
        _set_field(code, headed, field, value)
    return headed
