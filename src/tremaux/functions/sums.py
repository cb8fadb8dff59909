"""A function that adds up its own calls, rewritten as a `Problem` whose state is its arguments.

This looks only at the form of the code. It means the same only if the function changes nothing,
which the caller must have proved. `terms` says what a sum is. The usual ones have assignments and
`if ...: return ...`, and then one of these endings, which get hooks that suit SIMD lanes:

    return f(...) + f(...)
    return sum(f(...) for x in items if ...)
    total = 0; for x in items: ... total += f(...); return total
    total = 0; while mask: bit = mask & -mask; mask ^= bit; ... total += f(...); return total

The function may be a method, or lie inside another, which ends with `return f(...)`.
"""

import ast
import functools
import hashlib
import inspect
import itertools
import linecache
import textwrap
from types import CodeType, FunctionType
from typing import Any, ClassVar

from tremaux.compiler.frontend import source
from tremaux.compiler.refusal import Unsupported
from tremaux.functions.terms import NoSum, require, require_added_up
from tremaux.functions.variables import UNSET, Variable, unwrapped
from tremaux.problem import Problem, bits

_HOOKS = """
def _is_leaf(_state):
    {state} = _state
{tests}
    return False
def _value(_state):
    {state} = _state
{values}
    return 0
def _choices(_state):
    {state} = _state
{assignments}
{choices}
def _child(_state, _choice):
    {state} = _state
{assignments}
{child}
"""


_ANY_HOOKS = """
def _is_leaf(_state):
    return _value(_state) != 0
def _value(_state):
    {state} = _state
{values}
def _choices(_state):
    {state} = _state
    _found = {none}
{choices}
def _child(_state, _choice):
    {state} = _next = _state
{child}
"""
_MOST_SITES = 30  # each has a bit in a mask


class Sum(Problem):
    least_workers: ClassVar[dict[str, int]] = {"vector": 1, "native": 4}
    """With how many each engine beats compiled recursion."""

    def __init__(self, root: tuple[Any, ...], *rules: Any) -> None:
        self.root, (self.is_leaf, self.value, self.choices, self.child) = root, rules

    @property
    def may_pass_on(self) -> bool:
        """Whether the result may be that of one call with no calls below it, and so a bool."""
        return bool(self.extend_solutions or self.is_leaf(self.root))

    def start(self) -> Any:
        return self.root

    def candidates(self, state: Any) -> Any:
        return self.choices(state)

    def step(self, state: Any, choice: Any) -> Any:
        return self.child(state, choice)

    def is_solution(self, state: Any) -> Any:
        return self.is_leaf(state)

    def weight(self, state: Any) -> Any:
        return self.value(state)


class AnySum(Sum):
    """A call that makes others may add something of its own."""

    extend_solutions = True
    least_workers: ClassVar[dict[str, int]] = {"vector": 2, "native": 6}


def as_problem(function: Any, args: tuple[Any, ...], keywords: dict[str, Any]) -> Sum:
    """`is_sum(function, args)` must hold."""
    text = _rewritten(function.__code__, source.definition(function), _is_method(function, args))
    assert text
    file = f"<{function.__name__} as a sum, {hashlib.sha256(text.encode()).hexdigest()[:12]}>"
    linecache.cache[file] = len(text), None, text.splitlines(keepends=True), file
    names: dict[str, Any] = {}
    exec(compile(text, file, "exec", dont_inherit=True), function.__globals__, names)
    given = inspect.signature(function).bind(*args, **keywords)
    given.apply_defaults()
    enclosed = [Variable.of(function, name).get() for name in function.__code__.co_freevars]
    adds_its_own, *parts = names["_make"](bits, *enclosed, *given.arguments.values())
    return (AnySum if adds_its_own else Sum)(*parts)


def is_sum(function: Any, args: tuple[Any, ...] = ()) -> bool:
    if type(function) is not FunctionType:
        return False
    try:
        node = source.definition(function)
    except Unsupported:  # its file has been edited since it was compiled
        return False
    is_outer, is_method = _inner(node) is not None, _is_method(function, args)
    means_itself = unwrapped(Variable.of(function, function.__name__).get()) is function
    has_own_sum = Variable.of(function, "sum").get() is not UNSET
    return (
        (is_outer or ((means_itself or is_method) and _has_written_defaults(function, node)))
        and not has_own_sum
        and _rewritten(function.__code__, node, is_method) is not None
    )


def _is_method(function: FunctionType, args: tuple[Any, ...]) -> bool:
    """Whether its name, on its first argument, means it."""
    name = function.__name__
    if not args or isinstance(args[0], type) or name in getattr(args[0], "__dict__", ()):
        return False
    return unwrapped(inspect.getattr_static(args[0], name, None)) is function


def _has_written_defaults(function: FunctionType, node: Any) -> bool:
    """The rewriting takes them from the source, but `__defaults__` can be assigned to."""
    written, present = node.args.defaults, function.__defaults__ or ()
    return len(written) == len(present) and all(
        not isinstance(x, ast.Constant) or repr(x.value) == repr(value)
        for x, value in zip(written, present, strict=True)
    )


def _inner(node: Any) -> ast.FunctionDef | None:
    """The function that `node` defines and, with its last statement, calls."""
    match node:
        case ast.FunctionDef(body=[*before, ast.Return(ast.Call(ast.Name(name)))]):
            found = [x for x in before if isinstance(x, ast.FunctionDef) and x.name == name]
            is_only_name = name not in _assigned(before) and len(found) == 1
            has_returns = any(
                isinstance(x, ast.Return) for x in source.own_nodes(ast.Module(before, []))
            )
            return found[0] if is_only_name and not has_returns else None
    return None


@functools.lru_cache(maxsize=256)
def _rewritten(code: Any, node: Any, is_method: bool) -> str | None:
    """The source of `_make`, which takes `bits`, the closure and the arguments."""
    try:
        inner = _inner(node)
        require(isinstance(node, ast.FunctionDef) and not (inner and inner.decorator_list))
        require(not _binds(code, "sum"))
        require(not any(name.startswith("_") and name != "_" for name in _names([node])))
        require(not any(getattr(x, "attr", "").startswith("__") for x in _nodes([node])))
        form = _Form(inner or node, is_method and not inner)
        root = form.arguments(node.body[-1].value) if inner else form.state
        try:
            hooks, adds_its_own = form.usual_hooks(), False
        except NoSum:
            hooks, adds_its_own = form.any_hooks(), True
        lines = [*map(ast.unparse, node.body[:-1] if inner else ()), hooks]
        lines.append(f"return {adds_its_own}, ({root}), _is_leaf, _value, _choices, _child")
        parameters = ", ".join(["_bits", *code.co_freevars, *_parameters(node)])
        return f"def _make({parameters}):\n{_indented(lines)}\n"
    except NoSum:
        return None


def _binds(code: CodeType, name: str) -> bool:
    """Whether it, or any function inside it, has a variable of that name."""
    inner = (part for part in code.co_consts if isinstance(part, CodeType))
    own = *code.co_varnames, *code.co_cellvars, *code.co_freevars
    return name in own or any(_binds(part, name) for part in inner)


class _Form:
    def __init__(self, node: ast.FunctionDef, is_method: bool) -> None:
        self.node, self.parameters = node, _parameters(node)
        self.own_name = self.parameters.pop(0) if is_method else node.name
        """It must keep its meaning: that of the function, or of `self`."""
        self.callee = f"{self.own_name}.{node.name}" if is_method else node.name
        self.state = ", ".join(self.parameters) + ","
        body = node.body[1:] if ast.get_docstring(node) is not None else node.body
        unfit = ast.NamedExpr | ast.Lambda | ast.FunctionDef | ast.Try | ast.Yield | ast.YieldFrom
        require(body and self.parameters and not any(isinstance(x, unfit) for x in _nodes(body)))
        require(self.own_name not in (*self.parameters, *_assigned(body)))
        require(0 < self._mentions(body) == sum(map(self._is_call, _nodes(body))))
        self.body = body = self._flattened(body)
        has_loop = len(body) > 1 and isinstance(body[-2], ast.For | ast.While)
        self.opening, self.ending = body[: -1 - has_loop], body[-1 - has_loop :]

    def _is_call(self, node: ast.AST) -> bool:
        return isinstance(node, ast.Call) and ast.unparse(node.func) == self.callee

    def _mentions(self, parts: Any) -> int:
        named = (x for x in _nodes(parts) if isinstance(x, ast.Name | ast.Attribute))
        return sum(ast.unparse(x) == self.callee for x in named)

    def _flattened(self, body: list[ast.stmt]) -> list[ast.stmt]:
        """With no `else` after a `return`, and no choice between a leaf and a sum in one."""
        match body:
            case [ast.Return(ast.IfExp(test, then, otherwise)), *_] if self._mentions(body[:1]):
                if not self._mentions([otherwise]):
                    test, then, otherwise = ast.UnaryOp(ast.Not(), test), otherwise, then
                first = ast.If(test, [ast.Return(then)], [])
                return [first, *self._flattened([ast.Return(otherwise)])]
            case [ast.If(test, [*_, ast.Return()] as then, otherwise), *rest]:
                return [ast.If(test, then, []), *self._flattened([*otherwise, *rest])]
        return body and [body[0], *self._flattened(body[1:])]

    def any_hooks(self) -> str:
        """Each hook runs the whole body, in which every call gives 0.

        With no loop, a choice is the number of a call in the code. Otherwise it is the child.
        """
        require_added_up(self.body, self._is_call)
        kinds = ast.For | ast.While | ast.GeneratorExp | ast.ListComp
        loops = [x for x in _nodes(self.body) if isinstance(x, kinds)]
        if is_numbered := self._mentions(self.body) <= _MOST_SITES and not self._mentions(loops):
            choices = self._with("(_found := _found | 1 << {site})", "_bits(_found)")
            child = self._with("(_next := ({child}) if _choice == {site} else _next)", "_next")
        else:
            choices, child = self._with("_found.append(({child}))", "_found"), "    return _choice"
        parts = {"values": self._with("0", None), "choices": choices, "child": child}
        return _ANY_HOOKS.format(state=self.state, none="0" if is_numbered else "[]", **parts)

    def _with(self, effect: str, result: str | None) -> str:
        """The body, with an effect in the place of each call, and perhaps another result."""
        form, sites = self, itertools.count()

        class Replacing(ast.NodeTransformer):
            def visit_Call(self, node: ast.Call) -> Any:
                if not form._is_call(node):
                    return self.generic_visit(node)
                done = effect.format(site=next(sites), child=form.arguments(node))
                return ast.parse(f"({done}, 0)[1]", mode="eval").body

            def visit_Return(self, node: ast.Return) -> Any:
                value = self.visit(node.value)  # type: ignore[arg-type]
                ending = ast.parse(f"return {result}").body
                return [ast.Expr(value), *ending] if result else ast.Return(value)

        return _indented([ast.unparse(Replacing().visit(_copy(self.body)))])

    def usual_hooks(self) -> str:
        require(not self._mentions(self.opening))
        tests, values, assignments = [], [], []
        for statement in self.opening:
            values.append(ast.unparse(statement))
            match statement:
                case ast.If(test, [ast.Return(ast.expr())], []):
                    tests.append(f"if {ast.unparse(test)}: return True")
                case ast.Assign(targets) if not any(map(_is_indirect, targets)):
                    tests.append(values[-1])
                    assignments.append(values[-1])
                case _:
                    raise NoSum
        choices, child = self._branches()
        parts = {"tests": tests, "values": values, "assignments": assignments}
        parts |= {"choices": choices, "child": child}
        return _HOOKS.format(state=self.state, **{k: _indented(v) for k, v in parts.items()})

    def arguments(self, call: ast.expr) -> str:
        """Those of a call of the function, with its defaults, as a tuple."""
        require(self._is_call(call))
        assert isinstance(call, ast.Call)
        args, defaults = call.args, self.node.args.defaults
        require(len(args) <= len(self.parameters) and not self._mentions([*args, *call.keywords]))
        require(not any(isinstance(x, ast.Starred) for x in args))
        named = {keyword.arg: keyword.value for keyword in call.keywords}
        pairs = zip(reversed(self.parameters), reversed(defaults), strict=False)
        given = {name: x for name, x in pairs if isinstance(x, ast.Constant)} | named
        later = self.parameters[len(args) :]
        require(named.keys() <= set(later) <= given.keys())
        require(not (named and self.node.args.posonlyargs))
        return (
            ", ".join(f"({ast.unparse(x)})" for x in (*args, *map(given.__getitem__, later))) + ","
        )

    def _branches(self) -> tuple[list[str], list[str]]:
        """The bodies of `candidates` and of `step`."""
        match self.ending:
            case [
                ast.Return(
                    ast.Call(
                        ast.Name("sum"),
                        [ast.GeneratorExp(call, [loop]) | ast.ListComp(call, [loop])],
                        [],
                    )
                )
            ]:
                body: list[ast.stmt] = [
                    ast.AugAssign(ast.Name("_total", ast.Store()), ast.Add(), call)
                ]
                for test in reversed(loop.ifs):
                    body = [ast.If(test, body, [])]
                return self._of_loop("_total", loop.target, ast.unparse(loop.iter), body)
            case [ast.Return(ast.BinOp() as terms)]:
                calls = list(map(self.arguments, _terms(terms)))
                cases = [f"if _choice == {i}: return {call}" for i, call in enumerate(calls[:-1])]
                return [f"return range({len(calls)})"], [*cases, f"return {calls[-1]}"]
            case [ast.For(target, items, body, []), ast.Return(ast.Name(total))]:
                require(self._starts_at_zero(total) and total not in _names([items, target]))
                return self._of_loop(total, target, ast.unparse(items), _augmented(body, total))
            case [ast.While(ast.Name(mask), body, []), ast.Return(ast.Name(total))]:
                require(self._starts_at_zero(total))
                return self._of_bits(total, mask, _augmented(body, total))
        raise NoSum

    def _starts_at_zero(self, total: str) -> bool:
        pairs = [pair for x in self.opening if isinstance(x, ast.Assign) for pair in _pairs(x)]
        zeros = [value for name, value in pairs if name == total and value == "0"]
        return len(zeros) == 1 == _names(self.opening).count(total)

    def _of_bits(self, total: str, mask: str, body: list[ast.stmt]) -> tuple[list[str], list[str]]:
        first, *others = map(ast.unparse, body)
        bit = first.partition(" ")[0]
        clearings = [f"{mask} ^= {bit}", f"{mask} -= {bit}", f"{mask} &= {mask} - 1"]
        clearings.append(f"{mask} &= ~{bit}")
        clearings += [f"{mask} = {mask} {x}" for x in (f"^ {bit}", f"- {bit}", f"& ~{bit}")]
        require(first in (f"{bit} = {mask} & -{mask}", f"{bit} = -{mask} & {mask}"))
        rest = [x for x, line in zip(body[1:], others, strict=True) if line not in clearings]
        require(len(rest) == len(others) - 1 and mask not in _names(rest) and mask != bit)
        require(
            bit not in _assigned(rest)
            and not any(isinstance(x, ast.Continue) for x in _nodes(rest))
        )
        lowest = ast.parse(f"{bit} = 1 << _at").body
        choices, child = self._of_loop(
            total, ast.Name("_at", ast.Store()), f"_bits({mask})", lowest + rest
        )
        is_unfiltered = all(isinstance(x, ast.Assign) for x in rest[:-1]) and isinstance(
            rest[-1], ast.AugAssign
        )
        return [f"return _bits({mask})"] if is_unfiltered else choices, child

    def _of_loop(
        self, total: str, target: ast.expr, items: str, body: list[ast.stmt]
    ) -> tuple[list[str], list[str]]:
        """A turn must depend on no other, so that `step` can run it alone."""
        loops = ast.For | ast.While | ast.Return
        require(not any(isinstance(x, loops) for x in _nodes(body)) and not _is_indirect(target))
        names, outer = _names(body), {*self.parameters, *_assigned(self.opening)}
        require(names.count(total) == 1 == self._mentions(body))
        require(self.callee not in items and outer.isdisjoint(set(_assigned(body)) - {total}))
        require(_are_set_first(body, set(_assigned(body)) - {total} - set(_names([target]))))
        require(set(_names([target])).isdisjoint(set(_assigned(body))))
        found = [x for x in _nodes(body) if isinstance(x, ast.AugAssign)]
        require([(ast.unparse(x.target), type(x.op)) for x in found] == [(total, ast.Add)])
        added, choice = ast.unparse(found[0]), ast.unparse(target)
        text = "\n".join(ast.unparse(x) for x in body)
        child = text.replace(added, f"return {self.arguments(found[0].value)}")
        require(text.count(added) == 1)
        return (
            [f"for {choice} in {items}:", _indented([text.replace(added, f"yield {choice}")])],
            [f"for {choice} in (_choice,):", _indented([child]), "raise AssertionError"],
        )


def _augmented(body: list[ast.stmt], total: str) -> list[ast.stmt]:
    """With `total += x` for `total = total + x`."""

    class Augmenting(ast.NodeTransformer):
        def visit_Assign(self, node: ast.Assign) -> ast.stmt:
            match node:
                case ast.Assign([ast.Name(name) as target], ast.BinOp(ast.Name(same), op, value)):
                    return ast.AugAssign(target, op, value) if name == same == total else node
            return node

    return Augmenting().visit(_copy(body)).body  # type: ignore[no-any-return]


def _copy(body: list[ast.stmt]) -> ast.Module:
    return ast.parse("\n".join(map(ast.unparse, body)))


def _are_set_first(body: list[ast.stmt], unset: set[str]) -> bool:
    """Whether each of those names is assigned to before it is read, on every path."""
    unset = set(unset)
    for statement in body:
        if isinstance(statement, ast.If):
            arms = statement.body, statement.orelse
            if unset & {*_names([statement.test])} or not all(
                _are_set_first(x, unset) for x in arms
            ):
                return False
        elif isinstance(statement, ast.Assign) and not any(map(_is_indirect, statement.targets)):
            if unset & {*_names([statement.value])}:
                return False
            unset -= {*_names(statement.targets)}
        elif unset & {*_names([statement])} or isinstance(
            statement, ast.Assign | ast.Expr | ast.Delete
        ):
            return False
    return True


def _parameters(node: ast.FunctionDef) -> list[str]:
    spec = node.args
    require(not (spec.vararg or spec.kwarg or spec.kwonlyargs))
    return [parameter.arg for parameter in (*spec.posonlyargs, *spec.args)]


def _terms(node: ast.expr) -> list[ast.expr]:
    is_sum = isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add)
    return [*_terms(node.left), *_terms(node.right)] if is_sum else [node]  # type: ignore[attr-defined]


def _pairs(assignment: ast.Assign) -> list[tuple[str, str]]:
    match assignment:
        case ast.Assign([ast.Tuple(targets)], ast.Tuple(values)) if len(targets) == len(values):
            return list(zip(map(ast.unparse, targets), map(ast.unparse, values), strict=True))
    return [(ast.unparse(target), ast.unparse(assignment.value)) for target in assignment.targets]


def _is_indirect(target: ast.expr) -> bool:
    return any(isinstance(x, ast.Subscript | ast.Attribute | ast.Starred) for x in ast.walk(target))


def _nodes(parts: Any) -> list[ast.AST]:
    return [node for part in parts for node in ast.walk(part)]


def _names(parts: Any) -> list[str]:
    return [node.id for node in _nodes(parts) if isinstance(node, ast.Name)]


def _assigned(parts: Any) -> list[str]:
    return [x.id for x in _nodes(parts) if isinstance(x, ast.Name) and isinstance(x.ctx, ast.Store)]


def _indented(lines: list[str]) -> str:
    return textwrap.indent("\n".join(lines), "    ")
