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
from tremaux.crawl.settings import Settings
from tremaux.errors import InputError
from tremaux.support.phrases import printable


@dataclass
class Start:
    url: str
    headers: dict[str, str] = field(default_factory=dict, repr=False)
    """For the origin of `url` alone; the names are in lower case."""
    folder: Folder | None = None
    """Only a local start has one, so nothing else can reach a file."""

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
        return cls(folder.first_page(), folder=folder)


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
