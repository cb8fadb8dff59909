import itertools
import shutil
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest
from crawl.sites import links, redirect

from tremaux import InputError
from tremaux.crawl import crawl
from tremaux.support import store

SAMPLE = Path(__file__).parent / "format-1.checkpoint"


def tree(path):
    if path[1:].isdigit() and (n := int(path[1:])) < 40:
        return f"<p id=p>page {n}</p>" + links(f"{2 * n}#p", f"{2 * n + 1}#lost", "1")


@pytest.mark.parametrize("order", ["breadth", "depth"])
def test_many_stops_give_the_answer_of_none(serve, tmp_path, order):
    site, options = serve(tree), {"order": order, "grep": "page", "broken": True}
    whole = crawl(site.url + "/1", **options)
    expected = list(whole)
    for stop in (1, 2, 9, 5, 30, None):
        site.requests.clear()
        with crawl(site.url + "/1", checkpoint=tmp_path / "saved", **options) as resumed:
            pages = list(itertools.islice(resumed, stop))
        assert pages == expected[:stop]
        assert not set(site.short(page for page in pages if page.restored)) & set(site.paths)
    assert [page.restored for page in pages] == [True] * 30 + [False] * 9
    assert resumed.site.broken() == whole.site.broken()
    with pytest.raises(InputError, match="keeps no text"):
        pages[0].text  # noqa: B018


@pytest.mark.parametrize("signal_number", [signal.SIGKILL, signal.SIGINT])
def test_it_survives_a_signal(serve, run, tmp_path, signal_number):
    release, saved = threading.Event(), tmp_path / "saved"
    site = serve(lambda path: (path != "/20" or release.wait(60)) and tree(path))
    words = ["crawl", site.url + "/1", "--checkpoint", saved]
    with subprocess.Popen(
        [sys.executable, "-m", "tremaux", *words], stdout=subprocess.PIPE
    ) as child:
        try:
            deadline = time.monotonic() + 30
            while not (saved.exists() and store.read(saved)[2]["summary"]["pages"] == 19):
                assert time.monotonic() < deadline
                time.sleep(0.05)
            assert "in use" in run(*words).err
            child.send_signal(signal_number)
            assert child.wait(10) == (130 if signal_number == signal.SIGINT else -signal.SIGKILL)
        finally:
            child.kill()
            release.set()
    assert site.short(run(*words).lines) == [f"/{n}" for n in range(1, 40)]
    assert all(site.paths.count(f"/{n}") == 1 for n in range(1, 20))
    assert store.read(saved)[2]["summary"]["state"] == "finished"


def test_limits_may_change_and_failures_are_tried_again(serve, tmp_path):
    routes = {"/": links("a", "b", "c"), "/a": (500, {}, ""), "/b": "b", "/c": "c"}
    site, saved = serve(routes), tmp_path / "saved"
    assert site.short(crawl(site.url, checkpoint=saved, max_pages=2)) == ["/", "/b"]
    routes["/a"] = "a"
    assert site.short(crawl(site.url, checkpoint=saved)) == ["/", "/a", "/b", "/c"]


def test_another_file_is_refused_and_kept(folder, tmp_path):
    root, saved = folder({"index.html": "", "a.html": ""}), tmp_path / "saved"

    def refused(cause, start=root, **options):
        before = saved.read_bytes()
        with pytest.raises(InputError, match=cause):
            crawl(start, checkpoint=saved, **options).finish()
        assert saved.read_bytes() == before

    crawl(root, checkpoint=saved).finish()
    refused("another start", root / "a.html")
    refused("another grep", grep="a")
    saved.write_bytes(saved.read_bytes()[:-9])
    refused("damaged")
    store.Store(saved, "crawl", 1).save({"visits": 3})
    refused("damaged")
    store.Store(saved, "crawl", 3).save({})
    refused("later Tremaux")
    saved.write_text("my notes")
    refused("not a checkpoint")


def test_redirected_anchors_and_stray_links_are_kept(serve, folder, tmp_path):
    site = serve({"/": links("old"), "/old": redirect("new#gone"), "/new": ""})
    for n, start in enumerate([site.url, folder({"index.html": links("../up.html")})]):
        first, again = (crawl(start, broken=True, checkpoint=tmp_path / str(n)) for _ in "12")
        assert len(first.finish().broken()) == 1
        assert all(page.restored for page in again) and again.site.broken() == first.site.broken()


def test_format_1_of_a_folder_gains_its_stray_links(folder, tmp_path):
    root, saved = folder({"index.html": links("../up.html")}), tmp_path / "saved"
    expected = crawl(root, broken=True, checkpoint=saved).finish().broken()
    content = store.read(saved)[2]
    del content["identity"]["base_url"]
    content["visits"] = [[row[0], *row[2:-1]] for row in content["visits"]]
    store.Store(saved, "crawl", 1).save(content)
    assert crawl(root, broken=True, checkpoint=saved).finish().broken() == expected != []


def test_format_1_still_resumes(tmp_path):
    """The sample holds all of its site, so no request is made."""
    saved = shutil.copy(SAMPLE, tmp_path)
    pages = crawl("http://site.test/", checkpoint=saved, grep="maze", broken=True)
    assert [(page.url, page.title, page.matches) for page in pages] == [
        ("http://site.test/", "Home", ("a maze",)),
        ("http://site.test/new", "", ()),
    ]
    assert [dead.url for dead in pages.site.broken()] == [
        "http://site.test/old#lost",
        "http://[bad",
    ]
