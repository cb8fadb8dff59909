"""Loops over anything iterable. The iterable drives: it emits the loop, and calls the body."""

import enum
from collections.abc import Callable
from typing import Any, TypeGuard

from tremaux.compiler.frontend import classes, data
from tremaux.compiler.frontend.inputs import Ref
from tremaux.compiler.library import containers
from tremaux.compiler.lowering.flow import Code, Label
from tremaux.compiler.refusal import Unsupported
from tremaux.compiler.types import cursors, integers, layout, sequences
from tremaux.compiler.types.inference import MAX_LENGTH, SeqKind
from tremaux.compiler.types.values import (
    IR,
    Bits,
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

UNROLLED = 8  # a longer tuple is moved to memory, if its items are alike
LONG_BODY = 100  # blocks

_LOOKING_UP = ("__getitem__", "position")

Body = Callable[[Value], object]


def present(code: Code, value: Value) -> Value:
    """`value`, doubting if it is None."""
    if not isinstance(value, Maybe):
        return value
    code.doubt_if(code.negate(value.present))
    assert value.inner
    return value.inner


def class_of(value: Value) -> type | None:
    """The class of a record, or of an object on `self`."""
    if isinstance(value, Known):
        return type(value.object)
    return value.cls if isinstance(value, Tuple) else None


def special(code: Code, name: str, owner: Value, *args: Value) -> Value | None:
    """Call the method `__name__` of a record or of an object on `self`, if it has one."""
    method = special_method(code, name, owner)
    return method and code.inline(method, owner, *args)


def special_method(code: Code, name: str, owner: Value) -> Any:
    name, cls = f"__{name}__", class_of(owner)
    if cls is None or cls in classes.METACLASSES:
        return None
    note_use(code, owner, name)
    method = classes.written(cls, name)
    if not classes.is_users(cls):
        return method if isinstance(owner, Tuple) else None
    ref = owner.ref.then(type) if isinstance(owner, Known) else Ref.to(cls)
    if isinstance(owner, Known):
        classes.require_known(cls)
        code.inputs.guard(ref.then(classes.shape))
    return method and code.inputs.value(code, ref.then(getattr, name))


def note_use(code: Code, owner: Value, method: str) -> None:
    if class_of(owner) is containers.StoredDefaultDict and method not in _LOOKING_UP:
        code.inputs.inspects_defaults = True


def is_tuple(value: Value) -> bool:
    """Whether `value` is a tuple in registers, and behaves as one."""
    return isinstance(value, Tuple) and issubclass(value.cls, tuple)


def is_record_of(value: Value, cls: Any) -> TypeGuard[Tuple]:
    return isinstance(value, Tuple) and issubclass(value.cls, cls)


def is_array(value: Value) -> bool:
    is_view = is_record_of(value, containers.Column | containers.Window)
    return is_view or (isinstance(value, Seq) and value.kind == "array")


def fields_of(code: Code, record: Tuple) -> tuple[Value, ...]:
    """The fields of a record as they are now."""
    return tuple(
        sequences.item_at(code, item, code.size(0)) if is_box(item) else item
        for item in record.items
    )


def is_box(value: Value) -> TypeGuard[Seq]:
    return isinstance(value, Seq) and value.kind == "box"


def in_any_order(code: Code, items: Value) -> Value:
    """`items` for a consumer that does not mind their order: a set becomes its list of keys."""
    items = present(code, items)
    if isinstance(items, Lazy):
        items.any_order = True
    if not is_record_of(items, containers.FrozenSet):
        return items
    return items if classes.written(items.cls, "__iter__") else items.items[0]


def in_memory(code: Code, value: Tuple) -> Seq:
    return layout.spill(code, value, code.place("spill").slot())


def each(code: Code, iterable: Value, body: Body) -> None:
    """Emit `for item in iterable: body(item)`."""
    iterable = present(code, iterable)
    if "loops" in code.lacks and isinstance(iterable, Seq | Range) and iterable.ref:
        unrolled = code.inputs.unrolled(code, iterable.ref)
        if isinstance(unrolled, Tuple):
            for item in unrolled.items:
                body(item)
            return
    match iterable:
        case Known(cls, ref) if isinstance(cls, enum.EnumType):
            each(code, code.inputs.value(code, ref.then(list)), body)
        case Lazy():
            if iterable.consumed or iterable.loop is not code.innermost_loop:
                raise Unsupported("a generator is used more than once; make it a list first")
            iterable.consumed = True
            iterable.each(body)
        case Tuple() | Known() if iterator := special(code, "iter", iterable):
            each(code, iterator, body)
        case Tuple(items) if is_tuple(iterable):
            if len(items) > UNROLLED and len({type(item) for item in items}) == 1:
                each(code, in_memory(code, iterable), body)
            else:
                for item in items:
                    body(item)
        case Tuple() if is_record_of(iterable, containers.FrozenSet):
            each(code, _in_order(code, iterable, containers.ordering.members), body)
        case Seq() if iterable.header:
            _each_of_changing_list(code, iterable, body)
        case Seq("list"):  # a later pass may give it a header
            _each_left(code, sequences.as_tuple(code, iterable), body)
        case Seq() | Bits() | Range():
            _each_left(code, iterable, body)
        case _:
            raise Unsupported(f"a loop over {iterable.describe()} is not compiled; make it a list")


def _in_order(code: Code, members: Any, through_slots: Any) -> Any:
    """The keys of a set. Those of one that came from outside and stays as it is are in order."""
    is_as_given = members.items[0].cell.facts & {"given", "made", "stored"} == {"given"}
    return members.items[0] if is_as_given else code.inline(through_slots, members)


def each_unrolled_if_short(code: Code, iterable: Value, body: Body) -> None:
    """As `each`. In a whole function, to copy a long body for each item would only take time."""
    if not (code.is_whole and isinstance(iterable, Tuple) and _has_like_numbers(iterable)):
        return each(code, iterable, body)
    memory, key = code.inference.memory, code.place("is rolled").key
    if memory.get(key):
        try:
            return each(code, in_memory(code, iterable), body)
        except Unsupported:
            if not code.inference.changed:  # the body may need each item to be a constant
                memory[key], code.inference.changed = False, True
            raise
    for item in iterable.items:
        before = len(code.function.blocks)
        body(item)
        if key not in memory and len(code.function.blocks) - before > LONG_BODY:
            memory[key] = code.inference.changed = True
            return None
    return None


def _has_like_numbers(items: Tuple) -> bool:
    def form(value: Value) -> Any:
        if isinstance(value, Tuple) and value.cls is tuple:
            return None if None in (forms := tuple(map(form, value.items))) else forms
        return value.kinds if isinstance(value, Int) else None

    forms = form(items) or ()
    return 2 < len(forms) <= UNROLLED and len(set(forms)) == 1


def _each_left(code: Code, cursor: cursors.Cursor, body: Body) -> None:
    held = cursors.Held(code, cursor)
    is_long = isinstance(cursor, Range) and cursor.first.hi - cursor.first.lo > 2**16
    # With one counter, and its end in sight, LLVM can drop the checks of indices.
    stop = cursor.stop if isinstance(cursor, Range) and is_long and code.word.bits == 64 else None

    def turn(done: Label) -> None:
        left = held.get()
        if stop and not code.runs_on_lanes:
            done.jump_if(code.b.icmp_signed(">=", left.first.ir, integers.low_bits(code, stop, 64)))
        else:
            done.jump_if(cursors.is_empty(code, left))
        item, rest = cursors.take(code, held.get())
        held.set(rest)
        body(item)
        code.spend(may_run_away=is_long)

    code.loop(turn)
    held.release()


def _each_of_changing_list(code: Code, items: Seq, body: Body) -> None:
    at = code.place("position")
    code[at] = code.size(0)

    def turn(done: Label) -> None:
        view, here = sequences.view(code, items), code[at]
        done.jump_if(code.b.icmp_unsigned(">=", here, view.length))
        code[at] = code.b.add(here, code.size(1))
        body(sequences.item_at(code, view, here))
        code.spend(may_run_away=False)

    code.loop(turn)
    del code.variables[at]


def known_length(code: Code, iterable: Value) -> IR | None:
    """How many items a loop over `iterable` will meet, if that can be told before it starts."""
    match iterable:
        case Tuple(items) if is_tuple(iterable):
            return code.size(len(items))
        case Seq() if not iterable.header:
            return iterable.length
        case Bits():
            return cursors.length(code, iterable)
        case Range():
            code.doubt_if(code.b.icmp_unsigned(">", iterable.length, code.size(MAX_LENGTH)))
            return iterable.length
    return None


def gather(code: Code, kind: SeqKind, *parts: Value, total: IR | None = None) -> Seq:
    """A new sequence with the items of all `parts`. For a string, those are code points."""
    parts = tuple(present(code, part) for part in parts)
    is_set = len(parts) == 1 and is_record_of(parts[0], containers.FrozenSet)
    if is_set and not special_method(code, "iter", parts[0]):
        parts = (_in_order(code, parts[0], containers.ordering.listed),)
    if code.copies_at_once and not any(map(_may_run_code, parts)):
        parts = tuple(sequences.as_tuple(code, p) if _is_list(p) else p for p in parts)
    lengths = [known_length(code, part) for part in parts]
    if None not in lengths:
        total = code.size(0)
        for length in lengths:
            total = code.b.add(total, length)
    cell = data.text_type(code.inference).cell if kind == "str" else None

    def produce(add: Body) -> None:
        for part in parts:
            is_plain = isinstance(part, Seq) and part.kind == "tuple"
            if not (is_plain and add.all(part)):  # type: ignore[attr-defined]
                each(code, part, add)

    return sequences.collect(code, kind, produce, total, cell)


def _is_list(value: Value) -> TypeGuard[Seq]:
    return isinstance(value, Seq) and value.kind == "list"


def _may_run_code(value: Value) -> bool:
    return not (isinstance(value, Seq | Range | Bits) or is_tuple(value))


def may_change(code: Code, items: Value) -> Value:
    items = present(code, items)
    is_stored = isinstance(items, Seq) and items.kind != "tuple" and items.cell.is_marked("stored")
    return constant(is_stored)


def indexable(code: Code, iterable: Value) -> Value:
    """`iterable` in a form that has a length and can be indexed."""
    iterable = present(code, iterable)
    if isinstance(iterable, Seq | Range) or is_tuple(iterable):
        return iterable
    return gather(code, "tuple", iterable)
