"""The rules for addresses, secrets and limits. 127.0.0.2 plays the internet."""

import base64
import gzip
import itertools
import shutil
import ssl
import subprocess
import time
import tracemalloc
import zlib

import pytest
from crawl.sites import links, redirect

from tremaux import InputError
from tremaux.crawl import crawl
from tremaux.crawl.fetching import addresses
from tremaux.crawl.records import PRIVATE
from tremaux.crawl.settings import Settings
from tremaux.crawl.start import Start

PUBLIC, INSIDE = "127.0.0.2", "127.0.0.1"
HOSTS = {"public.test": [PUBLIC], "inside.test": [INSIDE], "both.test": [INSIDE, PUBLIC]}
EVERYWHERE = {"span_hosts": True, "broken": True, "external": True, "delay": 0}


@pytest.fixture
def public(serve, monkeypatch):
    monkeypatch.setattr(addresses, "is_public", lambda address: address == PUBLIC)
    return lambda routes: serve(routes, PUBLIC)


def test_which_addresses_are_public():
    """Only their text is looked at."""
    private = """127.0.0.1 0.0.0.0 10.1.2.3 172.16.0.1 192.168.1.1 169.254.1.1 100.64.0.1 224.0.0.1
        ::1 :: fe80::1 fc00::1 fec0::1 ff0e::1 ::ffff:127.0.0.1 ::127.0.0.1 64:ff9b::10.0.0.1
        2002:7f00:1::"""
    assert not any(map(addresses.is_public, private.split()))
    assert all(map(addresses.is_public, ["1.2.3.4", "2a00::1", "64:ff9b::1.2.3.4"]))


def test_a_public_site_cannot_lead_to_a_private_address(serve, public):
    inside = serve(lambda path: "secret")
    names = [INSIDE, "inside.test", "2130706433", "0x7f.1", "127.0.0.1.", "inside.test.."]
    targets = [f"http://{name}:{inside.port}/{i}" for i, name in enumerate(names)]
    site = public(
        {
            "/": links(*targets, "away", f"http://both.test:{inside.port}/")
            + f"<img src={inside.url}/img>",
            "/away": redirect(inside.url),
            "/robots.txt": f"Sitemap: {inside.url}/map",
            "/sitemap.xml": f"{inside.url}/listed",
        }
    )
    found = crawl(site.url, resolver=HOSTS.get, sitemap=True, **EVERYWHERE).finish()
    assert len(found.pages) == 1 and not inside.requests
    assert found.skipped()[targets[1]] == PRIVATE


@pytest.mark.parametrize("path", ["/", "/robots.txt"])
def test_nor_can_its_start_or_its_robots(serve, public, path):
    inside = serve(lambda path: "secret")
    with pytest.raises(InputError, match="private address"):
        crawl(public({path: redirect(inside.url)}).url, delay=0).finish()
    assert not inside.requests


def test_a_name_cannot_move_once_judged(serve, public):
    inside = serve(lambda path: "secret")
    site = public({"/": links(f"http://public.test:{inside.port}/")})
    answers = itertools.chain([[PUBLIC]], itertools.repeat([INSIDE]))
    start = f"http://public.test:{site.port}"
    assert len(list(crawl(start, resolver=lambda name: next(answers), **EVERYWHERE))) == 1
    assert not inside.requests


def test_a_private_start_lends_no_trust_to_a_public_page(serve, public):
    routes = {"/1": links("2"), "/2": links("3"), "/3": links("late"), "/late": "", "/admin": ""}
    inside = serve(routes)
    outside = public({"/": links(inside.url + "/admin", inside.url + "/late")})
    routes["/"] = links(outside.url, "1")
    found = crawl(inside.url, **EVERYWHERE).finish()
    assert inside.url + "/late" in found.pages and "/admin" not in inside.paths


def test_nor_to_a_public_sitemap(serve, public):
    routes = {"/": ""}
    inside = serve(routes)
    outside = public(
        {"/rules": f"Sitemap: {inside.url}/admin", "/map": redirect(inside.url + "/admin")}
    )
    routes |= {
        "/robots.txt": redirect(outside.url + "/rules"),
        "/sitemap.xml": redirect(outside.url + "/map"),
    }
    crawl(inside.url, sitemap=True, **EVERYWHERE).finish()
    assert "/map" in outside.paths and "/admin" not in inside.paths


def test_a_remote_host_has_a_pace_by_default(public):
    site, began = public({"/": links("a", "b", "c")}), time.monotonic()
    crawl(site.url).finish()
    assert site.requests[-1].time - began >= 0.4


def test_secrets_go_only_to_the_start(serve, run, tmp_path):
    other = serve(lambda path: "other")
    site = serve(
        {
            "/": links("away", other.url.replace("//", "//u:SECRET@"), "http://u:SECRET@[bad"),
            "/away": (302, {"Location": other.url + "/b", "Set-Cookie": "id=SECRET"}, ""),
        }
    )
    saved, graph = tmp_path / "saved", tmp_path / "graph.json"
    start = site.url.replace("//", "//me:SECRET%40@")
    flags = ["--span-hosts", "--checkpoint", saved, "--graph", graph, "--json"]
    ran = run("crawl", start, "--header", "X-Token: SECRET", *flags)
    login = base64.b64encode(b"me:SECRET@").decode()
    assert len(ran.lines) == 3
    for request in site.requests:
        assert request.headers["x-token"] == "SECRET"
        assert request.headers["authorization"] == f"Basic {login}"
    told = f"{other.requests}{ran}{saved.read_text()}{graph.read_text()}"
    assert "SECRET" not in told and login not in told and "authorization" not in told


def test_a_start_that_moves_leaves_its_secrets_behind(serve):
    new = serve({"/": links("a")})
    found = crawl(serve({"/": redirect(new.url)}).url, headers={"X-Token": "SECRET"}).finish()
    assert "SECRET" not in str(new.requests) and "was not sent the headers" in found.notes[0]


def test_secrets_follow_an_upgrade_to_https_and_no_downgrade():
    plain, secure = (Start.read(f"{scheme}://a.test", Settings()) for scheme in ("http", "https"))
    assert plain.is_home("https://a.test/x") and not secure.is_home("http://a.test/x")
    assert not any(map(plain.is_home, ["http://a.test:81/", "http://www.a.test/"]))


@pytest.mark.parametrize(
    "start, header",
    [
        ("http://me:SECRET@[bad", "A: b"),
        ("http://me:SE/CRET@site.test/", "A: b"),
        ("me:SECRET@site.test", "A: b"),
        ("ftp://me:SECRET@site.test", "A: b"),
        (".", "Bearer SECRET"),
        (".", "Bearer SECRET: x"),
        (".", "A: SECRET\r\nB: c"),
    ],
)
def test_errors_quote_no_secret(run, start, header):
    ran = run("crawl", start, "--header", header)
    assert ran.status == 2 and "CRET" not in ran.err


@pytest.mark.parametrize(
    "coding, pack",
    [
        ("X-GZIP", gzip.compress),
        ("gzip", lambda body: gzip.compress(body[:5]) + gzip.compress(body[5:])),
        ("deflate", zlib.compress),
        ("deflate", lambda body: zlib.compress(body, wbits=-15)),
        ("deflate, gzip", lambda body: gzip.compress(zlib.compress(body))),
        ("identity", bytes),
    ],
)
def test_compressed_pages(serve, coding, pack):
    body = links("a").encode() * 50
    assert (
        next(crawl(serve({"/": (200, {"Content-Encoding": coding}, pack(body))}).url)).body == body
    )


def test_a_body_that_cannot_be_decompressed_matters_only_if_it_is_read(serve):
    site = serve(
        {
            "/": links("script", "page", "half"),
            "/script": (200, {"Content-Encoding": "br", "Content-Type": "text/javascript"}, "?"),
            "/page": (200, {"Content-Encoding": "br"}, "?"),
            "/half": (200, {"Content-Encoding": "gzip"}, gzip.compress(b"<p>text")[:-9]),
        }
    )
    found = crawl(site.url, broken=True).finish()
    assert (site.short(found.missed()), site.short(found.broken())) == (["/page"], ["/half"])


def bomb():
    packer = zlib.compressobj(wbits=31)
    first = packer.compress(links("a").encode()) + packer.flush(zlib.Z_FULL_FLUSH)
    block = packer.compress(b" " * 2**20) + packer.flush(zlib.Z_FULL_FLUSH)
    return 200, {"Content-Encoding": "gzip"}, first + block * 2000


def endless():
    return 200, {}, itertools.chain([links("a").encode()], itertools.repeat(b" " * 2**16))


@pytest.mark.parametrize("answer", [bomb, endless])
def test_a_huge_body_is_cut_in_flat_memory(serve, answer):
    site = serve({"/": answer(), "/a": "a"})
    crawl(site.url + "/a", depth=0).finish()  # for the imports
    tracemalloc.start()
    try:
        found = crawl(site.url, max_size=2**20).finish()
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert site.short(found.pages) == ["/", "/a"] and "too large" in found.cut_short[0]
    assert peak < 64 * 2**20


def test_slow_and_damaged_answers_spoil_only_their_page(serve):
    site = serve(
        {
            "/": links("slow", "gzip", "short", "location", "accent", "ok"),
            "/slow": (200, {}, (time.sleep(0.05) or b" " for _ in range(400))),
            "/gzip": (200, {"Content-Encoding": "gzip"}, "not gzip"),
            "/short": (200, {"Content-Length": 99}, iter([b"<p>"])),
            "/location": redirect("http://[bad"),
            "/accent": redirect("/é"),
            "/%E9": "Latin-1",
            "/ok": "ok",
        }
    )
    found = crawl(site.url, request_timeout=1).finish()
    assert site.short(found.pages) == ["/", "/%E9", "/ok"]
    assert site.short(found.broken()) == ["/slow", "/gzip", "/short", "/location"]


@pytest.mark.skipif(not shutil.which("openssl"), reason="needs openssl")
def test_certificates_are_checked(serve, tmp_path, monkeypatch):
    pem = tmp_path / "site.pem"
    make = "openssl req -x509 -newkey ed25519 -nodes -subj /CN=a -addext subjectAltName=DNS:a.test"
    subprocess.run([*make.split(), "-keyout", pem, "-out", pem], check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(pem)
    secure = f"https://a.test:{serve({'/': links('a'), '/a': ''}, tls=tls).port}/"
    start = serve({"/": redirect(secure)}).url
    with pytest.raises(InputError, match="bad certificate"):
        crawl(start, resolver=lambda name: [INSIDE]).finish()
    monkeypatch.setattr(
        "aiohttp.connector._SSL_CONTEXT_VERIFIED", ssl.create_default_context(cafile=pem)
    )
    pages = crawl(start, resolver=lambda name: [INSIDE])
    assert [page.url for page in pages] == [secure, secure + "a"]
