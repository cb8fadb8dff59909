"""What is special to lanes that keep depth-first order: they run ahead of the recursion."""

import itertools
import json
import threading
import time
from fractions import Fraction

import numpy as np
import pytest
import reference
from problems import Assignment, Chain, Queens

import tremaux
from tremaux import Problem
from tremaux.search.hooks import Hooks
from tremaux.search.tree.folds import Collect
from tremaux.search.tree.walk import Walk


def paths(solutions):
    return [solution.path for solution in solutions]


class Trap(Problem):
    """The numbers of five digits. One node raises, and a few leaves are solutions."""

    def __init__(self, trap):
        self.trap = trap

    def start(self):
        return 1

    def candidates(self, number):
        return range(10 if number < 100_000 else 0)

    def step(self, number, digit):
        return number * 10 + digit + 0 // (number - self.trap)

    def is_solution(self, number):
        return number >= 100_000 and number % 9973 == 5


@pytest.mark.parametrize("trap", [11, 109, 10_971, 15_000, 19_999])
def test_an_error_comes_after_the_solutions_before_it_and_no_others(trap):
    def until_the_error(found):
        seen = []
        return seen, reference.outcome(seen.extend, found)

    problem = Trap(trap)
    expected = until_the_error(path for path, _ in reference.solutions(problem))
    with reference.tiny_slices(200), reference.engines() as ran:
        found = tremaux.solutions(problem, engine="vector")
        assert until_the_error(solution.path for solution in found) == expected
        first = reference.outcome(lambda: tremaux.first(problem, engine="vector").path)
    assert first == (expected[0][0] if expected[0] else expected[1])
    assert "vector" in ran


class Wide(Trap):
    """Most nodes of the last level have a few children, and some have very many."""

    def candidates(self, number):
        is_wide = number % 1000 == 503
        return range(10 if number < 1000 else self.trap if is_wide else 3 if number < 2000 else 0)

    def step(self, number, choice):
        return number * 10 + choice if number < 1000 else 2000 + choice % 500

    def is_solution(self, number):
        return number == 2499


@pytest.mark.parametrize("width", [2000, 900_000, 1_100_000])
def test_a_node_may_have_any_number_of_children(width):
    found = tremaux.solutions(Wide(width), engine="vector")
    assert paths(found) == [(5, 0, 3, choice) for choice in range(499, width, 500)]


class Thickets(Problem):
    """A shallow tree in which a few subtrees are thousands of times as large as the others."""

    def start(self):
        return 1, 0, 7

    def candidates(self, state):
        _, depth, left = state
        return range(0 if not left else 6 if depth < 7 else 2)

    def step(self, state, choice):
        mark, depth, left = state
        mark = (mark * 1103 + choice * 7919 + 12345) % 1_000_003
        return mark, depth + 1, 14 if depth == 6 and mark % 1000 == 0 else left - 1

    def is_solution(self, state):
        return False


def test_a_scout_that_takes_a_whole_slice_does_not_end_the_use_of_lanes():
    with reference.tiny_slices(8000), reference.engines() as ran:
        assert tremaux.first(Thickets(), engine="vector", workers=1) is None
    assert set(ran) == {"vector"}


def test_solutions_of_a_vast_tree_come_at_once():
    problem = Queens(24)
    with reference.engines() as ran:
        some = itertools.islice(tremaux.solutions(problem, engine="vector", timeout=60), 50)
        assert paths(some) == paths(tremaux.solutions(problem, 50, engine="native"))
    assert "vector" in ran


@pytest.mark.parametrize("length", [7, 8, 9, 3000])
def test_the_depth_limit_is_that_of_the_other_engines(length):
    def first(engine):
        limit = None if length > 9 else 8
        return reference.outcome(tremaux.first, Chain(length), engine=engine, max_depth=limit)

    assert first("vector") == first("python")


def test_what_lanes_leave_over_is_saved_in_order_for_any_engine():
    problem = Queens(8)
    walks = [Walk(Hooks(problem), Collect(), engine) for engine in ("vector", "python", "native")]
    found, tasks = [], walks[0].tasks()
    with reference.tiny_slices(40):
        for walk in itertools.cycle(walks):
            outcome = walk.run(walk.task_from_json(walk.task_to_json(tasks.pop(0))), 0.0)
            found += walk.result_from_json(
                json.loads(json.dumps(walk.result_to_json(outcome.result)))
            )
            tasks[:0] = [part for task in outcome.rest for part in walk.split(task)]
            if not tasks:
                break
    assert found == [path for path, _ in reference.solutions(problem)]


def test_slices_that_are_hurried_at_any_moment_keep_their_order():
    problem, is_over = Queens(11), threading.Event()
    walk = Walk(Hooks(problem), Collect(), "vector")

    def nag():
        while not is_over.is_set():
            walk.hurry()
            time.sleep(0)

    found, tasks = [], walk.tasks()
    threading.Thread(target=nag).start()
    try:
        while tasks:
            outcome = walk.run(tasks.pop(0), 1.0)
            found += outcome.result
            tasks[:0] = outcome.rest
    finally:
        is_over.set()
    assert found == paths(tremaux.solutions(problem, engine="python"))


class Rounded(Problem):
    """The second solution is a hair cheaper, but rounding puts its parent's bound above that."""

    def candidates(self, path):
        return range(2 - len(path))

    def is_solution(self, path):
        return len(path) == 2

    def cost(self, path):
        return 0.3 if path[0] else 0.1 + 0.2

    def bound(self, path):
        return 0.1 + 0.2 if path else 0.0


def test_a_bound_that_recursion_obeys_is_obeyed_on_lanes():
    for engine in ("python", "vector"):
        assert tremaux.best(Rounded(), engine=engine).path == (0, 0)


class Hairs(Problem):
    """Each child of the root has a bound, and one solution below it. After many better and better
    ones, the last few differ by a hair, and two of their bounds are a hair too high."""

    def __init__(self):
        less, least = 1 - 2**-53, 1 - 2**-52
        pairs = [(0.0, 500.0 - i) for i in range(300)] + [(0.0, 900.0)] * 3000
        pairs += [(0.0, 1.0), (1.0, less), *[(0.0, 900.0)] * 1500, (less, least), (0.0, least)]
        self.bounds, self.costs = map(list, zip(*pairs, strict=True))

    def candidates(self, path):
        return range(1 if path else len(self.costs))

    def is_solution(self, path):
        return len(path) == 2

    def cost(self, path):
        return self.costs[path[0]]

    def bound(self, path):
        return self.bounds[path[0]] if path else 0.0


def test_a_solution_that_recursion_never_meets_cuts_nothing_off_on_lanes():
    with reference.tiny_slices(100_000):
        found = tremaux.best(Hairs(), engine="vector", workers=1)
    assert found.path == tremaux.best(Hairs(), engine="python").path == (4802, 0)


class Pairs(Assignment):
    def cost(self, state):
        return state[1], 0.5

    def bound(self, state):
        return state[1], 0.0


@pytest.mark.parametrize("engine", ["python", "native", "vector"])
def test_upper_bound(engine):
    problem = Assignment(7)
    least = min(reference.solutions(problem), key=lambda solution: solution[1][1])
    path, cost = least[0], least[1][1]
    for upper_bound in (cost, np.int64(cost + 3), 2**40, cost + 0.5, float("inf")):
        assert tremaux.best(problem, upper_bound=upper_bound, engine=engine).path == path
    for upper_bound in (cost - 1, cost - 0.5, -(2**40)):
        assert tremaux.best(problem, upper_bound=upper_bound, engine=engine) is None
    assert tremaux.best(Pairs(7), upper_bound=(cost, 0.5), engine=engine).path == path
    assert tremaux.best(Pairs(7), upper_bound=(cost, 0.25), engine=engine) is None


class Endless(Chain):
    def is_solution(self, depth):
        return depth == 50

    def cost(self, depth):
        return 1000

    def bound(self, depth):
        return depth

    extend_solutions = True


def test_upper_bound_cuts_before_any_solution_is_known():
    assert tremaux.best(Endless(), upper_bound=40, max_depth=45) is None


def test_upper_bound_of_any_kind_and_with_merge(tmp_path):
    problem, cost = Assignment(6), tremaux.best(Assignment(6)).cost
    assert tremaux.best(problem, upper_bound=Fraction(2 * cost + 1, 2)).cost == cost
    assert tremaux.best(problem, True, upper_bound=cost).cost == cost
    assert tremaux.best(problem, True, upper_bound=cost - 1) is None
    for wrong, message in ((float("nan"), "not nan"), ("7", "cannot be compared")):
        with pytest.raises(tremaux.InputError, match=message):
            tremaux.best(problem, upper_bound=wrong)
    tremaux.best(problem, upper_bound=cost - 1, checkpoint=tmp_path / "saved")
    with pytest.raises(tremaux.InputError, match="another upper bound"):
        tremaux.best(problem, checkpoint=tmp_path / "saved")


@pytest.mark.parametrize("costs", [[2**60 + 9, 2**60 + 1], [True, False]])
def test_costs_of_numpys_classes(define, costs):
    source = """
    import numpy
    class Last(Problem):
        def __init__(self, costs): self.costs = numpy.array(costs)
        def start(self): return 0, 0
        def candidates(self, s): return 0, 1
        def step(self, s, c): return s[0] + 1, s[1] * 2 + c
        def is_solution(self, s): return s[0] == 16
        def cost(self, s): return self.costs[1 if s[1] == 2**16 - 1 else 0]
    """
    assert tremaux.best(define(source)["Last"](costs), engine="vector").cost == costs[1]
