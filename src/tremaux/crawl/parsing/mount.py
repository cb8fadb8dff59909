"""Where a folder is served, which decides what the links in its files mean."""

import re

from tremaux.crawl import urls

NO_HOST = "https://no-host.invalid"
"""Stands in for the host of a site when only its path is known."""
_NO_PATH = NO_HOST + "/%00/"
"""A made-up folder for the top of the site, so that a link that climbs out of it can be seen."""
_HAS_HOST = re.compile(r"[\0- ]*([a-z][a-z0-9+.-]*:|[/\\]{2})", re.IGNORECASE)


class Mount:
    """A link is resolved among the served URLs, as a browser would, and then mapped to a file.

    `root` is the folder's file: URL. `top` is the URL or the path that it is served at, if known.
    """

    def __init__(self, root: str, top: str | None) -> None:
        self._root = root
        top = NO_HOST + (top or "/") if top is None or top.startswith("/") else top
        self._top = _NO_PATH if urls.path(top) == "/" else top
        self._origin = urls.origin(self._top) + "/"
        without_scheme = re.escape(top.partition(":")[2].removesuffix("/"))
        self._within = re.compile(rf"https?:{without_scheme}(/|(?=[?#])|$)")

    def served(self, url: str) -> str:
        """Any URL but that of a file of the site stays as it is."""
        return self._top + url[len(self._root) :] if url.startswith(self._root) else url

    def join(self, base: str, link: str) -> str | None:
        """As `urls.join`. At the top of a host, `/a` lies below the root."""
        url = urls.join(base, link)
        if url and self._top is _NO_PATH and link.lstrip()[:1] in ("/", "\\"):
            return _NO_PATH + url[len(self._origin) :] if url.startswith(self._origin) else url
        return url

    def local(self, url: str) -> str | None:
        """The file: URL for a served one; None if it is not part of the site."""
        if url.startswith(self._top):
            return self._root + url[len(self._top) :]
        if (match := self._within.match(url)) and not self._has_climbed(url):
            return self._root + url[match.end() :]
        return url if url.startswith(self._root) else None

    def _has_climbed(self, url: str) -> bool:
        return self._top is _NO_PATH and url.startswith(NO_HOST)

    def is_stray(self, link: str, url: str) -> bool:
        """Whether `link`, which leads out of the site to `url`, names no host to go to."""
        is_here = url.startswith(self._origin) and not _HAS_HOST.match(link)
        return is_here or url.startswith("file://")
