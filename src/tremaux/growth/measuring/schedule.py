"""Choose which sizes to time, how often and in what order, for a function or a program.

A *visit* times one size once. The sizes form a ladder, and each one with its first timing is a
*rung*.
"""

import math
import random
import statistics
from collections.abc import Callable, Iterable
from typing import NamedTuple, Protocol

from tremaux.errors import InputError
from tremaux.growth.timings import FEWEST_SIZES, Timings

Clock = Callable[[], float]

SMALLEST, LARGEST = 4, 10**9
ENOUGH_SIZES, MOST_SIZES = 8, 24
MOST_ROUNDS = 40
WIDEST_RANGE = 4096
LONG_ENOUGH = 0.02
"""Seconds. Longer calls add little but the effects of caches and of other programs."""
CACHED_SIZE = 50_000
"""About where a list of Python objects outgrows a core's own cache."""
CACHE_MISSES, BRIEF_MAKING = 1e-5, 1e-4
"""Seconds. A call under `CACHE_MISSES` mostly waits for memory, because making its input has
emptied the cache. For such calls, only inputs that are made within `BRIEF_MAKING` are used.
"""
NO_TIME_FOR_PAIRS = 1000
"""Past this size, a call that is still under `CACHE_MISSES` cannot be doing quadratic work."""
RISE = 30
"""A call this many times slower than the fastest has left its fixed overhead behind."""


class TooLarge(Exception):
    """This size cannot be run; the message says why."""


class Visit(NamedTuple):
    seconds: float
    """Of one run, on fresh input."""
    making: float
    """The seconds that its input took."""


class Subject(Protocol):
    def visit(self, n: int, chill: int | None = None) -> Visit:
        """With `chill`, an input of that size is made as well, and pushes this one out of cache."""

    def peak_bytes(self, n: int) -> int: ...


class _Rung(NamedTuple):
    size: int
    seconds: float
    making: float
    cost: float
    """The seconds of the whole visit."""


def collect(
    subject: Subject, sizes: Iterable[int] | None, budget: float, memory: bool, clock: Clock
) -> Timings:
    """Warm up, climb to the largest size, and then visit all sizes in shuffled rounds."""
    check_budget(budget)
    given = None if sizes is None else _checked(sizes)
    began = clock()
    rungs: list[_Rung] = []
    notes, is_short = [], False
    try:
        subject.visit(given[0] if given else SMALLEST)  # the first call may import or compile
        # However long that took, something must be left for measuring.
        deadline = max(began + budget, clock() + budget / 2)
        if given:
            _follow(subject, given, rungs, deadline, clock)
            is_short = len(rungs) < len(given)
        else:
            _climb(subject, rungs, deadline, clock)
            is_short = _is_short(rungs)
        if is_short:
            notes.append(f"No size above {rungs[-1].size:,} was measured: the budget ran out.")
    except TooLarge as cause:
        if len(rungs) < FEWEST_SIZES:
            raise InputError(f"{cause}, which leaves fewer than {FEWEST_SIZES} sizes") from None
        notes.append(f"No size above {rungs[-1].size:,} was measured: {cause}.")
    chill = None
    if given is None:
        is_quick = min(rung.seconds for rung in rungs[-3:]) < CACHE_MISSES
        rungs = _thinned(_briefly_made(rungs) if is_quick else rungs)
        # Large inputs are out of cache when timed. Make the small ones so too, to compare fairly.
        if is_quick and rungs[-1].making > rungs[-1].seconds:
            chill = rungs[-1].size
            rungs = [_rung(subject, rung.size, clock, chill) for rung in rungs]
    peaks = tuple(subject.peak_bytes(rung.size) for rung in rungs) if memory else ()
    rounds = _rounds(subject, rungs, chill, deadline, clock)
    chosen = tuple(rung.size for rung in rungs)
    return Timings(chosen, _typical(rounds), peaks, len(rounds), tuple(notes), is_short)


def check_budget(budget: float) -> None:
    if not (isinstance(budget, int | float) and 0 < budget < math.inf):
        raise InputError(f"budget must be a number of seconds above 0, not {budget!r}")


def _checked(sizes: Iterable[int]) -> list[int]:
    listed = list(sizes)
    for n in listed:
        if not (hasattr(n, "__float__") and 1 <= n < math.inf and n == int(n)):
            raise InputError(f"a size must be a whole number, 1 or more, not {n!r}")
    if len(set(listed)) < FEWEST_SIZES:
        raise InputError(f"give at least {FEWEST_SIZES} different sizes, not {len(set(listed))}")
    return sorted({int(n) for n in listed})


def _rung(subject: Subject, n: int, clock: Clock, chill: int | None = None) -> _Rung:
    began = clock()
    return _Rung(n, *subject.visit(n, chill), clock() - began)


def _follow(
    subject: Subject, sizes: list[int], rungs: list[_Rung], deadline: float, clock: Clock
) -> None:
    for n in sizes:
        if len(rungs) >= FEWEST_SIZES and clock() + rungs[-1].seconds > deadline:
            return
        rungs.append(_rung(subject, n, clock))


def _climb(subject: Subject, rungs: list[_Rung], deadline: float, clock: Clock) -> None:
    """Append larger and larger sizes until they are slow enough, or half the time is gone."""
    budget, n = deadline - clock(), SMALLEST
    while n <= LARGEST:
        rungs.append(_rung(subject, n, clock))
        if len(rungs) >= FEWEST_SIZES:
            if clock() > deadline - budget / 2:
                return
            if _is_top(rungs, budget):
                # Time it again, in case a passing delay only made it seem slow.
                again = _rung(subject, n, clock)
                rungs[-1] = _Rung._make(map(min, rungs[-1], again))
                if _is_top(rungs, budget):
                    return
        n += _stride(rungs)


def _is_top(rungs: list[_Rung], budget: float) -> bool:
    top, before = rungs[-1], rungs[-2]
    fastest = min(rung.seconds for rung in rungs)
    is_next_too_long = top.seconds**2 > before.seconds * budget / 15
    if is_next_too_long and top.seconds > 2 * fastest:
        return True
    if len(rungs) < ENOUGH_SIZES:
        return False
    has_risen = top.seconds > RISE * fastest
    if top.making - min(rung.making for rung in rungs) > (
        LONG_ENOUGH if has_risen else budget / 50
    ):
        return True
    enough = LONG_ENOUGH / 10 if top.size > CACHED_SIZE else max(LONG_ENOUGH, budget / 100)
    return has_risen and top.seconds > enough


def _is_short(rungs: list[_Rung]) -> bool:
    top = rungs[-1]
    if top.size > (NO_TIME_FOR_PAIRS if top.seconds < CACHE_MISSES else CACHED_SIZE / 4):
        return False
    return top.seconds < max(LONG_ENOUGH / 4, RISE * min(rung.seconds for rung in rungs))


def _stride(rungs: list[_Rung]) -> int:
    """How far to go next: never so far that an exponential time would more than treble."""
    top = rungs[-1]
    if top.size < 48:  # where an exponential can still hide behind the overhead
        stride = top.size / 4
    else:
        is_flat = top.seconds < 1.5 * min(rung.seconds for rung in rungs)
        stride = top.size * (1 if is_flat else 0.42)
    if len(rungs) > 1 and top.seconds > rungs[-2].seconds > 0:
        rate = math.log(top.seconds / rungs[-2].seconds) / (top.size - rungs[-2].size)
        stride = min(stride, math.log(3) / rate)
    return max(1, round(stride))


def _briefly_made(rungs: list[_Rung]) -> list[_Rung]:
    quickest = min(rung.making for rung in rungs)
    brief = [rung for rung in rungs if rung.making < quickest + BRIEF_MAKING]
    return rungs[: max(len(brief), 2 * ENOUGH_SIZES)]


def _thinned(rungs: list[_Rung]) -> list[_Rung]:
    """At most `MOST_SIZES`, without the smallest ones unless they show the overhead."""
    top = rungs[-1]
    kept = [r for r in rungs if r.size * WIDEST_RANGE >= top.size or r.seconds * RISE > top.seconds]
    ratio = (top.size / kept[0].size) ** (1 / (MOST_SIZES - 1))
    if len(kept) <= MOST_SIZES:
        return kept
    wanted = [kept[0].size * ratio**i for i in range(MOST_SIZES)]
    return sorted({min(kept, key=lambda r: abs(math.log(r.size / n))) for n in wanted})


def _rounds(
    subject: Subject, rungs: list[_Rung], chill: int | None, deadline: float, clock: Clock
) -> list[list[float]]:
    """The seconds of each size in each round, shuffled so that a busy spell favours no size."""
    rounds = [[rung.seconds for rung in rungs]]
    order, shuffle = list(range(len(rungs))), random.Random(0).shuffle
    while len(rounds) < MOST_ROUNDS and clock() + sum(rung.cost for rung in rungs) < deadline:
        shuffle(order)
        seconds = {}
        for i in order:
            if clock() + rungs[i].cost > deadline:
                return rounds
            try:
                seconds[i] = subject.visit(rungs[i].size, chill).seconds
            except TooLarge:
                return rounds
        rounds.append([seconds[i] for i in range(len(rungs))])
    return rounds


def _typical(rounds: list[list[float]]) -> tuple[float, ...]:
    """Each size's median, after dividing out how fast the machine was in each round."""
    medians = [statistics.median_low(column) for column in zip(*rounds, strict=True)]
    levelled = []
    for row in rounds:
        ratios = [t / median for t, median in zip(row, medians, strict=True) if t and median]
        pace = statistics.median_low(ratios or [1])
        levelled.append([t / pace for t in row])
    return tuple(statistics.median_low(column) for column in zip(*levelled, strict=True))
