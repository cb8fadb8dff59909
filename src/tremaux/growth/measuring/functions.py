"""Time a Python function."""

import inspect
import statistics
import sys
import time
import tracemalloc
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from tremaux.errors import InputError
from tremaux.growth.measuring.schedule import Clock, TooLarge, Visit, collect
from tremaux.growth.timings import Timings
from tremaux.support.memory import without_collections

VISIT_SECONDS, VISIT_CALLS = 0.001, 25
"""A visit repeats a quick call, up to either limit."""
QUICK = 2e-5


def measure(
    function: Callable[[Any], object],
    make_input: Callable[[int], object] | None = None,
    sizes: Iterable[int] | None = None,
    budget: float = 10,
    *,
    memory: bool = False,
    clock: Clock = time.perf_counter,
) -> Timings:
    """Time `function(make_input(n))` for a range of sizes n, in about `budget` seconds at most.

    Every call gets an input of its own, made outside the clock; without `make_input` it gets n.
    An iterator that it returns is consumed inside the clock, and its `functools.cache` is emptied
    before. With `memory`, one more call of each size finds the peak of what Python and NumPy
    allocate. A call is never interrupted.

    >>> timings = measure(sorted, lambda n: list(range(n)), sizes=[10, 100, 1000], budget=1)
    >>> timings.sizes
    (10, 100, 1000)
    """
    _check_takes_one(function, "its input")
    _check_takes_one(make_input or int, "the size")
    if inspect.iscoroutinefunction(function) or inspect.isasyncgenfunction(function):
        raise InputError("an async function only starts its work: time `asyncio.run` of it")
    return collect(_Calls(function, make_input or int, clock), sizes, budget, memory, clock)


def _check_takes_one(function: object, what: str) -> None:
    if not callable(function):
        raise InputError(f"a function is needed, not {function!r}")
    try:
        inspect.signature(function, follow_wrapped=False).bind(None)
    except ValueError:  # a built-in need not have a signature
        pass
    except TypeError as error:
        name = getattr(function, "__name__", "the function")
        raise InputError(f"{name} must take {what} as its one argument: {error}") from None


@dataclass
class _Calls:
    function: Callable[[Any], object]
    make_input: Callable[[int], object]
    clock: Clock
    primer: int | None = None
    """A small size to run just before each timing, so that the code is back in the cache.

    It is set only where calls are so quick that this would show.
    """
    has_run: bool = False

    def visit(self, n: int, chill: int | None = None) -> Visit:
        began = self.clock()
        try:
            calls = [self._call(n, chill)]
            while len(calls) < VISIT_CALLS and self.clock() - began < VISIT_SECONDS:
                calls.append(self._call(n, chill))
        except (RecursionError, MemoryError) as error:
            if not self.has_run:
                raise
            raise TooLarge(f"size {n:,} raised {type(error).__name__}") from error
        seconds = sorted(call.seconds for call in calls)
        if self.primer is None and seconds[0] < QUICK:
            self.primer = n
        self.has_run = True
        quarter = (len(seconds) + 1) // 4
        middle = seconds[quarter : len(seconds) - quarter]
        return Visit(statistics.fmean(middle), min(call.making for call in calls))

    def _call(self, n: int, chill: int | None) -> Visit:
        # A collection costs in proportion to all that the process holds, not to the input.
        with without_collections():
            making, argument = self._timed(self.make_input, n, consumes=False)
            if chill:
                self.make_input(chill)
            if self.primer:  # making a large input pushes the code out of the caches
                self._timed(self.function, self.make_input(self.primer))
            self._forget()
            return Visit(self._timed(self.function, argument)[0], making)

    def _forget(self) -> None:
        """Empty the cache of a memoised function, or it would seem to take constant time."""
        if hasattr(self.function, "cache_clear"):
            self.function.cache_clear()

    def _timed(
        self, function: Callable[[Any], object], argument: object, consumes: bool = True
    ) -> tuple[float, object]:
        clock, before = self.clock, _usage()
        began = clock()
        result = function(argument)
        if consumes and hasattr(result, "__next__"):
            _consume(result)
        seconds = clock() - began
        worked, waits, evictions = (now - then for then, now in zip(before, _usage(), strict=True))
        if evictions and not waits and clock is time.perf_counter:
            seconds = min(seconds, worked)  # the rest of the time went to other programs
        return seconds, result

    def peak_bytes(self, n: int) -> int:
        self._forget()
        return peak_bytes(lambda made: _consume(self.function(made)), self.make_input(n))


def peak_bytes(function: Callable[[Any], object], argument: object) -> int:
    """The most that Python and NumPy allocate during one call."""
    was_tracing = tracemalloc.is_tracing()
    tracemalloc.start()
    try:
        tracemalloc.reset_peak()
        before, _ = tracemalloc.get_traced_memory()
        function(argument)
        return tracemalloc.get_traced_memory()[1] - before
    finally:
        if not was_tracing:
            tracemalloc.stop()


def _consume(result: object) -> None:
    if isinstance(result, Iterator):
        deque(result, maxlen=0)


def _usage() -> tuple[float, int, int]:
    """Processor seconds, and how often this process has given up its core and been put off it."""
    if sys.platform == "win32":
        return 0, 0, 0
    import resource

    usage = resource.getrusage(resource.RUSAGE_SELF)
    return time.process_time(), usage.ru_nvcsw, usage.ru_nivcsw
