"""Where the threads of all sites meet at the end of a round, so that they need no new orders."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from threading import Condition

HAS_EXPLORED, MUST_STOP = 1, 2
"""The bits of a vote."""
ROLL_CALL = -1
"""In the place of a depth: the vote by which a thread says that it has begun the slice."""
MOST_OVERTIME = 0.2  # seconds
Place = tuple[str, int, int]
"""Who meets, "threads" or "sites"; the serial number of a slice; and the depth of a round."""


@dataclass(frozen=True)
class Crew:
    """The threads of one site that are given one slice."""

    serial: int
    threads: int


class Barrier:
    def __init__(self) -> None:
        self._votes: dict[Place, list[int]] = defaultdict(list)
        self._changed = Condition()
        self._behind: set[int] = set()
        """The threads that have not yet seen that their slice is over."""

    @contextmanager
    def working(self, thread: int, deadline: float) -> Iterator[Callable[[], bool]]:
        """Gives a test of whether to stop. While another thread is held up, as when its table
        grows, this one works on: the next slice could not begin in any case."""

        def is_time_up() -> bool:
            if (late := time.perf_counter() - deadline) > 0:
                self._behind.discard(thread)
            return late > (MOST_OVERTIME if self._behind else 0)

        self._behind.add(thread)
        try:
            yield is_time_up
        finally:
            self._behind.discard(thread)

    def vote(self, place: Place, vote: int) -> tuple[int, int]:
        """Returns how many have voted there, and all the bits of their votes."""
        with self._changed:
            self._votes[place].append(vote)
            self._changed.notify_all()
            return self._tally(place)

    def tally(self, place: Place, voters: int, seconds: float) -> tuple[int, int]:
        """The same, once all have voted or the time is up."""
        with self._changed:
            self._changed.wait_for(lambda: len(self._votes[place]) >= voters, seconds)
            return self._tally(place)

    def _tally(self, place: Place) -> tuple[int, int]:
        bits = 0
        for vote in self._votes[place]:
            bits |= vote
        return len(self._votes[place]), bits

    def forget(self, serial: int) -> None:
        """Drop the votes of earlier slices."""
        with self._changed:
            for place in [place for place in self._votes if place[1] < serial]:
                del self._votes[place]
