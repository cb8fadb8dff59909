"""Which values of a scalar function are the same on every lane.

Those stay scalar, so that a loop's counter costs nothing and a table needs no gather. All is taken
to be uniform until it is shown to vary.
"""

from collections.abc import Iterable
from typing import Any

from llvmlite import ir

from tremaux.compiler.lanes.scalar import ALLOCATE, CHECK_ITEMS, READ_ITEMS, WRITE_ITEMS, Region
from tremaux.compiler.lanes.shape import Edge, Loop, Node, Shape, head_of
from tremaux.compiler.types.values import IR

_EVERYONE = "every lane"
_GIVEN = {ALLOCATE: False, READ_ITEMS: True, WRITE_ITEMS: True, CHECK_ITEMS: True}
"""Whether these calls vary, whatever their arguments."""


class Uniformity:
    """`x in self` tells whether a value, a region's contents or a loop's length varies.

    `feeds` pairs an argument with the value that it takes in the next call. An argument that is
    not fed varies.
    """

    def __init__(
        self, shape: Shape, regions: dict[IR, Region], args: Iterable[IR], feeds: dict[IR, IR]
    ) -> None:
        self.shape, self.regions = shape, regions
        self._varying: set[Any] = {arg for arg in args if arg not in feeds}
        # Lanes are in one *party* until a branch on a varying value parts them.
        self._parties: dict[Node | Edge, Any] = {}
        known = -1
        while known < len(self._varying):
            known = len(self._varying)
            self._visit(shape.whole, _EVERYONE)
            self._varying |= {a for a, value in feeds.items() if self.varies(value, shape.last)}

    def __contains__(self, thing: Any) -> bool:
        return not isinstance(thing, ir.Constant) and thing in self._varying

    def varies(self, value: IR, at: ir.Block) -> bool:
        """A uniform value also varies once lanes have left its loop on different turns."""
        loops = self.shape.around[value.parent] if isinstance(value, ir.Instruction) else ()
        return value in self or any(loop in self and at not in loop.blocks for loop in loops)

    def _visit(self, loop: Loop, party: Any) -> None:
        parties = self._parties
        for node in loop.nodes:
            arrivals = {parties[edge] for edge in self.shape.into[head_of(node)] if edge in parties}
            if node is loop.nodes[0]:
                parties[node] = party
            elif node in self.shape.twins:
                parties[node] = parties[self.shape.twins[node]]
            else:
                parties[node] = next(iter(arrivals)) if len(arrivals) == 1 else node
            if isinstance(node, Loop):
                self._visit_loop(node, parties[node])
            else:
                self._visit_block(node, is_joining=len(arrivals) > 1)

    def _visit_loop(self, loop: Loop, party: Any) -> None:
        self._visit(loop, loop if loop in self else party)
        if any(self._parties[edge] is not party for edge in loop.exits):
            self._varying.add(loop)
            self._parties |= {edge: edge for edge in loop.exits}

    def _visit_block(self, block: ir.Block, is_joining: bool) -> None:
        party = self._parties[block]
        for instruction in block.instructions[:-1]:
            region = self.regions.get(instruction)
            if isinstance(instruction, ir.PhiInstr):
                varies = is_joining or any(self.varies(v, block) for v, _ in instruction.incomings)
            elif isinstance(instruction, ir.CallInstr) and instruction.callee.name in _GIVEN:
                varies = _GIVEN[instruction.callee.name]
            else:
                varies = any(self.varies(operand, block) for operand in instruction.operands)
            if region and instruction.type == ir.VoidType():
                if varies or not (party is _EVERYONE or region.is_written_once):
                    self._varying.add(region)
            elif varies or region in self:
                self._varying.add(instruction)
        for edge in self.shape.out_of(block):
            is_parted = edge.test is not None and self.varies(edge.test, block)
            self._parties[edge] = edge if is_parted else party
