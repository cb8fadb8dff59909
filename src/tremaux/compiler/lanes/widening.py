"""The copy of a scalar function that runs on lanes.

Every block runs on every lane. A mask says which lanes would really have reached it, and a phi
becomes a select. A loop goes round until no lane is left in it.
"""

from dataclasses import replace
from functools import reduce
from typing import Any, Protocol

from llvmlite import ir

from tremaux.compiler.backend.emitter import Doubt, Emitter, Limit
from tremaux.compiler.lanes.masks import Mask, Masks
from tremaux.compiler.lanes.memory import Access, LaneMemory
from tremaux.compiler.lanes.scalar import (
    ALLOCATE,
    CHECK_ITEMS,
    CHECK_LENGTH,
    READ_ITEMS,
    READ_LENGTH,
    SHIFT,
    WRITE_ITEMS,
    WRITE_LENGTH,
)
from tremaux.compiler.lanes.shape import Edge, Loop, Node, head_of
from tremaux.compiler.lanes.uniformity import Uniformity
from tremaux.compiler.lanes.vectors import Lanes, is_vector
from tremaux.compiler.types.values import I1, I32, I64, IR

MOST_TURNS = 2**16  # of all loops in one call, which bounds how long Ctrl-C can take
_CASTS = {"zext", "sext", "trunc", "sitofp", "fptosi"}
_DIVISIONS = {"udiv", "urem", "sdiv", "srem"}
_MAY_BE_POISON = {"shl", "lshr", "ashr", "fptosi"}


class Columns(Protocol):
    """The vectors that a function takes and gives one by one, beside its arguments."""

    def read(self, varies: bool) -> IR: ...

    def read_again(self) -> IR:
        """What `read` gave, in the same order."""

    def write(self, value: IR) -> None: ...


class Widening(Lanes):
    """After `run`, `self[original]` is a value of the scalar function on every lane."""

    def __init__(self, code: Emitter, count: int) -> None:
        super().__init__(code, count)
        self._copies: dict[IR, IR] = {}
        self._reaching: dict[Node | Edge, Mask] = {}
        self._failed: dict[Doubt | Limit, IR] = {}
        """Lanes that have failed a check. They are looked at only when it matters."""

    def __getitem__(self, original: IR) -> IR:
        vector = self.spread(self._copy(original))
        return self.narrow(vector) if original.type == I1 else vector

    def held(self, original: IR) -> IR:
        """The same as a whole lane, and as a scalar if it is uniform."""
        copy = self._copy(original)
        return self.resize(self.narrow(copy) if original.type == I1 else copy, self.memory.lane)

    def where(self, flag: IR) -> IR:
        """The active lanes on which `flag` holds."""
        return self.narrow(self.code.b.and_(self.masks.active, self.spread(self._copy(flag))))

    def run(
        self, varying: Uniformity, args: dict[IR, IR], memory: LaneMemory, columns: Columns
    ) -> IR:
        """Returns how many turns its loops took. Lane 0 must be active."""
        code, shape = self.code, varying.shape
        self.varying, self.shape, self.memory, self.columns = varying, shape, memory, columns
        self.masks: Masks = memory.masks
        self._copies |= {a: self._taken(a, v) if is_vector(v) else v for a, v in args.items()}
        self._turns, self._odd = self.variable(I64(0)), self.variable(memory.vector(None))
        with code.hoisted():
            self._instructions(shape.entry, self.masks.everyone)
        for node in shape.whole.nodes:
            self._node(node, self.masks.everyone if node is shape.whole.nodes[0] else None)
        self._check()
        odd = code.b.load(self._odd)
        is_odd = self.wide(code.b.icmp_unsigned("!=", odd, odd.type(None)))
        code.doubt_if(self.any(code.b.and_(is_odd, self.masks.active)), Limit.SHARING)
        return code.b.load(self._turns)

    def _copy(self, original: IR) -> IR:
        return original if isinstance(original, ir.Constant) else self._copies[original]

    def _as_held(self, original: IR, value: IR) -> IR:
        """`value` as a vector if `original` varies, and else as a scalar."""
        return self.spread(value) if original in self.varying else value

    def _taken(self, original: IR, column: IR) -> IR:
        """The same, from a column. Lane 0 speaks for all."""
        column = self.resize(column, original.type)
        if original not in self.varying:
            return self.code.b.extract_element(column, I32(0))
        return self.wide(column) if original.type == I1 else column

    def _check(self) -> None:
        """Leave if a lane has failed. A lost bit may cause any other failure, so it goes first."""
        if not self._failed:
            return
        with self.rarely(self.any(reduce(self.code.b.or_, self._failed.values()))):
            *others, last = sorted(self._failed, key=lambda d: d not in (Doubt.WIDTH, Limit.CHOICE))
            for doubt in others:
                self.code.doubt_if(self.any(self._failed[doubt]), doubt)
            self.code.doubt(last)
        self._failed.clear()

    def _node(self, node: Node, mask: Mask | None) -> None:
        if node in self.shape.twins:
            mask = self._reaching[self.shape.twins[node]]
        mask = mask or self.masks.joined(
            [self._reaching[e] for e in self.shape.into[head_of(node)]]
        )
        self._reaching[node] = mask
        if isinstance(node, Loop):
            self._loop(node, mask)
            return
        self._instructions(node, mask)
        if node in self.shape.checks:
            self._note_failure(mask, *self.shape.checks[node])
        for edge in self.shape.out_of(node):
            self._reaching[edge] = self._along(edge, mask)

    def _along(self, edge: Edge, mask: Mask) -> Mask:
        if edge.test is None:
            return mask
        test = self._copy(edge.test)
        return self.masks.narrowed(mask, test if edge.when else self.opposite(test))

    def _note_failure(self, mask: Mask, edge: Edge, doubt: Doubt | Limit) -> None:
        failing = self._along(edge, mask)
        if failing.party is mask.party:
            with self.rarely(failing.reached):
                self.code.doubt_if(self.masks.is_occupied(replace(mask, reached=I1(1))), doubt)
        else:
            self._failed[doubt] = self.code.either(
                self._failed.get(doubt), self.masks.live(failing)
            )

    def _loop(self, loop: Loop, entering: Mask) -> None:
        code, b, is_parted = self.code, self.code.b, loop in self.varying
        phis = [i for i in loop.head.instructions if isinstance(i, ir.PhiInstr)]
        (entry,) = self.shape.into[loop.head]
        carried = [
            self.variable(value)
            for value in self._carried(phis, entry, replace(entering, reached=I1(1)))
        ]
        nobody = self.spread(I1(0)) if is_parted else I1(0)
        left = {edge: self.variable(nobody) for edge in loop.exits}
        results = {value: self.variable(self._blank(value, loop)) for value in loop.results}
        head, after, onward = (code.function.append_basic_block() for _ in range(3))
        self._check()
        b.cbranch(entering.reached, head, onward)
        b.position_at_end(head)
        reached, party, *values = (b.load(variable) for variable in carried)
        self._copies |= zip(phis, values, strict=True)
        staying = Mask(reached, party) if is_parted else replace(entering, reached=reached)
        last_exits = self._turn(loop, staying, left | results, after)
        assert loop.back
        again = self._carried(phis, loop.back, self._reaching[loop.back])
        for value, variable in zip(again, carried, strict=True):
            b.store(value, variable)
        b.store(turns := b.add(b.load(self._turns), I64(1)), self._turns)
        self._check()
        code.doubt_if(b.icmp_signed(">", turns, I64(MOST_TURNS)), Limit.TURNS)
        b.branch(head)
        b.position_at_end(after)
        for edge, taken in last_exits:
            self._leave(loop, edge, taken, left | results)
        b.branch(onward)
        b.position_at_end(onward)
        self._copies |= {value: b.load(variable) for value, variable in results.items()}
        for edge, variable in left.items():
            who = b.load(variable)
            self._reaching[edge] = (
                Mask(entering.reached, who) if is_parted else replace(entering, reached=who)
            )

    def _carried(self, phis: list[IR], edge: Edge, mask: Mask) -> list[IR]:
        values = [self._as_held(phi, self._copy(_incoming(phi, edge))) for phi in phis]
        return [mask.reached, mask.party, *values]

    def _blank(self, result: IR, loop: Loop) -> IR:
        """A zero of the type that `result` has once `loop` has ended."""
        inner = self.shape.around[result.parent]
        varies = result in self.varying or any(
            k in self.varying for k in inner[inner.index(loop) :]
        )
        return self.spread(result.type(0)) if varies else result.type(0)

    def _turn(
        self, loop: Loop, mask: Mask, variables: dict[Any, IR], after: ir.Block
    ) -> list[tuple[Edge, dict[IR, IR]]]:
        """One turn. Returns the exits that all lanes take at once, which can be noted after it."""
        assert loop.gate
        last_exits = []
        for node in loop.nodes:
            self._node(node, mask if node is loop.nodes[0] else None)
            for edge in (edge for edge in self.shape.out_of(node) if edge in loop.exits):
                values = {v: self._copies[v] for v in loop.results if v in self._copies}
                is_at_gate = node is loop.last_before_gate
                if is_at_gate and self._reaching[edge].party is self._reaching[loop.gate].party:
                    last_exits.append((edge, values))
                else:
                    self._leave(loop, edge, values, variables)
            if node is loop.last_before_gate:
                self._pass_gate(loop, after)
        return last_exits

    def _leave(
        self, loop: Loop, edge: Edge, values: dict[IR, IR], variables: dict[Any, IR]
    ) -> None:
        """Note the lanes that take `edge`, and the results that they take with them."""
        b, leaving = self.code.b, self._reaching[edge]
        who = self.masks.flags(leaving) if loop in self.varying else leaving.reached
        b.store(b.or_(b.load(variables[edge]), who), variables[edge])
        for result, value in values.items():
            before = b.load(variables[result])
            now = self.spread(value) if is_vector(before) else value
            b.store(self.select(who, now, before), variables[result])

    def _pass_gate(self, loop: Loop, after: ir.Block) -> None:
        assert loop.gate
        staying, inside = self._reaching[loop.gate], self.code.function.append_basic_block()
        self._check()
        self.code.b.cbranch(self.masks.is_occupied(staying), inside, after)
        self.code.b.position_at_end(inside)
        self._reaching[loop.gate] = Mask(I1(1), staying.party, has_some=True)

    def _instructions(self, block: ir.Block, mask: Mask) -> None:
        for instruction in block.instructions[:-1]:
            # A loop has set its own phis, and an access takes its pointer apart.
            is_pointer = instruction.opname in ("inttoptr", "getelementptr")
            if not is_pointer and instruction not in self._copies:
                self._copies[instruction] = self._instruction(instruction, mask)

    def _instruction(self, instruction: IR, mask: Mask) -> IR:
        name, varies = instruction.opname, instruction in self.varying
        if name == "phi":
            return self._phi(instruction)
        if name in ("load", "store"):
            return self._access(instruction, mask)
        if name == "call":
            return self._call(instruction, mask)
        if varies and instruction.type == I1 and name in ("and", "or", "xor"):
            return self._operation(
                instruction, [self.spread(self._copy(x)) for x in instruction.operands], mask
            )
        if varies and name == "select":
            test, then, otherwise = map(self._copy, instruction.operands)
            return self.select(test, self.spread(then), self.spread(otherwise))
        args = [self[x] if varies else self._copy(x) for x in instruction.operands]
        result = self._operation(instruction, args, mask)
        return self.wide(result) if varies and instruction.type == I1 else result

    def _operation(self, instruction: IR, args: list[IR], mask: Mask) -> IR:
        b, name, varies = self.code.b, instruction.opname, instruction in self.varying
        if isinstance(instruction, ir.CompareInstr):
            return self.append(type(instruction)(b.block, instruction.op, *args))
        if name in _DIVISIONS:
            return self._divide(name, args[0], instruction.operands[1], mask)
        if name in _CASTS:
            args.append(self.vector_type(instruction.type) if varies else instruction.type)
        result = getattr(b, name + "_" if name in ("and", "or") else name)(*args)
        return self.defined(result) if name in _MAY_BE_POISON else result

    def _phi(self, phi: IR) -> IR:
        edges = self.shape.into[phi.parent]
        masks = [self._reaching[edge] for edge in edges]
        is_parted = phi in self.varying and any(m.party is not masks[0].party for m in masks)
        result, *others = (self._as_held(phi, self._copy(_incoming(phi, e))) for e in edges)
        for value, mask in zip(others, masks[1:], strict=True):
            who = self.masks.flags(mask) if is_parted else mask.reached
            result = self.select(who, value, result, is_logic=phi.type == I1)
        return result

    def _divide(self, name: str, x: IR, divisor: IR, mask: Mask) -> IR:
        y = self._copy(divisor)
        if not (isinstance(y, ir.Constant) and y.constant > 0):
            self._check()
            y = self.masks.guarded(mask, self.spread(y) if is_vector(x) else y, divisor.type(1))
        return (
            self.divide(name, x, self.spread(y))
            if is_vector(x)
            else getattr(self.code.b, name)(x, y)
        )

    def _access(self, access: IR, mask: Mask) -> Any:
        pointer, region = access.operands[-1], self.varying.regions.get(access)
        at = Access(mask, self._copy(pointer.pointer.operands[0]), self._copy(pointer.indices[0]))
        if region is None and is_vector(at.index):  # cheaper than a branch before each gather
            for failed in self._failed.values():
                at = at._replace(mask=self.masks.narrowed(at.mask, self.opposite(failed)))
        else:
            self._check()
        if region is None:
            owner = pointer.pointer.operands[0]
            if isinstance(owner, ir.Argument) and isinstance(at.index, ir.Constant):
                field = self.code.pointer(at.address, at.index)  # it is there whatever the mask
                return self.code.b.load(field, typ=access.type, align=8)
            is_input = getattr(owner, "parent", None) is self.shape.entry
            return self.memory.load_shared(at, access.type, is_input)
        if access.opname == "load":
            return self.memory.load(at, access.type, region.packing, region in self.varying)
        return self.memory.store(
            at, self._copy(access.operands[0]), region.packing, region in self.varying
        )

    def _transfer(self, call: IR, mask: Mask) -> None:
        b, columns, memory = self.code.b, self.columns, self.memory

        address, count = map(self._copy, call.args)
        packing = (region := self.varying.regions[call]).packing

        def move(pointer: IR, word: IR) -> None:
            if call.callee.name == READ_ITEMS:
                b.store(columns.read(varies=True), pointer, align=4)
                return
            held = b.load(pointer, typ=memory.vector, align=4)
            if call.callee.name == WRITE_ITEMS:
                columns.write(held)
            else:
                changed = b.xor(held, columns.read_again())
                if region.cell.is_marked("resized"):  # an item that was popped is still there
                    changed = b.and_(changed, self.splat(memory.bits_in_use(count, word, packing)))
                self._require_zero(changed, mask)

        self._check()
        memory.each_word(mask, address, count, packing, move)

    def _require_zero(self, vector: IR, mask: Mask) -> None:
        """Looked at when the call ends, which is cheaper than a branch for each word."""
        b = self.code.b
        if mask is not self.masks.everyone:
            vector = self.masks.guarded(mask, vector, self.memory.lane(0))
        b.store(b.or_(b.load(self._odd), vector), self._odd)

    def _call(self, call: IR, mask: Mask) -> Any:
        name, args = call.callee.name, [self._copy(arg) for arg in call.args]
        if name == ALLOCATE:
            self._check()
            return self.memory.allocate(mask, *args)
        if name == READ_LENGTH:
            return self._taken(call, self.columns.read(varies=False))
        if name == WRITE_LENGTH:
            return self.columns.write(args[0])
        if name == CHECK_LENGTH:
            length = self.spread(self.resize(args[0], self.memory.lane))
            return self._require_zero(self.code.b.xor(length, self.columns.read_again()), mask)
        if name in (READ_ITEMS, WRITE_ITEMS, CHECK_ITEMS):
            return self._transfer(call, mask)
        family, args = name.split(".")[1], [self._as_held(call, arg) for arg in args]
        if name.startswith(SHIFT):
            return self.shifted(name.removeprefix(SHIFT), *args)
        if family == "cttz" and call in self.varying:
            return self.lowest_position(args[0])
        if family in ("abs", "cttz", "ctlz"):
            args[1] = I1(0)
        return self.code.intrinsic(family, *args)


def _incoming(phi: IR, edge: Edge) -> IR:
    return next(value for value, block in phi.incomings if block is edge.source)
