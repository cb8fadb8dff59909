import email.utils
import itertools
import socket
import threading
import time

import pytest
from crawl.sites import links, redirect

from tremaux import InputError
from tremaux.crawl import crawl
from tremaux.crawl.fetching import politeness

PAGES = {"/": links("a", "b", "c"), "/a": "a", "/b": "b", "/c": "c"}


@pytest.mark.parametrize(
    "robots, expected",
    [
        ("User-agent: *\nDisallow: /a", ["/", "/b", "/c"]),
        ("\N{BYTE ORDER MARK}User-agent: *\r\nDisallow: /a\r\n", ["/", "/b", "/c"]),
        ("User-agent: *\nDisallow: /\nUser-agent: tremaux\nDisallow: /*b$", ["/", "/a", "/c"]),
        ("User-agent: Tremaux/0.1\nDisallow: /a", ["/", "/b", "/c"]),
        ("User-agent: Tre\nAllow: /\nUser-agent: *\nDisallow: /a", ["/", "/b", "/c"]),
        ("User-agent: Tremaux-News\nDisallow: /", list(PAGES)),
        ("User-agent: *\nCrawl-delay: 0\nUser-agent: x\nDisallow: /a", ["/", "/b", "/c"]),
        ("User-agent: x\nCrawl-delay: 999\nUser-agent: *\nDisallow: /a", ["/", "/b", "/c"]),
        ("User-agent: *\rDisallow: /\rUser-agent: tremaux", list(PAGES)),
        ("User-agent: *\nDisallow:\nUser-agent: x\nDisallow: /", list(PAGES)),
        ("User-agent: *\n# \x0cDisallow: /", list(PAGES)),
        pytest.param("User-agent: *\n" + "#" * 511_974 + "\nDisallow: /x\n", list(PAGES), id="cut"),
        (redirect("/rules"), ["/", "/a", "/b"]),
        (redirect("/robots.txt"), list(PAGES)),
        ((403, {}, "User-agent: *\nDisallow: /"), list(PAGES)),
        (b"\xff\x00\nUser-agent: *\nCrawl-delay: nan", list(PAGES)),
    ],
)
def test_robots(serve, robots, expected):
    site = serve({**PAGES, "/robots.txt": robots, "/rules": "User-agent: *\nDisallow: /c"})
    found = crawl(site.url, broken=True).finish()
    assert site.short(found.pages) == expected == sorted(set(site.paths) - {"/rules"})
    assert not found.broken()
    assert all(request.headers["user-agent"].startswith("Tremaux") for request in site.requests)


@pytest.mark.parametrize(
    "robots, cause",
    [
        ((500, {}, ""), "robots.txt is unreachable .500"),
        ("User-agent: *\nDisallow: /", "robots.txt forbids"),
        ("User-agent: *\nCrawl-delay: 86400", "Crawl-delay of 86400"),
    ],
)
def test_robots_that_allow_nothing(serve, robots, cause):
    site = serve({**PAGES, "/robots.txt": robots})
    with pytest.raises(InputError, match=cause):
        crawl(site.url).finish()
    assert not site.paths
    assert len(list(crawl(site.url, robots=False))) == 4


def test_a_host_that_does_not_answer():
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        with pytest.raises(InputError, match=r"refused.*robots\.txt"):
            crawl(f"http://127.0.0.1:{closed.getsockname()[1]}").finish()


@pytest.mark.parametrize(
    "robots, delay", [(None, 0.1), ("User-agent: *\nCrawl-delay: 0.1", 0), ("", 0.1)]
)
def test_delays(serve, robots, delay):
    site, began = serve({**PAGES, "/robots.txt": robots}), time.monotonic()
    crawl(site.url, delay=delay).finish()
    assert all(request.time - began >= 0.1 * i for i, request in enumerate(site.requests))


def test_concurrency_is_used_and_limited(serve):
    meeting, lock, busy = threading.Barrier(3, timeout=10), threading.Lock(), [0]

    def page():
        with lock:
            busy.append(busy[-1] + 1)
        meeting.wait()
        with lock:
            busy.append(busy[-1] - 1)
        return "met"

    site = serve({"/": links(*range(9))} | {f"/{i}": page for i in range(9)})
    assert len(list(crawl(site.url, concurrency=3))) == 10
    assert max(busy) == 3


@pytest.mark.parametrize(
    "status, retry_after",
    [(429, "86400"), (503, email.utils.formatdate(2**32, usegmt=True)), (503, None), (429, "²")],
)
def test_a_busy_host_is_given_time(serve, monkeypatch, status, retry_after):
    monkeypatch.setattr(politeness, "LONGEST_WAIT", 0.2)
    answers = itertools.chain([(status, {"Retry-After": retry_after}, "")], itertools.repeat("a"))
    site = serve({**PAGES, "/a": lambda: next(answers)})
    assert site.short(crawl(site.url, concurrency=1)) == list(PAGES)
    busy, following = site.requests[2:4]
    assert busy.path == "/a" and following.time - busy.time >= 0.2


def test_a_date_with_no_zone_is_in_utc(monkeypatch):
    with monkeypatch.context() as tokyo:
        tokyo.setenv("TZ", "JST-9")
        time.tzset()
        wait = politeness._seconds(time.asctime(time.gmtime(time.time() + 100)))
    time.tzset()
    assert 90 < wait <= 100


def test_a_host_that_is_always_busy_is_given_up(serve, monkeypatch):
    monkeypatch.setattr(politeness, "PATIENCE", 0.05)
    site = serve(lambda path: {"/": links(*range(50)), "/robots.txt": ""}.get(path, (503, {}, "")))
    monkeypatch.setattr(politeness, "LONGEST_WAIT", 0.03)
    assert len(crawl(site.url, concurrency=1).finish().broken()) == 50
    assert len(site.paths) < 6


def test_a_host_that_stays_busy(serve):
    site = serve({"/": links("a"), "/a": (429, {"Retry-After": "0"}, "")})
    assert crawl(site.url).finish().broken()[0].reason == "429 Too Many Requests"
    assert site.paths.count("/a") == 4
