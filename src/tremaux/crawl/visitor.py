"""Get each URL's visit once: from the site so far, from the checkpoint, or by a request."""

import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from itertools import chain

from tremaux.crawl import urls
from tremaux.crawl.checkpoint import Checkpoint
from tremaux.crawl.fetching.fetcher import TICK, Fetcher
from tremaux.crawl.parsing.reading import Reader
from tremaux.crawl.records import PRIVATE, Reply, Visit, Want
from tremaux.crawl.settings import Progress, Settings
from tremaux.crawl.site import Site
from tremaux.crawl.start import Start
from tremaux.errors import Timeout


class Stopped(Exception):
    """Another thread has ended the crawl."""


class Visitor:
    """It also keeps time, for the timeout, the progress line and the checkpoint."""

    def __init__(self, start: Start, settings: Settings, site: Site) -> None:
        self._start, self._settings, self._site = start, settings, site
        self.reader = Reader(settings, start.mount)
        self.fetcher = Fetcher(start, settings, self)
        self.stop = threading.Event()
        self._checkpoint: Checkpoint | None = None
        self._saved: dict[str, Visit] = {}
        self._is_saved = True
        self._began = self._next_tick = 0.0

    @contextmanager
    def working(self) -> Iterator[None]:
        self._began = time.monotonic()
        with ExitStack() as stack:
            if (path := self._settings.checkpoint) is not None:
                self._checkpoint = Checkpoint(path, self._start, self._settings)
                stack.enter_context(self._checkpoint.store.locked())
                self._saved = self._checkpoint.load()
                if pages := sum(visit.is_page for visit in self._saved.values()):
                    self._site.notes.append(f"pages restored from {path}: {pages:,}")
            stack.callback(self.fetcher.close)
            try:
                yield
            except BaseException:
                if not self._is_saved:
                    self._save("unfinished")
                raise
            self._save("cut short" if self._site.cut_short else "finished")

    def expect(self, soon: Iterable[str], first: bool = False) -> None:
        self.fetcher.expect(filter(self._is_unknown, soon), first)

    def visit(self, url: str, more: float) -> tuple[Visit, Reply | None]:
        """The reply comes too, if it is new. `more` is as for `Fetcher.take`."""
        self.tick()
        known = self._site.visits.get(url)
        if known and not (known.skipped == PRIVATE and url in self.fetcher.vouched):
            return known, None
        reply = None
        if (visit := self._saved.get(url)) is None:
            reply = self.fetcher.take(url, more)
            visit = self._unless_twin(url, self.reader.read(url, reply))
            self._is_saved = self._is_saved and bool(visit.error or visit.skipped)
        self._site.visits[url] = visit
        if visit.private:
            self.fetcher.vouched.update(visit.links, visit.assets, [visit.redirect])
        if visit.cut:
            self._site.cut(f"{url} is too large (--max-size) or too deeply nested to read in full")
        return visit, reply

    def tick(self) -> None:
        if self.stop.is_set():
            raise Stopped
        if (now := time.monotonic()) < self._next_tick:
            return
        self._next_tick, seconds = now + TICK / 2, now - self._began
        if (timeout := self._settings.timeout) is not None and seconds >= timeout:
            self._site.cut("its time ran out (--timeout)")
            raise Timeout(f"the crawl was stopped after its timeout of {timeout:g} s", self._site)
        if self._settings.progress:
            self._settings.progress(Progress(len(self._site.pages), self.fetcher.waiting, seconds))
        if self._checkpoint and now >= self._checkpoint.due and not self._is_saved:
            self._save("unfinished")

    def want(self, url: str) -> Want:
        if self._site.pages and not self._site.scope.reads(url):  # the start may lead anywhere
            return Want.STATUS
        return Want.PAGE_OR_STYLE if self._settings.broken else Want.PAGE

    def would_follow(self, url: str) -> bool:
        return self._is_unknown(url) and self._site.scope.visits(url)

    def _is_unknown(self, url: str) -> bool:
        return url not in self._site.visits and url not in self._saved

    def _unless_twin(self, url: str, visit: Visit) -> Visit:
        """`a/` and `a/index.html` with the same content are one page."""
        twin = urls.twin(url)
        if twin and twin in self._site.pages and self._site.visits[twin].digest == visit.digest:
            return Visit(visit.status, redirect=twin, private=visit.private)
        return visit

    def _save(self, state: str) -> None:
        if self._checkpoint:
            new = (item for item in self._site.visits.items() if item[0] not in self._saved)
            self._checkpoint.save(chain(self._saved.items(), new), state)
            self._is_saved = True
