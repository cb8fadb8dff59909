"""What passes between the parts of a crawl."""

import enum
from dataclasses import dataclass

MAX_REDIRECTS = 20  # as in browsers
PRIVATE = "a public site may not lead to a private address"
OFF_THE_WEB = "a redirect that leaves the web"


class Want(enum.Enum):
    """Which bodies a request reads. Of any other it takes only the status."""

    STATUS = enum.auto()
    PAGE = enum.auto()
    PAGE_OR_STYLE = enum.auto()
    ANYTHING = enum.auto()

    def reads(self, kind: str) -> bool:
        if kind in ("html", "xhtml"):
            return self is not Want.STATUS
        return self is Want.ANYTHING or (self is Want.PAGE_OR_STYLE and kind == "css")


@dataclass(slots=True)
class Outcome:
    """How a request ended. At most one of `error`, `skipped` and `redirect` is set."""

    status: int = 0
    error: str = ""
    """Why the URL is dead."""
    skipped: str = ""
    """Why it was left alone, dead or not."""
    redirect: str = ""
    private: bool = False
    """It came from this machine or its network, so its links may lead there too."""
    cut: bool = False
    """The body went on past a limit."""
    fragment: str = ""
    """The `#anchor` of the redirect, if it has one. It replaces that of the link."""


@dataclass(slots=True)
class Reply(Outcome):
    kind: str = ""
    """"html", "xhtml" or "css" if such a body was read."""
    body: bytes = b""
    charset: str | None = None
    refresh: str = ""
    """The Refresh header."""


@dataclass(slots=True)
class Visit(Outcome):
    """One of these is kept for each URL, so it holds no body, and its URLs are shared strings."""

    is_page: bool = False
    digest: int = 0
    title: str = ""
    matches: tuple[str, ...] = ()
    links: tuple[str, ...] = ()
    malformed: tuple[str, ...] = ()
    assets: tuple[str, ...] = ()
    fragments: tuple[str, ...] = ()
    """The links that name an anchor, in full."""
    strays: tuple[str, ...] = ()
    """The links and assets of a file that lead out of its site without naming a host."""
    anchors: str | None = None
    """One a line; None if they are not known."""
