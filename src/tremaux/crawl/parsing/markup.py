"""HTML as a browser reads it."""

import re
import time
from collections.abc import Iterable
from typing import Any

import turbohtml

from tremaux.crawl.parsing import styles
from tremaux.crawl.records import Reply

PARSE_SECONDS = 3.0
_ALWAYS_AFFORDABLE = 2**15  # tags
_CHUNK = 2**14

_LINKS = {"a": "href", "area": "href", "frame": "src", "iframe": "src"}
_ASSET_ATTRIBUTES = frozenset(
    (None, "src", "srcset", "imagesrcset", "href", "xlink:href", "data", "poster", "style")
) | {"background", "cite"}
_HINTS = re.compile("preconnect|dns-prefetch|pingback|profile", re.IGNORECASE)  # not for a GET
_UNSEEN = (
    *("script", "style", "title", "iframe", "noembed", "noframes", "datalist", "rp"),
    *("desc", "metadata", "annotation"),
)
_HIDDEN = "[hidden]:not([hidden=until-found])"
_SOFT_HYPHEN = "\N{SOFT HYPHEN}"
# The parser's text would run these into their neighbours, number them, or pad them to a grid.
_BLOCKS = (
    *("table", "caption", "tr", "th", "td", "ol", "ul", "menu", "dir", "blockquote", "hgroup"),
    *("search", "listing", "xmp"),
    *("center", "fieldset", "legend", "form", "option", "button", "textarea", "dialog", "text"),
)
_RARE = ("area", "frame", "iframe", "template", "base", "meta", "title", "style", "svg")
_XML_ENCODING = re.compile(rb"""<\?xml\s[^>]*?encoding\s*=\s*["'](?!(?i:utf-16))([-\w.]+)""")
_SELF_CLOSED = re.compile(rb"<(script|style|title|textarea|iframe)\b([^<>]*)/>")


class Document:
    """Links are given as they are written."""

    def __init__(self, reply: Reply) -> None:
        body = (
            _SELF_CLOSED.sub(rb"<\1\2></\1>", reply.body) if reply.kind == "xhtml" else reply.body
        )
        self._tree = _parse(body, _charset(reply))
        # Each pass over the tree costs, so one finds all the elements that most pages lack.
        self._rare: dict[str, list[turbohtml.Element]] = {}
        for element in self._tree.iter_elements(_RARE):
            self._rare.setdefault(element.tag, []).append(element)
        for template in self._rare.get("template", ()):
            if template.attr("shadowrootmode") is None:
                template.extract()
            else:
                template.unwrap()

    @property
    def title(self) -> str:
        return " ".join(self._first("title", "text").replace(_SOFT_HYPHEN, "").split())

    @property
    def base(self) -> str:
        return self._first("base", "href")

    @property
    def encoding(self) -> str:
        return self._tree.encoding or "UTF-8"

    @property
    def canonical(self) -> str:
        """The URL that the page gives as its own."""
        link = self._tree.select_one("link[rel~=canonical i][href]")
        return "" if link is None else link.attr("href") or ""

    def refresh(self) -> str | None:
        """Where a `<meta http-equiv=refresh>` leads."""
        for meta in self._rare.get("meta", ()):
            if meta.attr("http-equiv") and (links := meta.links()):
                return links[0].url
        return None

    def links(self) -> list[str]:
        """In the order of the document."""
        has_svg_links = any(svg.find("a") is not None for svg in self._rare.get("svg", ()))
        if self._rare.keys().isdisjoint(_LINKS) and not has_svg_links:
            found = self._strings("//a/@href")
        else:
            named = map(_target, self._tree.iter_elements(tuple(_LINKS)))
            found = [link for link in named if link is not None]
        return found if (refresh := self.refresh()) is None else [refresh, *found]

    def assets(self) -> list[str]:
        found = [
            url
            for element, attribute, url in self._tree.links()
            if element.tag not in _LINKS or attribute == "style"
            if attribute in _ASSET_ATTRIBUTES and element.tag != "base"
            if not (element.tag == "link" and _HINTS.search(element.attr("rel") or ""))
        ]
        css = [style.text for style in self._rare.get("style", ())] + self._strings("//@style")
        return found + [url for text in css for url in styles.image_set_assets(text)]

    def anchors(self) -> set[str]:
        return {*self._strings("//@id"), *self._strings("//a/@name")}

    def lines(self, hint: re.Pattern[str] | None = None) -> Iterable[str]:
        """The title and the visible text, a line for each block. This spoils the tree.

        The `hint` matches within a word. A page that lacks it is spared the layout.
        """
        title = self.title
        for element in [*self._tree.iter_elements(_UNSEEN), *self._tree.select(_HIDDEN)]:
            element.extract()
        if hint and not hint.search(title + self._tree.text.replace(_SOFT_HYPHEN, "")):
            return ()
        for element in list(self._tree.iter_elements(_BLOCKS)):
            element.tag = "div"
        text = self._tree.to_text().replace("\N{NO-BREAK SPACE}", " ").replace(_SOFT_HYPHEN, "")
        return filter(None, map(str.strip, [title, *text.split("\n")]))

    def _first(self, tag: str, attribute: str) -> str:
        for element in self._rare.get(tag, ()):
            if element.namespace is turbohtml.Namespace.HTML:
                value = element.text if attribute == "text" else element.attr(attribute)
                if value is not None:
                    return value
        return ""

    def _strings(self, xpath: str) -> list[str]:
        found: Any = self._tree.xpath(xpath)
        return list(found)


def affordable(reply: Reply) -> int:
    """How many bytes parse in `PARSE_SECONDS`: endless nesting takes the parser quadratic time."""
    body = reply.body
    if len(body) > 3 * _ALWAYS_AFFORDABLE and body.count(b"<") > _ALWAYS_AFFORDABLE:
        encoding = _parse(body[:1024], _charset(reply)).encoding or "utf-8"
        trial = turbohtml.IncrementalParser(encoding=encoding, positions=False)
        deadline = time.thread_time() + PARSE_SECONDS
        for offset in range(0, len(body), _CHUNK):
            trial.feed(body[offset : offset + _CHUNK])
            if time.thread_time() > deadline:
                return offset
    return len(body)


def refresh_target(header: str) -> str | None:
    """Where a Refresh header leads. It is written like the `<meta>` that stands for it."""
    links = turbohtml.Element("meta", {"http-equiv": "refresh", "content": header}).links()
    return links[0].url if links else None


def _target(element: turbohtml.Element) -> str | None:
    link = element.attr(_LINKS[element.tag])
    if link is None and element.namespace is turbohtml.Namespace.SVG:
        return element.attr("xlink:href")
    return link


def _charset(reply: Reply) -> str | None:
    """The header's, or else the XML declaration's. In HTML, a `<meta>` outranks the latter."""
    if reply.charset or not (declared := _XML_ENCODING.match(reply.body, 0, 1024)):
        return reply.charset
    has_meta = reply.kind == "html" and b"charset" in reply.body[:1024].lower()
    return None if has_meta else declared[1].decode()


def _parse(body: bytes, charset: str | None) -> turbohtml.Document:
    try:
        return turbohtml.parse(
            body, encoding=charset, positions=False, allow_declarative_shadow_roots=False
        )
    except (LookupError, ValueError):  # a browser, too, ignores a charset that it does not know
        if charset is None:
            raise
        return _parse(body, None)
