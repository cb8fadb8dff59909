import contextlib
import http.client
import json
import shutil
import subprocess
import sys
import textwrap
from urllib.parse import urlsplit

import pytest

from tremaux.web.query import Query

OWN = """
    import tremaux

    class Bits(tremaux.Problem):
        def __init__(self, n):
            self.n = n

        def candidates(self, path):
            return ["<b>", "x"]

        def is_solution(self, path):
            return len(path) == self.n

        def undo(self, path, choice):
            if path == ("x",) and choice == "x":
                raise KeyError("no such bit")

        def draw(self, path):
            if path == ("<b>",):
                return '''<svg width="40" height="40" onload="top.ran = 1"><circle r="9"/>
                    <script>top.ran = 1; console.error("a script ran")</script></svg>'''
            return f"<img src=x onerror='top.ran = 1'> {path}"
"""
QUIET_CHROMIUM = [
    *("--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update"),
]


def pytest_itemcollected(item):
    item.add_marker(pytest.mark.xdist_group("web"))  # one server and one browser for all


class Server:
    def __init__(self, process):
        self.process, self.url = process, process.stdout.readline().strip()
        self.port = urlsplit(self.url).port

    def request(self, method, path, body=None, **headers):
        with contextlib.closing(http.client.HTTPConnection("127.0.0.1", self.port, 30)) as client:
            client.request(method, path, body, headers)
            response = client.getresponse()
            response.text = response.read().decode()
            return response

    def ask(self, view, **fields):
        response = self.request("POST", f"/api/{view}", json.dumps(fields))
        return response.status, json.loads(response.text)


@pytest.fixture(scope="session")
def serving():
    """Run Python with some arguments that make it a server, which prints its address."""

    @contextlib.contextmanager
    def serve(*args):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        with subprocess.Popen([sys.executable, *map(str, args)], **pipes) as process:
            try:
                yield Server(process)
            finally:
                process.kill()

    return serve


@pytest.fixture(scope="session")
def server(serving, tmp_path_factory):
    file = tmp_path_factory.mktemp("own") / "own.py"
    file.write_text(textwrap.dedent(OWN))
    with serving("-m", "tremaux", "serve", "--port", 0, "--no-browser", f"{file}:Bits", 3) as it:
        yield it


@pytest.fixture
def ask():
    """A view's answer, without a server."""
    return lambda view, own=None, **fields: view.answer(
        Query(json.dumps({name: str(value) for name, value in fields.items()}).encode(), own)
    )


@pytest.fixture(scope="module")
def browser():
    """For one module only: Playwright keeps an event loop running, which other tests would meet."""
    playwright = pytest.importorskip("playwright.sync_api")
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs chromium on PATH")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=chromium, args=QUIET_CHROMIUM)


@pytest.fixture
def visit(browser, server):
    """Open a tab. The test fails if one logs an error, or asks anything of another server."""
    complaints, contexts = [], []

    def open_tab(position, context=None, may_log="\0", at=server, **options):
        if context is None:
            options = {"reduced_motion": "reduce", **options}  # a click waits for things to rest
            contexts.append(context := browser.new_context(**options))
        page = context.new_page()
        page.on("console", lambda said: may_log in said.text or complaints.append(said.text))
        page.on("pageerror", complaints.append)
        page.on("request", lambda r: r.url.startswith(at.url) or complaints.append(r.url))
        page.goto(f"{at.url}#{position}")
        page.wait_for_selector("body[data-activity=idle]")
        return page

    yield open_tab
    for context in contexts:
        context.close()
    assert not complaints
