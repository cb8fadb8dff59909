"""A hook that loops over a set compiles, and meets its members in CPython's order."""

import copy
import random

import pytest
import reference
from functions import random_functions

import tremaux


class Tours(tremaux.Problem):
    """The towns are multiples of 8, so they collide in a small table."""

    def __init__(self, n=7):
        self.towns = set(range(0, 800, 8))
        self.towns -= set(range(8 * n, 800, 8))
        self.towns.remove(8)
        self.towns.add(200)

    def candidates(self, path):
        return list(self.towns - set(path))[:3]

    def is_solution(self, path):
        return len(path) == len(self.towns)

    def weight(self, path):
        return path[-1] * path[-2] + path[1]


class Left(Tours):
    def start(self):
        return frozenset(self.towns), 0

    def candidates(self, state):
        return [town for town in state[0] if town != state[1] % 5][:3]

    def step(self, state, town):
        return state[0] - {town}, (state[1] * 3 + town) % 1009

    def is_solution(self, state):
        return not state[0]

    def weight(self, state):
        return state[1]


class Copied(Left):
    def start(self):
        left = set(range(0, 800, 8))
        for town in set(range(0, 800, 8)) - self.towns:
            left.remove(town)
        return left, 0

    def step(self, state, town):
        left = copy.deepcopy(state[0]) if town % 3 else state[0].copy()
        left.remove(town)
        return left, (state[1] * 3 + town) % 1009


class InPlace(Left):
    def start(self):
        return set(self.towns), 0

    def step(self, state, town):
        state[0].remove(town)
        return state[0], (state[1] * 3 + town) % 1009

    def undo(self, state, town):
        state[0].add(town)


@pytest.mark.parametrize("kind", [Tours, Left, Copied])
def test_every_question_has_cpythons_order(kind):
    with reference.doubts() as doubts, reference.tiny_slices(40):
        assert tremaux.count(kind(), engine="native") == reference.count(kind())
        paths = [found.path for found in tremaux.solutions(kind(), engine="native", workers=2)]
    assert (paths, doubts) == ([path for path, _ in reference.solutions(kind())], [])


def test_a_set_that_is_changed_in_place_is_walked_unbroken():
    with reference.engines() as engines:
        assert tremaux.count(InPlace(10), engine="native") == reference.count(InPlace(10))
    assert set(engines) == {"unbroken"}
    assert "order back" in tremaux.explain(InPlace()).reason


def test_asking_for_workers_is_no_error_where_the_order_comes_back():
    class Small(InPlace):
        def __init__(self):
            self.towns = set(range(7))

    assert tremaux.count(Small(), workers=2, engine="native") == reference.count(Small())


def test_a_merged_state_has_no_order():
    with pytest.warns(RuntimeWarning, match="merged state"):
        found = tremaux.count(Left(), merge=True, engine="native")
    assert found == tremaux.count(Left(), merge=True, engine="python")


HOOKS = """
class Logged(Problem):
    def __init__(self): self.given = args[0]
    def start(self): return args[1], 0
    def candidates(self, state): return range(2)
    def step(self, state, choice):
        log = f(set(self.given), state[0].copy())
        digest = state[1]
        for keys in log:
            for key in keys:
                digest = (digest * 31 + key % 1000 + choice) % 1000003
        return state[0].copy(), digest + 1
    def is_solution(self, state): return state[1] > 0
    def weight(self, state): return state[1]
"""


@pytest.mark.parametrize("seed", reference.SEEDS[::10])
def test_generated_hook(define, seed):
    source = random_functions.with_sets(random.Random(f"hook {seed}")).replace("2**61", "99")
    kind = define(source + HOOKS)["Logged"]
    with reference.doubts() as doubts:
        assert (tremaux.count(kind(), engine="native"), doubts) == (reference.count(kind()), [])


def test_a_root_that_is_also_on_self_is_one_object():
    class Same(Left):
        def __init__(self):
            self.towns = frozenset([3, 17, 40, 64, 100, 9, 25])

        def candidates(self, state):
            return list(state[0] & self.towns)[:2]

    assert tremaux.count(Same(), engine="native") == reference.count(Same())


def test_workers_do_not_cut_a_walk_whose_sets_lose_their_order():
    class Sorted(InPlace):
        def candidates(self, state):
            return sorted(state[0])

        def is_solution(self, state):
            return len(state[0]) == 4

        def weight(self, state):
            return state[1] * next(iter(state[0]))

    assert tremaux.count(Sorted(9), workers=2, engine="native") == reference.count(Sorted(9))
