"""What a host may expect of a crawler: a steady pace, and patience."""

import asyncio
import email.utils
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from datetime import UTC

REMOTE_DELAY = 0.1
LONGEST_WAIT = 30.0
# Seconds before giving up on a host that only ever answers that it is busy.
PATIENCE = 300.0
LONGEST_SLOWDOWN = 2.0
BUSY = (429, 503)


class Pace:
    """Spaces the requests to one host. They go in the order in which they come."""

    def __init__(self, delay: float) -> None:
        self.delay = delay
        self._slowdown = 0.0
        self._last = self._paused_until = float("-inf")
        self._line = asyncio.Lock()
        self._busy_since: float | None = None
        self.is_given_up = False

    @asynccontextmanager
    async def turn(self, slots: asyncio.Semaphore) -> AsyncIterator[None]:
        """Hold one of the crawl's `slots`, but not while waiting: other hosts can use it."""
        async with self._line:
            await slots.acquire()
            while not self.is_given_up and (wait := self._next() - time.monotonic()) > 0:
                slots.release()
                await asyncio.sleep(wait)
                await slots.acquire()
            self._last = time.monotonic()
        try:
            yield
        finally:
            slots.release()

    def back_off(self, retry_after: str | None, attempt: int) -> None:
        """The host is busy: pause every request to it, and go on more slowly."""
        now, wait = time.monotonic(), _seconds(retry_after)
        self._busy_since = self._busy_since or now
        self.is_given_up |= now - self._busy_since > PATIENCE
        wait = min(0.5 * 2**attempt if wait is None else wait, LONGEST_WAIT)
        self._paused_until = max(self._paused_until, now + wait)
        self._slowdown = min(max(self._slowdown * 1.5, 0.05), LONGEST_SLOWDOWN)

    def recover(self) -> None:
        self._busy_since = None
        self._slowdown = self._slowdown * 0.8 if self._slowdown > 0.001 else 0.0

    def _next(self) -> float:
        return max(self._last + self.delay + self._slowdown, self._paused_until)


def _seconds(retry_after: str | None) -> float | None:
    """The header is a number of seconds or a date, which is in UTC even if it names no zone."""
    if retry_after is None:
        return None
    try:
        if retry_after.isdigit():
            return float(retry_after)
        date = email.utils.parsedate_to_datetime(retry_after)
        return date.replace(tzinfo=date.tzinfo or UTC).timestamp() - time.time()
    except (ValueError, OverflowError):
        return None
