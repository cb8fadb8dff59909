"""Whether the result of each recursive call ends up in its caller's, once and unchanged.

Then a call's result is what it would give if all of its own calls gave 0, plus all of theirs. The
proof follows each variable that holds such a result: it must be added in once, and read no more.
"""

import ast
from collections.abc import Callable
from typing import Literal

State = dict[str, Literal["owed", "spent"]]
"""The variables that may hold results of calls: not yet added to anything, or added already."""


class NoSum(Exception):
    """The function is not of that form."""


def require(condition: object) -> None:
    if not condition:
        raise NoSum


def require_added_up(body: list[ast.stmt], is_call: Callable[[ast.AST], bool]) -> None:
    proof = _Proof(is_call)
    require(proof.block(body, {}) is None)
    for part in (part for statement in body for part in ast.walk(statement)):
        if isinstance(part, ast.GeneratorExp):  # it may read its variables at any later time
            require(not any(getattr(x, "id", None) in proof.holders for x in ast.walk(part)))


class _Proof:
    def __init__(self, is_call: Callable[[ast.AST], bool]) -> None:
        self.is_call = is_call
        self.holders: set[str] = set()
        """The variables that hold a result at any point."""
        self.jumps: list[State] = []
        """At each `break` and `continue` of the innermost loop."""

    def block(self, body: list[ast.stmt], before: State) -> State | None:
        """The state at its end, if control gets there."""
        state: State | None = before
        for statement in body:
            if state is not None:
                state = self._statement(statement, dict(state))
                self.holders.update(state or ())
        return state

    def _statement(self, node: ast.stmt, state: State) -> State | None:
        match node:
            case ast.Return(ast.expr() as value):
                self._terms(value, state)
                require("owed" not in state.values())
                return None
            case ast.Assign([ast.Name(name)], value):
                is_owed = self._terms(value, state)
                require(state.pop(name, None) != "owed")
                return {**state, name: "owed"} if is_owed else state
            case ast.AugAssign(ast.Name(name), ast.Add(), value):
                is_owed = self._terms(value, state)
                require(state.get(name) != "spent")
                return {**state, name: "owed"} if is_owed else state
            case ast.If(test, then, otherwise):
                self._require_plain(state, test)
                return _merged(self.block(then, state), self.block(otherwise, state))
            case ast.For(_, _, body, []) | ast.While(_, body, []):
                return self._loop(node, body, state)
            case ast.Break() | ast.Continue():
                self.jumps.append(state)
                return None
            case ast.Assign() | ast.AugAssign() | ast.Expr() | ast.Assert() | ast.Pass():
                self._require_plain(state, node)
                return state
            case ast.Raise():
                return None
        raise NoSum

    def _loop(self, node: ast.For | ast.While, body: list[ast.stmt], state: State) -> State:
        head = (node.target, node.iter) if isinstance(node, ast.For) else (node.test,)
        outer, before = self.jumps, None
        while state != before:
            self._require_plain(state, *head)
            before, self.jumps = state, []
            end = self.block(body, state)
            state = _merged(state, end, *self.jumps) or {}
        self.jumps = outer
        return state

    def _terms(self, node: ast.expr, state: State, is_sure: bool = True) -> bool:
        """Whether it may hold results. A variable is spent only where that `is_sure` to be once."""
        match node:
            case ast.Call(_, args, keywords) if self.is_call(node):
                self._require_plain(state, *args, *keywords)
                return True
            case ast.Name(name) if is_sure and state.get(name) == "owed":
                state[name] = "spent"
                return True
            case ast.BinOp(left, ast.Add(), right):
                return self._terms(left, state, is_sure) | self._terms(right, state, is_sure)
            case ast.IfExp(test, then, otherwise):
                self._require_plain(state, test)
                return self._terms(then, state, False) | self._terms(otherwise, state, False)
            case ast.Call(ast.Name("sum"), [ast.GeneratorExp() | ast.ListComp() as items], []):
                self._require_plain(state, *items.generators)
                return self._terms(items.elt, state, False)
        self._require_plain(state, node)
        return False

    def _require_plain(self, state: State, *nodes: ast.AST) -> None:
        parts = [part for node in nodes for part in ast.walk(node)]
        require(not any(self.is_call(x) or getattr(x, "id", None) in state for x in parts))


def _merged(*states: State | None) -> State | None:
    if not (reached := [state for state in states if state is not None]):
        return None
    merged = {name: standing for state in reached for name, standing in state.items()}
    require(all(merged[name] == standing for state in reached for name, standing in state.items()))
    return merged
