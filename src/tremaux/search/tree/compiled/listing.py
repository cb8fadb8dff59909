"""The compiled folds that bring back paths."""

import ctypes
import math
from array import array
from collections.abc import Sequence
from contextlib import suppress
from operator import sub
from typing import Any

from tremaux.compiler.backend.emitter import Doubt
from tremaux.compiler.frontend import data
from tremaux.compiler.lowering import operators
from tremaux.compiler.lowering.flow import Code
from tremaux.compiler.refusal import Unsupported
from tremaux.compiler.types import integers, layout
from tremaux.compiler.types.inference import BOOL, INT, FloatType, IntType, SeqType, TupleType, Type
from tremaux.compiler.types.values import I1, I64, IR, Callee, Float, Int, Seq, Value, Wrapping
from tremaux.problem import Path, Solution
from tremaux.search import replay
from tremaux.search.hooks import Hooks
from tremaux.search.tasks import Subtrees
from tremaux.search.tree import folds
from tremaux.search.tree.compiled import bookkeeping
from tremaux.search.tree.compiled.folds import (
    CompiledFold,
    Stack,
    Words,
    callee,
    placed_words,
    unrolled,
)
from tremaux.search.tree.compiled.hooks import CompiledHooks
from tremaux.search.tree.engine import Doubted
from tremaux.search.tree.paths import PackedPaths, cut

LENGTH_BITS = 14  # of the word that holds a string's address and length


class Collect(CompiledFold):
    """Integers are written as they are, and a string on `self` as its place in memory. Any other
    choice is written as its index, which must then be looked up by replaying."""

    record = bookkeeping.Paths
    WIDEST_CHOICE = 8

    choice_type: Type | None = None

    def size(self, max_depth: int) -> int:
        return self.header_words + bookkeeping.PATH_ROOM + max_depth * (self.WIDEST_CHOICE + 1)

    def prepare(self, output: Words, fold: Any, task: Any) -> None:
        out = self.fields(output)
        out.count, out.limit = 0, fold.batch

    def read(self, output: Words, fold: Any, hooks: Hooks) -> Sequence[Path]:
        ends = self.tail(output, "ends")[: self.fields(output).count + 1]
        words, type_ = self.tail(output, "words")[: ends[-1]], self.choice_type
        if len(ends) == 1:
            return []
        if isinstance(type_, IntType) and _word_count(type_) and not type_.is_flag:
            return PackedPaths(_copied(words), _copied(ends))
        width = _word_count(self.choice_type)
        stride = width + self._writes_index
        sizes = [size // stride for size in map(sub, ends[1:], ends)]
        if width:
            columns = (words[i::stride].tolist() for i in range(width))
            with suppress(_BuiltString):
                return cut(_decode(self.choice_type, columns), sizes)
        return replay.paths(hooks, cut(words[width::stride].tolist(), sizes))

    @property
    def _writes_index(self) -> bool:
        return not (_word_count(self.choice_type) and data.is_plain(self.choice_type))

    def solution(self, code: Code, measured: Value, stack: Stack) -> None:
        self.note(code, bookkeeping.note_path, stack, self._words_of(code))

    def _words_of(self, code: Code) -> Callee:
        def words_of(choice: Value, index: Value) -> Value:
            self.choice_type = choice.type
            words = map(Wrapping, _words(code, choice) if _word_count(choice.type) else [])
            return unrolled(code, [*words, *[index] * self._writes_index])

        return callee(words_of)


class Pick(Collect):
    def prepare(self, output: Words, fold: folds.Pick, task: Any) -> None:
        out, wanted = self.fields(output), array("q", fold.wanted[: -bookkeeping.BATCH - 1 : -1])
        out.count, out.limit, out.seen = 0, len(wanted), fold.seen
        self.tail(output, "wanted")[: len(wanted)] = wanted

    def read(self, output: Words, fold: folds.Pick, hooks: Hooks) -> Sequence[Path]:
        fold.seen = self.fields(output).seen
        del fold.wanted[len(fold.wanted) - self.fields(output).count :]
        return super().read(output, fold, hooks)

    def solution(self, code: Code, measured: Value, stack: Stack) -> None:
        self.note(code, bookkeeping.note_if_wanted, stack, self._words_of(code))

    def ignores(self, code: Code, count: Value) -> IR:
        return operators.truth(code, self.note(code, bookkeeping.wants_none, count))

    def pass_over(self, code: Code, count: Wrapping) -> None:
        self.note(code, bookkeeping.note_unwanted, count)


class Best(CompiledFold):
    """The cost to beat stays in memory, where Python puts it before each slice."""

    record = bookkeeping.Rival

    @property
    def _ceiling_type(self) -> Type | None:
        def type_of(classes: Any) -> Type:
            if isinstance(classes, tuple):
                return TupleType(tuple(map(type_of, classes)), tuple)
            if classes not in (int, float):
                raise Unsupported("`upper_bound` compiles only if it is made of int and float")
            return FloatType() if classes is float else IntType(word.min, word.max)

        word = self.unit.word
        return None if self.variant is None else type_of(self.variant)

    def size(self, max_depth: int) -> int:
        return self.header_words + max_depth

    def prepare(self, output: Words, fold: folds.Best, task: Subtrees) -> None:
        out, incumbent, cost_type = self.fields(output), fold.incumbent, self.unit.slot("cost").type
        out.is_watched, out.length = fold.audits_each, 0
        out.exists = incumbent is not None and cost_type is not None
        if ceiling_type := self._ceiling_type:
            words = data.flat_words(fold.upper_bound, ceiling_type, self.unit.word)
            out.ceiling[: len(words)] = words
        if incumbent and cost_type:
            out.loses_ties = task.position() <= incumbent.trail
            words = data.flat_words(incumbent.cost, cost_type, self.unit.word)
            out.cost[: len(words)] = words
        if self._is_whole:
            limits = [self.unit.word.max, *([fold.upper_bound] if ceiling_type else [])]
            limits += [int(incumbent.cost) - (not out.loses_ties)] if incumbent else []
            out.most = math.floor(max(min(limits), self.unit.word.min))

    @property
    def _is_whole(self) -> bool:
        """Whether it is for lanes, with costs that are integers, and no tuple for a ceiling."""
        is_integer = isinstance(self.unit.slot("cost").type, IntType)
        return is_integer and self.runs_ahead and not isinstance(self.variant, tuple)

    def read(self, output: Words, fold: folds.Best, hooks: Hooks) -> folds.Incumbent | None:
        trail = tuple(self.tail(output, "trail")[: self.fields(output).length])
        if not trail:
            return None
        cost_type = self.unit.slot("cost").type
        assert cost_type
        try:
            cost = data.read_flat(cost_type, iter(self.tail(output, "cost")), self.unit.word)
        except data.Misfit:
            cost = replay.cost_at(hooks, trail)
        if self.runs_ahead and fold.may_be_cut_off(hooks, trail, cost):
            raise Doubted(False, "a `bound` is above a cost below it, as by rounding")
        return fold.offer(hooks, folds.Incumbent(cost, trail, self.kept(output, hooks)))

    def kept(self, output: Words, hooks: Hooks) -> Solution | None:
        return None

    def _stored(self, code: Code, type_: Type, field: Any) -> Callee:
        return callee(lambda: layout.load(code, type_, self.output, field.offset // 8))

    def _loses(self, code: Code, cost: Value) -> IR:
        """Whether it is above the upper bound, or no better than the rival."""
        if self._is_whole and isinstance(cost, Int):
            least, greatest = self.unit.word.min, self.unit.word.max
            cost = integers.within(code, cost, least + 1, greatest, Doubt.WIDTH)
            most: Any = layout.load(
                code, IntType(least, greatest), self.output, self.record.most.offset // 8
            )
            return integers.compare(code, ">", cost, most)

        def test(function: Any, type_: Type | None, field: Any) -> IR:
            if type_ is None:
                return I1(0)
            other = self._stored(code, type_, field)
            return operators.truth(code, self.note(code, function, cost, other))

        return code.either(
            test(bookkeeping.exceeds, self._ceiling_type, self.record.ceiling),
            test(bookkeeping.loses, self.unit.slot("cost").type, self.record.cost),
        )

    def prunes(self, hooks: CompiledHooks, state: Value, stack: Stack | None = None) -> IR:
        if "bound" not in self.unit.defined:
            return I1(0)
        return self._loses(hooks.code, hooks.measure("bound", state))

    def measure(self, hooks: CompiledHooks, state: Value) -> Value:
        return hooks.measure("cost", state)

    def spurns(self, code: Code, measured: Value) -> IR:
        return self._loses(code, measured)

    def improves(self, code: Code, cost: Value) -> IR:
        """Make `cost` the one to beat, if it is the best so far."""
        wins = code.negate(self._loses(code, cost))
        with code.when(wins):
            if self.runs_ahead and "bound" in self.unit.defined and isinstance(cost, Float):
                rival = self._stored(code, cost.type, self.record.cost)
                self.note(code, bookkeeping.watch_if_close, cost, rival)
            self.note(code, bookkeeping.note_rival, placed_words(code, cost))
            if self._is_whole:
                self.note(code, bookkeeping.note_most, cost)
        return wins

    def solution(self, code: Code, measured: Value, stack: Stack) -> None:
        with code.when(self.improves(code, measured)):
            self.note(code, bookkeeping.note_trail, stack)


def _word_count(type_: Type | None) -> int:
    """How many words a choice is written in, or 0 if its index must stand for it."""
    match type_:
        case IntType(lo, hi, kinds) if kinds in (INT, BOOL) and lo >= -(2**63) and hi < 2**63:
            return 1
        case SeqType("str"):
            return 1
        case TupleType(items, cls) if issubclass(cls, tuple):
            counts = [_word_count(item) for item in items]
            return sum(counts) if all(counts) and sum(counts) <= Collect.WIDEST_CHOICE else 0
    return 0


def _words(code: Code, choice: Any) -> list[IR]:
    if isinstance(choice, Int):
        return [integers.low_bits(code, choice, 64)]
    if isinstance(choice, Seq):
        b = code.b
        is_built = b.icmp_unsigned(
            "<=", b.sub(choice.data, code.arena_start), b.sub(code.arena_end, code.arena_start)
        )
        is_far = b.or_(
            b.lshr(choice.data, I64(63 - LENGTH_BITS)), b.lshr(choice.length, I64(LENGTH_BITS))
        )
        place = b.or_(b.shl(choice.data, I64(LENGTH_BITS)), choice.length)
        return [b.select(b.or_(is_built, code.negate(code.is_zero(is_far))), I64(-1), place)]
    return [word for item in choice.items for word in _words(code, item)]


def _copied(words: Words) -> "array[int]":
    (copy := array("q")).frombytes(words.cast("B"))
    return copy


def _decode(type_: Any, columns: Any) -> Any:
    """The choices whose words are in the next `columns`, with no Python call for each."""
    if isinstance(type_, IntType):
        return map(bool, next(columns)) if type_.is_flag else next(columns)
    if isinstance(type_, SeqType):
        places = next(columns)
        return map({place: _string_at(place) for place in set(places)}.__getitem__, places)
    rows = zip(*[_decode(item, columns) for item in type_.items], strict=True)
    return rows if type_.cls is tuple else map(type_.cls._make, rows)


class _BuiltString(Exception):
    """A hook made it, so its memory has been used again since."""


def _string_at(place: int) -> str:
    if place < 0:
        raise _BuiltString
    address, length = divmod(place, 2**LENGTH_BITS)
    return "".join(map(chr, (ctypes.c_int64 * length).from_address(address)))
