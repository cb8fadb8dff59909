"""The search itself: which page comes next.

Requests run ahead on another thread, but pages are taken here one at a time, so their order
depends only on the site.
"""

import math
from collections import Counter, deque
from collections.abc import Generator, Iterable, Iterator
from typing import NamedTuple

from tremaux.crawl import urls
from tremaux.crawl.fetching import addresses
from tremaux.crawl.page import Page
from tremaux.crawl.records import MAX_REDIRECTS, PRIVATE, Reply, Visit
from tremaux.crawl.scope import Scope, Variants, direction
from tremaux.crawl.settings import MAX_PAGES, Settings
from tremaux.crawl.site import LOOP, Site
from tremaux.crawl.start import Start
from tremaux.crawl.visitor import Visitor
from tremaux.errors import InputError

# A site that averages more URLs a page, or longer ones, is taken to be making them up.
URLS_PER_PAGE = 20
URL_LENGTH = 200
MAX_COPIES = 2


class Frame(NamedTuple):
    """The links of one page that are still to be followed."""

    links: Iterator[str]
    depth: int
    digest: int | None = None
    copies: int = 0
    """How many pages in a row before this one had the same content."""
    url: str = ""
    series: int = 0
    """How many links in a row to this page only raised a number in the URL; negative if lowered."""


class Walk:
    def __init__(self, start: Start, settings: Settings) -> None:
        self._start, self._settings = start, settings
        self.site = Site(start.url, Scope(start, settings))
        self.site.notes += start.notes
        self.visitor = Visitor(start, settings, self.site)
        is_finite = start.folder and not settings.span_hosts
        self._max_pages = settings.max_pages or (math.inf if is_finite else MAX_PAGES)
        self._max_urls = URLS_PER_PAGE * max(self._max_pages, MAX_PAGES)
        self._variants = Variants(settings.max_variants)
        self._frames: deque[Frame] = deque()
        """Frames leave on the left. Breadth-first adds them on the right, and depth-first on the
        left.
        """
        self._admitted: dict[str, bool] = {}
        self._reached: dict[str, int] = {}

    def pages(self) -> Generator[Page, None, None]:
        with self.visitor.working():
            yield self._first_page()
            self._add_listed_pages()
            yield from self._follow_all()
            if self._settings.broken:
                yield from self._unlinked_pages()
                self._check_links()

    def _follow_all(self) -> Iterator[Page]:
        while self._frames:
            frame = self._frames[0]
            if (url := next(frame.links, None)) is None:
                self._frames.popleft()
            elif self._admitted.get(url) and self._is_news(url, frame.depth):
                if self._is_full():
                    break
                if page := self._follow(url, frame):
                    yield page

    def _unlinked_pages(self) -> Iterator[Page]:
        """The rest of a folder. They come last, so that the linked pages keep their depths."""
        folder = self._start.folder
        if not (folder and folder.is_whole) or self._settings.depth is not None:
            return
        files = folder.pages(self.site.cut)
        self._add_starts(files)
        yield from self._follow_all()
        failed = {url for url in files if url in self.site.visits and self.site.visits[url].error}
        for _, visit in self.site.holders() if failed else ():
            failed.difference_update(visit.links, visit.assets)  # those are reported as broken
        for url in sorted(failed):
            self.site.cut(f"{url} cannot be read: {self.site.visits[url].error}")

    def _first_page(self) -> Page:
        url = self._start.url
        for _ in range(MAX_REDIRECTS + 1):
            visit, reply = self.visitor.visit(url, more=0)
            if not visit.redirect:
                break
            url = visit.redirect
        if not visit.is_page:
            cause = LOOP if visit.redirect else visit.error or visit.skipped or "not an HTML page"
            raise InputError(f"cannot crawl {url}: {cause}")
        self.site.start = url
        self.site.scope.move(url)
        if self._start.headers and not self._start.is_home(url):
            self.site.notes.append(
                f"the start redirects to {urls.origin(url)}, which was not sent the headers "
                "or the password. To send them, start there"
            )
        self._admitted[url] = True
        return self._enter(url, visit, reply, Frame(iter(()), 0))

    def _add_listed_pages(self) -> None:
        if folder := self._start.folder:
            if self._settings.sitemap or not folder.has_entrance:
                self._add_starts(folder.pages(self.site.cut))
        elif self._settings.sitemap:
            from tremaux.crawl import sitemaps

            listed = sitemaps.read_all(self.site, self.visitor.fetcher, int(self._max_urls) // 2)
            for sitemap, pages in listed.items():
                self.site.sitemaps[sitemap] = Visit(links=self.visitor.reader.shared(pages))
            self._add_starts(url for visit in self.site.sitemaps.values() for url in visit.links)

    def _add_starts(self, starts: Iterable[str]) -> None:
        """They are at depth 0, so breadth first takes them before the links of the first page."""
        starts, first = tuple(starts), self._settings.order == "breadth"
        self.visitor.expect(self._admit(starts), first)
        self._frames.insert(0 if first else len(self._frames), Frame(iter(starts), 0))

    def _is_news(self, url: str, depth: int) -> bool:
        """Under a limit of depth, a shorter way to a page brings more of its links within reach."""
        if url not in self._reached:
            return True
        return self._settings.depth is not None and depth < self._reached[url]

    def _is_full(self) -> bool:
        if len(self.site.pages) >= self._max_pages:
            self.site.cut(f"it reached the limit of {self._max_pages:,} pages (--max-pages)")
            return True
        return self._has_too_many_urls()

    def _has_too_many_urls(self) -> bool:
        reader = self.visitor.reader
        if is_over := max(len(reader.known), reader.characters / URL_LENGTH) > self._max_urls:
            self.site.cut(
                f"it met more than {self._max_urls:,} URLs, or too long ones (--max-pages)"
            )
        return is_over

    def _follow(self, url: str, frame: Frame) -> Page | None:
        """Through any redirects; the page at their end, if it is new."""
        more = self._max_pages - len(self.site.pages) - 1
        for _ in range(MAX_REDIRECTS + 1):
            visit, reply = self.visitor.visit(url, more)
            if visit.is_page:
                is_new = url not in self.site.pages
                page = self._enter(url, visit, reply, frame)
                return page if is_new else None
            if visit.skipped != PRIVATE:  # which a later link may lift
                self._reached[url] = frame.depth
            url = visit.redirect
            if not (url and self.site.scope.visits(url) and self._is_news(url, frame.depth)):
                break
        return None

    def _enter(self, url: str, visit: Visit, reply: Reply | None, frame: Frame) -> Page:
        depth = self._reached[url] = self.site.pages[url] = frame.depth
        is_copy = visit.digest == frame.digest and url.startswith(urls.WEB)
        copies = frame.copies + 1 if is_copy else 0
        if self._settings.depth is None or depth < self._settings.depth:
            series = self._series(frame, url)
            links = Frame(iter(visit.links), depth + 1, visit.digest, copies, url, series)
            self._add_links(links, visit)
        page = Page(url, depth, visit.title, visit.links, visit.matches, reply)
        if self._settings.checkpoint is None:
            visit.matches = ()  # or a wide search would keep the text of the whole site
        return page

    def _series(self, frame: Frame, url: str) -> int:
        """The `Frame.series` of `url`.

        It is 0 where requests have no delay, since an endless series then soon meets the limit of
        pages.
        """
        if not url.startswith(urls.WEB) or not self._is_paced(url):
            return 0
        step = direction(frame.url, url)
        return frame.series + step if frame.series * step > 0 else step

    def _is_paced(self, url: str) -> bool:
        delay = self._settings.delay
        return not addresses.is_this_machine(urls.hostname(url)) if delay is None else delay > 0

    def _add_links(self, frame: Frame, visit: Visit) -> None:
        if objection := self._objection(frame):
            if any(u not in self._admitted and self.site.scope.visits(u) for u in visit.links):
                self.site.cut(objection)
            return
        first = self._settings.order == "depth"
        self.visitor.expect(self._admit(visit.links), first)
        self._frames.insert(0 if first else len(self._frames), frame)

    def _objection(self, frame: Frame) -> str | None:
        if frame.copies >= MAX_COPIES:
            return "one page comes back under ever new URLs, as from a catch-all route"
        if abs(frame.series) >= (most := self._settings.max_variants):
            return f"more than {most:,} pages in a row differ only in a number (--max-variants)"
        return None

    def _admit(self, links: Iterable[str]) -> list[str]:
        """Judge those that are new, and return the ones to visit."""
        admitted = []
        for url in links:
            if url not in self._admitted:
                is_wanted = self.site.scope.visits(url)
                if is_wanted and (objection := self._variants.objection(url)):
                    self.site.cut(objection)
                    is_wanted = False
                self._admitted[url] = is_wanted
                if is_wanted:
                    admitted.append(url)
        return admitted

    def _check_links(self) -> None:
        """Try all that the pages point to; then where that redirects, or what it imports."""
        self.visitor.fetcher.forget()
        seen: set[str] = set()
        found = [url for _, visit in self.site.holders() for url in visit.links + visit.assets]
        for _ in range(MAX_REDIRECTS + 1):
            due = _by_turns(u for u in dict.fromkeys(found) if u not in seen and self._checks(u))
            seen.update(due)
            self.visitor.expect(due)
            found = []
            for url in due:
                visit, _ = self.visitor.visit(url, more=math.inf)
                if visit.redirect:
                    found.append(visit.redirect)
                elif visit.assets and not visit.is_page:
                    self.site.styles.append(url)
                    found += visit.assets
                if self._has_too_many_urls():
                    return

    def _checks(self, url: str) -> bool:
        return url not in self.site.pages and self.site.scope.checks(url)


def _by_turns(found: Iterable[str]) -> list[str]:
    """The hosts take turns, so that the pace of one does not hold up the others."""
    counts: Counter[str] = Counter()

    def turn(url: str) -> int:
        counts[urls.host(url)] += 1
        return counts[urls.host(url)]

    return sorted(found, key=turn)
