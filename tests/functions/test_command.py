"""`tremaux run FILE.py:FUNCTION`."""

import json
from xml.etree import ElementTree

import pytest

SOURCE = """
import tremaux

@tremaux.jit
def halve(n):
    if n == 3:
        raise ValueError("three")
    return n if n < 2 else halve(n // 2)

def careful(n):
    try:
        return halve(n)
    except ValueError:
        return None

def down(n):
    yield n
    if n:
        yield from down(n - 1)

def wide(n):
    return sum(wide(n - 1) for _ in range(3)) if n else 1

class Pairs(tremaux.Problem):
    def candidates(self, path): return range(2)
    def is_solution(self, path): return len(path) == 2

def make():
    return Pairs()
"""


@pytest.fixture
def file(tmp_path):
    (path := tmp_path / "calls.py").write_text(SOURCE)
    return path


def test_a_trace_tells_a_return_from_an_exception(run, file):
    assert run("run", f"{file}:careful", 6, "--trace").lines == [
        "careful(6)",
        "  halve(6)",
        "    halve(3)",
        "    halve(3) raises ValueError",
        "  halve(6) raises ValueError",
        "careful(6) returns None",
    ]
    failed = run("run", f"{file}:halve", 6)
    assert (failed.status, failed.err.splitlines()[-1]) == (3, "ValueError: three")


def test_a_generator_is_listed(run, file):
    assert run("run", f"{file}:down", 10**9, "--limit", 2).lines == ["1000000000", "999999999"]
    events = map(json.loads, run("run", f"{file}:down", 1, "--trace", "--json").lines)
    kinds = [event.get("kind", "result") for event in events]
    assert kinds[:7] == ["call", "yield", "result", "resume", "call", "yield", "yield"]


def test_a_picture_counts_the_calls_that_it_leaves_out(run, file, tmp_path):
    assert run("run", f"{file}:wide", 6, "--picture", tmp_path / "a.svg").lines == ["729"]
    texts = list(ElementTree.parse(tmp_path / "a.svg").getroot().itertext())
    more = sum(int(text.split()[0]) for text in texts if text.endswith("more"))
    assert sum(text.startswith("wide(") for text in texts) + more == (3**7 - 1) // 2


def test_a_function_may_still_make_a_problem(run, file):
    assert run("run", f"{file}:make").lines == ["(0, 0)"]
    assert run("run", f"{file}:make", "--count").lines == ["4"]


def test_flags(run, file, tmp_path):
    assert "machine code" in run("run", f"{file}:wide", 2, "--explain").out
    assert run("run", f"{file}:wide", 99, "--timeout", 0.1).status == 124
    assert run("run", f"{file}:careful", 2, "--checkpoint", tmp_path / "c").status == 2
