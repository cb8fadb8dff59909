"""Code that tells LLVM which loads and stores cannot meet, so that it need not load things again.

Sequences of different cells never overlap while they live. But the arena is used again and again,
so those that hooks build may lie where others lay a moment ago, and count as one region. The lists
of the root and the tables on `self` *last*: they keep their place for the whole slice.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from llvmlite import ir

from tremaux.compiler.lowering.flow import Code
from tremaux.compiler.types.inference import Inference, Slot
from tremaux.compiler.types.values import I64, IR


class RegionCode(Code):
    roots_stay = False
    """Whether every write to the root comes after it has become old, and so cannot move it."""

    def __init__(self, function: ir.Function, inference: Inference) -> None:
        super().__init__(function, inference)
        self._tags: dict[Any, IR] = {}
        self._touched: tuple[Slot, Any, bool] | None = None
        self._reads_constants = False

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
