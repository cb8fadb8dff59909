"""Plain functions under `jit`, against CPython, PyPy and C."""

import shutil
import statistics
import sys
import tempfile

import tremaux
from bench import functions
from bench.functions import CASES, answer
from bench.harness import Row, baseline, process, ratio, timed

FRESH = """
import sys, time, tremaux
from bench.functions import *
def peak():  # unlike `ru_maxrss`, it does not start from the parent's
    return int(open("/proc/self/status").read().split("VmHWM:")[1].split()[0])
sys.setrecursionlimit(100_000)
function, *args = {call}
began = time.perf_counter()
tremaux.explain(function, *{small})
print(time.perf_counter() - began)
before = peak()
{wrap}(function)(*args)
print((peak() - before) / 1024)
"""


def uncompiled(n):
    return complex(n).real if n < 2 else uncompiled(n - 1) + uncompiled(n - 2)


@tremaux.jit
def decorated(n):
    return complex(n).real if n < 2 else decorated(n - 1) + decorated(n - 2)


def against_interpreters():
    over_cpython, over_pypy = [], []
    for name, case in CASES.items():
        function, *args = case()
        assert tremaux.explain(function, *args).engine == "native", name
        theirs, expected = timed(lambda f=function, a=args: answer(f, *a))
        runs = [(tremaux.jit(function, workers=1), *case()[1:]) for _ in range(2)]
        ours, result = timed(lambda runs=runs: answer(*runs.pop()), 2)
        assert result == expected or function is functions.hanoi, name
        row = ratio(name, theirs, ours, 3, "CPython")
        over_cpython.append(row.figure)
        if shutil.which("pypy3"):
            pypy = float(process("pypy3", functions.__file__, name)[1])
            over_pypy.append(pypy / ours)
            row.detail += f"; PyPy {pypy:.3g} s"
        yield row
    yield Row("geometric mean of those", statistics.geometric_mean(over_cpython), "x", 20)
    if over_pypy:
        yield Row("against PyPy: geometric mean", statistics.geometric_mean(over_pypy), "x", 5)
        yield Row("against PyPy: the least", min(over_pypy), "x", 1)


def fresh(call, small, wrap="tremaux.jit"):
    """The seconds of a first compile, and the megabytes that the call adds."""
    with tempfile.TemporaryDirectory() as cache:
        script = FRESH.format(call=call, small=small, wrap=wrap)
        printed = process("env", f"TREMAUX_CACHE={cache}", sys.executable, "-c", script)[1]
    return map(float, printed.split())


def overheads():
    theirs, printed = process(baseline("backtrack"), "queens", 15)
    tremaux.explain(functions.queens_in_masks, 2**15 - 1)
    ours, count = timed(lambda: tremaux.jit(functions.queens_in_masks, workers=1)(2**15 - 1), 2)
    assert count == int(printed)
    yield ratio("15 queens in masks", theirs, ours, 1.5)

    theirs, ours = (timed(lambda f=f: f(31), 3)[0] for f in (uncompiled, decorated))
    yield ratio("a function that does not compile", theirs, ours, 0.9, "CPython")

    calls = 300_000
    theirs, ours = (
        timed(lambda f=f: [f(1) for _ in range(calls)])[0] for f in (uncompiled, decorated)
    )
    yield Row("the cost of a tiny call", (ours - theirs) / calls * 1e6, "µs", 2, at_most=True)

    memo = "edit_distance, text(1200, 1), text(1200, 2)", ("ab", "c")
    (seconds, ours), (_, theirs) = fresh(*memo), fresh(*memo, wrap="")
    yield Row("a first compile, LLVM's loading included", seconds, "s", 2, at_most=True)
    detail = f"{ours:.0f} MB; CPython {theirs:.0f} MB"
    yield Row("memory of a million cached entries", 100 * ours / theirs, "%", 50, True, detail)
    _, grown = fresh("brackets, 16, 0", (3, 0))
    yield Row("memory added by building 100 million strings", grown, "MB", 10, at_most=True)


def run():
    limit = sys.getrecursionlimit()
    sys.setrecursionlimit(10_000)
    yield from against_interpreters()
    sys.setrecursionlimit(limit)
    yield from overheads()
