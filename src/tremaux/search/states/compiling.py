"""Get a graph's kernel: one that this process has, or a new one, and wider if it must be."""

import time
from collections.abc import Callable, Generator, Iterator
from functools import partial
from operator import gt
from typing import Any
from weakref import WeakKeyDictionary

from tremaux.compiler.refusal import Unsupported
from tremaux.errors import InputError, MemoryLimit
from tremaux.running.stepwise import Step
from tremaux.search.choosing import ENGINES, LIGHT, PATIENCE, CopyTime, Notice, insist, narrowest
from tremaux.search.hooks import Hooks
from tremaux.search.tree.engine import Doubted
from tremaux.support import memory
from tremaux.support.background import awaited, without_forks

WATCH_EVERY = 0.02
BRIEF = 0.0005  # seconds in Python, before setting up a kernel that this process has
COMPILING = 0.5  # seconds, about
COPY_SHARE = 4  # times as long as a search has lasted, which copying its tables may take

Bound = tuple[Any, Any]
"""A kernel with the inputs of one problem."""
_compiled: WeakKeyDictionary[type, dict[Any, float | None]] = WeakKeyDictionary()
"""The searches that this process has compiled for each class of problems. Each has the seconds that
it last took to copy a problem's tables, unless those were mixed with the compiler's."""
_credit: WeakKeyDictionary[type, dict[Any, float]] = WeakKeyDictionary()
"""The seconds that short searches have run in Python, less what attempts to compile them cost."""


class Kernels:
    """Each is known by its `search`, a function such as `depth.counting.kernel`."""

    def __init__(self, hooks: Hooks, engine: str) -> None:
        if engine not in ENGINES or engine == "vector":
            raise InputError(
                f"merged states need the engine auto, python or native, not {engine!r}"
            )
        self.hooks, self.engine = hooks, engine
        self.refusal: Unsupported | None = None
        self._bound: dict[Any, Bound] = {}
        self._compiler_bytes, self._copy_time = 0, CopyTime(hooks)

    def why_not(self, search: Any) -> Unsupported | None:
        """Why the hooks do not compile for that search, if they do not."""
        return None if self.get(search, 0) else self.refusal or Unsupported("the compiler failed")

    def watched(self, steps: Any, max_memory: int) -> Generator[Step, None, Any]:
        """For a search that must fit in memory. That is judged by what the process has taken."""
        before, notice = memory.in_use() - self._compiler_bytes, Notice(self.hooks)
        began = looked = time.perf_counter()
        states = 0
        while True:
            try:
                states += (explored := next(steps))
            except StopIteration as done:
                return done.value
            if time.perf_counter() - looked > WATCH_EVERY:
                if memory.in_use() - self._compiler_bytes - before > max_memory:
                    raise MemoryLimit.at(max_memory, states)
                looked = time.perf_counter()
                if self.refusal and self.engine == "auto":
                    notice.give(looked - began, self.refusal)
            yield explored

    def for_a_while(self, interpreted: Iterator[Step], search: Any) -> Generator[Step, None, bool]:
        """Start in Python, in the hope of needing no kernel. Returns whether the search ended.

        A compiled search starts afresh, so this work may be lost.
        """
        if self.engine != "auto":
            return False
        known = _compiled.get(self.hooks.kind, {})
        exceeds = partial(gt, last) if (last := known.get(search)) else self._copy_time.exceeds
        credit = _credit.setdefault(self.hooks.kind, {})
        is_earned = search not in known and credit.get(search, 0.0) > COMPILING
        patience = BRIEF if search in known or is_earned else 2 * PATIENCE
        began = time.perf_counter()
        for step in interpreted:
            yield step
            spent = time.perf_counter() - began
            if spent > patience and not exceeds(max(COPY_SHARE * spent, LIGHT)):
                credit[search] = -10 * COMPILING  # in case the compiler refuses
                return False
        credit[search] = credit.get(search, 0.0) + time.perf_counter() - began
        return True

    def widening(
        self,
        search: Any,
        run: Callable[[Any, Any], Generator[Step, None, None]],
        least_bits: int = 0,
    ) -> Generator[Step, None, bool]:
        """`run(kernel, binding)` on ever wider kernels. Returns False if Python must answer."""
        while self.engine != "python" and (found := (yield from self.awaited(search, least_bits))):
            try:
                yield from run(*found)
                return True
            except Doubted as doubt:
                if not doubt.too_narrow:
                    break
            least_bits = found[0].bits + 1
        return False

    def awaited(self, search: Any, least_bits: int) -> Generator[Step, None, Bound | None]:
        """In the background, so that a timeout need not wait for it."""
        if (known := self._bound.get(search)) and known[0].bits >= least_bits:
            return known
        before = memory.in_use()
        compiling = awaited(partial(self.get, search, least_bits))
        try:
            while True:
                yield next(compiling) or 0
        except StopIteration as done:
            self._compiler_bytes += max(memory.in_use() - before, 0)
            found: Bound | None = done.value
            return found
        finally:
            compiling.close()

    def get(self, search: Any, least_bits: int) -> Bound | None:
        """The narrowest of at least `least_bits` that suits the problem."""
        hooks = self.hooks
        purpose = search.__module__, search.__name__, hooks.ceiling and hooks.ceiling.variant
        try:
            with without_forks():
                from tremaux.search.states.compiled import GraphKernel
                from tremaux.search.tree.compiled import loading

            def compile_(bits: int) -> Bound | None:
                return loading.made(purpose, hooks, bits, partial(GraphKernel, hooks, search, bits))

            began = time.perf_counter()
            found = loading.cached(purpose, hooks, least_bits)
            seconds = time.perf_counter() - began if found else None
            if not found:
                found = narrowest("native", least_bits, compile_)
        except Unsupported as refusal:
            self.refusal = refusal.with_traceback(None)
            if self.engine == "native":
                insist("native", refusal)
            return None
        except Exception:  # a fault of the compiler's own must not stop a search
            if self.engine == "native":
                raise
            return None
        if found:
            hooks.only_step_writes = True  # a hashable state cannot be written to
            self._bound[search] = found
            _compiled.setdefault(hooks.kind, {})[search] = seconds
        return found
