"""What the vector engine leaves over: states made of integers, each with its untried candidates."""

from __future__ import annotations

from array import array
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Any

from tremaux.compiler.frontend import data
from tremaux.compiler.lanes.scalar import Packing
from tremaux.compiler.types import layout
from tremaux.compiler.types.inference import (
    BitsType,
    IntType,
    RangeType,
    SeqKind,
    SeqType,
    TupleType,
    Word,
)
from tremaux.problem import Choice, State
from tremaux.search.hooks import Hooks
from tremaux.search.tasks import Subtrees
from tremaux.search.tree import integer_states
from tremaux.search.tree.engine import Doubted

_UNSIGNED = {32: "I", 64: "Q"}


@dataclass(frozen=True)
class Items:
    """A sequence in a row."""

    kind: SeqKind
    item: Part
    packing: Packing


Part = IntType | TupleType | Items
"""A state or a part of one. The items of these tuples are parts too."""


def own_parts(part: Any) -> list[Any]:
    """The integers of a state that are in no sequence."""
    if isinstance(part, TupleType):
        return [inner for item in part.items for inner in own_parts(item)]
    return [] if isinstance(part, Items | SeqType) else [part]


def _lane(number: Any, type_: IntType) -> list[int]:
    """What a row holds of `number`: nothing if its type tells all. Raises `Misfit`."""
    if data.number_kind(number) not in type_.kinds or not type_.lo <= number <= type_.hi:
        raise data.Misfit
    return [int(number)] if type_.lo < type_.hi else []


def _holds_sequence(part: Any) -> bool:
    return (
        any(map(_holds_sequence, part.items))
        if isinstance(part, TupleType)
        else isinstance(part, Items)
    )


@dataclass(frozen=True)
class RowFormat:
    """A row is a state's own integers, a cursor, and the state's sequences, in lanes of `bits`."""

    bits: int
    state: Part
    cursor: BitsType | RangeType
    is_path: bool = False
    """If so, the first column is the mask of the path's small members."""

    @cached_property
    def columns(self) -> int:
        """How many come before the sequences."""
        parts = (*own_parts(self.state), self.cursor)
        return self.is_path + sum(layout.words(part, Word(self.bits)) for part in parts)

    @cached_property
    def has_sequences(self) -> bool:
        return _holds_sequence(self.state)

    def encode(self, state: State, choices: Sequence[Choice]) -> list[bytes]:
        """Raises `Misfit` or `Doubted`."""
        own: list[int] = []
        listed: list[int] = []

        def add(value: Any, part: Any, words: list[int]) -> None:
            if isinstance(part, IntType):
                words += _lane(value, part)
            elif isinstance(part, Items) and data.sequence_kind(value) == part.kind:
                listed.append(len(value))
                items = listed if part.packing.bits == self.bits else []
                for item in value:
                    add(item, part.item, items)
                if items is not listed:
                    listed.extend(self._packed(value, part.packing))
            elif type(value) is getattr(part, "cls", None) and len(value) == len(part.items):
                for item, inner in zip(value, part.items, strict=True):
                    add(item, inner, words)
            else:
                raise data.Misfit

        add(state, self.state, own)
        if self.is_path:
            own.append(data.small_members(state, self.bits))
        if self.has_sequences and data.overlap(integer_states.lists_in(state)):
            raise Doubted(False, "the state holds one list twice")
        words = *own, *self._cursor_words(choices), *listed
        return [(word % (1 << self.bits)).to_bytes(self.bits // 8, "little") for word in words]

    def _packed(self, items: Any, packing: Packing) -> Iterator[int]:
        if not all(map(packing.holds, items)):
            raise data.Misfit
        per = self.bits // packing.bits
        for at in range(0, len(items), per):
            places = enumerate(items[at : at + per])
            yield sum(int(item) - packing.lowest << i * packing.bits for i, item in places)

    def _unpacked(
        self, columns: Iterator[bytes], count: int, packing: Packing
    ) -> Iterator[list[int]]:
        ones, lowest = packing.ones, packing.lowest
        for at in range(count):
            shift = at * packing.bits % self.bits
            if not shift:
                words = array(_UNSIGNED[self.bits], next(columns))
            yield [(word >> shift & ones) + lowest for word in words]

    def _cursor_words(self, choices: Sequence[Choice]) -> list[int]:
        if isinstance(self.cursor, BitsType):
            for choice in (min(choices), max(choices)):
                _lane(choice, IntType(0, self.bits - 1))
            return _lane(sum(1 << choice for choice in choices), self.cursor.mask)
        any_step = min(max(self.cursor.step.lo, 1), self.cursor.step.hi)
        step = choices[1] - choices[0] if len(choices) > 1 else any_step
        _lane(choices[-1], self.cursor.item)
        return [
            *_lane(choices[0], self.cursor.item),
            *_lane(step, self.cursor.step),
            *_lane(len(choices), IntType(0, Word(self.bits).max)),
        ]

    def can_hold(self, candidates: Sequence[Choice]) -> bool:
        """A range keeps only even steps, and a mask neither an order nor a repeat."""
        telling = candidates[:2] if isinstance(candidates, range) else candidates
        if not all(type(choice) is int for choice in telling):
            return False
        if isinstance(self.cursor, RangeType):
            return len({b - a for a, b in pairwise(telling)}) <= 1
        return all(a < b for a, b in pairwise([-1, *telling]))

    def decode(self, level: Sequence[bytes]) -> dict[str, Any]:
        """Some rows as plain lists, as docs/checkpoints.md describes them."""
        own, listed = iter(level[self.is_path : self.columns]), iter(level[self.columns :])
        state: list[list[int]] = []
        lengths: list[int] = []
        size = IntType(0, Word(self.bits).max)

        def numbers(type_: IntType, columns: Iterator[bytes]) -> list[int]:
            if type_.lo == type_.hi:
                return [type_.lo] * (len(level[0]) * 8 // self.bits)
            code = _UNSIGNED[self.bits]
            return array(code.lower() if type_.lo < 0 else code, next(columns)).tolist()

        def read(part: Any, columns: Iterator[bytes]) -> None:
            if isinstance(part, IntType):
                state.append(numbers(part, columns))
                return
            is_listed = isinstance(part, Items)
            items = [part.item] * numbers(size, listed)[0] if is_listed else part.items
            lengths.append(len(items))
            if is_listed and part.packing.bits < self.bits:
                state.extend(self._unpacked(listed, len(items), part.packing))
                return
            for item in items:
                read(item, listed if is_listed else columns)

        read(self.state, own)
        if isinstance(self.cursor, BitsType):
            masks = numbers(self.cursor.mask, own)
            firsts = [(m & -m).bit_length() - 1 for m in masks]
            counts = [m.bit_count() for m in masks]
        else:
            firsts, _, counts = (
                numbers(t, own) for t in (self.cursor.item, self.cursor.step, size)
            )
        return {"state": state, "lengths": lengths, "first": firsts, "count": counts}


@dataclass(frozen=True)
class Block:
    """`levels[k][j]` is column `j` of the rows at depth `depth + k`. The first level has some."""

    format: RowFormat
    depth: int
    levels: tuple[tuple[bytes, ...], ...]

    @classmethod
    def of(cls, format: RowFormat, depth: int, levels: Sequence[tuple[bytes, ...]]) -> list[Block]:
        """The block without its empty levels at both ends, or nothing if it has no rows."""
        filled = [k for k, level in enumerate(levels) if level[0]]
        if not filled:
            return []
        return [cls(format, depth + filled[0], tuple(levels[filled[0] : filled[-1] + 1]))]

    @property
    def height(self) -> int:
        return 0

    def _cut(self, taken: slice, left: slice) -> tuple[Block, list[Block]]:
        """Some rows of the first level, and all the others."""
        lanes = [array(_UNSIGNED[self.format.bits], column) for column in self.levels[0]]
        first, second = (tuple(lane[rows].tobytes() for lane in lanes) for rows in (taken, left))
        return replace(self, levels=(first,)), self.of(
            self.format, self.depth, (second, *self.levels[1:])
        )

    def split(self, near_front: bool) -> list[Block]:
        """Neighbouring rows have subtrees of like size, so every other one makes an even half."""
        taken, others = self._cut(slice(0, None, 2), slice(1, None, 2))
        return [*others, taken]

    def peel(self, hooks: Hooks) -> tuple[Subtrees, list[Block]]:
        """One row in the form that every engine takes, and the others."""
        taken, others = self._cut(slice(1), slice(1, None))
        (row,) = integer_states.rows_as_subtrees(hooks, taken.columns()[0])
        return row, others

    def columns(self) -> list[dict[str, Any]]:
        """Each level that has rows, as plain lists."""
        levels = enumerate(self.levels, self.depth)
        return [{"depth": k, **self.format.decode(level)} for k, level in levels if level[0]]
