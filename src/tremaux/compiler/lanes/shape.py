"""The control flow of a scalar function: its blocks in order, nested in their loops."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from graphlib import TopologicalSorter
from itertools import count
from typing import TypeAlias

from llvmlite import ir

from tremaux.compiler.backend.emitter import Doubt, Emitter, Limit
from tremaux.compiler.types.values import IR


@dataclass(eq=False)
class Edge:
    """A way out of a block. It is taken if `test` is None, or has the value `when`."""

    source: ir.Block
    target: ir.Block
    test: IR | None = None
    when: bool = True


@dataclass(eq=False)
class Loop:
    """A loop, or the whole function. Its `nodes` are its blocks and inner loops, in order."""

    head: ir.Block
    blocks: set[ir.Block]
    back: Edge | None = None
    nodes: list[Node] = field(default_factory=list)
    exits: list[Edge] = field(default_factory=list)
    gate: Edge | None = None
    """The first edge after an exit that all who stay must take. If none does, the loop ends."""
    last_before_gate: Node | None = None
    results: list[IR] = field(default_factory=list)
    """What it computes that is used after it."""


Node: TypeAlias = ir.Block | Loop


def head_of(node: Node) -> ir.Block:
    return node.head if isinstance(node, Loop) else node


def used_by(instruction: IR) -> list[IR]:
    if isinstance(instruction, ir.PhiInstr):
        return [value for value, _ in instruction.incomings]
    return list(instruction.operands)


def blocks_in_order(scalar: Emitter) -> list[ir.Block]:
    """Each block after all that lead to it, other than by going round a loop."""
    reached = _closure([scalar.function.entry_basic_block], _targets)
    blocks = [b for b in scalar.function.blocks if b in reached and b not in scalar.doubts.values()]
    sorter = TopologicalSorter[ir.Block](dict.fromkeys(blocks, ()))
    for block in blocks:
        for target in _targets(block):
            if scalar.latches.get(target) is not block:
                sorter.add(target, block)
    return [block for block in sorter.static_order() if block not in scalar.doubts.values()]


class Shape:
    """Blocks that can only end in a doubt are left out, and a branch to one is a *check*.

    `wanted` are the values that are read once the function has ended.
    """

    def __init__(self, scalar: Emitter, wanted: Iterable[IR]) -> None:
        blocks = blocks_in_order(scalar)
        sources = defaultdict(list)
        for block in blocks:
            for target in _targets(block):
                sources[target].append(block)
        (self.last,) = (block for block in blocks if isinstance(block.terminator, ir.Ret))
        sound = _closure([self.last], sources.__getitem__)
        self.entry, *self._blocks = (block for block in blocks if block in sound)
        self.checks: dict[ir.Block, tuple[Edge, Doubt | Limit]] = {}
        self.into: dict[ir.Block, list[Edge]] = defaultdict(list)
        """The edges into each block, without the one that goes round a loop."""
        self.twins: dict[Node, Node] = {}
        """For a node, an earlier one that is reached by exactly the same paths."""
        self.around: dict[ir.Block, list[Loop]] = defaultdict(list)
        self._out: dict[ir.Block, list[Edge]] = {}
        self._backs: dict[ir.Block, Edge] = {}
        for block in self._blocks:
            self._link(scalar, block, sound)
        self.whole = self._nest(Loop(self._blocks[0], set(self._blocks)))
        self._find_results(wanted)

    def out_of(self, node: Node) -> list[Edge]:
        return node.exits if isinstance(node, Loop) else self._out[node]

    def _link(self, scalar: Emitter, block: ir.Block, sound: set[ir.Block]) -> None:
        targets = _targets(block)
        test = block.terminator.operands[0] if len(targets) == 2 else None
        edges = [Edge(block, target, test, i == 0) for i, target in enumerate(targets)]
        for failing in [edge for edge in edges if edge.target not in sound]:
            ends = _closure([failing.target], _targets)
            doubt = next((d for d, end in scalar.doubts.items() if end in ends), Doubt.OTHER)
            self.checks[block] = failing, doubt
            edges = [Edge(block, edge.target) for edge in edges if edge is not failing]
        self._out[block] = edges
        for edge in edges:
            if scalar.latches.get(edge.target) is block:
                self._backs[edge.target] = edge
            else:
                self.into[edge.target].append(edge)

    def _nest(self, loop: Loop) -> Loop:
        placed: set[ir.Block] = set()
        for block in self._blocks:
            if block in loop.blocks and block not in placed:
                is_inner_loop = block in self._backs and self._backs[block] is not loop.back
                node = self._nest(self._loop_at(block)) if is_inner_loop else block
                loop.nodes.append(node)
                placed |= node.blocks if isinstance(node, Loop) else {node}
        self._follow_paths(loop)
        return loop

    def _loop_at(self, head: ir.Block) -> Loop:
        def sources(block: ir.Block) -> list[ir.Block]:
            if block is head:
                return []
            inner = [self._backs[block]] if block in self._backs else []
            return [edge.source for edge in self.into[block] + inner]

        back = self._backs[head]
        loop = Loop(head, _closure([back.source], sources), back)
        for block in loop.blocks:
            self.around[block].append(loop)
        return loop

    def _follow_paths(self, loop: Loop) -> None:
        """Send a flow through the nodes, split into unrelated shares at each branch.

        Two nodes get the same flow just if every path passes through both or neither.
        """
        shares = (3**k for k in count(1))
        flows: dict[Edge, int] = {}
        first_with: dict[int, Node] = {}
        for node in loop.nodes:
            is_first = node is loop.nodes[0]
            flow = 1 if is_first else sum(map(flows.pop, self.into[head_of(node)]))
            if first_with.setdefault(flow, node) is not node:
                self.twins[node] = first_with[flow]
            edges = self.out_of(node)
            for edge in edges:
                share = flow if edge is edges[-1] else next(shares)
                flow -= share
                if edge.target in loop.blocks:
                    flows[edge] = share
                else:
                    loop.exits.append(edge)
            if loop.exits and len(flows) == 1 and not loop.gate:
                (loop.gate,), loop.last_before_gate = flows, node

    def _find_results(self, wanted: Iterable[IR]) -> None:
        uses = [(v, b) for b in self._blocks for i in b.instructions for v in used_by(i)]
        for value, block in [*uses, *((value, self.last) for value in wanted)]:
            for loop in self.around[value.parent] if isinstance(value, ir.Instruction) else ():
                if block not in loop.blocks and value not in loop.results:
                    loop.results.append(value)


def _targets(block: ir.Block) -> list[ir.Block]:
    operands = block.terminator.operands if block.terminator else ()
    return [operand for operand in operands if isinstance(operand, ir.Block)]


def _closure(
    starts: list[ir.Block], neighbours: Callable[[ir.Block], list[ir.Block]]
) -> set[ir.Block]:
    reached, pending = set(starts), list(starts)
    while pending:
        new = set(neighbours(pending.pop())) - reached
        reached |= new
        pending += new
    return reached
