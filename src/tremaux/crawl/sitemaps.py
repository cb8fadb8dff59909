"""The pages that a site lists, by the protocol of sitemaps.org."""

from collections import deque
from xml.etree import ElementTree

from tremaux.crawl import urls
from tremaux.crawl.fetching import compression
from tremaux.crawl.fetching.fetcher import Fetcher
from tremaux.crawl.site import Site
from tremaux.errors import InputError

LARGEST = 50 * 2**20  # the protocol's limit
MAX_SITEMAPS = 1000


def read_all(site: Site, fetcher: Fetcher, most: int) -> dict[str, list[str]]:
    """The URLs of each sitemap on the start's host, until there are more than `most`."""
    origin = urls.origin(site.start)
    usual = [f"{origin}{site.scope.folder}sitemap.xml", f"{origin}/sitemap.xml"]
    named = _resolved(site.start, fetcher.sitemaps(site.start))
    waiting = deque(dict.fromkeys(named + usual))
    if site.visits[site.start].private:
        fetcher.vouched.update(waiting)
    seen, listed = set(waiting), dict[str, list[str]]()
    for _ in range(MAX_SITEMAPS):
        if not waiting or sum(map(len, listed.values())) > most:
            break
        url = waiting.popleft()
        if urls.host(url) != site.scope.host and not site.scope.holds(url):
            site.notes.append(f"the sitemap {url} is on another host, and was not read")
            continue
        try:
            pages, sitemaps = _read(url, site, fetcher)
        except InputError as error:
            if url in named or url not in usual:
                report = site.notes.append if site.scope.excludes(url) else site.cut
                report(f"the sitemap {url} was not read: {error}")
            continue
        listed[url] = pages
        waiting.extend(new for new in dict.fromkeys(sitemaps) if new not in seen)
        seen.update(sitemaps)
    if waiting:
        site.cut("its sitemaps are too many or too long")
    if not listed:
        site.notes.append("no sitemap was found")
    return listed


def _read(url: str, site: Site, fetcher: Fetcher) -> tuple[list[str], list[str]]:
    if site.scope.excludes(url):
        raise InputError("it is excluded")
    reply = fetcher.download(url, LARGEST)
    if reply.error or reply.skipped:
        raise InputError(reply.error or reply.skipped)
    if reply.cut:
        raise InputError("it is too large")
    written = ([], [reply.redirect]) if reply.redirect else parse(reply.body)
    pages, sitemaps = (_resolved(url, each) for each in written)
    if reply.private:
        fetcher.vouched.update(pages, sitemaps)
    return pages, sitemaps


def parse(body: bytes) -> tuple[list[str], list[str]]:
    """The pages and the further sitemaps in XML, RSS, Atom or plain text, gzipped or not."""
    try:
        if body.startswith(compression.GZIP):
            body = compression.decompressed(body, LARGEST)
        if len(body) > LARGEST:
            raise ValueError
        body = body.removeprefix(b"\xef\xbb\xbf").lstrip()
        if body.startswith(b"http"):
            return body.decode(errors="replace").split(), []
        top = ElementTree.fromstring(body)
    except (ElementTree.ParseError, LookupError, ValueError):
        raise InputError("it is neither XML nor a list of URLs, or it is too large") from None
    match top.tag.rpartition("}")[2]:
        case "urlset" | "sitemapindex":
            return _texts(top, "{*}url/{*}loc"), _texts(top, "{*}sitemap/{*}loc")
        case "rss":
            return _texts(top, "channel/item/link"), []
        case "RDF":
            return _texts(top, "{*}item/{*}link"), []
        case "feed":
            links = top.iterfind("{*}entry/{*}link[@href]")
            return [e.attrib["href"] for e in links if e.get("rel", "alternate") == "alternate"], []
    raise InputError("it is not a sitemap")


def _texts(top: ElementTree.Element, path: str) -> list[str]:
    return [element.text for element in top.iterfind(path) if element.text]


def _resolved(base: str, written: list[str]) -> list[str]:
    found = (urls.join(base, link) for link in written)
    return [url.partition("#")[0] for url in found if url and url.startswith(urls.WEB)]
