"""One HTTP request, within the rules: where it may go, what it may carry, how much it may take."""

import asyncio
import dataclasses
import http
import os
import socket
import ssl
import threading
from concurrent.futures import Future
from urllib.parse import quote

import aiohttp
import yarl
from aiohttp.abc import AbstractResolver, ResolveResult

from tremaux.crawl import urls
from tremaux.crawl.fetching import addresses, compression
from tremaux.crawl.fetching.addresses import Place
from tremaux.crawl.fetching.politeness import BUSY, REMOTE_DELAY, Pace
from tremaux.crawl.fetching.robots import NAME, Robots
from tremaux.crawl.records import MAX_REDIRECTS, OFF_THE_WEB, PRIVATE, Reply, Want
from tremaux.crawl.settings import Settings
from tremaux.crawl.start import Start

RETRIES = 3
LARGEST_ROBOTS = 500 * 2**10  # RFC 9309
_HEADERS = {
    "user-agent": f"{NAME} (site crawler)",
    "accept": "text/html,*/*;q=0.8",
    "accept-encoding": "gzip, deflate",
}
_REDIRECTS = (301, 302, 303, 307, 308)
_KINDS = {"text/html": "html", "application/xhtml+xml": "xhtml", "text/css": "css"}
_PHRASES = {status.value: status.phrase for status in http.HTTPStatus}


class Client(AbstractResolver):
    """Make and use it on one event loop. It is its own session's resolver: see `Place`."""

    def __init__(self, start: Start, settings: Settings) -> None:
        self._start, self._settings = start, settings
        self._slots = asyncio.Semaphore(settings.concurrency)
        self._places: dict[str, asyncio.Task[Place | None]] = {}
        self._robots: dict[str, asyncio.Task[Robots]] = {}
        self._paces: dict[str, Pace] = {}
        self._session = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(resolver=self, limit=0, keepalive_timeout=5),
            cookie_jar=aiohttp.DummyCookieJar(),
            timeout=aiohttp.ClientTimeout(total=settings.request_timeout),
            auto_decompress=False,  # or a body that is not even wanted could fail its request
            read_bufsize=2**18,
            max_field_size=2**16,  # a Content-Security-Policy can pass the usual 8 KB
        )

    async def close(self) -> None:
        await self._session.close()

    async def get(self, url: str, want: Want, vouched: bool, limit: int) -> Reply:
        """A redirect is returned, not followed. Only a `vouched` URL may be private."""
        if refusal := await self._refusal(url, vouched):
            return refusal
        if self._settings.robots and (refusal := (await self._robots_of(url)).objection(url)):
            return dataclasses.replace(refusal)
        return await self._get_patiently(url, want, limit)

    async def sitemaps(self, url: str, vouched: bool) -> list[str]:
        """Those that robots.txt names."""
        return [] if await self._refusal(url, vouched) else (await self._robots_of(url)).sitemaps

    def _robots_of(self, url: str) -> asyncio.Task[Robots]:
        origin = urls.origin(url)
        if origin not in self._robots:
            self._robots[origin] = asyncio.create_task(self._get_robots(origin))
        return self._robots[origin]

    async def resolve(
        self, host: str, port: int = 0, family: socket.AddressFamily = socket.AF_INET
    ) -> list[ResolveResult]:
        if host not in self._places or (place := await self._places[host]) is None:
            raise socket.gaierror(socket.EAI_NONAME, "no such host")
        return [
            ResolveResult(
                hostname=host,
                host=address,
                port=port,
                family=socket.AF_INET6 if ":" in address else socket.AF_INET,
                proto=0,
                flags=socket.AI_NUMERICHOST,
            )
            for address in place.addresses
        ]

    async def _refusal(self, url: str, vouched: bool) -> Reply | None:
        name = urls.hostname(url)
        if name.endswith(".."):  # aiohttp would connect to another name than the one judged
            return Reply(error="no such host")
        if name not in self._places:
            self._places[name] = asyncio.create_task(self._locate(name))
        if (place := await self._places[name]) is None:
            return Reply(error="no such host")
        return Reply(skipped=PRIVATE) if place.private and not vouched else None

    def _place(self, name: str) -> Place:
        """Of a name that has passed `_refusal`."""
        place = self._places[name].result()
        assert place
        return place

    async def _locate(self, name: str) -> Place | None:
        try:
            found = [name] if addresses.is_address(name) else await self._look_up(name)
        except (OSError, UnicodeError):
            return None
        if not found:
            return None
        place, delay = Place.of(found), self._settings.delay
        self._paces[name] = Pace(REMOTE_DELAY * (not place.loopback) if delay is None else delay)
        return place

    async def _look_up(self, name: str) -> list[str]:
        """On a daemon thread, since a look-up cannot be cancelled and must not delay an exit."""
        found: Future[list[str]] = Future()

        def look_up() -> None:
            if found.set_running_or_notify_cancel():
                try:
                    found.set_result(list(self._settings.resolver(name)))
                except Exception as error:
                    found.set_exception(error)

        threading.Thread(target=look_up, daemon=True).start()
        return await asyncio.wait_for(asyncio.wrap_future(found), self._settings.request_timeout)

    async def _get_robots(self, origin: str) -> Robots:
        url = f"{origin}/robots.txt"
        reply = await self._get_patiently(url, Want.ANYTHING, LARGEST_ROBOTS)
        for _ in range(MAX_REDIRECTS):
            if not (url := reply.redirect):
                break
            refusal = await self._refusal(url, reply.private)
            reply = refusal or await self._get_patiently(url, Want.ANYTHING, LARGEST_ROBOTS)
        robots = Robots.read(reply)
        name = urls.hostname(origin + "/")
        if self._settings.robots:
            self._paces[name].delay = max(self._paces[name].delay, robots.delay)
        if self._place(name).private and not reply.private:
            robots.sitemaps = []  # a public site has written them
        return robots

    async def _get_patiently(self, url: str, want: Want, limit: int) -> Reply:
        name = urls.hostname(url)
        pace = self._paces[name]
        reply = Reply(error="its host stays busy, and is no longer asked")
        for attempt in range(RETRIES + 1):
            async with pace.turn(self._slots):
                if pace.is_given_up:
                    break
                reply, retry_after = await self._get_once(url, want, limit)
                if reply.status not in BUSY:
                    pace.recover()
                    break
                pace.back_off(retry_after, attempt if attempt < RETRIES else 0)
        reply.private = self._place(name).private
        return reply

    async def _get_once(self, url: str, want: Want, limit: int) -> tuple[Reply, str | None]:
        """Always by GET: servers answer HEAD wrongly too often to call a link dead by it."""
        headers = _HEADERS | self._start.headers if self._start.is_home(url) else _HEADERS
        try:
            async with self._session.get(
                yarl.URL(url, encoded=True), headers=headers, allow_redirects=False
            ) as response:
                return await _read(url, response, want, limit), response.headers.get("retry-after")
        except TimeoutError:
            return Reply(error=f"no full answer in {self._settings.request_timeout:g} s"), None
        except (
            aiohttp.ClientError,
            aiohttp.http.HttpProcessingError,
            OSError,
            ValueError,
        ) as error:
            return Reply(error=_cause(error)), None


async def _read(url: str, response: aiohttp.ClientResponse, want: Want, limit: int) -> Reply:
    status = response.status
    if status in _REDIRECTS and "location" in response.headers:
        return _redirect(status, url, response.headers["location"])
    if not 200 <= status < 300:
        return Reply(status, error=f"{status} {_PHRASES.get(status, '')}".rstrip())
    is_typed = "content-type" in response.headers
    kind = _KINDS.get(response.content_type, "") if is_typed else "html"
    if not want.reads(kind):
        return Reply(status)
    codings = response.headers.getall("content-encoding", ())
    applied = ",".join(codings).lower().replace(",", " ").split()
    if unreadable := [name for name in applied if name in compression.UNREADABLE]:
        return Reply(status, skipped=f"it came compressed by {unreadable[0]}, unasked")
    chunks, size = [], 0
    while size <= limit and (chunk := await response.content.readany()):
        chunks.append(chunk)
        size += len(chunk)
    body, cut = b"".join(chunks), size > limit
    for name in applied:
        if name in compression.CODINGS:  # a browser, too, ignores a name that it does not know
            body = compression.decompressed(body, limit, is_whole=not cut)
            cut = cut or len(body) > limit
    if not is_typed and not body[:1024].lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"<"):
        kind = ""
    refresh = _in_ascii(response.headers.get("refresh", ""))
    return Reply(
        status, kind=kind, body=body[:limit], charset=response.charset, refresh=refresh, cut=cut
    )


def _redirect(status: int, url: str, location: str) -> Reply:
    target = urls.join(url, _in_ascii(location))
    if target is None:
        return Reply(status, error="a redirect to a malformed URL")
    if not target.startswith(urls.WEB):
        return Reply(status, skipped=OFF_THE_WEB)
    target, mark, fragment = target.partition("#")
    return Reply(status, redirect=target, fragment=mark + fragment)


def _in_ascii(header: str) -> str:
    """Other bytes are escaped as they came, since a header has no known encoding."""
    return header and quote(header, safe=bytes(range(128)), errors="surrogateescape")


def _cause(error: Exception) -> str:
    """In our own words: aiohttp's can quote the request's headers and the server's bytes."""
    if isinstance(error, aiohttp.ClientConnectorCertificateError):
        reason = getattr(error.certificate_error, "verify_message", "not valid")
        return f"bad certificate: {reason}"
    if isinstance(error, ssl.SSLError):
        return "no secure connection"
    if isinstance(error, OSError) and error.errno and error.errno > 0:
        return os.strerror(error.errno).lower()
    if isinstance(error, aiohttp.ClientConnectionError):
        return "the connection failed"
    return "a damaged or unfinished answer"
