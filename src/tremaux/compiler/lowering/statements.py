"""Statements, and functions: a call is compiled by translating the callee's body in its place."""

import ast
import importlib
import inspect
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from operator import getitem
from types import FunctionType
from typing import Any

from tremaux.compiler import advice
from tremaux.compiler.backend.emitter import DeadEnd, Update
from tremaux.compiler.frontend import source
from tremaux.compiler.frontend.inputs import Ref
from tremaux.compiler.frontend.scopes import Scope
from tremaux.compiler.frontend.source import Definition
from tremaux.compiler.lowering import (
    eager,
    generators,
    iteration,
    objects,
    operators,
    patterns,
    subscripts,
)
from tremaux.compiler.lowering.expressions import SYMBOLS, Expressions
from tremaux.compiler.lowering.flow import Code, Label
from tremaux.compiler.lowering.recursion import Calls
from tremaux.compiler.refusal import Unsupported
from tremaux.compiler.types.values import (
    I64,
    NONE,
    Callee,
    Int,
    Known,
    Lazy,
    Seq,
    Tuple,
    Value,
    note_held,
)

MAX_BLOCKS = 40_000
_QUIET_MODULES = ("bisect", "collections", "copy", "functools", "heapq", "itertools", "math", "sys")
"""Those whose import has no effect that a program would miss."""


@dataclass(frozen=True)
class Finish:
    """Turns each result of a function into what its caller needs, before the results merge."""

    convert: Callable[[Value], Value]
    only_iterates: bool = False
    """If so, a list need not be built for it."""
    is_lazy: bool = False
    """If so, it would rather take the items of a comprehension one at a time."""


class Inliner:
    """`inliner(function, *args)` emits a call of a live Python function."""

    def __init__(self, code: Code) -> None:
        self.code = code
        self.calls = Calls(code)
        self.finish: Finish | None = None
        """Applies to the next call only."""

    def __call__(self, function: Known | FunctionType, /, *args: Value, **keywords: Value) -> Value:
        code = self.code
        if not isinstance(function, Known):
            function = Known(function, Ref.to(function))
        node, ref = source.definition(function.object), function.ref

        def default(parameter: str | int) -> Value:
            holder = "__kwdefaults__" if isinstance(parameter, str) else "__defaults__"
            return code.inputs.value(code, ref.then(getattr, holder).then(getitem, parameter), True)

        scope = Scope(code, function, source.local_names(node))
        return Body(self, scope).call(node, list(args), keywords, default)


class Body(Expressions):
    """Translates one call of one function."""

    def __init__(self, inliner: Inliner, scope: Scope) -> None:
        super().__init__(scope)
        self.inliner = inliner
        self.loops: list[tuple[Label, Label]] = []
        """Where `break` and `continue` lead."""
        self.finish: Finish | None = None
        self.consumer: iteration.Body | None = None

    def inside(self, scope: Scope) -> "Body":
        return Body(self.inliner, scope)

    def closure(self, node: Definition) -> Value:
        decorators = getattr(node, "decorator_list", [])
        if decorators and not self.code.is_whole:
            raise Unsupported("a decorator inside a hook is not compiled; move the function out")
        decorators = list(map(self.evaluate, decorators))
        defaults: dict[str | int, Value] = dict(enumerate(map(self.evaluate, node.args.defaults)))
        for parameter, default in zip(node.args.kwonlyargs, node.args.kw_defaults, strict=True):
            if default:
                defaults[parameter.arg] = self.evaluate(default)
        note_held(Tuple(tuple(defaults.values())))

        def call(args: list[Value], keywords: dict[str, Value]) -> Value:
            body = self.inside(self.scope.inner(source.local_names(node)))
            return body.call(node, args, keywords, defaults.__getitem__)

        function: Value = Callee(call)
        for decorator in reversed(decorators):
            function = objects.call(self.code, decorator, [function], {})
        return function

    def call(
        self,
        node: Definition,
        args: list[Value],
        keywords: dict[str, Value],
        default: Callable[[str | int], Value],
    ) -> Value:
        finish, self.inliner.finish = self.inliner.finish, None
        try:
            arguments = _bind(node, args, keywords, default)
        except TypeError as error:
            name = getattr(node, "name", "lambda")
            if self.scope.is_own:
                name = name.removeprefix("text_").rstrip("_")
                raise Unsupported(advice.for_arguments(name)) from None
            raise Unsupported(f"{name}(): {error}") from None
        if self.inliner.calls.is_routine(self.scope):
            return self.inliner.calls.routine(node, self.scope, arguments, self._run)
        is_recursive = self.inliner.calls.is_recursive(node)
        if is_recursive and not source.is_generator(node):
            if self.inliner.calls.is_worth_inlining(node):
                with self.inliner.calls.deeper(node):
                    return self._run(node, arguments)
            with self.code.releasing():
                result = self.inliner.calls.out_of_line(node, self.scope, arguments, self._run)
            return finish.convert(result) if finish else result
        if not source.is_generator(node):
            self.finish = finish
            return self._run(node, arguments)

        def run(node: Definition, arguments: dict[str, Value], consumer: iteration.Body) -> Value:
            self.consumer, self.node = consumer, node
            return self._run(node, arguments)

        def each(consumer: iteration.Body) -> None:
            if is_recursive:
                generators.each(self.inliner.calls, node, self.scope, arguments, run, consumer)
            else:
                run(node, arguments, consumer)

        generator = Lazy(each, self.code.innermost_loop)
        return finish.convert(generator) if finish else generator

    def _run(self, node: Definition, arguments: dict[str, Value]) -> Value:
        if len(self.code.function.blocks) > MAX_BLOCKS:
            raise Unsupported(
                "the hooks are too large to compile; loop over lists on `self`, since a loop "
                "over a tuple that is written out is unrolled"
            )
        self.scope.open()
        self.scope.globals = source.global_names(node)
        for name, value in arguments.items():
            self.scope.write(name, value)
        self.returned = Label(self.code)
        with self.inliner.calls.inside(node, self.scope), suppress(DeadEnd):
            if isinstance(node, ast.Lambda):
                self._return(node.body)
            else:
                self.block(node.body)
                self._return(None)
        with self.at(node):
            return self.returned.place()

    def block(self, nodes: list[ast.stmt]) -> Value:
        for node in nodes:
            with self.at(node):
                method: Callable[[ast.stmt], None] | None = getattr(self, type(node).__name__, None)
                if method is None:
                    line = ast.unparse(node).splitlines()[0]
                    raise Unsupported(f"`{line}` is not compiled; move it out")
                method(node)
        return NONE

    def Return(self, node: ast.Return) -> None:
        self._return(node.value)

    def _return(self, node: ast.expr | None) -> Value:
        if self.finish and isinstance(node, ast.IfExp):
            arms = (lambda: self._return(node.body)), (lambda: self._return(node.orelse))
            self.branch(node.test, *arms)
        only_iterates = self.finish and self.finish.only_iterates
        if only_iterates and isinstance(node, ast.List):
            value = self._display("tuple", node.elts)
        elif self.finish and self.finish.is_lazy and isinstance(node, ast.ListComp):
            value = self.GeneratorExp(node)
        else:
            value = self.evaluate(node) if node else NONE
        value = self.finish.convert(value) if self.finish else value
        if not _refers_to_scope(value):
            self.scope.close()
        if self.consumer and value is not NONE and self.code.is_whole:
            raise Unsupported("a generator that returns a value is not compiled")
        self.returned.jump(NONE if self.consumer else value)

    def Expr(self, node: ast.Expr) -> None:
        """Its value is dropped, so the arms of a choice need have no common type."""

        def run(part: ast.expr) -> Callable[[], Value]:
            return lambda: self.evaluate(part) and NONE

        match node.value:
            case ast.BoolOp(ast.And(), [first, second]):
                self.branch(first, run(second), lambda: NONE)
            case ast.IfExp(test, then, otherwise):
                self.branch(test, run(then), run(otherwise))
            case ast.Constant():
                pass
            case _:
                self.evaluate(node.value)

    def Yield(self, node: ast.Yield) -> Value:
        item = self.evaluate(node.value) if node.value else NONE
        generator = self.inliner.calls.subprograms.get(self.node)
        if isinstance(generator, generators.Generator) and node in source.last_yields(self.node):
            item = generator.parted_with(item)
        self._consume(item)
        return NONE

    def YieldFrom(self, node: ast.YieldFrom) -> Value:
        items = self.evaluate(node.value)
        goes_straight_on = self.inliner.calls.is_recursive(self.node) and self.consumer
        iteration.each(self.code, items, goes_straight_on or self._consume)
        return NONE

    def _consume(self, value: Value) -> None:
        assert self.consumer
        with self.inliner.calls.suspended(self.node):
            self.consumer(value)

    def Assign(self, node: ast.Assign) -> None:
        value = self.evaluate(node.value)
        for target in node.targets:
            self.assign(target, value)

    def AnnAssign(self, node: ast.AnnAssign) -> None:
        if node.value:
            self.assign(node.target, self.evaluate(node.value))

    def AugAssign(self, node: ast.AugAssign) -> None:
        code, op = self.code, SYMBOLS[type(node.op)]

        def updated(old: Value) -> Value:
            return operators.binary(code, op, old, self.evaluate(node.value), in_place=True)

        if isinstance(node.target, ast.Subscript):
            owner, index = self.evaluate(node.target.value), self.evaluate(node.target.slice)
            old, amount = subscripts.get(code, owner, index), self.evaluate(node.value)
            subscripts.assign(code, owner, index, operators.binary(code, op, old, amount, True))
            match owner, index, old, amount:
                case Seq(), Int() as at, Int(), Int() as by:
                    block = None if code.innermost_loop else code.b.block
                    code.updates.append(Update(op, owner, at, by, block))
        elif isinstance(node.target, ast.Attribute):
            owner, name = self.evaluate(node.target.value), self.scope.mangled(node.target.attr)
            new = updated(objects.attribute(self.code, owner, name))
            objects.set_attribute(self.code, owner, name, new)
        else:
            self.assign(node.target, updated(self.evaluate(node.target)))

    def Delete(self, node: ast.Delete) -> None:
        for target in node.targets:
            if not isinstance(target, ast.Subscript):
                raise Unsupported("`del` compiles only for an item of a list or a dict")
            subscripts.delete(self.code, self.evaluate(target.value), self.evaluate(target.slice))

    def FunctionDef(self, node: ast.FunctionDef) -> None:
        self.scope.write(node.name, self.closure(node))

    def Pass(self, node: ast.stmt) -> None:
        pass

    Nonlocal = Pass

    def Global(self, node: ast.Global) -> None:
        if not self.code.is_whole:
            raise Unsupported(f"`{node.names[0]}` outlives the hook; {advice.KEEP_IN_STATE}")

    def Import(self, node: ast.Import) -> None:
        for alias in node.names:
            self.scope.write(alias.asname or alias.name, self._module(alias.name))

    def ImportFrom(self, node: ast.ImportFrom) -> None:
        module = self._module("." * node.level + (node.module or ""))
        for alias in node.names:
            found = objects.attribute(self.code, module, alias.name)
            self.scope.write(alias.asname or alias.name, found)

    def _module(self, name: str) -> Value:
        if name not in _QUIET_MODULES:
            raise Unsupported(f"this import of `{name}` is not compiled; move it to the top")
        return self.code.inputs.value(self.code, Ref(importlib.import_module, (name,)))

    def Raise(self, node: ast.Raise) -> None:
        self.code.assertions += 1
        self.code.doubt()

    def Assert(self, node: ast.Assert) -> None:
        self.code.assertions += 1
        if __debug__:
            self.code.doubt_if(self.code.negate(self.condition(node.test)))

    def If(self, node: ast.If) -> None:
        self.branch(node.test, lambda: self.block(node.body), lambda: self.block(node.orelse))

    def Try(self, node: ast.Try) -> None:
        """Whatever would raise doubts, so only the interpreter ever runs a handler.

        Handlers are translated even so, on a path that is never taken, to see all that they change.
        """
        if node.finalbody or any(isinstance(n, ast.Yield | ast.YieldFrom) for n in ast.walk(node)):
            raise Unsupported(
                "`try` compiles with no `finally` and no `yield`; move those after it"
            )
        if self.code.is_whole and not all(self._is_error(x.type) for x in node.handlers):
            raise Unsupported(
                "this `except` could catch an interruption; name the error, or write "
                "`except Exception`"
            )
        never = self.code.b.icmp_unsigned("!=", I64(0), I64(0))  # LLVM removes the path later
        raised, done = Label(self.code), Label(self.code)
        with suppress(DeadEnd):
            for statement in node.body:
                raised.jump_if(never)
                self.block([statement])
            done.jump(self.block(node.orelse))
        raised.place()
        for handler in node.handlers[1:]:
            with self.code.when(never):
                done.jump(self.block(handler.body))
        with suppress(DeadEnd):
            done.jump(self.block(node.handlers[0].body))
        done.place()

    def _is_error(self, caught: ast.expr | None) -> bool:
        if isinstance(caught, ast.Tuple):
            return all(map(self._is_error, caught.elts))
        cls = caught and getattr(self.evaluate(caught), "object", None)
        return isinstance(cls, type) and issubclass(cls, Exception)

    def Match(self, node: ast.Match) -> None:
        subject, done = self.evaluate(node.subject), Label(self.code)
        with suppress(DeadEnd):
            for case in node.cases:
                failed = Label(self.code)
                with suppress(DeadEnd):
                    captured = patterns.match(self, case.pattern, subject, failed)
                    for name, value in captured.items():
                        self.scope.write(name, value)
                    if case.guard:
                        self.branch(case.guard, lambda: NONE, failed.jump)
                    done.jump(self.block(case.body))
                failed.place()
            done.jump()
        done.place()

    def For(self, node: ast.For) -> None:
        def turn(item: Value) -> None:
            self.assign(node.target, item)
            outer, self.counter = self.counter, eager.counter_of(node.target, items)
            self._turn(node.body, broken)
            self.counter = outer

        broken = Label(self.code)
        with suppress(DeadEnd), self.code.releasing(not self.scope.is_own):
            each = iteration.each if self.scope.is_own else iteration.each_unrolled_if_short
            each(self.code, items := self.evaluate(node.iter), turn)
            broken.jump(self.block(node.orelse))
        broken.place()

    def While(self, node: ast.While) -> None:
        def turn(done: Label) -> None:
            self.branch(node.test, lambda: NONE, done.jump)
            self._turn(node.body, broken)
            self.code.spend(may_run_away=True)

        broken = Label(self.code)
        with suppress(DeadEnd), self.code.releasing(not self.scope.is_own):
            self.code.loop(turn)
            broken.jump(self.block(node.orelse))
        broken.place()

    def _turn(self, body: list[ast.stmt], broken: Label) -> None:
        continued = Label(self.code)
        self.loops.append((broken, continued))
        with suppress(DeadEnd):
            continued.jump(self.block(body))
        self.loops.pop()
        continued.place()

    def Break(self, node: ast.Break) -> None:
        self.loops[-1][0].jump()

    def Continue(self, node: ast.Continue) -> None:
        self.loops[-1][1].jump()


def _refers_to_scope(value: Value) -> bool:
    if isinstance(value, Tuple):
        return any(map(_refers_to_scope, value.items))
    return isinstance(value, Lazy | Callee)


def _bind(
    node: Definition,
    args: list[Value],
    keywords: dict[str, Value],
    default: Callable[[str | int], Value],
) -> dict[str, Value]:
    """The value of each parameter, or `TypeError`. A default is known by its name or place."""
    spec, kind = node.args, inspect.Parameter
    if spec.kwarg and keywords:
        raise Unsupported("`**keywords` is not compiled; name each parameter")
    positional: list[tuple[ast.arg, Any]] = [(p, kind.POSITIONAL_ONLY) for p in spec.posonlyargs]
    positional += [(p, kind.POSITIONAL_OR_KEYWORD) for p in spec.args]
    required = len(positional) - len(spec.defaults)
    parameters = [
        kind(p.arg, how, default=i - required if i >= required else kind.empty)
        for i, (p, how) in enumerate(positional)
    ]
    if spec.vararg:
        parameters.append(kind(spec.vararg.arg, kind.VAR_POSITIONAL))
    parameters += [
        kind(p.arg, kind.KEYWORD_ONLY, default=p.arg if given else kind.empty)
        for p, given in zip(spec.kwonlyargs, spec.kw_defaults, strict=True)
    ]
    bound = inspect.Signature(parameters).bind(*args, **keywords)
    bound.apply_defaults()
    return {
        name: Tuple(v) if isinstance(v, tuple) else v if isinstance(v, Value) else default(v)
        for name, v in bound.arguments.items()
    }
