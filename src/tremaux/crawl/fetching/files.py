"""Serve a folder as a web server would, and nothing outside it."""

import functools
import os
import stat
from collections.abc import Callable
from pathlib import Path
from urllib.parse import quote, unquote_to_bytes

from tremaux.crawl.records import Reply, Want
from tremaux.errors import InputError

_KINDS = {".html": "html", ".htm": "html", ".xhtml": "xhtml", ".css": "css"}
_INDEXES = ("index.html", "index.htm")
_OUTSIDE = "a symbolic link leads out of the root"


class Folder:
    """Each file has one URL. Other ways to write it redirect there, so a crawl is finite."""

    def __init__(self, root: Path, start: Path, max_size: int) -> None:
        self.url = root.as_uri().rstrip("/") + "/"
        self._root, self._start, self._max_size = os.path.join(root, ""), str(start), max_size
        self._real_folder = functools.lru_cache(1024)(os.path.realpath)

    @property
    def is_whole(self) -> bool:
        """Whether the start is a folder, and not one file."""
        return os.path.isdir(self._start)

    @property
    def has_entrance(self) -> bool:
        return not self.is_whole or _index(self._start) is not None

    def first_page(self) -> str:
        if self.has_entrance:
            return self._url(_index(self._start) or self._start)
        for url in self.pages(lambda reason: None):
            if self.get(url, Want.STATUS).status == 200:
                return url
        raise InputError(f"{self._start} has no HTML files")

    def pages(self, complain: Callable[[str], None]) -> list[str]:
        """Every HTML file in and below the start's folder, but for those in hidden folders."""

        def unlisted(error: OSError) -> None:
            complain(f"{error.filename} cannot be listed: {error.strerror}")

        top = self._start if self.is_whole else os.path.dirname(self._start)
        found = []
        for parent, folders, names in os.walk(top, onerror=unlisted):
            folders[:] = sorted(name for name in folders if not name.startswith("."))
            pages = sorted(name for name in names if _kind(name).endswith("html"))
            found += [self._url(os.path.join(parent, name)) for name in pages]
        return found

    def get(self, url: str, want: Want) -> Reply:
        assert url.startswith(self.url)
        relative = os.fsdecode(unquote_to_bytes(url[len(self.url) :].partition("?")[0]))
        try:
            reply = self._get(url, self._root + relative, want)
        except (FileNotFoundError, NotADirectoryError, ValueError):  # ValueError: a NUL in a name
            reply = Reply(404, error="no such file")
        except OSError as error:
            reply = Reply(error=error.strerror or "cannot be read")
        reply.private = True
        return reply

    def _get(self, url: str, path: str, want: Want) -> Reply:
        if ".." in path and not self._holds(os.path.normpath(path)):  # written as ..%2F
            raise FileNotFoundError
        parent, name = os.path.split(path)
        path = os.path.normpath(os.path.join(self._real_folder(parent), name))
        real = os.path.realpath(path) if os.path.islink(path) else path
        if not (self._holds(path) and self._holds(real)):
            return Reply(skipped=_OUTSIDE)
        mode = os.stat(real).st_mode
        if stat.S_ISDIR(mode):
            if index := _index(real):
                return Reply(301, redirect=self._url(index))
            return Reply(404, error="a folder with no index.html")
        if not name:
            raise NotADirectoryError
        if not stat.S_ISREG(mode):  # to open a pipe would block
            return Reply(error="not a regular file")
        if self._url(path) != url:
            return Reply(301, redirect=self._url(path))
        kind = _kind(name)
        if path == self._start and not os.path.splitext(name)[1]:
            kind = "html"
        if not want.reads(kind):
            return Reply(200)
        with open(real, "rb") as file:
            size = os.fstat(file.fileno()).st_size
            body = file.read(min(size, self._max_size))
        return Reply(200, kind=kind, body=body, cut=size > self._max_size)

    def _holds(self, path: str) -> bool:
        return (path + os.sep).startswith(self._root)

    def _url(self, path: str) -> str:
        return self.url + quote(os.fsencode(path[len(self._root) :].replace(os.sep, "/")))


def _kind(name: str) -> str:
    return _KINDS.get(os.path.splitext(name)[1].lower(), "")


def _index(folder: str) -> str | None:
    return next(filter(os.path.isfile, (os.path.join(folder, name) for name in _INDEXES)), None)
