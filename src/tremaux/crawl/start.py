"""Read the START of a crawl: a URL, a file or a folder."""

import base64
import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import unquote_to_bytes

import ada_url

from tremaux.crawl import urls
from tremaux.crawl.fetching.files import Folder
from tremaux.crawl.parsing import markup
from tremaux.crawl.parsing.mount import NO_HOST, Mount
from tremaux.crawl.records import Want
from tremaux.crawl.settings import Settings
from tremaux.errors import InputError
from tremaux.support.phrases import printable

_HEAD = 2**16  # bytes of a page in which to look for its canonical link


@dataclass
class Start:
    url: str
    headers: dict[str, str] = field(default_factory=dict, repr=False)
    """For the origin of `url` alone; the names are in lower case."""
    folder: Folder | None = None
    """Only a local start has one, so nothing else can reach a file."""
    mount: Mount | None = None
    """Where that folder is served."""
    notes: list[str] = field(default_factory=list)

    def is_home(self, url: str) -> bool:
        """Whether `url` may be sent the headers: it is on the start's origin, or its https twin."""
        origin = urls.origin(url)
        return urls.origin(self.url) in (origin, origin.replace("https:", "http:", 1))

    @classmethod
    def read(cls, start: str | os.PathLike[str], settings: Settings) -> "Start":
        text = os.fspath(start)
        if isinstance(start, str) and re.match(r"\s*(https?:|file:|[a-z]\w+://)", text, re.I):
            url = _parsed(text)
            if url.protocol != "file:":
                return cls._remote(url, settings)
            text = os.fsdecode(unquote_to_bytes(url.pathname))
        return cls._local(text, settings)

    @classmethod
    def _remote(cls, url: ada_url.URL, settings: Settings) -> "Start":
        if settings.root is not None:
            raise InputError("root is the top folder of a local site, and the start is a URL")
        if settings.base_url is not None:
            raise InputError("base_url says where a local site is served, and the start is a URL")
        headers = {name.lower(): value for name, value in settings.headers.items()}
        if url.username or url.password:
            login = base64.b64encode(unquote_to_bytes(f"{url.username}:{url.password}"))
            headers.setdefault("authorization", f"Basic {login.decode()}")
        return cls(urls.without_credentials(url.href).partition("#")[0], headers)

    @classmethod
    def _local(cls, text: str, settings: Settings) -> "Start":
        if not os.path.exists(text):
            raise InputError(
                f"{_shown(text)}: no such file or folder. A web address begins with https://"
            )
        path = Path(text).resolve()
        own = path if path.is_dir() else path.parent
        root = own if settings.root is None else Path(settings.root).resolve()
        if not own.is_relative_to(root):
            raise InputError(f"{text} is not inside the root, {settings.root}")
        folder = Folder(root, path, settings.max_size)
        url, top, notes = folder.first_page(), None, []
        if settings.base_url is not None:
            top = _top(settings.base_url)
        elif settings.broken and (top := _declared_top(folder, url)):
            notes.append(f"the site is served at {top}, by its canonical link (--base-url)")
        return cls(url, folder=folder, mount=Mount(folder.url, top), notes=notes)


def _declared_top(folder: Folder, first: str) -> str | None:
    """Where the folder is served: the first page's canonical URL, less that page's own name."""

    def head(url: str) -> markup.Document:
        reply = folder.get(url, Want.PAGE)
        reply.body = reply.body[:_HEAD]
        return markup.Document(reply)

    page = head(first)
    url = urls.join(NO_HOST, page.canonical) or NO_HOST
    if not url.startswith(urls.WEB) or url.startswith(NO_HOST) or len(url) > urls.LONGEST:
        return None
    url += "index.html" * url.endswith("/")
    # If the first page only forwards to another, as / may to /en/, the canonical URL is that other
    # page's.
    parts = urls.path(url).split("/")[1:]
    for name in ("/".join(parts[i:]) for i in range(len(parts))):
        is_first = folder.url + name == first
        if (
            not (is_first and page.refresh())
            and head(folder.url + name).canonical == page.canonical
        ):
            return url.removesuffix(name) if url.endswith(name) else None
    return None


def _top(base_url: str) -> str:
    """As a URL or a path that ends in a slash."""
    is_absolute = re.match("/|https?://", base_url, re.IGNORECASE)
    url = urls.join(NO_HOST, base_url) if is_absolute else None
    if url is None or "?" in url or "#" in url:
        raise InputError(
            "base_url is the address of a folder, such as https://example.org/docs/ or /docs/, "
            f"not {_shown(base_url)!r}"
        )
    return url.removeprefix(NO_HOST).removesuffix("/index.html").removesuffix("/") + "/"


def _parsed(text: str) -> ada_url.URL:
    try:
        url = ada_url.URL(text)
    except ValueError:
        raise InputError(f"{_shown(text)} is not a valid URL") from None
    if url.protocol not in ("http:", "https:", "file:"):
        raise InputError(f"a start is an http: or https: URL, a file or a folder: {_shown(text)}")
    return url


def _shown(text: str) -> str:
    """Without what may be a password, even one that spoils the URL."""
    return printable(re.sub(r"^(\w+:/+)?.*:.*@", r"\1", text, flags=re.DOTALL))
