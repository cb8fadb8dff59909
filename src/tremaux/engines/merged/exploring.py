"""Ask a question of a state graph: in Python at first, and compiled if it lasts."""

import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import chain, islice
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
        self._made: list[tuple[Any, Any]] = []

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
        widening = self._kernels()  # not on self, where a cycle would keep the table alive
        if self.engine == "auto" and KERNELS in sys.modules and (found := self._cached(0)):
            self._made.append(found)
        elif self.engine == "auto":
            for explored in interpreted:
                yield explored
                if time.perf_counter() - began > PATIENCE:
                    break
            else:
                return
            yield from self._compiling(widening)
        for kernel, binding in chain(self._made, widening) if self.engine != "python" else ():
            from tremaux.engines.merged.native import NativeGraph

            self.graph = NativeGraph(kernel, self.hooks, binding, self.max_memory)
            try:
                yield from getattr(self.graph, self.question)()
                return
            except Doubted as doubt:
                if not doubt.too_narrow:
                    break
        self.graph = python
        yield from interpreted

    def _compiling(self, widening: Iterator[Any]) -> Steps:
        """In the background, so that a timeout need not wait for it."""
        compiler = Background(partial(self._compile, widening))
        try:
            while compiler.is_alive():
                compiler.join(WATCH_EVERY)
                yield 0
        finally:
            compiler.cancel(0.1)

    def _compile(self, widening: Iterator[Any]) -> None:
        with suppress(Exception):  # a fault of the compiler's own must not stop a search
            self._made += islice(widening, 1)

    def _cached(self, least_bits: int) -> Any:
        from tremaux.engines.compiled import kernels

        return kernels.cached(self.question, self.hooks, least_bits)

    def _kernels(self) -> Iterator[tuple[Any, Any]]:
        """Ever wider ones, each with its inputs."""
        from tremaux.engines.compiled import kernels
        from tremaux.engines.merged.native import GraphKernel

        hooks, least_bits = self.hooks, self._made[0][0].bits + 1 if self._made else 0
        for bits in WIDTHS["native"]:
            if bits < least_bits:
                continue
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
                return
            if found:
                least_bits = found[0].bits + 1
                yield found
