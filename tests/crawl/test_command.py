import json
import os
import pty
import subprocess
import sys
import time

import pytest
from crawl.sites import links


@pytest.fixture
def site(serve):
    return serve(
        {
            "/": "<title>Home</title><p>A <b>Maze</b> (1)</p>" + links("a", "b", "http://x.test/"),
            "/a": "<p>a maze \x1b]0;title\x07</p><script>hidden</script>" + links("/", "gone"),
            "/b": "dead end",
        }
    )


def test_pages_go_to_stdout_and_the_summary_to_stderr(run, site):
    ran = run("crawl", site.url)
    assert (ran.status, site.short(ran.lines)) == (0, ["/", "/a", "/b"])
    for expected in ("3 pages", "1  x.test", f"1 page: {site.url}/b", "/gone: 404 Not Found"):
        assert expected in ran.err
    assert run("crawl", site.url, "-q").err == ""


def test_grep(run, site):
    def found(*flags):
        ran = run("crawl", site.url, "--grep", *flags)
        assert ran.status == (0 if ran.lines else 1)
        return site.short(ran.lines)

    assert found("maze") == ["/a: a maze \ufffd]0;title\ufffd"]
    assert len(found("^a maze", "-i")) == 2
    assert found("Maze (1)", "-F") == ["/: A Maze (1)"]
    assert found("Maze (1)") == found("hidden") == []


def test_broken(run, site):
    ran = run("crawl", site.url, "--broken")
    assert ran.status == 1 and "not checked: 1 URL" in ran.err
    assert ran.lines == [f"{site.url}/gone: 404 Not Found", f"    on {site.url}/a"]
    ran = run("crawl", site.url, "--broken", "--exclude", "gone")
    assert (ran.status, ran.out) == (0, "")


def test_json(run, site):
    def records(*flags):
        lines = run("crawl", site.url, "--json", *flags).lines
        return [json.loads(line.replace(site.url, "")) for line in lines]

    assert records()[1] == {"url": "/a", "depth": 1, "title": "", "links": ["/", "/gone"]}
    assert records("--grep", "end", "--broken") == [
        {"url": "/b", "line": "dead end"},
        {"url": "/gone", "kind": "link", "reason": "404 Not Found", "pages": ["/a"]},
    ]


def test_files_and_the_note_of_a_short_crawl(run, site, tmp_path):
    out, graph = tmp_path / "out.txt", tmp_path / "site.dot"
    ran = run("crawl", site.url, "--output", out, "--graph", graph, "--max-pages", 2, "-q")
    assert (ran.status, ran.out) == (0, "") and "cut short" in ran.err
    assert len(out.read_text().splitlines()) == graph.read_text().count("->") == 2


@pytest.mark.parametrize(
    "flags",
    [
        ["--graph", "site.png"],
        ["--graph", "no/folder/site.dot"],
        ["--graph", "same.json", "--checkpoint", "same.json"],
        ["--grep", "("],
        ["-i"],
        ["--external"],
        ["--root", "."],
        ["--concurrency", "0"],
    ],
)
def test_bad_flags_are_refused_before_any_request(run, site, flags):
    assert run("crawl", site.url, *flags).status == 2 and not site.requests


def test_no_page_is_written_over(run, folder):
    root = folder({"index.html": links("a.html"), "a.html": "kept"})
    assert run("crawl", root, "--output", root / "a.html").status == 2
    assert (root / "a.html").read_text() == "kept"


def test_a_closed_pipe_does_not_hide_a_dead_link(folder):
    reading, writing = os.pipe()
    os.close(reading)
    command = [sys.executable, "-m", "tremaux", "crawl", folder({"index.html": links("gone")})]
    with open(writing) as pipe:
        assert subprocess.call([*command, "--broken"], stdout=pipe, stderr=pipe) == 1


def test_timeout(run, site):
    ran = run("crawl", site.url, "--delay", 60, "--timeout", 0.2, "--broken")
    assert ran.status == 124 and "cut short" in ran.err


def test_pages_come_as_it_goes_with_progress_on_a_terminal(serve):
    site = serve(lambda path: time.sleep(0.05) or links(path + "x"))
    ours, theirs = pty.openpty()
    command = [sys.executable, "-m", "tremaux", "crawl", site.url]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=theirs, text=True) as child:
        os.close(theirs)
        assert child.stdout.readline() == site.url + "/\n"
        assert b"pages in" in os.read(ours, 1000)
        child.stdout.close()
        assert child.wait(30) == 0
    os.close(ours)


def test_a_folder_needs_no_http_client_and_a_missing_extra_is_named(folder):
    def crawl_without(module):
        code = f"import sys; sys.modules[{module!r}] = None; import tremaux.cli as c; c.main()"
        command = [sys.executable, "-c", code, "crawl", folder({"index.html": ""})]
        return subprocess.run(command, capture_output=True, text=True)

    assert crawl_without("aiohttp").returncode == 0
    ran = crawl_without("turbohtml")
    assert ran.returncode == 2 and "pip install '.[crawl]'" in ran.stderr


def test_text_that_stdout_cannot_encode(folder):
    command = [sys.executable, "-m", "tremaux", "crawl", folder({"index.html": "a 迷路"})]
    narrow = {**os.environ, "PYTHONIOENCODING": "cp1252"}
    printed = subprocess.check_output([*command, "--grep", "a"], env=narrow)
    assert printed.rstrip().endswith(rb": a \u8ff7\u8def")
