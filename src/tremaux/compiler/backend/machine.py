"""From LLVM IR to a function that can be called, through a cache on disk.

The cache is keyed by the IR itself and the processor, so an entry can never be stale.
"""

import contextlib
import ctypes
import functools
import hashlib
import os
import re
import sys
import threading
from pathlib import Path
from typing import Any

import llvmlite
from llvmlite import binding, ir

from tremaux.compiler.refusal import Unsupported
from tremaux.support import store
from tremaux.support.background import HELD_OVER_FORKS, without_forks

ENTRY = "kernel"
MAX_CACHE_FILES = 2000
_LOCK = threading.Lock()
HELD_OVER_FORKS.append(binding.ffi.lib._lock)  # which freeing any of LLVM's objects takes
_RUNTIME_ROUTINE = re.compile(rb"(__[a-z]+ti[234])\0")


@functools.cache
def cpu() -> tuple[str, str]:
    """The name and features of the processor to compile for. `TREMAUX_CPU` names a lesser one."""
    binding.initialize_native_target()
    binding.initialize_native_asmprinter()
    if name := os.environ.get("TREMAUX_CPU"):
        return name, {"x86-64-v3": "+avx2", "x86-64-v4": "+avx2,+avx512f"}.get(name, "")
    return binding.get_host_cpu_name(), binding.get_host_cpu_features().flatten()


def has_feature(feature: str) -> bool:
    return f"+{feature}" in cpu()[1].split(",")


def lane_count(width: int) -> int:
    """How many integers of `width` bits fit the processor's widest vector."""
    return (512 if has_feature("avx512f") else 256 if has_feature("avx2") else 128) // width


def _target() -> Any:
    name, features = cpu()
    target = binding.Target.from_triple(binding.get_process_triple())
    return target.create_target_machine(name, features, opt=2, jit=True)


def optimised(text: str) -> tuple[Any, Any]:
    """The module that `text` describes, optimised, and the machine that it is meant for."""
    target, module = _target(), binding.parse_assembly(text)
    module.triple, module.data_layout = target.triple, str(target.target_data)
    module.verify()
    options = binding.create_pipeline_tuning_options(speed_level=2)
    # A search's loops are short, so these would cost more than they gain.
    options.loop_vectorization = options.loop_unrolling = options.loop_interleaving = False
    passes = binding.create_pass_builder(target, options)
    passes.getModulePassManager().run(module, passes)
    return module, target


class MachineCode:
    """`call(address)` runs `i64 kernel(i64)` of a module, without the GIL."""

    def __init__(self, module: ir.Module | str) -> None:
        text = str(module)
        self._name = cache_name(text)
        with without_forks(), _LOCK:
            binary = read_cached(self._name)
            if binary is None:
                compiled, target = optimised(text)
                binary = target.emit_object(compiled)
                if missing := _RUNTIME_ROUTINE.search(binary):  # calling it would crash
                    raise Unsupported(f"LLVM wants the routine {missing[1].decode()}")
                write_cached(self._name, binary)
        self._link(binary)

    def _link(self, binary: bytes) -> None:
        with without_forks(), _LOCK:
            self._engine = binding.create_mcjit_compiler(binding.parse_assembly(""), _target())
            self._engine.add_object_file(binding.ObjectFileRef.from_data(binary))
            self._engine.finalize_object()
            address = self._engine.get_function_address(ENTRY)
        self.call = ctypes.CFUNCTYPE(ctypes.c_int64, ctypes.c_int64)(address)
        # A caller may hold `call` alone, as when another thread has just replaced this object.
        self.call.engine = self._engine  # type: ignore[attr-defined]

    def __getstate__(self) -> str:
        return self._name

    def __setstate__(self, name: str) -> None:
        self._name, binary = name, read_cached(name)
        if binary is None:
            raise FileNotFoundError(name)
        self._link(binary)


def cache_name(content: str) -> str:
    return hashlib.sha256(
        repr((llvmlite.__version__, sys.platform, cpu(), content)).encode()
    ).hexdigest()


def cache_folder() -> Path:
    if folder := os.environ.get("TREMAUX_CACHE"):
        return Path(folder)
    return Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"), "tremaux")


def read_cached(name: str) -> bytes | None:
    """An entry of the cache, if it is there and whole."""
    try:
        content = (cache_folder() / f"{name}.bin").read_bytes()
    except OSError:
        return None
    digest, binary = content[:32], content[32:]
    return binary if hashlib.sha256(binary).digest() == digest else None


def write_cached(name: str, binary: bytes) -> None:
    path = cache_folder() / f"{name}.bin"
    with contextlib.suppress(OSError):  # with no cache, the next run only compiles again
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        draft = path.with_suffix(f".{os.urandom(8).hex()}")  # other processes may be writing too
        store.replace(path, [hashlib.sha256(binary).digest(), binary], draft)
        entries = list(path.parent.glob("?" * 64 + ".bin"))
        if len(entries) > MAX_CACHE_FILES:
            for old in sorted(entries, key=os.path.getmtime)[: MAX_CACHE_FILES // 2]:
                old.unlink()
