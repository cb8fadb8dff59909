"""A thread for each request, so that none waits for another, and ways to stop it."""

import asyncio
import ctypes
import sys
import threading
import time
import traceback
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from types import FrameType
from typing import TypeVar

from tremaux.support.origins import is_users
from tremaux.web.faults import Overdue

T = TypeVar("T")

HOOK_SECONDS = 2.0
LATER_HOOK_SECONDS = 0.2
"""A shorter limit for after a hook has been stopped, since it will probably loop again."""
GLANCE_SECONDS = 0.05


class Stop(BaseException):
    """Not an `Exception`, so that a hook's `except Exception` lets it through."""


async def in_thread(work: Callable[[], T]) -> T:
    """The result of `work`. If the wait is cancelled, `work` ends at its next line of Python.

    One call of the user's code that lasts too long gets an `Overdue`, which `work` may catch.
    """
    future: Future[T] = Future()
    future.set_running_or_notify_cancel()

    def run() -> None:
        with suppress(Stop):
            try:
                future.set_result(work())
            except Exception as error:
                future.set_exception(error)

    thread = threading.Thread(target=run, daemon=True)
    thread.start()
    assert thread.ident
    watch = asyncio.create_task(_watch(thread.ident))
    try:
        return await asyncio.wrap_future(future)
    finally:
        watch.cancel()
        if not future.done():
            _raise_in(thread.ident, Stop)


def stop(thread: threading.Thread) -> None:
    """End it at its next line of Python. A bare `except` may catch one try, so there are many."""
    for _ in range(20):
        thread.join(GLANCE_SECONDS)
        if thread.ident and thread.is_alive():
            _raise_in(thread.ident, Stop)


async def _watch(thread: int) -> None:
    """Glance at the thread's stack now and then, which costs the hooks nothing."""
    watched, since, limit = None, 0.0, HOOK_SECONDS
    while True:
        await asyncio.sleep(GLANCE_SECONDS)
        call = _users_call(thread)
        if call is None or call is not watched:
            watched, since = call, time.monotonic()
        elif time.monotonic() - since > limit:
            _raise_in(thread, Overdue)
            watched, limit = None, LATER_HOOK_SECONDS


def _users_call(thread: int) -> FrameType | None:
    """The outermost call of the user's code that the thread is in."""
    innermost = sys._current_frames().get(thread)
    frames = [frame for frame, _ in traceback.walk_stack(innermost)] if innermost else []
    return next((frame for frame in reversed(frames) if is_users(frame.f_code.co_filename)), None)


def _raise_in(thread: int, error: type[BaseException]) -> None:
    """Raise an exception inside the thread. A flag would not stop a hook that loops for ever."""
    ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(thread), ctypes.py_object(error))
