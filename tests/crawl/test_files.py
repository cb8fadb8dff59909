import os

import pytest
from crawl.sites import links

from tremaux import InputError
from tremaux.crawl import crawl


def names(root, urls):
    return [getattr(url, "url", url).removeprefix(root.as_uri() + "/") for url in urls]


def test_each_file_is_one_page_however_it_is_written(folder):
    root = folder(
        {
            "index.html": links("sub", "sub/", "sub/index.html?v=1", "a b+é.HTM", "a%20b%2Bé.HTM"),
            "sub/index.html": links("/about.html", "/", "..", "/../about.html", ".//index.html"),
            "about.html": links("notes.txt", "empty/", "about.html/", "%00", "x" * 300),
            "a b+é.HTM": "",
            "notes.txt": "",
            "empty/file": "",
        }
    )
    for start in (root, str(root / "index.html"), root.as_uri()):
        site = crawl(start, broken=True).finish()
        expected = ["index.html", "sub/index.html", "a%20b%2B%C3%A9.HTM", "about.html"]
        assert names(root, site.pages) == expected
        assert names(root, site.broken()) == ["empty/", "about.html/", "%00", "x" * 300]


def test_it_stays_inside_its_root(folder, tmp_path):
    secret = tmp_path / "site-secret" / "index.html"
    secret.parent.mkdir()
    secret.write_text("secret")
    out = ("../site-secret/", "..%2Fsite-secret", "%2e%2e/site-secret", secret.as_uri(), secret)
    root = folder({"index.html": links(*out, "file.html", "dir/", "dir/index.html", "sub/")})
    (root / "file.html").symlink_to(secret)
    (root / "dir").symlink_to(secret.parent)
    (root / "sub").mkdir()
    (root / "sub/index.html").symlink_to(secret)
    pages = crawl(root, broken=True, external=True, span_hosts=True, sitemap=True)
    assert names(root, pages) == ["index.html"]


def test_links_inside_the_root_loops_and_pipes(folder):
    root = folder({"index.html": links("loop/", "alias.html", "pipe.html", "self"), "a.html": ""})
    (root / "loop").symlink_to(".")
    (root / "self").symlink_to("self")
    (root / "alias.html").symlink_to("a.html")
    os.mkfifo(root / "pipe.html")
    site = crawl(root).finish()
    assert names(root, site.pages) == ["index.html", "alias.html"]
    assert names(root, site.broken()) == ["pipe.html", "self"]


def test_a_root_above_the_start(folder):
    root = folder({"docs/a.html": links("/b.html", "../c.html"), "b.html": "", "c.html": ""})
    assert names(root, crawl(root / "docs/a.html")) == ["docs/a.html"]
    assert len(list(crawl(root / "docs/a.html", root=root))) == 3
    with pytest.raises(InputError, match="not inside the root"):
        crawl(root / "b.html", root=root / "docs")


def test_every_file_is_a_start_with_no_index_or_with_sitemap(folder):
    root = folder({"b.html": "", "a/c.html": "", ".git/d.html": ""})
    assert names(root, crawl(root)) == ["b.html", "a/c.html"]
    folder({"index.html": ""})
    assert names(root, crawl(root)) == ["index.html"]
    assert names(root, crawl(root, sitemap=True)) == ["index.html", "b.html", "a/c.html"]


def test_a_remote_page_cannot_lead_to_a_file(folder, serve):
    root = folder({"orphan.html": "secret"})
    orphan = (root / "orphan.html").as_uri()
    site = serve(
        {
            "/": links(orphan, "r", "base") + f"<img src={orphan}>",
            "/r": (302, {"Location": orphan}, ""),
            "/base": f"<base href={root.as_uri()}/>{links('orphan.html', '/orphan.html')}",
        }
    )
    folder({"index.html": links(site.url)})
    for start in (root / "index.html", site.url):
        found = crawl(start, span_hosts=True, broken=True, external=True).finish()
        assert site.url + "/base" in found.pages and orphan not in found.visits


def test_starts_that_are_no_site(folder, tmp_path):
    root = folder({"notes.txt": ""})
    for start, cause in [
        (root, "no HTML files"),
        (root / "notes.txt", "not an HTML page"),
        ("site.test/docs", "begins with https://"),
        ("ftp://site.test/", "http: or https:"),
        ("", "no such file"),
    ]:
        with pytest.raises(InputError, match=cause):
            crawl(start).finish()
