import signal
import socket
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from tremaux import web
from tremaux.web.app import LARGEST_REQUEST

TROUBLE = """
import sys, threading, time, uvicorn, tremaux
from tremaux import web
from tremaux.web import threads
from tremaux.web.app import application
from tremaux.web.views import hanoi, search

class Trouble(tremaux.Problem):
    def candidates(self, path):
        return range(3)
    def is_solution(self, path):
        return len(path) == 1
    def reject(self, path):
        while path == (2,):
            pass
    def draw(self, path):
        if path == (0,):
            print("spinning", flush=True)
            while True:
                try:
                    while True:
                        time.sleep(0.01)
                except threads.Overdue:
                    pass  # as a bare `except` would
        return sys.exit(3) if path == (1,) else str(threading.active_count())

threads.HOOK_SECONDS = 0.3
listener = web.listen(0)
print(web.address(listener), flush=True)
uvicorn.Server(uvicorn.Config(application(Trouble(), 2), log_level="critical")).run([listener])
"""


def test_it_listens_on_loopback():
    with web.listen(0) as listener:
        assert listener.getsockname()[0] == "127.0.0.1"


def test_a_busy_port_is_named(run):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        ran = run("serve", "--no-browser", "--port", port)
    assert ran.status == 2
    assert f"port {port} is in use" in ran.err


def test_bad_arguments_end_the_command(run):
    assert "no such file" in run("serve", "missing.py:Problem").err
    assert "--prot" in run("serve", "--prot", 80).err


def test_a_missing_extra_is_named(serving):
    script = "import sys, tremaux.cli; sys.modules['uvicorn'] = None; tremaux.cli.main(['serve'])"
    with serving("-c", script) as server:
        assert "pip install '.[web]'" in server.process.stderr.read()


@pytest.mark.skipif(sys.platform == "win32", reason="sends a signal")
def test_it_opens_the_page_and_ends_at_ctrl_c(serving):
    script = (
        "import signal, webbrowser, tremaux.cli; webbrowser.open = lambda u: print(u, flush=True);"
        "signal.signal(signal.SIGINT, signal.default_int_handler);"
        "tremaux.cli.main(['serve', '--port', '0'])"
    )
    with serving("-c", script) as server:
        assert server.process.stdout.readline().strip() == server.url
        assert server.request("GET", "/").status == 200
        server.process.send_signal(signal.SIGINT)
        assert server.process.wait(10) == 130
        assert "Traceback" not in server.process.stderr.read()


@pytest.mark.parametrize(("method", "path"), [("GET", "/"), ("POST", "/api/hanoi")])
def test_only_its_own_host_and_origin_are_served(server, method, path):
    def status(**headers):
        return server.request(method, path, "{}", **headers).status

    own = f"localhost:{server.port}"
    assert status() == status(Host=own, Origin=f"http://{own}") == 200
    for host in "example.test", "localhost.example.test", "127.0.0.1@example.test", "":
        assert status(Host=host) == 403
    for origin in "http://example.test", "null", "http://127.0.0.1:1", f"https://{own}":
        assert status(Origin=origin) == 403


def test_the_page_may_run_only_its_own_scripts(server):
    policy = server.request("GET", "/").getheader("Content-Security-Policy")
    assert "default-src 'self'" in policy
    assert "unsafe" not in policy


@pytest.mark.parametrize("path", ["/../app.py", "/%2e%2e/app.py", "/api/__init__"])
def test_no_other_file_is_served(server, path):
    assert server.request("GET", path).status == 404


def test_a_request_names_no_code(server):
    status, answer = server.ask("search", problem="own.py:Bits")
    assert (status, answer["error"][:22]) == (400, "problem must be one of")


@pytest.mark.parametrize("body", ["", "[]", '{"k": 1}', "[" * 100_000, b"\xff"], ids=range(5))
def test_a_malformed_request_is_refused(server, body):
    assert server.request("POST", "/api/hanoi", body).status == 400


def test_a_large_request_is_refused(server):
    assert server.ask("go", file="A" * LARGEST_REQUEST)[0] == 413


def test_an_endless_hook_blocks_nothing_and_is_stopped(serving):
    with serving("-c", TROUBLE) as server, ThreadPoolExecutor() as pool:
        endless = pool.submit(server.ask, "search", at="0")
        assert server.process.stdout.readline() == "spinning\n"
        assert server.ask("hanoi")[0] == 200
        assert not endless.done()
        assert endless.result() == (504, {"error": "that was stopped at the time limit of 2 s"})
        threads = (time.sleep(0.05) or server.ask("search")[1]["text"] for _ in range(100))
        assert "2" in threads  # the main one, and the one that counts
        assert server.ask("search", at="1")[1]["fault"].startswith("SystemExit in draw")
        answer = server.ask("search", at="2")[1]
        assert answer["fault"].startswith("Stopped in reject (<string>, line ")
        kinds = [node["kind"] for node in answer["tree"]["root"]["children"]]
        assert kinds == ["solution", "solution", "raised"]
