"""Whole kernels on disk, so that a new process need not translate the hooks again.

A kernel comes back with its guards, and is used only if they all hold, just as within a process.
The guards take Tremaux's own code for granted, so that is part of the key.
"""

import contextlib
import copyreg
import functools
import io
import pickle
import sys
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any

from tremaux.compiler.backend import machine
from tremaux.support.inspection import CACHED
from tremaux.support.origins import PACKAGE

VARIANTS = 8  # kernels for one key, which differ in width, in types or in constants
_NAMED = type, FunctionType, CACHED


def load(key: Any) -> list[Any]:
    kernels = []
    for pickled in _entries(key):
        with contextlib.suppress(Exception):  # a class has changed or gone, or the code was evicted
            kernels.append(_Unpickler(io.BytesIO(pickled)).load())
    return kernels


def save(key: Any, kernel: Any) -> None:
    with contextlib.suppress(pickle.PicklingError, AttributeError, TypeError):  # a local class
        _Pickler(file := io.BytesIO()).dump(kernel)
        entries = [file.getvalue(), *_entries(key)][:VARIANTS]
        machine.write_cached(_name(key), pickle.dumps(entries))


def _entries(key: Any) -> list[bytes]:
    content = machine.read_cached(_name(key))
    return pickle.loads(content) if content else []


def _name(key: Any) -> str:
    return machine.cache_name(repr((key, sys.version, __debug__, _own_code())))


@functools.cache
def _own_code() -> list[tuple[str, int, int]]:
    files = sorted(
        f
        for part in ("compiler", "functions", "kernels", "search")
        for f in Path(PACKAGE, part).rglob("*.py")
    )
    return [(file.name, file.stat().st_size, file.stat().st_mtime_ns) for file in files]


def _found(module: str, name: str) -> Any:
    """Nothing of the user's is imported: what this process has not loaded, it is not using."""
    if module.startswith("tremaux."):
        __import__(module)
    return functools.reduce(getattr, name.split("."), sys.modules[module])


class _Pickler(pickle.Pickler):
    """Pickle's own way to name code imports its module. If another thread is importing that, as
    when a search runs at its top level, the two would wait for each other."""

    def persistent_id(self, value: Any) -> Any:
        if isinstance(value, ModuleType):
            return value.__name__
        is_named = isinstance(value, _NAMED) and type(value) not in copyreg.dispatch_table
        if not is_named or value.__module__ == "builtins":
            return None
        name = value.__module__, value.__qualname__
        if name[0] not in sys.modules or _found(*name) is not value:
            raise pickle.PicklingError
        return "{} {}".format(*name)


class _Unpickler(pickle.Unpickler):
    def persistent_load(self, name: str) -> Any:
        module, _, inside = name.partition(" ")
        return _found(module, inside) if inside else sys.modules[module]

    def find_class(self, module: str, name: str) -> Any:
        return _found(module, name)
