"""What a name means."""

from __future__ import annotations

from itertools import pairwise
from pathlib import Path
from typing import Any

from tremaux.compiler.frontend.inputs import outer_variable
from tremaux.compiler.lowering.flow import Code
from tremaux.compiler.refusal import Unsupported
from tremaux.compiler.types.values import NONE, Broken, Known, Maybe, Tuple, Value, note_held
from tremaux.support.origins import PACKAGE

_UNSET = "may be unset"
_OWN_CODE = tuple(str(Path(PACKAGE, part)) for part in ("compiler", "search", "functions"))


class Scope:
    """The variables of one inlined call or comprehension, inside the live `function`."""

    def __init__(
        self, code: Code, function: Known, names: frozenset[str], parent: Scope | None = None
    ) -> None:
        self.code, self.function, self.names, self.parent = code, function, names, parent
        self.key = code.place("scope").key
        self.globals: frozenset[str] = frozenset()
        """The names in its `global` statements."""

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
            if self._may_be_unset(name):
                return self._if_set(name, value)
            if value is None and self.code.is_whole:
                self.code.inference.memory[self.key, name, _UNSET] = True
                self.code.inference.changed = True
                self.code.doubt()
            if value is None:
                raise Unsupported(f"`{name}` may not be set here; give it a value on every path")
            if isinstance(value, Broken):
                raise Unsupported(f"`{name}`: {value.reason}")
            return value
        if self.parent and name not in self.globals:
            return self.parent.read(name)
        inputs, function = self.code.inputs, self._holder(name)
        is_global = name not in function.object.__code__.co_freevars
        if self.is_own:
            return inputs.value(self.code, function.ref.then(outer_variable, name), is_global)
        return inputs.variable(self.code, function, name, is_global)

    def write(self, name: str, value: Value) -> None:
        note_held(value)
        if name in self.names:
            self.code.uses.append(("changed", (self.key, name)))
            held = Tuple((value,)) if self._may_be_unset(name) else value
            self.code.variables[self.key, name] = held
        elif self.parent and name not in self.globals:
            self.parent.write(name, value)
        else:
            self.code.inputs.set_variable(self.code, self._holder(name), name, value)

    def _may_be_unset(self, name: str) -> bool:
        """If so, its value is held in a tuple, and None stands for no value."""
        return (self.key, name, _UNSET) in self.code.inference.memory

    def _if_set(self, name: str, held: Any) -> Value:
        if held is None or isinstance(held, Broken):
            reason = held.reason if held else "it is used after its function has returned"
            raise Unsupported(f"`{name}`: {reason}")
        if isinstance(held, Maybe):
            self.code.doubt_if(self.code.negate(held.present))
            held = held.inner
        return held.items[0]  # type: ignore[no-any-return]

    def _holder(self, name: str) -> Known:
        if name in self.globals and name in self.function.object.__code__.co_freevars:
            raise Unsupported(
                f"`{name}` is both a global and a variable of the closure; rename one"
            )
        if self.mangled(name) != name:
            raise Unsupported(f"inside a class, the name `{name}` means another; rename it")
        return self.function

    def open(self) -> None:
        self.code.uses += [("made", (self.key, name)) for name in self.names]
        self.code.variables |= {
            (self.key, name): NONE for name in self.names if self._may_be_unset(name)
        }

    def close(self) -> None:
        for name in self.names:
            self.code.variables.pop((self.key, name), None)

    def mangled(self, name: str) -> str:
        """A private name, as its class spells it."""
        path = self.function.object.__code__.co_qualname.split(".")
        owners = [a for a, b in pairwise(path) if "<locals>" not in (a, b)]
        is_private = name.startswith("__") and not name.endswith("__")
        return f"_{owners[-1].lstrip('_')}{name}" if is_private and owners else name
