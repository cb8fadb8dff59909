"""Let a package offer names whose modules are too slow to import at every start."""

import importlib
import sys
from collections.abc import Callable
from typing import Any


def on_demand(package: str, names_by_module: dict[str, list[str]]) -> Callable[[str], Any]:
    """A `__getattr__` for `package`. It imports a module when one of its names is first used."""

    def load(name: str) -> Any:
        for module, names in names_by_module.items():
            if name in names:
                value = getattr(importlib.import_module(f"{package}.{module}"), name)
                setattr(sys.modules[package], name, value)
                return value
        raise AttributeError(f"module {package!r} has no attribute {name!r}")

    return load
