"""The syntax tree of a live function, checked against the code that really runs."""

import __future__

import ast
import functools
import hashlib
import inspect
import linecache
import warnings
from collections.abc import Iterator
from types import CodeType, FunctionType
from typing import Any

from tremaux.compiler.refusal import Unsupported
from tremaux.support.origins import source_lines

Definition = ast.FunctionDef | ast.Lambda
_CALLING_FLAGS = inspect.CO_VARARGS | inspect.CO_VARKEYWORDS | inspect.CO_GENERATOR


def definition(function: FunctionType) -> Definition:
    """Raises `Unsupported` if there is no source, or if it was edited after it was loaded."""
    code = function.__code__
    text = "".join(source_lines(code, function.__globals__))
    found = _find(code, text)
    if found is None and text:  # the cache may hold an older version than was imported
        linecache.checkcache(code.co_filename)
        found = _find(code, "".join(linecache.getlines(code.co_filename, function.__globals__)))
    if found is None:
        trouble = "has changed since it was loaded" if text else "cannot be read; put it in a file"
        where = f"{code.co_filename}:{code.co_firstlineno}"
        raise Unsupported(f"the source of `{code.co_name}` {trouble}", where)
    return found


@functools.lru_cache(maxsize=1024)
def _find(code: CodeType, text: str) -> Definition | None:
    module = _parse(text)
    for statement in module.body:
        if not _first_line(statement) <= code.co_firstlineno <= (statement.end_lineno or 0):
            continue
        # A file is compiled whole, and a notebook's cell one statement at a time, under the
        # `from __future__` imports of earlier cells.
        futures = code.co_flags & __future__.annotations.compiler_flag
        units = (_compiled(part, futures) for part in (module, ast.Module([statement], [])))
        if not any(_essence(c) == _essence(code) for unit in units for c in _nested(unit, code)):
            continue
        matches = [node for node in _definitions(statement) if _defines(node, code)]
        if matches:
            return matches[-1]  # of lambdas inside each other, the innermost
    return None


@functools.lru_cache(maxsize=16)
def _parse(text: str) -> ast.Module:
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(text)
    except (SyntaxError, ValueError):
        return ast.Module([], [])


@functools.lru_cache(maxsize=64)
def _compiled(module: ast.Module, futures: int) -> CodeType:
    with warnings.catch_warnings(action="ignore"):
        flags = ast.PyCF_ALLOW_TOP_LEVEL_AWAIT | futures
        return compile(module, "<source>", "exec", flags, dont_inherit=True)  # type: ignore[no-any-return]


@functools.lru_cache(maxsize=64)
def _definitions(statement: ast.stmt) -> list[Definition]:
    return [node for node in ast.walk(statement) if isinstance(node, Definition)]


def _first_line(node: Any) -> int:
    return min(part.lineno for part in (node, *getattr(node, "decorator_list", ())))  # type: ignore[no-any-return]


def _defines(node: Definition, code: CodeType) -> bool:
    if _first_line(node) != code.co_firstlineno:
        return False
    if isinstance(node, ast.FunctionDef):
        return node.name == code.co_name
    body = node.body  # several lambdas may share a line
    start, end = (body.lineno, body.col_offset), (body.end_lineno or 0, body.end_col_offset or 0)
    spans = [((a, c), (b, d)) for a, b, c, d in code.co_positions() if None not in (a, b, c, d)]
    return code.co_name == "<lambda>" and any(start <= x < y <= end for x, y in spans)


def _nested(unit: CodeType, wanted: CodeType) -> Iterator[CodeType]:
    for constant in unit.co_consts:
        if isinstance(constant, CodeType):
            if constant.co_firstlineno == wanted.co_firstlineno:
                yield constant
            yield from _nested(constant, wanted)


def _essence(value: Any) -> str:
    """What some code does, spelt the same way in every process."""
    if isinstance(value, CodeType):
        names = value.co_qualname, value.co_names, value.co_varnames, value.co_freevars
        counts = value.co_argcount, value.co_posonlyargcount, value.co_kwonlyargcount
        steps = value.co_code, value.co_exceptiontable, _essence(value.co_consts)
        return repr((names, counts, value.co_flags & _CALLING_FLAGS, steps))
    if isinstance(value, tuple):
        return f"({', '.join(map(_essence, value))})"
    if isinstance(value, frozenset):
        return f"{{{', '.join(sorted(map(_essence, value)))}}}"
    return hex(value) if type(value) is int else repr(value)


@functools.lru_cache(maxsize=4096)
def digest_of(code: CodeType) -> str:
    return hashlib.sha256(_essence(code).encode(errors="surrogatepass")).hexdigest()


def own_nodes(node: ast.AST) -> Iterator[ast.AST]:
    """The nodes below `node`, down to but not into nested functions."""
    for child in ast.iter_child_nodes(node):
        yield child
        if not isinstance(child, Definition):
            yield from own_nodes(child)


@functools.lru_cache(maxsize=1024)
def local_names(node: Definition) -> frozenset[str]:
    """The variables that belong to the function `node`."""
    nodes = list(own_nodes(node))
    private = {id(n) for c in nodes if isinstance(c, ast.comprehension) for n in ast.walk(c.target)}
    names = {n.arg for n in nodes if isinstance(n, ast.arg)}
    naming = ast.FunctionDef | ast.MatchAs | ast.MatchStar | ast.ExceptHandler
    names |= {n.name for n in nodes if isinstance(n, naming) and n.name}
    for n in nodes:
        if isinstance(n, ast.Name) and not isinstance(n.ctx, ast.Load) and id(n) not in private:
            names.add(n.id)
    names |= {(n.asname or n.name).partition(".")[0] for n in nodes if isinstance(n, ast.alias)}
    shared = {name for n in nodes if isinstance(n, ast.Nonlocal) for name in n.names}
    return frozenset(names - shared - global_names(node))


@functools.lru_cache(maxsize=1024)
def global_names(node: Definition) -> frozenset[str]:
    return frozenset(name for n in own_nodes(node) if isinstance(n, ast.Global) for name in n.names)


@functools.lru_cache(maxsize=1024)
def is_generator(node: Definition) -> bool:
    return any(isinstance(n, ast.Yield | ast.YieldFrom) for n in own_nodes(node))


@functools.lru_cache(maxsize=1024)
def last_yields(node: Definition) -> frozenset[ast.Yield]:
    """Those after which the function does nothing more."""

    def among(block: list[ast.stmt], is_last: bool) -> Iterator[ast.Yield]:
        for statement, following in zip(block, [*block[1:], None], strict=False):
            is_bare_return = isinstance(following, ast.Return) and not following.value
            ends = is_bare_return or (is_last and not following)
            match statement:
                case ast.Expr(ast.Yield() as found) if ends:
                    yield found
                case ast.If(_, then, otherwise):
                    yield from (*among(then, ends), *among(otherwise, ends))

    return frozenset(among(node.body, True) if isinstance(node.body, list) else ())
