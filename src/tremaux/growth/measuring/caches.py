"""Tell a function that grows too fast from one whose data has only outgrown a cache.

The *excess* is the measured time divided by what the bound allows. A cache raises it once, and then
it levels off. Under a wrong bound it keeps rising. So the function is run at larger sizes.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from tremaux.growth.classes import GROWTHS, TIMES_LOG, Floats
from tremaux.growth.evidence import CACHE_RISE, SLOWEST_MEMORY
from tremaux.growth.fitting import Fit
from tremaux.growth.measuring.functions import measure, peak_bytes
from tremaux.growth.measuring.schedule import Clock

CACHED_BYTES, MOST_BYTES = 2**20, 2**29
SMALL, FEWEST_SMALL = 6000, 8
# The signs of a factor of log n:
LOG_RISE = 1.45  # the time per item rises by at least this factor,
LONG_CLIMB = 25  # while n grows by at least this one,
STEADY = 3  # and no third of that range climbs this many times more than another.
# When the data doubles, an excess that grows by
LEVEL = 1.2  # less than this factor has levelled off,
STEEP = 1.6  # and by more than this one is not due to a cache.
FEWEST_ROUNDS = 3


@dataclass
class Caches:
    function: Callable[[Any], object]
    make_input: Callable[[int], object]
    clock: Clock

    def has_log_factor(self, found: Fit) -> bool:
        """Whether the time of each item climbs steadily while all the data fits in a cache."""
        sizes, times = (part[found.series.sizes <= SMALL] for part in found.series[:2])
        if found.best != "n log n" or len(sizes) < FEWEST_SMALL:
            return False
        logs, each = np.log(sizes), _each(sizes, times, "n")
        climbs = np.diff(np.interp(np.linspace(logs[each.argmin()], logs[-1], 4), logs, each))
        return bool(
            sizes[-1] >= LONG_CLIMB * sizes[each.argmin()]
            and 0 < climbs.max() < STEADY * climbs.min()
            and climbs.sum() > math.log(LOG_RISE)
            and self._bytes(sizes[-1]) <= CACHED_BYTES
        )

    def may_explain(self, found: Fit, bound: str) -> bool:
        """Whether there is an excess over `bound` that data leaving a cache could cause."""
        each, top = _each(*found.series[:2], bound), found.series.sizes[-1]
        is_gentle = found.is_at_most(bound) and set(found.doubts(bound)) <= {TIMES_LOG.get(bound)}
        least = CACHE_RISE if is_gentle else 1
        return bool(
            math.log(least) < each[-1] - each.min() < math.log(SLOWEST_MEMORY)
            and top ** _power(bound) >= SMALL / 4
            and self._bytes(top) * 16 > CACHED_BYTES
        )

    def further_rise(self, found: Fit, bound: str, seconds: float) -> float | None:
        """The smallest factor by which the excess grows when the data doubles, at larger sizes.

        None if there is no time to follow it.
        """
        top, slowest, power = int(found.series.sizes[-1]), found.series.times[-1], _power(bound)
        if slowest * 4**2 > seconds:
            return None
        size, began = self._bytes(top), self.clock()
        self.make_input(top)
        making = self.clock() - began
        sizes = [top // 4, top // 2, top] + [
            top * factor
            for factor in (2, 4, 8, 16)
            if size * factor**power <= MOST_BYTES
            and FEWEST_ROUNDS * (making * factor**power + slowest * factor**2) <= seconds
        ]
        sizes = sizes[-4 if len(sizes) > 5 else -3 :]
        for times in self._fastest(sizes, seconds / FEWEST_ROUNDS):
            rise = math.exp(np.diff(_each(np.array(sizes, float), times, bound)).min() / power)
            if rise >= STEEP:
                break
        return rise

    def _fastest(self, sizes: list[int], seconds: float) -> Iterator[Floats]:
        """Yield the best time so far for each size. One round alone could be spoilt by other
        programs.
        """
        times, rounds = np.full(len(sizes), np.inf), 0
        while rounds < FEWEST_ROUNDS:
            timings = measure(self.function, self.make_input, sizes, seconds, clock=self.clock)
            reached = times[: len(timings.seconds)]
            np.minimum(reached, timings.seconds, out=reached)
            rounds += timings.rounds or 1
            yield times

    def _bytes(self, n: float) -> int:
        return peak_bytes(lambda size: self.function(self.make_input(size)), int(n))


def _each(sizes: Floats, times: Floats, bound: str) -> Floats:
    """The log of the time for each operation that `bound` allows."""
    return np.log(times) - GROWTHS[bound].log(sizes)


def _power(bound: str) -> float:
    """How the data may grow with n: a matrix of side n holds n^2 numbers."""
    return max(GROWTHS[bound].exponent or 1, 1)
