"""Every engine gives what plain recursion gives, errors included, however the work is cut."""

import os
import random
from collections import Counter
from contextlib import nullcontext

import pytest
import reference
from engines import generated

import tremaux

SEEDS = range(int(os.environ.get("TREMAUX_SEEDS", 10)))


def listed(solutions):
    """The paths up to the first error, and that error."""
    paths = []
    return paths, reference.outcome(lambda: paths.extend(solutions))


@pytest.mark.parametrize("form", generated.FORMS)
@pytest.mark.parametrize("seed", SEEDS)
def test_generated_problem(define, form, seed):
    chance = random.Random(f"{form} {seed}")
    problem = define(generated.source(chance, form))["Generated"]()
    count = reference.outcome(reference.count, problem)
    paths = listed(path for path, _ in reference.solutions(problem))
    for engine in ["python", "native", "vector"]:
        for slicing, workers in (
            (nullcontext(), 1),
            (reference.tiny_slices(), chance.randint(1, 4)),
        ):
            options = {"engine": engine, "workers": workers}
            with slicing:
                assert reference.outcome(tremaux.count, problem, **options) == count, options
                if engine != "vector":
                    found = reference.outcome(tremaux.solutions, problem, **options)
                    found = (
                        ([], found) if isinstance(found, tuple) else listed(s.path for s in found)
                    )
                    assert found == paths, options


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
                if engine != "vector":
                    assert getattr(tremaux.best(problem, merge, **options), "path", None) == best
                    drawn = tremaux.sample(unweighted, len(sample), seed, merge, **options)
                    assert [solution.path for solution in drawn] == sample
