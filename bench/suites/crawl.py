"""Crawl Debian's `python3.11-doc`, and generated sites, from an nginx of our own on loopback.

No crawler here follows a link to another host, or uses a proxy.
"""

import importlib.util
import json
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

from bench.harness import BASELINES, MEASURE, TREMAUX, Row, process, ratio

DOCS = Path("/usr/share/doc/python3.11/html")
PATTERN = "backtrack"
PAGES, HOLDERS, DEAD_ANCHORS = 526, 17, 2
NGINX = shutil.which("nginx") or shutil.which("/usr/sbin/nginx")
CRAWL = [*TREMAUX, "crawl"]
WGET = ["wget", "--no-config", "--no-proxy", "-qr", "-linf", "--follow-tags=a", "-Ahtml"]
WITH_BYTECODE = {**os.environ, "PYTHONDONTWRITEBYTECODE": ""}  # as an installed package has it
QUIETLY = {"stderr": subprocess.DEVNULL, "check": False, "env": WITH_BYTECODE}

CONFIG = """
daemon off; master_process off; pid {folder}/pid; error_log stderr crit;
events {{}}
http {{
    types {{ text/html html; text/css css; }}
    default_type application/octet-stream;
    access_log off; sendfile on; keepalive_requests 1000000;
    client_body_temp_path {folder}; proxy_temp_path {folder}; fastcgi_temp_path {folder};
    uwsgi_temp_path {folder}; scgi_temp_path {folder};
    server {{
        listen 127.0.0.1:{port};
        root {docs};
        location /generated/ {{ root {folder}; }}
    }}
}}
"""


def run():
    if not NGINX:
        yield skipped("the crawler", "nginx")
        return
    memory = "/dev/shm" if os.path.isdir("/dev/shm") else None  # so wget waits for no disk
    with tempfile.TemporaryDirectory(dir=memory) as name, nginx(Path(name)) as url:
        if DOCS.is_dir():
            yield from against_peers(f"{url}/index.html", Path(name))
            yield from findings("over HTTP", f"{url}/index.html")
            yield from findings("from the folder", DOCS)
        else:
            yield skipped("the Python docs", "python3.11-doc")
        yield from growth(url, Path(name))


def skipped(work, missing):
    return Row(work, 0, "runs", detail=f"skipped: {missing} is not installed")


@contextmanager
def nginx(folder):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    (folder / "conf").write_text(CONFIG.format(folder=folder, port=port, docs=DOCS))
    with subprocess.Popen([NGINX, "-e", "stderr", "-p", folder, "-c", folder / "conf"]) as server:
        try:
            while not (folder / "pid").exists():  # it is written once the port is bound
                assert server.poll() is None, "nginx did not start"
                time.sleep(0.02)
            yield f"http://127.0.0.1:{port}"
        finally:
            server.terminate()


def against_peers(start, folder):
    ours, lines = process(*CRAWL, start, "--grep", PATTERN, repeats=5, **QUIETLY)
    matching = {line.partition(": ")[0] for line in lines.splitlines()}
    assert matching
    work = "Python docs with `--grep`, against "
    if shutil.which("wget"):
        runs = [process(*WGET, "-P", folder / copy, start, **QUIETLY) for copy in "ab"]
        assert len(list((folder / "a").rglob("*.html"))) == PAGES
        yield ratio(work + "`wget -r`", min(runs)[0], ours, 2, "wget")
    else:
        yield skipped(work + "`wget -r`", "wget")
    if importlib.util.find_spec("scrapy"):
        theirs, printed = process(sys.executable, BASELINES / "scrapy_spider.py", start, PATTERN)
        found = dict(line.split() for line in printed.splitlines())
        assert len(found) == PAGES and {u for u in found if found[u] == "True"} == matching
        yield ratio(work + "a Scrapy spider", theirs, ours, 15, "Scrapy")
    else:
        yield skipped(work + "a Scrapy spider", "Scrapy")


def findings(way, start):
    pages = len(process(*CRAWL, start, **QUIETLY)[1].splitlines())
    seconds, lines = process(*CRAWL, start, "--broken", "--json", **QUIETLY)
    broken = [json.loads(line) for line in lines.splitlines()]
    holders = [len(dead["pages"]) for dead in broken if dead["kind"] != "anchor"]
    anchors = len(broken) - len(holders)
    wrong = (pages != PAGES) + (holders != [HOLDERS]) + (anchors != DEAD_ANCHORS)
    detail = f"{pages} pages; {len(holders)} missing, linked from {sum(holders)}; {anchors} anchors"
    yield Row(f"Python docs {way}", wrong, "wrong", 0, True, f"{detail}; {seconds:.3g} s")


def growth(url, folder):
    def measure(n):
        generate(folder / "generated" / str(n), n)
        start = f"{url}/generated/{n}/0.html"
        seconds, printed = process(sys.executable, "-c", MEASURE, *CRAWL, start, **QUIETLY)
        *pages, peak = printed.splitlines()
        assert len(pages) == n
        return seconds, int(peak)

    (startup, _), (small, _), (large, peak) = map(measure, (1, 10_000, 100_000))
    slowdown = (large - startup) / (small - startup) / 10
    detail = f"{large:.3g} s and {small:.3g} s"
    yield Row("time for a page, 100,000 pages against 10,000", slowdown, "x", 1.3, True, detail)
    yield Row("memory for 100,000 pages", peak / 1e6, "MB", 300, True)
    if shutil.which("wget"):
        theirs, _ = process(*WGET, "-P", folder / "c", f"{url}/generated/10000/0.html", **QUIETLY)
        assert len(list((folder / "c").rglob("*.html"))) == 10_000
        yield ratio("10,000 pages of 400 bytes, against `wget -r`", theirs, small, None, "wget")


def generate(folder, n):
    """Each page has ten links: to its children in a tree, to the top, and all over."""
    folder.mkdir(parents=True)
    for i in range(n):
        targets = [2 * i + 1, 2 * i + 2, 0, *((i + 1) * 7919 * k for k in range(1, 8))]
        links = "".join(f'<li><a href="{t % n}.html">Page {t % n}</a>' for t in targets)
        (folder / f"{i}.html").write_text(f"<title>Page {i}</title><p>Text.<ul>{links}</ul>")
