import math
import random
import statistics

import pytest

from bench.growth_cases import LOGS, synthetic
from tremaux import InputError, growth
from tremaux.growth.reporting import wording

WIDE = [2**k for k in range(5, 19)]


def noisy(sizes, time, noise=0.02, seed=0):
    rng = random.Random(seed)
    return growth.fit(sizes, [time(n) * rng.lognormvariate(0, noise) for n in sizes])


def findings(fit, expected=None):
    return {finding.cause: str(finding) for finding in fit.explain(expected)}


def test_classes_and_predictions_on_faulty_series():
    series = [synthetic(name, seed) for name in growth.CLASSES for seed in range(500, 505)]
    pairs = [(s, growth.fit(s.sizes, s.seconds)) for s in series]
    assert sum(f.best == s.name and f.fits for s, f in pairs) >= 48
    guesses = [(f.predict(4 * s.sizes[-1]), s.truth(4 * s.sizes[-1])) for s, f in pairs]
    assert statistics.median(abs(guess.value / truth - 1) for guess, truth in guesses) < 0.15
    held = [guess.low <= truth <= guess.high for guess, truth in guesses if guess.low > 0]
    assert len(held) >= 38 and statistics.fmean(held) >= 0.9


@pytest.mark.parametrize("name", growth.CLASSES)
def test_five_exact_timings_in_any_unit(name):
    sizes = [4, 6, 8, 10, 12] if name in ("c^n", "n!") else [10, 100, 1000, 10**4, 10**5]
    for unit in (1e-9, 1e9):
        fit = growth.fit(sizes, [unit * math.exp(LOGS[name](n)) for n in sizes])
        assert (fit.best, fit.fits) == (name, True)


@pytest.mark.parametrize("power", [0.3, 1.58, 2.5, 6])
def test_a_power_that_is_no_class(power):
    fit = noisy(WIDE, lambda n: 1e-6 * n**power)
    assert not fit.fits
    assert fit.exponent.low < power < fit.exponent.high < fit.exponent.low + 0.2
    assert "no class fits" in str(fit)
    assert not fit.allows(fit.best)
    assert fit.predict(2**20).value == pytest.approx(1e-6 * 2 ** (20 * power), rel=0.1)


def test_bounds_on_a_power():
    fit = noisy(WIDE, lambda n: n**1.58)
    assert [fit.is_at_most(bound) for bound in ("n log n", "n^2", "c^n")] == [False, True, True]


def test_the_base_of_an_exponential_and_a_prediction_past_floats():
    fit = noisy(range(10, 25), lambda n: 1e-7 * 1.618**n)
    assert fit.curve.shape == pytest.approx(1.618, abs=0.01)
    assert fit.predict(10**6).value == math.inf
    assert not fit.is_at_most("n^4")


@pytest.mark.parametrize(
    ("time", "is_within"),
    [
        (lambda n: n**3, True),
        (lambda n: 1.618**n, True),
        (lambda n: 30 + 2**n, True),
        (lambda n: n * 2**n, False),
        (lambda n: 2.2**n, False),
        (lambda n: 3**n, False),
        (math.factorial, False),
    ],
)
def test_a_bound_with_a_base(time, is_within):
    for seed in range(3):
        fit = noisy(range(4, 20), time, seed=seed)
        assert fit.is_at_most("O(2**n)") == is_within and not (is_within and fit.doubts("2^n"))


def test_a_base_is_expected_or_in_doubt():
    fit = noisy(range(4, 14), lambda n: 3**n)
    assert [fit.allows(name) for name in ("2^n", "e^n", "3^n", "4^n")] == [0, 0, 1, 0]
    assert "c^n" in noisy([10, 11, 12], lambda n: 2.2**n).doubts("2^n")


QUEENS_NODES = [17, 54, 153, 552, 2057, 8394, 35539, 166926, 856189, 4674890, 27358553]
BELL = [15, 52, 203, 877, 4140, 21147, 115975, 678570, 4213597, 27644437, 190899322]
CATALAN = [math.comb(2 * n, n) // (n + 1) for n in range(4, 15)]


@pytest.mark.parametrize("nodes", [QUEENS_NODES, BELL, CATALAN])
def test_a_prediction_holds_for_a_search(nodes):
    for top in 9, 10, 11:
        fit = noisy(range(4, top + 1), lambda n: n * nodes[n - 4], seed=top)
        for n in range(top + 1, top + 4):
            guess = fit.predict(n)
            assert guess.low < n * nodes[n - 4] < guess.high < 30 * guess.low
        assert "no interval" in wording.prediction(30, fit.predict(30))


def test_an_erratic_search_gets_no_interval():
    nodes_to_first = [9, 6, 32, 10, 114, 42, 103, 53, 262, 112, 1900, 1360, 10053, 5375, 41300]
    fit = growth.fit(range(4, 19), [n * n * k for n, k in enumerate(nodes_to_first, 4)])
    assert (fit.predict(20).low, fit.predict(20).high) == (0, math.inf)


@pytest.mark.parametrize("jump", [1.25, 1.5, 2])
def test_a_cache_step_is_named(jump):
    fit = noisy(WIDE, lambda n: 1e-8 * n * (jump if n > 5000 else 1))
    assert fit.best == "n"
    assert fit.curve.form.step == (4096, 8192)
    assert "between n = 4,096 and 8,192" in findings(fit)["cache step"]


def test_a_clean_series_has_nothing_to_explain():
    assert findings(noisy(WIDE, lambda n: n * n), "n^2") == {}


def test_overhead():
    fit = noisy(WIDE, lambda n: 1e-3 + 1e-6 * n, noise=0)
    assert "overhead of 1 ms" in findings(fit)["overhead"]


def test_a_lower_term_leaves_the_exponent():
    fit = noisy(WIDE, lambda n: n * n + 3000 * n)
    assert fit.best == "n^2"
    assert fit.exponent.value == pytest.approx(2, abs=0.1)
    assert "lower term" in findings(fit)


def test_noise_and_outliers():
    assert "noise" in findings(noisy(WIDE, lambda n: n * n, noise=0.2))
    fit = noisy(WIDE, lambda n: n * (5 if n == 1024 else 1))
    assert "n = 1,024" in findings(fit)["outliers"]


def test_the_gap_to_the_expected_class():
    said = findings(noisy([10, 100, 1000, 10**4, 10**5], lambda n: n * n, noise=0), "O(N)")["class"]
    assert "grows 10,000 times, where n would grow 100 times" in said
    assert "hidden loop" in said


@pytest.mark.parametrize(("name", "rival"), [("n", "n log n"), ("n log n", "n")])
def test_a_narrow_range_says_which_sizes_would_decide(name, rival):
    def time(n):
        return math.exp(LOGS[name](n))

    fit = noisy(range(1000, 2001, 200), time)
    assert fit.allows("n") and fit.allows("n log n")
    assert "too narrow" in findings(fit)["range"]
    top = max(fit.deciding_size(other) for other in fit.others)
    wider = noisy([round(1000 * (top / 1000) ** (k / 11)) for k in range(12)], time)
    assert wider.best == name and rival not in wider.others


def test_zeros_and_huge_sizes():
    sizes = [10**k for k in range(10)]
    fit = growth.fit([0, *sizes], [0, *(round(1e-9 * n, 5) for n in sizes)])
    assert fit.best == "n" and "zeros" in findings(fit)
    nothing = growth.fit(sizes, [0] * 10)
    assert nothing.best == "1" and nothing.predict(5).value == 0


def test_many_unordered_and_repeated_sizes():
    sizes = [random.Random(k).randint(1, 5000) for k in range(20_000)]
    assert noisy(sizes, lambda n: 50 + n * n, noise=0.1).best == "n^2"


def test_any_series_gets_an_answer():
    rng = random.Random(1)
    for _ in range(15):
        sizes = rng.sample(range(1, 10 ** rng.choice([2, 9, 15])), rng.randint(3, 9))
        fit = growth.fit(sizes, [rng.choice([0, 1, 10 ** rng.uniform(-30, 30)]) for _ in sizes])
        guess = fit.predict(4 * max(sizes))
        assert guess.low <= guess.value <= guess.high
        assert "nan" not in growth.report(fit, "n")


@pytest.mark.parametrize(
    ("sizes", "seconds", "cause"),
    [
        ([1, 2, 3], [1, 2], "3 sizes, but 2 times"),
        ([5, 5, 6], [1, 2, 3], "at least 3 different sizes"),
        ([], [], "at least 3 different sizes"),
        ([1, 2, 3], [1, -2, 3], "not -2"),
        ([1, 2, 3], [1, math.nan, 3], "not nan"),
        ([1, 2, "x"], [1, 2, 3], "must be a number"),
        ([0.5, 2, 3], [1, 2, 3], "cannot be 0.5"),
    ],
)
def test_bad_series(sizes, seconds, cause):
    with pytest.raises(InputError, match=cause):
        growth.fit(sizes, seconds)


def test_linear_work_that_outgrows_the_caches_may_still_be_linear():
    sizes = [round(500 * 1.45**k) for k in range(23)]
    for slowdown in (lambda n: 1 + n / 1.5e6), (lambda n: max(n / 30_000, 1) ** 0.2):
        fit = growth.fit(sizes, [3e-7 + 2e-10 * n * slowdown(n) for n in sizes])
        assert fit.allows("n") and "cache step" in [finding.cause for finding in fit.explain()]
    assert not growth.fit(sizes, [3e-7 + 1e-8 * n * math.log(n) for n in sizes]).allows("n")
