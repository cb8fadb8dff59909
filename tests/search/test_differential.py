"""Every engine gives what plain recursion gives, errors included, however the work is cut."""

import itertools
import random
import re
from collections import Counter
from contextlib import nullcontext

import pytest
import reference
from reference import SEEDS
from search import generated

import tremaux


def listed(solutions):
    """The paths up to the first error, and that error."""
    paths = []
    return paths, reference.outcome(lambda: paths.extend(solutions))


def is_excused(problem):
    """The root has no children, or its very hooks end in an error or in too wide an integer."""
    two = reference.outcome(lambda: len(list(itertools.islice(reference.nodes(problem), 2))))
    return two != 2 or re.search("ends in an error|bits", tremaux.explain(problem).reason)


@pytest.mark.parametrize("form", generated.FORMS)
@pytest.mark.parametrize("seed", SEEDS)
def test_generated_problem(define, form, seed):
    chance = random.Random(f"{form} {seed}")
    problem = define(generated.source(chance, form))["Generated"]()
    count = reference.outcome(reference.count, problem)
    paths = listed(path for path, _ in reference.solutions(problem))
    for engine in ["python", "native", "vector"]:
        for slicing, workers in (
            (nullcontext, 1),
            (reference.tiny_slices, chance.randint(1, 4)),
        ):
            options = {"engine": engine, "workers": workers}
            with slicing(), reference.engines() as ran:
                assert reference.outcome(tremaux.count, problem, **options) == count, options
                assert engine != "native" or ran or is_excused(problem), "nothing was compiled"
                has_counted_on_lanes = "vector" in ran
            with slicing(), reference.engines() as ran:
                found = reference.outcome(tremaux.solutions, problem, **options)
                found = ([], found) if isinstance(found, tuple) else listed(s.path for s in found)
                assert found == paths, options
                assert "vector" in ran or not has_counted_on_lanes, "lanes did not list"


@pytest.mark.parametrize("seed", SEEDS)
def test_generated_side_effects(define, seed):
    source = generated.with_effects(random.Random(f"effects {seed}"))

    def fresh():
        return define(source)["Generated"]()

    problem = fresh()
    found = [(path, state, problem.cost(live)) for path, live, state in reference.walk(problem)]
    tally = Counter(cost for *_, cost in found)
    for engine in ["native", "vector"]:
        with reference.engines() as ran, reference.tiny_slices(seed % 3 * 40 + 2):
            assert reference.outcome(tremaux.tally, fresh(), engine=engine) == tally or (
                engine == "vector" and not ran
            ), source
        assert ran or engine == "vector"
    listed = [(s.path, s.state) for s in list(tremaux.solutions(fresh(), engine="native"))]
    assert listed == list(reference.solutions(fresh())), source
    claimed = reference.outcome(tremaux.tally, fresh(), engine="native", workers=3)
    assert claimed == tally or "cannot be cut" in claimed[1], source


@pytest.mark.parametrize("form", generated.FORMS)
@pytest.mark.parametrize("seed", SEEDS[::10])
def test_every_question_of_a_generated_problem(define, form, seed):
    chance = random.Random(f"questions {form} {seed}")
    cls = define(generated.source(chance, form))["Generated"]
    problem = cls()
    try:
        found = [(p, problem.cost(s), problem.weight(s)) for p, s in reference.solutions(problem)]
    except (ArithmeticError, IndexError, ValueError):
        return test_every_question_of_a_generated_problem(define, form, seed + 10_000)
    tally, by_depth = Counter(), Counter()
    for path, cost, weight in found:
        tally[cost] += weight
        by_depth[len(path)] += weight
    best = min(found, key=lambda solution: solution[1], default=[None])[0]
    profile = tremaux.profile(problem, engine="python")
    assert +Counter(dict(enumerate(profile.solutions))) == +by_depth
    unweighted = type("Unweighted", (cls,), {"weight": tremaux.Problem.weight})()
    ranks = random.Random(seed)
    sample = [found[ranks.randrange(len(found))][0] for _ in range(9 if found else 0)]
    for engine in ["python", "native", "vector"]:
        options = {"engine": engine, "workers": chance.randint(1, 4)}
        with reference.tiny_slices(chance.choice([2, 50])):
            assert tremaux.profile(problem, **options) == profile
            for merge in [False, True][: 1 + (form == "tuple" and engine != "vector")]:
                assert tremaux.count(problem, merge, **options) == tally.total()
                assert tremaux.tally(problem, merge, **options) == +tally
                assert getattr(tremaux.best(problem, merge, **options), "path", None) == best
                drawn = tremaux.sample(unweighted, len(sample), seed, merge, **options)
                assert [solution.path for solution in drawn] == sample


@pytest.mark.parametrize("form", generated.LOPSIDED)
def test_lanes_answer_every_question_in_order(define, form):
    """One class with many trees, which are large enough for full rounds and for scouts."""
    cls = define(generated.lopsided(form))["Generated"]
    for seed in SEEDS[: len(SEEDS) // 2]:
        chance = random.Random(f"lanes {form} {seed}")
        problem = cls(seed, rarity=(2, 1500, 40, 2500, 300)[seed % 5])
        found = [(path, problem.cost(state)) for path, state in reference.solutions(problem)]
        paths, least = [path for path, _ in found], min(cost for _, cost in found)
        best = next(path for path, cost in found if cost == least)
        ranks = random.Random(seed)
        sample = [paths[ranks.randrange(len(paths))] for _ in range(chance.choice([2, 60]))]
        options = {"engine": "vector", "workers": chance.choice([1, 1, 3])}
        limit = len(paths) // 2 + 1
        for expected, question, args, keywords in (
            (paths[0], tremaux.first, (), {}),
            (paths, tremaux.solutions, (), {}),
            (paths[:limit], tremaux.solutions, (limit,), {}),
            (best, tremaux.best, (), {}),
            (best, tremaux.best, (), {"upper_bound": least}),
            (None, tremaux.best, (), {"upper_bound": least - 1}),
            (sample, tremaux.sample, (len(sample), seed), {}),
        ):
            slicing = reference.tiny_slices(chance.choice([300, 20_000, 100_000]))
            with slicing, reference.engines() as ran, reference.doubts() as doubts:
                answer = question(problem, *args, **keywords, **options)
                is_one = answer is None or isinstance(answer, tremaux.Solution)
                got = answer and answer.path if is_one else [each.path for each in answer]
            assert got == expected, (question, seed, options)
            assert (set(ran), doubts) == ({"vector"}, []), (question, seed, options)
