"""Load an entry point of `kernels` without loading Numba.

Numba takes longer to load than thousands of games take to check. So what it compiles is kept as
LLVM's text, which later runs hand straight to the compiler's back end and its cache.
"""

import ctypes
import functools
import hashlib
import importlib
import re
import threading
from contextlib import suppress
from importlib import resources
from typing import Any

from tremaux.errors import InputError
from tremaux.support.store import Store

WORKSPACE = 2**16
"""Enough bytes for the state of either entry point."""

_KERNELS = "tremaux.go.kernels"
_NEEDS_NUMBA = re.compile(r"^declare [^@]*@(?!llvm\.)|^@\S+ = external ", re.MULTILINE)
_lock = threading.Lock()


class Kernel:
    """`kernel(*args)` returns the entry point's status, and its arguments as it left them."""

    def __init__(self, text: str) -> None:
        from tremaux.compiler.backend.machine import MachineCode

        self._code = MachineCode(text)

    def __call__(self, *args: int) -> tuple[int, Any]:
        block = (ctypes.c_int64 * len(args))(*args)
        return self._code.call(ctypes.addressof(block)), block


def load(name: str) -> Kernel:
    """An entry point by name. The first use on a machine compiles it, for a few seconds."""
    with _lock:
        return _load(name)


def is_compiled(name: str) -> bool:
    return _store(name).path.exists()


@functools.cache
def _load(name: str) -> Kernel:
    store = _store(name)
    with suppress(InputError, OSError):
        if text := store.load():
            return Kernel(text)
    text = _compile(name)
    if not _NEEDS_NUMBA.search(text):
        with suppress(OSError):  # with no cache, the next run only compiles again
            store.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            store.save(text)
    return Kernel(text)


@functools.cache
def _store(name: str) -> Store:
    import llvmlite

    from tremaux.compiler.backend import machine

    folder = resources.files(_KERNELS)
    source = [(folder / f"{module}.py").read_bytes() for module in ("compiling", "board", name)]
    key = hashlib.sha256(repr((source, llvmlite.__version__, machine.cpu())).encode()).hexdigest()
    return Store(machine.cache_folder() / f"go-{name}-{key[:32]}.json", "kernel", 1)


def _compile(name: str) -> str:
    import numba

    from tremaux.compiler.backend.machine import ENTRY
    from tremaux.go.kernels.compiling import OPTIONS

    entry = importlib.import_module(f"{_KERNELS}.{name}").entry
    compiled = numba.cfunc("int64(CPointer(int64))", **OPTIONS)(entry)
    text: str = compiled.inspect_llvm()
    return text.replace(compiled.native_name, ENTRY)
