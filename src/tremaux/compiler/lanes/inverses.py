"""A proof that `undo` reverses `step`, for the hooks that need no check of it at run time.

Those change integers only by `^=`, `+=` or `-=`, always, and `undo` does the opposite to the same
places with the same amounts. Two values are the same if the same instructions make them from
things that neither hook changes.
"""

from collections import Counter
from typing import Any

from llvmlite import ir

from tremaux.compiler.backend.emitter import Update
from tremaux.compiler.lanes.scalar import LaneCode
from tremaux.compiler.types.values import IR, Int

_OPPOSITES = {"^": "^", "+": "-", "-": "+"}


def cancel(code: LaneCode, done: list[Update], undone: list[Update]) -> bool:
    """`code` is for lanes, and has just emitted `undone`."""
    updates = done + undone
    mixes = {(u.seq.cell.root, u.op == "^") for u in updates}  # sums commute, and so do xors
    if len(mixes) > len({cell for cell, _ in mixes}) or {u.op for u in updates} - {*_OPPOSITES}:
        return False
    numbers: dict[Any, int] = {}
    known: dict[IR, int] = {}

    def number(value: IR) -> int:
        if value not in known:
            known[value] = numbers.setdefault(spelling(value), len(numbers))
        return known[value]

    def spelling(value: IR) -> Any:
        if isinstance(value, ir.Constant | ir.Function):
            return value.get_reference(), str(value.type)
        if not _is_pure(code, value):
            return value
        operands = tuple(map(number, value.operands))
        return value.opname, getattr(value, "op", None), str(value.type), operands

    def effect(update: Update, op: str) -> Any:
        amounts = (_integer(x, number) for x in (update.index, update.amount))
        return op, number(update.seq.header or update.seq.data), *amounts

    expected = Counter(effect(update, _OPPOSITES[update.op]) for update in done)
    is_opposite = expected == Counter(effect(update, update.op) for update in undone)
    return is_opposite and all(_is_unavoidable(code, update.block) for update in updates)


def _integer(value: Int, number: Any) -> Any:
    return value.lo, value.hi, value.constant is None and number(value.ir)


def _is_pure(code: LaneCode, value: IR) -> bool:
    if not isinstance(value, ir.Instruction) or isinstance(value, ir.PhiInstr):
        return False
    if isinstance(value, ir.CallInstr):
        return bool(value.callee.name.startswith("llvm."))
    region = code.regions.get(value)
    return region is None or not region.cell.is_marked("stored")


def _is_unavoidable(code: LaneCode, block: ir.Block | None) -> bool:
    """Whether every way to the code that is now being emitted passes through `block`."""
    reached, pending = {block}, [code.function.entry_basic_block]
    while block and pending:
        if (here := pending.pop()) not in reached:
            reached.add(here)
            ways = here.terminator.operands if here.terminator else ()
            pending += [way for way in ways if isinstance(way, ir.Block)]
    return block is not None and (code.b.block is block or code.b.block not in reached)
