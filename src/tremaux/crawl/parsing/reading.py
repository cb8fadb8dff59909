"""Turn a reply into a visit: parse it, resolve its links and search its text."""

import functools
import re
import zlib
from collections.abc import Iterable

from tremaux.crawl import urls
from tremaux.crawl.parsing import markup, styles
from tremaux.crawl.parsing.mount import NO_HOST, Mount
from tremaux.crawl.records import Reply, Visit
from tremaux.crawl.settings import Settings
from tremaux.support.phrases import printable

_LONGEST_TITLE = 300
_LONGEST_CACHED = 500
_is_plain = re.compile("[-.:=A-Za-z0-9_]+").fullmatch  # a fragment that needs no escapes
_MOST_RESOLVED = 2**26  # characters for one page: a long base multiplies each of its links


class Reader:
    def __init__(self, settings: Settings, mount: Mount | None) -> None:
        self._settings, self._mount = settings, mount
        self._shared_target = functools.lru_cache(2**14)(_shared_target)
        self._hint = _longest_word(settings.pattern) if settings.pattern else None
        self.known: dict[str, str] = {}
        """Every URL so far, so that a thousand links to one share a string."""
        self.characters = 0
        """In all of them."""

    def read(self, url: str, reply: Reply) -> Visit:
        visit = Visit(
            reply.status, reply.error, reply.skipped, reply.redirect, reply.private, reply.cut
        )
        visit.fragment = reply.fragment
        if reply.kind == "css":
            written = styles.sheet_assets(reply.body)
            visit.assets = self._targets(self._resolve(url, self._base(url), written, visit))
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
        written, refresh = document.links(), document.refresh()
        if reply.refresh and (refresh := markup.refresh_target(reply.refresh) or refresh):
            written.insert(0, urls.join(url, refresh) or refresh)  # a header knows of no <base>
        if not self._settings.broken:
            written = [link[: link.find("#") + 1] or link for link in dict.fromkeys(written)]
        links = self._resolve(url, base, _as_sent(written, document), visit)
        visit.links = self._targets(links, but=url)
        if self._settings.broken:
            embedded = [asset for asset in document.assets() if asset[:1] not in "#"]
            assets = self._resolve(url, base, _as_sent(embedded, document), visit)
            visit.assets = self._targets(assets, but=url)
            anchors = document.anchors()
            if not visit.cut and refresh is None:
                visit.anchors = "\n".join(anchors)
            visit.fragments = self._fragments(url, links, anchors)
        if pattern := self._settings.pattern:
            lines = document.lines(self._hint)
            visit.matches = tuple(map(printable, filter(pattern.search, lines)))

    def _fragments(self, url: str, links: list[str], anchors: set[str]) -> tuple[str, ...]:
        """The links that name an anchor, but for those that find theirs on this page."""
        here = url + "#"
        return self.shared(
            link
            for link in dict.fromkeys(links)
            if "#" in link and not (link.startswith(here) and urls.is_anchored(link, anchors))
        )

    def _base(self, url: str, written: str = "") -> str:
        """What the links at `url` are relative to, given its `<base>`."""
        base = None
        if self._mount and not url.startswith(urls.WEB):
            url = self._mount.served(url)
            if written and (base := self._mount.join(url, written)):
                base = self._mount.served(base)
        elif written:
            base = urls.join(url, written)
        return base.partition("#")[0] if base and base.startswith(urls.WEB) else url

    def _targets(self, links: list[str], but: str = "") -> tuple[str, ...]:
        targets = dict.fromkeys([link.partition("#")[0] for link in links])
        targets.pop(but, None)
        return self.shared(targets)

    def _resolve(self, page: str, base: str, written: Iterable[str], visit: Visit) -> list[str]:
        """The links that can be fetched. Those that are malformed or stray are noted in `visit`."""
        mount = None if page.startswith(urls.WEB) else self._mount  # the web leads to no file
        folder = urls.folder(base)
        found, malformed, strays, room = [], [], [], _LONGEST_CACHED - len(folder)
        distinct, most = list(dict.fromkeys(written)), _MOST_RESOLVED // len(base)
        visit.cut |= len(distinct) > most
        here = mount.local(base) if mount else base
        for link in distinct[:most]:
            # Most links differ only in their anchors, or are the same all over a folder.
            name, mark, anchor = link.partition("#")
            if len(name) <= room and (not anchor or _is_plain(anchor)):
                shared = self._shared_target(folder, name, mount) if name else here
                if shared:
                    found.append(shared + mark + anchor if mark else shared)
                    continue
            url = mount.join(base, link) if mount else urls.join(base, link)
            if url is None:
                malformed.append(printable(urls.without_credentials(link.strip())))
            elif mount and (file := mount.local(url)):
                found.append(file)
            elif mount and mount.is_stray(link, url):
                strays.append((urls.join(page, link) or url) if url.startswith(NO_HOST) else url)
                found.append(strays[-1])
            elif url.startswith(urls.WEB):
                found.append(url)
        if malformed or strays:
            visit.malformed += tuple(malformed)
            visit.strays += self._targets(strays)
        return found


def _shared_target(folder: str, link: str, mount: Mount | None) -> str | None:
    """Where `link` leads from every page of `folder`. None if it is not as simple as that."""
    if not _needs_only_folder(link) or link[-1] <= " ":  # a space is kept before an anchor
        return None
    url = urls.join(folder, link) if mount is None else mount.join(folder, link)
    if url and mount:
        return mount.local(url) or (None if mount.is_stray(link, url) else url)
    return url


def _as_sent(written: list[str], document: markup.Document) -> list[str]:
    if (encoding := document.encoding) == "UTF-8":
        return written
    return [link if link.isascii() else urls.with_query_in(encoding, link) for link in written]


def _longest_word(pattern: re.Pattern[str]) -> re.Pattern[str] | None:
    """A word that every match holds, if the pattern is plain text."""
    is_plain = re.fullmatch(r"(?:\\\W|[^\\.^$*+?{}\[\]|()])*", pattern.pattern)
    words = re.findall(r"\w+", pattern.pattern)
    if not (is_plain and words) or pattern.flags & re.VERBOSE:
        return None
    return re.compile(max(words, key=len), pattern.flags)


def _needs_only_folder(link: str) -> bool:
    """Whether `link` means the same on every page of a folder. `?a`, `#a` and `http:?a` do not."""
    is_path = (link[:1].isalnum() or link.startswith((".", "/", "_"))) and ":" not in link
    return is_path or link.startswith(urls.WEB)
