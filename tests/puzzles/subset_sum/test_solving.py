import pickle
import random
from collections import Counter
from decimal import Decimal
from fractions import Fraction
from itertools import combinations
from math import comb, inf

import numpy as np
import pytest

import tremaux
from tremaux.errors import InputError, NoSolutions
from tremaux.puzzles.subset_sum import Subsets, counting, meeting, ways
from tremaux.puzzles.subset_sum import machine as machines


def by_brute_force(values, target, terms, tolerance):
    return [
        subset
        for size in (range(len(values) + 1) if terms is None else [terms])
        for subset in combinations(range(len(values)), size)
        if abs(sum(values[i] for i in subset) - target) <= tolerance
    ]


def cases(count):
    rng = random.Random(0)
    for _ in range(count):
        span, unit = rng.choice([3, 20, 1000, 2**50, 2**70]), rng.choice([1, 1, 6])
        least = rng.choice([0, 1, -span])
        values = [unit * rng.randint(least, span) for _ in range(rng.randrange(12))]
        picked = rng.sample(values, rng.randint(0, len(values)))
        target = sum(picked) + rng.choice([0, 0, 0, 1])
        terms = rng.choice([None, None, len(picked), rng.randrange(6)])
        yield values, target, terms, rng.choice([0, 0, 1, span // 3])


@pytest.fixture(params=[inf, -1], ids=["interpreted", "compiled"])
def machine(request, monkeypatch):
    monkeypatch.setattr(machines, "PATIENCE", request.param)
    monkeypatch.setattr(meeting, "SMALLEST", 4)


def test_every_question_against_brute_force(machine):
    for values, target, terms, tolerance in cases(400):
        expected = by_brute_force(values, target, terms, tolerance)
        subsets = Subsets(values, target, terms=terms, tolerance=tolerance)
        found = list(subsets.solutions(workers=1))
        assert sorted(found) == sorted(expected)
        assert () not in found[:-1]
        assert list(subsets.solutions(2)) == found[:2]
        assert subsets.count() == len(expected)
        assert subsets.tally() == Counter(map(len, expected))
        proper = [subset for subset in expected if subset] or expected or [None]
        assert subsets.first() == next(iter(found), None)
        assert subsets.fewest() in [s for s in proper if s is None or len(s) == len(proper[0])]


def test_the_plain_problem_and_each_way_of_counting_agree():
    for values, target, terms, tolerance in cases(250):
        expected = by_brute_force(values, target, terms, tolerance)
        problem = Subsets(values, target, terms=terms, tolerance=tolerance).problem()
        instance, found = problem.instance, list(tremaux.solutions(problem, engine="python"))
        assert sorted(instance.subset(s.path) for s in found) == sorted(expected)
        assert all(s.cost == len(instance.subset(s.path)) for s in found)
        if not instance.is_hopeless:
            assert counting.count_by_halves(instance, lambda: None) == len(expected)
            if instance.high < 10**5:
                assert ways.count(instance, lambda: None) == len(expected)
            if instance.high < 10**5 and instance.weights and expected:
                ranked = ways.by_rank(instance, list(range(len(expected))), lambda: None)
                assert sorted(ranked) == sorted(expected)


def test_a_search_that_is_cut_and_moved_at_every_step_keeps_its_order(machine):
    rng = random.Random(3)
    subsets = Subsets([rng.randrange(1, 300) for _ in range(16)], 1100)
    job = meeting.Meeting(subsets.problem().instance, limit=2)
    waiting, found = job.tasks(), []
    while waiting:
        task, *later = job.split(waiting.pop(0))
        outcome = pickle.loads(pickle.dumps(job)).run(task, 0)
        found += outcome.result
        waiting[:0] = outcome.rest + later
    assert len(found) > 20 and found == tremaux.questions.run_job(job, workers=1)


@pytest.mark.parametrize("bits", [18, 24, 70])
def test_a_bounded_search_ends_at_the_same_step_interpreted_or_compiled(bits, monkeypatch):
    rng, ends = random.Random(bits), []
    values = [rng.getrandbits(bits) for _ in range(30)]
    instance = Subsets(values, sum(values[::2])).problem().instance
    for patience in inf, -1:
        monkeypatch.setattr(machines, "PATIENCE", patience)
        job = meeting.Meeting(instance, most=30_000)
        ends.append((tremaux.questions.run_job(job, workers=1), job.steps))
    assert ends[0] == ends[1]


def test_a_shortcuts_solution_leads_the_list_and_comes_once():
    rng = random.Random(9)
    values = [rng.getrandbits(40) for _ in range(200)]
    subsets = Subsets(values, sum(values[:70]))
    assert list(subsets.solutions(1)) == [subsets.first()]
    assert list(Subsets([9, 5, 5, 1, 4], 10).solutions()) == [(0, 3), (1, 2), (1, 3, 4), (2, 3, 4)]


def test_forty_large_values_meet_in_the_middle():
    rng, seen = random.Random(4), []
    values = [rng.getrandbits(50) for _ in range(40)]
    planted = tuple(sorted(rng.sample(range(40), 20)))
    for terms in None, 20:
        subsets = Subsets(values, sum(values[i] for i in planted), terms=terms)
        assert list(subsets.solutions(workers=3, progress=seen.append)) == [planted]
        assert seen[-1].nodes < 2**24


@pytest.mark.parametrize(("n", "bits", "terms"), [(1000, 40, 100), (200, 40, None), (40, 80, None)])
def test_one_solution_among_large_values(n, bits, terms):
    rng = random.Random(n)
    values = [rng.getrandbits(bits) for _ in range(n)]
    target = sum(rng.sample(values, terms or n // 3))
    found = Subsets(values, target, terms=terms).first(timeout=100)
    assert sum(values[i] for i in set(found)) == target and len(found) == (terms or len(found))


def test_low_bits_of_huge_values_still_count(machine, monkeypatch):
    monkeypatch.setattr(meeting, "MOST_NEAR_MISSES", 5)
    values = [(i << 80) + i * i for i in range(1, 15)]
    target = sum(values[::2])
    found = Subsets(values, target).solutions()
    assert sorted(found) == sorted(by_brute_force(values, target, None, 0))


def test_credit_notes_do_not_make_the_first_answer_long():
    rng = random.Random(8)
    values = [rng.randrange(-3 * 10**6, 10**7) for _ in range(300)]
    assert len(Subsets(values, sum(values[:7])).first()) < 10


def test_workers_keep_the_order():
    rng = random.Random(5)
    subsets = Subsets([rng.getrandbits(18) for _ in range(34)], 2**21)
    assert list(subsets.solutions(workers=1)) == list(subsets.solutions(workers=4))


def test_round_amounts_merge():
    rng = random.Random(6)
    values = [100 * rng.randrange(1, 200) for _ in range(150)] + [19_901, 19_903]
    assert Subsets(values, 500_002).first(timeout=60) is None
    assert {150, 151} < set(Subsets(values, 500_004).first(timeout=60))
    assert Subsets([10**9 + 7] * 60 + [2 * 10**9 + 11] * 60, 10**11).first(timeout=60) is None


def test_last_digits_that_no_sum_has():
    rng, seen = random.Random(6), []
    values = [100 * rng.randrange(1, 10**9) for _ in range(200)] + [1201, 5002, 7704]
    assert Subsets(values, sum(values[:70]) + 50).count(progress=seen.append) == 0
    assert seen[-1].nodes == 0
    assert Subsets([1000, 2001], 2998, tolerance=3).first() == (0, 1)


def test_a_glance_finds_what_the_search_finds_first(machine):
    for values, target, terms, tolerance in cases(300):
        subsets = Subsets(values, target, terms=terms or 1, tolerance=tolerance)
        found = tremaux.first(problem := subsets.problem(), engine="python")
        expected = found and problem.instance.subset(found.path)
        assert subsets.amounts.glance(terms or 1, 10**6, is_even=False) == (expected, True)


@pytest.mark.parametrize("size", [2**20, 2**61, 2**63 - 1])
def test_values_at_the_edge_of_64_bits(size, machine):
    rng = random.Random(size)
    values = [rng.randint(-size, size) for _ in range(10)] + [size, ~size]
    for terms, tolerance in (None, 0), (3, 0), (5, size // 50), (2, 2 * size):
        target = sum(values[-(terms or 4) :])
        found = Subsets(values, target, terms=terms, tolerance=tolerance).solutions()
        assert sorted(found) == sorted(by_brute_force(values, target, terms, tolerance))


def test_a_resumed_search_keeps_the_first_solution_of_its_checkpoint(tmp_path, monkeypatch):
    subsets, file = Subsets([9, 5, 5, 1, 4], 10), tmp_path / "saved"
    with monkeypatch.context() as earlier_release:
        earlier_release.setattr(Subsets, "_short", lambda *_: (1, 3, 4))
        with pytest.raises(tremaux.Timeout):
            subsets.first(checkpoint=file, timeout=0)
    assert (subsets.first(checkpoint=file), subsets.first()) == ((1, 3, 4), (0, 3))


def test_counts_past_64_bits():
    assert Subsets([5] * 200, 500).count() == comb(200, 100)
    assert Subsets([1] * 200 + [0] * 90, 3).count() == comb(200, 3) << 90
    assert Subsets([1] * 300, 298).count() == comb(300, 2)
    mixed = Subsets([10**30] * 80 + [1] * 80, 40 * 10**30 + 7, terms=47)
    assert mixed.count() == comb(80, 40) * comb(80, 7)


def test_numbers_of_any_kind_are_exact():
    values = [0.1, Decimal("0.2"), Fraction(1, 3), "$1,000.50", np.int64(2**62), np.float32(0.1)]
    assert list(Subsets(values, 0.3).solutions()) == [(0, 1), (1, 5)]
    assert Subsets(values, 2**62 + Fraction(1, 3)).first() == (2, 4)
    assert Subsets(values, "1000.504", tolerance="0.004").first() == (3,)
    assert Subsets(values, "1000.504", tolerance="0.0039").first() is None


@pytest.mark.parametrize("value", [float("nan"), None, "x", Decimal("1e999999999"), [1]])
def test_what_is_no_number(value):
    with pytest.raises(InputError, match="not a number"):
        Subsets([1, value], 1)


def test_a_sample_is_uniform():
    subsets = Subsets([1, 2, 3, 4, 5, 6], 10)
    drawn = Counter(subsets.sample(5000, seed=1))
    assert set(drawn) == set(subsets.solutions()) and all(900 < n < 1100 for n in drawn.values())
    assert [len(s) for s in Subsets([1] * 40, 20).sample(3, seed=1)] == [20] * 3
    values = [3] * 100 + [2**40] * 3
    for target in 150, 2**41 + 150:  # a table of every sum, and one too large for that
        drawn = Subsets(values, target).sample(4, seed=1)
        assert len(set(drawn)) == 4 and {sum(values[i] for i in s) for s in drawn} == {target}
    with pytest.raises(NoSolutions):
        Subsets([2], 1).sample(1)


def test_a_timeout():
    rng = random.Random(7)
    subsets = Subsets([rng.getrandbits(200) for _ in range(100)], 2**204)
    for question in subsets.first, subsets.fewest, subsets.count, subsets.tally:
        with pytest.raises(tremaux.Timeout, match=r"0\.05 s"):
            question(timeout=0.05)
