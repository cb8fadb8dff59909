"""Code that gives memory back after each call and each turn of a loop, as `spans` describes."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from llvmlite import ir

from tremaux.compiler.backend.emitter import TOP
from tremaux.compiler.library.prelude import spans
from tremaux.compiler.lowering.checksum import CHECKSUM
from tremaux.compiler.lowering.flow import LAST_SPAN, SPENT, Code, Live
from tremaux.compiler.types import layout
from tremaux.compiler.types.inference import (
    Inference,
    MaybeType,
    SeqType,
    TupleType,
    Type,
    cells_in,
)
from tremaux.compiler.types.values import I64, IR, Wrapping

SPAN_WORDS = 2**20
"""The room for a hook's spans. It lies after the end of the arena."""
_WORTH_MOVING = 2**15  # bytes
_NO_ADDRESSES = TOP, LAST_SPAN, SPENT, CHECKSUM


class ReleasingCode(Code):
    def __init__(self, function: ir.Function, inference: Inference) -> None:
        super().__init__(function, inference)
        self.allocations = 0

    @contextmanager
    def releasing(self, is_wanted: bool = True) -> Iterator[None]:
        begins = is_wanted and self.may_release and not self.is_releasing
        if begins:
            self[LAST_SPAN] = self.arena_end
        try:
            yield
        finally:
            if begins:
                self.variables.pop(LAST_SPAN, None)

    @property
    def is_releasing(self) -> bool:
        return LAST_SPAN in self.variables

    def first_made(self) -> IR:
        """Nothing below this address is ever given back."""
        return self.arena_base

    def require_room_for_spans(self) -> None:
        last = self.offset(self.arena_end, I64(SPAN_WORDS - 4))
        self.doubt_if(self.b.icmp_unsigned(">", self[LAST_SPAN], last))

    def allocate(self, count: IR, words: float = 1) -> IR:
        self.allocations += 1
        return super().allocate(count, words)

    def lower_top(self, top: IR) -> None:
        super().lower_top(top)
        if self.is_releasing:
            end = self.load(I64, self[LAST_SPAN], 1)
            self.store(self.intrinsic("umin", end, top), self[LAST_SPAN], 1)

    def note_address(self, owner: IR, held: IR) -> None:
        if not self.is_releasing:
            return
        with self.within("keep"), self.when(self.b.icmp_unsigned(">", held, owner)):
            self[LAST_SPAN] = self._call(spans.keep, owner, held, self.first_made(), self[TOP])
            self.require_room_for_spans()

    def mark(self) -> Any:
        return (self[TOP], self.allocations) if self.is_releasing else None

    def release(self, live: Live, mark: Any, first_mark: Any) -> Live:
        if mark is None or mark[1] == self.allocations:
            return live
        start, b = mark[0], self.b
        values = {name: value for name, value in live.items() if name not in _NO_ADDRESSES}
        held = [x for value in values.values() for x in layout.possible_addresses(self, *value)]
        with self.within("release"):
            has_made_nothing = self.is_zero(b.sub(self[TOP], start))
            with self.when(self.negate(self.either(has_made_nothing, self._any_from(start, held)))):
                self[LAST_SPAN], self[TOP] = self._given_back(start)
            moved = self._slide(values, first_mark[0])
        own = {name: (live[name][0], [self[name]]) for name in (TOP, LAST_SPAN) if name in live}
        return live | moved | own

    def _given_back(self, start: IR) -> tuple[IR, IR]:
        """The last span and the top, once all that can go has gone since `start`."""
        last = self._call(spans.last_before, start)
        return last, self.intrinsic("umax", start, self.load(I64, last, 1))

    def _any_from(self, start: IR, addresses: list[IR]) -> IR:
        b, made = self.b, self.b.sub(self[TOP], start)
        return self.either(*(b.icmp_unsigned("<", b.sub(x, start), made) for x in addresses))

    def _lies_in(self, address: IR, start: IR, end: IR) -> IR:
        return self.b.icmp_unsigned("<=", self.b.sub(address, start), self.b.sub(end, start))

    def _slide(self, live: Live, start: IR) -> Live:
        """Move the sequences of numbers that outlast a call down over what it no longer needs."""
        b, others = self.b, []
        movable: list[tuple[IR, bool]] = []
        for type_, leaves in live.values():
            found, kinds = layout.possible_addresses(self, type_, leaves), _sequences_in(type_)
            if len(found) == len(kinds) and not any(cells_in(kind.cell.type) for kind in kinds):
                movable += [(x, kind.has_header) for x, kind in zip(found, kinds, strict=True)]
            else:
                others += found
        if not movable:
            return live
        top = self[TOP]
        self["moved from"], self["moved by"] = top, I64(0)

        def moved(address: IR) -> IR:
            has_moved = self._lies_in(address, self["moved from"], top)
            return b.select(has_moved, b.sub(address, self["moved by"]), address)

        is_much = b.icmp_unsigned(">", b.sub(top, start), I64(_WORTH_MOVING))
        with self.when(b.and_(is_much, b.not_(self._any_from(start, others))), is_rare=True):
            (last, floor), lowest = self._given_back(start), top
            for address, has_header in movable:
                is_new = self._lies_in(address, floor, top)
                items = self.load(I64, b.select(is_new, address, floor)) if has_header else address
                for x in (address, items):
                    moves = b.and_(is_new, b.icmp_unsigned(">=", x, floor))
                    lowest = self.intrinsic("umin", lowest, b.select(moves, x, top))
            lowest = b.and_(lowest, I64(-8))  # a part of a string may start inside a word
            gain, size = b.sub(lowest, floor), b.sub(top, lowest)
            with self.when(b.icmp_unsigned(">", gain, size)):  # so no address is moved twice
                self.copy(floor, lowest, b.lshr(size, I64(3)), 1)
                self[LAST_SPAN], self[TOP] = last, b.add(floor, size)
                self["moved from"], self["moved by"] = lowest, gain
                for header in (address for address, has_header in movable if has_header):
                    with self.when(self._lies_in(header, lowest, top)):
                        header = moved(header)
                        self.store(moved(self.load(I64, header)), header)
        now = {id(address): moved(address) for address, _ in movable}
        del self.variables["moved from"], self.variables["moved by"]
        return {
            name: (type_, [now.get(id(leaf), leaf) for leaf in leaves])
            for name, (type_, leaves) in live.items()
        }

    def _call(self, function: Any, *addresses: IR) -> IR:
        result = self.inline(function, *map(Wrapping, (self[LAST_SPAN], *addresses)))
        assert isinstance(result, Wrapping)
        return result.ir


def _sequences_in(type_: Type | None) -> list[SeqType]:
    if isinstance(type_, TupleType):
        return [found for item in type_.items for found in _sequences_in(item)]
    if isinstance(type_, MaybeType):
        return _sequences_in(type_.inner)
    return [type_] if isinstance(type_, SeqType) else []
