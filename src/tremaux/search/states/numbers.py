"""The hooks that give costs, as a kernel calls them, and how it keeps their numbers in memory.

All costs of one kernel are integers, or else all are floats.
"""

from dataclasses import replace
from typing import Any, NamedTuple

from tremaux.compiler.library import builtins
from tremaux.compiler.lowering import iteration, operators
from tremaux.compiler.types import floats, integers, layout, wrapping
from tremaux.compiler.types.inference import FLOAT, INT, FloatType, IntType, Type
from tremaux.compiler.types.values import F64, Float, Int, Tuple, Value, constant
from tremaux.search import shapes
from tremaux.search.tree.compiled.folds import callee
from tremaux.search.tree.compiled.hooks import CompiledHooks


class Numbers(NamedTuple):
    """For one kind of number: `put(address, number)`, `get(address)`, `size()` in words, and
    `are_floats()`."""

    put: Any
    get: Any
    size: Any
    are_floats: Any


class CompiledCosts:
    def __init__(self, hooks: CompiledHooks) -> None:
        self.hooks, self.code, self.unit = hooks, hooks.code, hooks.unit

    def rules(self) -> list[Value]:
        """The last fields of `compiled.Rules`."""
        defined, word = self.unit.defined, self.unit.word
        flags = "heuristic" in defined, {"merge_key", "resources"} <= defined
        calls = self.step_cost, self.heuristic, self.resources, self.plus, self.approximately
        whole = IntType(word.min, word.max)
        kinds = ("total", whole), ("amount", whole), ("real", FloatType())
        return [
            *map(constant, flags),
            *map(callee, calls),
            *(self.numbers(*kind) for kind in kinds),
        ]

    def step_cost(self, state: Value, choice: Value) -> Value:
        if "step_cost" not in self.unit.defined:
            return constant(1)
        return self._plain(self.hooks.value("step_cost", state, choice))

    def heuristic(self, state: Value) -> Value:
        if "heuristic" not in self.unit.defined:
            return constant(0)
        return self._plain(self.hooks.value("heuristic", state))

    def resources(self, state: Value) -> Value:
        given = iteration.present(self.code, self.hooks.value("resources", state))
        return Tuple((given,)) if isinstance(given, Int | Float) else given

    def _plain(self, value: Value) -> Int | Float:
        number = builtins.number(self.code, value)
        return Float(number.ir) if isinstance(number, Float) else replace(number, kinds=INT)

    def plus(self, a: Value, b: Value) -> Value:
        """Python may be adding integers where these are floats, and would then not round."""
        code, total = self.code, operators.binary(self.code, "+", a, b)
        steps = self.unit.slot("step_cost").type
        if isinstance(total, Float) and not (isinstance(steps, FloatType) and steps.kinds == FLOAT):
            size = code.intrinsic("fabs", total.ir)
            is_large = code.b.fcmp_ordered(">=", size, F64(float(floats.EXACT)))
            code.doubt_if(code.b.and_(is_large, code.b.fcmp_ordered("<", size, F64(float("inf")))))
        return total

    def approximately(self, number: Value) -> Value:
        if isinstance(number, Float):
            return number
        code = self.code
        top, scale = code.inline(shapes.scaled, number).items  # type: ignore[attr-defined]
        return Float(code.b.fmul(code.b.sitofp(integers.low_bits(code, top, 64), F64), scale.ir))

    def numbers(self, name: str, least: Type) -> Value:
        code, slot = self.code, self.unit.slot(name)

        def type_() -> Type:
            return slot.type or slot.accept(least)

        def put(address: Value, number: Value) -> None:
            type_()
            leaves = layout.admit(code, self._plain(number), slot)
            layout.store(code, leaves, wrapping.converted(code, address))

        def get(address: Value) -> Value:
            return self._plain(layout.load(code, type_(), wrapping.converted(code, address)))

        def size() -> Value:
            return constant(layout.words(type_(), code.word))

        def are_floats() -> Value:
            return constant(isinstance(type_(), FloatType))

        return Tuple(tuple(map(callee, (put, get, size, are_floats))), Numbers)
