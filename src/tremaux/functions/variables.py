"""The names that outlive a call: globals, those of closures, and attributes."""

from dataclasses import dataclass
from types import CellType, FunctionType
from typing import Any

UNSET = object()
WRAPPED = "__tremaux_jit__"
"""The attribute that leads from a wrapper made by `jit` to all that it knows."""


@dataclass(frozen=True, eq=False)
class Variable:
    holder: Any
    """A module's dict, a cell, or an object."""
    name: str

    @classmethod
    def of(cls, function: FunctionType, name: str) -> "Variable":
        """What `name` means inside `function`, if it is not one of its own."""
        enclosed = function.__code__.co_freevars
        if name in enclosed and function.__closure__:
            return cls(function.__closure__[enclosed.index(name)], name)
        return cls(function.__globals__, name)

    @property
    def key(self) -> tuple[int, str]:
        return id(self.holder), self.name

    def get(self) -> Any:
        """Its value, or `UNSET`."""
        if type(self.holder) is dict:
            return self.holder.get(self.name, UNSET)
        if type(self.holder) is CellType:
            try:
                return self.holder.cell_contents
            except ValueError:
                return UNSET
        return getattr(self.holder, self.name, UNSET)

    def swap(self, old: Any, new: Any) -> bool:
        """Give it the value `new`, if it has `old`."""
        holder = self.holder
        if type(holder) is dict and holder.get(self.name) is old:  # the usual case, and so quick
            holder[self.name] = new
        elif self.get() is old:
            self.set(new)
        else:
            return False
        return True

    def set(self, value: Any) -> None:
        if type(self.holder) is dict:
            self.holder[self.name] = value
            if value is UNSET:
                del self.holder[self.name]
            return
        name = "cell_contents" if type(self.holder) is CellType else self.name
        delattr(self.holder, name) if value is UNSET else setattr(self.holder, name, value)


def unwrapped(value: Any) -> Any:
    """The function that `jit` was given, if `value` came of that. Anything else as it is."""
    jitted = vars(value).get(WRAPPED) if type(value) is FunctionType else None
    is_own = jitted and (value is jitted.wrapper or value is jitted.twin)  # `wraps` copies the mark
    return unwrapped(jitted.function) if jitted and is_own else value
