"""How often `tremaux.growth` is right, on synthetic series and on real functions."""

import contextlib
import statistics
import subprocess
import sys
import warnings

import numpy as np

from bench import growth_cases as cases
from bench.harness import Row
from tremaux import growth

SEEDS = range(30)
FINE_RUNS, QUADRATIC_RUNS, ALARM_BUDGET = 150, 50, 4
BIG_O_NAMES = {
    "Constant": "1",
    "Logarithmic": "log n",
    "Linear": "n",
    "Linearithmic": "n log n",
    "Quadratic": "n^2",
    "Cubic": "n^3",
    "Exponential": "c^n",
}


def percent(work, flags, target=None, detail=""):
    detail = f"{sum(flags)} of {len(flags)}{detail}"
    return Row(work, 100 * statistics.fmean(flags), "%", target, detail=detail)


def run():
    series = [cases.synthetic(name, seed) for name in growth.CLASSES for seed in SEEDS]
    fits = [growth.fit(s.sizes, s.seconds) for s in series]
    right = [f.best == s.name and f.fits for s, f in zip(series, fits, strict=True)]
    yield percent("the right class, synthetic series", right, 95)
    yield from beside_big_o(series, right)
    yield from predictions(series, fits)
    with busy_core():
        yield from real_functions()
        yield from alarms()


def beside_big_o(series, right):
    try:
        import big_o
    except ImportError:
        yield Row("big_O is not installed: skipped", 0, "%")
        return
    theirs, ours = [], []
    for s, is_right in zip(series, right, strict=True):
        if s.name not in BIG_O_NAMES.values():
            continue
        best = big_o_class(big_o, np.array(s.sizes, float), np.array(s.seconds))
        name = BIG_O_NAMES.get(type(best).__name__)
        if isinstance(best, big_o.complexities.Polynomial):  # count it by the nearest exponent
            name = {0: "1", 1: "n", 2: "n^2", 3: "n^3"}.get(round(best.coefficients()[1]))
        theirs.append(name == s.name)
        ours.append(is_right)
    yield percent("big_O, on the seven classes that it has", theirs, detail=f"; we {sum(ours)}")


def big_o_class(big_o, sizes, seconds):
    """Without the classes on which it crashes, as it does when a matrix is ill-conditioned."""
    usable = []
    with warnings.catch_warnings(action="ignore"):
        for candidate in big_o.complexities.ALL_CLASSES:
            with contextlib.suppress(IndexError):
                candidate().fit(sizes, seconds)
                usable.append(candidate)
        return big_o.infer_big_o_class(sizes, seconds, usable)[0]


def predictions(series, fits):
    pairs = [
        (f.predict(4 * s.sizes[-1]), s.truth(4 * s.sizes[-1]))
        for s, f in zip(series, fits, strict=True)
    ]
    error = statistics.median(abs(guess.value / truth - 1) for guess, truth in pairs)
    yield Row("`predict` at 4 times the largest size, median error", 100 * error, "%", 15, True)
    held = [g.low <= truth <= g.high for g, truth in pairs if g.low > 0]
    yield percent("its interval holds the truth", held, detail=" that give one")


@contextlib.contextmanager
def busy_core():
    spin = "data = list(range(10**6))\nwhile True: sum(data)"
    with subprocess.Popen([sys.executable, "-c", spin]) as spinner:
        try:
            yield
        finally:
            spinner.kill()


def real_functions():
    wrong, errors = [], []
    for title, name, function, make_input in cases.REAL:
        timings = growth.measure(function, make_input, budget=1)
        sizes, seconds = timings.sizes, timings.seconds
        if not ((fit := growth.fit(sizes, seconds)).fits and fit.best == name):
            wrong.append(f"; {title}: {fit.best}")
        if (known := sum(4 * n <= sizes[-1] for n in sizes)) >= 6:
            guess = growth.fit(sizes[:known], seconds[:known]).predict(sizes[-1])
            errors.append(abs(guess.value / seconds[-1] - 1))
    right = [i >= len(wrong) for i in range(len(cases.REAL))]
    yield percent("the right class, real functions, one core busy", right, 90, "".join(wrong))
    error, detail = 100 * statistics.median(errors), f"{len(errors)} functions"
    yield Row("`predict` at 4 times the size, real functions", error, "%", 15, True, detail)


def alarms():
    fine = outcomes([case for case in cases.REAL if case[1] in ("n", "n log n")], FINE_RUNS)
    detail = f"{FINE_RUNS} runs, budget {ALARM_BUDGET} s; {fine.count('undecided')} undecided"
    yield Row("`assert_grows`: false alarms", fine.count("failed"), "runs", 0, True, detail)
    quadratic = outcomes([case for case in cases.REAL if case[1] == "n^2"], QUADRATIC_RUNS)
    yield percent("`assert_grows`: quadratics caught", [o == "failed" for o in quadratic], 100)


def outcomes(chosen, runs):
    return [outcome(*chosen[i % len(chosen)][2:]) for i in range(runs)]


def outcome(function, make_input):
    try:
        with warnings.catch_warnings(action="error", category=growth.Undecided):
            growth.assert_grows(function, make_input, "n log n", budget=ALARM_BUDGET)
    except AssertionError:
        return "failed"
    except growth.Undecided:
        return "undecided"
    return "passed"
