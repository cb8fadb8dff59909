"""Ask a question of a state graph: in Python at first, and compiled if it lasts."""

import time
from collections.abc import Generator
from functools import partial
from typing import Any

from tremaux.compiler.refusal import Unsupported
from tremaux.errors import InputError, MemoryLimit, ProblemError
from tremaux.problem import Solution
from tremaux.search.choosing import ENGINES, PATIENCE, CopyTime, Notice, insist, narrowest
from tremaux.search.hooks import Hooks
from tremaux.search.states import best, counting, layers, shortest, tallying
from tremaux.search.states.graph import StateGraph, Steps
from tremaux.search.states.python import PythonGraph
from tremaux.search.tree.engine import Doubted
from tremaux.support import memory
from tremaux.support.background import awaited, without_forks

QUESTIONS = {"layers": layers, "shortest": shortest, "count": counting, "sample": counting}
QUESTIONS |= {"tally": tallying, "best": best}
WATCH_EVERY = 0.02

Bound = tuple[Any, Any]
"""A kernel with the inputs of one problem."""


class Exploration:
    """`steps()` does the work, and leaves the answer in `graph`."""

    def __init__(
        self,
        hooks: Hooks,
        question: str,
        engine: str,
        max_memory: int | None,
        limit: int | None = None,
    ) -> None:
        if hooks.is_path_form or hooks.undo:
            trouble = "no two paths are equal" if hooks.is_path_form else "it is changed in place"
            raise ProblemError(
                f"merge, shortest and layers need a hashable state of the problem's own, and in "
                f"{hooks.name} {trouble}. Write `start` and `step`, and return a new tuple that "
                "holds only what the rest of the search depends on."
            )
        hooks.hashable(hooks.roots.first)
        hooks.roots.pin()
        if engine not in ENGINES or engine == "vector":
            raise InputError(
                f"merged states need the engine auto, python or native, not {engine!r}"
            )
        if max_memory is not None and not (isinstance(max_memory, int) and max_memory > 0):
            raise InputError(f"max_memory must be a number of bytes, not {max_memory!r}")
        self.hooks, self.question, self.engine = hooks, QUESTIONS[question], engine
        self.max_memory = max_memory or memory.default_limit()
        self._python = PythonGraph(hooks, limit, is_sampled=question == "sample")
        self.graph: StateGraph = self._python
        self._refusal: Unsupported | None = None
        self._uncharged = 0
        """The bytes that the process has for other things than states, such as the compiler."""

    def refusal(self) -> Unsupported | None:
        """Why the hooks do not compile for this question, if they do not."""
        return None if self._kernel(0) else self._refusal or Unsupported("the compiler failed")

    def steps(self) -> Steps:
        self._uncharged, watched, states = memory.in_use(), time.perf_counter(), 0
        for explored in self._steps():
            states += explored or 0
            if explored is not None and time.perf_counter() - watched > WATCH_EVERY:
                if memory.in_use() - self._uncharged > self.max_memory:
                    raise MemoryLimit.at(self.max_memory, states)
                watched = time.perf_counter()
            yield explored or 0

    def _steps(self) -> Generator[int | None, None, None]:
        """None is a pause while the compiler works."""
        hooks, python, began = self.hooks, self._python, time.perf_counter()
        if self.question is not layers:
            python.is_root_solved = hooks.verdict("is_solution", hooks.is_solution, python.root)
        if self.question is shortest and python.is_root_solved:
            python.answer = Solution.at(hooks.problem, (), python.root)
            return
        interpreted: Steps = self.question.in_python(python)
        copy_time, found = CopyTime(hooks), None
        if self.engine == "auto" and copy_time.allows_reuse:
            found = self._kernel(0, may_compile=False)
        if self.engine == "auto" and not found:
            for explored in interpreted:
                yield explored
                spent = time.perf_counter() - began
                # The compiled graph starts afresh, so what Python has done by then is lost.
                if spent > 2 * PATIENCE and not copy_time.exceeds(spent):
                    break
            else:
                return
        if self.engine != "python" and not found:
            found = yield from self._compiled(0)
        while found:
            from tremaux.search.states.compiled import CompiledGraph

            kernel, binding = found
            try:
                self.graph = CompiledGraph(kernel, hooks, binding, self.max_memory, python.limit)
                yield from self.question.in_machine_code(self.graph)
                return
            except Doubted as doubt:
                is_too_narrow = doubt.too_narrow
            self.graph = python
            found = (yield from self._compiled(kernel.bits + 1)) if is_too_narrow else None
        notice = Notice(hooks)
        for explored in interpreted:
            yield explored
            if self._refusal and self.engine == "auto":
                notice.give(time.perf_counter() - began, self._refusal)

    def _compiled(self, least_bits: int) -> Generator[None, None, Bound | None]:
        """In the background, so that a timeout need not wait for it."""
        before = memory.in_use()
        found = yield from awaited(partial(self._kernel, least_bits))
        self._uncharged += max(memory.in_use() - before, 0)
        return found

    def _kernel(self, least_bits: int, may_compile: bool = True) -> Bound | None:
        """The narrowest of at least `least_bits` that suits the problem."""
        hooks, question = self.hooks, self.question
        try:
            with without_forks():
                from tremaux.search.states.compiled import GraphKernel
                from tremaux.search.tree.compiled import loading

            def compile_(bits: int) -> Bound | None:
                new = partial(GraphKernel, hooks, question, bits)
                return loading.made(question.__name__, hooks, bits, new)

            found = loading.cached(question.__name__, hooks, least_bits)
            if may_compile and not found:
                found = narrowest("native", least_bits, compile_)
        except Unsupported as refusal:
            self._refusal = refusal.with_traceback(None)
            if self.engine == "native":
                insist("native", refusal)
            return None
        except Exception:  # a fault of the compiler's own must not stop a search
            if self.engine == "native":
                raise
            return None
        return found
