"""Loads and stores on lanes.

Tables on `self` are shared. Lists that hooks build or change lie in an arena that is interleaved:
word `k` of all lanes is vector `k`, so where every lane has the same index, no gather is needed.
Small items are packed, several to a word, in an arena of their own for each width.
"""

from collections.abc import Callable
from contextlib import ExitStack
from typing import NamedTuple

from llvmlite import ir

from tremaux.compiler.backend.emitter import Limit
from tremaux.compiler.backend.machine import has_feature
from tremaux.compiler.lanes.masks import Mask, Masks
from tremaux.compiler.lanes.scalar import Packing
from tremaux.compiler.lanes.vectors import is_vector
from tremaux.compiler.types.values import I32, I64, IR

ITEMS = 2**17
"""What one call may allocate. The first few take the loads and stores of lanes that are idle."""
ARENA_VECTORS = 2 * ITEMS
SHORT = (16, 32, 64)  # words of a table
ALIGNMENT = 64  # items, so that each list begins a word


class Access(NamedTuple):
    """Item `index` from `address`, for the lanes of `mask`. Either may be a vector."""

    mask: Mask
    address: IR
    index: IR


class LaneMemory:
    """`arena` is a real address. Those that hooks compute count eight for each item from there."""

    def __init__(self, masks: Masks, arena: IR, lane: ir.IntType) -> None:
        self.masks, self.lanes, self.code = masks, masks.lanes, masks.code
        self.arena, self.lane, self.vector = arena, lane, masks.lanes.vector_type(lane)
        self._top = self.lanes.variable(I64(ALIGNMENT))

    def allocate(self, mask: Mask, items: IR) -> IR:
        """One address for all lanes, with room for the one that needs most."""
        code, b = self.code, self.code.b
        items = self.masks.guarded(mask, items, I64(0))
        if is_vector(items):
            items = code.intrinsic("vector.reduce.umax", items, returns=I64)
        top = b.load(self._top)
        end = b.add(top, b.and_(b.add(items, I64(ALIGNMENT - 1)), I64(-ALIGNMENT)))
        code.doubt_if(b.icmp_unsigned(">", end, I64(ITEMS)), Limit.ROOM)
        b.store(end, self._top)
        return b.shl(top, I64(3))

    def load_shared(self, access: Access, type_: ir.Type, is_input: bool) -> IR:
        """A table that `is_input` is there whatever the mask, and has an item 0."""
        code, lanes, guarded = self.code, self.lanes, self.masks.guarded
        mask, address, index = access
        if not (is_vector(address) or is_vector(index)):
            pointer = guarded(mask, code.pointer(address, index), code.pointer(self.arena))
            return code.b.load(pointer, typ=type_, align=8)
        index = lanes.spread(index)
        index = guarded(mask, index, index.type(None))
        fits = isinstance(type_, ir.IntType) and type_.width <= self.lane.width
        if is_input and fits and has_feature("avx512f"):
            return self._look_up(address, index, type_)
        start = address if is_input else guarded(mask, address, self.arena)
        return lanes.gather(lanes.pointers(start, index, I64), type_)

    def _look_up(self, table: IR, index: IR, type_: ir.IntType) -> IR:
        """A gather is slow, so a short table is kept in vectors, and its items are permuted."""
        code, lanes = self.code, self.lanes
        with code.hoisted():
            size, starts = code.load(I64, table, -1), range(0, SHORT[-1], lanes.count)
            parts = [lanes.resize(lanes.words_from(table, at, size)[0], self.lane) for at in starts]
        b, at, result = code.b, lanes.resize(index, self.lane), lanes.variable(self.vector(None))
        with ExitStack() as longer:
            for most in (most for most in SHORT if most > lanes.count):
                is_short = b.icmp_unsigned("<=", size, I64(most))
                then, otherwise = longer.enter_context(b.if_else(is_short))
                with then:
                    b.store(lanes.chosen(parts[: most // lanes.count], at), result)
                longer.enter_context(otherwise)
            gathered = lanes.gather(lanes.pointers(table, index, I64), type_)
            b.store(lanes.resize(gathered, self.lane), result)
        return lanes.resize(b.load(result), type_)

    def load(self, access: Access, type_: ir.IntType, packing: Packing, varies: bool) -> IR:
        b, lanes = self.code.b, self.lanes
        word, shift = self._place(access, packing)
        if not (varies or is_vector(word)):
            return lanes.resize(b.load(self._pointer(word), typ=self.lane, align=4), type_)
        result = lanes.variable(self.vector(None))
        self._by_word(access, packing, word, lambda at: b.store(self._read(at), result))
        items = b.load(result)
        if packing.bits < self.lane.width:
            items = b.and_(b.lshr(items, shift), self._all(packing.ones))
            items = b.add(items, self._all(packing.lowest))
        return lanes.resize(items, type_)

    def store(self, access: Access, value: IR, packing: Packing, varies: bool) -> None:
        b, lanes = self.code.b, self.lanes
        word, shift = self._place(access, packing)
        items = lanes.spread(lanes.resize(value, self.lane))
        changed = self._all(packing.ones)
        if packing.bits < self.lane.width:
            items, changed = (
                b.shl(b.sub(items, self._all(packing.lowest)), shift),
                b.shl(changed, shift),
            )
        if varies:
            changed = lanes.select(access.mask.party, changed, self.vector(None))

        def write(at: IR) -> None:
            kept = b.and_(self._read(at), b.xor(changed, self._all(-1)))
            whole = b.or_(kept, b.and_(items, changed))
            if is_vector(at):
                lanes.scatter(whole, self._pointers(at))
            else:
                b.store(whole, self._pointer(at), align=4)

        self._by_word(access, packing, word, write)

    def each_word(
        self, mask: Mask, address: IR, count: IR, packing: Packing, body: Callable[..., object]
    ) -> None:
        """Emit `body(pointer, i)` for the vectors of `count` items at a uniform `address`."""
        code, b, per = self.code, self.code.b, self.lane.width // packing.bits
        is_askew = code.negate(code.is_zero(b.and_(address, I64(8 * per - 1))))
        code.doubt_if(self.masks.is_occupied(self.masks.narrowed(mask, is_askew)), Limit.SHARING)
        first = self._word(b.lshr(address, I64(3)), packing)
        words = b.udiv(b.add(code.resize(count, I64), I64(per - 1)), I64(per))
        words = self.masks.guarded(mask, words, I64(0))
        self.lanes.repeat(words, lambda i: body(self._pointer(b.add(first, i)), i))

    def bits_in_use(self, count: IR, word: IR, packing: Packing) -> IR:
        """Which bits of a list's word number `word` hold any of its `count` items."""
        code, b, width = self.code, self.code.b, self.lane.width
        bits = b.sub(b.mul(code.resize(count, I64), I64(packing.bits)), b.mul(word, I64(width)))
        spare = b.sub(I64(width), code.intrinsic("umin", bits, I64(width)))
        return b.lshr(self.lane(-1), code.resize(spare, self.lane))

    def _all(self, number: int) -> IR:
        return self.lanes.splat(self.lane(number))

    def _place(self, access: Access, packing: Packing) -> tuple[IR, IR]:
        """The word that holds an item, and on each lane the item's first bit."""
        b, lanes, (mask, address, index) = self.code.b, self.lanes, access
        parts = [b.lshr(address, _like(address, 3)), index]
        if any(map(is_vector, parts)):
            parts = [lanes.spread(lanes.resize(part, I32)) for part in parts]
        item = b.add(*(part if is_vector(part) else lanes.resize(part, I64) for part in parts))
        item = self.masks.guarded(mask, item, _like(item, 0))
        within = lanes.resize(
            b.and_(item, _like(item, self.lane.width // packing.bits - 1)), self.lane
        )
        return self._word(item, packing), lanes.spread(b.mul(within, _like(within, packing.bits)))

    def _word(self, item: IR, packing: Packing) -> IR:
        b, per = self.code.b, self.lane.width // packing.bits
        start = 0 if per == 1 else ARENA_VECTORS - 2 * ITEMS // per
        return b.add(b.udiv(item, _like(item, per)), _like(item, start))

    def _by_word(
        self, access: Access, packing: Packing, word: IR, emit: Callable[[IR], object]
    ) -> None:
        """A short packed list is one word, which needs no gather whatever the index."""
        b, lanes = self.code.b, self.lanes
        if not is_vector(word) or is_vector(access.address) or packing.bits == self.lane.width:
            emit(word)
            return
        first, _ = self._place(access._replace(index=I64(0)), packing)
        differs = b.icmp_unsigned("!=", word, lanes.splat(b.trunc(first, I32)))
        is_scattered = lanes.any(b.and_(lanes.wide(differs), self.masks.live(access.mask)))
        with b.if_else(is_scattered, likely=False) as (then, otherwise):
            with then:
                emit(word)
            with otherwise:
                emit(first)

    def _read(self, word: IR) -> IR:
        if is_vector(word):
            return self.lanes.gather(self._pointers(word), self.lane)
        return self.code.b.load(self._pointer(word), typ=self.vector, align=4)

    def _pointer(self, word: IR) -> IR:
        return self.code.pointer(self.arena, word, self.vector)

    def _pointers(self, words: IR) -> IR:
        b, count = self.code.b, self.lanes.count
        index = b.add(b.mul(words, _like(words, count)), words.type(list(range(count))))
        return self.lanes.pointers(self.arena, index, self.lane)


def _like(value: IR, number: int) -> IR:
    """A constant of the type of `value`."""
    return value.type([number] * value.type.count if is_vector(value) else number)
