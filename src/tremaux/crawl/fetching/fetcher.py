"""Replies on demand, with the next few requests already under way."""

from collections import deque
from collections.abc import Iterable
from concurrent.futures import Future, wait
from functools import cached_property
from typing import TYPE_CHECKING, Protocol, TypeVar

from tremaux.crawl import urls
from tremaux.crawl.records import PRIVATE, Reply, Want
from tremaux.crawl.settings import Settings
from tremaux.crawl.start import Start
from tremaux.support.extras import need

if TYPE_CHECKING:
    from tremaux.crawl.fetching.thread import Web

T = TypeVar("T")

TICK = 0.1
AHEAD = 3  # requests, for each connection
MOST_HELD = 2**25  # bytes of replies that came before their turn
OVERHEAD = 2**10  # of each


class Taker(Protocol):
    def want(self, url: str) -> Want:
        """What to read of `url`."""

    def would_follow(self, url: str) -> bool:
        """Whether a redirect to `url` will lead to its being taken."""

    def tick(self) -> None:
        """Called while waiting. It may raise."""


class Fetcher:
    """Requests URLs ahead of the crawl, in the order in which it expects to need them.

    If replies come in time, it stays only a few ahead, so that a crawl stays lazy. While one is
    late it keeps every connection busy, so that a slow host holds up no other.

    While one is awaited the connections are kept busy, so a slow host holds up no other.
    """

    def __init__(self, start: Start, settings: Settings, taker: Taker) -> None:
        self._start, self._settings, self._taker = start, settings, taker
        self._expected: deque[str] = deque()
        self._unasked: set[str] = set()
        self._asked: set[str] = set()
        self._ready: dict[str, Reply] = {}
        self._held = 0
        self._redirected_to: set[str] = set()
        self.vouched = {start.url}
        """The URLs that may have a private address: the user, a file or a private site named them.
        """

    @property
    def waiting(self) -> int:
        return len(self._unasked) + len(self._asked) + len(self._ready)

    def expect(self, soon: Iterable[str], first: bool = False) -> None:
        """Queue URLs to request: after those expected so far, or with `first` before them."""
        remote = [url for url in soon if url.startswith(urls.WEB) and self._is_new(url)]
        self._unasked.update(remote)
        if first:
            self._expected.extendleft(reversed(remote))
        else:
            self._expected.extend(remote)

    def forget(self) -> None:
        """Nothing is expected any more."""
        self._expected.clear()
        self._unasked.clear()

    def take(self, url: str, more: float) -> Reply:
        """The reply for `url`. While waiting, ask ahead for at most `more` other URLs."""
        if not url.startswith(urls.WEB):
            assert self._start.folder
            return self._start.folder.get(url, self._taker.want(url))
        reply = self._take(url, more)
        # It was refused as private, but a trusted page has named it since. Ask again.
        if reply.skipped == PRIVATE and url in self.vouched:
            return self._take(url, more)
        return reply

    def download(self, url: str, limit: int) -> Reply:
        """A body of any type."""
        return self._wait(self._web.download(url, url in self.vouched, limit))

    def sitemaps(self, url: str) -> list[str]:
        return self._wait(self._web.sitemaps(url, url in self.vouched))

    def close(self) -> None:
        if "_web" in vars(self):
            self._web.close()

    def _is_new(self, url: str) -> bool:
        return url not in self._asked and url not in self._ready

    def _take(self, url: str, more: float) -> Reply:
        self._unasked.discard(url)
        if self._is_new(url):
            self._ask([url])
        self._collect(0)
        self._ask_ahead(len(self._asked) + len(self._ready), more)
        while url not in self._ready:
            self._ask_ahead(len(self._asked), more)
            self._collect(TICK)
            if url not in self._ready:  # or a timeout would lose it
                self._taker.tick()
        reply = self._ready.pop(url)
        self._held -= len(reply.body) + OVERHEAD
        return reply

    def _ask_ahead(self, ahead: int, more: float) -> None:
        """In batches, since each costs a switch of threads."""
        room: float = AHEAD * self._settings.concurrency - ahead
        if room < self._settings.concurrency or self._held > MOST_HELD:
            return
        room = min(room, more + 1 - len(self._asked) - len(self._ready))
        batch: list[str] = []
        while self._expected and len(batch) < room:
            if (url := self._expected.popleft()) in self._unasked:
                self._unasked.remove(url)
                batch.append(url)
        if batch:
            self._ask(batch)

    def _ask(self, batch: list[str]) -> None:
        self._asked.update(batch)
        self._web.ask([(url, self._taker.want(url), url in self.vouched) for url in batch])

    def _collect(self, patience: float) -> None:
        for url, reply in self._web.replies(patience):
            self._asked.remove(url)
            self._ready[url] = reply
            self._held += len(reply.body) + OVERHEAD
            if url in self._redirected_to:  # one step ahead at most: the chain may have no end
                self._redirected_to.remove(url)
            elif (target := reply.redirect) and self._taker.would_follow(target):
                if reply.private:
                    self.vouched.add(target)
                self._redirected_to.add(target)
                self.expect([target], first=True)

    def _wait(self, future: Future[T]) -> T:
        while not wait([future], TICK).done:
            self._taker.tick()
        return future.result()

    @cached_property
    def _web(self) -> "Web":
        """A crawl of a folder never pays for importing aiohttp."""
        need("aiohttp", "crawl")
        from tremaux.crawl.fetching.thread import Web

        return Web(self._start, self._settings)
