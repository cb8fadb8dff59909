"""Memory for compiled code, and how much of it this process may use."""

import ctypes
import gc
import mmap
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from tremaux.errors import MemoryLimit

FALLBACK = 4 * 2**30
AMPLE = 32 * 2**30
_CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")
_NO_RESERVE = getattr(mmap, "MAP_NORESERVE", 0x4000 if sys.platform == "linux" else 0)
"""Without it, Linux counts room that is never touched, and may then refuse the process a fork."""


class Memory:
    """Zeroed words. Pages that are never touched cost nothing."""

    def __init__(self, words: int, hint: int | None = None) -> None:
        private = {"flags": mmap.MAP_PRIVATE | _NO_RESERVE} if hasattr(mmap, "MAP_PRIVATE") else {}
        try:
            pages = mmap.mmap(-1, 8 * max(words, 1), **private)
        except OSError:
            raise MemoryLimit(
                f"the system refused the search {words >> 17:,} MiB more of address space. Raise "
                "`ulimit -v`, or lower max_memory"
            ) from None
        self._pages, self.bytes = pages, memoryview(pages)
        self.advise(hint)
        self.words = self.bytes.cast("q")
        self.address = ctypes.addressof(ctypes.c_char.from_buffer(self.bytes))

    def advise(self, hint: int | None) -> None:
        if hint is not None:
            with suppress(OSError):
                self._pages.madvise(hint)


def default_limit() -> int:
    """Half of the machine's or the container's memory, and less under `ulimit -v`."""
    if not hasattr(os, "sysconf"):
        return FALLBACK
    limits = [os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") // 2]
    for path in _CONTAINER_LIMITS:
        with suppress(OSError, ValueError):
            limits.append(int(Path(path).read_text()) // 2)
    if address_space := _address_space():
        limits.append(address_space // 16)  # several lists each reserve room for the worst case
    return min(limits)


def scaled(size: int) -> int:
    """How much to reserve for the worst case. Unused memory is free, but for `ulimit -v`."""
    return min(size, size * (_address_space() or AMPLE) // AMPLE)


def _address_space() -> int | None:
    with suppress(ImportError):
        import resource

        limit = resource.getrlimit(resource.RLIMIT_AS)[0]
        return None if limit == resource.RLIM_INFINITY else limit
    return None


def in_use() -> int:
    """Resident bytes; where the system does not tell, the most so far, or else 0."""
    with suppress(OSError):
        return int(Path("/proc/self/statm").read_bytes().split()[1]) * os.sysconf("SC_PAGE_SIZE")
    with suppress(ImportError):
        import resource

        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return 0


@contextmanager
def without_collections() -> Iterator[None]:
    """Pause the garbage collector, which would scan new objects again and again."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()
