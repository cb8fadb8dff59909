"""Scalar code that is meant for lanes. It keeps to what they can do, and notes what it touches."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, ClassVar

from llvmlite import ir

from tremaux.compiler.backend.emitter import Ability, Doubt, call
from tremaux.compiler.lowering.flow import Code
from tremaux.compiler.refusal import Unsupported
from tremaux.compiler.types.inference import Inference, Slot, is_kept_on_lanes
from tremaux.compiler.types.values import I64, IR

SHIFT = "llvm.lanes."  # and `shl` or `lshr`. Vector instructions give 0 past the width
ALLOCATE = "allocate"
READ_LENGTH, READ_ITEMS = "read_length", "read_items"
WRITE_LENGTH, WRITE_ITEMS = "write_length", "write_items"
CHECK_LENGTH, CHECK_ITEMS = "check_length", "check_items"
"""Functions that only this code calls. `widening` gives them their meaning."""


@dataclass(frozen=True)
class Packing:
    """An item takes `bits` bits, which hold how much greater it is than `lowest`."""

    bits: int
    lowest: int = 0

    @property
    def ones(self) -> int:
        return (1 << self.bits) - 1

    def holds(self, number: int) -> bool:
        return self.bits >= 32 or 0 <= int(number) - self.lowest <= self.ones


@dataclass(frozen=True)
class Region:
    """One part, such as the items or the length, of all the sequences that share `cell`."""

    cell: Slot
    part: Any
    packing: Packing
    is_written_once: bool = False


class LaneCode(Code):
    runs_on_lanes = True
    lacks: ClassVar[dict[Ability, str]] = {"calls": "SIMD lanes", "addresses": "SIMD lanes"}

    def __init__(self, function: ir.Function, inference: Inference) -> None:
        super().__init__(function, inference)
        self.regions: dict[IR, Region] = {}
        """What each instruction touches, unless that is a table on `self`."""
        self.packings: dict[Slot, Packing] = {}
        self._region: Region | None = None

    @contextmanager
    def touching(self, cell: Slot, part: Any, is_written_once: bool = False) -> Iterator[None]:
        if not cell.is_marked("shared"):
            packing = self.packings.get(cell.root) if part == "items" else None
            packing = packing or Packing(self.word.bits)
            self._region = Region(cell.root, part, packing, is_written_once)
        try:
            yield
        finally:
            self._region = None

    def shifted(self, name: str, x: IR, by: IR, too_far: IR) -> IR:
        if isinstance(too_far, ir.Constant) or x.type.width != self.word.bits:
            return super().shifted(name, x, by, too_far)
        return call(self.b, SHIFT + name, x.type, x, by)

    def noted(self, access: IR) -> IR:
        if self._region:
            self.regions[access] = self._region
        return access

    def store(self, value: IR, address: IR, index: IR | int = 0) -> None:
        self.need("lists", "change a list")
        if self._region is None:
            raise Unsupported("SIMD lanes cannot build a string, or a list that may be on `self`")
        if not is_kept_on_lanes(self._region.cell.type):
            raise Unsupported("SIMD lanes cannot build a list of floats, strings or tables")
        packing = self._region.packing
        if packing.bits < min(value.type.width, self.word.bits):
            above = self.b.sub(value, value.type(packing.lowest))
            self.doubt_if(self.b.icmp_unsigned(">", above, above.type(packing.ones)), Doubt.WIDTH)
        super().store(value, address, index)

    def allocate(self, count: IR, words: float = 1) -> IR:
        self.need("lists", "build a list, or a tuple of unknown length")
        return call(self.b, ALLOCATE, I64, self.b.mul(self.resize(count, I64), I64(words)))


class ThreadCode(LaneCode):
    """For the threads of a GPU, which run straight through."""

    lacks: ClassVar[dict[Ability, str]] = dict.fromkeys(
        ("calls", "addresses", "loops", "lists"), "its threads"
    )
    shifted = Code.shifted
