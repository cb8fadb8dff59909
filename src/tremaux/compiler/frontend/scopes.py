"""What a name means."""

from __future__ import annotations

from itertools import pairwise
from pathlib import Path
from types import FunctionType
from typing import Any

from tremaux.compiler import advice
from tremaux.compiler.lowering.flow import Code
from tremaux.compiler.refusal import Unsupported
from tremaux.compiler.types.values import Broken, Known, Value
from tremaux.support.origins import PACKAGE

_OWN_CODE = tuple(str(Path(PACKAGE, part)) for part in ("compiler", "search"))


class Scope:
    """The variables of one inlined call or comprehension, inside the live `function`."""

    def __init__(
        self, code: Code, function: Known, names: frozenset[str], parent: Scope | None = None
    ) -> None:
        self.code, self.function, self.names, self.parent = code, function, names, parent
        self.key = code.place("scope").key

    @property
    def is_own(self) -> bool:
        """Whether the function is part of the compiler or the engines."""
        return bool(self.function.object.__code__.co_filename.startswith(_OWN_CODE))

    @property
    def is_unchecked(self) -> bool:
        return "IS_UNCHECKED" in self.function.object.__globals__ and self.is_own

    def inner(self, names: frozenset[str]) -> Scope:
        return Scope(self.code, self.function, names, self)

    def read(self, name: str) -> Value:
        if name in self.names:
            self.code.uses.append(("read", (self.key, name)))
            value = self.code.variables.get((self.key, name))
            if value is None:
                raise Unsupported(f"`{name}` may not be set here; give it a value on every path")
            if isinstance(value, Broken):
                raise Unsupported(f"`{name}`: {value.reason}")
            return value
        if self.parent:
            return self.parent.read(name)
        is_global = name not in self.function.object.__code__.co_freevars
        ref = self.function.ref.then(_global if is_global else _enclosed, name)
        return self.code.inputs.value(self.code, ref, built_in=is_global)

    def write(self, name: str, value: Value) -> None:
        if name in self.names:
            self.code.uses.append(("changed", (self.key, name)))
            self.code.variables[self.key, name] = value
        elif self.parent:
            self.parent.write(name, value)
        else:
            raise Unsupported(f"`{name}` outlives the hook; {advice.KEEP_IN_STATE}")

    def open(self) -> None:
        self.code.uses += [("made", (self.key, name)) for name in self.names]

    def close(self) -> None:
        for name in self.names:
            self.code.variables.pop((self.key, name), None)

    def mangled(self, name: str) -> str:
        """A private name, as its class spells it."""
        path = self.function.object.__code__.co_qualname.split(".")
        owners = [a for a, b in pairwise(path) if "<locals>" not in (a, b)]
        is_private = name.startswith("__") and not name.endswith("__")
        return f"_{owners[-1].lstrip('_')}{name}" if is_private and owners else name


def _global(function: Any, name: str) -> Any:
    for names in (function.__globals__, function.__builtins__):
        if name in names:
            return names[name]
    raise NameError(f"name {name!r} is not defined")


def _enclosed(function: FunctionType, name: str) -> Any:
    assert function.__closure__
    return function.__closure__[function.__code__.co_freevars.index(name)].cell_contents
