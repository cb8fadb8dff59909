"""Calls that the interpreter is running, and the thread that watches them.

When one has run for a while, a *rival* thread compiles the function and runs it on the snapshot
that was taken before the call. If that ends first, and with no doubt, the interpreter has only done
the beginning of the same work. So it is interrupted, and the rival's results are written over its.
"""

import _thread
import atexit
import ctypes
import os
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Any

from tremaux.functions.history import History
from tremaux.functions.world import Snapshot, World
from tremaux.support.background import Cancelled, without_forks

if TYPE_CHECKING:
    from tremaux.functions.compiled.reading import Outcome

POLL = 0.02
_IDLE_POLLS = 100  # then the watcher ends, until the next call starts another
_LONG = 0.25  # seconds, after which a call that has no snapshot is compiled for the next one
_SWITCH = 2e-4  # seconds. LLVM and imports give up the GIL often, and must get it back soon


class Interrupted(BaseException):
    """Raised in the interpreter when a rival has finished, or the time is up."""


class Call:
    """Its defaults are on the class, since most calls are too short to need anything else."""

    jitted: Any
    history: History
    function: Any
    args: tuple[Any, ...]
    keywords: dict[str, Any]
    max_depth: int
    thread: int
    began: float
    end = float("inf")
    is_open, is_watched = True, False
    snapshot: Snapshot | None = None
    rival: "Rival | None" = None
    outcome: "Outcome | None" = None
    home: Any = None
    stdout: Any = None
    printed = 0
    """How many characters it has written."""

    def settle(self) -> None:
        """Once `is_open` is false: see that no interruption is still on its way.

        One more takes its place, and is caught. To withdraw it would leave Python 3.11 waiting
        for it, and then any debugger or tracer hangs.
        """
        with _interrupting, suppress(Interrupted):
            _raise_in(self.thread)
            for _ in range(100):  # it arrives when a call or a turn of a loop ends
                pass


calls: set[Call] = set()
interpreting: set[int] = set()
"""The threads that are being traced, and so must make every call in the interpreter."""
_interrupting = threading.RLock()
_rivals: set["Rival"] = set()


class Watcher:
    is_running = False

    @classmethod
    def start(cls) -> None:
        cls.is_running = True
        with suppress(RuntimeError):  # with no room for a thread, the interpreter does it all
            _thread.start_new_thread(cls._watch, ())

    @classmethod
    def _watch(cls) -> None:
        idle = 0
        while idle < _IDLE_POLLS:
            time.sleep(POLL)
            idle = 0 if calls else idle + 1
            for call in list(calls):
                _look_at(call)
        cls.is_running = False
        if calls:
            cls.start()


def _look_at(call: Call) -> None:
    now, history = time.perf_counter(), call.history
    if call.outcome or now >= call.end:
        _interrupt(call)  # again if need be, since a bare `except` may have caught it
    elif call.rival is None and history.spent + now - call.began >= history.patience:
        if call.snapshot is None and history.is_constant and now - call.began >= POLL:
            late = history.snapshot(World(call.function, call.args, call.keywords))
            call.snapshot = late if history.is_constant else None
        is_of_use = call.snapshot or (history.patience and now - call.began > _LONG)
        if is_of_use and not any(rival.call.history is history for rival in list(_rivals)):
            call.rival = Rival(call)
            with suppress(RuntimeError):
                call.rival.start()


def _interrupt(call: Call) -> None:
    call.is_watched = True
    with _interrupting:
        if call.is_open:
            _raise_in(call.thread)


def _raise_in(thread: int) -> None:
    ctypes.pythonapi.PyThreadState_SetAsyncExc(
        ctypes.c_ulong(thread), ctypes.py_object(Interrupted)
    )


class Rival(threading.Thread):
    """It goes on compiling if the call ends first, for the sake of later calls."""

    def __init__(self, call: Call) -> None:
        super().__init__(name="tremaux-rival", daemon=True)
        self.call, self.is_cancelled = call, False

    def run(self) -> None:
        _rivals.add(self)
        try:
            with _switching_often(), suppress(Cancelled):
                self.call.outcome = race(self.call)
            if self.call.outcome:
                _interrupt(self.call)
        finally:
            _rivals.discard(self)


def race(call: Call, is_wanted: bool = False) -> "Outcome | None":
    """What compiled code makes of the call, if it gets to the end while that is still of use.

    With no snapshot, the data is no longer what the call was given. So it only compiles.
    """
    began = time.perf_counter()
    world = call.snapshot or World(call.function, call.args, call.keywords)
    with without_forks():
        from tremaux.functions.compiled.programs import Failure, programs_of

    def goes_on() -> bool:
        return (
            world is call.snapshot
            and (is_wanted or call.is_open)
            and time.perf_counter() < call.end
        )

    try:
        return programs_of(call.history).run(world, call.max_depth, goes_on)
    except Failure:
        call.history.fail(time.perf_counter() - began)
        return None


@contextmanager
def _switching_often() -> Iterator[None]:
    usual = sys.getswitchinterval()
    sys.setswitchinterval(min(usual, _SWITCH))
    try:
        yield
    finally:
        if usual > _SWITCH * 2:
            sys.setswitchinterval(usual)


class Counting:
    """Stands for `sys.stdout`, so that a rival need not print again what the interpreter has."""

    def __init__(self, call: Call) -> None:
        self._call, self.stream = call, sys.stdout

    def write(self, text: str) -> int:
        call = self._call
        if threading.get_ident() != call.thread or not call.is_open:
            return self.stream.write(text)
        with _interrupting:  # so an interruption comes before the write, or after it is counted
            if call.is_watched:
                raise Interrupted
            written = self.stream.write(text)
            call.printed += len(text)
        return written

    def withdraw(self) -> None:
        if sys.stdout is self:
            sys.stdout = self.stream

    def __getattr__(self, name: str) -> Any:
        return getattr(self.stream, name)


@atexit.register
def _end_rivals() -> None:
    """A thread that is inside LLVM when the process ends could crash it."""
    for rival in list(_rivals):
        rival.is_cancelled, rival.call.is_open = True, False
        rival.join()


def _forget_threads() -> None:
    global _interrupting
    Watcher.is_running, _interrupting = False, threading.RLock()
    _rivals.clear()
    calls.intersection_update([call for call in calls if call.thread == threading.get_ident()])


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_forget_threads)
