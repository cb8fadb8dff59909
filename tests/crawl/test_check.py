"""A check finds every fault, raises no false alarm, and does not pass on what it has not seen."""

import posixpath
import random
from urllib.parse import urljoin

import pytest
from crawl.sites import links, typed

from tremaux import InputError
from tremaux.crawl import crawl


def dead(root, **options):
    found = crawl(root, broken=True, **options).finish().broken()
    return sorted(b.url.removeprefix(root.as_uri() + "/") for b in found)


def test_every_file_of_a_folder_is_read(folder):
    root = folder(
        {"index.html": links("b.html"), "b.html": links("c.html"), "c.html": ""}
        | {"404.html": links("gone.html", "c.html")}
    )
    assert list(crawl(root, broken=True).finish().pages.values()) == [0, 1, 2, 0]
    assert dead(root) == ["gone.html"]
    assert dead(root / "index.html") == dead(root, exclude="404") == []


def test_a_file_that_cannot_be_read_fails_the_check(folder, run):
    root = folder({"index.html": ""})
    (root / "a.html").symlink_to("nowhere")
    ran = run("crawl", root, "--broken")
    assert ran.status == 2 and "a.html cannot be read" in ran.err


@pytest.mark.parametrize("base_url", [None, "/", "https://a.test", "/proj/"])
@pytest.mark.parametrize(
    "link", ["../there.png", "../site/index.html", "..%2Fthere.png", "file:///a"]
)
def test_a_link_that_climbs_out_is_broken(folder, link, base_url):
    root = folder({"index.html": links(link), "there.png": "", "../there.png": ""})
    assert len(dead(root, base_url=base_url)) == 1
    assert not dead(root, base_url=base_url, exclude=".")


def test_the_command_takes_a_base_url(folder, run):
    root = folder({"index.html": links("/proj/a.html"), "a.html": ""})
    assert run("crawl", root, "--broken").status == 1
    assert run("crawl", root, "--broken", "--base-url", "/proj/").status == 0


def test_a_site_that_is_served_below_a_path(folder):
    sound = ("/proj/a.html", "/proj", "../proj/a.html", "http://a.test/proj/a.html#x")
    elsewhere = ("https://a.test/other/", "//a.test/project", "https://b.test/proj/gone")
    page = links(*sound, *elsewhere, "/a.html", "https://a.test/proj/gone", "/proj/a.html#no")
    root = folder(
        {
            "index.html": page + "<link rel=stylesheet href=s.css>",
            "a.html": "<p id=x><base href=/proj/sub/>" + links("../a.html"),
            "s.css": "a {b: url(/proj/a.html); c: url(/font.woff)}",
        }
    )
    expected = ["a.html#no", "gone", "https://a.test/a.html", "https://a.test/font.woff"]
    assert dead(root, base_url="https://a.test/proj") == expected
    assert dead(root, base_url="/proj/") == ["a.html#no", "file:///a.html", "file:///font.woff"]
    index = root / "index.html"
    index.write_text("<link rel=canonical href=https://a.test/proj/>" + index.read_text())
    assert dead(root) == expected
    assert "a.html" not in dead(root, base_url="/") and "proj" in dead(root, base_url="/")


@pytest.mark.parametrize("home", ["", "<meta http-equiv=refresh content='0;url=/p/en/'>"])
def test_a_first_page_whose_canonical_link_names_another(folder, home):
    page = "<link rel=canonical href=https://a.test/p/en/>" + links("/p/de/", "/p/gone")
    root = folder({"index.html": home + page, "en/index.html": page, "de/index.html": ""})
    assert dead(root) == ["gone"]


def test_with_external_the_server_rules_on_what_lies_beside_the_site(folder, serve):
    host, root = (
        serve({"/other/": ""}),
        folder({"index.html": links("/other/", "../gone", "/proj/")}),
    )
    assert dead(root, base_url=host.url + "/proj/", external=True) == [host.url + "/gone"]
    assert sorted(host.paths) == ["/gone", "/other/"]


@pytest.mark.parametrize(
    "base_url", ["", "proj", "a.test/proj", "ftp://a.test/", "/a?b", "http://["]
)
def test_a_base_url_that_is_none(folder, base_url):
    with pytest.raises(InputError, match="address of a folder"):
        crawl(folder({"index.html": ""}), base_url=base_url)


@pytest.mark.parametrize("seed", range(10))
def test_random_sites_against_urllib(folder, seed):
    rng, top = random.Random(seed), "https://a.test/p/q/"
    names = [f"{place}{n}.html" for place in ("", "d/", "d/e/") for n in range(3)]

    def link(page):
        target = rng.choice(["/p/q/"] * 4 + ["/p/", "/"]) + rng.choice(names)
        relative = posixpath.relpath(target, posixpath.dirname("/p/q/" + page))
        return rng.choice([target, relative, top + rng.choice(names)])

    written = {page: [link(page) for _ in range(4)] for page in rng.sample(names, 6)}
    root = folder({page: links(*targets) for page, targets in written.items()})
    reached = {
        urljoin(top + page, to).removeprefix(top) for page in written for to in written[page]
    }
    assert dead(root, base_url=top) == sorted(reached - written.keys())


def test_the_rest_of_the_host_is_checked_but_not_crawled(serve):
    site = serve(
        {
            "/proj/": links("/guide/", "../up#x", "/up#no") + "<link rel=stylesheet href=/s.css>",
            "/up": "<p id=x>" + links("beyond"),
            "/s.css": typed("text/css", "a {b: url(logo.png)}"),
        }
    )
    found = crawl(site.url + "/proj/", broken=True).finish()
    assert site.short(found.broken()) == ["/guide/", "/up#no", "/logo.png"]
    assert site.short(found.pages) == ["/proj/"] and "/beyond" not in site.paths


@pytest.mark.parametrize("limit", [("--max-pages", 1), ("--max-size", 60), ("--max-variants", 1)])
def test_a_check_that_is_cut_short_exits_2(serve, run, limit):
    site = serve({"/": links("a?1", "a?2"), "/a?1": " " * 99, "/a?2": ""})
    ran = run("crawl", site.url, "--broken", *limit)
    assert ran.status == 2 and "cut short" in ran.err and "nothing is broken" not in ran.err


def test_all_that_robots_txt_forbids_is_listed(serve, run):
    forbidden = [f"/v1/{n}" for n in range(8)]
    site = serve({"/": links(*forbidden), "/robots.txt": "User-agent: *\nDisallow: /v1/"})
    for flags in ([], ["--quiet"]):
        ran = run("crawl", site.url, "--broken", *flags)
        assert ran.status == 2 and "nothing is broken" not in ran.err
        assert all(ran.err.count(f"{path}: robots.txt forbids it") == 1 for path in forbidden)
    assert run("crawl", site.url, "--broken", "--exclude", "/v1/").status == 0
    assert run("crawl", site.url, "--broken", "--no-robots").status == 1
