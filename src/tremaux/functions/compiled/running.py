"""A compiled function at work, on a thread of its own that has a large stack."""

import _thread
import ctypes
import mmap
import os
import threading
import time
import weakref
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from typing import Any, cast

from tremaux.compiler.backend.emitter import Doubt
from tremaux.compiler.library.prelude.spans import SPAN_BYTES
from tremaux.compiler.refusal import Unsupported
from tremaux.compiler.types import layout
from tremaux.functions.compiled import streaming
from tremaux.functions.compiled.code import OVERRUN, Control
from tremaux.functions.compiled.program import Program
from tremaux.functions.compiled.reading import (
    Outcome,
    Reader,
    refill_all,
)
from tremaux.functions.compiled.writing import Writer
from tremaux.functions.generators import Items
from tremaux.functions.variables import Variable
from tremaux.functions.world import World
from tremaux.support import memory
from tremaux.support.memory import without_collections

_BLOCK = ctypes.sizeof(Control) // 8
_FRAME_BYTES = 512  # a guess: a recursion whose frames are larger doubts sooner
_STACK_MARGIN = 2**20
_SMALL_PAGES = 2**21  # bytes. A short call should not pay for clearing a huge page
_POLL = 0.02
_starting = threading.Lock()
_running: set["Run"] = set()


class Run:
    """A program with its own copy of one call's data. Making one raises if they do not fit."""

    def __init__(self, program: Program, world: World) -> None:
        inputs, self.program, self.world = program.inputs, program, world
        if not inputs.fits(world):
            raise Unsupported("the function has changed")
        words = memory.default_limit() // 8
        self.arena, self._spans = memory.Memory(words), memory.Memory(words)
        first = self.arena.address + 8 * (_BLOCK + inputs.size)
        self.writer = Writer(world, inputs.inference.word, self.arena, first)
        with without_collections():
            self.bound = inputs.write(world, self.writer, _BLOCK)
        self.control = control = Control.from_address(self.arena.address)
        control.batch, control.skipped = self.writer.top, world.yielded
        control.batch_end = self.writer.top + streaming.ROOM * program.is_generator
        control.top = control.inputs_end = self._spans.words[3] = control.batch_end + OVERRUN
        control.end = self.arena.address + 4 * words  # so that the spans cannot outgrow theirs
        control.last_span = self._spans.address + SPAN_BYTES  # it covers the inputs
        with suppress(AttributeError, OSError, ValueError):
            self.arena.bytes.obj.madvise(mmap.MADV_HUGEPAGE, _SMALL_PAGES)  # type: ignore[attr-defined]
        self.seconds, self.status = 0.0, cast(int | None, None)
        self._news = threading.Semaphore(0)

    def call(self, max_depth: int, goes_on: Callable[[], bool]) -> int | None:
        """0, or a `Doubt`, or None if it was stopped."""
        self.start(max_depth)
        try:
            wait = _POLL / 10
            while not self._news.acquire(timeout=wait):
                if not goes_on():
                    return None
                wait = _POLL
            return self.status
        finally:
            self.stop()

    def start(self, max_depth: int) -> None:
        size = min(max_depth * _FRAME_BYTES, memory.default_limit()) // 2**20 + 8 << 20
        self.control.max_depth, self.control.stack_bytes = max_depth, size - _STACK_MARGIN

        def run() -> None:
            began = time.perf_counter()
            status = self.program.code.call(self.arena.address + 8 * _BLOCK)
            self.seconds, self.status = time.perf_counter() - began, status
            _running.discard(self)
            self._news.release()

        with _starting:
            usual = _thread.stack_size(size)
            try:
                _running.add(self)
                _thread.start_new_thread(run, ())
            except RuntimeError:
                _running.discard(self)
                raise
            finally:
                _thread.stack_size(usual)

    def stop(self) -> None:
        self.control.max_depth = -1
        while self in _running:
            self._news.acquire(timeout=_POLL)

    def outcome(self) -> Outcome:
        """Raises `Unproved` if the class of a number cannot be told."""
        bound, outcome, original = self.bound, Outcome(), self.world.original
        own = {id(held) for *_, held in (*bound.variables, *bound.outputs)}
        copies = {id(held): make_real for held, make_real in bound.copies}
        with without_collections():
            for targets, contents in Reader(self.writer).changes():
                if all(id(held) in own for held in targets):
                    refill_all(targets, contents)
                elif make_real := copies.get(id(targets[0])):  # no other object has its form
                    outcome.effects.append(partial(make_real, *contents))
                else:
                    outcome.effects.append(partial(refill_all, targets, contents))
        for variable, [(is_assigned, held)] in sorted(bound.variables, key=lambda v: v[1][0][0]):
            if is_assigned:
                real = Variable(original(variable.holder), variable.name)
                outcome.effects.append(partial(real.set, *held))
        noted = [(*entry, f, names) for f, names, entries in bound.outputs for entry in entries]
        *printed, (_, outcome.result, _, _) = sorted(noted, key=lambda entry: entry[0])
        for _, (args, values), function, names in printed:
            outcome.calls.append((function, args, dict(zip(names, values, strict=True))))
        return outcome


class GeneratorRun(Run):
    """Its `call` returns as soon as there is an item."""

    def __init__(self, program: Program, world: World) -> None:
        super().__init__(program, world)
        self._onward, self._is_paused, self._taken = threading.Semaphore(0), False, 0
        self._pause = ctypes.CFUNCTYPE(ctypes.c_int64)(self._wait)
        self.control.pause = ctypes.cast(self._pause, ctypes.c_void_p).value
        self._empty(1)

    def call(self, max_depth: int, goes_on: Callable[[], bool]) -> int | None:
        self.start(max_depth)
        try:
            if self.has_more(goes_on):
                return 0
        except BaseException:
            self.stop()
            raise
        status = self.status
        self.stop()
        return status

    def has_more(self, goes_on: Callable[[], bool]) -> bool:
        """Wait for a full batch; or if items are slow to come, for one."""
        while goes_on():
            is_still = self._is_paused or self.status is not None  # so the count is final
            if is_still and (self._taken < self.control.batch_count or self.status is not None):
                break
            if is_still:
                self._empty(min(2 * self.control.batch_size, streaming.LARGEST_BATCH))
                self._onward.release()
            if not self._news.acquire(timeout=_POLL) and self._taken < self.control.batch_count:
                break
        return bool(self._taken < self.control.batch_count)

    @property
    def is_used_up(self) -> bool:
        return self.status == 0 and bool(self._taken == self.control.batch_count)

    def take(self) -> list[Any]:
        """Raises `Unproved` if the class of a number cannot be told."""
        type_, first, self._taken = self.program.item_type, self._taken, self.control.batch_count
        stride = layout.words(type_, self.writer.word)
        words = self.arena.words[self.control.batch - self.arena.address >> 3 :]
        columns: Any = [
            words[first * stride + i : self._taken * stride : stride] for i in range(stride)
        ]
        with without_collections():
            return list(Reader(self.writer).values(type_, columns, self._taken - first))

    def outcome(self) -> Outcome:
        return Outcome(Batches(self))

    def stop(self) -> None:
        self.control.max_depth = -1
        self._onward.release()
        super().stop()
        self._pause = None  # type: ignore[assignment]

    def _empty(self, size: int) -> None:
        control, self._taken, self._is_paused = self.control, 0, False
        control.batch_count, control.batch_size = 0, size
        control.batch_top = control.batch + streaming.ROOM // 4

    def _wait(self) -> int:
        self._is_paused = True
        self._news.release()
        self._onward.acquire()
        return int(self.control.max_depth < 0)


class Batches(Items):
    def __init__(self, run: GeneratorRun) -> None:
        self._run = run
        weakref.finalize(self, run.stop)
        self._first = run.take()

    def batches(self, goes_on: Callable[[], bool]) -> Iterator[list[Any]]:
        """They end early at a doubt, or when `goes_on` says so."""
        run = self._run
        try:
            yield self._first
            with suppress(Unsupported):
                while run.has_more(goes_on):
                    yield run.take()
                self.is_whole = run.is_used_up
        finally:
            run.stop()


def _forget_threads() -> None:
    global _starting
    _starting = threading.Lock()
    for run in _running:
        run.status = Doubt.OTHER
    _running.clear()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_forget_threads)
