"""Code that tells LLVM which loads and stores cannot meet, so that it need not load things again.

Sequences of different cells never overlap while they live. But the arena is used again and again,
so those that hooks build may lie where others lay a moment ago, and count as one region. The lists
of the root and the tables on `self` *last*: they keep their place for the whole slice.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from llvmlite import ir

from tremaux.compiler.backend.emitter import call
from tremaux.compiler.backend.machine import has_feature
from tremaux.compiler.lanes.vectors import Lanes
from tremaux.compiler.lowering.releasing import ReleasingCode
from tremaux.compiler.types.inference import Inference, Slot
from tremaux.compiler.types.values import I32, I64, IR


class RegionCode(ReleasingCode):
    roots_stay = False
    """Whether every write to the root comes after it has become old, and so cannot move it."""

    def __init__(self, function: ir.Function, inference: Inference) -> None:
        super().__init__(function, inference)
        self._tags: dict[Any, IR] = {}
        self._touched: tuple[Slot, Any, bool] | None = None
        self._reads_constants = False

    @property
    def copies_at_once(self) -> bool:
        return has_feature("avx2")

    def copy(self, target: IR, source: IR, count: IR, words: float) -> None:
        """A search copies only to new memory, and mostly so little that a call would be slow."""
        if not self.copies_at_once:
            return super().copy(target, source, count, words)
        b, lanes = self.b, Lanes(self, 8)
        size = b.mul(self.resize(count, I64), I64(int(words)))

        def turn(i: IR) -> None:
            some, exist = lanes.words_from(
                self.offset(source, i, 8), 0, b.sub(size, b.mul(i, I64(8)))
            )
            place = self.pointer(self.offset(target, i, 8))
            call(b, "llvm.masked.store.v8i64.p0", ir.VoidType(), some, place, I32(8), exist)
            self.spend(may_run_away=False)

        self.count_to(b.lshr(b.add(size, I64(7)), I64(3)), turn)

    def lasts(self, cell: Slot) -> bool:
        return self.roots_stay and not cell.facts & {"built", "pinned"}

    @contextmanager
    def touching(self, cell: Slot, part: Any, is_written_once: bool = False) -> Iterator[None]:
        self._touched = cell.root, part, is_written_once
        try:
            yield
        finally:
            self._touched = None

    @contextmanager
    def reading_constants(self) -> Iterator[None]:
        self._reads_constants = True
        try:
            yield
        finally:
            self._reads_constants = False

    def noted(self, access: IR) -> IR:
        is_constant = self._reads_constants
        if self._touched:
            cell, part, is_written_once = self._touched
            if access.opname == "store":
                cell.mark("written")
            self.set_region(access, (cell, part) if self.lasts(cell) else "arena")
            is_constant = self.lasts(cell) and (is_written_once or not cell.is_marked("written"))
        if is_constant and access.opname == "load":
            access.set_metadata("invariant.load", self.function.module.add_metadata([]))
        return access

    def set_region(self, access: IR, region: Any) -> None:
        """An access that is given no region may meet any other."""
        if region not in self._tags:
            add = self.function.module.add_metadata
            kind = add([f"region {len(self._tags)}", add(["regions"]), I64(0)])
            self._tags[region] = add([kind, kind, I64(0)])
        access.set_metadata("tbaa", self._tags[region])
