import json
import random
import shutil
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import pytest
from crawl.sites import links, redirect, typed

from tremaux import graph
from tremaux.crawl import crawl

PYTHON_DOCS = Path("/usr/share/doc/python3.11/html")


def dead(site, **options):
    found = crawl(site.url, broken=True, **options).finish().broken()
    return {site.short([b])[0]: (b.kind, site.short(b.pages)) for b in found}


def test_links_assets_and_their_holders(serve):
    site = serve(
        {
            "/": links("a", "gone", "gone#x", "http://[bad", "moved")
            + '<img src=ok.png srcset="a,b.png 1x, ok.png 2x"><script src=no.js></script>'
            + "<link rel=stylesheet href=s.css><link rel=preconnect href=hint><form action=post>"
            + "<p style='background:url(bg.png)'>",
            "/a": links("gone"),
            "/moved": redirect("nowhere"),
            "/ok.png": typed("image/png", ""),
            "/s.css": typed("text/css", "@import 't.css'; @namespace url(name);"),
            "/t.css": typed("text/css", "@import 's.css'; a {background: url(font.woff)}"),
        }
    )
    assert dead(site) == {
        "/gone": ("link", ["/", "/a"]),
        "/moved": ("link", ["/"]),
        "http://[bad": ("link", ["/"]),
        "/a,b.png": ("asset", ["/"]),
        "/no.js": ("asset", ["/"]),
        "/bg.png": ("asset", ["/"]),
        "/font.woff": ("asset", ["/t.css"]),
    }
    assert len(site.paths) == len(set(site.paths))


def test_anchors(serve):
    sound = ("#here", "#", "#TOP", "a#id", "a#name", "a#é", "a#id:~:text=x", "a#:~:text=x")
    unknowable = ("a#/route", "a#!route", "f.pdf#page=2", "stub#id")
    site = serve(
        {
            "/": "<p id=here>"
            + links(*sound, *unknowable, "old#id", "#no", "a#ID", "a#no:~:text=x", "old#no"),
            "/a": "<p id=id><a name=name></a><p id=é>",
            "/old": redirect("a"),
            "/stub": '<meta http-equiv=refresh content="0;url=a">',
            "/f.pdf": typed("application/pdf", ""),
        }
    )
    lost = ("/#no", "/a#ID", "/a#no:~:text=x", "/old#no")
    assert dead(site) == dict.fromkeys(lost, ("anchor", ["/"]))


def test_the_last_anchor_in_a_chain_of_redirects_counts(serve):
    site = serve(
        {
            "/": links("good#x", "bad", "bad#a", "chain", "cleared#x", "kept#a"),
            "/good": redirect("p#a"),
            "/bad": redirect("kept#gone"),
            "/chain": redirect("good#gone"),
            "/cleared": redirect("p#"),
            "/kept": redirect("p"),
            "/p": "<p id=a>",
        }
    )
    assert dead(site) == {"/bad": ("anchor", ["/"])}


def test_images_in_sets_and_links_in_drawings(serve):
    sheet = """/* image-set("no") */ a {content: "image-set('no')";
        background: -webkit-image-set(url(1), '2' type("image/png") 2x); font: "no"}"""
    site = serve(
        {
            "/": "<link rel=stylesheet href=s><style>a {b: IMAGE-SET('3' 1x)}</style>"
            "<p style='b: image-set(\"4\")'>"
            "<svg><a xlink:href=5 /><a href=6 xlink:href=no /></svg>",
            "/s": typed("text/css", sheet.encode("utf-16")),
        }
    )
    assert sorted(dead(site)) == [f"/{n}" for n in range(1, 7)]


def test_the_links_of_the_last_pages_are_checked_but_not_followed(serve):
    site = serve({"/": links("a#no", "gone"), "/a": links("deeper")})
    assert list(dead(site, depth=0)) == ["/gone", "/a#no"]
    assert "/deeper" not in site.paths


def test_external_links_only_when_asked(serve):
    other = serve({"/ok": links("deeper")})  # as every server here, it answers HEAD with 404
    site = serve({"/": links(other.url + "/ok", other.url + "/gone", "http://nowhere.test/")})
    assert not dead(site) and not other.requests
    assert len(crawl(site.url, broken=True).finish().unchecked()) == 3
    found = dead(site, external=True, resolver=lambda name: [])
    assert list(found) == [other.url + "/gone", "http://nowhere.test/"]
    assert sorted(other.paths) == ["/gone", "/ok"]


@pytest.mark.parametrize("seed", range(15))
def test_traps_are_the_closed_groups(folder, seed):
    rng = random.Random(seed)
    edges = {i: rng.choices(range(12), k=rng.choice([0, 1, 1, 2, 4])) for i in range(12)}
    edges[0] = rng.sample(range(12), 4)
    root = folder({f"{i}.html": links(*(f"{j}.html" for j in to)) for i, to in edges.items()})
    reach = {i: frozenset(graph.bfs(i, edges.get)) for i in edges}
    closed = {
        reach[i] for i in reach[0] if 0 not in reach[i] and all(i in reach[j] for j in reach[i])
    }
    traps = crawl(root / "0.html").finish().traps()
    assert {frozenset(int(Path(url).stem) for url in trap) for trap in traps} == closed


def test_a_page_at_the_limit_is_no_trap(serve):
    site = serve({"/": links("a", "b"), "/a": links("c"), "/b": "", "/c": links("/")})
    assert crawl(site.url, depth=1).finish().traps() == [[site.url + "/b"]]


@pytest.fixture
def awkward(serve):
    site = serve(
        {
            "/": '<title>"]; <a>&amp;lt; \x01\ufffe\\</title>'
            + links("old", "a?x=\\&y='", "b", "gone", "http://x.test/1", "http://x.test/2"),
            "/old": redirect("b"),
            "/a?x=\\&y=%27": links("b", "http://y.test/"),
            "/b": links("old", "/"),
        }
    )
    return site, crawl(site.url).finish()


def test_most_linked(awkward):
    site, found = awkward
    assert found.most_linked(1) == [(site.url + "/b", 2)]
    assert found.hosts() == [("x.test", 2), ("y.test", 1)]


def test_graphml_and_json(awkward, tmp_path):
    site, found = awkward
    a, title = "/a?x=\\&y=%27", '"]; <a>&lt; \ufffd\ufffd\\'
    expected = [["/", "/b"], ["/", a], ["/b", "/"], [a, "/b"]]
    found.save_graph(tmp_path / "g.json")
    data = json.loads((tmp_path / "g.json").read_text())
    assert [site.short([e["source"], e["target"]]) for e in data["edges"]] == expected
    assert data["nodes"][0] == {"id": site.url + "/", "title": title, "depth": 0}
    found.save_graph(tmp_path / "g.graphml")
    tree = ElementTree.parse(tmp_path / "g.graphml")
    assert [site.short(e.attrib.values()) for e in tree.iterfind(".//{*}edge")] == expected
    assert tree.findtext(".//{*}data") == title


@pytest.mark.skipif(not shutil.which("dot"), reason="needs Graphviz")
def test_graphviz_reads_the_dot_file(awkward, tmp_path):
    awkward[1].save_graph(tmp_path / "g.dot")
    drawn = ElementTree.fromstring(subprocess.check_output(["dot", "-Tsvg", tmp_path / "g.dot"]))
    kinds = [group.get("class") for group in drawn.iterfind(".//{*}g")]
    assert (kinds.count("node"), kinds.count("edge")) == (3, 4)
    assert drawn.findtext(".//{*}text") == '"]; <a>&lt; \ufffd\ufffd\\'


@pytest.mark.skipif(not PYTHON_DOCS.is_dir(), reason="needs Debian's python3.11-doc")
def test_a_real_site():
    site = crawl(PYTHON_DOCS, broken=True).finish()
    missing, *anchors = sorted(site.broken(), key=lambda dead: dead.kind == "anchor")
    assert len(site.pages) == 530  # nothing links to four of them
    assert missing.url.endswith("whatsnew/changelog.html") and len(missing.pages) == 17
    assert [dead.kind for dead in anchors] == ["anchor"] * 2
