import functools
import itertools
import math
import threading
import time
from collections import Counter

import pytest
import reference
from problems import QUEENS, Assignment, Chain, Compositions, Derangements, Latin, Queens

import tremaux
from bench.lopsided import Comb, Independent
from tremaux import Problem
from tremaux.running import scheduler

ENGINES = ["python", "native", "vector"]
SCALAR = ENGINES[:2]


@pytest.mark.parametrize("engine", ENGINES)
def test_queens(engine):
    assert [tremaux.count(Queens(n), engine=engine) for n in range(10)] == QUEENS[:10]


def test_auto_moves_to_compiled_code_and_stays_exact():
    class Fresh(Queens):
        pass

    assert tremaux.count(Fresh(13)) == QUEENS[13]
    assert tremaux.count(Derangements(10)) == 1334961


@pytest.mark.parametrize("workers", [1, 3])
def test_solutions_come_in_order_across_engines(workers):
    class Fresh(Derangements):
        pass

    expected = (p for p in itertools.permutations(range(9)) if all(map(int.__ne__, p, range(9))))
    assert [s.path for s in tremaux.solutions(Fresh(9), workers=workers)] == list(expected)


@pytest.mark.parametrize("engine", ["auto", *SCALAR])
def test_solutions_are_lazy_and_leave_no_thread(engine, monkeypatch):
    monkeypatch.setattr(scheduler, "BEFORE_PROCESSES", 0.0)
    threads = set(threading.enumerate())  # an earlier test's may yet end
    found = tremaux.solutions(Derangements(40), engine=engine, workers=2)
    assert len({s.path for s in itertools.islice(found, 30_000)}) == 30_000
    del found
    assert set(threading.enumerate()) <= threads


def test_a_solution_has_its_own_state():
    first, second = tremaux.solutions(Latin(4), 2, engine="native")
    assert first.state == (4, 1, [1, 15, 15, 15], [1, 15, 15, 15])
    assert first.state[2] is not second.state[2]
    assert first == tremaux.first(Latin(4)) != second


def test_limits():
    assert list(tremaux.solutions(Queens(6), 0)) == []
    assert tremaux.count(Queens(20), limit=5) == 5
    assert tremaux.count(Queens(6), limit=5) == 4
    assert tremaux.first(Queens(3)) is None


@pytest.mark.parametrize("engine", ["auto", "native", "vector"])
def test_a_million_levels(engine):
    assert tremaux.count(Chain(1_000_000), engine=engine) == 1


@pytest.mark.parametrize("engine", ENGINES)
def test_the_depth_limit_is_the_same_everywhere(engine):
    assert tremaux.count(Chain(50), engine=engine, max_depth=50) == 1
    with pytest.raises(tremaux.DepthError, match="cycle"):
        tremaux.count(Chain(51), engine=engine, max_depth=50)


def test_a_tree_with_no_end_stops():
    with pytest.raises(tremaux.DepthError, match="2,000,000"):
        tremaux.count(Chain())


def found_in_time(question, **options):
    """On a busy machine, a short timeout can pass before the first solution."""
    for timeout in (0.2, 2, 20):
        with pytest.raises(tremaux.Timeout) as caught:
            question(Compositions(90), timeout=timeout, **options)
        if caught.value.partial:
            break
    return caught.value.partial


@pytest.mark.parametrize("engine", ENGINES)
def test_a_timeout_carries_what_was_found(engine):
    assert found_in_time(tremaux.count, engine=engine) > 0


def test_a_timeout_of_best_carries_a_solution():
    assert sum(found_in_time(tremaux.best).path) == 90


def test_progress_tells_the_time_left():
    reports = []
    with pytest.raises(tremaux.Timeout):
        tremaux.count(Queens(19), progress=reports.append, timeout=2.5)
    assert [r.nodes for r in reports] == sorted(r.nodes for r in reports)
    assert reports[-1].total > reports[-1].nodes and reports[-1].seconds_left > 0


@pytest.mark.parametrize("engine", SCALAR)
def test_merged_counts_pass_any_word(engine):
    ways = functools.cache(lambda n: int(n == 0) + sum(ways(n - k) for k in (1, 2, 3) if k <= n))
    problem = Compositions(150)
    assert tremaux.count(problem, merge=True, engine=engine) == ways(150) > 2**128
    assert sum(tremaux.tally(problem, merge=True, engine=engine).values()) == ways(150)
    assert all(sum(s.path) == 150 for s in tremaux.sample(problem, 5, merge=True, engine=engine))


@pytest.mark.parametrize("merge", [False, True])
def test_samples_are_uniform_on_a_lopsided_tree(merge):
    problem = Independent(8)
    drawn = Counter(s.path for s in tremaux.sample(problem, 11_000, seed=1, merge=merge))
    assert drawn.keys() == {path for path, _ in reference.solutions(problem)}
    chi_squared = sum((seen - 200) ** 2 / 200 for seen in drawn.values())
    assert len(drawn) == 55 and 28 < chi_squared < 92  # 99.8% of the mass at 54 degrees


def test_sample_refuses_weights_and_emptiness():
    class Weighted(Queens):
        def weight(self, state):
            return 2

    with pytest.raises(tremaux.ProblemError, match="weight"):
        tremaux.sample(Weighted(5), 1)
    with pytest.raises(tremaux.NoSolutions):
        tremaux.sample(Queens(3), 1)


@pytest.mark.parametrize(("engine", "merge"), list(itertools.product(SCALAR, [False, True])))
def test_best_is_the_first_of_least_cost(engine, merge):
    problem = Assignment(7)
    expected = min(reference.solutions(problem), key=lambda found: problem.cost(found[1]))[0]
    for workers in (1, 2, 4):
        with reference.tiny_slices(20):
            assert tremaux.best(problem, merge, engine=engine, workers=workers).path == expected


@pytest.mark.parametrize(("engine", "merge"), list(itertools.product(SCALAR, [False, True])))
def test_a_bound_that_is_too_high_is_an_error(engine, merge):
    class Wishful(Assignment):
        def bound(self, state):
            return state[1] + 7 * state[0].bit_count()

    with pytest.raises(tremaux.ProblemError, match="must never exceed"):
        tremaux.best(Wishful(5), merge, engine=engine)


@pytest.mark.parametrize("engine", ENGINES)
def test_profile(engine):
    profile = tremaux.profile(Queens(8), engine=engine)
    assert profile.nodes == [1, 8, 42, 140, 344, 568, 550, 312, 92]  # as Knuth gives them
    assert profile.solutions == [0] * 8 + [92]
    assert profile._repr_svg_().startswith("<svg")


def test_a_small_estimate_is_exact():
    estimate = tremaux.estimate(Queens(5))
    assert estimate.nodes == tremaux.Interval(54, 54, 54)
    assert estimate.solutions.value == 10


@pytest.mark.parametrize(
    ("problem", "nodes"),
    [(Queens(14), 27358553), (Comb(44), 2**24 - 3), (Independent(50), 32951280099)],
)
def test_estimates(problem, nodes):
    estimate = tremaux.estimate(problem, seed=2)
    assert estimate.nodes.low <= estimate.nodes.value <= estimate.nodes.high
    assert math.isclose(estimate.nodes.value, nodes, rel_tol=0.3)


def test_a_tree_too_wide_to_thin_is_probed():
    class Wide(Problem):
        def candidates(self, path):
            return range(10**9)

        def is_solution(self, path):
            return len(path) == 3

    began = time.monotonic()
    assert math.isclose(tremaux.estimate(Wide(), timeout=0.6).solutions.value, 1e27)
    assert time.monotonic() - began < 30


@pytest.mark.parametrize(
    "options",
    [{"workers": 0}, {"timeout": -1}, {"engine": "fast"}, {"max_depth": -1}, {"client": "host"}],
)
def test_bad_options_are_named(options):
    with pytest.raises(tremaux.InputError, match=next(iter(options))):
        tremaux.count(Queens(4), **options)


def test_an_unknown_keyword_is_a_type_error():
    with pytest.raises(TypeError, match="wokers"):
        tremaux.count(Queens(4), wokers=2)


def test_a_set_of_integers_compiles_where_its_order_does_not_matter():
    class Unused(Derangements):
        def candidates(self, path):
            return {8 * v for v in range(self.n)} - {*path, 8 * len(path)}

    assert tremaux.count(Unused(6), engine="native") == 265
    expected = [path for path, _ in reference.solutions(Unused(5))]
    assert [solution.path for solution in tremaux.solutions(Unused(5))] == expected
