"""Which URLs belong to the site, and which of them only an endless site would have."""

import re
from collections import Counter
from urllib.parse import unquote

from tremaux.crawl import urls
from tremaux.crawl.settings import Settings
from tremaux.crawl.start import Start

SUSPECT_REPEATS = 3  # of one name in a path
MAX_REPEATS = 10
_NUMBER = re.compile("([0-9]+)")


class Scope:
    """The start's host, by http or https, below its folder; or the root of a local site."""

    def __init__(self, start: Start, settings: Settings) -> None:
        self._start, self._settings = start, settings
        self.move(start.url)

    def move(self, url: str) -> None:
        """The start has led to `url`."""
        self.host = urls.host(url)
        if self._start.folder:
            self._prefixes: tuple[str, ...] = (self._start.folder.url,)
            return
        asked, path = urls.path(self._start.url), urls.path(url)
        top = urls.folder(path)
        if self.host.removeprefix("www.") == urls.host(self._start.url).removeprefix("www."):
            # A site whose / leads to /en/home/ is still all of /.
            top = next(filter(path.startswith, (asked + "/", urls.folder(asked))), top)
        self._prefixes = tuple(scheme + self.host + top for scheme in urls.WEB)

    @property
    def folder(self) -> str:
        return urls.path(self._prefixes[0])

    def holds(self, url: str) -> bool:
        if url.startswith(self._prefixes):
            if "%" not in url or self._start.folder:  # which guards its own root
                return True
            # A server may decode %2F before it resolves the dots.
            return "/../" not in unquote(urls.path(url)).replace("\\", "/") + "/"
        is_elsewhere = url.startswith(urls.WEB) and urls.host(url) != self.host
        return is_elsewhere and self._settings.span_hosts

    def excludes(self, url: str) -> bool:
        return any(pattern.search(url) for pattern in self._settings.excluded)

    def visits(self, url: str) -> bool:
        """Whether a page at `url` is part of the crawl."""
        included = self._settings.included
        if not self.holds(url) or self.excludes(url):
            return False
        return not included or any(pattern.search(url) for pattern in included)

    def reads(self, url: str) -> bool:
        """Whether to read the body at `url`. A check needs the whole host's anchors and styles."""
        if self.holds(url):
            return True
        return self._settings.broken and url.startswith(urls.WEB) and urls.host(url) == self.host

    def checks(self, url: str) -> bool:
        """Whether a link to `url` may be tried."""
        is_external = self._settings.external and url.startswith(urls.WEB)
        return (is_external or self.reads(url)) and not self.excludes(url)


def direction(url: str, link: str) -> int:
    """1 if `link` is `url` with a higher number in it, -1 with a lower one, and else 0.

    >>> direction("/page/9", "/page/10"), direction("/2020/1", "/2019/12"), direction("/1", "/1/2")
    (1, -1, 0)
    """
    before, after = _NUMBER.split(url), _NUMBER.split(link)
    if before[::2] != after[::2]:
        return 0
    old, new = ([(len(n), n) for n in parts[1::2]] for parts in (before, after))
    return (new > old) - (new < old)


class Variants:
    """Counts URLs that look alike, to stop a calendar or catch-all route from going on for ever."""

    def __init__(self, limit: int) -> None:
        self._limit = limit
        self._counts: Counter[str] = Counter()

    def objection(self, url: str) -> str | None:
        """Why not to visit `url`. Ask once for each."""
        if not url.startswith(urls.WEB):
            return None
        if len(url) > urls.LONGEST:
            return f"some URLs are longer than {urls.LONGEST:,} characters"
        plain, has_query, _ = url.partition("?")
        names = plain.split("/")[3:]
        if len(names) - len(set(names)) >= SUSPECT_REPEATS - 1:
            repeats = max(Counter(names).values())
            if repeats > MAX_REPEATS or (repeats >= SUSPECT_REPEATS and self._is_spent("")):
                return "some paths repeat a name again and again"
        if has_query and self._is_spent(plain):
            return f"{plain} has more than {self._limit:,} queries (--max-variants)"
        return None

    def _is_spent(self, family: str) -> bool:
        self._counts[family] += 1
        return self._counts[family] > self._limit
