"""What a crawl yields."""

import functools
from dataclasses import dataclass, field

from tremaux.crawl.parsing import markup
from tremaux.crawl.records import Reply
from tremaux.errors import InputError
from tremaux.support.phrases import printable


@dataclass
class Page:
    url: str
    """After any redirects."""
    depth: int
    """How many links the crawl followed to get here."""
    title: str
    links: tuple[str, ...] = field(repr=False)
    """The other URLs that it links to, in order, each once, without fragments."""
    matches: tuple[str, ...] = field(repr=False)
    """The lines of `text` that `grep` matches."""
    _reply: Reply | None = field(default=None, repr=False, compare=False)

    @property
    def restored(self) -> bool:
        """Whether it comes from a checkpoint, which keeps no `body` and no `text`."""
        return self._reply is None

    @property
    def body(self) -> bytes:
        return self._fetched().body

    @functools.cached_property
    def text(self) -> str:
        """The title and the visible text, a line for each block."""
        return "\n".join(map(printable, markup.Document(self._fetched()).lines()))

    def _fetched(self) -> Reply:
        if self._reply is None:
            raise InputError(f"{self.url} was restored from a checkpoint, which keeps no text")
        return self._reply
