import asyncio
import itertools
import random
import sys
import threading
import time

import pytest
from crawl.sites import links, redirect, typed

from tremaux import InputError, Timeout, graph
from tremaux.crawl import crawl, walk
from tremaux.crawl.fetching import fetcher


def random_site(seed):
    rng = random.Random(seed)
    names = [f"/{i}" for i in range(rng.randint(1, 30))]
    return {name: rng.choices(names, k=rng.randint(1, 4)) for name in names}


def served(serve, edges):
    return serve({name: f"<h1>{name}</h1>{links(*to)}" for name, to in edges.items()})


def textbook(edges, page, visited):
    visited.append(page)
    for link in edges[page]:
        if link not in visited:
            textbook(edges, link, visited)
    return visited


@pytest.mark.parametrize("seed", range(12))
def test_orders_and_each_page_is_fetched_once(serve, seed):
    edges = random_site(seed)
    orders = {"breadth": list(graph.bfs("/0", edges.get)), "depth": textbook(edges, "/0", [])}
    for order, expected in orders.items():
        site = served(serve, edges)
        assert site.short(crawl(site.url + "/0", order=order, concurrency=1 + seed)) == expected
        assert sorted(site.paths) == sorted(expected)


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize("order", ["breadth", "depth"])
def test_depth_means_distance_in_either_order(serve, seed, order):
    edges, near = random_site(seed), {"/0"}
    for _ in range(seed % 5):
        near |= {link for page in near for link in edges[page]}
    site = served(serve, edges)
    assert sorted(site.short(crawl(site.url + "/0", order=order, depth=seed % 5))) == sorted(near)
    assert sorted(site.paths) == sorted(near)


@pytest.mark.parametrize("order", ["breadth", "depth"])
def test_a_chain_needs_no_call_stack(folder, order):
    n = 2 * sys.getrecursionlimit()
    root = folder({f"{i}.html": links(f"{min(i + 1, n)}.html") for i in range(n + 1)})
    site = crawl(root / "0.html", order=order).finish()
    assert list(site.pages.values()) == list(range(n + 1))
    assert site.traps() == [[(root / f"{n}.html").as_uri()]]


def test_fragments_and_redirects_do_not_fetch_again(serve):
    site = serve(
        {
            "/": links("/a", "/a#x", "/old", "/moved", "/b", "#top"),
            "/a": "a",
            "/old": redirect("/a#y"),
            "/moved": redirect("/b", 308),
            "/b": links("/"),
        }
    )
    assert site.short(crawl(site.url)) == ["/", "/a", "/b"]
    assert sorted(site.paths) == ["/", "/a", "/b", "/moved", "/old"]


def test_a_folder_and_its_index_are_one_page_if_they_are_the_same(serve):
    home = links("index.html", "a/", "a/index.html")
    site = serve({"/": home, "/index.html": home, "/a/": "one", "/a/index.html": "another"})
    assert site.short(crawl(site.url)) == ["/", "/a/", "/a/index.html"]


def test_redirect_loops_and_redirects_out_of_scope(serve):
    other = serve({"/": "other"})

    def routes(path):
        if path.startswith("/docs/n"):
            return redirect(f"n{int(path[7:]) + 1}")
        return {
            "/docs/": links("loop", "up", "away", "n0"),
            "/docs/loop": redirect("pool"),
            "/docs/pool": redirect("loop"),
            "/docs/up": redirect("/"),
            "/docs/away": redirect(other.url),
        }.get(path)

    site = serve(routes)
    found = crawl(site.url + "/docs/").finish()
    assert site.short(found.pages) == ["/docs/"]
    assert "/" not in site.paths and not other.requests
    assert len(site.paths) == len(set(site.paths))
    assert site.short(found.broken()) == ["/docs/loop", "/docs/n0"]
    assert {dead.reason for dead in found.broken()} == {"a redirect loop"}
    assert {"/docs/up", "/docs/away"} <= set(site.short(found.skipped()))


def test_it_stays_below_the_folder(serve):
    out = ("/", "../x", "/docs2/", "..%2fx", "%2e%2e/x", "a%2F..%2F..%2Fx", "mailto:a@b.test")
    site = serve({"/docs/a": links(*out, "b", "sub/c"), "/docs/b": "b", "/docs/sub/c": "c"})
    crawl(site.url + "/docs/a").finish()
    assert sorted(site.paths) == ["/docs/a", "/docs/b", "/docs/sub/c"]


@pytest.mark.parametrize(
    "start, target, expected",
    [
        ("/docs", "/docs/", ["/docs/", "/docs/a"]),
        ("/old/", "/docs/", ["/docs/", "/docs/a"]),
        ("/", "/docs/", ["/docs/", "/docs/a", "/top"]),
    ],
)
def test_the_scope_moves_with_the_start(serve, start, target, expected):
    site = serve({start: redirect(target), "/docs/": links("a", "/top"), "/docs/a": "", "/top": ""})
    assert site.short(crawl(site.url + start)) == expected


def test_the_scope_moves_to_another_host(serve):
    new = serve({"/": links("a"), "/a": "a"})
    old = serve({"/": redirect(f"http://www.site.test:{new.port}/")})
    pages = crawl(f"http://site.test:{old.port}", resolver=lambda name: ["127.0.0.1"])
    assert [page.url for page in pages] == [
        f"http://www.site.test:{new.port}/{p}" for p in ("", "a")
    ]


def test_span_hosts(serve):
    other = serve({"/": links("/b"), "/b": "b"})
    site = serve({"/": links(other.url)})
    assert len(list(crawl(site.url))) == 1 and not other.requests
    assert other.short(crawl(site.url, span_hosts=True))[1:] == ["/", "/b"]


def test_include_and_exclude(serve):
    routes = {"/": links("a1", "a2", "b", "a3"), "/a1": "", "/a2": "", "/a3": redirect("a2")}
    site = serve(routes)
    assert site.short(crawl(site.url, include="/a", exclude=["a2$"])) == ["/", "/a1"]
    assert sorted(site.paths) == ["/", "/a1", "/a3"]
    site = serve(routes)
    assert site.short(
        crawl(site.url, include="/a", exclude="a2$", broken=True).finish().broken()
    ) == ["/b"]
    assert "/a2" not in site.paths


def test_only_html_is_a_page(serve):
    site = serve(
        {
            "/": links("pdf", "untyped", "binary"),
            "/pdf": typed("application/pdf", itertools.repeat(b"<a href=x>" * 1000)),
            "/untyped": typed(None, "<p>page"),
            "/binary": typed(None, b"\0\1"),
        }
    )
    found = crawl(site.url).finish()
    assert site.short(found.pages) == ["/", "/untyped"] and not found.cut_short


def test_max_pages_limits_the_requests_too(serve):
    site = serve(lambda path: f"{path}{links(*range(100))}")
    found = crawl(site.url, max_pages=5).finish()
    assert len(found.pages) == len(site.paths) == 5
    assert "limit of 5 pages" in found.cut_short[0]
    assert not crawl(site.url, max_pages=101).finish().cut_short


@pytest.mark.parametrize(
    "page, most",
    [
        (lambda path: links(f"/?year={int(path.partition('=')[2] or 0) + 1}"), 1001),
        (lambda path: links("a/", "b/", "c/", "d/"), 21),
        (lambda path: path + links("more/"), 11),
        (lambda path: path + links(path + "x" * 100), 81),
    ],
)
def test_an_endless_site_ends_under_the_defaults(serve, page, most):
    found = crawl(serve(page).url).finish()
    assert len(found.pages) <= most and found.cut_short


def test_a_numbered_series_is_cut_where_each_page_costs_a_delay(serve):
    site = serve(lambda path: path + links(int(path[1:]) + 1) if path[1:].isdigit() else None)
    paced = crawl(site.url + "/5", delay=1e-6, max_variants=20).finish()
    assert len(paced.pages) == 21 and "differ only in a number" in paced.cut_short[0]
    assert len(crawl(site.url + "/5", max_variants=20, max_pages=50).finish().pages) == 50


def test_many_numbered_pages_are_no_series(serve):
    site = serve(lambda path: path + links(*range(60)))
    found = crawl(site.url + "/0", delay=1e-6, max_variants=20).finish()
    assert len(found.pages) == 60 and not found.cut_short


def test_the_limits_of_last_resort(serve, monkeypatch):
    monkeypatch.setattr(walk, "MAX_PAGES", 30)
    site = serve(lambda path: links(int(path[1:]) + 1) if path[1:].isdigit() else None)
    assert len(crawl(site.url + "/0").finish().pages) == 30
    site = serve(lambda path: links(*(f"{path}-{i}" for i in range(100))))
    assert "more than 600 URLs" in crawl(site.url).finish().cut_short[0]
    site = serve(lambda path: path + links("a/", "b/"))
    assert "repeat a name" in crawl(site.url, max_pages=999, max_variants=9).finish().cut_short[0]


def test_it_is_lazy_and_leaves_no_thread(serve):
    site = serve(lambda path: f"{path}{links(*range(1000))}")
    pages = crawl(site.url, concurrency=2)
    assert not site.requests
    assert site.short(itertools.islice(pages, 3)) == ["/", "/0", "/1"]
    time.sleep(0.1)
    assert len(site.paths) < 300  # about ten, unless one reply was late
    del pages
    assert "tremaux-crawl" not in [thread.name for thread in threading.enumerate()]


@pytest.mark.parametrize("order", ["breadth", "depth"])
def test_a_slow_page_holds_up_no_other(serve, order):
    """It answers only once the last page has been asked for, which lies behind a redirect."""
    last = threading.Event()
    routes = {"/": links("slow", *range(30)), "/slow": lambda: "slow" if last.wait(10) else None}
    routes |= {f"/{i}": redirect(f"/{i}/") for i in range(30)}
    routes |= {f"/{i}/": "page" for i in range(29)} | {"/29/": lambda: last.set() or "last"}
    site = serve(routes)
    pages = site.short(crawl(site.url, order=order, concurrency=2))
    assert pages == ["/", "/slow", *(f"/{i}/" for i in range(30))]
    assert sorted(site.paths) == sorted(routes)


def test_replies_that_come_early_are_bounded(serve, monkeypatch):
    monkeypatch.setattr(fetcher, "MOST_HELD", 10_000)
    routes = {"/": links("slow", *range(99)), "/slow": lambda: time.sleep(0.2) or "slow"}
    site = serve(routes | {f"/{i}": "x" * 5000 for i in range(99)})
    with crawl(site.url, concurrency=2) as pages:
        assert site.short(itertools.islice(pages, 2)) == ["/", "/slow"]
    assert len(site.paths) < 15


def test_in_async_code_and_under_a_running_loop(serve):
    site = serve({"/": links("a"), "/a": "a"})

    async def cell():
        return [page async for page in crawl(site.url)], list(crawl(site.url))

    assert [site.short(pages) for pages in asyncio.run(cell())] == [["/", "/a"]] * 2


def test_a_stalled_crawl_can_be_cancelled_or_timed_out(serve):
    release = threading.Event()
    site = serve({"/": links("slow"), "/slow": lambda: release.wait(20) and "late"})

    async def consume():
        return [page async for page in crawl(site.url)]

    with pytest.raises(TimeoutError):
        asyncio.run(asyncio.wait_for(consume(), 0.3))
    with pytest.raises(Timeout) as timeout:
        crawl(site.url, timeout=0.5).finish()
    assert len(timeout.value.partial.pages) <= 1
    assert "tremaux-crawl" not in [thread.name for thread in threading.enumerate()]
    release.set()


@pytest.mark.parametrize(
    "options",
    [
        {"order": "best"},
        {"depth": -1},
        {"max_pages": 0},
        {"delay": float("nan")},
        {"delay": float("inf")},
        {"concurrency": 10**6},
        {"grep": "("},
        {"exclude": ["["]},
        {"external": True},
    ],
)
def test_bad_options(folder, options):
    with pytest.raises(InputError):
        crawl(folder({"index.html": ""}), **options)


@pytest.mark.parametrize(
    "answer, cause",
    [(None, "404"), (typed("image/png", ""), "not an HTML page"), (redirect("/"), "loop")],
)
def test_a_start_that_is_no_page(serve, answer, cause):
    with pytest.raises(InputError, match=cause):
        crawl(serve({"/": answer}).url).finish()
