"""Tests such as `not rows[r] and not rising[r + c]`, with one branch in the place of several.

A processor cannot foresee what a search will find in its tables, and each wrong guess costs it more
than several lookups. So where the next operand is cheap and changes nothing, it is worked out
whether or not it is needed. Should it fail a check, that counts only if Python would have run it.

That pays where a loop over a range goes along flat tables. Elsewhere the lookups cost more, or the
first test is easy to foresee, and it was measured to lose as often as to gain.
"""

import ast
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import lru_cache, partial, reduce
from itertools import groupby

from llvmlite import ir

from tremaux.compiler.backend.emitter import DeadEnd
from tremaux.compiler.lowering.flow import Code, Label
from tremaux.compiler.types.values import I1, IR, Range, Raw, Value

I8 = ir.IntType(8)
MOST_INSTRUCTIONS = 100  # of an operand, before they are optimised
_HARMLESS = {"load", "getelementptr", "inttoptr", "phi", "select", "br", "icmp", "fcmp"}
_HARMLESS |= {"add", "sub", "mul", "and", "or", "xor", "shl", "lshr", "ashr", "extractvalue"}
_HARMLESS |= {"zext", "sext", "trunc", "sitofp", "fadd", "fsub", "fmul"}
_PLAIN = (ast.Name, ast.Constant, ast.Attribute, ast.Subscript, ast.Tuple, ast.Compare, ast.BinOp)
_PLAIN_TOO = (ast.UnaryOp, ast.operator, ast.unaryop, ast.cmpop, ast.expr_context)


class Lookups(ast.BoolOp):
    """Neighbouring operands that each look up a loop's counter. Only its truth is of use."""


def counter_of(target: ast.expr, items: Value) -> str | None:
    """The variable of a loop over a range."""
    return target.id if isinstance(target, ast.Name) and isinstance(items, Range) else None


@lru_cache(4096)  # a place is known by its node, which must be the same in each pass
def grouped(node: ast.BoolOp, counter: str, needs_value: bool) -> ast.BoolOp:
    """`node`, with each such run as one operand."""
    parts: list[ast.expr] = []
    for is_run, run in groupby(node.values, lambda x: _looks_up(x, counter, needs_value)):
        operands = list(run)
        if is_run and operands[1:] and not any(map(_is_nested, ast.walk(operands[0]))):
            operands = [ast.copy_location(Lookups(node.op, operands), operands[0])]
        parts += operands
    return ast.BoolOp(node.op, parts)


def _looks_up(node: ast.expr, counter: str, must_be_bool: bool) -> bool:
    match node:
        case ast.UnaryOp(ast.Not()) | ast.Compare(_, [ast.In() | ast.NotIn()]):
            pass
        case _ if must_be_bool:
            return False
    inside = list(ast.walk(node))
    return (
        all(isinstance(part, _PLAIN + _PLAIN_TOO) for part in inside)
        and any(isinstance(part, ast.Subscript | ast.In | ast.NotIn) for part in inside)
        and any(isinstance(part, ast.Name) and part.id == counter for part in inside)
    )


def _is_nested(node: ast.AST) -> bool:
    return isinstance(node, ast.Subscript) and isinstance(node.value, ast.Subscript)


def all_of(code: Code, tests: Iterable[Callable[[], IR]]) -> IR:
    """`first() and second() and ...`"""
    so_far = reduce(partial(_both, code), tests, I1(1))
    if isinstance(so_far, ir.Constant):
        return so_far
    # Through an empty piece of assembly, since LLVM would else make a branch of each part again.
    hidden = code.b.asm(ir.FunctionType(I8, [I8]), "", "=r,0", [code.b.zext(so_far, I8)], False)
    hidden.attributes.add("readnone")
    return code.negate(code.is_zero(hidden))


def _both(code: Code, first: IR, second: Callable[[], IR]) -> IR:
    """`first and second()`. How the two are joined is decided once the second has been emitted."""
    if isinstance(first, ir.Constant):
        return second() if first.constant else first
    b, new_block, done = code.b, code.function.append_basic_block, Label(code)
    origin, before, doubts, loops = b.block, code.variables, code.doubts, len(code.latches)
    detours, skipped = {doubt: new_block() for doubt in doubts}, new_block()
    since, is_eager, never = len(code.function.blocks), False, Raw(I1(0))
    b.position_at_end(inside := new_block())
    code.variables, code.doubts = dict(before), detours
    try:
        with suppress(DeadEnd):
            result = second()
            if isinstance(result, ir.Constant) and not result.constant:
                done.jump(never)
            is_eager = (
                loops == len(code.latches)
                and code.variables == before
                and _is_cheap(code.function.blocks[since:])
            )
            done.jump(Raw(b.and_(first, result) if is_eager else result))
    finally:
        code.variables, code.doubts = before, doubts
    for doubt, detour in detours.items():
        b.position_at_end(detour)
        b.cbranch(first if is_eager else I1(1), doubts[doubt], skipped)
    b.position_at_end(origin)
    b.cbranch(I1(1) if is_eager else first, inside, skipped)
    b.position_at_end(skipped)
    joined = done.arrive(never)
    assert isinstance(joined, Raw)
    return joined.ir


def _is_cheap(blocks: list[ir.Block]) -> bool:
    steps = [step for block in blocks for step in block.instructions]
    return len(steps) <= MOST_INSTRUCTIONS and all(map(_is_harmless, steps))


def _is_harmless(step: IR) -> bool:
    if isinstance(step, ir.CallInstr):
        return ".with.overflow." in step.callee.name
    return step.opname in _HARMLESS
