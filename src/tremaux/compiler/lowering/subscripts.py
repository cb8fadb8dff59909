"""`value[index]`: reading, writing, slicing and unpacking."""

from dataclasses import dataclass

from tremaux.compiler import advice
from tremaux.compiler.library import containers, prelude
from tremaux.compiler.lowering.flow import Code
from tremaux.compiler.lowering.iteration import (
    gather,
    in_memory,
    indexable,
    is_tuple,
    present,
    special,
)
from tremaux.compiler.lowering.operators import length, sequence_kind
from tremaux.compiler.refusal import Unsupported
from tremaux.compiler.types import cursors, integers, sequences, wrapping
from tremaux.compiler.types.values import (
    NONE,
    Bits,
    Int,
    Range,
    Seq,
    Tuple,
    Value,
    Wrapping,
    constant,
)

CHOSEN_IN_REGISTERS = 8  # a longer tuple is indexed in memory


@dataclass(eq=False)
class Slice(Value):
    start: Value
    stop: Value
    step: Value

    def describe(self) -> str:
        return "a slice"


def get(code: Code, owner: Value, index: Value) -> Value:
    owner = present(code, owner)
    if (result := special(code, "getitem", owner, index)) is not None:
        return result
    index = present(code, index)
    match owner, index:
        case Wrapping(), _:
            return wrapping.get(code, owner, index)
        case Bits(), _:
            return get(code, gather(code, "list", owner), index)
        case Seq("array"), Tuple(indices):
            return _get_from_grid(code, owner, indices)
        case Seq("array"), Int() if index.type.is_flag:
            pass  # NumPy takes a bool for a mask
        case Seq(), Int():
            view = sequences.view(code, owner)
            return sequences.item_at(code, view, sequences.position(code, index, view.length))
        case Tuple(), Int() if is_tuple(owner):
            return _get_from_tuple(code, owner, index)
        case Range(), Int():
            rest = cursors.skip(code, owner, sequences.position(code, index, owner.length))
            return cursors.take(code, rest)[0]
        case Seq("tuple or list", cell), Slice() if cell.is_marked("stored"):
            pass  # a list's slice is a copy, and a tuple's is not
        case Tuple() | Seq(), Slice() if isinstance(owner, Seq) or is_tuple(owner):
            return _slice(code, owner, index)
    instead = advice.for_operands(owner.describe())
    raise Unsupported(
        f"indexing {owner.describe()} by {index.describe()} is not compiled; {instead}"
    )


def _get_from_tuple(code: Code, owner: Tuple, index: Int) -> Value:
    items = owner.items
    if not items or (index.constant is not None and not -len(items) <= index.lo < len(items)):
        code.doubt()
    if index.constant is not None:
        return items[index.lo]
    if len(items) > CHOSEN_IN_REGISTERS:
        return get(code, in_memory(code, owner), index)
    at = sequences.position(code, index, code.size(len(items)))

    def from_(i: int) -> Value:
        if i == len(items) - 1:
            return items[i]
        is_here = code.b.icmp_unsigned("==", at, code.size(i))
        return code.choose(is_here, lambda: items[i], lambda: from_(i + 1))

    return from_(0)


def _get_from_grid(code: Code, array: Value, indices: tuple[Value, ...]) -> Value:
    match indices:
        case (Slice() as rows, Int() as column):
            get(code, get(code, array, constant(0)), column)  # NumPy checks it at once
            return Tuple((array, _span(code, array, rows), column), containers.Column)
        case (Slice() as rows, Slice() as columns):
            spans = _span(code, array, rows), _span(code, get(code, array, constant(0)), columns)
            return Tuple((array, *spans), containers.Window)
        case (Int() as first, *rest):
            part = get(code, array, first)
            return _get_from_grid(code, part, tuple(rest)) if rest else part
        case (Slice() as only,):
            return get(code, array, only)
    raise Unsupported("this index of a NumPy array is not compiled; index it by integers")


def _span(code: Code, owner: Value, index: Slice) -> Range:
    span = code.inline(
        prelude.sequences.span, length(code, owner), index.start, index.stop, index.step
    )
    assert isinstance(span, Range)
    return span


def _slice(code: Code, owner: Tuple | Seq, index: Slice) -> Value:
    if isinstance(owner, Tuple):
        ends = index.start, index.stop, index.step
        numbers = [end.constant if isinstance(end, Int) else None for end in ends]
        is_constant = all(
            end is NONE or n is not None for end, n in zip(ends, numbers, strict=True)
        )
        if is_constant and numbers[2] != 0:
            return Tuple(owner.items[slice(*numbers)])
        owner = in_memory(code, owner)
    span, items = _span(code, owner, index), sequences.as_tuple(code, owner)
    if span.step.constant == 1:
        first = integers.low_bits(code, span.first, code.word.narrow)
        if owner.kind != "list":
            return sequences.part(code, owner, first, span.length)
        return gather(code, "list", sequences.part(code, items, first, span.length))
    kind = sequence_kind(owner)
    if kind is None:
        raise Unsupported("a slice of a NumPy array with a step is not compiled; loop over a range")
    return gather(code, kind, code.inline(prelude.sequences.picked, items, span))


def assign(code: Code, owner: Value, index: Value, value: Value) -> None:
    owner = present(code, owner)
    if special(code, "setitem", owner, index, value) is not None:
        return
    match owner, present(code, index):
        case Wrapping(), _:
            wrapping.put(code, owner, index, value)
        case Seq("array"), Tuple((*outer, Int() as last)) if all(isinstance(i, Int) for i in outer):
            assign(code, get(code, owner, Tuple(tuple(outer))) if outer else owner, last, value)
        case Seq("list"), Slice(start, stop, step) if step is NONE and _may_resize(code, owner):
            code.inline(prelude.sequences.splice, owner, start, stop, gather(code, "tuple", value))
        case Seq("list"), Slice() as part:  # a change of length is left to the interpreter
            values = gather(code, "tuple", value)
            code.inline(prelude.sequences.assign_slice, owner, _span(code, owner, part), values)
        case Seq(kind), Int() as at if kind == "list" or not at.type.is_flag:
            sequences.set_item(code, owner, at, value)
        case _:
            raise Unsupported(
                f"assigning to {index.describe()} of {owner.describe()} is not compiled; "
                "assign one item at a time"
            )


def _may_resize(code: Code, items: Seq) -> bool:
    """A list whose length is fixed is faster, so in a hook a slice alone does not vary it."""
    return code.is_whole or (items.type.has_header and not code.runs_on_lanes)


def delete(code: Code, owner: Value, index: Value) -> None:
    owner = present(code, owner)
    if isinstance(owner, Seq) and owner.kind == "list" and isinstance(index, Int):
        code.inline(prelude.sequences.pop, owner, index)
    elif isinstance(owner, Seq) and owner.kind == "list" and isinstance(index, Slice):
        code.inline(prelude.sequences.delete_slice, owner, _span(code, owner, index))
    elif special(code, "delitem", owner, index) is None:
        raise Unsupported(
            f"deleting {index.describe()} of {owner.describe()} is not compiled; use pop()"
        )


def unpack(code: Code, value: Value, count: int, star: int | None) -> list[Value]:
    """The values for `count` targets, of which number `star` takes a list of all that are spare."""
    items = indexable(code, value)
    size = length(code, items)
    assert isinstance(size, Int)
    if star is None:
        integers.within(code, size, count, count)
        return [get(code, items, constant(i)) for i in range(count)]
    integers.within(code, size, count - 1, size.hi)
    after = count - 1 - star
    spare = Slice(constant(star), constant(-after) if after else NONE, NONE)
    return [
        *(get(code, items, constant(i)) for i in range(star)),
        gather(code, "list", get(code, items, spare)),
        *(get(code, items, constant(i)) for i in range(-after, 0)),
    ]
