"""Timeouts and limits of memory hold wherever the time and the memory go."""

import multiprocessing
import os
import subprocess
import sys
import threading
from pathlib import Path

import pytest
import reference
from problems import QUEENS, Chain, Queens

import tremaux
from tremaux.compiler.backend import machine
from tremaux.compiler.frontend import inputs


class Doubling(tremaux.Problem):
    """No two states are equal."""

    def start(self):
        return 1

    def candidates(self, n):
        return 0, 1

    def step(self, n, bit):
        return 2 * n + bit

    def is_solution(self, n):
        return n >= 2**50


@pytest.mark.parametrize("engine", ["python", "native"])
def test_a_merged_count_stops_at_its_limit(engine):
    assert tremaux.count(Doubling(), merge=True, limit=1000, engine=engine) == 1000
    assert tremaux.count(Queens(8), merge=True, limit=93, engine=engine) == 92


def test_a_merge_that_only_descends_obeys_its_limits():
    options = {"merge": True, "engine": "python", "max_depth": 10**9}
    with pytest.raises(tremaux.Timeout):
        tremaux.count(Chain(), timeout=0.1, **options)
    with pytest.raises(tremaux.MemoryLimit):
        tremaux.count(Chain(), max_memory=20 << 20, **options)


@pytest.mark.parametrize("engine", ["python", "native"])
def test_a_merged_tally_keeps_the_class_of_a_field(engine):
    class Halves(tremaux.Problem):
        def start(self):
            return 0, 0

        def candidates(self, state):
            return range(3)

        def step(self, state, c):
            return state[0] + 1, state[1] + (c / 2 if c else 5)

        def is_solution(self, state):
            return state[0] == 4

        def cost(self, state):
            return state[1]

    expected = tremaux.tally(Halves(), engine="python")
    assert repr(tremaux.tally(Halves(), merge=True, engine=engine)) == repr(expected)


class Priced(tremaux.Problem):
    def __init__(self, size):
        self.prices = {(i, i): 1 for i in range(size)}

    def candidates(self, path):
        return range(5)

    def is_solution(self, path):
        return len(path) == 3

    def weight(self, path):
        return self.prices.get(path[:2], 0) + 1


def test_a_short_search_does_not_copy_a_large_table():
    large = Priced(10**5)
    for problem in (Priced(9), large):
        assert tremaux.count(problem, engine="native") == 150
    with reference.engines() as ran:
        assert tremaux.count(large) == tremaux.count(large) == 150 and not ran
        assert tremaux.count(Priced(10)) == 150 and ran


@pytest.mark.parametrize("merge", [False, True])
def test_a_timeout_ends_the_copying_of_a_table(monkeypatch, merge):
    """The copy never ends, unless it is cancelled."""

    def endless(*_):
        while True:
            inputs.data.check_cancelled()

    monkeypatch.setattr(inputs.Inputs, "bind", endless)
    with pytest.raises(tremaux.Timeout):
        tremaux.count(Doubling(), merge, engine="native", timeout=1)


def python(program):
    command = [sys.executable, "-c", f"import tremaux; from bench.problems import *\n{program}"]
    root = Path(__file__).parents[2]
    return subprocess.run(command, cwd=root, capture_output=True, text=True, check=True).stdout


def test_the_compiler_is_not_charged_to_max_memory():
    assert python("print(tremaux.count(Queens(12), True, max_memory=50 << 20))") == "14200\n"


@pytest.mark.skipif(sys.platform != "linux", reason="others do not enforce the limit")
def test_under_a_limit_on_address_space():
    printed = python("""
import resource
resource.setrlimit(resource.RLIMIT_AS, (1_024_000_000,) * 2)
print(sum(1 for _ in tremaux.solutions(Queens(12))), tremaux.count(Queens(12), merge=True))
try:
    tremaux.count(Queens(12), merge=True, max_memory=10**10, engine="native")
except tremaux.MemoryLimit as error:
    print("ulimit" in str(error))
""")
    assert printed.split() == ["14200", "14200", "True"]


@pytest.mark.skipif(not hasattr(os, "fork"), reason="there is no fork")
@pytest.mark.filterwarnings("ignore:.*multi-threaded")
def test_a_fork_during_a_compile_can_compile_too(monkeypatch):
    optimised, is_inside = machine.optimised, threading.Event()

    def noted(text):
        is_inside.set()
        return optimised(text)

    def count(n):
        class Fresh(Queens):
            def weight(self, state):
                return 1 + (state[0] == 1234567 * n)

        assert tremaux.count(Fresh(n), engine="vector") == QUEENS[n]

    monkeypatch.setattr(machine, "optimised", noted)
    (thread := threading.Thread(target=count, args=[8])).start()
    assert is_inside.wait(60)
    (child := multiprocessing.get_context("fork").Process(target=count, args=[9])).start()
    child.join(60)
    child.kill()
    thread.join()
    assert child.exitcode == 0
