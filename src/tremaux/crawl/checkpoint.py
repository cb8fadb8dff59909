"""Keep the visits of a crawl in a file. docs/crawl.md gives the format.

A crawl is a function of its visits, so the file needs no queue: a resumed crawl starts over and
takes from the file what it would have fetched.
"""

import time
from collections.abc import Iterable
from typing import Any

from tremaux.crawl import urls
from tremaux.crawl.records import Visit
from tremaux.crawl.settings import Settings
from tremaux.crawl.start import Start
from tremaux.errors import InputError
from tremaux.support.store import Store

KIND, FORMAT = "crawl", 2
INTERVAL = 1.0
# The share of the time that may go to saving. A fixed share keeps a long crawl linear.
SHARE = 0.05

_PLAIN = (
    "fragment",
    "status",
    "redirect",
    "private",
    "cut",
    "is_page",
    "digest",
    "title",
    "anchors",
)
_TEXTS = ("matches", "malformed")
_URLS = ("links", "assets", "fragments", "strays")


class Checkpoint:
    def __init__(self, path: Any, start: Start, settings: Settings) -> None:
        self.store = Store(path, KIND, FORMAT)
        pattern = settings.pattern
        self._identity = {
            "start": start.url,
            "root": start.folder.url if start.folder else None,
            "base_url": settings.base_url,
            "grep": [pattern.pattern, int(pattern.flags)] if pattern else None,
            "broken": settings.broken,
            "span_hosts": settings.span_hosts,
            "max_size": settings.max_size,
        }
        self.due = time.monotonic() + INTERVAL

    def load(self) -> dict[str, Visit]:
        if (content := self.store.load()) is None:
            return {}
        try:
            if "base_url" not in content["identity"]:
                _upgrade(content)
            identity, table = content["identity"], content["urls"]
            different = [key for key, value in self._identity.items() if identity[key] != value]
            visits = {table[row[0]]: _visit(row[1:], table) for row in content["visits"]}
        except (LookupError, TypeError, ValueError):
            raise InputError(f"{self.store.path} is damaged: it does not hold a crawl") from None
        if different:
            raise InputError(
                f"{self.store.path} belongs to a crawl with another {different[0]}. "
                "Ask for the same crawl, or name another file"
            )
        return visits

    def save(self, visits: Iterable[tuple[str, Visit]], state: str) -> None:
        """Failures are left out, so that a resumed crawl tries them again."""
        began = time.monotonic()
        kept = [(url, visit) for url, visit in visits if not (visit.error or visit.skipped)]
        table: dict[str, int] = {}
        rows = [(table.setdefault(url, len(table)), *_row(visit, table)) for url, visit in kept]
        pages = sum(visit.is_page for _, visit in kept)
        summary = {"start": self._identity["start"], "pages": pages, "state": state}
        self.store.save(
            {"summary": summary, "identity": self._identity, "urls": list(table), "visits": rows}
        )
        now = time.monotonic()
        self.due = now + max(INTERVAL, (now - began) / SHARE)


def _upgrade(content: dict[str, Any]) -> None:
    """From format 1, which has no `base_url`, and rows without `fragment` and `strays`."""
    content["identity"]["base_url"] = None
    table, root = content["urls"], content["identity"]["root"]
    outside = {i for i, url in enumerate(table) if root and not url.startswith((root, *urls.WEB))}
    for row in content["visits"]:
        links, assets, _ = row[-3:]
        row.insert(1, "")
        row.append([number for number in links + assets if number in outside])


def _row(visit: Visit, table: dict[str, int]) -> list[Any]:
    row = [getattr(visit, name) for name in _PLAIN + _TEXTS]
    for name in _URLS:
        row.append(tuple([table.setdefault(url, len(table)) for url in getattr(visit, name)]))
    return row


def _visit(row: list[Any], table: list[str]) -> Visit:
    fields = dict(zip(_PLAIN + _TEXTS + _URLS, row, strict=True))
    fields.update({name: tuple(fields[name]) for name in _TEXTS})
    fields.update({name: tuple([table[number] for number in fields[name]]) for name in _URLS})
    return Visit(**fields)
