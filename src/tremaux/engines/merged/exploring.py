"""Ask a question of a state graph: in Python at first, and compiled if it lasts."""

import sys
import time
from collections.abc import Generator
from contextlib import suppress
from functools import partial
from typing import Any

from tremaux.background import Background
from tremaux.compiler.refusal import TooWide, Unsupported
from tremaux.engines import memory
from tremaux.engines.engine import Doubted
from tremaux.engines.hooks import Hooks
from tremaux.engines.merged.graph import StateGraph, Steps
from tremaux.engines.merged.python import PythonGraph
from tremaux.engines.roster import ENGINES, KERNELS, WIDTHS
from tremaux.errors import InputError, MemoryLimit, ProblemError

PATIENCE = 0.15  # seconds in Python. The compiled graph starts afresh, so they are lost.
WATCH_EVERY = 0.02

Bound = tuple[Any, Any]
"""A kernel with the inputs of one problem."""


class Exploration:
    """`steps()` does the work, and leaves the answer in `graph`."""

    def __init__(self, hooks: Hooks, question: str, engine: str, max_memory: int | None) -> None:
        if hooks.is_path_form or hooks.undo:
            trouble = "no two paths are equal" if hooks.is_path_form else "it is changed in place"
            raise ProblemError(
                f"merge, shortest and layers need a hashable state of the problem's own, and in "
                f"{hooks.name} {trouble}. Write `start` and `step`, and return a new tuple that "
                "holds only what the rest of the search depends on."
            )
        hooks.hashable(hooks.root())
        if engine not in ENGINES or engine == "vector":
            raise InputError(
                f"merged states need the engine auto, python or native, not {engine!r}"
            )
        if max_memory is not None and not (isinstance(max_memory, int) and max_memory > 0):
            raise InputError(f"max_memory must be a number of bytes, not {max_memory!r}")
        self.hooks, self.question, self.engine = hooks, question, engine
        self.max_memory = max_memory or memory.default_limit()
        self.graph: StateGraph = PythonGraph(hooks)

    def steps(self) -> Steps:
        before, watched, states = memory.in_use(), time.perf_counter(), 0
        for explored in self._steps():
            states += explored
            if time.perf_counter() - watched > WATCH_EVERY:
                if memory.in_use() - before > self.max_memory:
                    raise MemoryLimit.at(self.max_memory, states)
                watched = time.perf_counter()
            yield explored

    def _steps(self) -> Steps:
        python, began = self.graph, time.perf_counter()
        interpreted: Steps = getattr(python, self.question)()
        found = self._cached(0) if self.engine == "auto" and KERNELS in sys.modules else None
        if self.engine == "native":
            found = self._kernel(0)
        elif self.engine == "auto" and not found:
            for explored in interpreted:
                yield explored
                if time.perf_counter() - began > PATIENCE:
                    break
            else:
                return
            found = yield from self._compiling()
        while found:
            from tremaux.engines.merged.native import NativeGraph

            kernel, binding = found
            self.graph = NativeGraph(kernel, self.hooks, binding, self.max_memory)
            try:
                yield from getattr(self.graph, self.question)()
                return
            except Doubted as doubt:
                is_too_narrow = doubt.too_narrow
            found = self._kernel(kernel.bits + 1) if is_too_narrow else None
        self.graph = python
        yield from interpreted

    def _compiling(self) -> Generator[int, None, Bound | None]:
        """In the background, so that a timeout need not wait for it."""
        found = None

        def compile_() -> None:
            nonlocal found
            with suppress(Exception):  # a fault of the compiler's own must not stop a search
                found = self._kernel(0)

        compiler = Background(compile_)
        try:
            while compiler.is_alive():
                compiler.join(WATCH_EVERY)
                yield 0
        finally:
            compiler.cancel(0.1)
        return found

    def _cached(self, least_bits: int) -> Bound | None:
        from tremaux.engines.compiled import kernels

        return kernels.cached(self.question, self.hooks, least_bits)

    def _kernel(self, least_bits: int) -> Bound | None:
        """The narrowest of at least `least_bits` that suits the problem."""
        from tremaux.engines.compiled import kernels
        from tremaux.engines.merged.native import GraphKernel

        hooks = self.hooks
        for bits in (bits for bits in WIDTHS["native"] if bits >= least_bits):
            try:
                found = self._cached(bits) or kernels.made(
                    self.question, hooks, bits, partial(GraphKernel, hooks, self.question, bits)
                )
            except TooWide:
                continue
            except Unsupported as refusal:
                if self.engine == "native":
                    raise InputError(
                        f"the native engine cannot run this search: {refusal}"
                    ) from None
                return None
            if found:
                return found
        return None
