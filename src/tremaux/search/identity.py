"""What makes a problem the same problem in another process, on another day.

That is its parameters, and the syntax trees of its hooks and of all the user's code and constants
that they name. Comments, layout, docstrings and annotations play no part. For a problem that comes
with Tremaux, its name and `tree_version` stand for the code, which later releases may rewrite.
"""

import ast
import copy
import copyreg
import dataclasses
import enum
import functools
import hashlib
import importlib
import inspect
import os
import re
import sys
import zlib
from collections import defaultdict
from collections.abc import Container, Iterator, MappingView, Sequence
from contextlib import suppress
from pathlib import PurePath
from types import (
    FunctionType,
    MappingProxyType,
    MemberDescriptorType,
    MethodType,
    ModuleType,
    UnionType,
)
from typing import Any, Union, cast, get_args, get_origin

from tremaux.compiler.frontend import source
from tremaux.compiler.refusal import Unsupported
from tremaux.errors import InputError
from tremaux.problem import GRAPH_HOOKS, Choice, Problem, Wrapper
from tremaux.support.inspection import CACHED
from tremaux.support.origins import file_of, is_generated, is_own, is_users

_IGNORED_FIELDS = {"annotation", "returns", "type_comment", "type_params", "kind", "ctx"}
_BY_NAME = {"getattr", "vars", "attrgetter", "methodcaller", "__dict__", "__getattribute__"}
"""Code that mentions one of these may reach any member of a class."""


def identity(problem: Problem, hooks: Sequence[str]) -> dict[str, str]:
    """Raises `InputError` if the source of the user's code cannot be read."""
    if isinstance(problem, Wrapper):
        problem, hooks = problem.inner, [*hooks, *GRAPH_HOOKS]
    return _ExactSpeller(type(problem)).identity(problem, hooks)


def format_1_identities(problem: Problem, hooks: Sequence[str]) -> list[dict[str, str]]:
    """As format 1 had it. From Python 3.13 on, that included a method of every dataclass."""
    return [_Speller(has_replace).identity(problem, hooks) for has_replace in (False, True)]


def digest_of_choices(choices: Sequence[Choice]) -> int:
    return _checksum(_Speller().spell(list(choices)))


def digest_of_value(value: Any) -> int:
    """Floats count to nine digits, since Python's releases round a `sum` in different ways."""
    try:
        return _checksum(_ExactSpeller(rounds=True).spell(value))
    except RecursionError:  # a long chain of objects
        return 0


def _checksum(text: str) -> int:
    return zlib.crc32(text.encode(errors="surrogatepass"))


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()


def _attributes(value: Any) -> dict[str, Any]:
    """Those of an object, less the ones that it works out and keeps when first asked."""
    slots = {name: getattr(value, name, None) for name in copyreg._slotnames(type(value))}  # type: ignore[attr-defined]
    everything = {**getattr(value, "__dict__", {}), **slots}
    return {
        name: everything[name]
        for name in sorted(everything)
        if not isinstance(getattr(type(value), name, None), functools.cached_property)
    }


class _Speller:
    """Spells values the same way in every process, and notes the code that they lead to.

    What it spells is part of format 1, and so must never change.
    """

    def __init__(self, has_replace: bool = False) -> None:
        self.has_replace = has_replace
        self.names: set[str] = set()
        """Every attribute name that the code mentions."""
        self.mentioned: set[str] = set()
        """And every other name."""
        self.classes: list[Any] = []
        """Classes and modules, in which those names are looked up."""
        self.functions: list[FunctionType] = []
        self._open: set[int] = set()

    def identity(self, problem: Problem, hooks: Sequence[str]) -> dict[str, str]:
        self.names |= {*hooks, "extend_solutions"}
        parameters = self.spell(self._attributes(problem))
        self.classes.append(type(problem))
        return {
            "problem": type(problem).__name__,
            "parameters": _digest(parameters),
            "hooks": _digest("\n".join(sorted(self.code()))),
        }

    def is_followed(self, file: str) -> bool:
        """Whether the code in `file` is spelt out, and not known by its name alone."""
        return is_users(file) and "-packages" not in file

    def _is_users(self, value: Any) -> bool:
        module = value if isinstance(value, ModuleType) else inspect.getmodule(value)
        name, file = getattr(module, "__name__", "__main__"), getattr(module, "__file__", None)
        return name == "__main__" or (file is not None and self.is_followed(file))

    def _attributes(self, value: Any) -> dict[str, Any]:
        return _attributes(value)

    def spell(self, value: Any) -> str:
        if type(value) is int:
            return hex(value)
        if value is None or type(value) in (bool, float, complex, str, bytes, range):
            return repr(value)
        if id(value) in self._open:
            return "..."
        self._open.add(id(value))
        try:
            return self._spell_object(value)
        finally:
            self._open.discard(id(value))

    def _spell_object(self, value: Any) -> str:
        match value:
            case FunctionType() | type() | ModuleType():
                known: list[Any] = (
                    self.functions if isinstance(value, FunctionType) else self.classes
                )
                if value not in known:
                    known.append(value)
                return str(getattr(value, "__qualname__", value.__name__))
            case MethodType() | staticmethod() | classmethod():
                return self.spell([value.__func__, getattr(value, "__self__", None)])
            case property() | functools.cached_property():
                return self.spell(getattr(value, "fget", None) or value.func)  # type: ignore[union-attr]
            case _ if callable(value) and hasattr(value, "__wrapped__"):
                return self.spell(value.__wrapped__)
            case enum.Enum():
                return f"{value.name}={self.spell(value.value)}"
            case list() | tuple():
                parts = [self.spell(item) for item in value]
            case set() | frozenset():
                parts = sorted(self.spell(item) for item in value)
            case dict():
                parts = [f"{self.spell(key)}:{self.spell(item)}" for key, item in value.items()]
            case _ if hasattr(value, "dtype") and hasattr(value, "tolist"):
                parts = [str(value.dtype), self.spell(value.tolist())]
            case _ if isinstance(value, Problem) or self._is_users(type(value)):
                parts = [self.spell(self._attributes(value))]
            case _:
                parts = self._spell_pickled(value)
        return f"{self.spell(type(value))}({','.join(parts)})"

    def _spell_pickled(self, value: Any) -> list[str]:
        """Any other object, by what it would pickle. One that cannot is known by its class."""
        try:
            reduced = value.__reduce_ex__(4)
        except TypeError:
            return []
        parts = [reduced] if isinstance(reduced, str) else reduced[1:]
        return [self.spell(list(part) if isinstance(part, Iterator) else part) for part in parts]

    def code(self) -> set[str]:
        """A line for each function and constant that is reached."""
        lines: dict[Any, str] = {}
        while True:
            known = len(lines)
            for function in self.functions:
                if function not in lines and self.is_followed(function.__code__.co_filename):
                    lines[function] = self._spell_function(function)
            for holder in self.classes:
                for owner in getattr(holder, "__mro__", [holder]):
                    self._spell_members(owner, lines)
            if len(lines) == known:
                return set(lines.values())

    def _spell_members(self, owner: Any, lines: dict[Any, str]) -> None:
        if self._is_users(owner):
            for key, line in self._members(owner, lines):
                lines[key] = line
        elif isinstance(owner, type) and issubclass(owner, Problem) and owner is not Problem:
            lines[owner] = f"{owner.__name__} {getattr(owner, 'tree_version', 1)}"

    def _members(self, owner: Any, known: Container[Any]) -> Iterator[tuple[Any, str]]:
        """A line for each member of a user's class or module that is reached, and not `known`."""
        operators = {n for n, v in vars(owner).items() if _is_operator(owner, n, v)}
        for name in (self.names | operators) & vars(owner).keys():
            if (owner, name) not in known and name not in ("__replace__", "__annotate_func__"):
                yield (owner, name), f"{name}={self.spell(vars(owner)[name])}"
        if self.has_replace and "__dataclass_fields__" in vars(owner):
            yield (owner, "__replace__"), "__replace__=_replace"
        elif self.has_replace and "_field_defaults" in vars(owner):
            yield (owner, "__replace__"), f"__replace__={owner.__name__}._replace"

    def _is_made(self, function: FunctionType) -> bool:
        """Whether a dataclass or a named tuple made it."""
        return function.__code__.co_filename == "<string>" and function.__name__.startswith("__")

    def _tree(self, function: FunctionType) -> Any:
        return source.definition(function)

    def _spell_function(self, function: FunctionType) -> str:
        if self._is_made(function):
            return ""
        try:
            tree = self._tree(function)
        except Unsupported as refusal:
            raise InputError(f"a checkpoint must know the hooks again, but {refusal}") from None
        nodes = list(_nodes(tree))
        self.names |= {node.attr for node in nodes if isinstance(node, ast.Attribute)}
        cells = zip(function.__code__.co_freevars, function.__closure__ or (), strict=True)
        visible = dict(function.__globals__)
        for name, cell in cells:
            with suppress(ValueError):  # it is not set yet
                visible[name] = cell.cell_contents
        mentioned = {node.id for node in nodes if isinstance(node, ast.Name)}
        self.mentioned |= mentioned
        used = sorted((mentioned - source.local_names(tree)) & visible.keys())
        outside = [
            {name: visible[name] for name in used},
            function.__defaults__,
            function.__kwdefaults__,
        ]
        return f"{function.__qualname__} {_spell_tree(tree)} {self.spell(outside)}"


class _ExactSpeller(_Speller):
    """Format 2's. It also knows how classes are defined, and nothing that Python itself adds.

    The package of the class `home` is followed even if it is installed.
    """

    def __init__(self, home: type | None = None, rounds: bool = False) -> None:
        super().__init__()
        self.rounds, self._instances = rounds, dict[int, Any]()
        self._home, file = None, home and file_of(home)
        if home and file and not is_own(file):
            package = sys.modules.get(home.__module__.partition(".")[0])
            self._home = str(next(iter(getattr(package, "__path__", ())), file))

    def is_followed(self, file: str) -> bool:
        return is_users(file) or bool(
            self._home and f"{file}{os.sep}".startswith(self._home + os.sep)
        )

    def _is_made(self, function: FunctionType) -> bool:
        return is_generated(function)

    def _tree(self, function: FunctionType) -> Any:
        """It also notes what the code reaches other than by a plain name or attribute."""
        tree = _WithoutAnnotations().visit(copy.deepcopy(source.definition(function)))
        for node in _nodes(tree):
            match node:
                case ast.Constant(str(text)):
                    self.names.update(re.findall(r"\w+", text))
                case ast.MatchClass():
                    self.names.update(node.kwd_attrs)
                case ast.Name("globals"):
                    self.spell([f for f in function.__globals__.values() if _function_in(f)])
                case ast.Import():
                    self._reach(*(alias.name for alias in node.names))
                case ast.ImportFrom():
                    names = [alias.name for alias in node.names]
                    self.names.update(names)
                    module = "." * node.level + (node.module or "")
                    inside = (f"{module.removesuffix('.')}.{name}" for name in names)
                    self._reach(module, *inside, package=function.__globals__.get("__package__"))
        return tree

    def _reach(self, *modules: str, package: str | None = None) -> None:
        for name in modules:
            with suppress(Exception):
                self.spell(importlib.import_module(name, package))

    def _attributes(self, value: Any) -> dict[str, Any]:
        self._instances[id(value)] = value
        return _attributes(value)

    def spell(self, value: Any) -> str:
        if type(value) is float and self.rounds:
            return f"{value:.9g}"
        if get_origin(value) in (Union, UnionType):  # which are one class from 3.14 on
            return self.spell(get_args(value))
        if type(value) is str:
            return ascii(value)  # which characters can be printed depends on the release
        return self.spell(os.fspath(value)) if isinstance(value, PurePath) else super().spell(value)

    def _spell_object(self, value: Any) -> str:
        if isinstance(value, enum.Enum):
            own = {name: item for name, item in vars(value).items() if not name.startswith("_")}
            return f"{self.spell(type(value))}.{super()._spell_object(value)}{self.spell(own)}"
        if isinstance(value, property):
            return self.spell([value.fget, value.fset])
        if isinstance(value, defaultdict):
            return self.spell(value.default_factory) + super()._spell_object(value)
        if isinstance(value, FunctionType):
            return super()._spell_object(value) + self._spell_details(value)
        if isinstance(value, functools.singledispatchmethod):
            return self.spell(value.dispatcher)
        if isinstance(value, type) and self._is_users(type(value)):
            self.spell(type(value))
        elif hasattr(value, "__wrapped__") and self._is_users(
            type(value)
        ):  # a class that decorates
            own = {k: v for k, v in self._attributes(value).items() if not k.startswith("__")}
            return self.spell([type(value), value.__wrapped__, own])
        return super()._spell_object(value)

    def _spell_details(self, function: FunctionType) -> str:
        if not self.is_followed(function.__code__.co_filename):  # but it may wrap the user's code
            wrapped = [vars(function).get(name) for name in ("__wrapped__", "registry")]
            return self.spell(wrapped) if any(wrapped) else ""
        own = {name: item for name, item in vars(function).items() if not name.startswith("__")}
        shares_its_name = "<" in function.__qualname__  # a lambda, or a closure
        return self.spell(own) + (self._spell_function(function) if shares_its_name else "")

    def _spell_pickled(self, value: Any) -> list[str]:
        match value:
            case re.Pattern():
                return [self.spell([value.pattern, value.flags])]
            case MappingProxyType():
                return [self.spell(dict(value))]
            case MappingView():
                return [self.spell(list(cast(Any, value)))]
        return super()._spell_pickled(value)

    def _members(self, owner: Any, known: Container[Any]) -> Iterator[tuple[Any, str]]:
        is_class = isinstance(owner, type)
        if is_class and owner not in known:
            yield owner, f"class {owner.__name__} {self.spell(_definition(owner))}"
        is_open = bool(_BY_NAME & (self.names | self.mentioned))
        for name, member in list(vars(owner).items()):
            function = _function_in(member)
            is_reached = name.removeprefix(f"_{owner.__name__.lstrip('_')}") in self.names
            is_reached |= name in self.names or _is_operator(owner, name, function)
            is_reached |= isinstance(owner, enum.EnumType) and name == "_missing_"
            if is_open and (is_class or function):
                is_reached |= not name.startswith(("__", "_abc", "_is_", "draw"))
            if is_reached and (owner, name) not in known and self._is_written(owner, name, member):
                yield (owner, name), f"{owner.__name__}.{name}={self.spell(member)}"
            if is_reached and isinstance(member, functools.cached_property):
                yield from self._kept_values(owner, name, known)

    def _is_written(self, owner: Any, name: str, member: Any) -> bool:
        """Whether the user put `member` there. Python's releases differ in what they add."""
        if name.startswith("__annotate") or name in getattr(owner, "_fields", ()):
            return False
        function, is_enum = _function_in(member), isinstance(owner, enum.EnumType)
        if name.startswith("_") and function and (is_enum or name.startswith("__")):
            return self.is_followed(function.__code__.co_filename) and not is_generated(function)
        if is_enum and (name in owner.__members__ or name.startswith("_")):
            return False
        return not isinstance(member, MemberDescriptorType) and name != "__dataclass_fields__"

    def _kept_values(
        self, owner: type, name: str, known: Container[Any]
    ) -> Iterator[tuple[Any, str]]:
        """A `cached_property` may read a file, so its value counts as well as its code."""
        for key, instance in list(self._instances.items()):
            if isinstance(instance, owner) and (key, name) not in known:
                value = None
                with suppress(Exception):  # the search may never ask for it
                    value = getattr(instance, name)
                yield (key, name), f"{owner.__name__}().{name}={self.spell(value)}"


class _WithoutAnnotations(ast.NodeTransformer):
    def visit_AnnAssign(self, node: ast.AnnAssign) -> ast.AST | None:
        return ast.Assign([node.target], node.value, lineno=0) if node.value else None


def _function_in(member: Any) -> FunctionType | None:
    """The function that a member of a class is, or wraps."""
    if isinstance(member, staticmethod | classmethod | CACHED):
        member = member.__wrapped__
    return member if isinstance(member, FunctionType) else None


def _definition(cls: type) -> list[Any]:
    """The bases, fields, defaults and members that give a class its meaning."""
    parts: list[Any] = [
        [
            base
            for base in cls.__mro__[1:]
            if file_of(base) is not None and is_users(file_of(base) or "")
        ]
    ]
    if issubclass(cls, enum.Enum):
        parts.append(list(cls.__members__.items()))
    elif issubclass(cls, tuple):
        parts += [getattr(cls, "_fields", None), getattr(cls.__new__, "__defaults__", None)]
    elif dataclasses.is_dataclass(cls) and not issubclass(cls, Problem):
        settings = cls.__dataclass_params__  # type: ignore[attr-defined]
        parts += [settings.eq, settings.order, settings.frozen]
        for field in dataclasses.fields(cls):
            defaults = [
                x for x in (field.default, field.default_factory) if x is not dataclasses.MISSING
            ]
            parts.append([field.name, defaults, field.init, field.compare, field.kw_only])
    return parts


def _is_operator(owner: Any, name: str, value: Any) -> bool:
    """Whether a method can run without being named, other than to make or print the problem."""
    is_special = name.startswith("__") and isinstance(value, FunctionType)
    is_problem = isinstance(owner, type) and issubclass(owner, Problem)
    return is_special and not (
        is_problem and name in ("__init__", "__post_init__", "__repr__", "__str__")
    )


def _fields(node: ast.AST) -> Iterator[tuple[str, Any]]:
    """The fields that bear on what the code does. Empty ones come and go with Python's releases."""
    for name, value in ast.iter_fields(node):
        if name == "body" and isinstance(value, list):
            value = [
                s
                for s in value
                if not (isinstance(s, ast.Expr) and isinstance(s.value, ast.Constant))
            ]
        if isinstance(node, ast.JoinedStr) and name == "values":
            value = [
                part for part in value if not (isinstance(part, ast.Constant) and not part.value)
            ]
        if name not in _IGNORED_FIELDS and value is not None and value != []:
            yield name, value


def _nodes(node: Any) -> Iterator[ast.AST]:
    if isinstance(node, ast.AST):
        yield node
        node = [value for _, value in _fields(node)]
    for part in node if isinstance(node, list) else ():
        yield from _nodes(part)


def _spell_tree(node: Any) -> str:
    if isinstance(node, ast.AST):
        parts = (f"{name}={_spell_tree(value)}" for name, value in _fields(node))
        return f"{type(node).__name__}({','.join(parts)})"
    return f"[{','.join(map(_spell_tree, node))}]" if isinstance(node, list) else repr(node)
