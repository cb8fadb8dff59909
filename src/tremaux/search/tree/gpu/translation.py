"""Copy a row's `Child` function into code that Numba is compiling.

The instructions are those that SIMD lanes run, so every check and every width is kept. NVIDIA's
compiler reads an older dialect of LLVM, so pointers get types and newer intrinsics are spelt out.
"""

from collections.abc import Iterator
from typing import Any

from llvmlite import ir

from tremaux.compiler.backend.emitter import call, suffix
from tremaux.compiler.lanes import blocks_in_order
from tremaux.compiler.types.values import F64, I64, IR
from tremaux.search.tree.compiled.child import Child

_EXTREMES = {"smax": ">", "smin": "<"}
_UNFUSED = {"fadd": "__nv_dadd_rn", "fsub": "__nv_dsub_rn"}
"""A card may fuse a plain sum with a product, and so round unlike CPython."""


class Translation:
    """`inputs` is the block of a problem's inputs, by value. Addresses count from `tables`."""

    def __init__(self, builder: ir.IRBuilder, inputs: IR, tables: IR, is_on_card: bool) -> None:
        self.b, self.inputs, self.tables, self.is_on_card = builder, inputs, tables, is_on_card
        self._copies: dict[int, Any] = {}

    def __getitem__(self, original: IR) -> Any:
        return self._copies.get(id(original), original)

    def run(self, child: Child, row: Iterator[IR], doubts: dict[Any, ir.Block]) -> None:
        """The builder is left where the function returns, and its values can be looked up."""
        b, code = self.b, child.code
        self._inputs_address, *parameters = code.function.args
        for parameter, column in zip(parameters, row, strict=True):
            self._copies[id(parameter)] = b.trunc(column, parameter.type)
        blocks, end = blocks_in_order(code), b.append_basic_block()
        self._copies |= {id(block): b.append_basic_block() for block in blocks}
        self._copies |= {
            id(block): doubts[doubt] for doubt, block in code.doubts.items() if doubt in doubts
        }
        b.branch(self[blocks[0]])
        for block in blocks:
            b.position_at_end(self[block])
            for instruction in block.instructions[:-1]:
                self._copies[id(instruction)] = self._copy(instruction)
            self._leave(block.terminator, end)
        b.position_at_end(end)

    def _leave(self, terminator: IR, end: ir.Block) -> None:
        if isinstance(terminator, ir.ConditionalBranch):
            self.b.cbranch(*(self[operand] for operand in terminator.operands))
        else:
            self.b.branch(end if isinstance(terminator, ir.Ret) else self[terminator.operands[0]])

    def _copy(self, instruction: IR) -> IR:
        b, name = self.b, instruction.opname
        if isinstance(instruction, ir.PhiInstr):
            phi = b.phi(instruction.type)
            for value, block in instruction.incomings:
                if id(block) in self._copies:
                    phi.add_incoming(self[value], self[block])
            return phi
        if name in ("inttoptr", "getelementptr"):
            return None  # `_load` takes them apart
        if isinstance(instruction, ir.LoadInstr):
            return self._load(instruction)
        if isinstance(instruction, ir.CallInstr):
            family = instruction.callee.name.split(".")[1]
            return self._intrinsic(family, *(self[arg] for arg in instruction.args))
        args = [self[operand] for operand in instruction.operands]
        if isinstance(instruction, ir.CompareInstr):
            copy = type(instruction)(b.block, instruction.op, *args)
            b._insert(copy)
            return copy
        if isinstance(instruction, ir.CastInstr):
            return getattr(b, name)(args[0], instruction.type)
        if name == "fneg":
            return b.fsub(F64(-0.0), *args)
        if name in _UNFUSED and self.is_on_card:
            return call(b, _UNFUSED[name], F64, *args)
        return getattr(b, name + "_" if name in ("and", "or") else name)(*args)

    def _load(self, load: IR) -> IR:
        b, pointer = self.b, load.operands[0]
        base, index = pointer.pointer.operands[0], self[pointer.indices[0]]
        if base is self._inputs_address:
            word = b.extract_value(self.inputs, index.constant)
        else:
            start = b.gep(b.bitcast(self.tables, ir.IntType(8).as_pointer()), [self[base]])
            word = b.load(b.gep(b.bitcast(start, I64.as_pointer()), [index]))
        return (b.bitcast if load.type == F64 else b.trunc)(word, load.type)

    def _intrinsic(self, family: str, *args: IR) -> IR:
        b, first = self.b, args[0]
        if family in _EXTREMES:
            return b.select(b.icmp_signed(_EXTREMES[family], *args), *args)
        if family == "abs":
            return b.select(b.icmp_signed("<", first, first.type(0)), b.neg(first), first)
        family = "rint" if family == "roundeven" else family
        is_in_libdevice = self.is_on_card and first.type == F64
        name = f"__nv_{family}" if is_in_libdevice else f"llvm.{family}.{suffix(first.type)}"
        return call(b, name, first.type, *args)
