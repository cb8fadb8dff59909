"""The keywords of `crawl`, their defaults and their checks."""

import math
import os
import re
import socket
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, TypedDict

from tremaux.errors import InputError

MAX_PAGES = 100_000
MAX_CONCURRENCY = 256

Path = str | os.PathLike[str]
Pattern = str | re.Pattern[str]
Resolver = Callable[[str], Sequence[str]]


class Progress(NamedTuple):
    pages: int
    waiting: int
    """URLs that are known and not yet asked for."""
    seconds: float


class Options(TypedDict, total=False):
    """See `Settings` for what each means."""

    order: Literal["breadth", "depth"]
    grep: Pattern | None
    broken: bool
    external: bool
    depth: int | None
    max_pages: int | None
    max_variants: int
    max_size: int
    include: Pattern | Sequence[Pattern]
    exclude: Pattern | Sequence[Pattern]
    span_hosts: bool
    sitemap: bool
    root: Path | None
    base_url: str | None
    headers: Mapping[str, str]
    robots: bool
    delay: float | None
    concurrency: int
    request_timeout: float
    timeout: float | None
    checkpoint: Path | None
    progress: Callable[[Progress], object] | None
    resolver: Resolver


def system_resolver(hostname: str) -> list[str]:
    found = socket.getaddrinfo(hostname, None, type=socket.SOCK_STREAM)
    return [str(entry[4][0]) for entry in found]


@dataclass
class Settings:
    order: Literal["breadth", "depth"] = "breadth"
    grep: Pattern | None = None
    """Put the lines of visible text that match in each page's `matches`."""
    broken: bool = False
    """Check every link, asset and anchor of the pages. A folder's pages need not be linked."""
    external: bool = False
    """With `broken`, also those that leave the site."""
    depth: int | None = None
    """Visit only the pages within this many links of the start."""
    max_pages: int | None = None
    """None is `MAX_PAGES` on the web, and no limit in a folder."""
    max_variants: int = 1000
    """The most queries to try on one path, and pages in a row that differ only in a number."""
    max_size: int = 16 * 2**20
    """The most bytes to read of a body, after decompression."""
    include: Pattern | Sequence[Pattern] = ()
    """Beyond the start, visit only URLs that match one of these."""
    exclude: Pattern | Sequence[Pattern] = ()
    """Never request a URL that matches one of these."""
    span_hosts: bool = False
    sitemap: bool = False
    """Also start from the pages in the site's sitemaps, or from every HTML file of a folder."""
    root: Path | None = None
    """The top folder of a local site, if the start lies deeper."""
    base_url: str | None = None
    """The URL or the path at which that folder is served."""
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)
    """Sent to the start's origin, and nowhere else."""
    robots: bool = True
    delay: float | None = None
    """Seconds between requests to one host. None is 0.1, and 0 for this machine."""
    concurrency: int = 8
    request_timeout: float = 30
    timeout: float | None = None
    checkpoint: Path | None = None
    progress: Callable[[Progress], object] | None = None
    resolver: Resolver = system_resolver
    """Gives the addresses of a host name."""

    def __post_init__(self) -> None:
        if self.order not in ("breadth", "depth"):
            raise InputError(f"the order is 'breadth' or 'depth', not {self.order!r}")
        if self.external and not self.broken:
            raise InputError("external checks links, so it goes with broken")
        for name, (least, most) in _RANGES.items():
            value = getattr(self, name)
            if value is not None and not (least <= value <= most and math.isfinite(value)):
                allowed = f"at least {least}" if most == math.inf else f"from {least} to {most}"
                raise InputError(f"{name} must be a number, {allowed}, not {value}")
        for name, value in self.headers.items():
            _check_header(name, value)
        self.pattern = None if self.grep is None else compiled(self.grep)
        self.included, self.excluded = _each_compiled(self.include), _each_compiled(self.exclude)


_RANGES = {
    "depth": (0, math.inf),
    "max_pages": (1, math.inf),
    "max_variants": (1, math.inf),
    "max_size": (1, math.inf),
    "delay": (0, math.inf),
    "concurrency": (1, MAX_CONCURRENCY),
    "request_timeout": (0.001, math.inf),
    "timeout": (0, math.inf),
}


def compiled(pattern: Pattern, flags: int = 0) -> re.Pattern[str]:
    try:
        return re.compile(pattern, flags)
    except (re.error, OverflowError, RecursionError) as error:
        raise InputError(f"{pattern!r} is not a regular expression: {error}") from None


def _each_compiled(patterns: Pattern | Sequence[Pattern]) -> list[re.Pattern[str]]:
    listed = [patterns] if isinstance(patterns, str | re.Pattern) else patterns
    return [compiled(pattern) for pattern in listed]


def _check_header(name: str, value: str) -> None:
    """The messages quote no more than a well-formed name, since a header may be a secret."""
    if not re.fullmatch(r"[-!#$%&'*+.^_`|~0-9A-Za-z]+", name):
        raise InputError("a header's name is one word, such as Authorization")
    if re.search("[\0-\x08\n-\x1f\x7f\ud800-\udfff]", value):
        raise InputError(f"the header {name} has a line break or another control code in it")
