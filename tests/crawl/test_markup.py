import random
import re

import pytest
from crawl.sites import links, typed

from tremaux.crawl import crawl
from tremaux.crawl.parsing import markup


@pytest.fixture
def page(serve):
    def first(answer, **options):
        site = serve({"/d/p?q": answer})
        return site, next(crawl(site.url + "/d/p?q", **options))

    return first


@pytest.mark.parametrize(
    "html, expected",
    [
        ("<A HREF=/a>", ["/a"]),
        ('<base target=x><base href="/b/"><base href="/c/"><a href=a>', ["/b/a"]),
        ("<meta http-equiv=Refresh content=\"0; URL='next'\">", ["/d/next"]),
        (
            links("a%2Fb%23c", " a b\n", "é?x=1&amp;y"),
            ["/d/a%2Fb%23c", "/d/a%20b", "/d/%C3%A9?x=1&y"],
        ),
        (links("?r", "", "#x", "http:?s", "..\\e"), ["/d/p?r", "/d/p?s", "/e"]),
        ("<a href=1></a><iframe src=2></iframe><map><area href=3></map>", ["/d/1", "/d/2", "/d/3"]),
        (links("a #x", "b ", "c#é d"), ["/d/a%20", "/d/b", "/d/c"]),
        ("<frameset><frame src=f></frameset>", ["/d/f"]),
        ("<!-- <a href=c> --><script>'<a href=s>'</script><template><a href=t></template>", []),
        (links("javascript:f()", "tel:1", "data:text/html,a", "file:///a.html"), []),
        ((200, {"Refresh": "0; url=next"}, "<base href=/b/>"), ["/d/next"]),
        ((200, {"Refresh": "5"}, ""), []),
        (
            typed("text/html; charset=latin1", b"<a href=\xe9?\xe9&#x8868;>"),
            ["/d/%C3%A9?%E9%26%2334920%3B"],
        ),
        (typed("text/html; charset=sjis", "<a href=?表>".encode("sjis")), ["/d/p?%95\\"]),
        ("<a href=?é>".encode("utf-16"), ["/d/p?%C3%A9"]),
        (typed("application/xhtml+xml", '<script src="s"/><a href="a">a</a>'), ["/d/a"]),
    ],
)
def test_links(page, html, expected):
    site, first = page(html)
    assert site.short(first.links) == expected


def test_escapes_are_sent_unchanged(serve):
    site = serve({"/": links("a%2Fb%23c?d=%26%7e")})
    crawl(site.url).finish()
    assert site.paths == ["/", "/a%2Fb%23c?d=%26%7e"]


@pytest.mark.parametrize(
    "html, expected",
    [
        ("<p>back<b>track</b>ing\n  is <i>fun</i><p>next", ["backtracking is fun", "next"]),
        ("<title>T</title><style>s{}</style><script>s</script><!--c-->a<br>b", ["T", "a", "b"]),
        ("<p hidden>no<p>a&nbsp;b&shy;c &amp; d<template>t</template>", ["a bc & d"]),
        ("<table><caption>c<tr><td>a<td>b</table><ol><li>1<li>2</ol>", ["c", "a", "b", "1", "2"]),
        ("<pre>a  b\nc</pre><select><option>d<option>e</select>", ["a  b", "c", "d", "e"]),
        ("<div><template shadowrootmode=open>shown</template></div>", ["shown"]),
        ("<p>a\x1b[2J&#x9d;\u202eb", ["a\ufffd[2J\ufffd\ufffdb"]),
    ],
)
def test_visible_text(page, html, expected):
    _, first = page(html, grep=".")
    assert list(first.matches) == first.text.split("\n") == expected


@pytest.mark.parametrize(
    "answer",
    [
        "<p>café".encode("utf-16"),
        "<p>café".encode("utf-8-sig"),
        "<p>café".encode(),
        "<meta charset=macintosh><p>café".encode("mac-roman"),
        typed("text/html; charset=ISO-8859-1", "<meta charset=utf-8><p>café".encode("latin-1")),
        typed("application/xhtml+xml", b"<?xml version='1.0' encoding='macintosh'?><p>caf\x8e</p>"),
        '<?xml version="1.0" encoding="macintosh"?><meta charset=utf-8><p>café'.encode(),
        '<?xml version="1.0" encoding="UTF-16"?><p>café'.encode(),
        typed("TEXT/HTML; charset=nonsense", "<p>café".encode()),
    ],
)
def test_encodings(page, answer):
    assert page(answer, grep="café")[1].matches == ("café",)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "shift_jis"])
def test_a_long_page_is_read_whole_and_a_bottomless_one_is_cut(page, monkeypatch, encoding):
    def encoded(html):
        return f"<meta charset={encoding}>{html}".encode(encoding)

    assert page(encoded("<p>a" * 300_000 + "<p>表"), grep="表")[1].matches == ("表",)
    monkeypatch.setattr(markup, "PARSE_SECONDS", 0.05)
    bottomless = encoded(links("/a") + "<span>" * 3000 + "<li></li>" * 40_000 + links("/b"))
    site, first = page(bottomless)
    assert site.short(first.links) == ["/a"]


@pytest.mark.parametrize("seed", range(10))
def test_a_search_for_plain_text_finds_what_the_text_holds(folder, seed):
    rng = random.Random(seed)
    tags = ["b", "p", "td", "br", "script", "style", "title", "rp", "template", "desc", "pre"]
    parts = [*"abAB" * 8, *" .\n", "&shy;", "&nbsp;", "<i hidden>", "</i>", "<!--a-->"]
    parts += [f"<{tag}>a</{tag}>" for tag in tags]
    root = folder({f"{i}.html": "".join(rng.choices(parts, k=25)) for i in range(30)})
    for phrase in ("abA", "a b", "b.a", "aaB"):
        pattern = re.compile(re.escape(phrase), re.IGNORECASE if seed % 2 else 0)
        for page in crawl(root, grep=pattern):
            assert list(page.matches) == list(filter(pattern.search, page.text.split("\n")))


def test_a_long_base_cannot_multiply_the_memory(serve):
    site = serve({"/": f"<base href=/{'a' * 2**20}/>" + links(*range(50_000))})
    pages = crawl(site.url)
    assert len(next(pages).links) < 100 and pages.site.cut_short
