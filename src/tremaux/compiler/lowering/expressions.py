"""Expressions. A kind of node with no method here is not compiled."""

import ast
from abc import ABC, abstractmethod
from collections.abc import Callable, Container, Iterator
from contextlib import contextmanager, suppress
from itertools import chain
from typing import Any

from tremaux.compiler import advice
from tremaux.compiler.backend.emitter import DeadEnd, used
from tremaux.compiler.frontend.inputs import Ref
from tremaux.compiler.frontend.scopes import Scope
from tremaux.compiler.frontend.source import Definition
from tremaux.compiler.library import arrays, builtins, containers, prelude, tables
from tremaux.compiler.lowering import eager, iteration, objects, operators, subscripts
from tremaux.compiler.lowering.flow import Code, Label
from tremaux.compiler.refusal import Unproved, Unsupported
from tremaux.compiler.types import cursors, floats, integers, sequences
from tremaux.compiler.types.inference import SeqKind
from tremaux.compiler.types.values import (
    IR,
    NONE,
    Int,
    Known,
    Lazy,
    Seq,
    Tuple,
    Value,
    constant,
    flag,
)
from tremaux.support.origins import is_installed, is_users

SYMBOLS: dict[type, str] = {
    ast.Add: "+",
    ast.Sub: "-",
    ast.Mult: "*",
    ast.Div: "/",
    ast.FloorDiv: "//",
    ast.Mod: "%",
    ast.Pow: "**",
    ast.MatMult: "@",
    ast.LShift: "<<",
    ast.RShift: ">>",
    ast.BitAnd: "&",
    ast.BitOr: "|",
    ast.BitXor: "^",
    ast.UAdd: "+",
    ast.USub: "-",
    ast.Invert: "~",
    ast.Eq: "==",
    ast.NotEq: "!=",
    ast.Lt: "<",
    ast.LtE: "<=",
    ast.Gt: ">",
    ast.GtE: ">=",
    ast.In: "in",
    ast.NotIn: "not in",
    ast.Is: "is",
    ast.IsNot: "is not",
}
_OF_MANY: dict[Any, Any] = {zip: prelude.functions.transposed, chain: prelude.iterators.chain_all}
"""What takes any number of arguments, and so can be called with `*sequence`."""
_Comprehension = ast.ListComp | ast.SetComp | ast.GeneratorExp | ast.DictComp


class Expressions(ABC):
    def __init__(self, scope: Scope) -> None:
        self.scope = scope
        self.code: Code = scope.code
        self.counter: str | None = None
        """The variable of the innermost `for`, if that is over a range."""

    @abstractmethod
    def closure(self, node: Definition) -> Value:
        """A function defined inside this one."""

    @abstractmethod
    def inside(self, scope: Scope) -> "Expressions":
        """A translator for a scope nested in this one."""

    @contextmanager
    def at(self, node: ast.expr | ast.stmt) -> Iterator[None]:
        """Blame `node` for a refusal, unless it is the compiler's own, or a library's."""
        outer, self.code.is_unchecked = self.code.is_unchecked, self.scope.is_unchecked
        try:
            with self.code.within(node):
                yield
        except Unsupported as refusal:
            file = self.scope.function.object.__code__.co_filename
            if is_users(file) and is_installed(refusal.where or ""):
                call = ast.unparse(getattr(node, "func", node)).splitlines()[0]
                refusal.reason = f"`{call}` runs a library's code, which is not compiled; "
                refusal.reason, refusal.where = refusal.reason + advice.LIBRARY, None
            if refusal.where is None and not self.scope.is_own:
                refusal.where = f"{file}:{node.lineno}"
            raise
        finally:
            self.code.is_unchecked = outer

    def evaluate(self, node: ast.expr) -> Value:
        with self.at(node):
            method: Callable[[ast.expr], Value] | None = getattr(self, type(node).__name__, None)
            if method is None:
                raise Unsupported(f"`{ast.unparse(node)}` is not compiled")
            self.code.on_value(value := method(node))
            return value

    def condition(self, node: ast.expr) -> IR:
        """The truth of `node`. The operands of `and` and `or` need then have no common type."""
        if type(node) is ast.BoolOp:
            result = self._short_circuit(self._grouped(node), lambda x: flag(self.condition(x)))
        else:
            result = self.evaluate(node)
        with self.at(node):
            return operators.truth(self.code, result)

    def branch(
        self, test: ast.expr, then: Callable[[], Value], otherwise: Callable[[], Value]
    ) -> Value:
        """`then() if test else otherwise()`. In `a and (b := f())`, `b` is set for `then`."""
        if type(test) is not ast.BoolOp:
            return self.code.choose(self.condition(test), then, otherwise)
        early, done = Label(self.code), Label(self.code)
        is_and = isinstance(test.op, ast.And)
        with suppress(DeadEnd):
            for part in self._grouped(test).values:
                self.branch(
                    part, *((lambda: NONE, early.jump) if is_and else (early.jump, lambda: NONE))
                )
            done.jump(then() if is_and else otherwise())
        with suppress(DeadEnd):
            early.place()
            done.jump(otherwise() if is_and else then())
        return done.place()

    def assign(self, target: ast.expr, value: Value) -> None:
        match target:
            case ast.Name(name):
                self.scope.write(name, value)
            case ast.Subscript(owner, index):
                subscripts.assign(self.code, self.evaluate(owner), self.evaluate(index), value)
            case ast.Tuple(parts) | ast.List(parts):
                stars = (i for i, part in enumerate(parts) if isinstance(part, ast.Starred))
                values = subscripts.unpack(self.code, value, len(parts), next(stars, None))
                for part, item in zip(parts, values, strict=True):
                    self.assign(part.value if isinstance(part, ast.Starred) else part, item)
            case ast.Attribute(owner, name):
                objects.set_attribute(
                    self.code, self.evaluate(owner), self.scope.mangled(name), value
                )

    def Constant(self, node: ast.Constant) -> Value:
        match node.value:
            case None:
                return NONE
            case int(number):
                return constant(number)
            case float(number):
                return floats.written(self.code, number)
        return self.code.inputs.value(self.code, Ref.to(node.value))

    def Name(self, node: ast.Name) -> Value:
        return self.scope.read(node.id)

    def NamedExpr(self, node: ast.NamedExpr) -> Value:
        value = self.evaluate(node.value)
        self.assign(node.target, value)
        return value

    def Attribute(self, node: ast.Attribute) -> Value:
        return objects.attribute(
            self.code, self.evaluate(node.value), self.scope.mangled(node.attr)
        )

    def Subscript(self, node: ast.Subscript) -> Value:
        return subscripts.get(self.code, self.evaluate(node.value), self.evaluate(node.slice))

    def Slice(self, node: ast.Slice) -> Value:
        ends = (node.lower, node.upper, node.step)
        return subscripts.Slice(*(self.evaluate(end) if end else NONE for end in ends))

    def UnaryOp(self, node: ast.UnaryOp) -> Value:
        if isinstance(node.op, ast.Not):
            return flag(self.code.negate(self.condition(node.operand)))
        op = SYMBOLS[type(node.op)]
        return arrays.apply(self.code, operators.unary, op, self.evaluate(node.operand))

    def BinOp(self, node: ast.BinOp) -> Value:
        return operators.concatenated(self.code, *self._terms(node))

    def _terms(self, node: ast.BinOp) -> list[Value]:
        """Its value; or sequences that add up to it, so that each is copied only once."""
        code, op = self.code, SYMBOLS[type(node.op)]
        is_sum = op == "+" and code.is_whole
        if is_sum and isinstance(node.left, ast.BinOp):
            with self.at(node.left):
                terms = self._terms(node.left)
        else:
            terms = [self.evaluate(node.left)]
        right = self.evaluate(node.right)
        if is_sum and operators.is_lasting(right, terms[0]):
            return [*terms, right]
        left = operators.concatenated(code, *terms)
        return [arrays.apply(code, operators.binary, op, left, right)]

    def BoolOp(self, node: ast.BoolOp) -> Value:
        return self._short_circuit(self._grouped(node, needs_value=True), self.evaluate)

    def _grouped(self, node: ast.BoolOp, needs_value: bool = False) -> ast.BoolOp:
        if not self.counter or self.scope.is_own or self.code.runs_on_lanes:
            return node
        return eager.grouped(node, self.counter, needs_value)

    def Lookups(self, node: eager.Lookups) -> Value:
        def flipped(test: IR) -> IR:
            return self.code.negate(test) if isinstance(node.op, ast.Or) else test

        def test(part: ast.expr) -> Callable[[], IR]:
            return lambda: flipped(self.condition(part))

        return flag(flipped(eager.all_of(self.code, map(test, node.values))))

    def _short_circuit(
        self, node: ast.BoolOp, evaluate: Callable[[ast.expr], Value], first: int = 0
    ) -> Value:
        value = evaluate(node.values[first])
        if first == len(node.values) - 1:
            return value
        test = operators.truth(self.code, value)

        def rest() -> Value:
            return self._short_circuit(node, evaluate, first + 1)

        if isinstance(value, Int) and value.type.is_flag:
            value = constant(isinstance(node.op, ast.Or), value.kinds)  # all that it can then be
        if isinstance(node.op, ast.And):
            return self.code.choose(test, rest, lambda: value)
        return self.code.choose(test, lambda: iteration.present(self.code, value), rest)

    def Compare(self, node: ast.Compare) -> Value:
        def link(i: int, left: Value) -> Value:
            op, operand = SYMBOLS[type(node.ops[i])], node.comparators[i]
            is_last = i == len(node.ops) - 1
            if "in" in op and is_last and isinstance(operand, ast.List | ast.Set):
                right = self._display("tuple", operand.elts)  # stays in registers
                if isinstance(operand, ast.Set):
                    tables.require_key(self.code, Tuple((left, right)))
            else:
                right = self.evaluate(operand)
            result = arrays.apply(self.code, operators.compare, op, left, right)
            if is_last:
                return result
            test = operators.truth(self.code, result)
            return self.code.choose(test, lambda: link(i + 1, right), lambda: result)

        return link(0, self.evaluate(node.left))

    def IfExp(self, node: ast.IfExp) -> Value:
        arms = (lambda: self.evaluate(node.body)), (lambda: self.evaluate(node.orelse))
        return self.branch(node.test, *arms)

    def Lambda(self, node: ast.Lambda) -> Value:
        return self.closure(node)

    def Call(self, node: ast.Call) -> Value:
        if counted := self._counted_bits(node):
            return counted
        callee = self.evaluate(node.func)
        match callee, node.args:
            case Known(function), [] if function is super:
                return self._super()
            case Known(function), [ast.Constant(str(spelling))] if function is float:
                if spelling.lstrip("+-").lower() in ("inf", "infinity"):
                    return floats.written(self.code, float(spelling))
        args = self._display("tuple", node.args)
        if isinstance(args, Seq) and isinstance(callee, Known) and not node.keywords:
            for function, stand_in in _OF_MANY.items():
                if callee.object is function:
                    return self.code.inline(stand_in, args)
        keywords = {str(keyword.arg): self.evaluate(keyword.value) for keyword in node.keywords}
        are_named = all(keyword.arg for keyword in node.keywords)
        is_spread = isinstance(args, Seq) and isinstance(callee, Known) and are_named
        if is_spread and (result := self.code.special_call(callee, args, keywords)):  # type: ignore[arg-type]
            return result
        if not isinstance(args, Tuple) or not are_named:
            raise Unsupported(
                "the number of arguments must be known while compiling; unpack them into variables"
            )
        return objects.call(self.code, callee, list(args.items), keywords)

    def _counted_bits(self, node: ast.Call) -> Value | None:
        """`bin(mask).count("1")`, which is one instruction."""
        match node:
            case ast.Call(
                ast.Attribute(ast.Call(ast.Name() as name, [mask], []), "count"),
                [ast.Constant("1")],
            ):
                function = self.evaluate(name)
                if isinstance(function, Known) and function.object is bin:
                    number = builtins.whole(self.code, self.evaluate(mask))
                    return integers.bit_count(self.code, integers.plain(self.code, number))
        return None

    def JoinedStr(self, node: ast.JoinedStr) -> Value:
        if len(node.values) == 1:
            return self.evaluate(node.values[0])
        parts = (sequences.as_tuple(self.code, self.evaluate(part)) for part in node.values)  # type: ignore[arg-type]
        return iteration.gather(self.code, "str", *parts)

    def FormattedValue(self, node: ast.FormattedValue) -> Value:
        if node.conversion != -1:
            raise Unsupported("`!r` and `!s` are not compiled; write a plain `{value}`")
        value = self.evaluate(node.value)
        if node.format_spec:
            return builtins.format_(self.code, value, self.evaluate(node.format_spec))
        return self.code.inline(prelude.strings.str_, value)

    def _super(self) -> Value:
        cls = self.scope.read("__class__")
        instance = self.scope.read(self.scope.function.object.__code__.co_varnames[0])
        if not (isinstance(cls, Known) and isinstance(instance, Known)):
            raise Unsupported("super() compiles only in the methods of the problem")
        return self.code.inputs.value(self.code, Ref(super, (cls.ref, instance.ref)))

    def Tuple(self, node: ast.Tuple) -> Value:
        return self._display("tuple", node.elts)

    def List(self, node: ast.List) -> Value:
        return self._display("list", node.elts)

    def Set(self, node: ast.Set) -> Value:
        parts = [part for item in node.elts for part in ast.walk(item)]
        is_folded = len(node.elts) > 1 and not any(isinstance(part, ast.Name) for part in parts)
        items = self._display("tuple", node.elts)
        if is_folded and _are_small(node.elts):
            return self.code.inline(containers.small_set, items)
        if is_folded or any(isinstance(item, ast.Starred) for item in node.elts):
            return self.code.inline(containers.unknown_set, items)
        make = containers.lone_set if len(node.elts) == 1 else containers.new_set
        return self.code.inline(make, items)

    def Dict(self, node: ast.Dict) -> Value:
        pairs = zip(node.keys, node.values, strict=True)
        entries = (
            (self.evaluate(key) if key else None, self.evaluate(value)) for key, value in pairs
        )
        return tables.new_dict(self.code, entries)

    def _display(self, kind: SeqKind, nodes: list[ast.expr]) -> Value:
        parts: list[Value] = []
        for node in nodes:
            if not isinstance(node, ast.Starred):
                parts.append(Tuple((self.evaluate(node),)))
                continue
            part = self.evaluate(node.value)  # read now: a later item might change a list
            later = nodes[nodes.index(node) + 1 :]
            is_safe = self.code.is_whole and isinstance(part, Seq)
            is_safe &= all(isinstance(other, ast.Name | ast.Constant) for other in later)
            is_fixed = operators.sequence_kind(part) == "tuple" or not later or is_safe
            parts.append(part if is_fixed else iteration.gather(self.code, "tuple", part))
        if kind == "tuple" and all(map(iteration.is_tuple, parts)):
            return Tuple(tuple(item for p in parts if isinstance(p, Tuple) for item in p.items))
        return iteration.gather(self.code, kind, *parts)

    def GeneratorExp(self, node: _Comprehension) -> Value:
        outermost = iteration.present(self.code, self.evaluate(node.generators[0].iter))

        minds_order = self.code.place("generator").key, "minds the order of sets"

        def is_free() -> bool:
            return generator.any_order and minds_order not in self.code.inference.memory

        def source(items: Value) -> Value:
            items = iteration.present(self.code, items)
            free = iteration.in_any_order(self.code, items) if is_free() else items
            generator.sources.append(items if free is items else None)
            return free

        def run(body: iteration.Body) -> None:
            uses, own = self.code.uses, []
            since = len(uses)

            def consume(item: Value) -> None:
                nonlocal since
                own.extend(uses[since:])
                try:
                    body(item)
                finally:
                    since = len(uses)

            try:
                self._comprehend(node, outermost, consume, source)
            finally:
                if generator.met_a_set and used(own + uses[since:], "changed"):
                    if is_free():
                        self.code.inference.memory[minds_order] = self.code.inference.changed = True
                    raise Unproved("this loop over a set changes something; loop over sorted(...)")

        generator = Lazy(run, self.code.innermost_loop)
        is_filter = len(node.generators) == 1 and _is_a_target(
            node, {ast.unparse(node.generators[0].target)}
        )
        generator.ascends = is_filter and cursors.ascends(outermost)
        return generator

    def ListComp(self, node: ast.ListComp) -> Value:
        outermost = self.evaluate(node.generators[0].iter)
        most = iteration.known_length(self.code, outermost) if len(node.generators) == 1 else None
        return sequences.collect(
            self.code,
            "list",
            lambda add: self._comprehend(node, outermost, add, takes_flag=True),
            most,
        )

    def SetComp(self, node: ast.SetComp) -> Value:
        return self.code.inline(containers.new_set, self.GeneratorExp(node))

    def DictComp(self, node: ast.DictComp) -> Value:
        return self.code.inline(containers.new_dict, self.GeneratorExp(node))

    def _comprehend(
        self,
        node: _Comprehension,
        outermost: Value,
        emit: Callable[..., object],
        source: Callable[[Value], Value] = lambda items: items,
        takes_flag: bool = False,
    ) -> None:
        """`takes_flag`: `emit` can be told whether to keep an item, which saves a branch."""
        code = self.code
        targets = (n for clause in node.generators for n in ast.walk(clause.target))
        names = frozenset(n.id for n in targets if isinstance(n, ast.Name))
        inner = self.inside(self.scope.inner(names))
        inner.scope.open()
        steps: list[Any] = [step for clause in node.generators for step in (clause, *clause.ifs)]

        def element() -> Value:
            if isinstance(node, ast.DictComp):
                return Tuple((inner.evaluate(node.key), inner.evaluate(node.value)))
            return inner.evaluate(node.elt)

        def run(at: int) -> Value:
            if at == len(steps):
                emit(element())
            elif isinstance(step := steps[at], ast.comprehension):
                items = source(inner.evaluate(step.iter) if at else outermost)

                def turn(item: Value) -> None:
                    inner.assign(step.target, item)
                    inner.counter = eager.counter_of(step.target, items)
                    run(at + 1)

                iteration.each(code, items, turn)
            elif takes_flag and at == len(steps) - 1 and _is_a_target(node, names):
                keep = inner.condition(step)
                emit(element(), keep)
            else:
                inner.branch(step, lambda: run(at + 1), lambda: NONE)
            return NONE

        with self.at(node), code.releasing(not (self.scope.is_own or code.is_hoarding)):
            run(0)
        inner.scope.close()


def _is_a_target(node: _Comprehension, names: Container[str]) -> bool:
    """Whether the element is a loop variable, and so safe to read even where it is not wanted."""
    element = getattr(node, "elt", None)
    return isinstance(element, ast.Name) and element.id in names


def _are_small(nodes: list[ast.expr]) -> bool:
    """Whether these are integers that have a slot each in any set that holds them all."""
    numbers = {getattr(node, "value", None) for node in nodes}
    return all(type(n) is int and n < max(8, len(numbers) * 5 // 3) for n in numbers)
