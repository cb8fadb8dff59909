"""Work on the side, such as compiling, which a search must never have to wait for."""

import os
import threading
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import Future
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from typing import TypeVar

T = TypeVar("T")

POLL = 0.02


class Cancelled(BaseException):
    """Ends background work. It is no `Exception`, so that nothing on the way catches it."""


class Background(threading.Thread):
    """Runs `work` at once. It must call `check_cancelled` often."""

    def __init__(self, work: Callable[[], object]) -> None:
        super().__init__(name="tremaux-background")
        self._work, self.is_cancelled = work, False
        try:
            self.start()
        except RuntimeError:  # the system has no room for another thread
            self.run()

    def run(self) -> None:
        with suppress(Cancelled):
            self._work()

    def join(self, timeout: float | None = None) -> None:
        if self.ident is not None:
            super().join(timeout)

    def cancel(self, wait: float | None = None) -> None:
        self.is_cancelled = True
        self.join(wait)


def check_cancelled() -> None:
    if getattr(threading.current_thread(), "is_cancelled", False):
        raise Cancelled


def awaited(work: Callable[[], T]) -> Generator[None, None, T]:
    """Return what `work` does. Until then it keeps yielding, so that a timeout can end it."""
    outcome: Future[T] = Future()

    def run() -> None:
        try:
            outcome.set_result(work())
        except Exception as error:
            outcome.set_exception(error)

    thread = Background(run)
    try:
        thread.join(POLL)
        while thread.is_alive():
            yield
            thread.join(POLL)
    finally:
        thread.cancel(0.1)
    return outcome.result()


_quiet = threading.Condition()
_busy: list[int] = []
"""The threads that a fork must wait for."""
HELD_OVER_FORKS: list[AbstractContextManager[object]] = []
"""Locks of libraries, taken before each fork so that the child never inherits one held."""
_held = ExitStack()


@contextmanager
def without_forks() -> Iterator[None]:
    """Make other threads wait to fork, or the child would inherit locks that nobody frees."""
    with _quiet:
        _busy.append(threading.get_ident())
    try:
        yield
    finally:
        with _quiet:
            _busy.remove(threading.get_ident())
            _quiet.notify_all()


def _before_fork() -> None:
    _quiet.acquire()
    _quiet.wait_for(lambda: set(_busy) <= {threading.get_ident()})
    for lock in HELD_OVER_FORKS:
        _held.enter_context(lock)


def _after_fork() -> None:
    _held.close()
    _quiet.release()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_before_fork, after_in_parent=_after_fork, after_in_child=_after_fork
    )
