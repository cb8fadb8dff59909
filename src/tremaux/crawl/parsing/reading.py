"""Turn a reply into a visit: parse it, resolve its links and search its text."""

import re
import zlib
from collections.abc import Iterable

from tremaux.crawl import urls
from tremaux.crawl.parsing import markup
from tremaux.crawl.records import Reply, Visit
from tremaux.crawl.settings import Settings
from tremaux.support.phrases import printable

_LONGEST_TITLE = 300
_LONGEST_CACHED = 500
_MOST_RESOLVED = 2**26  # characters for one page: a long base multiplies each of its links


class Reader:
    def __init__(self, settings: Settings, root: str | None) -> None:
        self._settings, self._root = settings, root
        self._hint = _longest_word(settings.pattern) if settings.pattern else None
        self.known: dict[str, str] = {}
        """Every URL so far, so that a thousand links to one share a string."""
        self.characters = 0
        """In all of them."""

    def read(self, url: str, reply: Reply) -> Visit:
        visit = Visit(
            reply.status, reply.error, reply.skipped, reply.redirect, reply.private, reply.cut
        )
        if reply.kind == "css":
            visit.assets = self._targets(self._resolve(url, markup.style_assets(reply), visit))
        elif reply.kind:
            self._read_page(url, reply, visit)
        return visit

    def shared(self, found: Iterable[str]) -> tuple[str, ...]:
        listed = list(found)
        self.characters += sum([len(url) for url in listed if url not in self.known])
        return tuple(map(self.known.setdefault, listed, listed))

    def _read_page(self, url: str, reply: Reply, visit: Visit) -> None:
        if (size := markup.affordable(reply)) < len(reply.body):
            reply.body, visit.cut = reply.body[:size], True
        document = markup.Document(reply)
        visit.is_page, visit.digest = True, zlib.crc32(reply.body)
        visit.title = printable(document.title[:_LONGEST_TITLE])
        base = self._base(url, document.base)
        written = document.links()
        if not self._settings.broken:
            written = [link[: link.find("#") + 1] or link for link in written]
        links = self._resolve(base, written, visit)
        visit.links = self._targets(links, but=url)
        if self._settings.broken:
            embedded = (asset for asset in document.assets() if asset[:1] not in "#")
            visit.assets = self._targets(self._resolve(base, embedded, visit), but=url)
            self._read_anchors(url, document, links, visit)
        if pattern := self._settings.pattern:
            lines = document.lines(self._hint)
            visit.matches = tuple(map(printable, filter(pattern.search, lines)))

    def _read_anchors(
        self, url: str, document: markup.Document, links: list[str], visit: Visit
    ) -> None:
        anchors, here = document.anchors(), url + "#"
        if not visit.cut and document.refresh() is None:
            visit.anchors = "\n".join(anchors)
        visit.fragments = self.shared(
            link
            for link in dict.fromkeys(links)
            if "#" in link and not (link.startswith(here) and urls.is_anchored(link, anchors))
        )

    def _base(self, url: str, written: str) -> str:
        found = self._resolve(url, [written], Visit()) if written else []
        return found[0].partition("#")[0] if found else url

    def _targets(self, links: list[str], but: str = "") -> tuple[str, ...]:
        targets = dict.fromkeys([link.partition("#")[0] for link in links])
        targets.pop(but, None)
        return self.shared(targets)

    def _resolve(self, base: str, written: Iterable[str], visit: Visit) -> list[str]:
        """The links that can be fetched. Those that are malformed are noted in `visit`."""
        root = None if base.startswith(urls.WEB) else self._root
        schemes = (*urls.WEB, "file://") if root else urls.WEB
        folder = urls.folder(base)
        found, malformed = [], []
        distinct, most = list(dict.fromkeys(written)), _MOST_RESOLVED // len(base)
        visit.cut |= len(distinct) > most
        for link in distinct[:most]:
            if root and (bare := link.strip().replace("\\", "/")).startswith("/"):
                url = _from_root(root, bare)
            elif len(folder) + len(link) <= _LONGEST_CACHED and _needs_only_folder(link):
                url = urls.join_cached(folder, link)
            else:
                url = urls.join(base, link)
            if url is None:
                malformed.append(printable(urls.without_credentials(link.strip())))
            elif url.startswith(schemes):
                found.append(url)
        if malformed:
            visit.malformed += tuple(malformed)
        return found


def _longest_word(pattern: re.Pattern[str]) -> re.Pattern[str] | None:
    """A word that every match holds, if the pattern is plain text."""
    is_plain = re.fullmatch(r"(?:\\\W|[^\\.^$*+?{}\[\]|()])*", pattern.pattern)
    words = re.findall(r"\w+", pattern.pattern)
    if not (is_plain and words) or pattern.flags & re.VERBOSE:
        return None
    return re.compile(max(words, key=len), pattern.flags)


def _needs_only_folder(link: str) -> bool:
    """Unlike `?a`, `#a` and `http:?a`, which keep the name of the page."""
    is_path = (link[:1].isalnum() or link.startswith((".", "/", "_"))) and ":" not in link
    return is_path or link.startswith(urls.WEB)


def _from_root(root: str, link: str) -> str | None:
    """In a local site `/a` lies below the root, and `//a` is on the web."""
    served = "https://root.invalid/"
    url = urls.join(served, link)
    return root + url.removeprefix(served) if url and url.startswith(served) else url
