"""Room for deep recursion in the interpreter, on the caller's own thread."""

import ctypes
import functools
import os
import sys
import threading
from contextlib import suppress
from pathlib import Path
from types import TracebackType

from tremaux.errors import DepthError
from tremaux.support import memory

MAX_DEPTH = 2_500_000
_FRAME_BYTES = 2048  # of the machine's stack, for a call that passes through C
_WITHOUT_GROWTH = 4000  # calls that fit a stack of the usual size
_SHOWN = 12  # frames of an endless recursion


def safe_depth() -> int:
    """The highest recursion limit at which this thread's stack cannot overflow.

    A call from Python to Python takes no room there. One that passes through C does, as under
    `cache` or in a generator, and before 3.12 only the recursion limit guards against that.
    """
    if sys.version_info >= (3, 12):
        return 2**30
    is_main = threading.current_thread() is threading.main_thread()
    return max(_grown_stack() // _FRAME_BYTES if is_main else 0, _WITHOUT_GROWTH)


@functools.cache
def _grown_stack() -> int:
    """Extend the main stack on Linux, and return its size. Pages cost nothing until they are used.

    The system call fails cleanly if the stack cannot reach so far. The limit is put back, since
    child processes would inherit it.
    """
    with suppress(ImportError, OSError, ValueError, StopIteration):
        import resource

        lines = Path("/proc/self/maps").read_text().splitlines()
        at = next(i for i, line in enumerate(lines) if line.endswith("[stack]"))
        below, top = (int(lines[i].split()[0].split("-")[1], 16) for i in (at - 1, at))
        soft, hard = resource.getrlimit(resource.RLIMIT_STACK)
        size = min(
            2 * MAX_DEPTH * _FRAME_BYTES, memory.default_limit() * 3 // 2, (top - below) // 2
        )
        size = size if hard == resource.RLIM_INFINITY else min(size, hard - 2**16)
        resource.setrlimit(resource.RLIMIT_STACK, (size + 2**16, hard))
        try:
            with open("/dev/zero", "rb", buffering=0) as zeros:
                if top - size < int(lines[at].split("-")[0], 16):
                    os.readv(zeros.fileno(), [(ctypes.c_char * 1).from_address(top - size)])
        finally:
            resource.setrlimit(resource.RLIMIT_STACK, (soft, hard))
        return size
    return 0


def height() -> int:
    """How many calls lie under this one."""
    frame, count = sys._getframe(), 0
    while frame.f_back:
        frame, count = frame.f_back, count + 1
    return count


def explained(error: RecursionError, name: str, max_depth: int, limit: int) -> BaseException:
    """`error` as a `DepthError` with a short traceback, if it came of reaching `limit`."""
    entries: list[TracebackType] = []
    entry, count = error.__traceback__, 0
    while entry:
        if count < _SHOWN:
            entries.append(entry)
        entry, count = entry.tb_next, count + 1
    if isinstance(error, DepthError) or count < min(limit // 4, 200):
        return error
    entries[-1].tb_next = None
    if count < max_depth // 4:
        cause = (
            f"{name}() went {count:,} calls deep, which is all that Python allows here, though "
            f"max_depth={max_depth:,}. Compiled code goes deeper: see `tremaux.explain`."
        )
    else:
        cause = (
            f"{name}() went deeper than max_depth={max_depth:,}. The recursion may have no end: "
            "does every call come nearer to a base case? If it is this deep, raise max_depth."
        )
    return DepthError(cause).with_traceback(entries[0])
