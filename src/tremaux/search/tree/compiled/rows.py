"""A state as the columns of a row, in code for lanes.

Its own integers are arguments and results. Its sequences follow in further columns, each as its
length and then its items. All rows at one depth have the same lengths.
"""

from collections.abc import Callable, Iterator
from typing import Any

from llvmlite import ir

from tremaux.compiler.backend.emitter import Limit, call
from tremaux.compiler.frontend import data
from tremaux.compiler.lanes.scalar import (
    CHECK_ITEMS,
    CHECK_LENGTH,
    READ_ITEMS,
    READ_LENGTH,
    WRITE_ITEMS,
    WRITE_LENGTH,
    Packing,
)
from tremaux.compiler.lowering import iteration
from tremaux.compiler.lowering.flow import Code
from tremaux.compiler.refusal import Unsupported
from tremaux.compiler.types import layout, sequences
from tremaux.compiler.types.inference import INT, IntType, SeqType, Slot, TupleType, Type, describe
from tremaux.compiler.types.values import I64, IR, Seq, Tuple, Value
from tremaux.search.tree.compiled.blocks import Items, Part
from tremaux.search.tree.integer_states import taken_apart

MOST_NUMBERS = 256
SHAPE = "lengths and addresses in a row"
_REACHED = "end of the last list"


class Layout:
    """`part` is how states of `type_` lie in rows. Raises `Unsupported` if they cannot.

    The root must show the class of each of their parts, since rows do not keep it.
    """

    def __init__(self, type_: Type, root: Any, bits: int) -> None:
        self.bits = bits
        self.packings: dict[Slot, Packing] = {}
        self.part: Part = self._part(type_, [root])
        if len(taken_apart(root)[0]) > MOST_NUMBERS:
            raise Unsupported(f"SIMD lanes take a state of at most {MOST_NUMBERS} integers")

    def _part(self, type_: Type | None, models: list[Any], within: str = "") -> Any:
        """`within` is the kind of the sequence that holds it."""
        is_shown = all(model is not None for model in models)
        match type_:
            case None:
                return IntType(0, 0)
            case IntType(kinds=kinds) if is_shown or kinds >= INT:
                has_one_dtype = within == "array" and len(kinds) == 1
                if has_one_dtype or data.is_plain(type_):
                    return type_
            case TupleType(items, cls) if data.is_flat(type_) or not within:
                if issubclass(cls, tuple) and is_shown:
                    columns = map(list, zip(*models, strict=True))
                    return TupleType(tuple(map(self._part, items, columns)), cls)
            case SeqType("tuple" | "list" | "array" as kind, cell):
                if is_shown and not any(kind == "array" and m.dtype == object for m in models):
                    inner = [item for model in models for item in list(model) or [None]]
                    part = self._part(cell.type, inner, kind)
                    return Items(kind, part, self._packing(cell, inner))
        assert type_
        raise Unsupported(
            "SIMD lanes need a state of Python integers, in tuples, lists or arrays that are "
            f"nested as they are in the root, and this one holds {describe(type_)}"
        )

    def _packing(self, cell: Slot, items: list[Any]) -> Packing:
        """A guess from the root: one bit for a flag, else a quarter of a lane if that will do."""
        packing = Packing(self.bits)
        if isinstance(cell.type, IntType):
            quarter = self.bits // 4
            flags = [] if cell.is_marked("counts") else [Packing(1)]
            small = Packing(quarter, -(1 << quarter - 2) if cell.type.lo < 0 else 0)
            options = *flags, small, packing
            packing = next(p for p in options if all(p.holds(item or 0) for item in items))
        return self.packings.setdefault(cell.root, packing)


def unpack(code: Code, type_: Type, leaves: Iterator[IR]) -> Value:
    """A state whose own integers are `leaves`. Its sequences are built from the next columns."""
    if isinstance(type_, TupleType):
        return Tuple(tuple(unpack(code, item, leaves) for item in type_.items), type_.cls)
    if not isinstance(type_, SeqType):
        return layout.rebuild(type_, leaves)
    cell, item = type_.cell, type_.cell.type
    if cell.is_marked("shared"):
        raise Unsupported("SIMD lanes need a state that holds no table on `self`")
    with code.touching(cell, SHAPE, is_written_once=True):
        length = code.noted(call(code.b, READ_LENGTH, code.size))
    if isinstance(item, SeqType):

        def produce(add: Callable[[Value], object]) -> None:
            code.count_to(length, lambda _: add(unpack(code, item, leaves)))

        return sequences.collect(code, type_.kind, produce, length, cell)
    seq = sequences.reserve(code, type_.kind, cell, length)
    _transfer(code, READ_ITEMS, sequences.view(code, seq))
    return seq


def own_leaves(code: Code, state: Value) -> list[IR]:
    if isinstance(state, Tuple):
        return [leaf for item in state.items for leaf in own_leaves(code, item)]
    return [] if isinstance(state, Seq) else layout.flatten(code, state, state.type)


def pack_sequences(code: Code, state: Value, changed_in_place: set[Slot]) -> None:
    """Write the columns that `unpack` reads."""

    def require_apart(items: Seq) -> None:
        if items.cell.root in changed_in_place:
            _require_apart(code, items)

    code[_REACHED] = I64(0)
    _each_column(code, state, WRITE_LENGTH, WRITE_ITEMS, require_apart)
    del code.variables[_REACHED]


def require_restored(code: Code, state: Value) -> None:
    """Doubt unless the sequences of `state` hold what `unpack` read."""
    _each_column(code, state, CHECK_LENGTH, CHECK_ITEMS, lambda _: None)


def _each_column(
    code: Code, value: Value, for_length: str, for_items: str, before: Callable[[Seq], None]
) -> None:
    def inside(item: Value) -> None:
        _each_column(code, item, for_length, for_items, before)

    for item in value.items if isinstance(value, Tuple) else ():
        inside(item)
    if isinstance(value, Seq):
        before(items := sequences.as_tuple(code, value))
        with code.touching(items.cell, SHAPE, is_written_once=True):
            code.noted(call(code.b, for_length, ir.VoidType(), items.length, items.data))
        if isinstance(items.cell.type, SeqType):
            iteration.each(code, items, inside)
        else:
            _transfer(code, for_items, items)


def _transfer(code: Code, way: str, items: Seq) -> None:
    count = code.b.mul(items.length, code.size(sequences.stride(code, items.cell)))
    with code.touching(items.cell, "items"):
        code.noted(call(code.b, way, ir.VoidType(), items.data, count))


def _require_apart(code: Code, items: Seq) -> None:
    """A list that a state holds twice would become two. `unpack` leaves them in ascending order."""
    code.doubt_if(code.b.icmp_unsigned("<=", items.data, code[_REACHED]), Limit.SHARING)
    code[_REACHED] = code.offset(items.data, items.length, sequences.stride(code, items.cell))
