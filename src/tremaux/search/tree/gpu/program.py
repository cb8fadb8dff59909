"""A problem's hooks, compiled into the kernels that GPU threads run."""

from array import array
from functools import cached_property
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba import types

from tremaux.compiler.backend.emitter import Doubt
from tremaux.compiler.frontend import data
from tremaux.compiler.refusal import TooWide
from tremaux.compiler.types import integers
from tremaux.compiler.types.values import I32, I64, IR, Int, Value
from tremaux.search.hooks import Hooks
from tremaux.search.tree.compiled.child import first_child
from tremaux.search.tree.compiled.hooks import CompiledHooks, ProblemUnit
from tremaux.search.tree.gpu import threads
from tremaux.search.tree.gpu.threads import IS_SIMULATED
from tremaux.search.tree.gpu.translation import Translation

MOST_KEPT = 32
_compiled: dict[str, tuple[Any, Any]] = {}
"""Kernels by their instructions, so that other data needs no new compile, and none is stale."""


class Program:
    """One problem's code and inputs. Making one needs no card, and raises `Unsupported`."""

    def __init__(self, hooks: Hooks, bits: int) -> None:
        unit = ProblemUnit(hooks, bits)
        self.child = unit.settle(lambda: first_child(unit, hooks, _weight, for_gpu=True))
        self.bits, self.lane, self.format = bits, np.dtype(f"uint{bits}"), self.child.format
        self.width = self.format.columns + 1
        """On the card, a row ends with its depth."""
        self.inputs, self.tables = _image(unit, hooks)
        unit.finish()

    @cached_property
    def kernels(self) -> tuple[Any, Any]:
        """`spread` and `search`."""
        child = self.child
        results = *child.rest, *child.row, child.solved, *self._weight_or_zero
        key = f"{self.bits} {child.code.function} {[str(value) for value in results]}"
        if key not in _compiled:
            if len(_compiled) >= MOST_KEPT:
                _compiled.clear()
            _compiled[key] = threads.kernels(self._step(), self.lane, self.width)
        return _compiled[key]

    def _step(self) -> Any:
        """`step`, as `threads` describes it."""

        def step(context: Any, inputs: Any, tables: Any, report: Any, row: Any, born: Any) -> Any:
            return types.int64(inputs, tables, report, row, born), self._lower

        if not IS_SIMULATED:
            from numba.cuda.extending import intrinsic

            return intrinsic(step)
        # The simulator interprets a kernel, so there the instructions are compiled for the CPU.
        inline: Any = numba.extending.intrinsic(step)
        compiled = numba.njit(lambda a, b, c, d, e: inline(a, b, c, d, e))
        return lambda inputs, *arrays: compiled(inputs, *map(np.asarray, arrays))

    def _lower(self, context: Any, b: ir.IRBuilder, signature: Any, args: list[IR]) -> IR:
        child, columns, lane = self.child, self.format.columns, ir.IntType(self.bits)
        tables, report, row, born = (
            context.make_array(type_)(context, b, arg).data
            for type_, arg in zip(signature.args[1:], args[1:], strict=True)
        )
        doubts = {doubt: b.append_basic_block() for doubt in Doubt}
        for doubt, block in doubts.items():
            with b.goto_block(block):
                b.store(I64(int(doubt)), b.gep(report, [I32(threads.DOUBT)]))
                if IS_SIMULATED:  # a thread cannot be ended there, but it can be left with no work
                    for target in (row, born):
                        b.store(lane(0), b.gep(target, [I32(columns - 1)]))
                    context.call_conv.return_value(b, I64(0))
                else:
                    b.asm(ir.FunctionType(ir.VoidType(), []), "exit;", "~{memory}", [], True)
                    b.unreachable()
        copy = Translation(b, args[0], tables, is_on_card=not IS_SIMULATED)
        copy.run(child, (b.load(b.gep(row, [I32(j)])) for j in range(columns)), doubts)
        for target, leaves in ((row, child.rest), (born, child.row)):
            for j, leaf in enumerate(leaves, columns - len(leaves)):
                b.store(b.zext(copy[leaf], lane), b.gep(target, [I32(j)]))
        return self._gain(b, copy)

    def _gain(self, b: ir.IRBuilder, copy: Translation) -> IR:
        """What the child adds to the count."""
        value, is_signed = self._weight_or_zero
        widened = (b.sext if is_signed else b.zext)(copy[value], I64)
        return b.select(copy[self.child.solved], widened, I64(0))

    @property
    def _weight_or_zero(self) -> tuple[IR, bool]:
        """The child's weight if it is a solution, and whether that has a sign."""
        weight = self.child.measured
        if not isinstance(weight, Int):  # no child is ever a solution
            return I64(0), False
        return I64(weight.lo) if weight.constant is not None else weight.ir, weight.lo < 0


def _image(unit: ProblemUnit, hooks: Hooks) -> tuple[tuple[np.uint64, ...], Any]:
    """The problem's inputs, and one array with all the tables that they point to."""
    tables = array("Q", [0])

    def place(words: "array[int]", spare: int) -> int:
        tables.extend(words)
        return 8 * (len(tables) - len(words))

    image, words = data.Image(unit.word, place, shared=True), [0]
    try:
        for ref, (type_, at) in unit.inputs.fields.items():
            words[at:at] = image.words(ref.follow(hooks.problem), type_)
    except data.Misfit:
        raise TooWide("a table does not fit the integers that it is used with") from None
    return tuple(map(np.uint64, words)), np.array(tables, np.uint64)


def _weight(hooks: CompiledHooks, state: Value) -> Int:
    most = threads.MOST_WEIGHT
    return integers.within(hooks.code, hooks.weight(state), -most, most, Doubt.WIDTH)
