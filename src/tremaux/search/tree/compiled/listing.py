"""The compiled folds that bring back paths."""

import ctypes
import struct
from array import array
from collections.abc import Iterable
from contextlib import suppress
from itertools import islice
from operator import sub
from typing import Any

from tremaux.compiler.frontend import data
from tremaux.compiler.lowering import operators
from tremaux.compiler.lowering.flow import Code
from tremaux.compiler.types import integers, layout
from tremaux.compiler.types.inference import BOOL, INT, IntType, SeqType, TupleType, Type
from tremaux.compiler.types.values import I1, I64, IR, Int, Seq, Value
from tremaux.problem import Path, Solution
from tremaux.search import replay
from tremaux.search.hooks import Hooks
from tremaux.search.tasks import Subtrees
from tremaux.search.tree import folds
from tremaux.search.tree.compiled.folds import CompiledFold, Stack, Words
from tremaux.search.tree.compiled.hooks import CompiledHooks

BATCH = folds.Collect.LARGEST_BATCH
LENGTH_BITS = 14  # of the word that holds a string's address and length


class Collect(CompiledFold):
    """Integers are written as they are, and a string on `self` as its place in memory. Any other
    choice is written as its index, which must then be looked up by replaying."""

    COUNT, LIMIT, SEEN, ENDS = range(4)
    WANTED = ENDS + BATCH + 1
    PATHS = WANTED + BATCH
    ROOM = 2**18  # words of paths after which the slice ends
    WIDEST_CHOICE = 8

    choice_type: Type | None = None

    def size(self, max_depth: int) -> int:
        return self.PATHS + self.ROOM + max_depth * (self.WIDEST_CHOICE + 1)

    def prepare(self, output: Words, fold: Any, task: Any) -> None:
        output[self.COUNT], output[self.LIMIT] = 0, fold.batch

    def read(self, output: Words, fold: Any, hooks: Hooks) -> list[Path]:
        ends = output[self.ENDS : self.ENDS + output[self.COUNT] + 1].tolist()
        words, lengths = output[self.PATHS : self.PATHS + ends[-1]], set(map(sub, ends[1:], ends))
        if (
            len(lengths) == 1
            and isinstance(self.choice_type, IntType)
            and _word_count(self.choice_type)
        ):
            code = "?7x" if self.choice_type.is_flag else "q"  # the usual case, in one pass
            return list(struct.iter_unpack(code * lengths.pop(), words))
        width = _word_count(self.choice_type)
        stride = width + self._writes_index
        sizes = [size // stride for size in map(sub, ends[1:], ends)]
        if width:
            columns = (words[i::stride].tolist() for i in range(width))
            with suppress(_BuiltString):
                return _cut(_decode(self.choice_type, columns), sizes)
        return replay.paths(hooks, _cut(words[width::stride].tolist(), sizes))

    @property
    def _writes_index(self) -> bool:
        return not (_word_count(self.choice_type) and data.is_plain(self.choice_type))

    def solution(self, code: Code, measured: Value, stack: Stack) -> None:
        b, output = code.b, self.output
        count = code.load(I64, output, self.COUNT)
        ends = code.offset(output, count)
        code["written"] = code.load(I64, ends, self.ENDS)

        def write(choice: Value, index: IR) -> None:
            self.choice_type = choice.type
            words = _words(code, choice) if _word_count(choice.type) else []
            words += [index] if self._writes_index else []
            layout.store(code, words, code.offset(output, code["written"]), self.PATHS)
            code["written"] = b.add(code["written"], I64(len(words)))

        stack.each_level(write)
        written, count = code["written"], b.add(count, I64(1))
        del code.variables["written"]
        code.store(count, output, self.COUNT)
        code.store(written, ends, self.ENDS + 1)
        is_full = b.icmp_signed(">=", count, code.load(I64, output, self.LIMIT))
        with code.when(b.or_(is_full, b.icmp_signed(">", written, I64(self.ROOM)))):
            stack.pause()


class Pick(Collect):
    def prepare(self, output: Words, fold: folds.Pick, task: Any) -> None:
        wanted = array("q", fold.wanted[: -BATCH - 1 : -1])
        output[self.COUNT], output[self.LIMIT], output[self.SEEN] = 0, len(wanted), fold.seen
        output[self.WANTED : self.WANTED + len(wanted)] = wanted

    def read(self, output: Words, fold: folds.Pick, hooks: Hooks) -> list[Path]:
        fold.seen = output[self.SEEN]
        del fold.wanted[len(fold.wanted) - output[self.COUNT] :]
        return super().read(output, fold, hooks)

    def solution(self, code: Code, measured: Value, stack: Stack) -> None:
        rank = code.load(I64, self.output, self.SEEN)
        code.store(code.b.add(rank, I64(1)), self.output, self.SEEN)
        at = code.offset(self.output, code.load(I64, self.output, self.COUNT))
        with code.when(code.b.icmp_signed("==", rank, code.load(I64, at, self.WANTED))):
            super().solution(code, measured, stack)


class Best(CompiledFold):
    """The cost to beat stays in memory, where Python puts it before each slice."""

    HAS_RIVAL, WINS_TIES, IS_WATCHED, LENGTH, COST = range(5)
    TRAIL = COST + 256

    def size(self, max_depth: int) -> int:
        return self.TRAIL + max_depth

    def prepare(self, output: Words, fold: folds.Best, task: Subtrees) -> None:
        incumbent, cost_type = fold.incumbent, self.unit.slot("cost").type
        output[self.IS_WATCHED], output[self.LENGTH] = fold.audits_each, 0
        output[self.HAS_RIVAL] = incumbent is not None and cost_type is not None
        if incumbent and cost_type:
            output[self.WINS_TIES] = task.position() <= incumbent.trail
            words = array("Q", data.flat_words(incumbent.cost, cost_type, self.unit.word))
            output[self.COST : self.COST + len(words)] = array("q", words.tobytes())

    def read(self, output: Words, fold: folds.Best, hooks: Hooks) -> folds.Incumbent | None:
        trail = tuple(output[self.TRAIL : self.TRAIL + output[self.LENGTH]])
        if not trail:
            return None
        cost_type, words = self.unit.slot("cost").type, iter(output[self.COST : self.TRAIL])
        assert cost_type
        try:
            cost = data.read_flat(cost_type, words, self.unit.word)
        except data.Misfit:
            cost = replay.cost_at(hooks, trail)
        return fold.offer(hooks, folds.Incumbent(cost, trail, self.kept(output, hooks)))

    def kept(self, output: Words, hooks: Hooks) -> Solution | None:
        return None

    def _loses(self, code: Code, cost: Value) -> IR:
        """Whether a solution of that cost, found here, would not be the best."""
        cost_type = self.unit.slot("cost").type
        if cost_type is None:
            return I1(0)

        def compared(op: str) -> IR:
            rival = layout.load(code, cost_type, self.output, self.COST)
            return operators.truth(code, operators.compare(code, op, cost, rival))

        def loses() -> IR:
            loses_ties = code.negate(code.load(I1, self.output, self.WINS_TIES))
            return code.either(compared(">"), code.b.and_(loses_ties, compared("==")))

        return operators.both(code, code.load(I1, self.output, self.HAS_RIVAL), loses)

    def prunes(self, hooks: CompiledHooks, state: Value, stack: Stack | None = None) -> IR:
        if "bound" not in self.unit.defined:
            return I1(0)
        return self._loses(hooks.code, hooks.measure("bound", state))

    def measure(self, hooks: CompiledHooks, state: Value) -> Value:
        return hooks.measure("cost", state)

    def improves(self, code: Code, cost: Value) -> IR:
        """Make `cost` the one to beat, if it is the best so far."""
        wins = code.negate(self._loses(code, cost))
        with code.when(wins):
            layout.store(code, layout.flatten(code, cost, cost.type), self.output, self.COST)
            layout.store(code, [I64(1), I64(0)], self.output, self.HAS_RIVAL)
        return wins

    def solution(self, code: Code, measured: Value, stack: Stack) -> None:
        with code.when(self.improves(code, measured)):
            self.write_trail(code, stack)
            with code.when(code.load(I1, self.output, self.IS_WATCHED)):
                stack.pause()

    def write_trail(self, code: Code, stack: Stack) -> None:
        output = self.output
        code.store(I64(0), output, self.LENGTH)

        def write(_: Value, index: IR) -> None:
            length = code.load(I64, output, self.LENGTH)
            code.store(index, code.offset(output, length), self.TRAIL)
            code.store(code.b.add(length, I64(1)), output, self.LENGTH)

        stack.each_level(write)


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


def _cut(items: Iterable[Any], sizes: list[int]) -> list[Path]:
    left = iter(items)
    if len(set(sizes)) == 1 and sizes[0]:
        return list(zip(*[left] * sizes[0], strict=True))
    return [tuple(islice(left, size)) for size in sizes]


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
