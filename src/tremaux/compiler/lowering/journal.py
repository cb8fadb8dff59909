"""A quicker way than the checksum to see that `undo` restores a list, if writes are few.

Each write that is in no loop keeps its address and what was there before. In the end, the first
write to each address must find that again. LLVM can often tell so while compiling.
"""

from collections import Counter
from typing import NamedTuple

from llvmlite import ir

from tremaux.compiler.lowering.flow import Code
from tremaux.compiler.types import layout
from tremaux.compiler.types.inference import IntType, Slot
from tremaux.compiler.types.values import I1, I64, IR, Seq

MOST_WRITES = 16


class _Write(NamedTuple):
    """All but the cell are variables on the stack, since the write may be in a branch."""

    cell: Slot
    is_done: IR
    address: IR
    before: IR


class Journal:
    """For the code from here to `require_restored`, which must lie in no loop of its function."""

    def __init__(self, code: Code) -> None:
        self.code, self.function, self.loop = code, code.function, code.innermost_loop
        self.since, self.writes = len(code.uses), list[_Write]()

    def takes(self, seq: Seq, at: IR) -> bool:
        """Note that an item is about to be written, unless the checksum must see to that."""
        code, cell = self.code, seq.cell.root
        is_here = code.function is self.function and code.innermost_loop is self.loop
        is_word = isinstance(cell.type, IntType) and layout.words(cell.type, code.word) == 1
        is_plain = is_word and code.lasts(cell) and not cell.facts & {"resized", "summed", "index"}
        if not (is_here and is_plain and len(self.writes) < MOST_WRITES):
            return False
        with code.touching(cell, "items"):
            (before,) = layout.load_leaves(
                code, layout.leaf_types(cell.type, code.word), seq.data, at
            )
        values = I1(1), code.pointer(seq.data, at), before
        self.writes.append(_Write(cell, *map(self._variable, values)))
        return True

    def _variable(self, value: IR) -> IR:
        variable = self.code.entry.alloca(value.type)
        self.code.entry.store(ir.Constant(value.type, None), variable)
        self.code.b.store(value, variable)
        return variable

    def require_restored(self) -> None:
        code, b = self.code, self.code.b
        changed = [x for way, x in code.uses[self.since :] if way == "changed"]
        counts = Counter(x.root for x in changed if isinstance(x, Slot))
        for cell, count in Counter(write.cell for write in self.writes).items():
            if count != counts[cell]:  # so some of its writes are in the checksum; let all be
                cell.mark("summed")
        for i, (cell, is_done, address, before) in enumerate(self.writes):
            earlier = (b.load(write.address) for write in self.writes[:i] if write.cell is cell)
            is_again = code.either(*(b.icmp_unsigned("==", b.load(address), x) for x in earlier))
            with code.when(b.and_(b.load(is_done), code.negate(is_again))):
                with code.touching(cell, "items"):
                    now = code.noted(b.load(b.load(address), typ=I64, align=8))
                then = b.load(before)
                code.doubt_if(b.icmp_unsigned("!=", code.resize(now, then.type), then))
