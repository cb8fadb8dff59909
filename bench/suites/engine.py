"""Problems as a user writes them, against their C twins and against CPython."""

import statistics
import sys
import tempfile
from collections import deque

import tremaux
from bench import problems, textbook
from bench.harness import Row, baseline, process, ratio, timed
from tremaux.compiler.backend import machine

MASKS = [
    ("15 queens", problems.Queens(15), ("backtrack", "queens", 15)),
    ("Langford pairs, 13", problems.Langford(13), ("backtrack", "langford", 13)),
    ("grid paths, 6 by 7", problems.GridPaths(6, 7), ("backtrack", "paths", 6, 7)),
    ("Golomb rulers, 10 marks", problems.Golomb(10, 62), ("masks", "golomb", 10, 62)),
    ("permutations kept apart, 14", problems.NoNeighbours(14), ("masks", "apart", 14)),
]

TEXTBOOK = [
    ("13 queens, two hooks", problems.PathQueens(13), ("textbook", "path", 13)),
    ("14 queens, three lists with `undo`", textbook.FlagQueens(14), ("textbook", "flags", 14)),
    ("prime rings, 18, two hooks", textbook.PrimeRing(18), ("textbook", "ring", 18)),
    ("knight's tours, 5 by 6, with `undo`", textbook.Knight(5, 6), ("textbook", "knight", 5, 6)),
]


class RunningTotal(tremaux.Problem):
    """Subsets with a given sum. Its hooks do so little that the walk's own cost shows most."""

    def __init__(self, n):
        self.values, self.total = [(7 * i * i + 3) % 29 for i in range(n)], 0

    def start(self):
        return 0

    def candidates(self, i):
        return (0, 1) if i < len(self.values) else ()

    def step(self, i, taken):
        self.total += taken * self.values[i]
        return i + 1

    def undo(self, i, taken):
        self.total -= taken * self.values[i]

    def is_solution(self, i):
        return i == len(self.values) and self.total == 140


def counting_calls(cls):
    """`cls` with a counter on `self`, which does not compile."""

    class Counted(cls):
        calls = 0

        def is_solution(self, state):
            self.calls += 1
            return cls.is_solution(self, state)

    return Counted


UNCOMPILED = [
    ("a running total on `self`", RunningTotal(21)),
    ("12 queens, bitmasks", counting_calls(problems.Queens)(12)),
    ("11 queens, lists with `undo`", counting_calls(textbook.FlagQueens)(11)),
    ("derangements, 9", counting_calls(problems.Derangements)(9)),
]

FRESH = """
import time, tremaux
from bench.problems import *
began = time.perf_counter()
tremaux.explain({0})
print(time.perf_counter() - began)
tremaux.count({0})
# `ru_maxrss` would start from the peak of the process that runs the benchmark.
print(int(open("/proc/self/status").read().split("VmHWM:")[1].split()[0]) / 1024)
"""


def against_c(work, problem, command, target):
    theirs, printed = process(baseline(command[0]), *command[1:], repeats=2)
    tremaux.explain(problem)
    ours, count = timed(lambda: tremaux.count(problem, workers=1), 3)
    assert count == int(printed)
    return ratio(work, theirs, ours, target)


def recursive(problem, path=()):
    if problem.is_solution(path):
        return 1
    total = 0
    for choice in problem.candidates(path):
        total += recursive(problem, (*path, choice))
    return total


def specified(problem, state):
    """The recursion that defines the answer, as docs/effects.md has it."""
    if problem.reject(state):
        return
    if problem.is_solution(state):
        yield state
        if not problem.extend_solutions:
            return
    for choice in list(problem.candidates(state)):
        yield from specified(problem, problem.step(state, choice))
        problem.undo(state, choice)


def tuned(problem, state):
    """The same, cut down by hand to count the solutions of a problem with no `reject`."""
    candidates, is_solution, step = problem.candidates, problem.is_solution, problem.step
    undo = problem.undo if type(problem).undo is not tremaux.Problem.undo else None

    def below(state):
        if is_solution(state):
            return 1
        total = 0
        for choice in list(candidates(state)):
            total += below(step(state, choice))
            if undo:
                undo(state, choice)
        return total

    return below(state)


def run():
    rows = [against_c(*case, 0.9) for case in MASKS]
    yield from rows
    target = 2.5 if machine.has_feature("avx512f") else 1.5 if machine.has_feature("avx2") else None
    yield Row(
        "geometric mean of those", statistics.geometric_mean(r.figure for r in rows), "x", target
    )
    yield against_c(
        "Latin squares, 7, with `undo`", problems.Latin(7), ("backtrack", "latin", 7), 0.7
    )
    yield from (against_c(*case, None) for case in TEXTBOOK)

    for name, problem in (
        ("derangements, 10", problems.Derangements(10)),
        ("11 queens", problems.PathQueens(11)),
    ):
        theirs, expected = timed(lambda p=problem: recursive(p))
        tremaux.explain(problem)
        ours, count = timed(lambda p=problem: tremaux.count(p, workers=1), 3)
        assert count == expected
        yield ratio(f"two hooks: {name}", theirs, ours, 40, "CPython")

    for name, problem in UNCOMPILED:
        theirs, expected = timed(lambda p=problem: sum(1 for _ in specified(p, p.start())), 2)
        by_hand = timed(lambda p=problem: tuned(p, p.start()), 2)[0]
        ours, count = timed(lambda p=problem: tremaux.count(p), 2)
        assert count == expected
        detail = f"{ours:.3g} s; plain recursion {theirs:.3g} s; tuned by hand {by_hand:.3g} s"
        yield Row(f"not compiled: {name}", theirs / ours, "x", 0.9, detail=detail)

    def stream():
        deque((s.path for s in tremaux.solutions(problems.Derangements(10), workers=1)), maxlen=0)

    yield Row("solutions streamed into Python", 1334961 / timed(stream, 3)[0], "a second", 1e6)

    for name, problem in (
        ("16 queens", problems.Queens(16)),
        ("a lopsided tree", problems.Partitions(100)),
    ):
        one, two = (timed(lambda p=problem, w=w: tremaux.count(p, workers=w), 3)[0] for w in (1, 2))
        yield ratio(f"two workers: {name}", one, two, 1.8, "one")

    with tempfile.TemporaryDirectory() as cache:
        command = "env", f"TREMAUX_CACHE={cache}", sys.executable, "-c", FRESH.format("Queens(17)")
        seconds, memory = map(float, process(*command)[1].split())
    yield Row("first compile of a class, LLVM's loading included", seconds, "s", 3, at_most=True)
    yield Row("peak memory, counting 17 queens", memory, "MB", 300, at_most=True)
