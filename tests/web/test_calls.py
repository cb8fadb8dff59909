"""A plain function's calls: what is recorded, and how the page plays it."""

import functools
import textwrap
import threading

import pytest
from web.driving import PHONE, expect, keys, press, settle, texts

from tremaux import InputError
from tremaux.cli.commands import serve
from tremaux.web import recording
from tremaux.web.views import calls

FUNCTIONS = """
    import itertools, sys
    from functools import cache, lru_cache
    import tremaux
    from tremaux.puzzles import queens

    def fib(n):
        return n if n < 2 else fib(n - 1) + fib(n - 2)

    @tremaux.jit
    def fast(n):
        return n if n < 2 else fast(n - 1) + fast(n - 2)

    @cache
    def kept(n):
        return n if n < 2 else kept(n - 1) + kept(n - 2)

    @tremaux.jit
    @lru_cache(maxsize=8)
    def both(n):
        return n if n < 2 else both(n - 1) + both(n - 2)

    def nested(n):
        @lru_cache
        def inner(n):
            return n if n < 2 else inner(n - 1) + inner(n - 2)
        return inner(n)

    def down(n):
        return down(n - 1) + 1 // n if n else 1 // n

    def leave():
        sys.exit("enough")

    def endless(n):
        return endless(n + 1)

    def spin(n):
        while not n:
            sys.stdout.buffer.write(b"again\\n")
        spin(n - 1)

    def naturals():
        yield from itertools.count()

    def count(n):
        yield from range(n)

    def pairs(n):
        for a, b in zip(count(n), count(n)):
            yield a + b

    def factory(n):
        return queens.problem(n)

    nameless = lambda n: fib(n) + fib(n)

    @cache
    def tagged(n, tag):
        print(tag, n)
        if n == 4:
            raise ValueError(tagged(n - 1, tag))
        return tag if n < 2 else tagged(n - 1, tag) and tagged(n - 2, tag)
"""


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    file = tmp_path_factory.mktemp("calls") / "mine.py"
    file.write_text(textwrap.dedent(FUNCTIONS))
    return file


@pytest.fixture
def record(file):
    return lambda name, *args: serve._own(f"{file}:{name}", tuple(map(str, args)))


def labels(node):
    return [node["label"], *(label for c in node.get("children", []) for label in labels(c))]


@pytest.mark.parametrize("name", ["fib", "fast"])
def test_the_steps_are_those_of_the_trace(record, ask, run, file, name):
    own, lines = record(name, 5), []
    for k in range(30):
        answer = ask(calls, own, k=k)
        ending = f" returns {answer['value']}" if answer["kind"] == "return" else ""
        lines.append("  " * (len(answer["stack"]) - 1) + answer["stack"][0] + ending)
    assert [*lines, "5"] == run("run", f"{file}:{name}", 5, "--trace").out.splitlines()
    assert (answer["calls"], answer["ending"]) == ([15, 15], "The result is 5")


@pytest.mark.parametrize("name", ["kept", "both", "nested"])
def test_the_cached_calls_are_those_that_the_cache_counts(record, ask, name):
    real = functools.lru_cache
    answer = ask(calls, record(name, 30), k=10**6)
    assert functools.lru_cache is real
    fib = functools.cache(lambda n: n if n < 2 else fib(n - 1) + fib(n - 2))
    assert answer["ending"] == f"The result is {fib(30)}"
    assert answer["hits"][0] == fib.cache_info().hits
    assert answer["calls"][0] == sum(fib.cache_info()[:2]) + (name == "nested")


@pytest.mark.parametrize(
    ("call", "ending", "limit"),
    [
        (("down", 2), "ZeroDivisionError in down (mine.py, line ", ""),
        (("leave",), "SystemExit in leave", ""),
        (("kept", 1500), "The result is 13551", "first 3,500 steps"),
        (("endless", 0), "Stopped. Does every call", "2,000 calls deep"),
        (("fib", 20), "The result is 6765", "first 3,500 steps"),
        (("naturals",), "It had yielded 1,751", "first 3,500 steps"),
    ],
)
def test_every_ending_is_told(record, ask, monkeypatch, call, ending, limit):
    monkeypatch.setattr(recording, "MOST_STEPS", 3500)
    answer = ask(calls, record(*call), k=10**6)
    assert answer["ending"].startswith(ending)
    assert limit in answer["limit"] and bool(limit) == bool(answer["limit"])
    assert len(labels(answer["tree"]["root"])) < 200


def test_an_endless_loop_is_stopped_with_its_stack_and_output(record, ask, monkeypatch):
    monkeypatch.setattr(recording, "SECONDS", 0.5)
    own = record("spin", 2)
    assert own._thread not in threading.enumerate()
    answer = ask(calls, own, k=2)
    assert answer["stack"] == ["spin(0)", "spin(1)", "spin(2)"]
    assert answer["ending"] == "Stopped: it had not finished after 0.5 s."
    assert "again\nagain" in answer["printed"]
    assert ask(calls, own, k=1)["printed"] == ""


def test_a_large_tree_is_folded_until_it_is_opened(record, ask):
    own = record("fib", 12)
    first, second = ask(calls, own)["tree"]["root"]["children"]
    assert (first["size"], second["size"]) == ("287", "177")  # twice the next number, less one
    opened = ask(calls, own, open="1")["tree"]["root"]
    assert labels(opened) == ["fib(12)", "fib(11)", "fib(10)", "fib(9)", "fib(8)"]
    assert ask(calls, own, do="visit", node="1.1")["stack"] == ["fib(8)", "fib(10)", "fib(12)"]


def test_equal_generators_are_kept_apart(record, ask):
    own = record("pairs", 2)
    answers = [ask(calls, own, k=k) for k in range(len(own.steps))]
    yields = [(a["at"], a["value"]) for a in answers if a["kind"] == "yield"]
    assert yields == [("0", "0"), ("1", "0"), ("", "0"), ("0", "1"), ("1", "1"), ("", "2")]
    assert answers[-1]["ending"] == "It yields 2 values."
    assert labels(answers[-1]["tree"]["root"]) == ["pairs(2) done", *["count(2) done"] * 2]


def test_what_is_no_recursion(record, ask):
    assert hasattr(record("factory", 4), "candidates")
    with pytest.raises(InputError, match="plain `def`"):
        record("nameless", 2)
    with pytest.raises(InputError, match="no function is being served"):
        ask(calls)


def test_the_page_plays_the_calls_and_keeps_text_as_text(visit, serving, file):
    arguments = f"{file}:tagged", 4, "'<img src=x>'"
    with serving("-m", "tremaux", "serve", "--port", 0, "--no-browser", *arguments) as server:
        page = visit("", at=server)
        expect(page.locator("nav [aria-current]")).to_have_text("Calls")
        expect(page.locator(".badge")).to_have_text("Call · depth 1")
        keys(page, "ArrowRight", "ArrowRight", "o")
        assert texts(page, ".stack li") == [
            "tagged(2, '<img src=x>') returns '<img src=x>'",
            "tagged(3, '<img src=x>')",
            "tagged(4, '<img src=x>')",
        ]
        assert texts(page, ".printed pre")[0].split()[2::3] == list("43210")
        page.locator(".node.cached .label").click()
        settle(page)
        page.reload()
        expect(page.locator(".badge")).to_have_text("From the cache · depth 3")
        assert texts(page, ".current text") == [
            "cached",
            "tagged(1, '<img src=x>') → '<img src=x>'",
        ]
        press(page, "Play")
        expect(page.locator(".ending")).to_contain_text("ValueError in tagged (mine.py, line ")
        assert page.locator("main img").count() == 0

        phone = visit("calls?k=99", at=server, **PHONE)
        for part in ".stack", ".ending", ".node.raise", ".buttons", "header > button":
            expect(phone.locator(part)).to_be_in_viewport(ratio=0.99)
