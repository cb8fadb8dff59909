import gzip

import pytest
from crawl.sites import links, redirect

from tremaux import InputError
from tremaux.crawl import crawl, sitemaps


def listing(top, tag, *urls):
    entries = "".join(f"<{tag}><loc>\n{url} </loc></{tag}>" for url in urls)
    return f'<{top} xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{entries}</{top}>'


def test_indexes_gzip_and_text(serve):
    other = serve({})
    routes = {"/": links("linked"), "/linked": "", "/a?b&c": links("deep"), "/d": "", "/deep": ""}
    site = serve(routes)
    pages = listing("urlset", "url", f"{site.url}/a?b&amp;c", f"{site.url}/gone", other.url)
    routes |= {
        "/robots.txt": f"Sitemap: {site.url}/old\nSitemap: {other.url}/map",
        "/old": redirect("/index"),
        "/index": listing("sitemapindex", "sitemap", "/index", "/1.gz", "/2.txt", "/3.xml"),
        "/1.gz": gzip.compress(pages.encode()),
        "/2.txt": f"\N{BYTE ORDER MARK}{site.url}/d\r\n\r\n",
    }
    found = crawl(site.url, sitemap=True).finish()
    assert site.short(found.pages) == ["/", "/a?b&c", "/d", "/linked", "/deep"]
    assert [site.short([dead.url, *dead.pages]) for dead in found.broken()] == [["/gone", "/1.gz"]]
    assert not other.requests and len(found.notes) == 1
    assert "3.xml was not read: 404" in found.cut_short[0]


@pytest.mark.parametrize(
    "feed",
    [
        "<rss><channel><link>/no</link><item><link>/a</link></item></channel></rss>",
        '<feed xmlns="http://www.w3.org/2005/Atom"><link href="/no"/>'
        '<entry><link rel="edit" href="/no"/><link href="/a"/></entry></feed>',
        '<r:RDF xmlns:r="r" xmlns="http://purl.org/rss/1.0/"><item><link>/a</link></item></r:RDF>',
    ],
)
def test_feeds(feed):
    assert sitemaps.parse(feed.encode()) == (["/a"], [])


def test_no_sitemap(serve):
    assert crawl(serve({"/": ""}).url, sitemap=True).finish().notes == ["no sitemap was found"]


def test_what_is_no_sitemap():
    entities = "".join(f'<!ENTITY e{i + 1} "{f"&e{i};" * 10}">' for i in range(12))
    laughs = f'<!DOCTYPE a [<!ENTITY e0 "ha">{entities}]><urlset>&e12;</urlset>'.encode()
    for body in (b"", b"<html/>", b"<urlset>", b"\x1f\x8bbroken", laughs):
        with pytest.raises(InputError):
            sitemaps.parse(body)
